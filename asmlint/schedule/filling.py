"""Move independent instructions into a hazard's gap, in place of nops.

The work is bounded by a window round the hazard, whatever the size of the file.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from asmlint.rules.context import Context
from asmlint.rules.findings import Finding
from asmlint.rules.wording import counted
from asmlint.schedule.errors import ScheduleError
from asmlint.schedule.graph.dependencies import order_block
from asmlint.schedule.graph.nodes import Node
from asmlint.schedule.hazards import IssuedPath
from asmlint.schedule.pieces import Piece, PieceTable
from asmlint.schedule.rewriting import Rewrite, ScheduledPiece, rewritten_text
from asmlint.schedule.roles import is_derived
from asmlint.schedule.verifying import hazard_model

_WINDOW = 64  # lines on each side


class Filling(NamedTuple):
    """A text in which a gap is filled."""

    title: str
    text: str


class Filler:
    """Fills gaps in one version of a file."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._hazards = hazard_model(context, clauses=context.target.xnack is not False)

    @cached_property
    def _layout(self) -> PieceTable | None:
        try:
            layout = PieceTable(self._context.program)
        except ScheduleError:
            return None
        return None if layout.marks.groups else layout  # streams are for the scheduler to merge

    def fill(self, finding: Finding) -> Filling | None:
        """Return a cure that moves instructions, and makes no other gap too short."""
        unit, line = self._context.code.unit, finding.line
        is_own = unit.focus is unit.source and finding.path == unit.source.path
        if finding.family != "hazard" or not is_own or not (layout := self._layout):
            return None
        lines = range(max(line - _WINDOW, 1), min(line + _WINDOW, len(unit.source.lines)) + 1)
        for pieces in layout.regions(lines):
            if lines.start > 1 and pieces[0].first == lines.start:  # its comments may be cut off
                pieces = pieces[1:]
            if any(piece.line == line and len(piece.ops) == 1 for piece in pieces):
                return self._fill(layout, pieces, line)
        return None

    def _fill(self, layout: PieceTable, pieces: Sequence[Piece], line: int) -> Filling | None:
        order = [Node(piece) for piece in pieces]
        order_block(order, layout.around, None)
        consumer = next(node for node in order if node.piece.line == line)
        paths, target = _Paths(layout, pieces), consumer.piece.indices.start
        lacks, moved = self._lacks(paths, order), []
        for node in _candidates(order, consumer):
            trial = _moved_above(order, node, consumer) if lacks.get(target) else None
            after = self._lacks(paths, trial) if trial else lacks
            helps = after.get(target, 0) < lacks.get(target, 0)
            if trial and helps and all(n <= lacks.get(index, 0) for index, n in after.items()):
                order, lacks = trial, after
                moved.append(node.piece.line)
        if not moved:
            return None
        entries = [ScheduledPiece(node.piece, node.piece.ops) for node in order]
        what = f"line {moved[0]}" if len(moved) == 1 else counted(len(moved), "instruction")
        title = f"Fill the gap: move {what} before line {line}"
        if nops := self._hazards.nops(lacks.get(target, 0)):
            entries.insert(order.index(consumer), ScheduledPiece(None, nops))
            title += ", and insert " + " and ".join(f"`{nop.statement.text}`" for nop in nops)
        return Filling(title, rewritten_text(layout, [Rewrite(pieces, entries)]))

    def _lacks(self, paths: _Paths, order: Sequence[Node]) -> dict[int, int]:
        """Return what each instruction in and after the window lacks, on its worst path."""
        lacks: dict[int, int] = {}
        for start, path in paths.through([i for node in order for i in node.piece.indices]):
            ops = [self._context.code.ops[index] for index in path]
            issued = IssuedPath(self._hazards, ops[:start])
            for index, op in zip(path[start:], ops[start:], strict=True):
                if lack := issued.lacks([op]):
                    lacks[index] = max(lack, lacks.get(index, 0))
                issued.extend([op])
        return lacks


class _Paths:
    """The ways into and out of a window."""

    def __init__(self, layout: PieceTable, pieces: Sequence[Piece]) -> None:
        self._indices = range(pieces[0].indices.start, pieces[-1].indices.stop)
        self._into = layout.around.ways(self._indices.start, forward=False)
        self._out = layout.around.ways(self._indices.stop, forward=True)

    def through(self, order: list[int]) -> Iterator[tuple[int, list[int]]]:
        """Yield paths that take each way once, with where the window starts in each."""
        now = dict(zip(self._indices, order, strict=True))  # a loop comes back to the window
        for number in range(max(len(self._into), len(self._out))):
            into, out = (ways[number % len(ways)] for ways in (self._into, self._out))
            yield len(into), [now.get(at, at) for at in (*into[::-1], *self._indices, *out)]


def _candidates(order: Sequence[Node], consumer: Node) -> list[Node]:
    """Return what may fill a gap, nearest first: the ALU instructions below it, then above."""
    at = order.index(consumer)
    return [
        node
        for node in (*order[at + 1 :], *order[:at][::-1])
        if not any(is_derived(op) or op.desc.wait_events for op in node.piece.ops)
    ]


def _moved_above(order: Sequence[Node], node: Node, consumer: Node) -> list[Node] | None:
    """Return the order with a node just above another, unless it depends on one that it passes."""
    rest = [other for other in order if other is not node]
    old, new = order.index(node), rest.index(consumer)
    if old == new or not node.before.isdisjoint(rest[new:old]):
        return None
    if any(node in other.before for other in rest[old:new]):
        return None
    return [*rest[:new], node, *rest[new:]]
