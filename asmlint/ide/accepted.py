"""Mark the findings that a baseline accepts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from asmlint.output.baseline import BaselineEntry, sort_out
from asmlint.rules.findings import Finding

_KEY = "baseline"


def accepted_by(finding: Finding) -> str:
    """Return the path of the baseline that accepts a finding, or nothing."""
    return str(finding.data.get(_KEY, ""))


def _accepted(finding: Finding, baseline: str) -> Finding:
    return replace(finding, data={**finding.data, _KEY: baseline})


def marked(
    text: str, findings: Sequence[Finding], entries: Sequence[BaselineEntry], baseline: str
) -> list[Finding]:
    """Return a kernel file's findings, in their order."""
    known = set(map(id, sort_out(text, findings, entries).known))
    return [_accepted(one, baseline) if id(one) in known else one for one in findings]


def marked_like(findings: Iterable[Finding], whole: Sequence[Finding]) -> list[Finding]:
    """Return an include file's findings, given its includer's as they were marked.

    A baseline has only the latter. Each stands at a call or an include, and points to its line.
    """
    baselines: dict[tuple[str, str, int], list[str]] = {}
    for one in whole:
        for span in (one.span, *(related.span for related in one.related)):
            baselines.setdefault((one.code, span.path, span.line), []).append(accepted_by(one))
    return [
        _accepted(one, names[0]) if all(names) else one
        for one in findings
        for names in [baselines.get((one.code, one.path, one.line), [""])]
    ]
