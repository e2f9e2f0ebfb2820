"""Evaluate a condition for some inputs, and guess at inputs that would turn it round."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import compress, count
from operator import itemgetter
from typing import NamedTuple

from asmlint.analysis.lanes.alu import add, subtract
from asmlint.analysis.lanes.values import Term
from asmlint.isa.constants import ONES
from asmlint.isa.semantics.integers import Function

Inputs = dict[Term, int]  # absent means 0

STEPS_PER_REPAIR = 40
_GUESSES_PER_STEP = 3
_REPAIRS = 8
_CASES_KEPT = 128
_HALF = 1 << 31


class _Operation(NamedTuple):
    function: Function
    fetch: Callable[[list[int]], Sequence[int]]  # gives its arguments
    cells: tuple[int, ...]  # where they are
    free: tuple[bool, ...]  # which of them depend on inputs


class Formula:
    """A term laid out in cells: its inputs, its constants, and then its operations in order."""

    def __init__(self, term: Term) -> None:
        self.roots = term.roots
        inner: dict[Term, None] = {}
        constants: dict[int, None] = {}

        def visit(part: int | Term) -> None:
            if isinstance(part, int):
                constants[part] = None
            elif part.function and part not in inner:
                for argument in part.arguments:
                    visit(argument)
                inner[part] = None

        visit(term)
        cell_of = {part: cell for cell, part in enumerate((*term.roots, *constants, *inner))}
        self.operations: dict[int, _Operation] = {}
        for part in inner:
            assert part.function
            cells = tuple([cell_of[argument] for argument in part.arguments])
            fetch = itemgetter(*cells) if cells[1:] else itemgetter(slice(cells[0], cells[0] + 1))
            free = tuple([type(argument) is Term for argument in part.arguments])
            self.operations[cell_of[part]] = _Operation(part.function, fetch, cells, free)
        self._steps = [operation[:2] for operation in self.operations.values()]
        self._constants, self._zeros = list(constants), [0] * len(self.roots)
        self._cases: dict[tuple[int, ...], Case] = {}

    def case(self, inputs: Inputs) -> Case:
        """Return the term's value for some inputs."""
        key = (*map(inputs.get, self.roots, self._zeros),)
        if (found := self._cases.get(key)) is None:
            if len(self._cases) >= _CASES_KEPT:
                self._cases.clear()
            cells = [*key, *self._constants]
            for function, fetch in self._steps:
                cells.append(function(*fetch(cells)))
            found = self._cases[key] = Case(self.roots, self.operations, cells)
        return found


class Formulas(dict[Term, Formula]):
    """Lays each condition out once."""

    def __missing__(self, term: Term) -> Formula:
        formula = self[term] = Formula(term)
        return formula


class Case:
    """A formula with its cells worked out."""

    __slots__ = "_cells", "_operations", "_repairs", "_roots", "holds"

    def __init__(
        self, roots: tuple[Term, ...], operations: dict[int, _Operation], cells: list[int]
    ) -> None:
        self._roots, self._operations, self._cells = roots, operations, cells
        self._repairs: list[tuple[Term, int]] | None = None
        self.holds = cells[-1] != 0

    def repairs(self) -> list[tuple[Term, int]]:
        """Return new values for single inputs that may give the other outcome, smallest first."""
        if self._repairs is None:
            found: list[tuple[Term, int]] = []
            tried: set[tuple[int, int]] = set()
            work = [(len(self._cells) - 1, int(not self.holds))]
            while work and len(found) < _REPAIRS and len(tried) <= STEPS_PER_REPAIR:
                if (aim := work.pop()) in tried:
                    continue
                tried.add(aim)
                cell, target = aim
                if operation := self._operations.get(cell):
                    function, fetch, cells, free = operation
                    numbers = tuple(fetch(self._cells))
                    for position, guess in reversed(_best_guesses(function, numbers, free, target)):
                        work.append((cells[position], guess))
                else:
                    found.append((self._roots[cell], target))
            self._repairs = sorted(found, key=itemgetter(1))
        return self._repairs


@lru_cache(maxsize=50_000)
def _best_guesses(
    function: Function, numbers: tuple[int, ...], free: tuple[bool, ...], target: int
) -> list[tuple[int, int]]:
    """Return the changes of one free argument that bring a function nearest to a target."""
    present, ranked = function(*numbers), []
    for position in compress(count(), free):
        arguments, old = list(numbers), numbers[position]
        if function is add or function is subtract:  # these can be undone exactly
            step = present - target if position and function is subtract else target - present
            guesses = {old + step & ONES}
        else:
            guesses = _guesses(old, numbers[:position] + numbers[position + 1 :], target)
        for arguments[position] in guesses:
            if (result := function(*arguments)) != present:
                guess = arguments[position]
                miss = abs((result - target + _HALF & ONES) - _HALF)
                move = abs((guess - old + _HALF & ONES) - _HALF)
                ranked.append((miss, guess >> 31, move, position, guess))
    ranked.sort()
    return [best[3:] for best in ranked[:_GUESSES_PER_STEP]]


def _guesses(present: int, others: tuple[int, ...], target: int) -> set[int]:
    """Try the inverse of every common operation, since the function is a black box."""
    guesses = [target, 0, 1, present + 1, present - 1]
    for other in others:
        shift, step = other & 31, other & -other
        guesses += other, other + 1, other - 1, target - other, target + other, other - target
        guesses += target ^ other, target << shift, target >> shift, (target >> shift) + 1
        guesses += present & ~other | target, present + step, present - step, target + step
        guesses += (present ^ 1 << shift,)
        if other:
            guesses += target // other, target // other + 1
    return {guess & ONES for guess in guesses}
