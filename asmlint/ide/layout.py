"""Cut a line, as it is written, into its labels, its first word and the rest."""

from __future__ import annotations

import re
from typing import NamedTuple

from asmlint.syntax.source import strip_comment

# In a macro's body, a word can be made of parameters.
WORD = r"(?:[\w.$?]|\\\(\)|\\[@+]|\\(?=[\w.$]))+"
NAME = re.compile(r"(?:[A-Za-z_$]|\.(?=[A-Za-z_.$]))[\w.$?]*", re.ASCII)
SETTERS = frozenset((".set", ".equ", ".equiv"))

_LABEL = re.compile(rf'\s*(?:({WORD})|"([^"]+)"|(?:[0-9a-fA-F]+\s+)?<([^>]+)>)\s*:(?!:)')
_HEAD = re.compile(rf"\s*({WORD})?\s*(=(?!=))?")


class Piece(NamedTuple):
    """Some text, and its offset in the line."""

    text: str
    start: int

    @property
    def end(self) -> int:
        """The offset just past it."""
        return self.start + len(self.text)


class Layout(NamedTuple):
    """The parts of a line. Any of them may be empty."""

    text: str  # without the comment
    labels: list[Piece]
    head: Piece  # a mnemonic, a directive, a macro, or the symbol of an assignment
    assigns: bool
    rest: int  # where what follows the head, or its `=`, starts


def lay_out(line: str) -> Layout:
    """Cut a line. This cannot fail."""
    text, labels, at = strip_comment(line), [], 0
    while ":" in text and (label := _LABEL.match(text, at)):
        group = label.lastindex or 1
        labels.append(Piece(label[group], label.start(group)))
        at = label.end()
    found = _HEAD.match(text, at)
    assert found
    head = Piece(found[1], found.start(1)) if found[1] else Piece("", found.end())
    return Layout(text, labels, head, bool(found[1] and found[2]), found.end())
