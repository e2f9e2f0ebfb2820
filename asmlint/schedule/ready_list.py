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
from asmlint.schedule.graph.nodes import Node
from asmlint.schedule.graph.waits import counts_for
from asmlint.schedule.hazards import HazardModel, IssuedPath
from asmlint.schedule.rewriting import ScheduledPiece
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
        streams: Sequence[Sequence[Node]],
        hazards: HazardModel,
        ways: Iterable[list[Op]],
        clock: Clock,
    ) -> None:
        self.streams, self.current = streams, -1  # the stream that went last
        self.entries: list[ScheduledPiece] = []
        self.nops = self.cycles = 0
        self._hazards, self._ways, self._clock = (
            hazards,
            [IssuedPath(hazards, way) for way in ways],
            clock.copy(),
        )
        self._positions = [0] * len(streams)
        self._stream_of = {node: number for number, stream in enumerate(streams) for node in stream}
        self._missing = {node: len(node.before) for node in self._stream_of}
        self._followers: dict[Node, list[Node]] = defaultdict(list)
        for node in self._stream_of:
            for earlier in node.before:
                self._followers[earlier].append(node)
        self._free = [n for n, stream in enumerate(streams) if stream and not stream[0].before]
        self._holders: dict[int, Node] = {}  # by stream, the node that claimed its registers
        self._scoreboard = Scoreboard[int]({})
        self._passed = 0
        self._needs: dict[Node, int] = {}

    def is_done(self, stream: int) -> bool:
        """Say whether all of a stream is out."""
        return self._positions[stream] == len(self.streams[stream])

    def head(self, stream: int) -> Node:
        """Return the next node of a stream."""
        return self.streams[stream][self._positions[stream]]

    def ready(self) -> list[int]:
        """Return the streams that can go next, in order. There are none once all are done."""
        if not self._holders:
            return self._free
        ready = [stream for stream in self._free if not self._blocker(stream)]
        for stream in self._free if not ready else ():
            held, wanted = self._blocker(stream), self.head(stream)
            assert held
            raise ScheduleError(
                f"deadlock: line {wanted.lock_line} waits for the lock that line {held.lock_line} "
                "takes and never gives back; add `; asmlint: unlock`",
                held.lock_line,
                wanted.lock_line,
            )
        return ready

    def _blocker(self, stream: int) -> Node | None:
        claims = self.head(stream).claims
        return next(
            (n for at, n in self._holders.items() if at != stream and n.claims & claims), None
        )

    def cost(self, stream: int) -> Cost:
        """Return what a stream's next node would waste now."""
        node = self.head(stream)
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

    def take(self, stream: int) -> None:
        """Put out a stream's next node, and all that an exclusive lock ties to it."""
        checkpoint()
        self.current, glued = stream, True
        while glued:
            node = self.head(stream)
            self._emit(node)
            self._free.remove(stream)
            self._positions[stream] += 1
            if node.claims:
                self._holders[stream] = node
            if node.releases:
                del self._holders[stream]
            for follower in self._followers[node]:
                self._missing[follower] -= 1
            for other in {stream, *(self._stream_of[one] for one in self._followers[node])}:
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
