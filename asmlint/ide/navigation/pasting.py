"""Names that macros paste together, such as `label_\\n`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from asmlint.ide.index import DirectiveBlock, Index
from asmlint.ide.scope import Scope, owner
from asmlint.rules.findings import Span
from asmlint.syntax.lexer import Token

_HOLE = re.compile(r"\\(\(\)|[@+]|[\w.$]+)")
_WHOLE = re.compile(r"(?:\\\(\))*\\(?:[@+]|[\w.$]+)(?:\\\(\)(?:\.kd)?)*")
_ANYTHING = r"[\w.$?]*"
_LONGEST = 6  # holes; with more, matching could take very long


class Pasted(NamedTuple):
    """A word that is made of parameters and other text."""

    file: Index
    line: int
    token: Token
    defines: bool

    @property
    def span(self) -> Span:
        """Where it stands."""
        return self.file.span(self.line, self.token)


class Pastes:
    """The pasted words of a scope, in every branch."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.words = [word for index in scope.files for word in self._words(index)]

    def making(self, name: str, certainly: bool) -> list[Pasted]:
        """Return the words that can give a name: `certainly` with arguments that are written."""
        return [
            word
            for word in self.words
            if word.token.text.count("\\") - word.token.text.count("\\()") <= _LONGEST
            and all(text in name for text in _HOLE.split(word.token.text)[::2])
            and re.fullmatch(self._pattern(word, certainly), name)
        ]

    def using(self, name: str) -> list[Pasted]:
        """Return the words that a name is pasted into, after being given as an argument."""
        return [
            word
            for word in self.words
            if any(
                name in self._values(word.file, word.line, hole, set())
                for hole in _HOLE.findall(word.token.text)
            )
        ]

    def _words(self, index: Index) -> Iterator[Pasted]:
        defined = {(line, name) for _, name, line in index.definitions if "\\" in name.text}
        for line in index.lines_with("\\"):
            for token, _ in self._scope.words(index, line):
                if "\\" in token.text and not _WHOLE.fullmatch(token.text):
                    yield Pasted(index, line, token, (line, token) in defined)

    def _pattern(self, word: Pasted, certainly: bool) -> str:
        parts = _HOLE.split(word.token.text)
        parts[::2] = map(re.escape, parts[::2])
        parts[1::2] = (self._hole(word, hole, certainly) for hole in parts[1::2])
        return "".join(parts)

    def _hole(self, word: Pasted, hole: str, certainly: bool) -> str:
        if hole == "()":
            return ""
        if hole in "@+":
            return r"\d+"
        values = self._values(word.file, word.line, hole, set())
        if not certainly and (not values or any("\\" in one or "%" in one for one in values)):
            return _ANYTHING
        return f"(?:{'|'.join(map(re.escape, values))})" if values else "(?!)"

    def _values(
        self, index: Index, line: int, name: str, seen: set[tuple[DirectiveBlock, str]]
    ) -> set[str]:
        """Return what a parameter is given, through any number of macros that hand it on."""
        block = owner(index, line, name)
        if block is None or (block, name) in seen:
            return set()
        seen.add((block, name))
        values: set[str] = set()
        for caller, at, text in self._scope.arguments(index, block).get(name, ()):
            handed_on = _HOLE.fullmatch(text)
            if handed_on and handed_on[1] not in "@+":
                values |= self._values(caller, at, handed_on[1], seen)
            else:
                values.add(text)
        return values
