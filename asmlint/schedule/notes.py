"""Tell the user what keeps lines where they are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from asmlint.rules.wording import some
from asmlint.schedule.pieces import Boundary

_MOST_LINES = 6
_EXPAND = "`asmlint expand` writes such lines out, and its output can be scheduled"
_WRITTEN_OUT = ("macro", "repetition", "symbols")  # words of the reasons that it takes away


class Note(NamedTuple):
    """Why something could not move, or a result was not used."""

    line: int  # of the text that was given
    message: str


def fence_notes(fences: Iterable[Boundary]) -> Iterator[Note]:
    """Yield one note for each reason why some lines stay where they are."""
    lines: dict[str, list[int]] = defaultdict(list)
    for fence in fences:
        lines[fence.reason].append(fence.line)
    for reason, (first, *rest) in lines.items():
        message = f"note: nothing passes this line, which {reason}"
        if rest:
            others = some(map(str, rest), _MOST_LINES)
            message += f"; likewise {'lines' if rest[1:] else 'line'} {others}"
        is_unexpanded = any(word in reason for word in _WRITTEN_OUT)
        yield Note(first, f"{message}. {_EXPAND}" if is_unexpanded else message)
