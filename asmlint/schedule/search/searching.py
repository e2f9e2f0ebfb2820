"""Spend a budget on one loop: list scheduling under many recipes, then local improvement."""

from __future__ import annotations

from random import Random

from asmlint.schedule.search.budget import Budget
from asmlint.schedule.search.laps import Lap, lap_of
from asmlint.schedule.search.listing import FIRST_RECIPES, Recipe, list_schedule, priorities
from asmlint.schedule.search.polishing import Polisher
from asmlint.schedule.search.trips import Region, Trip
from asmlint.schedule.search.weights import Weights

_LISTING_SHARE = 0.45
_PATIENCE = 3  # tries without a gain, for each slot of the loop


class Search:
    """The best order of a trip so far."""

    def __init__(self, trip: Trip, weights: Weights, start: Lap, seed: int) -> None:
        self._trip, self._weights, self._random = trip, weights, Random(seed)
        self.best = start
        self.finalists = [start]  # each order that was the best, and each that a recipe gave

    def run(self, budget: Budget, floor: int) -> None:
        """Go on until the budget is spent, nothing more is found, or the floor is reached."""
        self._list(budget, floor)
        polisher, lap, idle = Polisher(self._trip, self._weights, self._random), self.best, 0
        while budget.lasts() and self.best.cycles > floor and idle < _PATIENCE * len(lap.order):
            lap, idle = polisher.round(lap), idle + 1
            if lap.cycles < self.best.cycles:  # so a change that led nowhere is not kept
                self.best, idle = lap, 0
                self.finalists.append(lap)

    def _list(self, budget: Budget, floor: int) -> None:
        regions, random = self._trip.regions, self._random
        leader: tuple[Recipe, Lap] | None = None  # it may be slower than the order as written
        number = idle = 0
        while budget.lasts(_LISTING_SHARE) and self.best.cycles > floor:
            if leader is None or number < len(FIRST_RECIPES):
                recipe, chosen, base = FIRST_RECIPES[number], regions, self.best
            else:
                recipe = leader[0].varied(random)
                base = self.best if random.random() < 0.6 else leader[1]
                chosen = [one for one in regions if random.random() < 0.6] or regions
            lap = self._listed(base, recipe, chosen)
            number, idle = number + 1, idle + 1
            self.finalists.append(lap)
            if leader is None or lap.cycles <= leader[1].cycles:
                leader = recipe, lap
            if lap.cycles < self.best.cycles:
                self.best, idle = lap, 0
            if idle > _PATIENCE * len(lap.order):
                return

    def _listed(self, base: Lap, recipe: Recipe, regions: list[Region]) -> Lap:
        order, cursor, done = base.order.copy(), base.entry.copy(), 0
        for region in regions:
            start, stop = region.places.start, region.places.stop
            cursor.run_all(order[done:start])
            slots = order[start:stop]
            priority = priorities(slots, self._weights, recipe, self._random)
            order[start:stop] = list_schedule(slots, cursor, self._weights, priority, recipe.stall)
            done = stop
        cursor.run_all(order[done:])
        return lap_of(order, cursor, hopeless=1.1 * base.cycles)
