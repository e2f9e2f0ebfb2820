"""Which lane goes next. The five rules are those of rocRoller's schedulers."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from random import Random

from asmlint.schedule.board import Board, Cost

_LOOKAHEAD = 64  # lanes whose cost is asked for at one step

Policy = Callable[[Board, Sequence[int], Random], int]


def _sequential(board: Board, ready: Sequence[int], _: Random) -> int:
    return ready[bisect_left(ready, board.current) % len(ready)]


def _round_robin(board: Board, ready: Sequence[int], _: Random) -> int:
    return ready[bisect_right(ready, board.current) % len(ready)]


def _random(_: Board, ready: Sequence[int], random: Random) -> int:
    return ready[int(random.random() * len(ready))]  # the one method that Python keeps stable


def _priority(board: Board, ready: Sequence[int], _: Random) -> int:
    return _cheapest(board, ready)


def _cooperative(board: Board, ready: Sequence[int], _: Random) -> int:
    start = bisect_left(ready, board.current)
    return _cheapest(board, (*ready[start:], *ready[:start]))


def _cheapest(board: Board, lanes: Iterable[int]) -> int:
    """Return the first of the lanes that cost least."""
    costs = {}
    for lane in islice(lanes, _LOOKAHEAD):
        costs[lane] = board.cost(lane)
        if costs[lane] == Cost():
            break
    return min(costs, key=costs.__getitem__)


POLICIES: dict[str, Policy] = {
    "sequential": _sequential,
    "random": _random,
    "round-robin": _round_robin,
    "priority": _priority,
    "cooperative": _cooperative,
}
SEEKS_GAIN = ("priority", "cooperative")
