"""Which stream goes next. The five rules are those of rocRoller's schedulers."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from random import Random

from asmlint.schedule.ready_list import Cost, ReadyList

_LOOKAHEAD = 64  # streams whose cost is asked for at one step

Policy = Callable[[ReadyList, Sequence[int], Random], int]


def _sequential(ready_list: ReadyList, ready: Sequence[int], _: Random) -> int:
    return ready[bisect_left(ready, ready_list.current) % len(ready)]


def _round_robin(ready_list: ReadyList, ready: Sequence[int], _: Random) -> int:
    return ready[bisect_right(ready, ready_list.current) % len(ready)]


def _random(_: ReadyList, ready: Sequence[int], random: Random) -> int:
    return ready[int(random.random() * len(ready))]  # the one method that Python keeps stable


def _priority(ready_list: ReadyList, ready: Sequence[int], _: Random) -> int:
    return _cheapest(ready_list, ready)


def _cooperative(ready_list: ReadyList, ready: Sequence[int], _: Random) -> int:
    start = bisect_left(ready, ready_list.current)
    return _cheapest(ready_list, (*ready[start:], *ready[:start]))


def _cheapest(ready_list: ReadyList, streams: Iterable[int]) -> int:
    """Return the first of the streams that cost least."""
    costs = {}
    for stream in islice(streams, _LOOKAHEAD):
        costs[stream] = ready_list.cost(stream)
        if costs[stream] == Cost():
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
