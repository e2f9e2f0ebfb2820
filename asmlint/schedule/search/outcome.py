"""What a search did, and the words for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from asmlint.schedule.notes import Note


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
        return f"{result}; no order takes under {self.bound:,}, because of {self.limit}{ending}"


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
            yield from loop.notes
