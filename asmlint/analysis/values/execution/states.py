"""The state of some waves that are at one place, and how two such states become one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from asmlint.analysis.values.domain.conditions import AnyLane, Condition, Conditions, atoms_in
from asmlint.analysis.values.domain.terms import split
from asmlint.analysis.values.domain.values import Cases, Flag, Mask, Value, Values, half_of
from asmlint.isa.registers import EXEC_LO, SCRATCH_INDEX, VGPR0
from asmlint.program.graph import Block

if TYPE_CHECKING:
    from asmlint.analysis.values.execution.runs import Run

# Something that is in flight, with the number of younger operations. Of two that differ only in
# that, the younger lasts longer and stands for both.
Pending: TypeAlias = tuple[Any, int]
Flight: TypeAlias = Mapping[Condition, frozenset[Pending]]  # by the condition under which it is
Stamp: TypeAlias = tuple[int, ...]  # orders the places that waves get to, trip by trip


class Induction(NamedTuple):
    """A loop with no barrier, of which one trip stands for all the remaining ones."""

    depth: int  # of the loop among those around it, from 1
    born: int  # symbols from this one on have other values on other trips
    divergent: bool  # waves may leave it on different trips


@dataclass(eq=False, slots=True)
class State:
    """The waves that meet `guard` are at the start of `run`."""

    run: Run
    guard: Condition
    registers: list[Value]  # only the run's live cells mean anything
    scratch: dict[Hashable, Value]  # replaced, never changed
    flight: Flight
    trips: tuple[int, ...]  # of each loop around the run
    crossed: int = 0  # the depth of the outermost loop that began a trip since the last barrier
    inductions: tuple[Induction, ...] = ()
    guessing: bool = False  # a loop has gone round twice, for reasons that are not known
    last: Block | None = None  # once the waves have ended: where they had nothing more to do

    def copy(self) -> State:
        """Return a state that can go on separately."""
        return State(
            self.run, self.guard, self.registers.copy(), self.scratch, self.flight, self.trips,
            self.crossed, self.inductions, self.guessing, self.last,
        )  # fmt: skip

    @property
    def stamp(self) -> Stamp:
        """For each loop its head and trip, and then the place."""
        loops, order, _ = self.run.position
        if not loops:
            return order, self.run.rank
        return (*chain.from_iterable(zip(loops, self.trips, strict=True)), order, self.run.rank)

    def cells(self) -> Iterator[tuple[Hashable, Value]]:
        """Yield what can still be read: registers by their number, and spill slots."""
        registers = self.registers
        yield from ((cell, registers[cell]) for cell in self.run.live)
        if SCRATCH_INDEX in self.run.live:
            yield from self.scratch.items()

    def get(self, cell: Hashable) -> Value | None:
        """Return what a register or a spill slot holds."""
        return self.registers[cell] if isinstance(cell, int) else self.scratch.get(cell)

    def set(self, cell: Hashable, value: Value) -> None:
        """Change a register or a spill slot."""
        if isinstance(cell, int):
            self.registers[cell] = value
        else:
            self.scratch = {**self.scratch, cell: value}


def exec_of(values: Values, state: State) -> Condition:
    """Return the lanes that are on at the start of a run, if that matters there."""
    if EXEC_LO not in state.run.live:
        return values.conditions.true
    return values.whole_mask(*state.registers[EXEC_LO : EXEC_LO + 2])


def is_per_lane(cell: Hashable) -> bool:
    """Say whether EXEC decides which lanes of a cell are written."""
    return not isinstance(cell, int) or cell >= VGPR0


def address_key(values: Values, state: State) -> tuple[Hashable, ...]:
    """Return what is known of the registers that addresses are computed from."""
    cells: list[Hashable] = [*state.run.addresses]
    if SCRATCH_INDEX in state.run.addresses:
        cells += state.scratch
    key: list[Hashable] = []
    for cell in cells:
        value = state.get(cell)
        if isinstance(value, Cases):
            lanes = exec_of(values, state) if is_per_lane(cell) else values.conditions.true
            value = values.within(value, values.conditions.both(state.guard, lanes))
        if isinstance(value, Cases):
            key.append(frozenset(split(one)[0] for _, one in value.cases))
        else:
            key.append(None if value is None or isinstance(value, Mask | Flag) else split(value)[0])
    return tuple(key)


def by_operation(conditions: Conditions, flight: Flight) -> dict[Pending, Condition]:
    """Return the condition under which each operation is in flight."""
    found: dict[Pending, Condition] = {}
    for condition, group in flight.items():
        for one in group:
            found[one] = conditions.either(found[one], condition) if one in found else condition
    return found


def grouped(conditions: Conditions, operations: Iterable[tuple[Pending, Condition]]) -> Flight:
    """Gather operations by their conditions."""
    groups: dict[Condition, dict[Any, int]] = defaultdict(dict)
    for (key, age), condition in operations:
        ages = groups[condition]
        if ages.setdefault(key, age) > age:
            ages[key] = age
    groups.pop(conditions.false, None)
    return {condition: frozenset(ages.items()) for condition, ages in groups.items()}


def merge(values: Values, one: State, other: State, roughly: bool) -> None:
    """Make a state stand for the waves of another too. No wave can be in both.

    If `roughly`, what either has in flight is taken to be so in both.
    """
    conditions = values.conditions
    guard = conditions.either(one.guard, other.guard)
    apart = not one.guard.may & other.guard.may
    test = conditions.leaf(one.guard.may) if apart else conditions.given(one.guard, guard)
    choice = _Choice(values, test)
    registers, others = one.registers, other.registers
    for cell in one.run.live:
        if registers[cell] != others[cell]:
            registers[cell] = choice.between(registers[cell], others[cell])
    if one.scratch is not other.scratch:
        shared = ((slot, value) for slot, value in one.scratch.items() if slot in other.scratch)
        one.scratch = {slot: choice.between(value, other.scratch[slot]) for slot, value in shared}
    if one.flight != other.flight and roughly and not apart:
        flights = (*one.flight.items(), *other.flight.items())
        each = ((op, conditions.leaf(when.may)) for when, group in flights for op in group)
        one.flight = grouped(conditions, each)
    elif one.flight != other.flight:
        first, second = (by_operation(conditions, state.flight) for state in (one, other))
        false, both = conditions.false, first | second
        values.budget.spend(len(both))
        ways = ((op, first.get(op, false), second.get(op, false)) for op in both)
        chosen = ((op, conditions.choose(test, a, b)) for op, a, b in ways)
        one.flight = grouped(conditions, ((op, conditions.given(c, guard)) for op, c in chosen))
    one.guard, one.guessing = guard, one.guessing or other.guessing
    one.trips = max(one.trips, other.trips)
    one.crossed = min(filter(None, (one.crossed, other.crossed)), default=0)
    one.inductions = tuple({*one.inductions, *other.inductions})
    values.budget.spend(4 + len(one.run.live) // 8)


class _Choice:
    """Chooses between the values of two states.

    Waves that jumped over code because EXEC was empty hold what they would have held had they run
    it. Noticing that keeps the branch out of their registers.
    """

    def __init__(self, values: Values, test: Condition) -> None:
        self._values, self._test = values, test
        self._skips = [atom for atom in set(atoms_in(test)) if isinstance(atom, AnyLane)]

    @cached_property
    def _sides(self) -> list[Condition]:
        """The test and its opposite, for the lanes that can meet them."""
        conditions = self._values.conditions
        sides = [self._test, conditions.negate(self._test)]
        for atom in sorted(self._skips, key=lambda atom: atom.rank):
            assert atom.inner
            impossible = conditions.without(atom.inner, conditions.of(atom))
            sides = [conditions.without(side, impossible) for side in sides]
        return sides

    def between(self, first: Value, second: Value) -> Value:
        if self._skips:
            if self._agree(first, second, self._sides[1]):
                return first
            if self._agree(first, second, self._sides[0]):
                return second
        return self._values.select(self._test, first, second)

    def _agree(self, first: Value, second: Value, side: Condition) -> bool:
        values, conditions = self._values, self._values.conditions
        if (half := half_of(first, second)) is not None:
            unlike = conditions.differ(*(values.lanes_of(one, half) for one in (first, second)))
            return not conditions.meet(unlike, side)
        if not (isinstance(first, Cases) or isinstance(second, Cases)):
            return False
        return all(
            a == b or not conditions.meet(conditions.both(test, other), side)
            for test, a in values.cases_of(first)
            for other, b in values.cases_of(second)
        )
