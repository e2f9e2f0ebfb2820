"""The LDS of each workgroup of a batch."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.faults import Fault
from asmlint.emulator.memory import access as copying
from asmlint.emulator.memory.access import Access, Update, listed, unlisted
from asmlint.emulator.memory.lds_races import LdsRaces, Verb
from asmlint.emulator.values.value import Array, Unwritten, Value, combined
from asmlint.emulator.waves import both, compacted
from asmlint.rules.run.sanitizers import OUT_OF_BOUNDS, RACE
from asmlint.rules.wording import counted

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves

_GRANULE = 512  # the least that an allocation is rounded up to
_LEFT_OVER = 0xCD  # what unwritten LDS holds: finite as any float, and unlike what is written
_ALWAYS = np.ones((1, 1, 1, 1), bool)


class Lds:
    """`_data` has a row for each workgroup, and `_undefined` one for all while they agree."""

    def __init__(self, waves: Waves) -> None:
        self._waves, self._machine = waves, waves.machine
        self._declared = waves.machine.launch.lds_bytes
        self._nbytes = max(-(-self._declared // _GRANULE), 1) * _GRANULE
        self._undefined: Array = np.full((1, self._nbytes), 0xFF, np.uint8)
        self._origin = Unwritten("LDS")
        self._at_barrier: Array | None = None  # the data before this interval's first write
        self.started: list[tuple[Access, int]] = []  # by the instruction at hand, if it is a DMA

    @cached_property
    def _data(self) -> Array:
        return np.full((self._waves.shape[0], self._nbytes), _LEFT_OVER, np.uint8)

    @cached_property
    def _spare(self) -> Array:
        """Holds each interval's `_at_barrier`, since fresh memory of this size is slow to touch."""
        return np.empty_like(self._data)

    @cached_property
    def races(self) -> LdsRaces:
        """What each wave has done since the last barrier."""
        return LdsRaces(self._waves, self._nbytes)

    def pass_barrier(self, groups: Array | None, must_wait: bool) -> None:
        """Begin a new barrier interval in some workgroups."""
        self.races.pass_barrier(groups, must_wait)
        if groups is None and not must_wait:
            self._at_barrier = None
        elif self._at_barrier is not None and not must_wait and groups is not None:
            self._at_barrier[groups.reshape(-1)] = self._data[groups.reshape(-1)]

    def hand_over(self, lanes: Array | None, time: int, releases: bool, acquires: bool) -> None:
        """Note that the waves of some lanes have released or acquired."""
        shape, handovers = self._waves.shape[:2], self.races.handovers
        which = (
            slice(None) if lanes is None else np.broadcast_to(lanes.any(axis=2), shape).reshape(-1)
        )
        if releases:
            handovers.released[which] = time
        if acquires:
            handovers.acquired[which] = time

    def load(self, access: Access) -> Value:
        """Return the data, and zeros where it is beyond the allocation."""
        inside, time = self._inside(access, "reads"), self._machine.timeline.tick(self._waves.index)
        value, where = self._read(inside), self.races.cells(inside)
        self.races.check_dma("reads", inside, where)
        for suspect in self._suspects("reads", inside, where):
            before = (
                value.array if self._at_barrier is None else self._gather(self._at_barrier, inside)
            )
            changed = self.races.differing(before, value.array) | self.races.has_landed(where)
            self.races.report("reads", inside, suspect, changed)
        self.races.note("reads", inside, where, time)
        if inside.lanes is None or inside.has_lanes:
            return value
        kept = inside.lanes[..., None]
        return combined(lambda array: array * kept, value)

    def store(self, access: Access, data: Value, is_dma: bool = False) -> None:
        """Write the lanes that are within the allocation."""
        inside, time = self._inside(access, "writes"), self._before_writing()
        self._machine.timeline.changes += 1
        where = self.races.cells(inside)
        if not is_dma:
            self.races.check_dma("writes", inside, where)
        for suspect in self._suspects("writes", inside, where):
            changed = self.races.differing(self._gather(self._data, inside), data.array)
            self.races.report("writes", inside, suspect, changed)
        self._scatter(self._data, inside, data.array)
        self._write_undefined(inside, data)
        self.races.note("writes", inside, where, time)
        for suspect in self._suspects("writes", inside, where):  # now with this very instruction
            lost = self.races.differing(self._gather(self._data, inside), data.array)
            self.races.report("writes", inside, suspect, lost)
        if is_dma:
            self.races.start_dma(inside, time)
            self.started.append((inside, time))

    def update(self, access: Access, update: Update, returns: bool) -> Value:
        """Carry out an atomic in the lanes that are within the allocation."""
        inside, time = self._inside(access, "updates"), self._before_writing()
        shape, lanes, before = self._waves.shape, inside.lanes, self._read(inside)
        self.hand_over(lanes, time, True, returns)
        chosen = listed(np.arange(np.prod(shape)).reshape(shape), lanes, shape)
        offsets = listed(self._flat(inside.addresses), lanes, shape)
        found, changed = copying.update_in_order(
            self._data.reshape(-1), offsets, access.size, update, chosen
        )
        self._machine.timeline.changes += changed
        where = self.races.cells(inside)
        for suspect in self._suspects("updates", inside, where) if changed else ():
            self.races.report("updates", inside, suspect, _ALWAYS)
        if changed:
            self.races.note("updates", inside, where, time)
        return Value(unlisted(found, lanes, shape), before.undefined, before.origin)

    def define(self, access: Access) -> None:
        """Take some bytes for written, as after an exchange."""
        zeros = np.zeros((1, 1, 1, access.size // 4), np.uint32)
        self._write_undefined(self._inside(access, "updates"), Value(zeros))

    def _before_writing(self) -> int:
        if self._at_barrier is None and self._waves.shape[1] > 1:
            self._at_barrier = self._spare
            self._at_barrier[:] = self._data
        return self._machine.timeline.tick(self._waves.index)

    def _suspects(
        self, verb: Verb, access: Access, where: Array
    ) -> list[tuple[Verb, Array, Array]]:
        return (
            self.races.suspects(verb, access, where)
            if self._machine.is_new(RACE, self._waves.index)
            else []
        )

    def _read(self, access: Access) -> Value:
        data, undefined = (self._gather(plane, access) for plane in (self._data, self._undefined))
        if not undefined.any():
            return Value(data)
        return Value(data, undefined, self._origin.read(self._waves.index))

    def _write_undefined(self, access: Access, data: Value) -> None:
        undefined = (
            np.zeros_like(data.array[:1, :1, :1]) if data.undefined is None else data.undefined
        )
        rows = max(
            len(array) for array in (access.addresses, access.lanes, undefined) if array is not None
        )
        if rows > len(self._undefined):
            self._undefined = self._undefined.repeat(rows, axis=0)
        self._scatter(self._undefined, access, undefined)
        if (
            data.origin
            and data.within(None if access.lanes is None else access.lanes[..., None]).undefined
            is not None
        ):
            self._origin = data.origin.read(self._waves.index)

    def _flat(self, addresses: Array) -> Array:
        flat: Array = addresses + np.arange(self._waves.shape[0]).reshape(-1, 1, 1) * self._nbytes
        return flat

    def _gather(self, plane: Array, access: Access) -> Array:
        if len(access.addresses) == 1:
            return copying.gather(plane, access.addresses[0], access.size)
        offsets = access.addresses if len(plane) == 1 else self._flat(access.addresses)
        return copying.gather(plane.reshape(-1), offsets, access.size)

    def _scatter(self, plane: Array, access: Access, data: Array) -> None:
        shape, lanes = self._waves.shape, access.lanes
        if len(access.addresses) > 1 or (lanes is not None and len(lanes) > 1):
            offsets = listed(self._flat(access.addresses), lanes, shape)
            copying.scatter(plane.reshape(-1), offsets, access.size, listed(data, lanes, shape))
            return
        one = (1, *shape[1:])
        each = np.broadcast_to(data, (len(data), *shape[1:], data.shape[3]))
        each = (
            each.reshape(len(data), -1, data.shape[3])
            if lanes is None
            else each[:, np.broadcast_to(lanes, one)[0]]
        )
        copying.scatter(plane, listed(access.addresses, lanes, one), access.size, each)

    def _inside(self, access: Access, verb: Verb) -> Access:
        """Report lanes beyond the LDS that was asked for, and turn off those beyond the allocation.

        Lanes that are off get the address 0. `has_lanes` is cleared if any was turned off here.
        """
        lanes = None if access.lanes is None else compacted(access.lanes)
        addresses = compacted(access.addresses if lanes is None else access.addresses * lanes)
        if int(addresses.max()) + access.size <= self._declared:
            return Access(addresses, access.size, lanes)
        beyond = both(addresses + access.size > self._declared, lanes)
        if beyond is not None and beyond.any():
            worker = self._waves.first_in(beyond)
            byte = worker.number_in(addresses)
            message = (
                f"{verb} {counted(access.size, 'byte')} at LDS byte {byte} in {worker}, but the "
                f"workgroup has {self._declared}; if more is given at launch, set the dynamic LDS"
            )
            figures = {"byte": byte, "distance": byte + access.size - self._declared}
            self._machine.report(
                Fault(OUT_OF_BOUNDS, self._waves.index, message, worker, figures, (), "warning")
            )
        within = addresses + access.size <= self._nbytes
        return Access(addresses * within, access.size, both(lanes, within), has_lanes=False)
