"""Say when a finding in compiler output involves inline assembly, which compilers do not read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from asmlint.lint.source_lines import LineTable
from asmlint.rules.findings import Finding, Related
from asmlint.syntax.source import Source


def annotate(source: Source, table: LineTable, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Point each finding that involves an inline block at its `asm` statement."""
    inline = source.inline_assembly
    for finding in findings:
        spans = finding.span, *(one.span for one in finding.related)
        places = [table.source_of(s) for s in spans if s.path == source.path and s.line in inline]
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
