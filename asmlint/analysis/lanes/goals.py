"""What a search of paths has yet to reach: blocks, and edges out of forks."""

from __future__ import annotations

from collections.abc import Iterable

from asmlint.program.graph import Block


class Goals:
    """Goals only ever go, so a block that leads to none stays that way."""

    def __init__(self, blocks: set[Block], forks: Iterable[Block], lasting: set[Block]) -> None:
        self.unreached, self._lasting = blocks, lasting
        self.untaken = {fork: set(fork.successors) for fork in forks}
        self._found: dict[Block, Block | None] = {}  # the goal that each led to when last asked

    def take(self, fork: Block, after: Block) -> bool:
        """Note an edge, and say whether it was the fork's last that was untaken."""
        edges = self.untaken[fork]
        edges.discard(after)
        if not edges:
            del self.untaken[fork]
        return not edges

    def _is_goal(self, block: Block) -> bool:
        return block in self.unreached or block in self.untaken or block in self._lasting

    def lie_ahead_of(self, start: Block) -> bool:
        """Say whether some path from a block meets a goal."""
        order, seen = [start], {start}
        for block in order:
            goal = self._found.get(block, block)
            if goal is None:
                continue
            if self._is_goal(goal) or self._is_goal(goal := block):
                self._found[start] = goal
                return True
            order += (after for after in block.successors if after not in seen)
            seen.update(block.successors)
        self._found |= dict.fromkeys(order)
        return False

    def nearest(self, choices: list[Block]) -> Block:
        """Return the block from which a goal is fewest edges away."""
        steps = distances({*self.unreached, *self.untaken, *self._lasting})
        return min(choices, key=lambda block: steps.get(block, len(steps)))


def distances(goals: set[Block]) -> dict[Block, int]:
    """Return the blocks that lead to any of the goals, with the number of edges on the way."""
    found = dict.fromkeys(goals, 0)
    order = list(goals)
    for block in order:
        for before in block.predecessors:
            if before not in found:
                found[before] = found[block] + 1
                order.append(before)
    return found
