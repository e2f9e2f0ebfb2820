"""The bits that a value may have in each wave.

Waves with different roles often run the same code with different descriptors. The bounds of a term
hold for all of them at once, and so mix up their fields.
"""

from __future__ import annotations

from functools import reduce
from operator import or_

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.terms import Plain, Sum, Term, TermKind
from asmlint.analysis.values.domain.threads import BY_WAVE, Known, Threads


class WaveBits:
    """Works out known bits, wave by wave."""

    def __init__(self, threads: Threads) -> None:
        self._threads = threads
        self._of_terms: dict[Term, Known] = {}

    def of(self, value: Plain) -> Known:
        """Return a number for each wave that has every bit which the value may have there."""
        threads = self._threads
        if not isinstance(value, Sum):
            rows = threads.rows(value)
            return threads.vector(r if isinstance(r, int) else reduce(or_, r) for r in rows)
        shifts_only = not any(times & times - 1 for _, times in value.parts)
        if not (value.varies & BY_WAVE and value.disjoint and shifts_only):
            return value.bounds.bits
        bits = self.of(value.offset)
        for term, times in value.parts:
            own = threads.apply(words.multiply, self._of_term(term), times)
            bits = threads.apply(words.either, bits, own)
        return bits

    def _of_term(self, term: Term) -> Known:
        if term not in self._of_terms:
            bits = self._threads.apply(words.both, self._from_operands(term), term.bounds.bits)
            self._of_terms[term] = bits
        return self._of_terms[term]

    def _from_operands(self, term: Term) -> Known:
        threads = self._threads
        if term.kind is TermKind.CHOICE:
            bits: Known = 0
            for test, operand in zip(term.conditions, term.operands, strict=True):
                chosen = threads.indicator(threads.of_waves(threads.waves_in(test.may)))
                own = threads.apply(words.multiply, self.of(operand), chosen)
                bits = threads.apply(words.either, bits, own)
            return bits
        by_number = term.label is words.shift_right and isinstance(term.operands[1], int)
        if by_number or term.label in (words.both, words.either):
            return threads.apply(term.label, *map(self.of, term.operands))
        return term.bounds.bits
