"""What each wave of one replay does between two barriers, in order."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeAlias

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.races.gathering import can_pass
from asmlint.analysis.lds.races.precedence import NamedBarrierEvent, Precedence, Stop
from asmlint.analysis.values.witness import Witness
from asmlint.isa.counters import WaitEvent
from asmlint.isa.lds import Use
from asmlint.program.graph import Block
from asmlint.program.ops import Op

_REMEMBERED_BARRIERS = 4
_new = tuple.__new__  # several times as fast as calling a named tuple


class Signal(NamedTuple):
    """The first half of a split workgroup barrier."""

    at: int


# What a wave does that bears on LDS. A queue stands for another operation in it, an op for a wait.
Event: TypeAlias = "Access | WaitEvent | Signal | NamedBarrierEvent | Op"


@dataclass(eq=False, slots=True)
class Segment:
    """Consecutive events. A loop's trips share one where their addresses are the same."""

    events: tuple[Event, ...]


class Unfinished(NamedTuple):
    """An access that a barrier did not order: no wait had ended it, or it came after the signal."""

    access: Access
    barriers: tuple[tuple[int, int], ...]  # each that it passed, with the younger operations then
    age: int | None = 0  # those as the wave went on, or None if it ended after the signal


Carried = tuple[Unfinished, ...]


class DmaOverlap(NamedTuple):
    """A wave's access to bytes that its own DMA has yet to write, or to read."""

    access: Access
    dma: Access
    younger: int  # operations in the DMA's queue since then
    position: int  # of the access in its activity


class Activity:
    """One wave's share of an interval, with its counters followed.

    With a split barrier, an interval ends at the wait. What had not ended by the signal is carried
    into the next one, where it can still meet the other waves' accesses.
    """

    def __init__(
        self, carried: Carried, segments: tuple[Segment, ...], barrier: int | None
    ) -> None:
        self.carried = carried
        self.accesses: list[Access] = []
        self.overlaps: list[DmaOverlap] = []
        self.signals: list[int] = []  # of the workgroup's barrier; more than one is a fault
        self.stops: list[Stop] = []
        self._queues: dict[WaitEvent, list[Unfinished | None]] = defaultdict(list)
        # For each operation, the accesses up to and including it.
        self._issued: dict[WaitEvent, list[int]] = defaultdict(list)
        self._transfers: set[tuple[WaitEvent, Use]] = set()  # the sorts of DMA that it has made
        self._at_signal: tuple[list[Unfinished], int] | None = None
        for entry in carried:
            if entry.age is not None:
                entries = self._queues[entry.access.queue]
                entries[:0] = [entry, *[None] * (entry.age - len(entries))]
                if entry.access.shape.dma:
                    self._transfers.add((entry.access.queue, entry.access.shape.use))
        self._replay(segments)
        self.left: Carried = () if barrier is None else self._left(barrier)

    def issued_between(self, queue: WaitEvent, first: int, second: int) -> int:
        """Count the operations in a queue from one access, by position, up to another."""
        return bisect_right(self._issued[queue], second) - bisect_right(self._issued[queue], first)

    def _in_flight(self, queue: WaitEvent) -> list[tuple[int, Unfinished]]:
        """Return the accesses in a queue with their ages, the youngest first."""
        entries, most = self._queues[queue], queue.counter.maximum
        found = [(age, entry) for age, entry in enumerate(entries[: -most - 1 : -1]) if entry]
        if len(entries) > most and not queue.counter.stalls:
            older = {entry.access: entry for entry in entries[:-most] if entry}
            younger = {entry.access for _, entry in found}
            found += [(most - 1, older[one]) for one in reversed(older) if one not in younger]
        return found

    def _all_in_flight(self) -> list[tuple[int, Unfinished]]:
        queues = sorted(self._queues, key=lambda queue: queue.name)
        return [pair for queue in queues for pair in self._in_flight(queue)]

    def _passing(self, barrier: int) -> list[Unfinished]:
        return [
            _new(Unfinished, (access, (*barriers[1 - _REMEMBERED_BARRIERS :], (barrier, age)), age))
            for age, (access, barriers, _) in self._all_in_flight()
        ]

    def _left(self, barrier: int) -> Carried:
        if self._at_signal is None:
            return tuple(self._passing(barrier))
        early, position = self._at_signal
        passed = {entry.access: entry.barriers for entry in reversed(early)}
        passed |= dict.fromkeys(self.accesses[position:], ())
        ages: dict[Access, int] = {}
        for age, entry in self._all_in_flight():
            ages.setdefault(entry.access, age)
        ended = (Unfinished(one, passed[one], None) for one in passed if one not in ages)
        return *(Unfinished(one, passed[one], age) for one, age in ages.items()), *ended

    def _replay(self, segments: tuple[Segment, ...]) -> None:
        queues, issued, accesses = self._queues, self._issued, self.accesses
        transfers = self._transfers
        moving: int | None = None  # the dwords that DMA has yet to reach, once worked out
        for event in chain.from_iterable(segment.events for segment in segments):
            if type(event) is Access:
                if dma := event.shape.dma:
                    transfers.add((event.queue, event.shape.use))
                if len(transfers) > (dma and event.queue.lands_in_order):
                    if moving is None:
                        moving = _union(access for _, access in self._dma_in_flight())
                    if moving >> event.low & event.dwords:
                        self._note_overlap(event)
                accesses.append(event)
                queues[event.queue].append(_new(Unfinished, (event, (), 0)))
                if dma:
                    moving = None if moving is None else moving | event.footprint
                    issued[event.queue].append(len(accesses))
            elif isinstance(event, WaitEvent):
                issued[event].append(len(accesses))
                if queues[event]:
                    queues[event].append(None)
            elif isinstance(event, Op):
                for queue, entries in queues.items():
                    count = (event.waits or {}).get(queue.counter)
                    if count is not None and count < len(entries):
                        del entries[: len(entries) - count]
                        if moving is not None and any(queue is q for q, _ in transfers):
                            moving = None
            elif not isinstance(event, Access):
                self._meet(event)

    def _meet(self, event: Signal | NamedBarrierEvent) -> None:
        if isinstance(event, Signal):
            self.signals.append(event.at)
            self._at_signal = self._passing(event.at), len(self.accesses)
        else:
            pending = reversed(self._all_in_flight()) if event.signals else ()
            self.stops.append(Stop(event, len(self.accesses), {e.access: n for n, e in pending}))

    def _dma_in_flight(self) -> Iterator[tuple[int, Access]]:
        for queue in sorted({queue for queue, _ in self._transfers}, key=lambda queue: queue.name):
            yield from ((age, entry.access) for age, entry in self._in_flight(queue))

    def _note_overlap(self, access: Access) -> None:
        for age, dma in self._dma_in_flight():
            near = dma.footprint >> access.low & access.dwords and can_pass(access, dma)
            if near and dma.bytes & access.bytes:
                self.overlaps.append(DmaOverlap(access, dma, age, len(self.accesses)))
                if access.shape.use is not Use.READ:  # a read's result may never be used
                    entries = self._queues[dma.queue]
                    del entries[: len(entries) - age]  # go on as if the wait were there
                return

    @cached_property
    def _distinct(self) -> set[Access]:
        return {*self.accesses, *(entry.access for entry in self.carried)}

    @cached_property
    def changes_memory(self) -> bool:
        """Whether any access does more than read."""
        return any(access.shape.use is not Use.READ for access in self._distinct)

    @cached_property
    def footprints(self) -> dict[Use, int]:
        """The dwords that are touched in each way, by unfinished accesses too."""
        return {use: _union(a for a in self._distinct if a.shape.use is use) for use in Use}


def _union(accesses: Iterable[Access]) -> int:
    dwords = 0
    for access in accesses:
        dwords |= access.dwords << access.low
    return dwords


class Route(NamedTuple):
    """The instructions that a wave ran: from `start` in the first block to `stop` in the last."""

    blocks: tuple[Block, ...]
    start: int
    stop: int


@dataclass(eq=False)
class ReplayedInterval:
    """Everything that can happen at once. The n-th barrier of each wave pairs with the others'."""

    activities: dict[int, Activity]  # by wave number, for the waves that have not ended
    routes: dict[int, Route]
    agreed: Container[Access]  # the writes whose waves write the same where they meet
    shortcuts: Container[Block]  # the routes do not say which way a branch at the end of one went
    witness: Callable[[int, int], Witness]  # how a wave got to one of the blocks of its route
    racing: set[int] = field(default_factory=set)  # the instructions that meet another wave's
    precedence: Precedence | None = None  # if other barriers order its waves
