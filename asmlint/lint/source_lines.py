"""Point a finding in compiler output at the line of HIP or Triton that it came from."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace

from asmlint.rules.findings import Finding, Related, Span
from asmlint.syntax.host import SourceLine
from asmlint.syntax.source import Source

_DIRECTIVE = re.compile(
    r'\s*\.(?:file\s+(?P<number>\d{1,10})\s+"(?P<first>[^"]*)"(?:\s+"(?P<second>[^"]*)")?'
    r"|loc\s+(?P<file>\d{1,10})\s+(?P<line>\d{1,10})\b(?:\s+(?P<column>\d{1,10})\b)?"
    r"|(?:size|section)\b)",
    re.IGNORECASE,
)
# LLVM's comment on a `.loc`: `; a.h:3:5 @[ k.hip:22:7 ]`.
_CALLER = re.compile(r"@\[ (.+?):(\d{1,10})(?::(\d{1,10}))? (?=@\[|\])")
# Headers of the toolchain and of Triton, whose lines the author of a kernel did not write.
_LIBRARY = re.compile(
    r"/include/(?:hip|c\+\+)/|/lib/clang/|/triton/language/|(?:^|/)(?:amd_\w+\.h|__clang_\w+\.h)$"
)


def authors_line(frames: Sequence[SourceLine]) -> Span | None:
    """Pick, from a line and the calls that it was inlined into, the innermost of the author's."""
    known = [frame for frame in frames if frame.line and frame.path]
    own = (frame for frame in known if not _LIBRARY.search(frame.path.replace("\\", "/")))
    if not (frame := next(own, known[0] if known else None)):
        return None
    column = max(frame.column, 1)
    return Span(frame.path, frame.line, column, frame.line, column)


class LineTable:
    """What a text's `.file` and `.loc` directives say of each of its lines."""

    def __init__(self, source: Source) -> None:
        self._path = source.path
        self._files: dict[str, str] = {}
        self._starts: list[int] = []
        self._places: list[Span | None] = []
        for number, line in enumerate(source.lines if ".loc" in source.text.lower() else (), 1):
            if not (found := _DIRECTIVE.match(line)):
                continue
            if found["number"]:
                parts = filter(None, (found["first"], found["second"]))
                self._files[found["number"]] = os.path.join("", *parts)
            elif not found["file"]:  # the function is over
                self._add(number, None)
            elif int(found["line"]):  # the compiler's own code counts with the line before
                path = self._files.get(found["file"], "")
                own = SourceLine(path, int(found["line"]), int(found["column"] or 1))
                self._add(number, authors_line([own, *self._callers(line)]))

    def _callers(self, line: str) -> list[SourceLine]:
        """The comment leaves out the folders that `.file` has."""
        return [
            SourceLine(
                next((p for p in self._files.values() if p.endswith(f"/{name}")), name),
                int(row),
                int(column or 1),
            )
            for name, row, column in _CALLER.findall(line)
        ]

    def _add(self, number: int, place: Span | None) -> None:
        self._starts.append(number)
        self._places.append(place)

    def source_of(self, span: Span) -> Span | None:
        """Return the line that an instruction of the text was compiled from."""
        entry = bisect_right(self._starts, span.line) - 1
        return self._places[entry] if entry >= 0 and span.path == self._path else None


def with_source(finding: Finding, source_of: Callable[[Span], Span | None]) -> Finding:
    """Give a finding its source line, and those of the other instructions that take part."""
    own = source_of(finding.span) if finding.span.line_text else None
    listed = {(one.span.path, one.span.line) for one in finding.related}
    others = {
        (place.path, place.line): Related(place, one.message)
        for one in reversed(finding.related)
        if one.span.line_text and (place := source_of(one.span))
    }
    more = (others[key] for key in reversed(others) if key not in listed)
    return replace(finding, source=own, related=(*finding.related, *more))


def naming_source(finding: Finding) -> Finding:
    """Have a finding in a text say its source line, in words that every format shows."""
    if not (place := finding.source) or f"{place.path}:{place.line}" in finding.message:
        return finding
    return replace(
        finding,
        message=f"{finding.message} [from {place.path}:{place.line}]",
        related=(*finding.related, Related(place, "compiled from this line")),
    )
