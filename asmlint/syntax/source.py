"""Source text, and the place that a statement came from."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from asmlint.syntax.statements import Statement

BOM = "\ufeff"
NEWLINE = re.compile(r"\r\n|\r|\n")
_QUOTED = r""""(?:\\.|[^\\"\r\n])*"|'(?:\\.|[^\\'\r\n])'"""
_BLOCK_COMMENT = re.compile(
    rf"{_QUOTED}|(?:;|//|^[ \t]*#)[^\r\n]*|(/\*(?s:.*?)(?:\*/|\Z))", re.MULTILINE
)
_BEFORE_COMMENT = re.compile(rf"(?![ \t]*#)(?:[^;/\"']+|{_QUOTED}|/(?!/)|[\"'])*|")


def strip_comment(line: str) -> str:
    """Cut a `;`, `//` or leading `#` comment off a line."""
    found = _BEFORE_COMMENT.match(line)
    assert found
    return found[0]


class Source:
    """The text of one file. Lines are numbered from 1, and a byte order mark takes no column."""

    def __init__(self, text: str, path: str) -> None:
        self.path = path
        self.text = text.removeprefix(BOM)
        self.continued: set[int] = set()  # the lines that begin inside a block comment
        self.unclosed_comment: int | None = None
        self.code = self._blank_block_comments() if "/*" in self.text else self.lines

    @cached_property
    def lines(self) -> list[str]:
        """The lines as written, without their ends."""
        return NEWLINE.split(self.text)

    @cached_property
    def newline(self) -> str:
        """The line end that this file uses."""
        found = NEWLINE.search(self.text)
        return found[0] if found else "\n"

    def _blank_block_comments(self) -> list[str]:
        pieces: list[str] = []
        done, line = 0, 1
        for found in _BLOCK_COMMENT.finditer(self.text):
            if comment := found[1]:
                before = self.text[done : found.start()]
                line += len(NEWLINE.findall(before))
                if not comment[2:].endswith("*/"):
                    self.unclosed_comment = line
                spanned = len(NEWLINE.findall(comment))
                self.continued.update(range(line + 1, line + spanned + 1))
                line += spanned
                pieces += before, re.sub(r"[^\r\n]", " ", comment)
                done = found.end()
        return NEWLINE.split("".join(pieces) + self.text[done:])


class Origin(NamedTuple):
    """A line of a file, and the macro call or include that brought it in."""

    source: Source
    line: int
    parent: Origin | None = None


class Problem(NamedTuple):
    """Something wrong with the text, under the code of the rule that reports it."""

    code: str
    message: str
    origin: Origin
    operand: tuple[Statement, int | None] | None = None  # an instruction, and its item at fault
    earlier: Origin | None = None
