"""What stands before a cursor on its line."""

from __future__ import annotations

import re
from typing import NamedTuple

from asmlint.syntax.lexer import LineParts, Token, split_line, strip_comment
from asmlint.syntax.source import Source

_STRING = re.compile(r""""(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])'""")
_WORD_BACKWARDS = re.compile(r"[\w.$]*\\?")


class Typed(NamedTuple):
    """A line up to a cursor."""

    parts: LineParts
    word: Token  # the part of a word before the cursor, with its backslash if it is a parameter
    in_string: bool

    @property
    def in_head(self) -> bool:
        """Whether the cursor is where a statement's first word goes."""
        return not self.parts.assigns and self.parts.head.end == self.word.end

    @property
    def operands(self) -> str:
        """What follows the first word."""
        return self.parts.text[self.parts.rest :]


def typed_before(source: Source, line: int, column: int) -> Typed | None:
    """Return what is before a cursor, or None if it is in a comment."""
    if not 1 <= line <= len(source.code):
        return None
    text, written = source.code[line - 1][: column - 1], source.lines[line - 1][: column - 1]
    after_close = written.rstrip().endswith("*/")
    blanked = len(text.rstrip()) < len(written.rstrip())
    if strip_comment(text) != text or (not after_close and blanked):
        return None
    if line in source.continued and "*/" not in written:
        return None
    found = _WORD_BACKWARDS.match(text[::-1])
    assert found
    start = len(text) - found.end()
    return Typed(split_line(text), Token(text[start:], start), '"' in _STRING.sub("", text))
