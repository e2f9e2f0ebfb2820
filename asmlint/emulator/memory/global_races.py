"""Races between workgroups on one buffer.

Each cell of the buffer has a stamp for its last write and one for its last read. A cell is a word
until an access needs a smaller one.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from asmlint.emulator.memory.access import alignment, cells, listed, run_of
from asmlint.emulator.memory.buffers import ArrayBuffer, Buffer, grown
from asmlint.emulator.memory.ordering import Handovers
from asmlint.emulator.values.value import UNSIGNED, Array

# A stamp has the workgroup's place in the launch, these flags, and above them the time.
_GROUP = (1 << 32) - 1
_ATOMIC = 1 << 32
_SHARED = 1 << 33  # several workgroups have read it, or have written this value to it
_TIME_SHIFT = 34
_MOST_POSTPONED = 1 << 25  # lanes


class Clash(NamedTuple):
    """An access that races with another workgroup's."""

    lane: int  # among the listed ones
    byte: int  # of that lane's
    group: int | None  # the other, if it is known
    time: int
    was_write: bool


class Stamps:
    """Accesses are listed by lane: `places` in the buffer's bytes, and each one's workgroup."""

    def __init__(self, buffer: Buffer | ArrayBuffer, handovers: Handovers) -> None:
        self._buffer, self._handovers, self._unit = buffer, handovers, 4
        self._writes: Array = np.zeros(0, np.int64)
        self._reads: Array = np.zeros(0, np.int64)
        # Most buffers are never written, so reads get their stamps only once one is.
        self._postponed: list[tuple[Array, Array, int, Array | None, Array, int]] = []
        self._postponed_lanes = 0

    @property
    def is_written(self) -> bool:
        """Whether any workgroup has written to the buffer."""
        return bool(len(self._writes))

    def last_write(self, place: int) -> tuple[int, int] | None:
        """Return the workgroup and the time of the last write to a byte."""
        cell = place // self._unit
        stamp = int(self._writes[cell]) if cell < len(self._writes) else 0
        return (stamp & _GROUP, stamp >> _TIME_SHIFT) if stamp else None

    def _cells(self, places: Array, size: int) -> Array:
        if (unit := alignment(places, size)) < self._unit:
            self._writes, self._reads = (
                s.repeat(self._unit // unit) for s in (self._writes, self._reads)
            )
            self._unit = unit
        return cells(places, size, self._unit)

    def _sized(self, stamps: Array) -> Array:
        return grown(stamps, len(self._buffer.octets) // self._unit + 4)

    def postpone(
        self, places: Array, size: int, lanes: Array | None, groups: Array, time: int
    ) -> None:
        """Note a read of a buffer that is not yet written. These arrays are by wave and lane."""
        # Workgroups mostly read one pattern from different starts, which takes far less memory.
        starts = places[:, :1, :1].copy()
        pattern = places - starts
        if (pattern == pattern[:1]).all():
            pattern = pattern[:1].copy()
        self._postponed.append((starts, pattern, size, lanes, groups, time))
        self._postponed_lanes += starts.size + pattern.size + (0 if lanes is None else lanes.size)
        if self._postponed_lanes > _MOST_POSTPONED:
            self._catch_up()

    def _catch_up(self) -> None:
        postponed, self._postponed, self._postponed_lanes = self._postponed, [], 0
        for starts, pattern, size, lanes, groups, time in postponed:
            places = starts + pattern
            shape = np.broadcast_shapes(
                places.shape, groups.shape, () if lanes is None else lanes.shape
            )
            self.read(listed(places, lanes, shape), size, listed(groups, lanes, shape), time)

    def read(self, places: Array, size: int, groups: Array, time: int) -> Clash | None:
        """Note a plain read, and return a race with an earlier write."""
        where, mine = self._cells(places, size), groups[:, None]
        self._reads = self._sized(self._reads)
        before = self._reads.take(where)
        stamps = mine | time << _TIME_SHIFT
        self._reads[where] = stamps
        shared = (self._reads.take(where) != stamps) | _is_other(before, mine)
        self._reads[where[shared]] |= _SHARED
        if not self.is_written:
            return None
        self._writes = self._sized(self._writes)
        writes = self._writes.take(where)
        return self._clash(_is_other(writes, mine) & (writes & _SHARED == 0), writes, mine, True)

    def write(
        self,
        places: Array,
        size: int,
        groups: Array,
        time: int,
        contents: tuple[Array, Array, Array],
    ) -> Clash | None:
        """Note a store, given what its places held, what it gave them, and what they hold now."""
        self._catch_up()
        where, mine = self._cells(places, size), groups[:, None]
        old, given, now = (array.view(UNSIGNED[self._unit]) for array in contents)
        changed = old != given
        self._writes = self._sized(self._writes)
        stamps = mine | time << _TIME_SHIFT
        if (run := run_of(places, size)) and not len(self._reads):  # the usual output, written once
            own = self._writes[run.start // self._unit : run.stop // self._unit].reshape(
                where.shape
            )
            if not own.any():
                own[:] = stamps if changed.all() else stamps | ~changed * _SHARED
                return None
        clash = self._with_earlier(where, mine, changed, 0)
        self._writes[where] = stamps if changed.all() else stamps | ~changed * _SHARED
        winners = self._writes.take(where)
        if (lost := winners & _GROUP != mine).any():
            self._writes[where[lost]] |= _SHARED
            clash = clash or self._clash(lost & (given != now), winners, mine, True)
        return clash

    def update(
        self, places: Array, size: int, groups: Array, time: int, changed: bool
    ) -> Clash | None:
        """Note an atomic, which races only with plain accesses."""
        self._catch_up()
        where, mine = self._cells(places, size), groups[:, None]
        self._writes = self._sized(self._writes)
        if not changed:
            return None
        clash = self._with_earlier(where, mine, np.ones(where.shape, bool), _ATOMIC)
        self._writes[where] = mine | time << _TIME_SHIFT | _ATOMIC
        return clash

    def _with_earlier(self, where: Array, mine: Array, changed: Array, exempt: int) -> Clash | None:
        if (writes := self._writes.take(where)).any():
            racing = changed & (writes != 0) & (writes & _GROUP != mine) & (writes & exempt == 0)
            if clash := self._clash(racing, writes, mine, True):
                return clash
        if not len(self._reads):
            return None
        self._reads = self._sized(self._reads)
        reads = self._reads.take(where)
        return self._clash(changed & _is_other(reads, mine), reads, mine, False)

    def _clash(self, racing: Array, stamps: Array, mine: Array, was_write: bool) -> Clash | None:
        if not racing.any():
            return None
        others, times = stamps & _GROUP, stamps >> _TIME_SHIFT
        if not (racing := racing & ~self._handovers.orders(others, times, mine)).any():
            return None
        lane, cell = map(int, np.unravel_index(np.argmax(racing), racing.shape))
        other = int(others[lane, cell]) if others[lane, cell] != mine[lane, 0] else None
        return Clash(lane, cell * self._unit, other, int(times[lane, cell]), was_write)


def _is_other(stamps: Array, mine: Array) -> Array:
    """Say where a stamp is not just that of a lane's own workgroup."""
    other: Array = (stamps != 0) & (stamps & (_GROUP | _SHARED) != mine)
    return other
