"""Local improvement: move a slot, with all that is tied to it, to where the wave now stalls."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

from asmlint.schedule.search.laps import SPACING, Lap, Trace, lap_of
from asmlint.schedule.search.trips import Slot, Trip
from asmlint.schedule.search.weights import Weights

_HORIZON = 10  # slots after a change, by which its effect is judged at first
_PROPOSALS = 24  # in a round, for each change that is wanted


class Change(NamedTuple):
    """A stretch of an order, rearranged."""

    start: int
    slots: list[Slot]

    @property
    def stop(self) -> int:
        """The place after it."""
        return self.start + len(self.slots)


def hoisted(order: Sequence[Slot], source: int, target: int) -> Change:
    """Move a slot up to a place, behind those on the way that it depends on."""
    moved, needed, rest = [order[source]], set(order[source].before), []
    for slot in reversed(order[target:source]):
        if slot in needed:
            moved.append(slot)
            needed |= slot.before
        else:
            rest.append(slot)
    return Change(target, (rest + moved)[::-1])


def sunk(order: Sequence[Slot], source: int, target: int) -> Change:
    """Move a slot down to a place, ahead of those on the way that depend on it."""
    moved, rest = {order[source]: None}, []
    for slot in order[source + 1 : target + 1]:
        if slot.before.isdisjoint(moved):
            rest.append(slot)
        else:
            moved[slot] = None
    return Change(source, [*rest, *moved])


class Polisher:
    """Tries changes near their place, and times the whole loop only for those that look good."""

    def __init__(self, trip: Trip, weights: Weights, random: Random) -> None:
        self._weights, self._random = weights, random
        self._spans = {place: region.places for region in trip.regions for place in region.places}
        self._spans |= {region.places.stop: region.places for region in trip.regions}
        self._places = sorted(self._spans)
        self._batch = 1.0  # how many changes are made at once
        self._traced: tuple[Lap, Trace, list[float]] | None = None

    def round(self, lap: Lap) -> Lap:
        """Return a lap that is no slower."""
        trace, shares = self._trace(lap)
        changes: list[Change] = []
        for _ in range(int(self._batch * _PROPOSALS)):
            place = self._places[bisect_right(shares, self._random.random() * shares[-1])]
            change = self._proposal(lap.order, place)
            if any(change.start < one.stop and one.start < change.stop for one in changes):
                continue
            if self._is_promising(change, place, lap.order, trace):
                changes.append(change)
                if len(changes) >= self._batch:
                    break
        if not changes:
            return lap
        order = lap.order.copy()
        for change in changes:
            order[change.start : change.stop] = change.slots
        new = lap_of(order, lap.entry, hopeless=lap.cycles)
        if new.cycles > lap.cycles:
            self._batch = max(self._batch * 0.7, 1)
            return lap
        self._batch = min(self._batch * 1.3, 1 + len(order) / 32)
        return new

    def _trace(self, lap: Lap) -> tuple[Trace, list[float]]:
        """Return a lap's trace, and the running total of each place's claim to attention."""
        if not self._traced or self._traced[0] is not lap:
            trace, claims = Trace(lap), []
            for place in self._places:
                weight = self._weights.of.get(lap.order[place])
                spent = trace.times[place + 1] - trace.times[place]
                stall = max(spent - (max(weight.issue, weight.busy // 2) if weight else 0), 0)
                claims.append(0.3 + stall**0.7)
            self._traced = lap, trace, list(accumulate(claims))
        return self._traced[1:]

    def _distance(self) -> int:
        return int(64 ** (self._random.random() ** 1.5))

    def _proposal(self, order: Sequence[Slot], place: int) -> Change:
        span, choice = self._spans[place], self._random.random()

        def within(at: int) -> int:
            return min(max(at, span.start), span.stop - 1)

        if choice < 0.25 and (cause := self._cause(order, place, span)) is not None:
            return hoisted(order, cause, within(cause - self._distance()))
        if choice < 0.5:  # fill the stall from below
            return hoisted(order, within(place + self._distance()), within(place))
        if choice < 0.7:  # or from above
            return sunk(order, within(place - 1 - self._distance()), within(place - 1))
        if choice < 0.85:
            return sunk(order, within(place), within(place + self._distance()))
        near = within(place - int(self._random.random() * 4))
        return hoisted(order, near, within(near - self._distance()))

    def _cause(self, order: Sequence[Slot], place: int, span: range) -> int | None:
        """Return the place of the latest slot that another waits for, or else depends on."""
        slot, above = order[place], range(place - 1, span.start - 1, -1)
        keys = frozenset[int]().union(*slot.needs.values())
        awaited = (at for at in above if order[at].steps[-1][0] in keys)
        if keys and self._random.random() < 0.7:
            return next(awaited, None)
        return next((at for at in above if order[at] in slot.before), None)

    def _is_promising(self, change: Change, place: int, order: list[Slot], trace: Trace) -> bool:
        if change.slots == order[change.start : change.stop]:
            return False
        start = change.start - change.start % SPACING
        stop = min(max(change.stop, place + 1) + _HORIZON, len(order))
        cursor = trace.cursors[start // SPACING].copy()
        cursor.run_all(order[start : change.start] + change.slots + order[change.stop : stop])
        gain = trace.times[stop] - cursor.clock.now
        # A change that gains nothing may open the way to one that does.
        return gain > 0 or (gain == 0 and self._random.random() < 0.15)
