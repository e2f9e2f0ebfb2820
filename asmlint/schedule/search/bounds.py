"""The cycles that no order of a trip can go below, for its dependences and its units together.

Each slot is given the earliest start that its predecessors allow, which includes all the work that
they give each unit. Nothing else competes for the units.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from asmlint.isa.counters import WaitEvent
from asmlint.schedule.roles import is_barrier
from asmlint.schedule.search.trips import Region, Slot, Trip, incoming_key
from asmlint.schedule.search.weights import Weights

_SETTLING_TRIPS, _COUNTED_TRIPS = 4, 6
_NEAREST = 24  # predecessors whose work is added up for an access
_ISSUE = "issue"


def least_cycles(trip: Trip, weights: Weights, waves: int) -> int:
    """Return a bound for a trip in the steady state, with so many waves on the SIMD."""
    walk, ends, last = _Walk(trip, weights, waves), [0], None
    for _ in range(_SETTLING_TRIPS + _COUNTED_TRIPS):
        ends.append(walk.once_round())
        if last == (last := walk.outlook()):
            return ends[-1] - ends[-2]
    return (ends[-1] - ends[_SETTLING_TRIPS]) // _COUNTED_TRIPS


def _predecessors(slot: Slot, places: Mapping[Slot, int]) -> Collection[Slot]:
    """Return all that precede a barrier or a change of priority, and the nearest for the rest."""
    op = slot.steps[0][1]
    is_fence = is_barrier(op) or "sets_priority" in op.desc.tags
    found, layer = set(slot.before), slot.before
    while layer and (is_fence or (op.desc.wait_events and len(found) < _NEAREST)):
        layer = {earlier for one in layer for earlier in one.before} - found
        found |= layer
    return sorted(found, key=places.__getitem__)


class _Walk:
    def __init__(self, trip: Trip, weights: Weights, waves: int) -> None:
        self._trip, self._weights, self._waves = trip, weights, waves
        self._now = 0
        self._ends: dict[WaitEvent, list[int]] = defaultdict(list)  # in the order of issue
        places = {slot: place for place, slot in enumerate(trip.slots)}
        self._behind = {slot: _predecessors(slot, places) for slot in weights.of}

    def once_round(self) -> int:
        """Return the earliest end of one more trip."""
        self._now += self._weights.fixed
        for region in self._trip.regions:
            self._through(region)
        return self._now

    def outlook(self) -> list[list[int]]:
        """Return what is still in flight."""
        return [[end - self._now for end in own if end > self._now] for own in self._ends.values()]

    def _through(self, region: Region) -> None:
        weights, starts = self._weights, dict.fromkeys(region.slots, self._now)
        ends: dict[int, int] = {}  # of the region's operations, by index
        end = self._trip.slots[region.places.stop]
        starts[end] = self._now
        for slot in (*region.slots, end):
            awaited = (ends.get(key, 0) for keys in slot.needs.values() for key in keys)
            worked = self._after_work(slot, self._behind.get(slot, region.slots), starts)
            start = starts[slot] = max(starts[slot], self._incoming(slot), worked, *awaited)
            for later, delay in weights.delays.get(slot, ()):
                starts[later] = max(starts[later], start + delay)
            if len(slot.steps) == 1 and slot.steps[0][1].desc.wait_events:
                ends[slot.steps[0][0]] = self._end(slot, start, ends)
        self._now = starts[end]
        for index, op in (step for slot in region.slots for step in slot.steps):
            for event in op.desc.wait_events:
                self._ends[event].append(ends.get(index, 0))
                del self._ends[event][: -event.counter.maximum]

    def _end(self, slot: Slot, start: int, ends: Mapping[int, int]) -> int:
        """Return when an access ends, behind those that must go through its queue first."""
        weight, events = self._weights.of[slot], slot.steps[0][1].desc.wait_events
        queued = [use.cycles for use in weight.uses if use.is_queued][-1:]
        ahead = (one.steps[0] for one in slot.before)
        served = (ends.get(index, 0) for index, op in ahead if op.desc.wait_events == events)
        return max(start + weight.latency, max(served, default=0) + sum(queued))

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
                # A DMA is not over when the LDS has had its turn, but when memory has.
                if (is_awaited and unit == weight.uses[-1].unit) or not is_queued:
                    tail = (weight.latency if is_queued else weight.issue) - cycles
                    uses.append((unit, cycles * waves, tail))
            for unit, cycles, tail in uses:
                work[unit] += cycles
                least_tail[unit] = min(tail, least_tail.get(unit, tail))
                latest = max(latest, starts[one] + work[unit] + least_tail[unit])
        return latest
