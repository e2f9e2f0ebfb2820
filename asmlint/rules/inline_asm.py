"""Say when a finding in compiler output involves inline assembly, which compilers do not read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from asmlint.rules.findings import Finding, Related, Span
from asmlint.syntax.source import Source

_FILE = re.compile(r'\s*\.file\s+(\d+)\s+"([^"]*)"(?:\s+"([^"]*)")?')
_LOCATION = re.compile(r"\s*\.loc\s+(\d+)\s+(\d+)(?:\s+(\d+))?")


def _inline_lines(source: Source) -> dict[int, Span | None]:
    """Return the lines between `;;#ASMSTART` and `;;#ASMEND`, with their place in the C++."""
    files: dict[str, str] = {}
    found: dict[int, Span | None] = {}
    place, inside = None, False
    for number, line in enumerate(source.lines, 1):
        if "#ASM" in line:
            inside = "#ASMSTART" in line
        elif inside:
            found[number] = place
        elif named := _FILE.match(line):
            files[named[1]] = os.path.join(named[2], named[3] or "") if named[3] else named[2]
        elif at := _LOCATION.match(line):
            row, column = int(at[2]), max(int(at[3] or 1), 1)
            place = Span(files[at[1]], row, column, row, column) if row and at[1] in files else None
    return found


def annotate(source: Source, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Point each finding that involves an inline block at its `asm` statement."""
    inline = _inline_lines(source) if "#ASMSTART" in source.text else {}
    for finding in findings:
        spans = finding.span, *(one.span for one in finding.related)
        places = [inline[s.line] for s in spans if s.path == source.path and s.line in inline]
        if not places:
            yield finding
            continue
        known = [place for place in dict.fromkeys(places) if place]
        where = " and ".join(f"{place.path}:{place.line}" for place in known)
        remark = (
            f"inline assembly at {where}" if known else "inline assembly; -g gives its C++ line"
        )
        yield replace(
            finding,
            message=f"{finding.message} [{remark}]",
            related=(*finding.related, *(Related(place, "the asm statement") for place in known)),
            data={**finding.data, "inline_asm": [{"path": p.path, "line": p.line} for p in known]},
        )
