"""Estimate the cycles that one wave spends in each block, and in one trip of each loop.

Where paths meet, the slowest goes on. Outside loops, a wave is taken to have its SIMD to itself.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from asmlint.analysis.timing.cycles import Cycles, summed
from asmlint.analysis.timing.lds_costs import LdsCost
from asmlint.analysis.timing.memory_costs import MemoryCost
from asmlint.analysis.timing.sharing import shared_trip
from asmlint.analysis.timing.simulator import Scenario, WaveSimulator, WaveState
from asmlint.isa.timing import TIMINGS, Unit
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.syntax.cancellation import checkpoint

if TYPE_CHECKING:
    from asmlint.analysis.lds.behaviour import LdsBehaviour

# A loop is run until its queues repeat themselves, or for about so many instructions.
_SETTLING_INSTRUCTIONS, _FEWEST_TRIPS = 4096, 4
_TELLING = Unit.MATRIX, Unit.VALU, Unit.MEMORY


class Work(NamedTuple):
    """What an instruction does, wherever it stands."""

    name: str  # of its class
    # From its issue on. The LDS and memory work through a queue, and for other SIMDs too.
    uses: list[tuple[Unit, int]]


@dataclass(frozen=True)
class BlockTime:
    """One run of a block. In a loop, that is a run in the steady state."""

    steps: list[Cycles]  # for each instruction
    work: list[Work]

    @cached_property
    def spent(self) -> Cycles:
        """Its time, by cause."""
        return summed(self.steps)

    @property
    def cycles(self) -> int:
        """Its time."""
        return self.spent.total

    @cached_property
    def matrix_busy(self) -> int:
        """The cycles that it gives the matrix unit."""
        return sum(cycles for one in self.work for unit, cycles in one.uses if unit is Unit.MATRIX)


@dataclass(frozen=True)
class Loop:
    """The slowest way round a loop, in the steady state. A loop inside it is not repeated."""

    head: Block
    body: list[Block]
    path: list[Block]
    times: list[BlockTime]  # along the path
    waves: int = 1  # that share the SIMD, and each make a trip in that time

    @cached_property
    def spent(self) -> Cycles:
        """The time of one trip, by cause."""
        return summed(time.spent for time in self.times)

    @property
    def cycles(self) -> int:
        """The time of one trip."""
        return self.spent.total

    @cached_property
    def busy(self) -> Mapping[Unit, int]:
        """The cycles that each unit works in that time, for all the waves that it serves."""
        found = Counter[Unit]()
        for unit, cycles in (use for time in self.times for one in time.work for use in one.uses):
            found[unit] += cycles * self.waves
        return found

    @cached_property
    def issue_by_class(self) -> Mapping[str, int]:
        """A wave's cycles of issue and nops, the largest class first."""
        found = Counter[str]()
        for time in self.times:
            for work, step in zip(time.work, time.steps, strict=True):
                found[work.name] += step.issue + step.nops
        return dict((+found).most_common())

    @property
    def matrix_busy(self) -> int:
        """The cycles that one wave's trip gives the matrix unit."""
        return sum(time.matrix_busy for time in self.times)

    @property
    def matrix_use(self) -> float:
        """The share of a trip for which the matrix unit is busy."""
        return min(self.busy[Unit.MATRIX] / self.cycles, 1.0) if self.cycles else 0.0


@dataclass(frozen=True)
class Timeline:
    """A kernel's estimate. It is empty for a target that has no timing figures."""

    blocks: dict[Block, BlockTime] = field(default_factory=dict)
    loops: list[Loop] = field(default_factory=list)  # in text order
    lds: dict[int, LdsCost] = field(default_factory=dict)  # by instruction
    memory: dict[int, MemoryCost] = field(default_factory=dict)
    unmodelled: list[int] = field(default_factory=list)  # no figure for their cost was found
    memory_latency: int = 0
    waves_per_simd: int = 1

    @cached_property
    def hot_loop(self) -> Loop | None:
        """The loop with the most matrix work, or failing that the longest, that has none inside it.

        Only loops with the most telling sort of work count, so one that merely polls is not hot.
        """

        def has_own(loop: Loop, unit: Unit) -> bool:
            own = (self.blocks[block] for block in loop.body if block.loops[-1] is loop.head)
            return any(use[0] is unit for time in own for work in time.work for use in work.uses)

        by_sort = ([one for one in self.loops if has_own(one, unit)] for unit in _TELLING)
        working = next(filter(None, by_sort), self.loops)
        outer = {head for loop in working for head in loop.head.loops[:-1]}
        inner = (loop for loop in working if loop.head not in outer)
        return max(inner, key=lambda loop: (loop.matrix_busy, loop.spent.issue), default=None)


class _BlockRun(NamedTuple):
    before: Block | None
    entry: WaveState
    time: BlockTime
    exit: WaveState


_Runs = dict[Block, _BlockRun]


def estimate(
    kernel: Kernel, lds: LdsBehaviour | None, scenario: Scenario | None = None
) -> Timeline:
    """Estimate a kernel's times. Without `lds`, no access has a bank conflict."""
    if kernel.code.subtarget.name not in TIMINGS:
        return Timeline()
    simulator = WaveSimulator(kernel, lds, scenario)
    sweeper = _Sweeper(kernel, simulator)
    runs = sweeper.sweep(kernel.blocks, simulator.start(), None)
    bodies: dict[Block, list[Block]] = defaultdict(list)
    for block in kernel.blocks:
        for head in block.loops:
            bodies[head].append(block)
    loops, times = [], {block: run.time for block, run in runs.items()}
    for head, body in bodies.items():  # outer ones first, so that the innermost has the last word
        loop, trip = sweeper.settle(body, runs[head].entry)
        runs |= trip
        loops.append(sweeper.shared(loop, runs[head].entry))
        times |= {block: run.time for block, run in trip.items()}
        times |= zip(loop.path, loops[-1].times, strict=True)
    loops.sort(key=lambda loop: loop.head.start)
    unknown = (op for op in kernel.distinct_ops if op.form and not simulator.cost(op).is_modelled)
    guessed = (index for index, cost in simulator.lds.items() if cost.is_guess)
    return Timeline(
        times,
        loops,
        simulator.lds,
        simulator.memory,
        sorted({*kernel.indices_of(unknown), *guessed}),
        simulator.memory_latency,
        simulator.waves_per_simd,
    )


def _slowest(blocks: Iterable[Block], runs: _Runs) -> Block | None:
    ran = (block for block in blocks if block in runs)
    return max(ran, key=lambda block: runs[block].exit.clock, default=None)


class _Sweeper:
    """Takes a wave through a kernel's blocks."""

    def __init__(self, kernel: Kernel, simulator: WaveSimulator) -> None:
        self._kernel, self._simulator = kernel, simulator
        self._work = {
            block: [
                Work(simulator.cost(kernel.code.ops[index]).name, simulator.uses(index))
                for index in range(block.start, block.stop)
            ]
            for block in kernel.blocks
        }

    def settle(self, body: list[Block], state: WaveState) -> tuple[Loop, _Runs]:
        """Go round a loop, and return the most usual of the trips that then recur."""
        size = sum(block.stop - block.start for block in body)
        trips: list[tuple[Loop, _Runs]] = []
        seen: dict[Hashable, int] = {}
        latch, first = None, _FEWEST_TRIPS // 2
        for number in range(max(_SETTLING_INSTRUCTIONS // size, _FEWEST_TRIPS)):
            if (earlier := seen.setdefault((latch, state.outlook()), number)) < number:
                first = earlier
                break
            runs = self.sweep(body, state, latch)
            path, block = [], _slowest(body[0].predecessors, runs)
            while block:
                path.append(block)
                block = runs[block].before
            latch, path = path[0], path[::-1]
            state, first = runs[latch].exit, max(first, number // 2)
            trips.append((Loop(body[0], body, path, [runs[block].time for block in path]), runs))
        mean = sum(loop.cycles for loop, _ in trips[first:]) / len(trips[first:])
        return min(trips[first:], key=lambda trip: abs(trip[0].cycles - mean))

    def shared(self, loop: Loop, state: WaveState) -> Loop:
        """Time the same way round with the other waves of the SIMD."""
        if (waves := self._simulator.waves_per_simd) == 1:
            return loop
        steps = shared_trip(self._kernel, self._simulator, loop.path, state)
        times = [BlockTime(own, self._work[b]) for b, own in zip(loop.path, steps, strict=True)]
        return Loop(loop.head, loop.body, loop.path, times, waves)

    def sweep(self, blocks: Sequence[Block], start: WaveState, latch: Block | None) -> _Runs:
        """Run each block once, along forward edges from the first, or from each entry."""
        runs: _Runs = {}
        for block in blocks:
            checkpoint()
            before = _slowest(block.predecessors, runs)
            if before or not runs or (block.is_entry and blocks[0].is_entry):
                entry = runs[before].exit if before else start
                self._simulator.enter(block, before or latch, state := entry.copy())
                steps = [self._simulator.step(at, state) for at in range(block.start, block.stop)]
                runs[block] = _BlockRun(before, entry, BlockTime(steps, self._work[block]), state)
        return runs
