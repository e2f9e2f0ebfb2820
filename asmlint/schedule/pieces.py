"""Cut a file into the pieces that move: an instruction or a macro call, with its comments."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from asmlint.program.kernels import Program
from asmlint.program.ops import Op
from asmlint.schedule.boundaries import SHARED, SchedulingBoundaries
from asmlint.schedule.roles import is_derived, is_nop
from asmlint.schedule.streams.marks import Marks
from asmlint.schedule.surroundings import Surroundings
from asmlint.syntax.directives.conditions import DIRECTIVES as CONDITIONALS
from asmlint.syntax.lexer import split_line, strip_comment

_LOCATION = re.compile(r"\s*\.loc\s")
# Lines of the C preprocessor, and what compilers write at the start of a block.
_FIXED_COMMENT = re.compile(r"\s*(#\s*(if|el|endif|define|undef|include|line|pragma|\d)|; %bb\.)")
_REPETITION = re.compile(r"\s*\.(rept?|irpc?)\b", re.IGNORECASE)
_WORD = re.compile(r"\s*([\w.$]+)(\s*=)?")
_HARMLESS = (*CONDITIONALS, ".rept", ".irp", ".irpc", ".endr", ".exitm")


@dataclass(eq=False)
class Piece:
    """The lines `first` to `last`, of which `line` has the code."""

    first: int
    line: int
    last: int
    indices: range
    ops: list[Op]
    location: int  # the line of the `.loc` that holds for it, or 0
    reads: int = 0  # of SCC, VCC and M0, only the values that come from outside
    writes: int = 0

    def __post_init__(self) -> None:
        for op in self.ops:
            self.reads |= op.reads & ~(self.writes & SHARED)
            self.writes |= op.writes

    @cached_property
    def steps(self) -> list[tuple[int, Op]]:
        """Its instructions, each with its index."""
        return list(zip(self.indices, self.ops, strict=True))


class Boundary(NamedTuple):
    """A line that nothing passes."""

    line: int
    reason: str


class PieceTable:
    """The lines of the file that was read. Those of the files that it includes never move."""

    def __init__(self, program: Program, frozen: Collection[int] = ()) -> None:
        self.program, self.code, self.source = program, program.code, program.code.unit.source
        self.around = Surroundings(program)
        self.boundaries, self.marks = SchedulingBoundaries(self.around), Marks(self.source)
        self._frozen = {*frozen}
        for lock in self.marks.loose_locks:
            self._frozen.update(range(lock.first, (lock.last or lock.first) + 1))
        # Lines with no code that pieces pass, and those of them that go to the top of a region.
        self.anchors: set[int] = set()
        self.declarations: set[int] = set()
        self._pure: dict[str, bool] = {}
        self._yields: dict[int, list[int]] = defaultdict(list)
        for index, origin in enumerate(self.code.origins):
            top = origin.outermost if origin.parent else origin
            self._yields[top.line].append(index)

    def regions(self, lines: range | None = None) -> Iterator[list[Piece]]:
        """Yield the runs of pieces that can be put in another order."""
        run: list[Piece] = []
        for item in self.scan(lines or range(1, len(self.source.lines) + 1), in_stream=False):
            if run and (isinstance(item, Boundary) or not self.follows(run[-1], item)):
                yield run
                run = []
            if isinstance(item, Piece):
                run.append(item)
        if run:
            yield run

    def follows(self, earlier: Piece, later: Piece) -> bool:
        """Say whether a piece always runs straight after another."""
        start = later.indices.start
        return start == earlier.indices.stop and start not in self.around.leaders

    def is_spare(self, piece: Piece) -> bool:
        """Say whether a piece is a nop that may be shortened or dropped."""
        index = piece.indices.start
        plain = self.code.origins[index].parent is None and not piece.ops[0].statement.uses
        return plain and is_nop(piece.ops[0]) and index not in self.boundaries.doubtful

    def scan(self, lines: range, in_stream: bool) -> list[Piece | Boundary]:
        """Give each comment to the piece below it, unless it continues the one above."""
        found: list[Piece | Boundary] = []
        first = lines.start
        for line in lines:
            previous = found[-1] if found and isinstance(found[-1], Piece) else None
            text, mark = strip_comment(self.source.code[line - 1]), self.marks.keys.get(line)
            if line in self.anchors:
                continue
            if reason := self._line_reason(line, text, in_stream):
                found.append(Boundary(line, reason))
            elif text.strip() and not _LOCATION.match(text):
                found.append(self._piece(first, line, text, in_stream))
            elif previous and mark in ("stream", "unlock", "end-streams"):
                previous.last = line - (mark != "unlock")
                first = previous.last + 1
                continue
            elif first < line or mark or not self._continues_comment(line):
                continue
            elif previous:
                previous.last = line
            first = line + 1
        return found

    def gives_code(self, line: int) -> bool:
        """Say whether any instruction comes from a line."""
        return bool(self._yields.get(line))

    def _continues_comment(self, line: int) -> bool:
        """Say whether a comment starts in the same column as one that follows code above it."""

        def column(number: int) -> int:
            whole = self.source.lines[number - 1]
            code = strip_comment(whole)
            return len(code.expandtabs()) if code != whole else -1

        if line in self._remarks or (own := column(line)) <= 0:
            return False
        for above in range(line - 1, 0, -1):
            if column(above) != own:
                return False
            if strip_comment(self.source.lines[above - 1]).strip():
                return True
        return False

    def _line_reason(self, line: int, text: str, in_stream: bool) -> str:
        source = self.source
        whole = source.lines[line - 1]
        if line in source.inline_assembly:
            return "is inline assembly"
        if line in self._frozen and not in_stream:
            return "is to be left alone"
        if line in self.marks.keys:
            return "" if in_stream else "is a mark"
        if any(not word.lower().startswith("ignore=") for word in self._remarks.get(line, ())):
            return "has a setting that holds from there on"
        spliced = any(one.rstrip().endswith("\\") for one in source.lines[max(line - 2, 0) : line])
        if spliced or line in source.continued or line + 1 in source.continued:
            return "is part of something longer than a line"
        if _FIXED_COMMENT.match(whole) or split_line(text).labels:
            return "is a label or a directive"
        return ""

    def _piece(self, first: int, line: int, text: str, in_stream: bool) -> Piece | Boundary:
        indices, code = self._yields.get(line), self.code
        if not indices or text.lstrip().startswith("."):
            if (
                indices
                and code.ops[indices[0]].statement.size
                and not code.origins[indices[0]].parent
            ):
                return Boundary(line, "is written as a number, not as an instruction")
            if indices and _REPETITION.match(text):
                return Boundary(line, "starts a repetition")
            return Boundary(line, "is a directive, or is not assembled there")
        ops = [code.ops[index] for index in indices]
        if code.origins[indices[0]].parent:
            if not self._is_pure(text) or any(op.waits is not None for op in ops):
                return Boundary(line, "calls a macro that has a wait, a label or a directive")
        elif len(ops) > 1 or ops[0].statement.text != text.strip():
            return Boundary(line, "is changed by the preprocessor")
        for index, op in zip(indices, ops, strict=True):
            hint = in_stream and "timing_hint" in op.desc.tags
            if not hint and (reason := self._reason(index)):
                return Boundary(line, reason)
        remarks = (n for n in range(first, line + 1) if n in self._remarks)
        if is_derived(ops[0]) and any(n not in self.marks.keys for n in remarks):
            self._freeze_to_next(line)
            return Boundary(line, "is a nop or wait that a suppression refers to")
        at = bisect_right(self._locations, line)
        location = self._locations[at - 1] if at else 0
        piece = Piece(first, line, line, range(indices[0], indices[-1] + 1), ops, location)
        computed = is_derived(ops[0]) and ops[0].statement.uses and len(ops) == 1
        if not in_stream and computed:
            return Boundary(line, "is a nop or wait that is written with symbols")
        if not in_stream and not self.boundaries.doubtful.isdisjoint(indices):
            return Boundary(line, "is near code that cannot be seen")
        return piece

    def _reason(self, index: int) -> str:
        return self.boundaries.reason(index)

    def _freeze_to_next(self, line: int) -> None:
        """Hold what a suppression above a nop or wait covers: all down to the next instruction."""
        for below in range(line, len(self.source.lines) + 1):
            self._frozen.add(below)
            if not all(is_derived(self.code.ops[index]) for index in self._yields.get(below, ())):
                return

    def _is_pure(self, call: str) -> bool:
        """Say whether a macro gives the same instructions, and nothing else, wherever it is."""
        found = _WORD.match(call)
        if not found or found[1] not in self.code.unit.macros or self._redefines:
            return False
        if (name := found[1]) not in self._pure:
            self._pure[name] = True  # for its calls of itself
            body = self.code.unit.macros[name].body
            self._pure[name] = all(self._is_pure_line(line.text) for line in body)
        return self._pure[name]

    def _is_pure_line(self, text: str) -> bool:
        found = _WORD.match(text)
        if not found or found[2] or "\\@" in text or "\\+" in text or ":" in text.split()[0]:
            return False
        if found[1] in self.code.unit.macros:
            return self._is_pure(text)
        if text[found.end() :].startswith(("\\", "&")):  # a parameter completes the name
            return not any(name.startswith(found[1]) for name in self.code.unit.macros)
        return not found[1].startswith(".") or found[1].lower() in _HARMLESS

    @cached_property
    def _redefines(self) -> bool:
        sources = self.source, *self.code.unit.included.values()
        return any(".purgem" in source.text.lower() for source in sources)

    @cached_property
    def _remarks(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for remark in self.source.remarks:
            found.setdefault(remark.line, []).extend(remark.words)
        return found

    @cached_property
    def _locations(self) -> list[int]:
        lines = self.source.code if ".loc" in self.source.text else ()
        return [number for number, text in enumerate(lines, 1) if _LOCATION.match(text)]
