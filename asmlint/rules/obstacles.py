"""What forbids an edit: lengths that the code relies on, and names that a macro would replace."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from asmlint.program.distances import built_in_stretches
from asmlint.program.kernels import Program
from asmlint.program.places import Place
from asmlint.syntax.source import LABEL, Origin, Source, strip_comment

_DIRECTIVE = re.compile(rf"(?:{LABEL.pattern})*\s*(?P<name>\.\w+)(?P<rest>.*)")
_OPENERS = (".macro", ".rept", ".rep", ".irp", ".irpc")
_CLOSERS = (".endm", ".endmacro", ".endr")
_WORD = re.compile(r"[\w.$]+")
_FAR = 0x7000  # dwords of room, above which a branch is too short for fixes to use them up


def _directives(source: Source) -> Iterable[tuple[int, str, list[str]]]:
    """Yield the line and name of each directive, with the headers of the bodies around it."""
    headers: list[str] = []
    for number, line in enumerate(source.code, 1):
        if "." in line and (found := _DIRECTIVE.match(strip_comment(line))):
            name = found["name"].lower()
            if name in _OPENERS:
                headers = [*headers, found["rest"]]
            elif name in _CLOSERS:
                headers = headers[:-1]
            yield number, name, headers


class Obstacles:
    """Says which edits would break a program."""

    def __init__(self, program: Program) -> None:
        self._code, self._jumps = program.code, program.jumps
        self._granted: dict[int, int] = {}  # dwords, by the instruction that they go before

    @cached_property
    def _rigid(self) -> list[tuple[int, int]]:
        """The stretches of a fixed length. What comes before one changes the padding in it."""
        code = self._code
        return [
            (-1 if code.is_padded_between(first, last) else first, last)
            for first, last in self._jumps.rigid | built_in_stretches(code, self._jumps)
        ]

    @cached_property
    def _sources(self) -> set[Source]:
        unit = self._code.unit
        bodies = (line.source for macro in unit.macros.values() for line in macro.body[:1])
        return {unit.source, *bodies, *(origin.source for origin in self._code.origins)}

    def _uses(self, directive: str) -> list[tuple[Source, int, list[str]]]:
        return [
            (source, number, headers)
            for source in self._sources
            if directive in source.text.lower()
            for number, name, headers in _directives(source)
            if name == directive
        ]

    @cached_property
    def _last_org(self) -> int:
        """The line of the file above which an `.org` may fix the size of the code."""
        main = self._code.unit.source
        lines = (
            number if source is main and not headers else len(main.lines) + 1
            for source, number, headers in self._uses(".org")
        )
        return max(lines, default=0)

    def is_fixed(self, places: Sequence[Place]) -> bool:
        """Say whether the code relies on nothing being inserted at one of some places."""
        gaps = [place.at + place.below for place in places]
        lines = (self._code.origins[place.at].chain()[-1].line for place in places)
        return any(first < gap <= last for first, last in self._rigid for gap in gaps) or (
            self._last_org > 0 and min(lines) < self._last_org
        )

    @cached_property
    def _room(self) -> dict[tuple[int, int], int]:
        """The dwords by which each long branch can still grow, whatever its padding becomes."""
        room: dict[tuple[int, int], int] = {}
        for branch, (target, offset) in self._jumps.offsets.items():
            low, high = min(branch, target), max(branch, target)
            left = 0x7FFF - max(offset, ~offset) - self._code.most_padding(low, high) // 4
            if left < _FAR:
                # Only a backward branch passes over what goes before its target.
                room[low - (target <= branch), high] = left
        return room

    def claim_room(self, places: Sequence[Place], count: int) -> bool:
        """Set dwords aside at some places, if every branch still reaches with all such claims."""
        gaps = {place.at + place.below for place in places}
        more = {gap: max(count - self._granted.get(gap, 0), 0) for gap in gaps}
        left = {
            (low, high): room - sum(added for gap, added in more.items() if low < gap <= high)
            for (low, high), room in self._room.items()
            if min(gaps) <= high
        }
        if min(left.values(), default=0) < 0:
            return False
        self._room.update(left)
        self._granted |= {gap: count for gap, added in more.items() if added}
        return True

    @cached_property
    def _alternate(self) -> bool:
        """Whether `.altmacro` may be in force. An included file may hold nothing else."""
        return bool(self._uses(".altmacro") or self._uses(".include"))

    @cached_property
    def _bodies(self) -> list[tuple[int, str, list[str]]]:
        return list(_directives(self._code.unit.source))

    def is_captured(self, origin: Origin, text: str) -> bool:
        """Say whether `.altmacro` would take a word of a new line for a parameter."""
        if origin.parent is None or not self._alternate:
            return False
        above = (headers for number, _, headers in reversed(self._bodies) if number < origin.line)
        names = {word for header in next(above, ()) for word in _WORD.findall(header)}
        return any(word in names for word in _WORD.findall(text) if not word.isdigit())
