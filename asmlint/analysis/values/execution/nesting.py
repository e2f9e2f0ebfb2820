"""Which loops are around each block, and an order in which only their back edges go backwards.

Code in which waves have different roles often enters one loop at several places. The graph's own
`Block.loops` then sees a loop for each, nested in the others, and their trips would multiply. Here
it is one loop, whose head is a block that all the roles pass.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from asmlint.program.graph import Block
from asmlint.syntax.cancellation import checkpoint

_HEADS_TRIED = 32


class Position(NamedTuple):
    """Where a block is. A loop is known by the order of its first block."""

    loops: tuple[int, ...]  # outermost first
    order: int
    is_head: bool  # of the innermost


def positions(blocks: Sequence[Block]) -> dict[Block, Position]:
    """Return the position of each of a kernel's blocks."""
    side_entries = (
        block
        for block in blocks
        for head in block.loops
        if head is not block
        and (block.is_entry or any(head not in b.loops for b in block.predecessors))
    )
    if not any(side_entries):
        return {
            block: Position(tuple(h.order for h in block.loops), block.order, block in block.loops)
            for block in blocks
        }
    found: dict[Block, Position] = {}
    _place(blocks, None, (), found, count())
    return found


def _place(
    blocks: Sequence[Block],
    head: Block | None,
    loops: tuple[int, ...],
    found: dict[Block, Position],
    orders: Iterator[int],
) -> None:
    """Place the body of one loop, or of the kernel. Edges to its head are left out."""
    for part in _components(blocks, head):
        if part[0] is head or not _is_loop(part):
            found[part[0]] = Position(loops, next(orders), part[0] is head)
        else:
            _place(part, _best_head(part), (*loops, next(orders)), found, orders)


def _is_loop(part: list[Block]) -> bool:
    return len(part) > 1 or part[0] in part[0].successors


def _entries(part: list[Block]) -> list[Block]:
    inside = set(part)
    return [block for block in part if block.is_entry or not inside.issuperset(block.predecessors)]


def _best_head(part: list[Block]) -> Block:
    """Pick the block without which the loops that remain have one entry each, and are whole."""
    if len(entries := _entries(part)) == 1:
        return entries[0]

    def badness(head: Block) -> tuple[int, int]:
        checkpoint()
        inner = [one for one in _components(part, head) if one[0] is not head and _is_loop(one)]
        return sum(len(one) for one in inner if len(_entries(one)) > 1), -sum(map(len, inner))

    joins = sorted(part, key=lambda block: -len(block.predecessors))
    return min([*dict.fromkeys((*entries, *joins))][:_HEADS_TRIED], key=badness)


def _components(blocks: Sequence[Block], head: Block | None) -> Iterator[list[Block]]:
    """Yield the strongly connected components, each before those that it leads to (Kosaraju)."""
    unseen, finished = set(blocks), list[Block]()
    for root in reversed(blocks):
        stack = [(root, iter(root.successors))] if root in unseen else []
        unseen.discard(root)
        while stack:
            after = next((b for b in stack[-1][1] if b in unseen and b is not head), None)
            if after:
                unseen.remove(after)
                stack.append((after, iter(after.successors)))
            else:
                finished.append(stack.pop()[0])
    unseen = set(blocks)
    for root in (root for root in reversed(finished) if root in unseen):
        part = [root]
        unseen.remove(root)
        for block in (block for block in part if block is not head):
            part += (before for before in block.predecessors if before in unseen)
            unseen.difference_update(block.predecessors)
        yield sorted(part, key=lambda block: block.order)
