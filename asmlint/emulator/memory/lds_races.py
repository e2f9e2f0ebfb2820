"""Races between the waves of a workgroup on its LDS.

Each cell has a bit for each wave that has read, written or updated it since the last barrier. The
workgroups share one row of these for as long as they use the same addresses. A cell is a word until
an access needs a smaller one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from asmlint.emulator.faults import Fault
from asmlint.emulator.memory.access import Access, alignment, cells
from asmlint.emulator.memory.ordering import Handovers
from asmlint.emulator.values.value import UNSIGNED, Array, any_along
from asmlint.emulator.waves import both
from asmlint.rules.run.sanitizers import NOT_WAITED, RACE

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves

Verb = Literal["reads", "writes", "updates"]
# The planes. The first three have waves' bits, and the next three the time of the latest of each.
_BITS: dict[Verb, int] = {"reads": 0, "writes": 1, "updates": 2}
_TIMES = 3
_LANDED = 6  # 1 where a DMA has written, whose effect on the value is not known
_IN_FLIGHT, _DMA_TIME = 7, 8  # the waves whose DMA has not been waited for; these outlast a barrier
_RACES_WITH: dict[Verb, tuple[Verb, ...]] = {
    "reads": ("writes", "updates"),
    "writes": ("writes", "updates", "reads"),
    "updates": ("writes", "reads"),
}


class LdsRaces:
    """The accesses of the current barrier interval."""

    def __init__(self, waves: Waves, nbytes: int) -> None:
        self._waves, self._unit = waves, 4
        groups, count, _ = waves.shape
        self._planes: Array = np.zeros((_DMA_TIME + 1, 1, nbytes // 4), np.uint32)
        self._bits = (1 << np.arange(count, dtype=np.uint32)).reshape(1, -1, 1, 1)
        self._used: set[int] = set()  # the planes that may not be all zeros
        self.handovers = Handovers(groups * count)
        # After a split barrier's signal: the last interval, and the waves that have yet to wait.
        self._signalled: tuple[Array, Array] | None = None

    def _unshare(self) -> None:
        if self._planes.shape[1] < self._waves.shape[0]:
            self._planes = self._planes.repeat(self._waves.shape[0], axis=1)

    def cells(self, access: Access) -> Array:
        """Return the cells of each lane, as places in a flattened plane."""
        if (unit := alignment(access.addresses, access.size)) < self._unit:
            self._planes, self._unit = self._planes.repeat(self._unit // unit, axis=2), unit
        if len(access.addresses) > 1 or (access.lanes is not None and len(access.lanes) > 1):
            self._unshare()
        _, rows, length = self._planes.shape
        found = (
            cells(access.addresses, access.size, self._unit)
            + np.arange(rows).reshape(-1, 1, 1, 1) * length
        )
        return np.broadcast_to(found, (rows, *self._waves.shape[1:], found.shape[3]))

    def _mark(self, plane: int, where: Array, lanes: Array | None, on: bool = True) -> None:
        """Set or clear each wave's bit in the cells of its lanes."""
        flat = self._planes[plane].reshape(-1)
        lanes = None if lanes is None else np.broadcast_to(lanes, where.shape[:3])
        for wave in range(where.shape[1]):
            own = where[:, wave] if lanes is None else where[:, wave][lanes[:, wave]]
            flat[own] = flat[own] | 1 << wave if on else flat[own] & ~np.uint32(1 << wave)
        self._used.add(plane)

    def _set(self, plane: int, where: Array, lanes: Array | None, number: int) -> None:
        own = where if lanes is None else where[np.broadcast_to(lanes, where.shape[:3])]
        self._planes[plane].reshape(-1)[own] = number
        self._used.add(plane)

    def note(self, verb: Verb, access: Access, where: Array, time: int) -> None:
        """Record an access."""
        self._mark(_BITS[verb], where, access.lanes)
        self._set(_TIMES + _BITS[verb], where, access.lanes, time)

    def start_dma(self, access: Access, time: int) -> None:
        """Record that a write is in flight."""
        where = self.cells(access)
        self._mark(_IN_FLIGHT, where, access.lanes)
        self._set(_DMA_TIME, where, access.lanes, time)

    def end_dma(self, access: Access, time: int) -> None:
        """Record that a write has been waited for. Other waves still need a barrier after this."""
        where = self.cells(access)
        self._mark(_IN_FLIGHT, where, access.lanes, on=False)
        self._set(_LANDED, where, access.lanes, 1)
        self.note("writes", access, where, time)

    def pass_barrier(self, groups: Array | None, must_wait: bool) -> None:
        """Begin a new interval in some workgroups. With `must_wait`, it is only the signal."""
        if groups is not None:
            self._unshare()
        if must_wait and self._used:
            waiting = np.ones((1, self._waves.shape[1], 1), bool) if groups is None else groups
            self._signalled = self._planes[:_IN_FLIGHT].copy(), waiting
        for plane in self._used - {_IN_FLIGHT, _DMA_TIME}:
            self._planes[plane, slice(None) if groups is None else groups.reshape(-1)] = 0
        if groups is None:
            self._used &= {_IN_FLIGHT, _DMA_TIME}

    def wait_at_barrier(self, active: Array | None) -> None:
        """Note that some waves have waited after their signal."""
        if self._signalled:
            planes, waiting = self._signalled
            left = waiting & ~active if active is not None else np.False_
            self._signalled = (planes, np.asarray(left)) if left.any() else None

    def suspects(self, verb: Verb, access: Access, where: Array) -> list[tuple[Verb, Array, Array]]:
        """Return what other waves did to an access's cells: how, their bits, and when."""
        intervals: list[tuple[Array, Array, Array | None]] = [(self._planes, where, access.lanes)]
        if self._signalled:
            planes, waiting = self._signalled
            _, rows, length = planes.shape
            finer = self._planes.shape[2] // length
            intervals.append(
                (planes, where // finer % (rows * length), both(access.lanes, waiting))
            )
        found = []
        for planes, own, lanes in intervals:
            for other in _RACES_WITH[verb]:
                if planes is self._planes and _BITS[other] not in self._used:
                    continue
                bits = planes[_BITS[other]].take(own)
                others = bits & ~self._bits
                if verb == "reads" and other == "writes":  # it reads the value that it wrote too
                    others = others * (bits & self._bits == 0)
                if (others := others if lanes is None else others * lanes[..., None]).any():
                    found.append((other, others, planes[_TIMES + _BITS[other]].take(own)))
        return found

    def differing(self, one: Array, other: Array) -> Array:
        """Say in which cells two lots of data differ."""
        unit = UNSIGNED[self._unit]
        differs: Array = np.ascontiguousarray(one).view(unit) != np.ascontiguousarray(other).view(
            unit
        )
        return differs

    def has_landed(self, where: Array) -> Array:
        """Say which cells a DMA has written in this interval."""
        landed: Array = self._planes[_LANDED].take(where) != 0
        return landed

    def report(
        self, verb: Verb, access: Access, suspect: tuple[Verb, Array, Array], matters: Array
    ) -> None:
        """Report the first cell in which a suspect's order matters, unless a flag orders them."""
        other, bits, times = suspect
        groups, count, _ = self._waves.shape
        first_waves = np.arange(groups).reshape(-1, 1, 1, 1) * count
        waves = np.minimum(np.bitwise_count((bits & -bits) - 1), count - 1)
        own = first_waves + np.arange(count).reshape(1, -1, 1, 1)
        racing = (bits != 0) & matters & ~self.handovers.orders(first_waves + waves, times, own)
        if racing.any():
            did = "gives another value" if "reads" not in (verb, other) else other
            self._fault(verb, access, racing, waves, times, f"{did} with no barrier between", other)

    def check_dma(self, verb: Verb, access: Access, where: Array) -> None:
        """Report an access to what a DMA may not have written yet."""
        if _IN_FLIGHT not in self._used:
            return
        bits = self._planes[_IN_FLIGHT].take(where)
        if (bits := bits if access.lanes is None else bits * access.lanes[..., None]).any():
            waves, times = np.bitwise_count((bits & -bits) - 1), self._planes[_DMA_TIME].take(where)
            self._fault(
                verb, access, bits != 0, waves, times, "loads into LDS and has not waited for", ""
            )

    def _fault(
        self,
        verb: Verb,
        access: Access,
        racing: Array,
        waves: Array,
        times: Array,
        did: str,
        other: str,
    ) -> None:
        machine, worker = self._waves.machine, self._waves.first_in(any_along(racing, axis=3))
        cell = int(np.argmax(worker.element_of(racing)))
        wave, time = (int(worker.element_of(array)[cell]) for array in (waves, times))
        byte = worker.number_in(access.addresses) + cell * self._unit
        message = f"{verb} LDS byte {byte} in {worker}, which wave {wave} {did}"
        # Only the latest access of each sort is kept, and that need not be this wave's.
        related = [(machine.timeline.indices[time], f"a wave last {other or 'loads'} it here")]
        figures = {"byte": byte, "other_wave": wave}
        machine.report(
            Fault(
                RACE if other else NOT_WAITED, self._waves.index, message, worker, figures, related
            )
        )
