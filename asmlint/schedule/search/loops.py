"""Search one loop, and return the rewrites that it would take."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from asmlint.analysis.timing.simulator import Scenario, WaveSimulator
from asmlint.analysis.timing.timeline import Loop
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.schedule.clock import Clock, Lockstep, busiest_unit, shared_cycles
from asmlint.schedule.graph.accesses import MemoryOrder, is_access
from asmlint.schedule.graph.memory import Overlaps, touches_lds
from asmlint.schedule.hazards import HazardModel
from asmlint.schedule.notes import Note, fence_notes
from asmlint.schedule.rewriting import Rewrite
from asmlint.schedule.roles import is_barrier
from asmlint.schedule.search.bounds import least_cycles
from asmlint.schedule.search.budget import Budget
from asmlint.schedule.search.cursor import Cursor, Workbench
from asmlint.schedule.search.emitting import rewrites_of, steps_of
from asmlint.schedule.search.laps import Lap, lap_of
from asmlint.schedule.search.regions import LoopPieces
from asmlint.schedule.search.searching import Search
from asmlint.schedule.search.trips import trip_of
from asmlint.schedule.search.weights import Weights

_FINALISTS = 12  # that are timed with waves that run freely


class Effort(NamedTuple):
    """How hard to search one loop."""

    budget: int
    deadline: float | None  # on the monotonic clock
    seed: int


class LoopSearch:
    """The search of one loop."""

    def __init__(
        self,
        kernel: Kernel,
        loop: Loop,
        layout: LoopPieces,
        context: Context,
        hazards: HazardModel,
        scenario: Scenario | None = None,
    ) -> None:
        self._kernel, self._layout, self._hazards = kernel, layout, hazards
        is_reused = any(len(layout.around.holders(block.start)) > 1 for block in loop.path)
        self._memory = MemoryOrder(kernel, loop.head, Overlaps(context, layout.around), is_reused)
        self._simulator = WaveSimulator(kernel, context.lds(kernel), scenario)
        self._bench, self._is_shared = Workbench(hazards), loop.waves > 1
        self.trip = trip_of(loop.path, layout, self._memory)
        self.weights = Weights(self.trip, self._bench, Clock(self._simulator))
        self.bound, self.limit = self._bound(loop)
        self.work, self.timed_out = 0, False

    def _bound(self, loop: Loop) -> tuple[int, str]:
        busy, unit = busiest_unit(loop)
        chained = least_cycles(self.trip, self.weights, loop.waves)
        return max((busy, f"the {unit}"), (chained, "the dependences"), key=lambda one: one[0])

    def lap(self) -> Lap:
        """Time the order as written, with its waits and nops derived anew."""
        clock = Lockstep(self._simulator) if self._is_shared else Clock(self._simulator)
        return lap_of(self.trip.slots, Cursor(self._bench, clock))

    def run(self, effort: Effort) -> list[Lap]:
        """Return the best order that is found, and then the order as written to fall back on."""
        start = self.lap()
        budget = Budget(lambda: self._bench.work, effort.budget, effort.deadline)
        search = Search(self.trip, self.weights, start, effort.seed)
        if any(len(region.slots) > 1 for region in self.trip.regions):
            search.run(budget, self.bound)
        self.work, self.timed_out = budget.spent, budget.timed_out
        best = search.best
        if self._is_shared and len(search.finalists) > 1:
            laps = sorted({lap.cycles: lap for lap in search.finalists}.items())
            spread = (laps[int((n / _FINALISTS) ** 2 * len(laps))][1] for n in range(_FINALISTS))
            best = min(dict.fromkeys(spread), key=self._shared_cycles)
        return list(dict.fromkeys((best, start)))

    def _shared_cycles(self, lap: Lap) -> int:
        return shared_cycles(self._kernel, self._simulator, steps_of(lap))

    def rewrites(self, lap: Lap) -> list[Rewrite]:
        """Return the edits that give an order. Code that has no delays gets none."""
        delays = bool(self._kernel.ops_where("delays_alu"))
        return list(rewrites_of(self.trip, lap, self._layout, self._hazards, delays))

    def notes(self) -> Iterator[Note]:
        """Yield what keeps the loop's instructions where they are."""
        ops, line_of = self._layout.code.ops, self._layout.line_of
        indices = [index for slot in self.trip.slots for index, _ in slot.steps]
        first, last = line_of(indices[0]), line_of(indices[-1])
        fences = [
            one
            for one in self.trip.fences
            if not (one.reason == "is a jump" and one.line == last)
            and not (one.reason == "is a label or a directive" and one.line <= first)
        ]
        yield from fence_notes(fences)
        barriers = [index for index in indices if is_barrier(ops[index])]
        has_loads = any(is_access(ops[i]) and not touches_lds(ops[i]) for i in indices)
        if barriers and has_loads and (why := self._memory.why_loads_stay):
            yield Note(line_of(barriers[0]), f"note: no global load passes a barrier, since {why}")
        for region in self.trip.regions[:1]:
            piece = region.pieces[0]
            if self._layout.around.unknown_counters(piece.indices.start):
                yield Note(
                    piece.line,
                    "note: code that cannot be seen may have left anything in flight here, so the "
                    "first waits hold up all that is below them",
                )
