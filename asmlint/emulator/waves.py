"""The registers of a batch of workgroups, and which of its waves are running."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.faults import Fault, Worker
from asmlint.emulator.values import value as values
from asmlint.emulator.values.value import Array, Unwritten, Value, derived, merged
from asmlint.isa.registers import AGPR0, EXEC_LO, SCC_INDEX, VGPR0, spell
from asmlint.rules.run.sanitizers import UNINITIALISED

if TYPE_CHECKING:
    from asmlint.emulator.machine import Machine


@cache
def _unwritten_registers() -> list[Value]:
    return [
        values.unwritten(spell(1 << number) if number <= SCC_INDEX or number >= VGPR0 else "")
        for number in range(AGPR0 + 256)
    ]


def both(one: Array | None, other: Array | None) -> Array | None:
    """Return what two masks have in common. None stands for all."""
    return other if one is None else one if other is None else one & other


def compacted(array: Array) -> Array:
    """Give the workgroups' axis the length 1, if they all agree."""
    return array[:1] if len(array) > 1 and (array == array[:1]).all() else array


class Waves:
    """All the waves of some workgroups. An instruction runs in those that are `active`."""

    def __init__(self, machine: Machine, groups: range) -> None:
        from asmlint.emulator.memory.global_memory import GlobalMemory
        from asmlint.emulator.memory.lds import Lds
        from asmlint.emulator.memory.scratch import Scratch

        self.machine, self.groups = machine, groups  # their places in the launch
        launch = machine.launch
        self.shape = len(groups), launch.waves_per_group, launch.subtarget.wave_size
        self.lane_numbers = np.arange(self.shape[2], dtype=np.uint32).reshape(1, 1, -1)
        self.registers = _unwritten_registers().copy()
        self.memory, self.lds, self.scratch = GlobalMemory(self), Lds(self), Scratch(self)
        self.index = self.mode = 0  # of the instruction at hand, and MODE in the active waves
        self.active: Array | None = None  # by workgroup and wave; None stands for all
        self.others_live = False  # some wave that is not active has yet to end
        self._masks: tuple[Value, Array | None, bool, Array | None, Array | None] | None = None

    def lane_mask(self, first: int) -> Value:
        """Return the bit of each lane in one or two SGPRs."""
        words = self.registers[first : first + self.shape[2] // 32]

        def unpack(array: Array) -> Array:
            octets = np.ascontiguousarray(array[:, :, 0]).view(np.uint8)
            return np.unpackbits(octets, axis=2, bitorder="little").view(bool)

        return derived(words, "lanes", lambda: values.stacked(words).moved(unpack))

    def write_lane_mask(self, first: int, bits: Value) -> None:
        """Set one or two SGPRs from a bit for each lane."""

        def pack(array: Array) -> Array:
            whole = self.in_every_lane(array)
            octets = np.packbits(whole.reshape(-1), bitorder="little")
            return octets.view(np.uint32).reshape(*whole.shape[:2], 1, -1)

        words = values.unstacked(bits.moved(pack))
        values.remember(words, "lanes", bits.moved(self.in_every_lane))
        self.write(first, words)

    def in_every_lane(self, array: Array) -> Array:
        """Give the lanes' axis its whole length."""
        if array.shape[2] == self.shape[2]:
            return array
        return np.repeat(array, self.shape[2], axis=2)

    def _current_masks(self) -> tuple[Value, Array | None, bool, Array | None, Array | None]:
        bits, known = self.lane_mask(EXEC_LO), self._masks
        if not (
            known and known[0] is bits and known[1] is self.active and known[2] == self.others_live
        ):
            on = None if bits.array.all() else compacted(bits.array)
            lanes = both(on, self.active)
            known = self._masks = (
                bits,
                self.active,
                self.others_live,
                lanes,
                lanes if self.others_live else on,
            )
        return known

    @property
    def lanes(self) -> Array | None:
        """The lanes of the active waves that EXEC has on. None stands for all."""
        return self._current_masks()[3]

    def write(self, first: int, words: Sequence[Value], lanes: Array | None = None) -> None:
        """Set some registers in the active waves, and of a VGPR only some lanes."""
        self._merge(first, words, both(lanes, self.active if self.others_live else None))

    def write_under_exec(
        self, first: int, words: Sequence[Value], only: Array | None = None
    ) -> None:
        """Set some VGPRs in the lanes that EXEC has on."""
        self._merge(first, words, both(self._current_masks()[4], only))

    def _merge(self, first: int, words: Sequence[Value], mask: Array | None) -> None:
        for number, word in enumerate(words, first):
            self.registers[number] = merged(mask, word, self.registers[number])

    def each_value_of(self, scalar: Array) -> Iterator[int]:
        """Yield each number that the active waves have, with only those that have it active."""
        active, others_live = self.active, self.others_live
        numbers = np.unique(self.chosen(scalar, active))
        try:
            for number in numbers.tolist():
                if len(numbers) > 1:
                    self.active, self.others_live = both(active, scalar == number), True
                yield number
        finally:
            self.active, self.others_live = active, others_live

    @staticmethod
    def chosen(array: Array, mask: Array | None) -> Array:
        """Return the elements that a mask has, in no shape. Shared ones may come only once."""
        if mask is None:
            return array.reshape(-1)
        array, mask = np.broadcast_arrays(array, mask)
        return array[mask]

    def first_in(self, mask: Array | None, has_lanes: bool = True) -> Worker:
        """Return the first wave or lane that a mask has."""
        place = (0, 0, 0) if mask is None else np.unravel_index(np.argmax(mask), mask.shape)
        group, wave, lane = map(int, place[:3])
        group_id = self.machine.launch.group_id(self.groups[group])
        return Worker(group, group_id, wave, lane if has_lanes else None)

    def require_defined(self, value: Value, lanes: Array | None, use: str) -> None:
        """Report a value that has undefined bits in some lanes. `use` says what is done with it."""
        if value.undefined is None or not self.machine.is_new(UNINITIALISED, self.index):
            return
        undefined = value.undefined != 0
        spoilt = both(undefined.any(axis=3) if undefined.ndim == 4 else undefined, lanes)
        assert spoilt is not None
        if not spoilt.any():
            return
        worker = self.first_in(
            spoilt, "vmem" in (tags := self.machine.tags(self.index)) or "ds" in tags
        )
        what, read_at = value.origin or Unwritten("a register")
        bits = int.from_bytes(worker.element_of(value.undefined).tobytes(), "little")
        detail = f" (bits {bits:#x})" if value.array.dtype != bool else ""
        message = f"{use} that comes from {what}, which nothing has written{detail}, in {worker}"
        related = [] if read_at in (None, self.index) else [(read_at or 0, f"{what} is read here")]
        figures = {"unwritten": what, "bits": bits}
        self.machine.report(Fault(UNINITIALISED, self.index, message, worker, figures, related))
