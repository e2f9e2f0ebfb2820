"""Run a policy on each region of a file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from random import Random

from asmlint.analysis.timing.simulator import WaveSimulator
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.schedule.boundaries import is_nop
from asmlint.schedule.clock import Clock
from asmlint.schedule.dependencies import order_block
from asmlint.schedule.hazards import HazardModel
from asmlint.schedule.nodes import Node
from asmlint.schedule.pieces import Piece, PieceTable
from asmlint.schedule.policies import POLICIES, SEEKS_GAIN
from asmlint.schedule.ready_list import ReadyList
from asmlint.schedule.rewriting import Rewrite, ScheduledPiece
from asmlint.schedule.streams.independence import order_streams, pieces_of
from asmlint.schedule.streams.marks import Group

_UNITS = ("mfma", "valu", "ds", "vmem", "smem")  # round-robin's streams where none are marked


class Planner:
    """Plans the regions of one text, from the top down."""

    def __init__(
        self, layout: PieceTable, context: Context, hazards: HazardModel, policy: str
    ) -> None:
        self._layout, self._context, self._hazards, self._policy = layout, context, hazards, policy
        self._around = layout.around
        self._clocks: dict[Kernel, Clock] = {}
        self._replaced: dict[int, list[Op]] = {}  # a planned region stands at its last index

    def blocks(self, seed: int) -> Iterator[Rewrite]:
        """Yield the unmarked regions that the policy puts in another order."""
        random = Random(seed)
        for pieces in self._layout.regions():
            nodes = [Node(piece) for piece in pieces if not self._layout.is_spare(piece)]
            if len(nodes) < 2:
                continue
            waits = [node for node in nodes if node.op.waits]
            incoming = self._around.incoming(pieces[0].indices.start) if waits else {}
            order_block(nodes, self._around, incoming)
            if self._policy in SEEKS_GAIN:
                _keep_waits_down(nodes)
            ready_list = self._ready_list(pieces, self._streams(nodes))
            while ready := ready_list.ready():
                ready_list.take(POLICIES[self._policy](ready_list, ready, random))
            order = [entry.piece for entry in ready_list.entries if entry.piece]
            if order != [node.piece for node in nodes] and self._is_worth(
                pieces, nodes, ready_list
            ):
                yield self.rewrite(pieces, ready_list)

    def _streams(self, nodes: Sequence[Node]) -> list[list[Node]]:
        if self._policy != "round-robin":
            return [[node] for node in nodes]
        streams: dict[str, list[Node]] = {}
        for node in nodes:
            unit = next((unit for unit in _UNITS if unit in node.op.desc.tags), "")
            streams.setdefault(unit, []).append(node)
        return list(streams.values())

    def _is_worth(
        self, pieces: Sequence[Piece], nodes: Sequence[Node], ready_list: ReadyList
    ) -> bool:
        """Say whether an order saves nops or time and costs neither, if the policy cares."""
        if self._policy not in SEEKS_GAIN:
            return True
        written = self._ready_list(pieces, [nodes])
        while written.ready():
            written.take(0)
        ops, way = self._around.ops, self._around.ways(pieces[-1].indices.stop, forward=True)[0]
        for one in (written, ready_list):
            one.run_on((index, ops[index]) for index in way if not is_nop(ops[index]))
        gains = written.nops - ready_list.nops, written.cycles - ready_list.cycles
        return min(gains) >= 0 < max(gains)

    def streams(self, group: Group) -> tuple[list[Piece], ReadyList] | None:
        """Return a group's pieces, and a ready list of its streams with nothing taken yet."""
        pieces = pieces_of(group, self._layout)
        kept = [piece for piece in pieces if not self._layout.is_spare(piece)]
        if not kept:
            return None
        streams = order_streams(group, kept, self._layout, self._context)
        return pieces, self._ready_list(pieces, streams)

    def _ready_list(self, pieces: Sequence[Piece], streams: Sequence[Sequence[Node]]) -> ReadyList:
        start, ops = pieces[0].indices.start, self._around.ops
        kernel = self._around.holders(start)[0][0]
        if kernel not in self._clocks:
            self._clocks[kernel] = Clock(WaveSimulator(kernel, self._context.lds(kernel)))
        ways = [way[::-1] for way in self._around.ways(start, forward=False)]
        clock = self._clocks[kernel].copy()
        clock.run((index, ops[index]) for index in ways[0])
        return ReadyList(streams, self._hazards, map(self._as_planned, ways), clock)

    def _as_planned(self, way: Iterable[int]) -> list[Op]:
        return [op for at in way for op in self._replaced.get(at, [self._around.ops[at]])]

    def rewrite(self, pieces: Sequence[Piece], ready_list: ReadyList) -> Rewrite:
        """Return a ready list's final order. A dropped nop's comment stays with the next piece."""
        taken = {entry.piece for entry in ready_list.entries}
        above: dict[Piece | None, list[ScheduledPiece]] = {}
        dropped: list[ScheduledPiece] = []
        for piece in pieces:
            if piece in taken:
                above[piece], dropped = dropped, []
            else:
                dropped.append(ScheduledPiece(piece, []))
        entries = [
            one for entry in ready_list.entries for one in (*above.get(entry.piece, ()), entry)
        ]
        rewrite = Rewrite(pieces, entries + dropped)
        self._replaced |= {index: [] for index in rewrite.indices}
        self._replaced[rewrite.indices[-1]] = rewrite.ops
        return rewrite


def _keep_waits_down(nodes: Sequence[Node]) -> None:
    """Keep each wait below all that is above it, or it could be hoisted into a gap and stall."""
    above: list[Node] = []
    for node in nodes:
        node.slow = False
        if node.op.waits:
            node.before.update(above)
            above = []
        above.append(node)
