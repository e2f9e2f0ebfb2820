"""The one driver that carries facts along the edges of a control-flow graph."""

from collections.abc import Callable, Sequence
from functools import reduce
from heapq import heappop, heappush
from typing import TypeVar

from asmlint.program.graph import Block
from asmlint.syntax.cancellation import checkpoint

State = TypeVar("State")

# A transfer that repairs what it finds is not monotone: more coming in can mean less going
# out. So a block's input is worked out afresh from its neighbours, which leaves no trace of
# states that no longer arise. After this many visits it can only grow, which ends the search.
_FRESH_VISITS = 6


def solve(
    blocks: Sequence[Block],
    boundary: State,
    transfer: Callable[[Block, State], State],
    join: Callable[[State, State], State],
    *,
    backward: bool = False,
) -> dict[Block, State]:
    """Return the state at the start of each block, or going backward at its end.

    `boundary` holds at each entry; going backward, it is joined in at every block. `transfer`
    and `join` must not change their arguments. The last call of `transfer` for a block is made
    with the state that is returned for it.
    """
    sign = -1 if backward else 1
    inputs: dict[Block, State] = {}
    outputs: dict[Block, State] = {}
    visits = [0] * len(blocks)
    work = sorted(sign * block.order for block in blocks)
    queued = set(work)
    while work:
        checkpoint()
        queued.remove(key := heappop(work))
        block = blocks[sign * key]
        sources = block.successors if backward else block.predecessors
        states = [outputs[source] for source in sources if source in outputs]
        if backward or block.is_entry:
            states.append(boundary)
        if visits[block.order] >= _FRESH_VISITS:
            states.append(inputs[block])
        state = reduce(join, states)
        if block in inputs and state == inputs[block]:
            continue
        inputs[block] = state
        visits[block.order] += 1
        result = transfer(block, state)
        if block not in outputs or result != outputs[block]:
            outputs[block] = result
            for neighbour in block.predecessors if backward else block.successors:
                if (key := sign * neighbour.order) not in queued:
                    queued.add(key)
                    heappush(work, key)
    return inputs
