"""Can a wave get from one instruction to another, without passing some third?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.execution.interpreter import Observer
from asmlint.analysis.values.execution.runs import Captured, Run
from asmlint.analysis.values.execution.slicing import Question
from asmlint.analysis.values.execution.states import State
from asmlint.analysis.values.exploration import PRECISIONS, Exploration
from asmlint.analysis.values.solver.searching import Goal
from asmlint.analysis.values.witness import Witness
from asmlint.program.definitions import LAUNCH
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel

_MOST_TRIES = 3  # conditions that inputs are sought for, for each end


class Route(NamedTuple):
    """A way to an end that is not proved impossible."""

    start: int | None
    witness: Witness | None  # if it is shown


class _Marks(NamedTuple):
    starts: Collection[int]
    ends: Collection[int]
    blockers: Collection[int]


@dataclass
class _Traveller(Observer):
    """Keeps the latest start in flight, and notes when it gets to an end."""

    exploration: Exploration
    marks: _Marks
    wave: int | None = None  # the one to follow, in a replay
    trail: list[Block] = field(default_factory=list)
    # By end: each condition, with the start and the length of the trail.
    arrivals: dict[int, dict[Condition, tuple[int, int]]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def _start(self, state: State, index: int) -> None:
        state.flight = {self.exploration.values.conditions.true: frozenset(((index, 0),))}

    def opened(self, states: list[State], previous: list[Any]) -> None:
        for state in states if LAUNCH in self.marks.starts else ():
            self._start(state, LAUNCH)

    def _has_wave(self, condition: Condition) -> bool:
        waves = self.exploration.values.threads.waves_in(condition.may)
        return bool(waves) if self.wave is None else self.wave in waves

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        if self.wave is not None and not run.rank and self._has_wave(state.guard):
            self.trail.append(run.block)
        if run.after is None:
            return
        last, both = run.stop - 1, self.exploration.values.conditions.both
        for condition, group in state.flight.items() if last in self.marks.ends else ():
            if self._has_wave(when := both(condition, state.guard)):
                self.arrivals[last].setdefault(when, (min(group)[0], len(self.trail)))
                if self.wave is not None:
                    self.exploration.wind_down()
        if last in self.marks.blockers:
            state.flight = {}
        if last in self.marks.starts:
            self._start(state, last)


def routes(
    kernel: Kernel, starts: Collection[int], ends: Collection[int], blockers: Collection[int]
) -> dict[int, Route]:
    """Return the ends that a wave may reach from a start, or from `LAUNCH`, past no blocker."""
    goals = {block for end in ends for block in kernel.blocks_at(end)}
    stops = {*starts, *ends, *blockers} - {LAUNCH}
    exploration = Exploration(kernel, Question(goals, stops=stops, one_wave=True))
    marks = _Marks(set(starts), set(ends), set(blockers))
    found = dict.fromkeys(ends, Route(None, None))
    for precision in filter(exploration.is_worth, PRECISIONS[:2]):
        traveller = _Traveller(exploration, marks)
        complete = exploration.prove(traveller, precision)
        for end in [end for end, route in found.items() if not route.witness]:
            ways = traveller.arrivals[end]
            left = [when for when in ways if not exploration.is_refuted(when)]
            if left:
                witness = _shown(exploration, marks, end, left[:_MOST_TRIES])
                found[end] = Route(ways[left[0]][0], witness)
            elif complete:
                del found[end]
        if not complete or all(route.witness for route in found.values()):
            break
    return found


@dataclass
class _Guards(Observer):
    """Notes the conditions under which waves run some instructions."""

    found: dict[int, dict[Condition, None]]

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        if run.after is not None and run.stop - 1 in self.found:
            self.found[run.stop - 1][state.guard] = None


def may_follow(kernel: Kernel, first: int, second: int) -> bool:
    """Say False if it is proved that no wave runs one instruction after any has run another.

    The graph alone does not tell, as compilers join the arms of an `if` and part them again by a
    mask.
    """
    if routes(kernel, [first], [second], ()):
        return True
    goals = {*kernel.blocks_at(first), *kernel.blocks_at(second)}
    exploration = Exploration(kernel, Question(goals, stops={first, second}, one_wave=True))
    if exploration.values.threads.waves == 1:
        return False
    guards = _Guards({first: {}, second: {}})
    return not exploration.prove(guards, PRECISIONS[0]) or not all(
        exploration.refuter.refutes(*pair, private=1)  # two waves need not be on the same trip
        for pair in product(guards.found[first], guards.found[second])
    )


def _shown(
    exploration: Exploration, marks: _Marks, end: int, conditions: list[Condition]
) -> Witness | None:
    threads = exploration.values.threads
    for condition in conditions:
        wave = threads.waves_in(condition.may)[0]
        if model := exploration.find_model([Goal(condition, wave * threads.wave_size)]):
            traveller = _Traveller(exploration, marks._replace(ends={end}), wave)
            exploration.replay(traveller, model, wave + 1)
            for _, blocks in traveller.arrivals[end].values():
                trail = traveller.trail[:blocks]
                return exploration.witness(model, len(model.read), wave, trail, wave + 1)
    return None
