"""What a search did, and the words for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from asmlint.rules.wording import some
from asmlint.schedule.pieces import Boundary

_MOST_LINES = 6
_EXPAND = "`asmlint expand` writes macros, repetitions and symbols out, and its output can be searched"


class Note(NamedTuple):
    """Why something could not move, or a result was not used."""

    line: int  # of the text that was given
    message: str


@dataclass(frozen=True)
class SearchedLoop:
    """One loop, with the modelled cycles of a trip."""

    kernel: str
    line: int  # of its first instruction, in the text that was given
    before: int
    after: int
    bound: int  # no order of the same instructions, between the same fences, takes less
    limit: str  # what sets that bound
    work: int  # of the budget
    timed_out: bool  # if so, another run may give another result
    notes: tuple[Note, ...]

    @property
    def summary(self) -> str:
        """One sentence."""
        if self.after < self.before:
            share = 1 - self.after / self.before
            result = f"{self.before:,} -> {self.after:,} modelled cycles a trip (-{share:.1%})"
        else:
            result = f"left as it is, at {self.before:,} modelled cycles a trip"
        ending = "; the time limit cut the search short" * self.timed_out
        return f"{result}; {self.limit} takes {self.bound:,}{ending}"


@dataclass(frozen=True)
class SearchResult:
    """The new text, which is the old one if nothing was gained."""

    text: str
    loops: tuple[SearchedLoop, ...]
    notes: tuple[Note, ...] = ()  # of kernels in which no loop was searched

    def messages(self) -> Iterator[Note]:
        """Yield all that there is to tell."""
        yield from self.notes
        for loop in self.loops:
            yield Note(loop.line, f"loop{f' of {loop.kernel}' * bool(loop.kernel)}: {loop.summary}")
            yield from (Note(note.line, f"note: {note.message}") for note in loop.notes)


def fence_notes(fences: Iterable[Boundary]) -> Iterator[Note]:
    """Yield one note for each reason why some lines stay where they are."""
    lines: dict[str, list[int]] = defaultdict(list)
    for fence in fences:
        lines[fence.reason].append(fence.line)
    for reason, (first, *rest) in lines.items():
        message = f"nothing passes this line, which {reason}"
        if rest:
            message += f"; likewise {'lines' if rest[1:] else 'line'} {some(map(str, rest), _MOST_LINES)}"
        is_unexpanded = any(word in reason for word in ("macro", "not assembled", "computed"))
        yield Note(first, f"{message}. {_EXPAND}" if is_unexpanded else message)
