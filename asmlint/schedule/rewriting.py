"""Write regions out in their new order."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from asmlint.program.ops import Op
from asmlint.program.places import Place
from asmlint.rules.locations import statement_bounds
from asmlint.schedule.pieces import Piece, PieceTable
from asmlint.schedule.streams.marks import spent
from asmlint.syntax.source import NEWLINE, Origin

_ONCE_ONLY = re.compile(r"\s+(?:prologue_end|epilogue_begin|basic_block)\b")


class ScheduledPiece(NamedTuple):
    """A piece with what it now runs, which is nothing for a dropped nop; or a new instruction."""

    piece: Piece | None
    ops: list[Op]


class Rewrite(NamedTuple):
    """A region, and what takes its place."""

    pieces: Sequence[Piece]
    entries: list[ScheduledPiece]

    @property
    def indices(self) -> range:
        """The instructions that it replaces."""
        return range(self.pieces[0].indices.start, self.pieces[-1].indices.stop)

    @property
    def ops(self) -> list[Op]:
        """The instructions that replace them."""
        return [op for entry in self.entries for op in entry.ops]


def rewritten_text(layout: PieceTable, rewrites: Sequence[Rewrite]) -> str:
    """Return the file with some regions rewritten. Each line keeps its own line end."""
    source = layout.source
    ends = [*NEWLINE.findall(source.text), source.newline]
    lines = [text + end for text, end in zip(source.lines, ends, strict=True)]
    for group in layout.marks.groups:
        for line in range(group.streams[0].line, group.end + 1):
            if line in layout.marks.keys:
                lines[line - 1] = spent(lines[line - 1])
    _correct_offsets(layout, rewrites, lines)
    for rewrite in sorted(rewrites, key=lambda one: -one.pieces[0].first):
        first, last = rewrite.pieces[0].first, rewrite.pieces[-1].last
        lines[first - 1 : last] = list(_lines_of(layout, rewrite, lines))
    return re.sub(rf"(?:{NEWLINE.pattern})\Z", "", "".join(lines), count=1)


def _correct_offsets(layout: PieceTable, rewrites: Iterable[Rewrite], lines: list[str]) -> None:
    growth = {Place(one.indices.start): len(one.ops) - len(one.indices) for one in rewrites}
    for edit in layout.around.obstacles.corrections(growth):
        span, old = edit.span, lines[edit.span.line - 1]
        lines[span.line - 1] = old[: span.column - 1] + edit.text + old[span.end_column - 1 :]


def _with_statement(layout: PieceTable, line: int, old: str, statement: str) -> str:
    start, end = statement_bounds(Origin(layout.source, line))
    new = old[:start] + statement + (old[end:] if statement else old[end:].lstrip(" \t"))
    return new if new.strip() else ""


def _anchors(layout: PieceTable, rewrite: Rewrite) -> dict[int, list[int]]:
    """Return the labels to put above each entry: as many pieces stay above each as there were."""
    places = [number for number, entry in enumerate(rewrite.entries) if entry.piece]
    found: dict[int, list[int]] = defaultdict(list)
    for number, piece in zip(places, rewrite.pieces, strict=True):
        for line in sorted(layout.anchors.intersection(range(piece.first, piece.last + 1))):
            found[0 if line in layout.declarations else number].append(line)
    return found


def _lines_of(layout: PieceTable, rewrite: Rewrite, lines: Sequence[str]) -> Iterator[str]:
    def restated(location: int) -> str:
        return _ONCE_ONLY.sub("", lines[location - 1])

    head, tail = rewrite.pieces[0], rewrite.pieces[-1]
    indent = re.split(r"\S", lines[head.line - 1], maxsplit=1)[0]
    location = head.location if head.location < head.first else 0
    anchors = _anchors(layout, rewrite)
    for number, (piece, ops) in enumerate(rewrite.entries):
        yield from (lines[line - 1] for line in anchors.get(number, ()))
        if piece is None:
            yield from (indent + op.statement.text + layout.source.newline for op in ops)
            continue
        if piece.location >= piece.first:
            location = piece.location
        elif ops and piece.location not in (0, location):
            yield restated(location := piece.location)
        own = lines[piece.line - 1]
        if ops != piece.ops:
            own = _with_statement(layout, piece.line, own, ops[0].statement.text if ops else "")
        for line in range(piece.first, piece.last + 1):
            if line not in layout.anchors:
                yield own if line == piece.line else lines[line - 1]
    following = "".join(layout.source.lines[tail.last : tail.last + 1])
    if tail.location not in (0, location) and following.split()[:1] != [".loc"]:
        yield restated(tail.location)
