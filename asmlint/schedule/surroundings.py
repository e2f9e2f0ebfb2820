"""What runs before and after a stretch of code."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from operator import or_

from asmlint.analysis.waitcnt.in_flight import KernelScoreboard
from asmlint.fixes.obstacles import Obstacles
from asmlint.isa.counters import Counter, WaitEvent
from asmlint.isa.hazards import MOST_WAIT_STATES
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.jumps import TRANSFERS
from asmlint.program.kernels import Kernel, Program
from asmlint.program.liveness import Liveness
from asmlint.program.ops import Op
from asmlint.program.unseen import open_entries
from asmlint.program.walls import walls_of
from asmlint.schedule.roles import belongs_to_barrier

_MOST_WAYS = 8

# Operations in flight, each with the fewest younger ones that any path gives it.
Incoming = dict[WaitEvent, dict[int, int]]


class Surroundings:
    """Answers questions about the places of one program."""

    def __init__(self, program: Program) -> None:
        self.program, self.ops = program, program.code.ops
        self.obstacles = Obstacles(program)
        self._by_stop: dict[int, list[tuple[Kernel, Block]]] = defaultdict(list)
        for kernel in program.kernels:
            for block in kernel.blocks:
                self._by_stop[block.stop].append((kernel, block))
        self._stops = sorted(self._by_stop)
        self._counters: dict[Kernel, KernelScoreboard] = {}
        self._seen: dict[Kernel, bool] = {}
        self._doubts: dict[Kernel, _Doubts] = {}
        self._liveness: dict[Kernel, Liveness] = {}

    @cached_property
    def leaders(self) -> set[int]:
        """The instructions that start a block."""
        return {block.start for kernel in self.program.kernels for block in kernel.blocks}

    def holders(self, index: int) -> list[tuple[Kernel, Block]]:
        """Return the blocks that hold an instruction."""
        at = bisect_right(self._stops, index)
        found = self._by_stop[self._stops[at]] if at < len(self._stops) else []
        return [(kernel, block) for kernel, block in found if block.start <= index]

    def ways(self, index: int, forward: bool) -> list[list[int]]:
        """Return paths as long as any hazard, nearest step first, from just above an instruction.

        Nops do not count towards the length, because they may go.
        """
        at = index - forward  # a way on starts in the block that has just run
        found = (
            way
            for _, block in self.holders(at)
            for way in self._walk(block, index, forward, MOST_WAIT_STATES, frozenset())
        )
        return list(islice(found, _MOST_WAYS)) or [[]]

    def _walk(
        self, block: Block, index: int, forward: bool, left: int, seen: frozenset[Block]
    ) -> Iterator[list[int]]:
        own = []
        for at in range(index, block.stop) if forward else range(index - 1, block.start - 1, -1):
            own.append(at)
            if not (left := left - ("nop" not in self.ops[at].desc.tags)):
                break
        others = block.successors if forward else block.predecessors
        others = [
            other for other in others if left and other not in seen and len(seen) < MOST_WAIT_STATES
        ]
        if not others:
            yield own
        for other in others:
            start = other.start if forward else other.stop
            for rest in self._walk(other, start, forward, left, seen | {other}):
                yield own + rest

    def incoming(self, index: int) -> Incoming | None:
        """Return what may be in flight just above an instruction, or None if anything may."""
        for kernel, _ in self.holders(index):
            if not self.sees_all_of(kernel):
                return None
        return self.in_flight(index)

    def sees_all_of(self, kernel: Kernel) -> bool:
        """Say whether all that a kernel runs is known, and counted."""
        if kernel not in self._seen:
            uncounted = any(map(_is_uncounted, kernel.distinct_ops))
            self._seen[kernel] = not (uncounted or open_entries(kernel) or walls_of(kernel))
        return self._seen[kernel]

    def in_flight(self, index: int) -> Incoming:
        """Return the known operations that may be in flight just above an instruction."""
        found: Incoming = defaultdict(dict)
        for kernel, block in self.holders(index):
            if kernel not in self._counters:
                self._counters[kernel] = KernelScoreboard(kernel, as_written=True)
            state = self._counters[kernel].before(block, index).state(False)
            for event, ages in state.events.items():
                found[event] |= {i: min(age, found[event].get(i, age)) for i, age in ages.items()}
        return found

    def unknown_counters(self, index: int) -> frozenset[Counter]:
        """Return the counters that may hold operations which `in_flight` does not know of."""
        found: frozenset[Counter] = frozenset()
        for kernel, block in self.holders(index):
            if kernel not in self._doubts:
                self._doubts[kernel] = _Doubts(kernel)
            found |= self._doubts[kernel].before(block, index)
        return found

    def straight_on(self, index: int) -> Iterator[Op]:
        """Yield what is sure to run from just above an instruction, up to the first jump."""
        section = next((s for s in self.program.code.sections if index - 1 in s), range(0))
        for at in range(index, section.stop):
            yield self.ops[at]
            if self.ops[at].desc.tags & TRANSFERS:
                return

    def live_after(self, index: int) -> int:
        """Return the registers that may be read after an instruction, in any of its kernels."""
        live = 0
        for kernel, block in self.holders(index):
            if kernel not in self._liveness:
                self._liveness[kernel] = Liveness(kernel)
            live |= self._liveness[kernel].before(block, index + 1)
        return live


class _Doubts:
    """The counters that unseen code may have left anything on, until a wait drains them."""

    def __init__(self, kernel: Kernel) -> None:
        self._ops, self._counters = kernel.code.ops, kernel.code.subtarget.counters
        self._entries, self._walls = open_entries(kernel), walls_of(kernel)
        nothing: frozenset[Counter] = frozenset()
        self._inputs = solve(
            kernel.blocks, nothing, lambda block, doubts: self._run(block, block.stop, doubts), or_
        )

    def before(self, block: Block, index: int) -> frozenset[Counter]:
        """Return those just above an instruction."""
        return self._run(block, index, self._inputs[block])

    def _run(self, block: Block, stop: int, doubts: frozenset[Counter]) -> frozenset[Counter]:
        every = frozenset(self._counters.counters.values())
        doubts = every if block in self._entries else doubts
        for index in range(block.start, stop):
            op = self._ops[index]
            if index in self._walls or _is_uncounted(op):
                doubts = every
            elif op.waits:
                doubts -= {counter for counter, count in op.waits.items() if not count}
            elif "cache_invalidate" in op.desc.tags and not belongs_to_barrier(self._ops, index):
                doubts |= {self._counters.memory.counter}
        return doubts


def _is_uncounted(op: Op) -> bool:
    """Say whether an instruction may deliver a result that the counters do not follow."""
    tags = op.desc.tags
    return bool(op.writes) and not (tags.isdisjoint(("vmem", "smem")) or op.desc.wait_events)
