"""Findings as the workflow commands that GitHub Actions shows as annotations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from asmlint.output.paths import GITHUB_ROOT, from_root
from asmlint.output.places import presented
from asmlint.rules.findings import Finding
from asmlint.rules.wording import printable

if TYPE_CHECKING:
    from asmlint.output.formats import Checked, Failure

_LEVELS = {"error": "error", "warning": "warning", "hint": "notice"}
_IN_TEXT = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_TEXT = str.maketrans(_IN_TEXT)
_PROPERTY = str.maketrans({**_IN_TEXT, ":": "%3A", ",": "%2C"})


def part(checked: Checked) -> str:
    """Return a line for each finding."""
    name = cache(_name)
    return "".join(_annotation(presented(finding), name) for finding in checked.findings)


def closing(failures: Sequence[Failure], started: bool) -> str:
    """Return an error for each thing that could not be done."""
    return "".join(
        command("error", [message], title="asmlint", **({"file": _name(path)} if path else {}))
        for message, path in failures
    )


def _name(path: str) -> str:
    return from_root(path, GITHUB_ROOT)


def _annotation(finding: Finding, name: Callable[[str], str]) -> str:
    span, path = finding.span, name(finding.path)
    # The log shows only the text, so that has the place too.
    lines = [f"{path}:{span.line}:{span.column}: [{finding.code}] {finding.message}"]
    lines += (f"{name(r.span.path)}:{r.span.line}: {r.message}" for r in finding.related)
    if fix := finding.fix:
        lines.append(f"{'fix' if fix.safe else 'unsafe fix'}: {fix.title}")
    place = {"line": span.line, "endLine": span.end_line}
    if span.line == span.end_line:  # GitHub takes columns only within one line
        place |= {"col": span.column, "endColumn": span.end_column}
    title = f"asmlint ({finding.code})"
    return command(_LEVELS[finding.severity], lines, title=title, file=path, **place)


def command(level: str, lines: Sequence[str], **properties: object) -> str:
    """Return one line, so that nothing in a name or a message can start a command of its own."""
    listed = ",".join(
        f"{key}={str(value).translate(_PROPERTY)}" for key, value in properties.items()
    )
    text = "\n".join(map(printable, lines)).translate(_TEXT)
    return f"::{level} {printable(listed)}::{text}\n"
