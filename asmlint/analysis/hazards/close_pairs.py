"""Find the pairs of instructions that some path brings closer than the hazard table allows."""

from __future__ import annotations

from collections import deque
from functools import lru_cache

from asmlint.analysis.hazards.hazard_rules import HazardRules
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.places import Step
from asmlint.syntax.statements import MEMO_SIZE

# The instructions that still matter, each with the wait states since it on the shortest path.
Recent = dict[int, int]


def close_pairs(kernel: Kernel, rules: HazardRules) -> dict[Step, set[int]]:
    """Return, for each instruction that may come too early, the ones that it is too near."""
    return _Search(kernel, rules).run()


def _nearest(one: Recent, other: Recent) -> Recent:
    return one | {index: min(gap, one.get(index, gap)) for index, gap in other.items()}


class _Facts(dict[Op, tuple[int, int, int]]):
    """An instruction's registers, and for how long and to which registers it matters."""

    def __init__(self, rules: HazardRules) -> None:
        self._rules = rules

    def __missing__(self, op: Op) -> tuple[int, int, int]:
        if len(self) > MEMO_SIZE:
            self.clear()
        # The lowest bit makes an instruction with no registers meet one that concerns all.
        facts = self[op] = op.reads | op.writes or 1, *self._rules.reach(op)
        return facts


class _Needs(dict[tuple[Op, Op], int]):
    """The most wait states that any row asks of a pair."""

    def __init__(self, rules: HazardRules) -> None:
        self._rules = rules

    def __missing__(self, pair: tuple[Op, Op]) -> int:
        if len(self) > MEMO_SIZE:
            self.clear()
        demands = self._rules.demands(*pair)
        most = self[pair] = max([demand.needed for demand in demands]) if demands else 0
        return most


@lru_cache(maxsize=8)
def _memos(rules: HazardRules) -> tuple[_Facts, _Needs]:
    return _Facts(rules), _Needs(rules)


class _Search:
    def __init__(self, kernel: Kernel, rules: HazardRules) -> None:
        self.kernel, self.rules, self.ops = kernel, rules, kernel.code.ops
        self.facts, self.needs = _memos(rules)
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
        facts, needs = self.facts, self.needs
        window: deque[tuple[int, int, int, int]] = deque()
        ops, now = self.ops, 0
        for index in range(block.start, block.stop):
            op = ops[index]
            touched, reach, watched = facts[op]
            for expiry, registers, earlier, since in window:
                if expiry > now and registers & touched and needs[ops[earlier], op] > now - since:
                    self.found.setdefault((block, index), set()).add(earlier)
            now += op.wait_states
            while window and window[0][0] <= now:
                window.popleft()
            if reach:
                window.append((now + reach, watched, index, now))
        return {earlier: now - since for expiry, _, earlier, since in window if expiry > now}, now

    def _across(self, block: Block, recent: Recent) -> Recent:
        if block.leaves:
            return {}
        own, wait_states = self.own[block]
        aged = {
            index: gap + wait_states
            for index, gap in recent.items()
            if gap + wait_states < self.facts[self.ops[index]][1]
        }
        return aged | own

    def _into(self, block: Block, earlier: int, gap: int) -> None:
        first = self.ops[earlier]
        _, reach, watched = self.facts[first]
        for index in range(block.start, block.stop):
            if gap >= reach:
                return
            op = self.ops[index]
            if watched & self.facts[op][0] and self.needs[first, op] > gap:
                self.found.setdefault((block, index), set()).add(earlier)
            gap += op.wait_states
