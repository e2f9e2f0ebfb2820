"""Which threads are sure to hold the same number, even if it is not known what that is.

The answer is a *class* for each thread: two of one class agree.
"""

from __future__ import annotations

from asmlint.analysis.values.domain.comparisons import Comparison
from asmlint.analysis.values.domain.conditions import AnyLane, Condition
from asmlint.analysis.values.domain.terms import Sum, Term, TermKind
from asmlint.analysis.values.domain.threads import BY_LANE, BY_WAVE, Known
from asmlint.analysis.values.domain.values import Value, Values


class Agreement:
    """Works out classes. A function's threads agree wherever they agree in all its operands."""

    def __init__(self, values: Values) -> None:
        self._values, self._threads = values, values.threads
        self._known: dict[Term | Sum | Condition, Known] = {}
        self._meets: dict[frozenset[Known], Known] = {}

    def meet(self, *classes: Known) -> Known:
        """Return the classes of the threads that agree in all of some ways."""
        key = frozenset(one for one in classes if not isinstance(one, int))
        if key not in self._meets:
            self._values.budget.spend(self._threads.waves * 4)
            self._meets[key] = self._threads.classes(*key)
        return self._meets[key]

    def declare(self, symbol: Sum, classes: Known) -> None:
        """Say which threads agree in a new unknown."""
        self._known[symbol.parts[0][0]] = classes

    def of_waves(self, classes: Known) -> Known:
        """Return the classes of the waves that agree with each other in every lane."""
        seen: dict[object, int] = {}
        return self._threads.vector(
            seen.setdefault(r, len(seen)) for r in self._threads.rows(classes)
        )

    def of(self, value: Value) -> Known:
        """Return a value's classes."""
        plain = self._values.plain(value)
        if not isinstance(plain, Sum):
            return self.meet(plain)
        if plain not in self._known:
            terms = (self._of_term(term) for term, _ in plain.parts)
            self._known[plain] = self.meet(plain.offset, *terms)
        return self._known[plain]

    def _of_term(self, term: Term) -> Known:
        if not term.varies:
            return 0
        if term not in self._known:
            each = [*map(self.of, term.operands), *map(self.of_condition, term.conditions)]
            if term.kind in (TermKind.MOVED, TermKind.BALLOT):
                each[0] = self.of_waves(each[0])
            elif not each:
                by = (BY_WAVE, self._threads.wave), (BY_LANE, self._threads.lane)
                each = [ids for way, ids in by if term.varies & way]
            self._known[term] = self.meet(*each)
        return self._known[term]

    def of_condition(self, condition: Condition) -> Known:
        """Return a condition's classes."""
        if not condition.varies:
            return 0
        if condition not in self._known:
            atom, each = condition.atom, [self._threads.indicator(condition.may)]
            if isinstance(atom, Comparison):
                each += self.of(atom.left), self.of(atom.right)
            elif isinstance(atom, AnyLane) and atom.inner:
                each.append(self.of_waves(self.of_condition(atom.inner)))
            each += map(self.of_condition, (condition.high, condition.low) if atom else ())
            self._known[condition] = self.meet(*each)
        return self._known[condition]
