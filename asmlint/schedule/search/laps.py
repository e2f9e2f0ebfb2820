"""Time an order of a trip in the steady state."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from asmlint.schedule.search.cursor import Cursor
from asmlint.schedule.search.trips import Slot

SPACING = 8  # slots from one saved cursor to the next
_MOST_TRIPS = 5


@dataclass(eq=False)
class Lap:
    """An order with the cycles of a trip."""

    order: list[Slot]
    cycles: int
    entry: Cursor  # at the top of the loop, in the steady state


def lap_of(order: list[Slot], entry: Cursor, hopeless: float = float("inf")) -> Lap:
    """Go round until the state recurs, or until a trip takes more than `hopeless`."""
    cursor, times = entry.copy(), list[int]()
    seen: dict[Hashable, int] = {}
    for number in range(_MOST_TRIPS):
        if (first := seen.setdefault(cursor.clock.outlook(), number)) < number:
            return Lap(order, max(times[first:]), cursor)
        start = cursor.clock.now
        cursor.run_all(order)
        times.append(cursor.clock.now - start)
        if times[-1] > hopeless:
            return Lap(order, times[-1], cursor)
    return Lap(order, max(times[-2:]), cursor)


class Trace:
    """A lap in detail, from which a changed order can be run on at any place."""

    def __init__(self, lap: Lap) -> None:
        cursor = lap.entry.copy()
        self.cursors: list[Cursor] = []  # above every `SPACING`th slot
        self.times = [cursor.clock.now]  # above each slot, and at the end
        for place, slot in enumerate(lap.order):
            if place % SPACING == 0:
                self.cursors.append(cursor.copy())
            cursor.run(slot)
            self.times.append(cursor.clock.now)
