"""Take the waits out of a region, and give each node the part of them that it relies on.

A node relies on an operation that a wait above it ended, if it touches that one's registers or
memory, or is a barrier. The region's end relies on all that was ended. So no more is in flight
there than was before, and the code after it needs no change.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from asmlint.analysis.waitcnt.scoreboard import Scoreboard
from asmlint.isa.counters import Counter, WaitEvent
from asmlint.program.ops import Op
from asmlint.schedule.graph.accesses import MemoryOrder, is_access
from asmlint.schedule.graph.memory import may_alias
from asmlint.schedule.graph.nodes import Node, WaitRequirement
from asmlint.schedule.graph.waits import Issued
from asmlint.schedule.roles import is_barrier
from asmlint.schedule.surroundings import Surroundings

Guards = dict[WaitEvent, WaitRequirement]


def dissolve_waits(nodes: Sequence[Node], around: Surroundings, memory: MemoryOrder) -> Guards:
    """Give guards to the nodes that are no waits, and return those of the region's end."""
    walk = _Walk(nodes[0].piece.indices.start, around, memory)
    last = memory.barriers_before_stores(nodes)
    for node in nodes:
        if node.op.waits is not None:
            walk.wait(node.op.waits)
        else:
            walk.guard(node, node in last)
            walk.issue(node)
    return walk.finish()


class _Walk:
    """Follows a region as it is written."""

    def __init__(self, start: int, around: Surroundings, memory: MemoryOrder) -> None:
        self._memory, self._events = memory, around.program.code.subtarget.counters.events
        self._unknown = around.unknown_counters(start)
        self._incoming = {
            event: {
                Issued(index, around.ops[index], event, None): age for index, age in own.items()
            }
            for event, own in around.in_flight(start).items()
        }
        self._oldest = {event: max(own.values()) for event, own in self._incoming.items() if own}
        self._scoreboard = Scoreboard[Issued]({})
        self._ended: list[Issued] = []
        self._spared: dict[WaitEvent, int] = {}  # by the waits so far, of what came in

    def wait(self, counts: Mapping[Counter, int]) -> None:
        """Note what a wait ends."""
        for event in self._events:
            count = counts.get(event.counter)
            if count is None or (count and not event.ordered):
                continue
            if self._incoming.get(event) or event.counter in self._unknown:
                spared = max(count - self._scoreboard.clocks[event], 0)
                self._spared[event] = min(spared, self._spared.get(event, spared))
        for _, ended in self._scoreboard.retire(counts):
            self._ended += ended

    def issue(self, node: Node) -> None:
        """Add a node's operations. One that finds its counter full ends the oldest."""
        for index, op in node.piece.steps:
            for event in op.desc.wait_events:
                self._scoreboard.issue(Issued(index, op, event, node), [event])
                most, oldest = event.counter.maximum, self._oldest.get(event, 0)
                if event.counter.stalls and oldest + self._scoreboard.clocks[event] >= most:
                    self.wait({event.counter: most})

    def guard(self, node: Node, precedes_stores: bool) -> None:
        """Give a node what it relies on."""
        own = [one for one in self._ended if self._relies(node, one, precedes_stores)]
        node.before.update(one.node for one in own if one.node)
        spared = {}
        for event, least in self._spared.items():
            incoming = self._incoming.get(event, {}).items()
            ages = [age for one, age in incoming if self._relies(node, one, precedes_stores)]
            if event.counter in self._unknown:
                spared[event] = least
            elif ages:
                spared[event] = max(least, min(ages))
        node.guards = _guards(own, spared)

    def _relies(self, node: Node, one: Issued, precedes_stores: bool) -> bool:
        piece, memory = node.piece, self._memory
        if one.held & (piece.writes if one.event.holds_sources else piece.reads | piece.writes):
            return True
        if not (is_access(one.op) or self._is_foreign(one)):
            return False
        if is_barrier(node.op):
            return precedes_stores or self._is_foreign(one) or not memory.passes_barriers(one.op)
        return any(self._follows(one, *step) for step in piece.steps if is_access(step[1]))

    def _follows(self, one: Issued, index: int, op: Op) -> bool:
        """Say whether an access may need another to have ended, and not just to come first."""
        if self._memory.is_strict(op) or self._memory.is_strict(one.op) or self._is_foreign(one):
            return True
        if "ds" in op.desc.tags and "ds" in one.op.desc.tags:  # a wave's own go in order
            return False
        return self._memory.may_meet(one.index, index) if one.node else may_alias(one.op, op)

    def _is_foreign(self, one: Issued) -> bool:
        """Say whether an operation is a message or the like, whose purpose is not known."""
        if one.op.writes or is_access(one.op):
            return False
        return bool(self._memory.why_loads_stay) or "invalidates" not in one.op.desc.tags

    def finish(self) -> Guards:
        """Keep the order of what stays in flight, which later waits count on."""
        for event, operations in self._scoreboard.issued.items():
            left = dict.fromkeys(one.node for one in operations if one.node and event.ordered)
            for older, younger in pairwise(left):
                younger.before.add(older)
        return _guards(self._ended, self._spared)


def _guards(own: Collection[Issued], spared: Mapping[WaitEvent, int]) -> Guards:
    return {
        event: WaitRequirement([one.index for one in own if one.event is event], spared.get(event))
        for event in dict.fromkeys((*(one.event for one in own), *spared))
    }
