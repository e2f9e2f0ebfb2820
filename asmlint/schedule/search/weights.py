"""What the timing model makes of single slots and of pairs, found by asking it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from asmlint.program.ops import Op
from asmlint.schedule.clock import Clock, UnitWork
from asmlint.schedule.roles import is_barrier
from asmlint.schedule.search.cursor import Workbench
from asmlint.schedule.search.trips import Slot, Trip

UNITS = ("multiplies_matrices", "ds", "vmem", "smem", "trans", "valu", "signal", "")


def unit_of(slot: Slot) -> str:
    """Return the tag that stands for the unit which a slot keeps busiest."""
    tags = frozenset[str]().union(*(op.desc.tags for _, op in slot.steps))
    return next(unit for unit in UNITS if not unit or unit in tags)


class Weight(NamedTuple):
    """A slot's cycles on an idle machine."""

    unit: str
    issue: int
    busy: int  # from one to the next, when many follow each other
    latency: int  # until a wait for it is over
    uses: tuple[UnitWork, ...]


class Weights:
    """The weights of a trip's slots, and the least cycles from each to those that follow it."""

    def __init__(self, trip: Trip, bench: Workbench, idle: Clock) -> None:
        self._bench, self._idle = bench, idle
        self._pairs: dict[Hashable, int] = {}
        clock, lds = idle.copy(), bench.hazards.rules.subtarget.counters.lds
        clock.issue(bench.waits({lds.counter: 0})[0])
        self.wait = clock.now - idle.now  # the cycles of a wait that does not stall
        self.of = {slot: self._weigh(slot) for region in trip.regions for slot in region.slots}
        self.fixed = sum(self._alone(slot) for slot in trip.slots if slot not in self.of)
        # From the start of a slot to the start of another that depends on it.
        self.delays: Mapping[Slot, list[tuple[Slot, int]]] = {
            slot: [(later, self._delay(slot, later)) for later in slot.after] for slot in self.of
        }

    def _cycles(self, clock: Clock, steps: Sequence[tuple[int, Op]]) -> int:
        start = clock.now
        for index, op in steps:
            clock.issue(op, index)
        return clock.now - start

    def _weigh(self, slot: Slot) -> Weight:
        clock, unit = self._idle.copy(), unit_of(slot)
        issue = latency = self._cycles(clock, slot.steps)
        if counts := {event.counter: 0 for _, op in slot.steps for event in op.desc.wait_events}:
            start = clock.now
            for wait in self._bench.waits(counts):
                clock.issue(wait)
            latency += clock.now - start - self.wait
        uses = clock.work(index for index, _ in slot.steps)
        return Weight(unit, issue, max([issue, *(use.cycles for use in uses)]), latency, uses)

    def _delay(self, slot: Slot, later: Slot) -> int:
        weight = self.of[slot]
        if any(index in keys for keys in later.needs.values() for index, _ in slot.steps):
            return weight.latency + self.wait
        producer, consumer = slot.steps[-1][1], later.steps[0][1]
        if len(slot.steps) + len(later.steps) > 2 or is_barrier(consumer):
            return weight.issue
        gap = self._bench.nops.gap(producer, consumer)
        key = producer.desc, consumer.desc, gap, bool(producer.writes & consumer.reads)
        if key not in self._pairs:
            clock = self._idle.copy()
            self._cycles(clock, slot.steps)
            start = clock.now
            for nop in self._bench.hazards.nops(gap):
                clock.issue(nop)
            self._cycles(clock, later.steps)
            self._pairs[key] = max(clock.now - start - self.of[later].issue, 0)
        return weight.issue + self._pairs[key]

    def _alone(self, slot: Slot) -> int:
        clock = self._idle.copy()
        if slot.jump:  # its delay shows in the next instruction
            clock.jump(slot.jump)
            clock.issue(self._bench.hazards.nops(1)[0])
            return clock.now - self._idle.now - self.wait
        return self._cycles(clock, slot.steps)
