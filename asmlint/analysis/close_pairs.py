"""Find the pairs of instructions that some path brings closer than the hazard table allows."""

from __future__ import annotations

from collections import deque

from asmlint.analysis.dataflow import solve
from asmlint.analysis.hazard_rules import HazardRules
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.places import Step

# The instructions that still matter, each with the wait states since it on the shortest path.
Recent = dict[int, int]


def close_pairs(kernel: Kernel, rules: HazardRules) -> dict[Step, set[int]]:
    """Return, for each instruction that may come too early, the ones that it is too near."""
    return _Search(kernel, rules).run()


def _nearest(one: Recent, other: Recent) -> Recent:
    return one | {index: min(gap, one.get(index, gap)) for index, gap in other.items()}


class _Search:
    def __init__(self, kernel: Kernel, rules: HazardRules) -> None:
        self.kernel, self.rules, self.ops = kernel, rules, kernel.code.ops
        used = kernel.distinct_ops
        # The lowest bit makes an instruction with no registers meet one that concerns all.
        self.facts = {op: (op.reads | op.writes or 1, *rules.reach(op)) for op in used}
        self.found: dict[Step, set[int]] = {}
        self.own: dict[Block, tuple[Recent, int]] = {}

    def run(self) -> dict[Step, set[int]]:
        self.own = {block: self._within(block) for block in self.kernel.blocks}
        nothing: Recent = {}
        for block, recent in solve(self.kernel.blocks, nothing, self._across, _nearest).items():
            for earlier, gap in recent.items():
                self._into(block, earlier, gap)
        return self.found

    def _within(self, block: Block) -> tuple[Recent, int]:
        """Check a block's own pairs. Return what it leaves, and the wait states it is worth."""
        facts, demands = self.facts, self.rules.demands
        window: deque[tuple[int, int, int, int]] = deque()
        ops, now = self.ops, 0
        for index in range(block.start, block.stop):
            op = ops[index]
            touched, reach, watched = facts[op]
            for expiry, registers, earlier, since in window:
                if expiry > now and registers & touched and demands(ops[earlier], op, now - since):
                    self.found.setdefault((block, index), set()).add(earlier)
            now += op.states
            while window and window[0][0] <= now:
                window.popleft()
            if reach:
                window.append((now + reach, watched, index, now))
        return {earlier: now - since for expiry, _, earlier, since in window if expiry > now}, now

    def _across(self, block: Block, recent: Recent) -> Recent:
        if block.leaves:
            return {}
        own, states = self.own[block]
        aged = {
            index: gap + states
            for index, gap in recent.items()
            if gap + states < self.facts[self.ops[index]][1]
        }
        return aged | own

    def _into(self, block: Block, earlier: int, gap: int) -> None:
        first = self.ops[earlier]
        _, reach, watched = self.facts[first]
        for index in range(block.start, block.stop):
            if gap >= reach:
                return
            op = self.ops[index]
            if watched & self.facts[op][0] and self.rules.demands(first, op, gap):
                self.found.setdefault((block, index), set()).add(earlier)
            gap += op.states
