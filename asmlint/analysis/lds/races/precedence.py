"""The order that named and cluster barriers give to the waves within an interval.

A wave's n-th wait at such a barrier follows every wave's n-th signal of it. That holds only if
those signals are just enough to complete it; otherwise timing decides, and nothing is claimed.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.barriers import CLUSTER


class NamedBarrierEvent(NamedTuple):
    """A step of a barrier that only some waves take part in, or one that spans a cluster."""

    at: int
    barrier: int
    phase: int  # how many signals, or waits, the wave has given it before
    signals: bool = False
    waits: bool = False
    members: int = 0  # if not 0, it sets the number of signals that complete the barrier


class Stop(NamedTuple):
    """A wave at such an event."""

    event: NamedBarrierEvent
    position: int  # the accesses that it has made in the interval
    in_flight: Mapping[Access, int]  # at a signal, each with the younger operations


_Known = dict[int, Stop]  # for each wave, its latest signal that is sure to have been given


class UnmatchedError(Exception):
    """A wait has too few signals or too many."""

    def __init__(self, at: int) -> None:
        self.at = at


@dataclass
class Tally:
    """The state of the barriers on one path."""

    members: dict[int, int] = field(default_factory=dict)
    signals: Counter[tuple[int, int]] = field(default_factory=Counter)  # by barrier and phase

    def add(self, stops: Mapping[int, list[Stop]]) -> None:
        """Count an interval's signals, and check that they fit its waits."""
        events = [stop.event for found in stops.values() for stop in found]
        self.members.update((one.barrier, one.members) for one in events if one.members)
        self.signals.update((one.barrier, one.phase) for one in events if one.signals)
        for one in events:
            fits = self.signals[one.barrier, one.phase] == self.members.get(one.barrier)
            if one.waits and one.barrier != CLUSTER and not fits:
                raise UnmatchedError(one.at)


class Precedence:
    """What each wave knows of the others' signals as it goes through an interval."""

    def __init__(self, stops: Mapping[int, list[Stop]]) -> None:
        self._positions = {wave: [one.position for one in found] for wave, found in stops.items()}
        self._known: dict[int, list[_Known]] = {wave: [{}] for wave in stops}  # after each stop
        self._rank = {id(stop): n for found in stops.values() for n, stop in enumerate(found)}
        self._given: dict[tuple[int, int], _Known] = {}
        events = (stop.event for found in stops.values() for stop in found)
        self._due = Counter((one.barrier, one.phase) for one in events if one.signals)
        while sum(self._advance(wave, found) for wave, found in stops.items()):
            pass
        for wave, found in stops.items():
            if len(self._known[wave]) <= len(found):  # the waves wait for each other
                raise UnmatchedError(found[len(self._known[wave]) - 1].event.at)

    def _advance(self, wave: int, stops: list[Stop]) -> int:
        """Take a wave as far as the signals so far allow, and return the stops that it passed."""
        history = self._known[wave]
        before = len(history)
        for stop in stops[before - 1 :]:
            known, key = history[-1], (stop.event.barrier, stop.event.phase)
            if stop.event.signals:
                self._given[key] = self._latest(self._given.get(key, {}), known | {wave: stop})
                self._due[key] -= 1
            elif stop.event.waits:
                if self._due[key]:
                    break
                known = self._latest(known, self._given.get(key, {}))
            history.append(known)
        return len(history) - before

    def _latest(self, one: _Known, other: _Known) -> _Known:
        pairs = sorted((*one.items(), *other.items()), key=lambda pair: self._rank[id(pair[1])])
        return dict(pairs)

    def signal_between(self, wave: int, position: int, other: int, later: int) -> Stop | None:
        """Return the last signal of a wave that lies between its access and another wave's."""
        stop = self._known[other][bisect_right(self._positions[other], later)].get(wave)
        return stop if stop and position < stop.position else None
