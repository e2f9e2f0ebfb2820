"""List scheduling with look-ahead: each candidate is tried in the model before one is taken."""

from __future__ import annotations

from bisect import insort
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from asmlint.schedule.search.cursor import Cursor, Move
from asmlint.schedule.search.trips import Slot
from asmlint.schedule.search.weights import UNITS, Weights

_SEEN, _TRIED = 12, 2  # of the ready slots of each unit, at one step


class Recipe(NamedTuple):
    """A priority function. A slot's priority is the longest way from it to the region's end."""

    stall: float = 4.0  # how many cycles of priority one cycle of stall outweighs
    queueing: float = 1.0  # how far the way also goes through later users of the slot's unit
    tail: float = 0.0  # how far an operation's latency counts if nothing in the region waits for it
    inertia: float = 0.0  # how far the slot's place in the order so far counts
    noise: float = 0.0  # in cycles
    biases: tuple[float, ...] = (0.0,) * len(UNITS)  # in cycles

    def varied(self, random: Random) -> Recipe:
        """Return a recipe that differs in a few of its figures."""

        def pick(old: float, *choices: float) -> float:
            return choices[int(random.random() * len(choices))] if random.random() < 0.3 else old

        return Recipe(
            pick(self.stall, 1, 2, 4, 8, 16, 64, 1000),
            pick(self.queueing, 0, 0.5, 1, 1),
            pick(self.tail, 0, 0.25, 0.5, 1),
            pick(self.inertia, 0, 0, 0.25, 1, 4),
            pick(self.noise, 0, 0, 4, 16),
            tuple(pick(old, old, 0, 0, -64, -16, 16, 64, 256) for old in self.biases),
        )


FIRST_RECIPES = (
    Recipe(),
    Recipe(stall=1000, tail=1),
    Recipe(stall=16, queueing=0, tail=0.5),
    Recipe(stall=1, tail=1),
    Recipe(stall=16, inertia=4),
    Recipe(stall=1000, biases=(256.0, *Recipe().biases[1:])),
)


def priorities(
    order: Sequence[Slot], weights: Weights, recipe: Recipe, random: Random
) -> dict[Slot, float]:
    """Return the priority of each slot of a region, given the best order so far."""
    heights: dict[Slot, float] = {}
    next_user: dict[str, float] = {}
    found, left = {}, 0
    biases = dict(zip(UNITS, recipe.biases, strict=True))
    for slot in reversed(order):
        unit, issue, busy, latency, _ = weights.of[slot]
        height = max(issue, recipe.tail * latency)
        for later, delay in weights.delays[slot]:
            height = max(height, delay + heights[later])
        queued = busy + next_user.get(unit, 0)
        height += recipe.queueing * max(queued - height, 0)
        heights[slot] = next_user[unit] = height
        left += issue
        found[slot] = height + recipe.inertia * left + biases[unit] + recipe.noise * random.random()
    return found


def list_schedule(
    order: Sequence[Slot],
    cursor: Cursor,
    weights: Weights,
    priority: Mapping[Slot, float],
    stall_weight: float,
) -> list[Slot]:
    """Return a region's slots in a new order, and leave the cursor after them."""
    rank = {slot: (-priority[slot], place) for place, slot in enumerate(order)}
    missing = {slot: len(slot.before) for slot in order}
    ready: dict[str, list[Slot]] = {unit: [] for unit in UNITS}
    for slot in sorted((slot for slot in order if not slot.before), key=rank.__getitem__):
        ready[weights.of[slot].unit].append(slot)
    earliest = dict.fromkeys(order, 0)  # as its last attempt showed
    result: list[Slot] = []
    while len(result) < len(order):
        now = cursor.clock.now
        hopes = sorted(
            (stall_weight * max(earliest[slot] - now, 0) - priority[slot], rank[slot][1], unit)
            for unit, slots in ready.items()
            for slot in slots[:_SEEN]
        )
        best: tuple[float, Slot, Move] | None = None
        tried = dict.fromkeys(UNITS, 0)
        for hope, place, unit in hopes:
            if best and hope >= best[0]:
                break
            if tried[unit] < _TRIED:
                tried[unit] += 1
                slot = order[place]
                move = cursor.attempt(slot)
                earliest[slot] = (
                    move.clock.now - weights.of[slot].issue - weights.wait * bool(move.counts)
                )
                cost = stall_weight * max(earliest[slot] - now, 0) - priority[slot]
                if not best or cost < best[0]:
                    best = cost, slot, move
        assert best
        _, slot, move = best
        cursor.accept(slot, move)
        result.append(slot)
        ready[weights.of[slot].unit].remove(slot)
        for later in slot.after:
            missing[later] -= 1
            if not missing[later]:
                insort(ready[weights.of[later].unit], later, key=rank.__getitem__)
    return result
