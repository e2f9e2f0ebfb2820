"""The wait scoreboard: which operations are in flight, and which of them a wait ends.

This is the one model of the counters, like LLVM's `WaitcntBrackets`. `registers.py` adds the
registers that each operation holds, the timeline adds when each ends, and the scheduler asks it
what a wait must count in a new order.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from typing import Generic, TypeVar

from asmlint.isa.counters import Counter, WaitEvent

Key = TypeVar("Key", bound=Hashable)  # whatever the user knows an operation by


class Scoreboard(Generic[Key]):
    """The counters at one place of a path.

    Each wait event has a clock, which an operation of an ordered event advances. An operation's
    *age* is the number of younger ones: the clock, less the time at which it was issued.
    """

    def __init__(self, ages: Mapping[WaitEvent, Mapping[Key, int]]) -> None:
        self.clocks: dict[WaitEvent, int] = defaultdict(int)
        self.issued: dict[WaitEvent, dict[Key, int]] = defaultdict(dict)
        for event, own in ages.items():
            self.issued[event] = {key: -age for key, age in own.items()}

    def copy(self) -> Scoreboard[Key]:
        """Return a scoreboard that goes on separately from here."""
        other = copy(self)
        other.clocks = self.clocks.copy()
        other.issued = defaultdict(dict, {event: own.copy() for event, own in self.issued.items()})
        return other

    def issue(self, key: Key, events: Iterable[WaitEvent]) -> None:
        """Add an operation."""
        for event in events:
            self.clocks[event] += event.ordered
            self.issued[event][key] = self.clocks[event]

    def overtake(self, events: Iterable[WaitEvent]) -> None:
        """Count an operation without following it, which ages those in flight."""
        for event in events:
            self.clocks[event] += event.ordered

    def age(self, event: WaitEvent, key: Key) -> int:
        """Return how many operations were issued after one: the largest count that ends it."""
        return self.clocks[event] - self.issued[event][key]

    def ended_by(self, event: WaitEvent, count: int) -> list[Key]:
        """Return the operations of an event that a wait for some count would end."""
        youngest = self.clocks[event] - count
        return [key for key, time in self.issued[event].items() if time <= youngest]

    def retire(self, counts: Mapping[Counter, int]) -> list[tuple[WaitEvent, list[Key]]]:
        """Carry out a wait, and return what it ends."""
        retired = []
        for event, own in self.issued.items():
            if own and event.counter in counts:
                ended = self.ended_by(event, counts[event.counter])
                for key in ended:
                    del own[key]
                retired.append((event, ended))
        return retired
