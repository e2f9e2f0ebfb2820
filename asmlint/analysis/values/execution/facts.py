"""Comparisons between registers that may hold on every trip of a loop, such as `k < n`.

They are guessed from the tests that let the loop go round in one analysis. The next analysis puts
them into its hypotheses, and keeps those that hold at the start and after each trip.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice, product
from typing import NamedTuple

from asmlint.analysis.values.domain.comparisons import Comparison
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.terms import Parts, Plain, Sum, split
from asmlint.analysis.values.domain.values import Values
from asmlint.analysis.values.execution.states import State

_MOST_READINGS = 3  # of one test, where several registers have the same terms

_Cell = tuple[int, Hashable]  # a group of waves, and one of its cells


class LinearForm(NamedTuple):
    """A number, plus multiples of some cells."""

    number: int
    cells: tuple[tuple[_Cell, int], ...] = ()


class Fact(NamedTuple):
    """Whether `left < right`, for one group of waves."""

    group: int
    left: LinearForm
    right: LinearForm
    holds: bool

    def about(self, values: Values, states: list[State]) -> Condition:
        """Return the condition that it is true of some states."""
        sides = (_value(values, states, side) for side in (self.left, self.right))
        below = values.comparisons.below(*sides)
        return below if self.holds else values.conditions.negate(below)


def _value(values: Values, states: list[State], side: LinearForm) -> Plain:
    total: Plain = side.number
    for (group, cell), times in side.cells:
        held = values.within(states[group].get(cell) or 0, states[group].guard)
        total = values.terms.add(total, values.terms.scale(values.plain(held), times))
    return total


def guess_facts(values: Values, states: list[State], born: int) -> Iterator[Fact]:
    """Restate over registers what the guards of some states say of the symbols from one on."""
    holders: dict[Parts, list[_Cell]] = defaultdict(list)
    for group, state in enumerate(states):
        for cell, value in state.cells():
            if isinstance(held := values.within(value, state.guard), Sum):
                holders[held.parts].append((group, cell))
    for group, state in enumerate(states):
        literals = sorted(values.conditions.literals(state.guard), key=lambda one: one[0].rank)
        for atom, holds in literals:
            if isinstance(atom, Comparison) and atom.born >= born:
                each = (
                    list(_readings(values, states, holders, side))
                    for side in (atom.left, atom.right)
                )
                for left, right in islice(product(*each), _MOST_READINGS):
                    yield Fact(group, left, right, holds)


def _readings(
    values: Values, states: list[State], holders: dict[Parts, list[_Cell]], value: Plain
) -> Iterator[LinearForm]:
    """Yield ways to write a value as a number, plus one cell or the difference of two."""
    terms, ways = values.terms, list[tuple[tuple[_Cell, int], ...]]()
    if not isinstance(value, Sum):
        ways.append(())
    for sign in (1, -1) if isinstance(value, Sum) else ():
        ways += [((cell, sign),) for cell in holders.get(split(terms.scale(value, sign))[1], ())]
    for parts, cells in holders.items() if not ways else ():
        others = holders.get(split(terms.add(value, terms.sum(0, parts)))[1], ())
        ways += [((other, 1), (cells[0], -1)) for other in others]
    for way in ways:
        number = terms.subtract(value, _value(values, states, LinearForm(0, way)))
        if isinstance(number, int):
            yield LinearForm(number, way)
