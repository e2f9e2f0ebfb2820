"""Each lane's private memory, kept word by word like further registers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.faults import Fault
from asmlint.emulator.memory.access import Access, Update
from asmlint.emulator.values import value as values
from asmlint.emulator.values.value import Array, Value, merged
from asmlint.emulator.waves import both
from asmlint.rules.run.sanitizers import OUT_OF_BOUNDS
from asmlint.rules.wording import counted

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves

_UNWRITTEN = values.unwritten("scratch memory")


class Scratch:
    """An address is an offset into the lane's own memory."""

    def __init__(self, waves: Waves) -> None:
        self._waves = waves
        self._words: dict[int, Value] = {}

    def load(self, access: Access) -> Value:
        """Return the data."""
        words = [values.ZERO] * max(access.size // 4, 1)
        for number, (address, lanes) in enumerate(self._each_address(access, "reads")):
            for at, old in enumerate(words):
                words[at] = merged(lanes if number else None, self._word(address + 4 * at), old)
        whole = values.stacked(words)
        return whole if access.size >= 4 else values.field(whole, 0, 8 * access.size)

    def _word(self, address: int) -> Value:
        low, high = (self._words.get(address // 4 + n, _UNWRITTEN) for n in (0, 1))
        if not (shift := 8 * (address % 4)):
            return low
        return values.combined(lambda one, other: one >> shift | other << 32 - shift, low, high)

    def store(self, access: Access, data: Value) -> None:
        """Write data."""
        self._waves.machine.timeline.changes += 1
        words = values.unstacked(data)
        for address, lanes in self._each_address(access, "writes"):
            whole = access.size >= 4 and not address % 4
            for at in range(0, access.size, 4 if whole else 1):
                place, shift = (address + at) // 4, 8 * ((address + at) % 4)
                old, new = self._words.get(place, _UNWRITTEN), words[at // 4]
                if not whole:
                    new = values.inserted(old, values.field(new, 8 * (at % 4), 8), shift)
                self._words[place] = merged(lanes, new, old)

    def update(self, access: Access, update: Update, returns: bool) -> Value:
        """Refuse an atomic, as the hardware does."""
        raise UnsupportedError("is an atomic on scratch memory")

    def _each_address(self, access: Access, verb: str) -> Iterator[tuple[int, Array | None]]:
        waves = self._waves
        addresses = np.unique(waves.chosen(access.addresses, access.lanes)).tolist()
        limit = waves.machine.launch.scratch_bytes
        for address in addresses:
            lanes = (
                both(access.addresses == address, access.lanes) if addresses[1:] else access.lanes
            )
            if address < 0 or (limit is not None and address + access.size > limit):
                worker = waves.first_in(lanes)
                message = (
                    f"{verb} {counted(access.size, 'byte')} at scratch byte {address} in {worker}"
                )
                message += "" if limit is None else f", but each lane has {limit}"
                waves.machine.report(
                    Fault(OUT_OF_BOUNDS, waves.index, message, worker, {"byte": address})
                )
            yield address, lanes
