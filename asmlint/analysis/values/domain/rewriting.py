"""Work a value out again, with other values in place of its inputs."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from asmlint.analysis.values.domain.comparisons import Comparison
from asmlint.analysis.values.domain.conditions import AnyLane, Atom, Condition
from asmlint.analysis.values.domain.evaluation import apply
from asmlint.analysis.values.domain.lane_moves import moved
from asmlint.analysis.values.domain.terms import Plain, Sum, Term, TermKind
from asmlint.analysis.values.domain.values import Values
from asmlint.isa.constants import ONES

# Gives the new value of an input, a load or a symbol; or None to keep it. It is passed the
# rewriter, by which it can work out an address.
Replacement: TypeAlias = Callable[[Term, "Rewriter"], "Plain | None"]


class Rewriter:
    """Remembers what it has worked out, so its replacements must not change."""

    def __init__(self, values: Values, replacement: Replacement) -> None:
        self._values, self._replacement = values, replacement
        self._terms: dict[Term, Plain] = {}
        self._atoms: dict[Atom, Condition] = {}
        self._conditions: dict[Condition, Condition] = {}

    def value(self, value: Plain) -> Plain:
        """Return the new value of a number or a sum."""
        if not isinstance(value, Sum):
            return value
        terms, number = self._values.terms, 0  # most parts become numbers, which are quick to add
        result: Plain = value.offset
        for term, coefficient in value.parts:
            own = self._terms.get(term)
            if own is None:
                own = self._terms[term] = self._term(term)
            if isinstance(own, int):
                number += own * coefficient
            else:
                part = own if coefficient == 1 else terms.scale(own, coefficient)
                result = terms.add(result, part)
        if isinstance(result, int):
            return result + number & ONES
        return terms.add(result, number & ONES)

    def _term(self, term: Term) -> Plain:
        values = self._values
        values.budget.spend()
        if term.kind is TermKind.APPLY:
            return values.plain(apply(values, term.label, *map(self.value, term.operands)))
        if term.kind is TermKind.MOVED:
            return values.plain(moved(values, *map(self.value, term.operands)))
        if term.kind is TermKind.BALLOT:
            return values.plain(values.mask(self.condition(*term.conditions), term.label))
        if term.kind is TermKind.CHOICE:
            result = self.value(term.operands[-1])
            for test, operand in zip(term.conditions[:-1], term.operands, strict=False):
                result = values.plain(
                    values.select(self.condition(test), self.value(operand), result)
                )
            return result
        if (replaced := self._replacement(term, self)) is not None:
            return replaced
        if term.kind is not TermKind.LOAD:
            return values.terms.sum(0, ((term, 1),))
        operands = tuple(map(self.value, term.operands))
        return values.terms.term(term.kind, term.label, operands, term.bounds, origins=term.origins)

    def atom(self, atom: Atom) -> Condition:
        """Return what an atom becomes."""
        found = self._atoms.get(atom)
        if found is None:
            if isinstance(atom, Comparison):
                found = self._values.comparisons.below(*map(self.value, (atom.left, atom.right)))
            else:
                assert isinstance(atom, AnyLane) and atom.inner
                found = self._values.conditions.any_lane(self.condition(atom.inner))
            self._atoms[atom] = found
        return found

    def condition(self, condition: Condition) -> Condition:
        """Return what a condition becomes."""
        if condition.atom is None:
            return condition
        found = self._conditions.get(condition)
        if found is None:
            conditions, test = self._values.conditions, self.atom(condition.atom)
            high = conditions.false if test is conditions.false else self.condition(condition.high)
            low = conditions.false if test is conditions.true else self.condition(condition.low)
            found = self._conditions[condition] = conditions.choose(test, high, low)
        return found
