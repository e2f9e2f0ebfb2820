"""The cycles that no order of a trip can go below, for its dependences and its units together.

Each slot is given the earliest start that its predecessors allow. A barrier, a change of priority
and a region's end also come after all the work that their predecessors give each unit.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from asmlint.isa.counters import WaitEvent
from asmlint.schedule.roles import is_barrier
from asmlint.schedule.search.trips import Region, Slot, Trip, incoming_key
from asmlint.schedule.search.weights import Weights

_SETTLING_TRIPS, _COUNTED_TRIPS = 6, 12
_ISSUE = "issue"


def least_cycles(trip: Trip, weights: Weights, waves: int) -> int:
    """Return a bound for a trip in the steady state, with so many waves on the SIMD."""
    walk = _Walk(trip, weights, waves)
    ends = [walk.once_round() for _ in range(_SETTLING_TRIPS + _COUNTED_TRIPS + 1)]
    return (ends[-1] - ends[_SETTLING_TRIPS]) // _COUNTED_TRIPS


def _ancestors(slot: Slot) -> set[Slot]:
    found, work = set[Slot](), [slot]
    while work:
        new = work.pop().before - found
        found |= new
        work += new
    return found


class _Walk:
    def __init__(self, trip: Trip, weights: Weights, waves: int) -> None:
        self._trip, self._weights, self._waves = trip, weights, waves
        self._now = 0
        self._ends: dict[WaitEvent, list[int]] = defaultdict(list)  # in the order of issue
        self._behind = {
            slot: _ancestors(slot)
            for slot in weights.of
            if is_barrier(op := slot.steps[0][1]) or "sets_priority" in op.desc.tags
        }

    def once_round(self) -> int:
        """Return the earliest end of one more trip."""
        self._now += self._weights.fixed
        for region in self._trip.regions:
            self._through(region)
        return self._now

    def _through(self, region: Region) -> None:
        weights, starts = self._weights, dict.fromkeys(region.slots, self._now)
        for slot in region.slots:
            start = max(starts[slot], self._incoming(slot))
            if slot in self._behind:
                start = max(start, self._after_work(slot, self._behind[slot], starts))
            starts[slot] = start
            for later, delay in weights.delays[slot]:
                starts[later] = max(starts[later], start + delay)
        end = self._trip.slots[region.places.stop]
        self._now = max(self._incoming(end), self._after_work(end, region.slots, starts))
        for slot in region.slots:
            for event in (event for _, op in slot.steps for event in op.desc.wait_events):
                ends = self._ends[event]
                ends.append(starts[slot] + weights.of[slot].latency)
                del ends[: -event.counter.maximum]

    def _incoming(self, slot: Slot) -> int:
        """Return when the operations from before the region that a slot needs have ended."""
        latest = 0
        for event, keys in slot.needs.items():
            for spared in (incoming_key(key) for key in keys if key < 0):
                ends = self._ends[event]
                latest = max([latest, *ends[: max(len(ends) - spared, 0)]])
        return latest

    def _after_work(self, slot: Slot, earlier: Iterable[Slot], starts: Mapping[Slot, int]) -> int:
        """Return when the units have done what starts at any time or later, and precedes a slot."""
        needed = frozenset[int]().union(*slot.needs.values())
        waves = self._waves if any("whole_barrier" in op.desc.tags for _, op in slot.steps) else 1
        work: dict[str, int] = defaultdict(int)
        least_tail: dict[str, int] = {}  # from the end of a unit's work to the slot
        latest = 0
        for one in sorted(earlier, key=starts.__getitem__, reverse=True):
            weight = self._weights.of[one]
            is_awaited = any(index in needed for index, _ in one.steps)
            uses = [(_ISSUE, weight.issue, 0)]
            for unit, cycles, is_queued in weight.uses:
                if is_awaited or not is_queued:
                    tail = (weight.latency if is_queued else weight.issue) - cycles
                    uses.append((unit, cycles * waves, tail))
            for unit, cycles, tail in uses:
                work[unit] += cycles
                least_tail[unit] = min(tail, least_tail.get(unit, tail))
                latest = max(latest, starts[one] + work[unit] + least_tail[unit])
        return latest
