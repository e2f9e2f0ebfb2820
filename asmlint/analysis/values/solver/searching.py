"""Look for inputs with which some conditions hold. Finding none proves nothing.

The search takes the way through each diagram that is nearest to holding, and changes one input at
a time to mend a literal on it. It prefers small numbers, which make short replays and witnesses
that people recognise.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from math import inf
from typing import NamedTuple

from asmlint.analysis.values.domain.comparisons import Comparison
from asmlint.analysis.values.domain.conditions import AnyLane, Atom, Condition, atoms_in
from asmlint.analysis.values.domain.rewriting import Rewriter
from asmlint.analysis.values.domain.terms import Plain, Sum, Term, TermKind, split
from asmlint.analysis.values.domain.values import Values
from asmlint.analysis.values.solver.blasting import SHARED, Blaster, SymbolicThread, least_value
from asmlint.analysis.values.solver.models import Model
from asmlint.isa.constants import ONES, signed

_DERIVED = (TermKind.APPLY, TermKind.MOVED, TermKind.CHOICE, TermKind.BALLOT)
_USUAL = (0, 1, 2, 3, *(1 << n for n in range(2, 17)), 0x3F800000)  # the last is 1.0
_MOST_GUESSES = 24  # from working backwards through one literal
_MOST_ROOTS = 8  # that usual values are tried for
_MOST_MOVES = 80
_WAYS_CHASED, _TIMES_CHASED = 2, 6
_NODES_TO_A_UNIT = 4  # of bit-blasting, which take less time than the other steps
_MOST_RETURNS = 4  # to one literal, before another way is looked for

Guess = tuple[Term, int]
_Best = tuple[int, Model]  # with the harm that it does


class Goal(NamedTuple):
    """A condition that must hold for one thread."""

    condition: Condition
    thread: int


class _Test(NamedTuple):
    atom: Atom
    holds: bool
    thread: int


class _Move(NamedTuple):
    changes: dict[Term, int]
    model: Model


class Roots(dict[Atom | Term, dict[Term, None]]):
    """The inputs and symbols that each atom or term depends on, in order of appearance."""

    def __missing__(self, whole: Atom | Term) -> dict[Term, None]:
        operands: Sequence[Plain] = ()
        conditions: Sequence[Condition] = ()
        found: dict[Term, None] = {}
        if isinstance(whole, Comparison):
            operands = whole.left, whole.right
        elif isinstance(whole, AnyLane) and whole.inner:
            conditions = (whole.inner,)
        elif isinstance(whole, Term) and whole.kind in _DERIVED:
            operands, conditions = whole.operands, whole.conditions
        elif isinstance(whole, Term):
            found[whole] = None
        terms = (term for operand in operands for term, _ in split(operand)[1])
        for part in chain[Atom | Term](terms, atoms_in(*conditions)):
            found.update(self[part])
        self[whole] = found
        return found


class Search:
    """One search. It spends the budget of its values."""

    def __init__(self, values: Values, blaster: Blaster, roots: Roots, start: Model) -> None:
        self._values, self._threads = values, values.threads
        self._blaster, self._roots = blaster, roots
        self._model, self._evaluator = start, start.evaluator()
        self._weights: Counter[_Test] = Counter()  # a literal that keeps failing counts for more
        self._stuck: set[_Test] = set()

    def run(self, goals: Sequence[Goal]) -> Model | None:
        """Return a model that meets all the goals."""
        for _ in range(_MOST_MOVES):
            ways = [self._nearest_way(goal) for goal in goals]
            if None in ways:
                return None
            tests = list(dict.fromkeys(test for way in ways for test in way or ()))
            failing = [test for test in tests if not self._passes(test, self._evaluator)]
            if not failing:
                return self._model.copy()
            self._weights[failing[0]] += 1
            if self._weights[failing[0]] > _MOST_RETURNS:
                self._stuck.add(failing[0])
            else:
                self._mend(failing[0], tests)
            if failing[0] in self._stuck and (cases := self._by_cases(atom := failing[0].atom)):
                replace = self._values.conditions.replace
                goals = [Goal(replace(one.condition, atom, cases), one.thread) for one in goals]
        return None

    def _by_cases(self, atom: Atom) -> Condition | None:
        """Restate a comparison of a choice as a choice of comparisons, each to be mended alone."""
        if not isinstance(atom, Comparison):
            return None
        terms, conditions = self._values.terms, self._values.conditions
        sides = atom.left, atom.right
        parts = (term for side in sides for term, _ in split(side)[1])
        if not (choice := next((term for term in parts if term.kind is TermKind.CHOICE), None)):
            return None
        found, whole = conditions.false, terms.sum(0, ((choice, 1),))
        for test, operand in zip(choice.conditions, choice.operands, strict=True):
            change = terms.subtract(operand, whole)
            each = (
                terms.add(s, terms.scale(change, dict(split(s)[1]).get(choice, 0))) for s in sides
            )
            found = conditions.choose(test, self._values.comparisons.below(*each), found)
        return found

    def _passes(self, test: _Test, evaluator: Rewriter) -> bool:
        return bool(evaluator.atom(test.atom).may >> test.thread & 1) == test.holds

    def _nearest_way(self, goal: Goal) -> list[_Test] | None:
        best: dict[Condition, tuple[float, bool]] = {}
        if self._cost(node := goal.condition, goal.thread, best) == inf:
            return None
        way = []
        while node.atom:
            way.append(_Test(node.atom, best[node][1], goal.thread))
            node = node.high if way[-1].holds else node.low
        return way

    def _cost(
        self, node: Condition, thread: int, best: dict[Condition, tuple[float, bool]]
    ) -> float:
        """Weigh the literals to mend on the best way from a node, and note where that starts."""
        if node.atom is None or not node.may >> thread & 1:
            return 0 if node.may >> thread & 1 else inf
        if node not in best:
            options = []
            for holds, after in ((True, node.high), (False, node.low)):
                test, own = _Test(node.atom, holds, thread), self._cost(after, thread, best)
                if own < inf and not self._passes(test, self._evaluator):
                    own += inf if test in self._stuck else 1 + self._weights[test]
                options.append((own, holds))
            best[node] = min(options)
        return best[node][0]

    def _mend(self, test: _Test, tests: list[_Test]) -> None:
        """Make one literal hold, and break as little else as can be."""
        flips = chain(self._into_interval(test, tests), self._to_flip(test.atom, test.thread, 0))
        guesses = list(islice(flips, _MOST_GUESSES))
        roots = list(self._roots[test.atom])[:_MOST_ROOTS]
        usual = [(root, value) for value in _USUAL for root in roots]
        simple = chain(sorted(dict.fromkeys(guesses), key=_oddity), usual)
        best = self._best(self._moves(simple, test), test, tests)
        if not best or best[0] > 1:
            laborious = chain(self._chased(test), self._moves(self._exactly(test, tests), test))
            best = self._best(laborious, test, tests, best)
        if best:
            self._model, self._evaluator = best[1], best[1].evaluator()
        else:
            self._stuck.add(test)

    def _moves(self, guesses: Iterable[Guess], test: _Test) -> Iterator[_Move]:
        for term, value in guesses:
            if not (term.kind is TermKind.INPUT and term.label in self._model.fixed):
                self._values.budget.spend(4)
                model = self._model.copy()
                model.assign(term, value, test.thread // self._threads.wave_size, self._evaluator)
                yield _Move({term: value}, model)

    def _best(
        self, moves: Iterable[_Move], test: _Test, tests: list[_Test], best: _Best | None = None
    ) -> _Best | None:
        """Return the least harmful of the moves that mend a literal. An equation has few."""
        is_equation = test.holds and isinstance(test.atom, Comparison) and test.atom.right == 1
        for changes, model in moves:
            if self._passes(test, evaluator := model.evaluator()):
                huge = max(changes.values()) >> 31
                harm = huge + self._harm(changes, tests, evaluator, best[0] if best else inf)
                if not best or harm < best[0]:
                    best = harm, model
                if harm <= huge * is_equation:
                    break
        return best

    def _chased(self, test: _Test) -> Iterator[_Move]:
        """Make one guess after another, which solves a hash that uses one input twice."""
        for way in range(_WAYS_CHASED):
            search, changes = self, dict[Term, int]()
            for _ in range(_TIMES_CHASED):
                guess = islice(search._to_flip(test.atom, test.thread, 0), way, way + 1)
                if not (move := next(search._moves(guess, test), None)):
                    break
                changes = changes | move.changes
                yield _Move(changes, move.model)
                search = Search(self._values, self._blaster, self._roots, move.model)

    def _into_interval(self, test: _Test, tests: list[_Test]) -> Iterator[Guess]:
        """Yield changes that may meet all the tests of one sum against numbers at once."""
        if isinstance(test.atom, Comparison) and (parts := test.atom.parts):
            allowed = self._values.comparisons.intervals(parts, (one[:2] for one in tests))
            for target in sorted(max(low, 1) for low, high in allowed if high)[:1]:
                yield from self._to_reach(self._values.terms.sum(0, parts), target, test.thread, 0)

    def _harm(
        self, changed: Collection[Term], tests: list[_Test], evaluator: Rewriter, limit: float
    ) -> int:
        """Weigh the literals that held and would no longer, or stop at a limit."""
        harm = 0
        for test in tests:
            roots = self._roots[test.atom]
            if any(term in roots for term in changed) and self._passes(test, self._evaluator):
                harm += 0 if self._passes(test, evaluator) else 1 + self._weights[test]
                if harm >= limit:
                    break
        return harm

    def _number(self, value: Plain, thread: int) -> int:
        known = self._evaluator.value(value)
        assert not isinstance(known, Sum)
        return self._threads.at(known, thread)

    def _to_flip(self, atom: Atom, thread: int, depth: int) -> Iterator[Guess]:
        """Yield changes that may give an atom its other value."""
        if isinstance(atom, Comparison):
            left, right = (self._number(one, thread) for one in (atom.left, atom.right))
            yield from self._to_reach(
                atom.left, right if left < right else right - 1, thread, depth
            )
            yield from self._to_reach(atom.right, left if left < right else left + 1, thread, depth)
            if left < right and atom.right == 1:  # an equation, which the other side breaks too
                yield from self._to_reach(atom.left, -1, thread, depth)
        elif isinstance(atom, AnyLane) and atom.inner:
            first = thread - thread % self._threads.wave_size
            lanes = self._evaluator.condition(atom.inner).may >> first & self._threads.one_wave
            lanes = lanes or atom.inner.may >> first & self._threads.one_wave
            ends = (lanes & -lanes).bit_length() - 1, lanes.bit_length() - 1
            for lane in dict.fromkeys(ends if lanes else ()):
                for inner in dict.fromkeys(atoms_in(atom.inner)):
                    yield from self._to_flip(inner, first + lane, depth)

    def _to_reach(self, value: Plain, target: int, thread: int, depth: int) -> Iterator[Guess]:
        """Yield changes that may bring a value to a target, or just past it."""
        self._values.budget.spend()
        distance = signed(target - self._number(value, thread) & ONES)
        for term, coefficient in split(value)[1] if distance and depth < _MOST_GUESSES else ():
            now, factor = (
                self._number(self._values.terms.sum(0, ((term, 1),)), thread),
                signed(coefficient),
            )
            steps = -(-abs(distance) // abs(factor)) * (1 if distance * factor > 0 else -1)
            wanted = now + steps & ONES
            if term.kind not in _DERIVED:
                yield term, wanted
            elif term.kind is TermKind.APPLY:
                numbers = [self._number(one, thread) for one in term.operands]
                for at, operand in enumerate(term.operands):
                    for guess in (
                        _inverses(term, numbers, at, wanted) if isinstance(operand, Sum) else ()
                    ):
                        yield from self._to_reach(operand, guess, thread, depth + 1)
            else:
                for operand in term.operands:
                    yield from self._to_reach(operand, wanted, thread, depth + 1)
                for atom in dict.fromkeys(atoms_in(*term.conditions)):
                    yield from self._to_flip(atom, thread, depth + 1)

    def _exactly(self, test: _Test, tests: list[_Test]) -> Iterator[Guess]:
        """Yield values that bit-blasting finds for one input, with all others as they are."""
        for root in [root for root in self._roots[test.atom] if not root.varies][:2]:
            related = [one for one in tests if root in self._roots[one.atom]]
            before = self._blaster.spent
            diagram = self._blaster.attempt(partial(self._solutions, root, test, related))
            self._values.budget.spend((self._blaster.spent - before) // _NODES_TO_A_UNIT)
            if diagram and (value := least_value(diagram, (root, SHARED.number))) is not None:
                yield root, value

    def _solutions(self, root: Term, test: _Test, others: list[_Test]) -> Condition:
        """Return the values of an input that pass a test, and as many others as they can."""
        blaster, logic = self._blaster, self._blaster.logic
        itself, value_of = self._values.terms.sum(0, ((root, 1),)), self._model.value_of
        partly = Rewriter(
            self._values,
            lambda term, _: itself if term is root else value_of(term, self._evaluator),
        )
        found = blaster.among(1 << test.thread, SymbolicThread())
        for one in (test, *others):
            own = blaster.condition(partly.atom(one.atom), SymbolicThread())
            more = logic.both(found, own if one.holds else logic.negate(own))
            found = more if more.may or one is test else found
        return found


def _oddity(guess: Guess) -> tuple[bool, int]:
    return guess[1] == 0, guess[1]


def _inverses(term: Term, numbers: list[int], at: int, wanted: int) -> list[int]:
    """Return the value of one operand that brings a function nearest to a result."""
    now, guesses = numbers[at], {wanted, numbers[at] + 1, 2 * numbers[at]}
    for other in (*numbers[:at], *numbers[at + 1 :], *range(9 * (len(numbers) == 1))):
        guesses |= {wanted << (other & 31), wanted ^ other, wanted * other, now & ~other | wanted}
        guesses |= {-(-wanted // other), (wanted + 1 << 32) // other - 1} if other else set()
    present = term.label(*numbers)
    results = ((term.label(*numbers[:at], g & ONES, *numbers[at + 1 :]), g & ONES) for g in guesses)
    ranked = (
        (abs(signed(result - wanted & ONES)), g) for result, g in results if result != present
    )
    return [guess for _, guess in sorted(ranked)[:1]]
