"""Findings as JSON."""

import json
from collections.abc import Iterable

from asmlint.rules.findings import Finding, Span, Witness


def _place(span: Span) -> dict[str, object]:
    return {
        name: getattr(span, name) for name in ("path", "line", "column", "end_line", "end_column")
    }


def _witness(witness: Witness) -> dict[str, object]:
    inputs = [
        {**{k: v for k, v in vars(one).items() if k != "span"}, "line": one.span and one.span.line}
        for one in witness.inputs
    ]
    branches = [{**_place(one.span), "message": one.message} for one in witness.branches]
    size = witness.workgroup_size
    return {"inputs": inputs, "branches": branches, "wave": witness.wave, "workgroup_size": size}


def as_object(finding: Finding) -> dict[str, object]:
    """Return the JSON object of one finding."""
    fix, where = finding.fix, dict[str, object]()
    if source := finding.source:
        where["source"] = {"path": source.path, "line": source.line, "column": source.column}
    if place := finding.binary:
        where["binary"] = {name: value for name, value in vars(place).items() if name != "context"}
    if finding.witness:
        where["witness"] = _witness(finding.witness)
    return {
        **_place(finding.span),
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "related": [{**_place(one.span), "message": one.message} for one in finding.related],
        "data": dict(finding.data),
        "fix": fix
        and {
            "title": fix.title,
            "safe": fix.safe,
            "edits": [{**_place(edit.span), "text": edit.text} for edit in fix.edits],
        },
        **where,
    }


def render(findings: Iterable[Finding]) -> str:
    """Return elements of the array, one to a line, with no brackets around them."""
    return ",\n".join(json.dumps(as_object(finding)) for finding in findings)
