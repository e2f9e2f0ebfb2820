"""What the waves of a workgroup do between two barriers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from asmlint.analysis.lanes.accesses import Access, Segment
from asmlint.isa.counters import LDS, VECTOR_MEMORY, Queue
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
    younger: int


class Activity:
    """One wave's share of an epoch, with its counters followed."""

    def __init__(
        self, carried: Carried, segments: tuple[Segment, ...], barrier: int | None
    ) -> None:
        self.carried = carried
        self.accesses: list[Access] = []
        self.overlaps: list[DmaOverlap] = []
        queues = self._restore()
        memory = queues[VECTOR_MEMORY]
        incoming: int | None = None  # the dwords that DMA has yet to write, once worked out
        for segment in segments:
            for event in segment.events:
                if isinstance(event, Access):
                    self.accesses.append(event)
                    queues[event.queue].append(Unfinished(event, ()))
                    if event.queue is VECTOR_MEMORY:
                        incoming = None if incoming is None else incoming | event.footprint
                    elif memory:
                        incoming = _footprint(memory) if incoming is None else incoming
                        if incoming >> event.low & event.dwords:
                            incoming = self._meet(event, memory, incoming)
                elif isinstance(event, Queue):
                    if queues[event]:
                        queues[event].append(None)
                else:
                    for queue, entries in queues.items():
                        count = (event.waits or {}).get(queue.counter)
                        if count is not None and count < len(entries):
                            del entries[: len(entries) - count]
                            incoming = None if queue is VECTOR_MEMORY else incoming
        self.left: Carried = tuple(
            Unfinished(entry.access, (*entry.barriers[1 - _REMEMBERED_BARRIERS :], (barrier, age)))
            for queue, entries in queues.items()
            for age, entry in enumerate(entries[: -queue.counter.maximum - 1 : -1])
            if entry and barrier is not None
        )

    def _restore(self) -> dict[Queue, list[Unfinished | None]]:
        queues: dict[Queue, list[Unfinished | None]] = {LDS: [], VECTOR_MEMORY: []}
        for entry in self.carried:
            entries, age = queues[entry.access.queue], entry.barriers[-1][1]
            entries[:0] = [entry, *[None] * (age - len(entries))]
        return queues

    def _meet(self, access: Access, memory: list[Unfinished | None], incoming: int) -> int | None:
        for younger, entry in enumerate(memory[: -VECTOR_MEMORY.counter.maximum - 1 : -1]):
            if entry and entry.access.shape.use is Use.WRITE and entry.access.bytes & access.bytes:
                self.overlaps.append(DmaOverlap(access, entry.access, younger))
                del memory[: len(memory) - younger]  # go on as if the wait were there
                return None
        return incoming

    @cached_property
    def changes_memory(self) -> bool:
        """Whether any access does more than read."""
        accesses = (*self.accesses, *(entry.access for entry in self.carried))
        return any(access.shape.use is not Use.READ for access in accesses)

    @cached_property
    def footprints(self) -> dict[Use, int]:
        """The dwords that are touched in each way, by unfinished accesses too."""
        found = dict.fromkeys(Use, 0)
        for access in {*self.accesses, *(entry.access for entry in self.carried)}:
            found[access.shape.use] |= access.dwords << access.low
        return found


def _footprint(entries: list[Unfinished | None]) -> int:
    bits = 0
    for entry in entries:
        if entry:
            bits |= entry.access.footprint
    return bits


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
