"""What each wait guards as the code is written, and the counts that guard it in another order.

Every wait goes on ending what it ended, operations from before the region included. So no more
is in flight at the region's end than was before, and the code after it needs no change.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from asmlint.isa.counter_sets import GFX9
from asmlint.isa.counters import Counter, WaitEvent
from asmlint.program.ops import Op
from asmlint.schedule.memory import may_alias
from asmlint.schedule.nodes import Guard, Node
from asmlint.schedule.surroundings import Incoming, Surroundings


@dataclass(eq=False)
class _Operation:
    index: int
    op: Op
    event: WaitEvent
    node: Node | None  # None if it was issued before the region
    age: int = 0  # if so, its younger ones at the region's start
    enders: list[Node] = field(default_factory=list)  # the waits that guard it

    @property
    def held(self) -> int:
        return self.op.reads if self.event.holds_sources else self.op.writes


def tie_to_waits(nodes: Sequence[Node], around: Surroundings, incoming: Incoming | None) -> None:
    """Give each wait its guards, and keep it between what it ends and what relies on that."""
    used = {event for node in nodes for op in node.piece.ops for event in op.desc.wait_events}
    earlier = [
        _Operation(index, around.ops[index], event, None, age)
        for event, ages in (incoming or {}).items()
        for index, age in ages.items()
    ]
    used |= {one.event for one in earlier} if incoming is not None else set(GFX9.events)
    issued: dict[WaitEvent, list[_Operation]] = defaultdict(list)
    every, waits, busy = list(earlier), list[Node](), 0
    for one in earlier:
        busy |= one.held
    for node in nodes:
        if node.op.waits is not None:
            for event in (event for event in GFX9.events if event in used):
                _guard(node, event, issued[event], earlier)
            node.before.update([wait for wait in waits if wait.stream == node.stream][-1:])
            waits.append(node)
            continue
        own = [
            _Operation(index, op, event, node)
            for index, op in zip(node.piece.indices, node.piece.ops, strict=True)
            for event in op.desc.wait_events
        ]
        if own or incoming is None:
            node.before.update(w for w in waits if w.stream == node.stream or incoming is None)
        if own or busy & (node.piece.reads | node.piece.writes):
            _rely(node, every, waits)
        for one in own:
            issued[one.event].append(one)
            every.append(one)
            busy |= one.held
    for event, operations in issued.items():
        # Later waits count on the order of what is left in flight.
        if event.ordered and not _is_drained(event, around, nodes[-1].piece.indices.stop):
            left = [one.node for one in operations if one.node and not one.enders]
            for older, younger in pairwise(dict.fromkeys(left)):
                younger.before.add(older)


def _guard(
    wait: Node, event: WaitEvent, issued: Sequence[_Operation], earlier: Iterable[_Operation]
) -> None:
    count = (wait.op.waits or {}).get(event.counter)
    if count is None or (count and not event.ordered):
        return
    spared = max(count - len(issued), 0)
    ended = [
        one
        for one in issued[: max(len(issued) - count, 0)]
        if not one.enders or (one.node and one.node.stream == wait.stream)
    ]
    wait.guards[event] = Guard([one.index for one in ended], spared)
    wait.before.update(one.node for one in ended if one.node)
    wait.slow |= bool(ended) and event is not GFX9.lds
    for one in (*ended, *(one for one in earlier if one.event is event and one.age >= spared)):
        one.enders.append(wait)


def _rely(node: Node, operations: Iterable[_Operation], waits: Sequence[Node]) -> None:
    """Keep a node below the wait for each operation whose registers or memory it touches."""
    piece = node.piece
    accesses = [op for op in piece.ops if op.desc.wait_events]
    for one in operations:
        shares = one.held & (piece.reads | piece.writes)
        if not (shares or any(may_alias(one.op, op) for op in accesses)):
            continue
        if one.enders:
            first = min(one.enders, key=lambda wait: wait.stream != node.stream)
            # Between streams of the region, memory has been shown to be apart.
            if shares or one.node is None or one.node.stream != first.stream:
                node.before.add(first)
        elif one.node is None:  # a wait may end it on the paths that really run
            node.before.update(w for w in waits if one.event.counter in (w.op.waits or ()))
        elif one.held & piece.reads:
            node.slow = True


def _is_drained(event: WaitEvent, around: Surroundings, index: int) -> bool:
    """Say whether the next wait for a queue ends everything, whatever the order."""
    for op in around.straight_on(index):
        if event.counter in (waits := op.waits or {}):
            return waits[event.counter] == 0
        if "end" in op.desc.tags or "whole_barrier" in op.desc.tags:
            return "end" in op.desc.tags
    return False


def counts_for(wait: Node, issued: Mapping[WaitEvent, Mapping[int, int]]) -> dict[Counter, int]:
    """Return a wait's counts, given the region's operations so far with their serial numbers."""
    counts: dict[Counter, int] = {}
    for event, guard in wait.guards.items():
        serials = issued.get(event, {})
        younger = (len(serials) - 1 - serials[index] for index in guard.issued)
        count = min(guard.spared + len(serials), event.counter.maximum - 1, *younger)
        counts[event.counter] = min(count * event.ordered, counts.get(event.counter, count))
    return (wait.op.waits or {}) | counts
