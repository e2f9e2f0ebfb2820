"""Source text, and the place that a statement came from."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from asmlint.syntax.statements import Statement

BOM = "\ufeff"
NEWLINE = re.compile(r"\r\n|\r|\n")
LABEL = re.compile(r'\s*([\w.$@?]+|"[^"]+")\s*:(?!:)')
_QUOTED = r""""(?:\\.|[^\\"\r\n])*"|'(?:\\.|[^\\'\r\n])'"""
_BLOCK_COMMENT = re.compile(
    rf"{_QUOTED}|(?:;|//|^[ \t]*#)[^\r\n]*|(/\*(?s:.*?)(?:\*/|\Z))", re.MULTILINE
)
_BEFORE_COMMENT = re.compile(rf"(?![ \t]*#)(?:[^;/\"']+|{_QUOTED}|/(?!/)|[\"'])*|")
_REMARK = re.compile(
    r"(?:;|//|#|/\*)\s*asmlint:(.*?)(?:\s--(?:\s.*?)?)?(?=\*/|/\*|;|//|$)", re.IGNORECASE
)


class Remark(NamedTuple):
    """An `asmlint:` comment. What follows ` -- ` in it is the author's reason."""

    line: int
    found: re.Match[str]  # group 1 has the settings
    words: list[str]


def strip_comment(line: str) -> str:
    """Cut a `;`, `//` or leading `#` comment off a line."""
    found = _BEFORE_COMMENT.match(line)
    assert found
    return found[0]


def _squeezed(settings: str) -> str:
    return re.sub(r"\s*([=,])\s*", r"\1", settings)


class Source:
    """The text of one file. Lines are numbered from 1, and a byte order mark takes no column."""

    def __init__(self, text: str, path: str) -> None:
        self.path = path
        self.text = text.removeprefix(BOM)
        self.continued: set[int] = set()  # the lines that begin inside a block comment
        self.unclosed_comment: int | None = None
        self.via: Expansion | None = None  # the `#include` that brought in a header
        self.code = self._blank_block_comments() if "/*" in self.text else self.lines

    @cached_property
    def lines(self) -> list[str]:
        """The lines as written, without their ends."""
        return NEWLINE.split(self.text) if "\r" in self.text else self.text.split("\n")

    @cached_property
    def newline(self) -> str:
        """The line end that this file uses."""
        found = NEWLINE.search(self.text)
        return found[0] if found else "\n"

    @cached_property
    def remarks(self) -> list[Remark]:
        """The `asmlint:` comments."""
        return [
            Remark(number, found, [w.rstrip(",") for w in _squeezed(found[1]).split()])
            for number, line in enumerate(self.lines if "asmlint:" in self.text.lower() else (), 1)
            if ":" in line and "asmlint:" in line.lower()
            for found in _REMARK.finditer(line)
        ]

    @cached_property
    def joined(self) -> list[str]:
        """`code`, with each statement that a block comment splits put on its first line."""
        lines = self.code.copy() if self.continued else self.code
        first = 0
        for number in sorted(self.continued):
            first = first if number - 1 in self.continued else number - 2
            if strip_comment(lines[number - 1]).strip():
                if LABEL.sub("", lines[first]).strip():
                    lines[first], lines[number - 1] = f"{lines[first]} {lines[number - 1]}", ""
                else:
                    first = number - 1
        return lines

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


class Line(NamedTuple):
    """A line to be read, which substitution may have changed from what its file says."""

    source: Source
    number: int
    text: str


@dataclass(eq=False, slots=True)
class Expansion:
    """One call of a macro, one whole repetition or one include."""

    site: Origin
    kind: Literal["macro", "repetition", "include"]
    name: str
    depth: int = field(init=False)  # it and those around it
    includes: int = field(init=False)  # how many of them are includes

    def __post_init__(self) -> None:
        outer = self.site.parent
        self.depth = 1 + (outer.depth if outer else 0)
        self.includes = (self.kind == "include") + (outer.includes if outer else 0)


class Origin(NamedTuple):
    """A line of a file, and the macro call or include that brought it in."""

    source: Source
    line: int
    parent: Expansion | None = None

    def expansions(self) -> list[Expansion]:
        """Return the expansions that this line is in, the innermost first."""
        found, parent = [], self.parent
        while parent:
            found.append(parent)
            parent = parent.site.parent
        return found

    def chain(self) -> list[Origin]:
        """Return this line, the one that brought it in, and so on out to the file being read."""
        return [self, *(expansion.site for expansion in self.expansions())]


class Problem(NamedTuple):
    """Something wrong with the text, under the code of the rule that reports it."""

    code: str
    message: str
    origin: Origin
    operand: tuple[Statement, int | None] | None = None  # an instruction, and its item at fault
    earlier: Origin | None = None
