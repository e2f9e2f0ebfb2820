"""The control-flow graph of one kernel.

A subroutine's blocks are repeated for each call, so that what is carried into it comes out
at the right place. An instruction can therefore be in several blocks.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from asmlint.program.code import Code
from asmlint.program.jumps import TRANSFERS, Jumps

MAX_CALL_DEPTH = 16
MAX_BLOCKS = 100_000  # past this, further calls are not followed


@dataclass(eq=False, slots=True)
class Block:
    """Instructions `start` to `stop - 1`, which always run together."""

    start: int
    stop: int
    calls: tuple[int, ...] = ()  # the call instructions that led here, outermost first
    jumps: list[Block] = field(default_factory=list)
    fallthrough: Block | None = None
    successors: list[Block] = field(default_factory=list)  # those two, each once
    predecessors: list[Block] = field(default_factory=list)
    exits_to_unknown: bool = False  # it ends in a call or jump to unknown code
    is_entry: bool = False  # the kernel can start here
    order: int = -1  # its place in reverse postorder
    loops: tuple[Block, ...] = ()  # the heads of the loops around it, outermost first


class GraphBuilder:
    """Builds the graph that is reachable from a kernel's entries."""

    def __init__(self, code: Code, jumps: Jumps) -> None:
        self._code = code
        self._targets = jumps.targets
        self._ends = {indices.stop for indices in code.sections}
        after = (index + 1 for index in jumps.transfers)
        starts = {*code.labels.values(), *code.preload_entries.values(), *after, *self._ends}
        self._leaders = sorted(starts.union(*jumps.targets.values()))

    def build(self, entries: Sequence[int]) -> list[Block]:
        """Return the blocks in reverse postorder. The first is an entry."""
        blocks: dict[tuple[int, tuple[int, ...]], Block] = {}
        work: list[Block] = []

        def block_at(start: int, calls: tuple[int, ...]) -> Block:
            if (start, calls) not in blocks:
                stop = self._leaders[bisect_right(self._leaders, start)]
                blocks[start, calls] = Block(start, stop, calls)
                work.append(blocks[start, calls])
            return blocks[start, calls]

        roots = [block_at(entry, ()) for entry in entries]
        for root in roots:
            root.is_entry = True
        while work:
            block = work.pop()
            last, calls = block.stop - 1, block.calls
            tags = self._code.ops[last].desc.tags
            targets = self._targets.get(last)
            falls = "conditional" in tags or not tags & TRANSFERS
            if "call" in tags:
                deep = last in calls or len(calls) >= MAX_CALL_DEPTH or len(blocks) > MAX_BLOCKS
                if targets and not deep:
                    block.jumps = [block_at(target, (*calls, last)) for target in targets]
                else:
                    falls = block.exits_to_unknown = True
            elif targets is not None:
                block.jumps = [block_at(target, calls) for target in targets]
            elif "indirect" in tags and calls:
                if calls[-1] + 1 not in self._ends:
                    block.jumps = [block_at(calls[-1] + 1, calls[:-1])]
            elif "indirect" in tags:
                block.exits_to_unknown = True
            if falls and block.stop not in self._ends:
                block.fallthrough = block_at(block.stop, calls)
            block.successors = block.jumps
            if block.fallthrough and block.fallthrough not in block.jumps:
                block.successors = [*block.jumps, block.fallthrough]
            for successor in block.successors:
                successor.predecessors.append(block)
        ordered = _reverse_postorder(roots)
        _mark_loops(ordered)
        return ordered


def _reverse_postorder(entries: list[Block]) -> list[Block]:
    """Order blocks so that only a loop's back edge goes backwards, near the text's own order."""

    def later_first(block: Block) -> list[Block]:
        return sorted(block.successors, key=lambda successor: successor.start)

    finished: list[Block] = []
    seen: set[Block] = set()
    for entry in reversed(entries):
        stack = [] if entry in seen else [(entry, later_first(entry))]
        seen.add(entry)
        while stack:
            block, waiting = stack[-1]
            if not waiting:
                finished.append(block)
                stack.pop()
            elif (successor := waiting.pop()) not in seen:
                seen.add(successor)
                stack.append((successor, later_first(successor)))
    finished.reverse()
    for order, block in enumerate(finished):
        block.order = order
    return finished


def _mark_loops(blocks: list[Block]) -> None:
    for head in blocks:
        work = [block for block in head.predecessors if block.order >= head.order]
        if not work:
            continue
        body = {head}
        while work:
            block = work.pop()
            if block not in body and block.order > head.order:
                body.add(block)
                work += block.predecessors
        for block in body:
            block.loops += (head,)
