"""Comparisons of sums, as atoms, and the quick test of whether some of them can hold together."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.conditions import Atom, Condition, Conditions, Literal
from asmlint.analysis.values.domain.terms import (
    Bounds,
    Parts,
    Plain,
    Sum,
    Terms,
    bounds_of,
    split,
    variation_of,
)
from asmlint.isa.constants import ONES

SIGN = 1 << 31
_Intervals = list[tuple[int, int]]  # disjoint, each with its first and last number


@dataclass(eq=False, slots=True)
class Comparison(Atom):
    """`left < right`, without a sign. An equation is `left - right < 1`."""

    left: Plain = 0
    right: Plain = 0
    # If it compares a sum with numbers alone: the sum's terms, and the values of those for which
    # it holds, as a first one and a count. They wrap round.
    parts: Parts = ()
    interval: tuple[int, int] = (0, 0)


class Comparisons:
    """Makes the conditions that compare two values."""

    def __init__(self, terms: Terms, conditions: Conditions) -> None:
        self._terms, self._conditions = terms, conditions
        self._made: dict[tuple[Plain, Plain], Condition] = {}
        self._tests: dict[Parts, int] = {}  # how many atoms give each an interval
        self._possible: dict[Condition, bool] = {}
        self._allowed: dict[tuple[Parts, Condition], _Intervals] = {}

    def below(self, a: Plain, b: Plain) -> Condition:
        """Return `a < b`, without a sign."""
        conditions, threads = self._conditions, self._terms.threads
        if isinstance(a, int) and isinstance(b, int):
            return conditions.true if a < b else conditions.false
        if not (isinstance(a, Sum) or isinstance(b, Sum)):
            return conditions.leaf(threads.where(threads.apply(words.below, a, b)))
        first, second = bounds_of(a), bounds_of(b)
        if first.high < second.low:
            return conditions.true
        if first.low >= second.high or a is b:
            return conditions.false
        if isinstance(a, int):
            return conditions.negate(self.below(b, a + 1))
        if isinstance(a, Sum) and b == 1 and a.parts[0][1] > SIGN:
            a = self._terms.scale(a, -1)
        if (found := self._made.get((a, b))) is None:
            found = self._made[a, b] = conditions.of(self._atom(a, b))
        return found

    def _atom(self, a: Plain, b: Plain) -> Comparison:
        varies = variation_of(a) | variation_of(b)
        atom = Comparison(self._conditions.next_rank(varies), varies, left=a, right=b)
        for side in (a, b):
            if isinstance(side, Sum):
                atom.born, atom.origins = max(atom.born, side.born), atom.origins | side.origins
        offset, parts = split(a)
        if isinstance(offset, int) and isinstance(b, int):
            atom.parts, atom.interval = parts, (-offset & ONES, b)
            self._tests[parts] = self._tests.get(parts, 0) + 1
        return atom

    def signed_below(self, a: Plain, b: Plain) -> Condition:
        """Return `a < b`, with a sign."""
        if max(bounds_of(a).high, bounds_of(b).high) < SIGN:
            return self.below(a, b)
        return self.below(self._terms.add(a, SIGN), self._terms.add(b, SIGN))

    def equal(self, a: Plain, b: Plain) -> Condition:
        """Return `a == b`."""
        first, second = bounds_of(a), bounds_of(b)
        if first.high < second.low or second.high < first.low:
            return self._conditions.false
        difference = self._terms.subtract(a, b)
        offset, parts = split(difference)
        step = bounds_of(self._terms.sum(0, parts)).step
        if parts and isinstance(offset, int) and offset % step:
            return self._conditions.false
        return self.below(difference, 1)

    def is_possible(self, condition: Condition, newest: Condition) -> bool:
        """Say False if the intervals that a condition gives some sum have nothing in common.

        Only the sums that `newest` tests are looked at, since the rest have been already.
        """
        if condition.atom is None:
            return condition is not self._conditions.false
        found = self._possible.get(condition)
        if found is None:
            atoms = (atom for atom, _ in self._conditions.literals(newest))
            tested = {atom.parts for atom in atoms if isinstance(atom, Comparison)}
            found = self._possible[condition] = all(
                self.intervals(parts, self._conditions.literals(condition))
                for parts in tested
                if self._tests.get(parts, 0) > 1
            )
        return found

    def decided(self, test: Condition, known: Condition) -> Condition:
        """Return a test of a sum as it turns out, if the intervals of a condition tell."""
        atom = test.atom
        if not (isinstance(atom, Comparison) and atom.parts):
            return test
        if (key := (atom.parts, known)) not in self._allowed:
            self._allowed[key] = self.intervals(atom.parts, self._conditions.literals(known))
        if not _narrowed(self._allowed[key], atom, True):
            return test.low
        return test if _narrowed(self._allowed[key], atom, False) else test.high

    def bounds_given(self, parts: Parts, condition: Condition) -> Bounds:
        """Return the range of a sum of terms where a condition holds."""
        bounds = bounds_of(self._terms.sum(0, parts))
        found = (
            self.intervals(parts, self._conditions.literals(condition))
            if parts in self._tests
            else []
        )
        if not found:
            return bounds
        return Bounds(min(low for low, _ in found), max(high for _, high in found), bounds.bits)

    def intervals(self, parts: Parts, literals: Iterable[Literal]) -> _Intervals:
        """Return the values of a sum of terms that some literals allow."""
        left = [bounds_of(self._terms.sum(0, parts))[:2]]
        for atom, holds in literals:
            if isinstance(atom, Comparison) and atom.parts == parts:
                left = _narrowed(left, atom, holds)
        return left


def _narrowed(intervals: _Intervals, atom: Comparison, holds: bool) -> _Intervals:
    """Return the part of some intervals in which a comparison has some value."""
    first, count = atom.interval
    if not holds:
        first, count = first + count & ONES, ONES + 1 - count
    last = first + count - 1
    allowed = (first, last), (0, last - ONES - 1)
    shared = ((max(a, c), min(b, d)) for a, b in intervals for c, d in allowed)
    return [(low, high) for low, high in shared if low <= high]
