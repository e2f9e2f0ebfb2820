"""`.if` and its kin."""

from __future__ import annotations

import operator
import re
from dataclasses import dataclass

from asmlint.syntax.builder import Builder
from asmlint.syntax.source import Origin
from asmlint.syntax.values import ParseError

_AGAINST_ZERO = {
    ".if": operator.ne,
    ".elseif": operator.ne,
    ".ifne": operator.ne,
    ".ifeq": operator.eq,
    ".ifge": operator.ge,
    ".ifgt": operator.gt,
    ".ifle": operator.le,
    ".iflt": operator.lt,
}
_NEGATED = {".ifnb": ".ifb", ".ifnc": ".ifc", ".ifnes": ".ifeqs", ".ifndef": ".ifdef"}
_NEGATED[".ifnotdef"] = ".ifdef"
DIRECTIVES = frozenset((*_AGAINST_ZERO, *_NEGATED, *_NEGATED.values(), ".else", ".endif"))
_STRINGS = re.compile(r'("(?:\\.|[^\\"])*")\s*,\s*("(?:\\.|[^\\"])*")')


@dataclass(slots=True)
class _Open:
    origin: Origin
    settled: bool  # no later arm can be chosen
    reading: bool = False
    had_else: bool = False


class Conditions:
    """The conditionals that are open."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self.open: list[_Open] = []

    @property
    def skipping(self) -> bool:
        """Whether lines are being passed over."""
        return bool(self.open) and not self.open[-1].reading

    def run(self, directive: str, text: str, origin: Origin) -> None:
        """Carry out a conditional directive. If its test fails to evaluate, no arm is read."""
        if directive.startswith(".if"):
            self.open.append(_Open(origin, settled=self.skipping))
        elif not self.open or (self.open[-1].had_else and directive != ".endif"):
            raise ParseError(f"this `{directive}` has no `.if` to belong to")
        if directive == ".endif":
            self.open.pop()
            return
        current = self.open[-1]
        current.reading, current.had_else = False, directive == ".else"
        if not current.settled:
            current.settled = True
            current.settled = current.reading = current.had_else or self._holds(directive, text)

    def _holds(self, directive: str, text: str) -> bool:
        if directive in _AGAINST_ZERO:
            return bool(_AGAINST_ZERO[directive](self._builder.integer(text), 0))
        if directive in _NEGATED:
            return not self._holds(_NEGATED[directive], text)
        if directive == ".ifb":
            return not text
        if directive == ".ifdef":
            if not re.fullmatch(r'[\w.$@?]+|"[^"]+"', text):
                raise ParseError("expected the name of a symbol")
            return self._builder.is_defined(text.strip('"'))
        if directive == ".ifc":
            first, comma, second = text.partition(",")
            if not comma:
                raise ParseError("expected two texts with a comma between them")
            return first.strip() == second.strip()
        if not (strings := _STRINGS.fullmatch(text)):
            raise ParseError("expected two quoted strings with a comma between them")
        return strings[1] == strings[2]
