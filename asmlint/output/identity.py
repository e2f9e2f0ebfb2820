"""Know a finding again after lines have moved."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from asmlint.rules.findings import Finding
from asmlint.syntax.lexer import strip_comment
from asmlint.syntax.source import Source

_NEIGHBOURS = 3


class Identity(NamedTuple):
    """What a finding is, with no line numbers, comments, blanks or capitals in it."""

    code: str
    text: str  # of its line; empty for a finding about a whole file
    other: str  # of the first related line
    context: str  # a hash of the statements around it, which tells equal ones apart


def _statement(line: str) -> str:
    return ", ".join(" ".join(part.split()) for part in strip_comment(line).lower().split(","))


def said(line: str) -> str:
    """Return a line as an identity has it."""
    return _statement(Source(line, "").code[0]) or " ".join(line.split())


def identities(text: str, findings: Sequence[Finding]) -> list[Identity]:
    """Return the identity of each of a text's findings."""
    lines = Source(text, "").code if findings and "\0" not in text else []

    def around(numbers: range) -> Iterator[str]:
        return islice(filter(None, (_statement(lines[n]) for n in numbers)), _NEIGHBOURS)

    found = []
    for finding in findings:
        at = min(finding.line - 1, len(lines))
        near = (*around(range(at - 1, -1, -1)), "", *around(range(at + 1, len(lines))))
        context = zlib.crc32("\n".join(near).encode(errors="replace"))
        other = said(finding.related[0].span.line_text) if finding.related else ""
        around_it = finding.binary.context if finding.binary else ""
        found.append(
            Identity(
                finding.code, said(finding.span.line_text), other, around_it or f"{context:08x}"
            )
        )
    return found
