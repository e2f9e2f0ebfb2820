"""Decide where the fewest nops would cure the violations of rows that count wait states.

The recognizer gives each violation on its shortest path. Here the other short paths are listed too,
since the grade can depend on what is on them, and one nop may serve several.
Instructions are judged in the order they run, each as if the earlier ones had been repaired.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count, pairwise
from typing import NamedTuple

from asmlint.analysis.hazards.mitigations import Between, Verdict, judge, mitigated
from asmlint.analysis.hazards.recognizer import Violation
from asmlint.analysis.hazards.search import find_violations
from asmlint.analysis.hazards.stalls import guaranteed_gap
from asmlint.analysis.hazards.tracks import HazardRules
from asmlint.isa.hazards.rows import Grade, Hazard
from asmlint.isa.hazards.stalls import stalls_for
from asmlint.program.graph import Block
from asmlint.program.kernels import Program
from asmlint.program.places import Place, Step, sites_on
from asmlint.syntax.cancellation import checkpoint

_CONTEXT = 3  # instructions above the producer whose results count as fresh
_PATHS_PER_BLOCK = 8  # the shortest ones; a longer path can only change the grade
_ALL_PATHS_PER_BLOCK = 256


# For each consumer: the blocks that hold it, each with the violations by producer and row.
_Suspects = dict[int, list[tuple[Block, dict[int, dict[Hazard, Violation]]]]]


class ShortPath(NamedTuple):
    """A path on which a violation's two instructions are too close."""

    violation: Violation
    verdict: Verdict
    path: tuple[Step, ...]  # from the producer to the consumer
    gap: int  # wait states between them, the repairs of earlier findings included
    padded: int  # how many of those come from such repairs

    @property
    def missing(self) -> int:
        """The wait states still lacking."""
        return self.violation.needed - self.gap

    @property
    def producer(self) -> int:
        """The earlier instruction."""
        return self.path[0][1]

    @property
    def consumer(self) -> int:
        """The later instruction."""
        return self.path[-1][1]

    @property
    def loop_carried(self) -> bool:
        """Whether the path goes round a loop."""
        places = [(block.order, index) for block, index in self.path]
        return any(later <= earlier for earlier, later in pairwise(places))


@dataclass
class Shortfall:
    """An instruction that comes too early."""

    index: int
    worst: ShortPath  # the one that lacks most
    gravest: ShortPath  # the one of the highest grade, or a later error that only these nops cure
    producers: list[int]  # all the instructions that it is too near
    padding: dict[Place, int]

    @property
    def grade(self) -> Grade:
        """The highest grade among its short paths."""
        return self.gravest.verdict.grade


def find_shortfalls(
    program: Program, rules: HazardRules, found: Iterable[Mapping[Step, list[Violation]]]
) -> list[Shortfall]:
    """Return every instruction that lacks wait states, given the violations of each kernel."""
    suspects = _suspects(found)
    planner = _Planner(program, rules, suspects, Counter())
    shortfalls = planner.run()
    if any(shortfall.worst.loop_carried for shortfall in shortfalls):
        # Nops near the end of a loop also serve its start, which was judged before them.
        shortfalls = _Planner(program, rules, suspects, planner.padding).run()
    _Planner(program, rules, suspects, Counter()).keep_errors(shortfalls)
    return shortfalls


def all_short_paths(program: Program, rules: HazardRules) -> tuple[list[ShortPath], set[Step]]:
    """Return every short path with nothing repaired, and the steps with too many paths to list."""
    found = (find_violations(kernel, rules) for kernel in program.kernels if rules.has_padding)
    planner = _Planner(program, rules, _suspects(found), Counter())
    planner.most_paths = _ALL_PATHS_PER_BLOCK
    short_paths = [short for index in planner.suspects for short in planner.short_paths(index)]
    return short_paths, planner.crowded


def _suspects(found: Iterable[Mapping[Step, list[Violation]]]) -> _Suspects:
    suspects: _Suspects = {}
    for of_kernel in found:
        for block, index in sorted(of_kernel, key=lambda step: (step[0].order, step[1])):
            by_producer: dict[int, dict[Hazard, Violation]] = {}
            for one in of_kernel[block, index]:
                if not one.row.remedy:
                    by_producer.setdefault(one.trail[0], {})[one.row] = one
            if by_producer:
                suspects.setdefault(index, []).append((block, by_producer))
    return suspects


def _taken(path: tuple[Step, ...]) -> set[int]:
    """Return the positions on a path from which only a jump leads on."""
    return {
        position
        for position, ((block, index), (later, _)) in enumerate(pairwise(path))
        if index == block.stop - 1 and later is not block.fallthrough
    }


class _Planner:
    def __init__(
        self,
        program: Program,
        rules: HazardRules,
        suspects: _Suspects,
        last_trip: Counter[Place],
    ) -> None:
        self.ops, self.rules, self.suspects = program.code.ops, rules, suspects
        self.padding: Counter[Place] = Counter()
        self.last_trip = last_trip
        self.most_paths = _PATHS_PER_BLOCK
        self.crowded: set[Step] = set()
        self.producers = {i for found in suspects.values() for _, indices in found for i in indices}

    def run(self) -> list[Shortfall]:
        shortfalls = []
        for index in self.suspects:
            if not (short_paths := self.short_paths(index)):
                continue
            worst = max(short_paths, key=lambda b: (b.missing, b.verdict.gravity))
            gravest = max(short_paths, key=lambda b: (b.verdict.gravity, b.missing))
            producers = sorted({short.producer for short in short_paths})
            padding: Counter[Place] = Counter()
            while short_paths:
                # Pad the innermost loop first: those nops serve the paths from outside too.
                _, missing, place = max(map(self._cure, short_paths))
                padding[place] += missing
                self.padding[place] += missing
                short_paths = self.short_paths(index) if len(short_paths) > 1 else []
            shortfalls.append(Shortfall(index, worst, gravest, producers, dict(padding)))
        return shortfalls

    def keep_errors(self, shortfalls: list[Shortfall]) -> None:
        """Make an error of each warning whose nops also cure an error.

        Otherwise that error would go unseen by someone who leaves the warnings as they are.
        """
        milder: dict[Place, Shortfall] = {}
        blamed = set()  # one error for each producer is enough
        for shortfall in shortfalls:
            if shortfall.grade is Grade.ERROR:
                self.padding.update(shortfall.padding)
                blamed.add(shortfall.gravest.producer)
            else:
                milder |= dict.fromkeys(shortfall.padding, shortfall)
        for index in self.suspects if milder else ():
            for short in self.short_paths(index):
                if short.verdict.grade is Grade.ERROR and short.producer not in blamed:
                    curing = [milder[s.place] for s in sites_on(short.path) if s.place in milder]
                    if curing and all(one.grade < Grade.ERROR for one in curing):
                        curing[0].gravest = short
                        blamed.add(short.producer)

    def _cure(self, short: ShortPath) -> tuple[int, int, Place]:
        """Choose the latest place on a path that is in the fewest loops."""
        site = min(sites_on(short.path), key=lambda site: site.depth)
        place = site.place
        # A nop a little further up is as good, unless another hazard starts below it.
        for index in range(place.at - (not place.below), site.block.start - 1, -1):
            if index in self.producers:
                break
            if "nop" in self.ops[index].desc.tags:
                adjacent = place.below and index == place.at
                return site.depth, short.missing, place if adjacent else Place(index + 1)
        return site.depth, short.missing, place

    def short_paths(self, index: int) -> list[ShortPath]:
        checkpoint()
        short_paths, stalls = [], stalls_for(self.rules.subtarget.name)
        for block, producers in self.suspects[index]:
            longest = max(one.needed for rows in producers.values() for one in rows.values())
            for path, gap in self._paths_into(block, index, producers, longest):
                (start, producer), ops = path[0], [self.ops[i] for _, i in path[1:-1]]
                before = self.ops[max(start.start, producer - _CONTEXT) : producer]
                between = Between(before, self.ops[producer], ops)
                padded = gap - sum(op.wait_states for op in ops)
                whole = [between.producer, *ops, self.ops[index]]
                least = guaranteed_gap(whole, _taken(path), stalls)
                for violation in producers[producer].values():
                    verdict = judge(violation, between, self.rules.pedantic)
                    if verdict and gap < violation.needed:
                        verdict = mitigated(verdict, violation, between, least)
                        short_paths.append(ShortPath(violation, verdict, path, gap, padded))
        return short_paths

    def _paths_into(
        self, block: Block, index: int, producers: Container[int], longest: int
    ) -> Iterator[tuple[tuple[Step, ...], int]]:
        """Yield the paths from the producers that are shorter than `longest`, with their gaps."""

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
                if index in producers:
                    yield path, gap
                gap += self.ops[index].wait_states + padding(Place(index), looped)
            for before in block.predecessors if gap < longest else ():
                if not before.exits_to_unknown:
                    round_loop = looped or before.order >= block.order
                    falls = before.fallthrough is block and block not in before.jumps
                    edge = padding(Place(before.stop - 1, below=True), round_loop) if falls else 0
                    heappush(heap, (gap + edge, next(tie), before, before.stop, path, round_loop))
