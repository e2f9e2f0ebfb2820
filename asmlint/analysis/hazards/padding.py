"""Decide which instructions lack wait states, and where the fewest nops would cure them.

Instructions are judged in the order they run, each as if the earlier ones had been repaired.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count, pairwise
from typing import NamedTuple

from asmlint.analysis.hazards.close_pairs import close_pairs
from asmlint.analysis.hazards.hazard_rules import Demand, HazardRules, Path, Verdict
from asmlint.isa.hazards.rows import Grade
from asmlint.program.graph import Block
from asmlint.program.kernels import Program
from asmlint.program.places import Place, Step, sites_on
from asmlint.syntax.cancellation import checkpoint

_CONTEXT = 3  # instructions above the first whose results count as fresh
_PATHS_PER_BLOCK = 8  # the shortest ones; a longer path can only change the grade
_ALL_PATHS_PER_BLOCK = 256


class Breach(NamedTuple):
    """A demand that one path does not meet."""

    demand: Demand
    verdict: Verdict
    path: tuple[Step, ...]  # from the first instruction to the second
    gap: int  # wait states between them, the repairs of earlier findings included
    padded: int  # how many of those come from such repairs

    @property
    def missing(self) -> int:
        """The wait states still lacking."""
        return self.demand.needed - self.gap

    @property
    def first(self) -> int:
        """The earlier instruction."""
        return self.path[0][1]

    @property
    def loop_carried(self) -> bool:
        """Whether the path goes round a loop."""
        places = [(block.order, index) for block, index in self.path]
        return any(later <= earlier for earlier, later in pairwise(places))


@dataclass
class Shortfall:
    """An instruction that comes too early."""

    index: int
    worst: Breach  # the one that lacks most
    gravest: Breach  # the one of the highest grade
    firsts: list[int]  # all the instructions that it is too near
    padding: dict[Place, int]

    @property
    def grade(self) -> Grade:
        """The highest grade among its breaches."""
        return self.gravest.verdict.grade


def find_shortfalls(program: Program, rules: HazardRules) -> list[Shortfall]:
    """Return every instruction of a program that lacks wait states."""
    suspects = _suspects(program, rules)
    planner = _Planner(program, rules, suspects, Counter())
    shortfalls = planner.run()
    if any(shortfall.worst.loop_carried for shortfall in shortfalls):
        # Nops near the end of a loop also serve its start, which was judged before them.
        shortfalls = _Planner(program, rules, suspects, planner.padding).run()
    return shortfalls


def all_breaches(program: Program, rules: HazardRules) -> tuple[list[Breach], set[Step]]:
    """Return every breach with nothing repaired, and the steps with too many paths to list."""
    planner = _Planner(program, rules, _suspects(program, rules), Counter())
    planner.most_paths = _ALL_PATHS_PER_BLOCK
    breaches = [breach for index in planner.suspects for breach in planner.breaches(index)]
    return breaches, planner.crowded


def _suspects(program: Program, rules: HazardRules) -> dict[int, list[tuple[Block, set[int]]]]:
    suspects: dict[int, list[tuple[Block, set[int]]]] = {}
    for kernel in program.kernels if rules.rows else ():
        pairs = close_pairs(kernel, rules)
        for block, index in sorted(pairs, key=lambda step: (step[0].order, step[1])):
            suspects.setdefault(index, []).append((block, pairs[block, index]))
    return suspects


class _Planner:
    def __init__(
        self,
        program: Program,
        rules: HazardRules,
        suspects: dict[int, list[tuple[Block, set[int]]]],
        last_trip: Counter[Place],
    ) -> None:
        self.ops, self.rules, self.suspects = program.code.ops, rules, suspects
        self.padding: Counter[Place] = Counter()
        self.last_trip = last_trip
        self.most_paths = _PATHS_PER_BLOCK
        self.crowded: set[Step] = set()
        self.firsts = {i for found in suspects.values() for _, indices in found for i in indices}

    def run(self) -> list[Shortfall]:
        shortfalls = []
        for index in self.suspects:
            if not (breaches := self.breaches(index)):
                continue
            worst = max(breaches, key=lambda b: (b.missing, b.verdict.grade))
            gravest = max(breaches, key=lambda b: (b.verdict.grade, b.missing))
            firsts = sorted({breach.first for breach in breaches})
            padding: Counter[Place] = Counter()
            while breaches:
                # Pad the innermost loop first: those nops serve the paths from outside too.
                _, missing, place = max(map(self._cure, breaches))
                padding[place] += missing
                self.padding[place] += missing
                breaches = self.breaches(index) if len(breaches) > 1 else []
            shortfalls.append(Shortfall(index, worst, gravest, firsts, dict(padding)))
        return shortfalls

    def _cure(self, breach: Breach) -> tuple[int, int, Place]:
        """Choose the latest place on a path that is in the fewest loops."""
        site = min(sites_on(breach.path), key=lambda site: site.depth)
        place = site.place
        # A nop a little further up is as good, unless another hazard starts below it.
        for index in range(place.at - (not place.below), site.block.start - 1, -1):
            if index in self.firsts:
                break
            if self.ops[index].desc.opcode == "s_nop":
                adjacent = place.below and index == place.at
                return site.depth, breach.missing, place if adjacent else Place(index + 1)
        return site.depth, breach.missing, place

    def breaches(self, index: int) -> list[Breach]:
        checkpoint()
        breaches = []
        for block, firsts in self.suspects[index]:
            demands = {i: self.rules.demands(self.ops[i], self.ops[index]) for i in firsts}
            longest = max(demand.needed for found in demands.values() for demand in found)
            for path, gap in self._paths_into(block, index, firsts, longest):
                (start, first), between = path[0], [self.ops[i] for _, i in path[1:-1]]
                before = self.ops[max(start.start, first - _CONTEXT) : first]
                padded = gap - sum(op.wait_states for op in between)
                for demand in demands[first]:
                    verdict = self.rules.judge(demand, Path(before, self.ops[first], between))
                    if verdict and gap < demand.needed:
                        breaches.append(Breach(demand, verdict, path, gap, padded))
        return breaches

    def _paths_into(
        self, block: Block, index: int, firsts: set[int], longest: int
    ) -> Iterator[tuple[tuple[Step, ...], int]]:
        """Yield the paths from any of `firsts` that are shorter than `longest`, with their gaps."""

        def padding(place: Place, looped: bool) -> int:
            return max(self.padding[place], self.last_trip[place] if looped else 0)

        entered: Counter[Block] = Counter()
        tie = count(1)
        path: tuple[Step, ...] = ((block, index),)
        heap = [(self.padding[Place(index)], 0, block, index, path, False)]
        while heap:
            gap, _, block, stop, path, looped = heappop(heap)
            entered[block] += 1
            if entered[block] > self.most_paths:
                self.crowded.add(path[-1])
                continue
            for index in range(stop - 1, block.start - 1, -1):
                if gap >= longest:
                    break
                path = ((block, index), *path)
                if index in firsts:
                    yield path, gap
                gap += self.ops[index].wait_states + padding(Place(index), looped)
            for before in block.predecessors if gap < longest else ():
                if not before.leaves:
                    round_loop = looped or before.order >= block.order
                    falls = before.fallthrough is block and block not in before.jumps
                    edge = padding(Place(before.stop - 1, below=True), round_loop) if falls else 0
                    heappush(heap, (gap + edge, next(tie), before, before.stop, path, round_loop))
