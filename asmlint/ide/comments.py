"""The edit that writes an `; asmlint: ignore=` comment."""

from __future__ import annotations

import re

from asmlint.rules.findings import Edit, Finding
from asmlint.rules.locations import span_in
from asmlint.syntax.source import Source

_IGNORED = re.compile(r"(?<![\w-])ignore\s*=\s*", re.IGNORECASE)


def _edit(source: Source, line: int, start: int, end: int, text: str) -> Edit:
    return Edit(span_in(source, line, start, end), text)


def suppress(source: Source, finding: Finding) -> Edit | None:
    """Silence a finding on its line, unless it is about the whole file or about such a comment."""
    number, span = finding.line, finding.span
    about_comment = finding.family == "suppression" or finding.code == "syntax/invalid-setting"
    if about_comment or span.column == span.end_column:
        return None
    for line, found, _ in source.remarks:
        if line == number and (old := _IGNORED.search(found.string, *found.span(1))):
            return _edit(source, line, old.end(), old.end(), f"{finding.code},")
    text, comment = source.lines[number - 1].rstrip(), f"; asmlint: ignore={finding.code}"
    if text.endswith("\\"):  # the preprocessor would join the next line to the comment
        return None
    return _edit(source, number, len(text), len(text), f" {comment}")
