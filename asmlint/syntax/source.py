"""Source text, and the place that a statement came from."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from asmlint.syntax.lexer import QUOTED, split_line, strip_comment
from asmlint.syntax.statements import Statement

BOM = "\ufeff"
NEWLINE = re.compile(r"\r\n|\r|\n")
# Group 1 opens a block comment. The rest is text in which `/*` opens none.
_OPENING = re.compile(rf"{QUOTED}|(?:;|//|(?<![^\r\n])[ \t]*#)[^\r\n]*|(/\*)")
_LABELS = r"(?:[\w.$]+:[ \t]*)"
_BEFORE_INSTRUCTION = re.compile(
    rf"[\r\n][ \t]*{_LABELS}*(?:[sv]|ds|flat|global|scratch|t?buffer|image|tensor)_\w", re.I
)
_BEFORE_STATEMENT = re.compile(
    rf"(?:\r\n|\r|\n)[ \t]*(?:{_LABELS}*(?:\.[a-z]|[a-z]+_\w|[\w.$]+[ \t]*=)"
    rf"|{_LABELS}+(?:[;\r\n]|//))|\Z",
    re.IGNORECASE,
)
_USUAL_BYTES = b"\t\r\n" + bytes(range(32, 127))
# What cannot be seen, or looks like a blank and is none to the assembler.
_ODD = re.compile(r"([^\S \t]|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b-\u200f\u2060\ufeff])")
_QUOTED_OR_ODD = re.compile(f"{QUOTED}|{_ODD.pattern}")
_REMARK = re.compile(
    r"(?:;|//|#|/\*)\s*asmlint:(.*?)(?:\s--(?:\s.*?)?)?(?=\*/|/\*|;|//|$)", re.IGNORECASE
)


class Remark(NamedTuple):
    """An `asmlint:` comment. What follows ` -- ` in it is the author's reason."""

    line: int
    found: re.Match[str]  # group 1 has the settings
    words: list[str]


class Overrun(NamedTuple):
    """A block comment that seems to lack its `*/`, and is closed by that of a later comment."""

    line: int
    last_line: int
    instructions: int  # that it hides


def _squeezed(settings: str) -> str:
    return re.sub(" ?([=,]) ?", r"\1", " ".join(settings.split()))


class Source:
    """The text of one file. Lines are numbered from 1, and a byte order mark takes no column."""

    def __init__(self, text: str, path: str) -> None:
        self.path = path
        self.text = text.removeprefix(BOM)
        self.continued: set[int] = set()  # the lines that begin inside a block comment
        self.unclosed_comments: list[int] = []  # the lines on which they open
        self.overruns: list[Overrun] = []
        self.via: Expansion | None = None  # the `#include` that brought in a header
        self.code = self._blank_block_comments() if "/*" in self.text else self.lines
        self.odd_characters: dict[int, str] = {}  # the first of each line; `code` has blanks
        if not self.text.isascii() or self.text.encode().translate(None, _USUAL_BYTES):
            self._blank_odd_characters()

    @cached_property
    def lines(self) -> list[str]:
        """The lines as written, without their ends."""
        lines = NEWLINE.split(self.text) if "\r" in self.text else self.text.split("\n")
        return list(map(dict[str, str]().setdefault, lines, lines))  # equal lines are one object

    @cached_property
    def newline(self) -> str:
        """The line end that this file uses."""
        found = NEWLINE.search(self.text)
        return found[0] if found else "\n"

    @cached_property
    def inline_assembly(self) -> set[int]:
        """The lines from each `;;#ASMSTART` to its `;;#ASMEND`, in a compiler's output."""
        found, inside = set(), False
        for number, text in enumerate(self.lines if "#ASMSTART" in self.text else (), 1):
            if inside or "#ASMSTART" in text:
                found.add(number)
                inside = "#ASMEND" not in text
        return found

    @cached_property
    def remarks(self) -> list[Remark]:
        """The `asmlint:` comments."""
        return [
            Remark(number, found, [w.rstrip(",") for w in _squeezed(found[1]).split()])
            for number, line in enumerate(self.lines if "asmlint:" in self.text.lower() else (), 1)
            if ":" in line and "asmlint:" in line.lower()
            for found in _REMARK.finditer(line)
            if not strip_comment(self.code[number - 1])[found.start() : found.start() + 1].strip()
        ]

    @cached_property
    def joined(self) -> list[str]:
        """`code`, with each statement that a block comment splits put on its first line."""
        lines = self.code.copy() if self.continued else self.code
        first = 0
        for number in sorted(self.continued):
            first = first if number - 1 in self.continued else number - 2
            if strip_comment(lines[number - 1]).strip():
                if split_line(lines[first]).statement:
                    lines[first], lines[number - 1] = f"{lines[first]} {lines[number - 1]}", ""
                else:
                    first = number - 1
        return lines

    def _blank_odd_characters(self) -> None:
        self.code = self.code.copy()
        for number, line in enumerate(self.code, 1):
            if _ODD.search(line):
                for found in _QUOTED_OR_ODD.finditer(strip_comment(line)):
                    if found[1]:
                        self.odd_characters.setdefault(number, found[1])
                        line = f"{line[: found.start()]} {line[found.end() :]}"
                self.code[number - 1] = line

    def _blank_block_comments(self) -> list[str]:
        """Return the lines with blanks for block comments, and note what is odd about those.

        One that is never closed is taken to end before the next line that looks like a statement,
        so that its prose causes no more findings and the code after it is still read.
        """
        text, last_closing = self.text, self.text.rfind("*/")
        pieces: list[str] = []
        at, done, line = 0, 0, 1
        while found := _OPENING.search(text, at):
            start, at = found.span()
            if not found[1]:
                continue
            line += len(NEWLINE.findall(text, done, start))
            if closed := at <= last_closing:
                at = text.index("*/", at) + 2
            else:
                self.unclosed_comments.append(line)
                at = next(_BEFORE_STATEMENT.finditer(text, at)).start()
            comment = text[start:at]
            last = line + len(NEWLINE.findall(comment))
            if closed and (hidden := _hidden_by_overrun(comment)):
                self.overruns.append(Overrun(line, last, hidden))
            self.continued.update(range(line + 1, last + 1))
            pieces += text[done:start], re.sub(r"[^\r\n]", " ", comment)
            done, line = at, last
        return NEWLINE.split("".join(pieces) + text[done:])


def _hidden_by_overrun(comment: str) -> int:
    """Count the instructions in a comment whose `*/` seems to be that of another comment.

    A `/*` alone on its line is how code is commented out on purpose.
    """
    inner = comment.rfind("/*", 2, -2)
    if inner < 0 or not NEWLINE.split(comment, 1)[0].strip("/* \t"):
        return 0
    return len(_BEFORE_INSTRUCTION.findall(comment, 0, inner))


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

    @property
    def outermost(self) -> Origin:
        """The line of the file being read through which this one came."""
        found = self
        while found.parent:
            found = found.parent.site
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
