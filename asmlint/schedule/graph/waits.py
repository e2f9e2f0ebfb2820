"""What each wait guards as the code is written, and the counts that guard it in another order.

Every wait goes on ending what it ended, operations from before the region included. So no more
is in flight at the region's end than was before, and the code after it needs no change.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from operator import or_

from asmlint.analysis.waitcnt.scoreboard import Scoreboard
from asmlint.isa.counters import Counter, WaitEvent
from asmlint.program.ops import Op
from asmlint.schedule.graph.memory import may_alias
from asmlint.schedule.graph.nodes import Node, WaitRequirement
from asmlint.schedule.surroundings import Incoming, Surroundings


@dataclass(eq=False)
class Issued:
    """An operation on one wait event."""

    index: int
    op: Op
    event: WaitEvent
    node: Node | None  # None if it was issued before the region
    enders: list[Node] = field(default_factory=list)  # the waits that guard it

    @property
    def held(self) -> int:
        """The registers that are busy until it ends."""
        return self.op.reads if self.event.holds_sources else self.op.writes


def tie_to_waits(nodes: Sequence[Node], around: Surroundings, incoming: Incoming | None) -> None:
    """Give each wait its guards, and keep it between what it ends and what relies on that."""
    counters = around.program.code.subtarget.counters
    used = {event for node in nodes for op in node.piece.ops for event in op.desc.wait_events}
    used.update(counters.events if incoming is None else incoming)
    ages = {
        event: {Issued(index, around.ops[index], event, None): age for index, age in own.items()}
        for event, own in (incoming or {}).items()
    }
    # Nothing is retired from it, since a later wait guards what an earlier one ended too.
    scoreboard = Scoreboard(ages)
    every, waits, busy = [one for own in ages.values() for one in own], list[Node](), 0
    for one in every:
        busy |= one.held
    # An operation of the region that no wait has ended matters only for its registers.
    settled, unsettled = list(every), 0
    streams: set[object] = set()  # of the waits
    for node in nodes:
        if node.op.waits is not None:
            for event in (event for event in counters.events if event in used):
                ends_own = _guard(node, event, scoreboard)
                node.slow |= ends_own and event is not counters.lds
            node.before.update([wait for wait in waits if wait.stream == node.stream][-1:])
            waits.append(node)
            streams.add(node.stream)
            settled = [one for one in every if one.enders or not one.node]
            unsettled = reduce(or_, (one.held for one in every if one.node and not one.enders), 0)
            continue
        own = [
            Issued(index, op, event, node)
            for index, op in node.piece.steps
            for event in op.desc.wait_events
        ]
        if own or incoming is None:
            node.before.update(w for w in waits if w.stream == node.stream or incoming is None)
        if own or busy & (node.piece.reads | node.piece.writes):
            if not (own and streams <= {node.stream}):  # or else it is below every wait already
                _rely(node, settled, waits)
            node.slow |= bool(unsettled & node.piece.reads)
        for one in own:
            scoreboard.issue(one, [one.event])
            every.append(one)
            busy, unsettled = busy | one.held, unsettled | one.held
    for event, operations in scoreboard.issued.items():
        # Later waits count on the order of what is left in flight.
        if event.ordered and not _is_drained(event, around, nodes[-1].piece.indices.stop):
            left = [one.node for one in operations if one.node and not one.enders]
            for older, younger in pairwise(dict.fromkeys(left)):
                younger.before.add(older)


def _guard(wait: Node, event: WaitEvent, scoreboard: Scoreboard[Issued]) -> bool:
    """Give a wait its guard of one event, and say whether it ends an operation of the region."""
    count = (wait.op.waits or {}).get(event.counter)
    if count is None or (count and not event.ordered):
        return False
    ended = [
        one
        for one in scoreboard.ended_by(event, count)
        if not (one.node and one.enders and one.node.stream != wait.stream)
    ]
    own = [one for one in ended if one.node]
    wait.guards[event] = WaitRequirement(
        [one.index for one in own], max(count - scoreboard.clocks[event], 0)
    )
    wait.before.update(one.node for one in own if one.node)
    for one in ended:
        one.enders.append(wait)
    return bool(own)


def _rely(node: Node, operations: Iterable[Issued], waits: Sequence[Node]) -> None:
    """Keep a node below the wait for each operation whose registers or memory it touches."""
    piece = node.piece
    accesses = [op for op in piece.ops if op.desc.wait_events]
    for one in operations:
        shares = one.held & (piece.reads | piece.writes)
        if not (shares or any(may_alias(one.op, op) for op in accesses)):
            continue
        if one.enders:
            first = next((wait for wait in one.enders if wait.stream == node.stream), one.enders[0])
            # Between streams of the region, memory has been shown to be apart.
            if shares or one.node is None or one.node.stream != first.stream:
                node.before.add(first)
        else:  # it is from before the region, and a wait may end it on the paths that really run
            node.before.update(w for w in waits if one.event.counter in (w.op.waits or ()))


def _is_drained(event: WaitEvent, around: Surroundings, index: int) -> bool:
    """Say whether the next wait for an event ends everything, whatever the order."""
    for op in around.straight_on(index):
        if event.counter in (waits := op.waits or {}):
            return waits[event.counter] == 0
        if "end" in op.desc.tags or "whole_barrier" in op.desc.tags:
            return "end" in op.desc.tags
    return False


def counts_for(wait: Node, scoreboard: Scoreboard[int]) -> dict[Counter, int]:
    """Return a wait's counts, given the region's operations so far in their new order."""
    counts: dict[Counter, int] = {}
    for event, guard in wait.guards.items():
        ages = [scoreboard.age(event, index) for index in guard.issued]
        if guard.spared is not None:
            ages.append(guard.spared + scoreboard.clocks[event])
        count = min([event.counter.maximum - 1, *ages])
        counts[event.counter] = min(count, counts.get(event.counter, count))
    return (wait.op.waits or {}) | counts
