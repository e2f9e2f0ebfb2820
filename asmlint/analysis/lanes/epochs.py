"""What the waves of a workgroup do between two barriers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from asmlint.analysis.lanes.accesses import Access, Segment
from asmlint.isa.counter_sets import LDS, VECTOR_MEMORY
from asmlint.isa.counters import Queue
from asmlint.isa.lds import Use
from asmlint.program.graph import Block

_REMEMBERED_BARRIERS = 4


class Unfinished(NamedTuple):
    """An access that no wait had ended when its wave reached a barrier."""

    access: Access
    barriers: tuple[tuple[int, int], ...]  # each that it passed, with the younger operations then


Carried = tuple[Unfinished, ...]


class DmaOverlap(NamedTuple):
    """A wave's access to bytes that its own LDS DMA has yet to write."""

    access: Access
    dma: Access
    younger: int  # vector memory operations since the DMA
    position: int  # of the access in its activity


class Activity:
    """One wave's share of an epoch, with its counters followed."""

    def __init__(
        self, carried: Carried, segments: tuple[Segment, ...], barrier: int | None
    ) -> None:
        self.carried = carried
        self.accesses: list[Access] = []
        self.issued: list[int] = []  # for each access, the vector memory operations before it
        self.overlaps: list[DmaOverlap] = []
        self._queues: dict[Queue, list[Unfinished | None]] = {LDS: [], VECTOR_MEMORY: []}
        for entry in carried:
            entries, age = self._queues[entry.access.queue], entry.barriers[-1][1]
            entries[:0] = [entry, *[None] * (age - len(entries))]
        self._replay(segments)
        self.left: Carried = tuple(
            Unfinished(entry.access, (*entry.barriers[1 - _REMEMBERED_BARRIERS :], (barrier, age)))
            for queue in self._queues
            for age, entry in self._in_flight(queue)
            if barrier is not None
        )

    def _in_flight(self, queue: Queue) -> list[tuple[int, Unfinished]]:
        """Return the accesses in a queue with their ages, the youngest first."""
        youngest_first = self._queues[queue][: -queue.counter.maximum - 1 : -1]
        return [(age, entry) for age, entry in enumerate(youngest_first) if entry]

    def _replay(self, segments: tuple[Segment, ...]) -> None:
        queues, memory, issued = self._queues, self._queues[VECTOR_MEMORY], 0
        incoming: int | None = None  # the dwords that DMA has yet to write, once worked out
        for event in chain.from_iterable(segment.events for segment in segments):
            if isinstance(event, Access):
                if event.queue is LDS and memory:
                    if incoming is None:
                        incoming = _union(e.access for _, e in self._in_flight(VECTOR_MEMORY))
                    if incoming >> event.low & event.dwords:
                        self._note_overlap(event)
                self.accesses.append(event)
                self.issued.append(issued)
                queues[event.queue].append(Unfinished(event, ()))
                if event.queue is VECTOR_MEMORY:
                    incoming = None if incoming is None else incoming | event.footprint
                    issued += 1
            elif isinstance(event, Queue):
                issued += event is VECTOR_MEMORY
                if queues[event]:
                    queues[event].append(None)
            else:
                for queue, entries in queues.items():
                    count = (event.waits or {}).get(queue.counter)
                    if count is not None and count < len(entries):
                        del entries[: len(entries) - count]
                        incoming = None if queue is VECTOR_MEMORY else incoming

    def _note_overlap(self, access: Access) -> None:
        for age, (dma, _) in self._in_flight(VECTOR_MEMORY):
            near = dma.shape.use is Use.WRITE and dma.footprint >> access.low & access.dwords
            if near and dma.bytes & access.bytes:
                self.overlaps.append(DmaOverlap(access, dma, age, len(self.accesses)))
                if access.shape.use is not Use.READ:  # a read's result may never be used
                    memory = self._queues[VECTOR_MEMORY]
                    del memory[: len(memory) - age]  # go on as if the wait were there
                return

    @cached_property
    def _distinct(self) -> set[Access]:
        return {*self.accesses, *(entry.access for entry in self.carried)}

    @cached_property
    def changes_memory(self) -> bool:
        """Whether any access does more than read."""
        return any(access.shape.use is not Use.READ for access in self._distinct)

    @cached_property
    def dma_footprint(self) -> int:
        """The dwords that DMA touches."""
        return _union(access for access in self._distinct if access.queue is VECTOR_MEMORY)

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
class Epoch:
    """Everything that can happen at once. The n-th barrier of each wave pairs with the others'."""

    activities: dict[int, Activity]  # by wave number, for the waves that have not ended
    routes: dict[int, Route]
