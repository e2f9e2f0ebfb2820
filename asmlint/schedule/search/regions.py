"""The regions of a loop as the search cuts them: through barriers, clauses and idle labels."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from asmlint.analysis.hazards.tracks import rules_for
from asmlint.program.groups import is_counted
from asmlint.program.jumps import TRANSFERS
from asmlint.program.kernels import Program
from asmlint.program.ops import Op
from asmlint.program.wait_text import adjustable
from asmlint.schedule.pieces import Boundary, Piece, PieceTable
from asmlint.schedule.roles import belongs_to_barrier, is_barrier, is_grouping, is_scaffolding
from asmlint.syntax.lexer import strip_comment

_LABEL = re.compile(r"\s*([A-Za-z_.$][\w.$]*):\s*")
_WORD = re.compile(r"[\w.$]+")
_SOURCE_FILE = re.compile(r'\s*\.file\s+\d+\s+"')
_DEBUG_LABEL = re.compile(r"\.Ltmp\d+")


class LoopPieces(PieceTable):
    """A file's pieces, with fewer fences, for a caller that derives all scaffolding anew."""

    def __init__(self, program: Program, frozen: Collection[int] = ()) -> None:
        super().__init__(program, frozen)
        remedies = (row.remedy for row in rules_for(self.code.subtarget, pedantic=True).rows)
        self._fields = {field for remedy in remedies if remedy for field in remedy.fields}
        entries = {*self.code.preload_entries.values()}.union(*program.jumps.targets.values())
        entries.update(kernel.blocks[0].start for kernel in program.kernels)
        self._entries = entries
        numbered = enumerate(self.source.code, 1)
        self.declarations = {line for line, text in numbered if _SOURCE_FILE.match(text)}
        self.anchors = {*self._idle_labels(), *self.declarations}

    def _idle_labels(self) -> Iterator[int]:
        """Yield the lines of labels that serve only the debugger or the reader."""
        sources = self.source, *self.code.unit.included.values()
        mentions = Counter(word for source in sources for word in _WORD.findall(source.text))
        for line, text in enumerate(self.source.code, 1):
            if ":" not in text or not (found := _LABEL.fullmatch(strip_comment(text))):
                continue
            name, at = found[1], self.code.labels.get(found[1])
            is_idle = mentions[name] == 1 or _DEBUG_LABEL.fullmatch(name)
            is_plain = line not in self._frozen and line not in self._remarks
            if is_idle and is_plain and at is not None and at not in self._entries:
                yield line

    def follows(self, earlier: Piece, later: Piece) -> bool:
        start = later.indices.start
        return start == earlier.indices.stop and start not in self._entries

    def _reason(self, index: int) -> str:
        ops, around = self.code.ops, self.around
        op, is_own = ops[index], self.code.origins[index].parent is None
        if not around.holders(index):
            return "is never run"
        if op.desc.tags & TRANSFERS:
            return "is a jump"
        if op.waits is not None and not self._is_plain_wait(op):
            return "is a wait whose counts cannot be written anew"
        understood = is_own and (
            is_barrier(op)
            or belongs_to_barrier(ops, index)
            or is_grouping(op)
            or "sets_priority" in op.desc.tags
            or self._is_remedy(index)
        )
        return around.obstacles.against_moving(index, regroups=True, understood=understood)

    def _is_plain_wait(self, op: Op) -> bool:
        if op.reads or "dependency_wait" in op.desc.tags:
            return False
        return adjustable(op, self.code.subtarget.counters).issuperset(op.waits or ())

    def _is_remedy(self, index: int) -> bool:
        """Say whether an instruction can only serve hazards, whose producers are all seen."""
        op = self.code.ops[index]
        is_known = op.dependencies is not None and self._fields >= {*op.dependencies}
        if op.statement.uses or not (is_known or "vector_nop" in op.desc.tags):
            return False
        return all(self.around.sees_all_of(kernel) for kernel, _ in self.around.holders(index))

    def is_dropped(self, piece: Piece) -> bool:
        """Say whether a piece is scaffolding, which the new order gets anew."""
        op = piece.ops[0]
        if self.code.origins[piece.indices.start].parent:
            return False
        return is_scaffolding(op)

    def cut(self, indices: range) -> tuple[list[list[Piece]], list[Boundary]]:
        """Return the regions among some instructions, and the fences between them."""
        first, last = (self.line_of(index) for index in (indices.start, indices[-1]))
        while first > 1 and self._leads_in(first - 1):
            first -= 1
        lines = range(first, last + 1)
        regions = [
            self._whole_groups(self._with_invalidations(region))
            for region in self.regions(lines)
            if region[0].indices.start in indices and region[-1].indices[-1] in indices
        ]
        fences = [one for one in self.scan(lines, in_stream=False) if isinstance(one, Boundary)]
        return [region for region in regions if region], fences

    def line_of(self, index: int) -> int:
        """Return the line of the file that gives an instruction."""
        return self.code.origins[index].outermost.line

    def _leads_in(self, line: int) -> bool:
        """Say whether a line is a comment or a `.loc`, which goes with the code below it."""
        words = strip_comment(self.source.code[line - 1]).split()
        return words[:1] in ([], [".loc"])

    def _with_invalidations(self, region: Sequence[Piece]) -> list[Piece]:
        """Join each barrier with its invalidation. A part that lacks the other cannot move."""
        ops, joined = self.code.ops, list[Piece]()
        for piece in region:
            if not belongs_to_barrier(ops, piece.indices.start):
                joined.append(piece)
            elif joined:
                above = joined.pop()
                indices = range(above.indices.start, piece.indices.stop)
                both = above.ops + piece.ops
                joined.append(replace(above, last=piece.last, indices=indices, ops=both))
        stop = region[-1].indices.stop
        return joined[:-1] if stop < len(ops) and belongs_to_barrier(ops, stop) else joined

    def _whole_groups(self, region: list[Piece]) -> list[Piece]:
        """Leave out the clauses and delays that lie across an end of a region."""
        while region and is_counted(self.code, region[0].indices.start):
            region = region[1:]
        while region and is_counted(self.code, region[-1].indices.stop):
            region = region[:-1]
        return region
