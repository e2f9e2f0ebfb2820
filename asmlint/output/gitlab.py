"""Findings as a GitLab Code Quality report."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from asmlint.output.fingerprints import digest, fingerprints
from asmlint.output.paths import GITLAB_ROOT, from_root
from asmlint.output.places import presented
from asmlint.rules.findings import Span
from asmlint.rules.wording import printable

if TYPE_CHECKING:
    from asmlint.output.formats import Checked, Failure

_SEVERITIES = {"error": "critical", "warning": "major", "hint": "info"}
_FAILURE = "asmlint/failure"


def part(checked: Checked) -> str:
    """Return elements of the array, one to a line."""
    name = cache(_name)
    prints = fingerprints(checked, name)
    return ",".join(
        _entry(f.code, f.message, _SEVERITIES[f.severity], fingerprint, name(f.path), f.span)
        for f, fingerprint in zip(map(presented, checked.findings), prints, strict=True)
    )


def closing(failures: Sequence[Failure], started: bool) -> str:
    """End the array with a blocker for each thing that could not be done."""
    entries = []
    for message, path in dict.fromkeys(failures):
        name = _name(path or ".")  # GitLab wants a place for every entry
        fingerprint = digest(name, _FAILURE, message)
        top = Span(path, 1, 1, 1, 1)
        entries.append(_entry(_FAILURE, message, "blocker", fingerprint, name, top))
    rest = ("," if started and entries else "") + ",".join(entries)
    return rest + ("\n" if started or entries else "") + "]\n"


def _name(path: str) -> str:
    return from_root(path, GITLAB_ROOT)


def _entry(code: str, message: str, severity: str, fingerprint: str, path: str, span: Span) -> str:
    positions = {
        "begin": {"line": span.line, "column": span.column},
        "end": {"line": span.end_line, "column": span.end_column},
    }
    # Bytes that are not UTF-8 would be lone surrogates, for which a strict parser refuses it all.
    shown = re.sub("[\ud800-\udfff]", "\ufffd", path)
    entry = {
        "check_name": code,
        "description": printable(f"{code}: {message}"),
        "severity": severity,
        "fingerprint": fingerprint,
        "location": {"path": shown, "positions": positions},
    }
    return "\n" + json.dumps(entry)
