"""The one driver that carries facts along the edges of a control-flow graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from heapq import heappop, heappush
from typing import TYPE_CHECKING, TypeVar

from asmlint.syntax.cancellation import checkpoint

if TYPE_CHECKING:
    from asmlint.program.graph import Block

State = TypeVar("State")

# A transfer that repairs what it finds is not monotone: more coming in can mean less going
# out. So a node's input is worked out afresh from its edges, which leaves no trace of states that
# no longer arise. After this many visits it can only grow, which ends the search.
_FRESH_VISITS = 6


def propagate(
    starts: Mapping[int, State],
    transfer: Callable[[int, State], Iterable[tuple[int, State]]],
    join: Callable[[State, State], State],
) -> dict[int, State]:
    """Return the state at the start of each node that can be reached from some starts.

    Nodes are numbers, and the lowest is visited first. `transfer` gives the nodes that can follow,
    each with its state, so edges may be found on the way. It and `join` must not change their
    arguments. Its last call for a node is made with the state that is returned for that node.
    """
    inputs: dict[int, State] = {}
    # By node, and then by the node that they come from.
    arriving: dict[int, dict[int | None, State]] = {at: {None: one} for at, one in starts.items()}
    visits: dict[int, int] = {}
    work = sorted(starts)
    queued = set(work)
    while work:
        checkpoint()
        queued.remove(node := heappop(work))
        state = reduce(join, arriving[node].values())
        if (visited := visits.get(node, 0)) >= _FRESH_VISITS:
            state = join(state, inputs[node])
        if visited and state == inputs[node]:
            continue
        inputs[node], visits[node] = state, visited + 1
        for follower, result in transfer(node, state):
            if follower not in arriving:
                arriving[follower] = {node: result}
            elif node in (edges := arriving[follower]) and edges[node] == result:
                continue
            else:
                edges[node] = result
            if follower not in queued:
                queued.add(follower)
                heappush(work, follower)
    return inputs


def solve(
    blocks: Sequence[Block],
    boundary: State,
    transfer: Callable[[Block, State], State],
    join: Callable[[State, State], State],
    *,
    backward: bool = False,
) -> dict[Block, State]:
    """Return the state at the start of each block of a kernel, or going backward at its end.

    `boundary` holds at each entry; going backward, it is joined in at every block.
    """
    sign = -1 if backward else 1

    def through(node: int, state: State) -> list[tuple[int, State]]:
        block = blocks[sign * node]
        result = transfer(block, state)
        followers = block.predecessors if backward else block.successors
        return [(sign * follower.order, result) for follower in followers]

    starts = {sign * block.order: boundary for block in blocks if backward or block.is_entry}
    found = propagate(starts, through, join)
    return {blocks[sign * node]: state for node, state in found.items()}


def modes_after(
    blocks: Sequence[Block],
    first: State,
    step: Callable[[int, State], State],
    join: Callable[[State, State], State],
) -> dict[int, State]:
    """Follow a mode that instructions switch, and return what it is just after each of them.

    `step` gives the mode after the instruction with some index. `first` holds at each entry.
    """
    found: dict[int, State] = {}

    def transfer(block: Block, mode: State) -> State:
        for index in range(block.start, block.stop):
            mode = step(index, mode)
            found[index] = join(found.get(index, mode), mode)
        return mode

    solve(blocks, first, transfer, join)
    return found
