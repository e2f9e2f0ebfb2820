"""Run slots in any order, each with the waits and nops that it needs there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from asmlint.analysis.waitcnt.scoreboard import Scoreboard
from asmlint.isa.counters import Counter, WaitEvent, wait_instructions
from asmlint.isa.hazards import MOST_WAIT_STATES
from asmlint.program.ops import Op
from asmlint.schedule.clock import Clock
from asmlint.schedule.hazards import HazardModel, NopTable
from asmlint.schedule.search.trips import Slot

Counts = dict[Counter, int]


class Workbench:
    """What all the cursors of one search share."""

    def __init__(self, hazards: HazardModel) -> None:
        self.hazards, self.nops = hazards, NopTable(hazards)
        self.work = 0  # the slots that have been run or tried
        self._waits: dict[tuple[tuple[Counter, int], ...], tuple[Op, ...]] = {}

    def waits(self, counts: Counts) -> tuple[Op, ...]:
        """Return the instructions that wait for some counts."""
        if (key := tuple(counts.items())) not in self._waits:
            self._waits[key] = tuple(map(self.hazards.decode, wait_instructions(counts)))
        return self._waits[key]


class Move(NamedTuple):
    """A slot that has been run, with what was put above it."""

    counts: Counts
    scaffolding: tuple[Op, ...]
    clock: Clock  # after it


class Cursor:
    """A place in a trip: the time, what is in flight, and the last few instructions."""

    __slots__ = ("_bench", "_recent", "_scoreboard", "clock")

    def __init__(self, bench: Workbench, clock: Clock) -> None:
        self._bench, self.clock = bench, clock
        self._scoreboard = Scoreboard[int]({})
        self._recent: tuple[Op, ...] = ()

    def copy(self) -> Cursor:
        """Return a cursor that goes on separately from here."""
        other = Cursor(self._bench, self.clock.copy())
        other._scoreboard, other._recent = self._scoreboard.copy(), self._recent
        return other

    def counts(self, needs: Mapping[WaitEvent, frozenset[int]]) -> Counts:
        """Return the weakest wait that ends some operations, as far as they are in flight."""
        counts: Counts = {}
        scoreboard = self._scoreboard
        for event, keys in needs.items():
            if not keys.isdisjoint(issued := scoreboard.issued[event]):
                youngest = next(key for key in reversed(issued) if key in keys)
                counter = event.counter
                most = counts.get(counter, counter.maximum - 1)
                counts[counter] = min(scoreboard.age(event, youngest), most)
        return counts

    def attempt(self, slot: Slot) -> Move:
        """Return what would happen if a slot came next."""
        return self._move(slot, self.clock.copy(), None)

    def run(self, slot: Slot, counts: Counts | None = None) -> Move:
        """Let a slot run, after the given wait or else after one that is derived here."""
        move = self._move(slot, self.clock, counts)
        self.accept(slot, move)
        return move

    def _move(self, slot: Slot, clock: Clock, counts: Counts | None) -> Move:
        bench, scaffolding = self._bench, tuple[Op, ...]()
        bench.work += 1
        if counts is None and (counts := self.counts(slot.needs) if slot.needs else {}):
            # One wait can serve later uses too, if their operations have ended by then anyway.
            counts = clock.stricter_at_no_cost(counts)
        if counts:
            scaffolding = bench.waits(counts)
        if slot.steps:
            ops = slot.piece.ops if slot.piece else (slot.steps[0][1],)
            scaffolding += bench.nops.above(self._recent + scaffolding, ops)
        for op in scaffolding:
            clock.issue(op)
        for index, op in slot.steps:
            clock.issue(op, index)
        if slot.jump:
            clock.jump(slot.jump)
        return Move(counts, scaffolding, clock)

    def accept(self, slot: Slot, move: Move) -> None:
        """Go on from an attempt."""
        self.clock, recent = move.clock, self._recent + move.scaffolding
        if move.counts:
            self._scoreboard.retire(move.counts)
        if slot.incoming is not None:
            self._scoreboard = Scoreboard(slot.incoming)
        for index, op in slot.steps:
            recent += (op,)
            if op.desc.wait_events and slot.piece:
                self._scoreboard.issue(index, op.desc.wait_events)
        self._recent = recent[-MOST_WAIT_STATES:]

    def run_all(self, slots: Sequence[Slot]) -> None:
        """Let some slots run."""
        for slot in slots:
            self.accept(slot, self._move(slot, self.clock, None))
