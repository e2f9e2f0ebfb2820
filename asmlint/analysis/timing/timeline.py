"""Estimate the cycles that one wave spends in each block, and in one trip of each loop.

Memory beyond the LDS answers at once, and barriers and branches take one issue slot. Where paths
meet, the slowest goes on.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from asmlint.analysis.timing.lds_costs import LdsCost, lds_cost, uses_lds, waves_of
from asmlint.analysis.timing.lds_queues import IssueDelay, LdsQueues, after
from asmlint.analysis.waitcnt.scoreboard import Scoreboard
from asmlint.isa.counters import Counter
from asmlint.isa.timing import TIMINGS, Timing
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.syntax.cancellation import checkpoint

if TYPE_CHECKING:
    from asmlint.analysis.lds.behaviour import LdsBehaviour

# A loop is run until its queues repeat themselves, or for about so many instructions.
_SETTLING_INSTRUCTIONS, _FEWEST_TRIPS = 4096, 4


class Cycles(NamedTuple):
    """Time, by what it is spent on."""

    issue: int = 0
    nops: int = 0
    matrix: int = 0  # stalled for the matrix unit
    lds: int = 0  # stalled for room in the LDS queues, or at a wait for LDS

    @property
    def total(self) -> int:
        """All of it."""
        return sum(self)


def summed(parts: Iterable[Cycles]) -> Cycles:
    """Add times up, cause by cause."""
    return Cycles(*map(sum, zip(*parts, strict=True)))


@dataclass(frozen=True)
class BlockTime:
    """One run of a block. In a loop, that is a run in the steady state."""

    steps: list[Cycles]  # for each instruction
    matrix_busy: int

    @cached_property
    def spent(self) -> Cycles:
        """Its time, by cause."""
        return summed(self.steps)

    @property
    def cycles(self) -> int:
        """Its time."""
        return self.spent.total


@dataclass(frozen=True)
class Loop:
    """The slowest way round a loop, in the steady state. A loop inside it is not repeated."""

    head: Block
    body: list[Block]
    path: list[Block]
    spent: Cycles
    matrix_busy: int

    @property
    def cycles(self) -> int:
        """The time of one trip."""
        return self.spent.total

    @property
    def matrix_use(self) -> float:
        """The share of a trip for which the matrix unit is busy."""
        return min(self.matrix_busy / self.cycles, 1.0) if self.cycles else 0.0


@dataclass(frozen=True)
class Timeline:
    """A kernel's estimate. It is empty for a target that has no timing figures."""

    blocks: dict[Block, BlockTime] = field(default_factory=dict)
    loops: list[Loop] = field(default_factory=list)  # in text order
    lds: dict[int, LdsCost] = field(default_factory=dict)  # by instruction

    @property
    def hot_loop(self) -> Loop | None:
        """The loop with the most matrix work of its own; failing that, the deepest and longest."""

        def rank(loop: Loop) -> tuple[int, int, int]:
            own = (block for block in loop.path if block.loops[-1] is loop.head)
            return sum(self.blocks[b].matrix_busy for b in own), len(loop.head.loops), loop.cycles

        return max(self.loops, key=rank, default=None)


@dataclass
class WaveState:
    """A wave's clock, with what it has in flight."""

    queues: LdsQueues
    matrix_free: int = 0
    # An LDS operation is known by the time at which it ends, and that at which it was issued.
    counters: Scoreboard[tuple[int, int]] = field(default_factory=lambda: Scoreboard({}))

    def copy(self) -> WaveState:
        return WaveState(self.queues.copy(), self.matrix_free, self.counters.copy())

    def stall_for(self, counts: Mapping[Counter, int]) -> int:
        """Carry out a wait, and return the cycles until all that it ends has ended."""
        ends = [end for _, ended in self.counters.retire(counts) for end, _ in ended]
        return max(max(ends) - self.queues.clock, 0) if ends else 0

    def outlook(self) -> Hashable:
        """Return all that bears on what follows, apart from the clock."""
        queues, clock = self.queues, self.queues.clock
        every = queues.commands, queues.data, queues.waits, (self.matrix_free,)
        pending = (tuple(end for end, _ in own) for own in self.counters.issued.values())
        return tuple(
            tuple(time - clock for time in after(times, clock)) for times in (*every, *pending)
        )


class _BlockRun(NamedTuple):
    before: Block | None
    entry: WaveState
    time: BlockTime
    exit: WaveState


def estimate(kernel: Kernel, lds: LdsBehaviour | None) -> Timeline:
    """Estimate a kernel's times. Without `lds`, no access has a bank conflict."""
    subtarget, ops, waves = kernel.code.subtarget, kernel.code.ops, waves_of(kernel)
    if (timing := TIMINGS.get(subtarget.name)) is None:
        return Timeline()
    accesses = lds.accesses if lds else {}
    costs = {
        index: lds_cost(ops[index], accesses.get(index, ()), subtarget, timing.lds, waves)
        for index in kernel.indices
        if uses_lds(ops[index])
    }
    wave = WaveSimulator(kernel, timing, costs)
    runs = wave.sweep(kernel.blocks, WaveState(LdsQueues(timing, waves)))
    bodies: dict[Block, list[Block]] = defaultdict(list)
    for block in kernel.blocks:
        for head in block.loops:
            bodies[head].append(block)
    loops = []
    for head, body in bodies.items():  # outer ones first, so that the innermost has the last word
        loop, trip = wave.settle(body, runs[head].entry)
        loops.append(loop)
        runs |= trip
    loops.sort(key=lambda loop: loop.head.start)
    return Timeline({block: run.time for block, run in runs.items()}, loops, costs)


def _slowest(blocks: Iterable[Block], runs: dict[Block, _BlockRun]) -> Block | None:
    ran = (block for block in blocks if block in runs)
    return max(ran, key=lambda block: runs[block].exit.queues.clock, default=None)


class WaveSimulator:
    """Moves a `WaveState` through a kernel's instructions."""

    def __init__(self, kernel: Kernel, timing: Timing, costs: dict[int, LdsCost]) -> None:
        self._ops, self._timing, self._costs = kernel.code.ops, timing, costs

    def settle(self, body: list[Block], state: WaveState) -> tuple[Loop, dict[Block, _BlockRun]]:
        """Go round a loop, and return the slowest of the trips that then recur."""
        size = sum(block.stop - block.start for block in body)
        trips: list[tuple[Loop, dict[Block, _BlockRun]]] = []
        seen: dict[Hashable, int] = {}
        for number in range(max(_SETTLING_INSTRUCTIONS // size, _FEWEST_TRIPS)):
            if (first := seen.setdefault(state.outlook(), number)) < number:
                return max(trips[first:], key=lambda trip: trip[0].cycles)
            runs = self.sweep(body, state)
            path, block = [], _slowest(body[0].predecessors, runs)
            while block:
                path.append(block)
                block = runs[block].before
            state, times = runs[path[0]].exit, [runs[block].time for block in path]
            spent, busy = summed(t.spent for t in times), sum(t.matrix_busy for t in times)
            trips.append((Loop(body[0], body, path[::-1], spent, busy), runs))
        return trips[-1]

    def sweep(self, blocks: Sequence[Block], start: WaveState) -> dict[Block, _BlockRun]:
        """Run each block once, along forward edges from the first, or from each entry."""
        runs: dict[Block, _BlockRun] = {}
        for block in blocks:
            checkpoint()
            before = _slowest(block.predecessors, runs)
            if before or not runs or (block.is_entry and blocks[0].is_entry):
                entry = runs[before].exit if before else start
                state, indices = entry.copy(), range(block.start, block.stop)
                steps = [self.step(index, state) for index in indices]
                busy = self._timing.matrix_cycles(sum(self._ops[i].desc.passes for i in indices))
                runs[block] = _BlockRun(before, entry, BlockTime(steps, busy), state)
        return runs

    def step(self, index: int, state: WaveState) -> Cycles:
        """Let one instruction issue, and return its time."""
        op, queues, slot = self._ops[index], state.queues, self._timing.issue_cycles
        if index in self._costs:
            return self._lds_step(index, state)
        if op.form is None:  # what a bad line seems to be would only distort the rest
            return Cycles(queues.advance(IssueDelay()))
        if op.waits:
            stall = state.stall_for(op.waits)
            return Cycles(slot, lds=queues.advance(IssueDelay(stall)) - slot)
        if op.desc.passes:
            stall = max(state.matrix_free - queues.clock, 0)
            state.matrix_free = queues.clock + stall + self._timing.matrix_cycles(op.desc.passes)
            return Cycles(slot, matrix=queues.advance(IssueDelay(stall)) - slot)
        if "nop" in op.desc.tags:
            return Cycles(nops=queues.advance(IssueDelay(), op.wait_states))
        return Cycles(queues.advance(IssueDelay()))

    def _lds_step(self, index: int, state: WaveState) -> Cycles:
        op, queues, request = self._ops[index], state.queues, self._costs[index].request
        # DMA takes its turn at the banks, but its data and its counter are those of memory.
        own = "lds_dma" not in op.desc.tags
        events = op.desc.wait_events if own else ()
        stall, extra = queues.predict(request) if own else IssueDelay(queues.command_stall())
        room = {event.counter: event.counter.maximum - 1 for event in events}
        stall = max(stall, state.stall_for(room))  # a full counter stalls like a wait
        issue = self._timing.issue_cycles + extra
        cycles = queues.advance(IssueDelay(stall, extra))
        done = queues.enqueue(request, has_data_slots=own)
        state.counters.issue((done, queues.clock), events)
        return Cycles(issue, lds=cycles - issue)
