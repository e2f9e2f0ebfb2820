"""A schedule in the making: which streams can go next, and at what cost."""

from __future__ import annotations

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from asmlint.analysis.waitcnt.scoreboard import Scoreboard
from asmlint.isa.counters import spell_wait
from asmlint.isa.hazards import MOST_WAIT_STATES
from asmlint.program.ops import Op
from asmlint.schedule.clock import Clock, Step
from asmlint.schedule.errors import ScheduleError
from asmlint.schedule.hazards import HazardModel, IssuedPath
from asmlint.schedule.nodes import Node
from asmlint.schedule.rewriting import ScheduledPiece
from asmlint.schedule.waits import counts_for
from asmlint.syntax.cancellation import checkpoint


class Cost(NamedTuple):
    """What going next would waste. Costs compare field by field."""

    slow: bool = False  # it would wait for memory, whose time is not estimated
    nops: int = 0  # in wait states
    stall: int = 0  # in cycles


class ReadyList:
    """Lanes of nodes, each of which comes out in its own order."""

    def __init__(
        self,
        lanes: Sequence[Sequence[Node]],
        hazards: HazardModel,
        ways: Iterable[list[Op]],
        clock: Clock,
    ) -> None:
        self.lanes, self.current = lanes, -1  # the lane that went last
        self.entries: list[ScheduledPiece] = []
        self.nops = self.cycles = 0
        self._hazards, self._ways, self._clock = (
            hazards,
            [IssuedPath(hazards, way) for way in ways],
            clock.copy(),
        )
        self._positions = [0] * len(lanes)
        self._lane_of = {node: number for number, lane in enumerate(lanes) for node in lane}
        self._missing = {node: len(node.before) for node in self._lane_of}
        self._followers: dict[Node, list[Node]] = defaultdict(list)
        for node in self._lane_of:
            for earlier in node.before:
                self._followers[earlier].append(node)
        self._free = [n for n, lane in enumerate(lanes) if lane and not lane[0].before]
        self._holders: dict[int, Node] = {}  # by lane, the node that claimed its registers
        self._scoreboard = Scoreboard[int]({})
        self._passed = 0
        self._needs: dict[Node, int] = {}

    def is_done(self, lane: int) -> bool:
        """Say whether all of a lane is out."""
        return self._positions[lane] == len(self.lanes[lane])

    def head(self, lane: int) -> Node:
        """Return the next node of a lane."""
        return self.lanes[lane][self._positions[lane]]

    def ready(self) -> list[int]:
        """Return the lanes that can go next, in order. There are none once all are done."""
        if not self._holders:
            return self._free
        ready = [lane for lane in self._free if not self._blocker(lane)]
        for lane in self._free if not ready else ():
            held, wanted = self._blocker(lane), self.head(lane)
            assert held
            raise ScheduleError(
                f"deadlock: line {wanted.lock_line} waits for the lock that line {held.lock_line} "
                "takes and never gives back; add `; asmlint: unlock`",
                held.lock_line,
                wanted.lock_line,
            )
        return ready

    def _blocker(self, lane: int) -> Node | None:
        claims = self.head(lane).claims
        return next(
            (n for at, n in self._holders.items() if at != lane and n.claims & claims), None
        )

    def cost(self, lane: int) -> Cost:
        """Return what a lane's next node would waste now."""
        node = self.head(lane)
        need, ops, stall = self._need(node), self._ops_of(node), 0
        if not need and any(op.waits or op.desc.passes or op.desc.wait_events for op in ops):
            time = self._clock.copy().run(zip(node.piece.indices, ops, strict=True))
            stall = time.matrix + time.lds
        return Cost(node.slow, need, stall)

    def _need(self, node: Node) -> int:
        if node not in self._needs:
            self._needs[node] = self._lacks(node.piece.ops)
        return self._needs[node]

    def _lacks(self, ops: Sequence[Op]) -> int:
        """Return the wait states to put above some instructions, on the worst way in."""
        return max(way.lacks(ops) for way in self._ways)

    def _ops_of(self, node: Node) -> list[Op]:
        if node.guards and (counts := counts_for(node, self._scoreboard)) != node.op.waits:
            return [self._hazards.decode(spell_wait(counts))]
        return node.piece.ops

    def take(self, lane: int) -> None:
        """Put out a lane's next node, and all that an exclusive lock ties to it."""
        checkpoint()
        self.current, glued = lane, True
        while glued:
            node = self.head(lane)
            self._emit(node)
            self._free.remove(lane)
            self._positions[lane] += 1
            if node.claims:
                self._holders[lane] = node
            if node.releases:
                del self._holders[lane]
            for follower in self._followers[node]:
                self._missing[follower] -= 1
            for other in {lane, *(self._lane_of[one] for one in self._followers[node])}:
                is_free = not (self.is_done(other) or self._missing[self.head(other)])
                if is_free and other not in self._free:
                    insort(self._free, other)
            glued = node.glued

    def _emit(self, node: Node) -> None:
        ops = self._ops_of(node)
        if nops := self._hazards.nops(self._need(node)):
            self.entries.append(ScheduledPiece(None, nops))
        self.entries.append(ScheduledPiece(node.piece, ops))
        self._run(nops, list(zip(node.piece.indices, ops, strict=True)))
        for index, op in zip(node.piece.indices, ops, strict=True):
            self._scoreboard.issue(index, op.desc.wait_events)

    def run_on(self, steps: Iterable[tuple[int, Op]]) -> None:
        """Add the nops and the time of what follows the region to the totals."""
        for index, op in steps:
            self._run(self._hazards.nops(self._lacks([op])), [(index, op)])

    def _run(self, nops: Sequence[Op], own: Sequence[Step]) -> None:
        steps = [*((None, nop) for nop in nops), *own]
        self.nops += sum(nop.wait_states for nop in nops)
        self.cycles += self._clock.run(steps).total
        self._passed += len(steps)
        if self._passed >= MOST_WAIT_STATES:  # by now the paths into the region are all alike
            del self._ways[1:]
        for way in self._ways:
            way.extend(op for _, op in steps)
        self._needs.clear()
