"""The one lexer of lines: it cuts a line into its labels, its first word and the rest.

The operands in the rest are the grammar's. The reader uses this on the lines that it assembles, and
fixes and the editor on lines as they are written, where a macro's parameters are still in place.
"""

from __future__ import annotations

import re
from typing import NamedTuple

# An escaped quote opens no string, or each one after an unclosed quote would be tried to the end.
QUOTED = r"""(?<!\\)"(?:\\.|[^\\"\r\n])*"|'(?:\\.|[^\\'\r\n])'"""
NAME = re.compile(r"(?:[A-Za-z_$]|\.(?=[A-Za-z_.$]))[\w.$?]*", re.ASCII)
# In a macro's body, a word can be pasted together from parameters.
WORD = r"(?:[\w.$?]|\\\(\)|\\[@+]|\\(?=[\w.$]))+"
SETTERS = frozenset((".set", ".equ", ".equiv"))

_HASH = re.compile(r"[ \t]*#")  # after a label, that starts a comment too
_BEFORE_COMMENT = re.compile(rf"(?![ \t]*#)(?:[^;/\"']+|{QUOTED}|/(?!/)|[\"'])*|")


class Token(NamedTuple):
    """Some text, and its offset in the line."""

    text: str
    start: int

    @property
    def end(self) -> int:
        """The offset just past it."""
        return self.start + len(self.text)


class LineParts(NamedTuple):
    """The parts of a line. Any of them may be empty."""

    text: str  # without the comment
    labels: list[Token]
    start: int  # where what follows the labels starts
    head: Token  # a mnemonic, a directive, a macro, or the symbol of an assignment
    assigns: bool
    rest: int  # where what follows the head, or its `=`, starts

    @property
    def statement(self) -> str:
        """What follows the labels, without blanks around it."""
        return self.text[self.start :].strip()


def _patterns(label: str, word: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A label may also be in quotes, or be a `<symbol>` of llvm-objdump's."""
    labels = rf'\s*(?:({label})|"([^"]+)"|(?:[0-9a-fA-F]+\s+)?<([^>]+)>)\s*:(?!:)'
    return re.compile(labels), re.compile(rf"\s*({word})?\s*(=(?!=))?")


_SUBSTITUTED = _patterns(r"[\w.$@?]+", r"[\w.$][\w.$?]*")
_AS_WRITTEN = _patterns(WORD.replace("$?]", "$?@&]"), WORD)


def strip_comment(line: str) -> str:
    """Cut a `;`, `//` or leading `#` comment off a line."""
    found = _BEFORE_COMMENT.match(line)
    assert found
    return found[0]


def split_line(line: str, substituted: bool = False) -> LineParts:
    """Cut a line. This cannot fail. Once it is `substituted`, a backslash is no part of a word."""
    label_pattern, head_pattern = _SUBSTITUTED if substituted else _AS_WRITTEN
    text, labels, at = strip_comment(line), [], 0
    while ":" in text and (label := label_pattern.match(text, at)):
        group = label.lastindex or 1
        labels.append(Token(label[group], label.start(group)))
        at = label.end()
        text = text[:at] if _HASH.match(text, at) else text
    found = head_pattern.match(text, at)
    assert found
    head = Token(found[1], found.start(1)) if found[1] else Token("", found.end())
    return LineParts(text, labels, at, head, bool(found[1] and found[2]), found.end())
