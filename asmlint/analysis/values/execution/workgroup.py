"""Take a workgroup from barrier to barrier, until nothing new can happen.

The n-th barrier of each wave pairs with the n-th of the others, wherever it stands. So a barrier
interval starts from one or more *groups* of waves, each just past a barrier.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any

from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.terms import Sum, split
from asmlint.analysis.values.domain.threads import BY_WAVE, Vector
from asmlint.analysis.values.domain.values import Cases, Flag, Values
from asmlint.analysis.values.execution.interpreter import MOST_APART, Interpreter, Outcome
from asmlint.analysis.values.execution.launching import (
    any_registers,
    distinct_entries,
    first_registers,
)
from asmlint.analysis.values.execution.loops import Loop
from asmlint.analysis.values.execution.states import Stamp, State, address_key
from asmlint.program.graph import Block


@dataclass(eq=False)
class _Start:
    """How a barrier interval starts."""

    groups: list[State]
    previous: list[Any]  # the intervals that can come just before it


def run_workgroup(interpreter: Interpreter, waves: Condition, start: Block | None = None) -> None:
    """Run some waves from each of a kernel's entries, or in any state from some other block."""
    kernel, values, runs = interpreter.kernel, interpreter.values, interpreter.runs
    for block in [start] if start else distinct_entries(kernel):
        if block in runs.slice.relevant:
            run = runs[block]
            if start:
                registers = any_registers(values, interpreter.inputs, runs, run)
            else:
                registers = first_registers(kernel, values, interpreter.inputs, runs, run)
            trips = (0,) * len(run.position.loops)
            _Workgroup(interpreter).run(State(run, waves, registers, {}, {}, trips))


class _Workgroup:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter, self._values = interpreter, interpreter.values
        self._pending: dict[tuple[Stamp, ...], list[_Start]] = {}
        self._order: list[tuple[Stamp, ...]] = []
        self._loops: dict[Hashable, Loop] = {}

    def run(self, first: State) -> None:
        observer = self._interpreter.observer
        self._put(_Start([first], []))
        while self._order:
            stamps = heappop(self._order)
            for start in self._merged(self._pending.pop(stamps)):
                if self._is_new(start):
                    interval = observer.opened(start.groups, start.previous)
                    outcome = self._interpreter.advance(start.groups)
                    observer.closed(outcome)
                    for groups in self._combinations(outcome):
                        self._put(_Start(groups, [interval]))

    def _put(self, start: _Start) -> None:
        start.groups.sort(key=lambda state: (state.guard.may & -state.guard.may, state.stamp))
        if (stamps := tuple(state.stamp for state in start.groups)) not in self._pending:
            heappush(self._order, stamps)
        self._pending.setdefault(stamps, []).append(start)

    def _merged(self, starts: list[_Start]) -> list[_Start]:
        kept: dict[Hashable, _Start] = {}
        for start in starts if len(starts) > 1 else ():
            key: Hashable = tuple((g.guard.may, address_key(self._values, g)) for g in start.groups)
            if key not in kept and len(kept) >= MOST_APART:
                key = next(iter(kept))
            if (other := kept.setdefault(key, start)) is not start:
                other.previous += start.previous
                self._interpreter.merge(other.groups, start.groups)
        return list(kept.values()) or starts

    def _is_new(self, start: _Start) -> bool:
        """At the first barrier of each trip, see whether an earlier trip stands for this one."""
        leader, rules = start.groups[0], self._interpreter.rules
        depth = leader.crossed
        for state in start.groups:
            state.crossed = 0
        if not (depth and rules):
            return True
        key = tuple((g.run, g.guard.may) for g in start.groups), depth, leader.trips[: depth - 1]
        if key not in self._loops:
            self._loops[key] = Loop(rules, key[0], in_step=True)
        start.groups, hypothesis = self._loops[key].arrive(start.groups, leader.trips[depth - 1])
        if hypothesis and start.groups:
            hypothesis.attached = start.previous
        elif hypothesis:
            hypothesis.attached += start.previous
        return bool(start.groups)

    def _combinations(self, outcome: Outcome) -> Iterator[list[State]]:
        """Yield the groups that can be waiting at once, for each way that uniform tests can go."""
        conditions = self._values.conditions
        states = [state for found in outcome.waiting.values() for state in found]
        regions: list[tuple[Condition, list[State]]] = []
        for state in states:
            rest = where = conditions.for_some_thread(state.guard)
            for at, (region, members) in enumerate(list(regions)):
                if (shared := conditions.both(region, where)) is not conditions.false:
                    regions[at] = shared, [*members, state]
                    if shared is not region:
                        regions.append((conditions.without(region, shared), members))
                    rest = conditions.without(rest, shared)
            if rest is not conditions.false:
                regions.append((rest, [state]))
        for region, members in regions:
            if len(members) > 1 and len(regions) > 1 and self._interpreter.is_refuted(region):
                continue
            groups = [state.copy() for state in members] if len(regions) > 1 else members
            for state in groups:
                state.guard = conditions.both(state.guard, region)
                _forget_absent_waves(self._values, state)
            yield groups


def _forget_absent_waves(values: Values, state: State) -> None:
    """Give them the numbers of a wave that is there, so that what its group shares is uniform."""
    threads, registers = values.threads, state.registers
    if state.guard.may == threads.all:
        return
    present, there = threads.waves_in(state.guard.may), values.conditions.leaf(state.guard.may)
    for cell in state.run.live:
        value = registers[cell] = values.within(registers[cell], state.guard)
        if isinstance(value, Flag):
            registers[cell] = values.flag(values.conditions.given(value.condition, there))
        elif isinstance(value, Cases):
            registers[cell] = values.cases(
                (values.conditions.given(test, there), one) for test, one in value.cases
            )
        elif isinstance(value, Vector | Sum):
            offset, parts = split(value)
            if isinstance(offset, Vector) and offset.varies & BY_WAVE:
                rows = (
                    offset.rows[n if n in present else present[0]] for n in range(threads.waves)
                )
                registers[cell] = values.terms.sum(threads.vector(rows), parts)
