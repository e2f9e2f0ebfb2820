"""Prove that a path condition cannot hold.

Each way through its diagram is a set of literals. Those that share unknowns are bit-blasted and
joined; if that gives false, every way that has them is struck out. The proof is done when no way is
left. Giving up proves nothing.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

from asmlint.analysis.values.domain.budget import Budget, ExhaustedError
from asmlint.analysis.values.domain.conditions import Atom, Condition, Conditions, Literal
from asmlint.analysis.values.domain.threads import Threads
from asmlint.analysis.values.domain.values import Values
from asmlint.analysis.values.solver.blasting import SHARED, Blaster, SymbolicThread, variables_in

_MOST_WAYS = 40  # that one proof strikes out
_ONE_PROOF = 50_000  # nodes, to strike them out
_ALL_PROOFS = 1_000_000  # nodes for one kernel: of bit-blasting, and as many again for the ways
_SHALLOW_PROOFS = 300_000  # likewise, of the bit-blasting that leaves sums whole
_LAST = 1 << 60


@dataclass(eq=False, slots=True)
class _Claim(Atom):
    """An atom, or being in a set of threads, for one thread."""

    what: Atom | int = 0
    thread: SymbolicThread = SHARED


class _Blasted(NamedTuple):
    diagram: Condition
    variables: frozenset[Hashable]


class Refuter:
    """Proves things about the conditions of one kernel."""

    def __init__(self, values: Values) -> None:
        self._values, self._budget = values, Budget()
        self.blaster = Blaster(values)
        self._finders = (
            _Conflicts(Blaster(values, shallow=True), _SHALLOW_PROOFS),
            _Conflicts(self.blaster, _ALL_PROOFS),
        )
        self._learned: dict[frozenset[Literal], Condition] = {}  # conflicts, each as a diagram
        self._ways = Conditions(Threads(1, 1), self._budget)
        self._claims: dict[tuple[Atom | int, SymbolicThread], Condition] = {}
        self._restated: dict[tuple[Condition, SymbolicThread], Condition] = {}
        self._answers: dict[Hashable, bool] = {}
        self._for_ways = _ALL_PROOFS

    def refutes(self, *conditions: Condition, private: int = 0) -> bool:
        """Say whether it is proved that no thread meets a condition, or no two of different waves
        meet one each. They do not share the symbols from `private` on."""
        if any(not condition.may for condition in conditions):
            return True
        if (key := (frozenset(conditions), len(conditions), private)) not in self._answers:
            self._budget.left = units = min(_ONE_PROOF, self._for_ways)
            try:
                self._answers[key] = self._refutes(conditions, private)
            except ExhaustedError:
                self._answers[key] = False
            self._for_ways -= units - self._budget.left
        return self._answers[key]

    def _refutes(self, conditions: Sequence[Condition], private: int) -> bool:
        ways = self._ways
        each = (
            self._restate(one, SymbolicThread(number, private))
            for number, one in enumerate(conditions)
        )
        left = reduce(ways.both, each)
        if len(conditions) > 1:
            left = ways.both(left, self._claim(0, SHARED))
        for _ in range(_MOST_WAYS):
            if left is ways.false:
                break
            if not (conflict := self._conflict_in(_way(left))):
                return False
            left = ways.without(left, conflict)
        return left is ways.false

    def _conflict_in(self, way: list[Literal]) -> Condition | None:
        """Return the conjunction of a few literals that cannot all hold, by the cheapest means."""
        if known := next(filter(set(way).issuperset, self._learned), None):
            return self._learned[known]
        if not (found := next(filter(None, (one.among(way) for one in self._finders)), None)):
            return None
        ways = self._ways
        tests = (ways.of(atom) if holds else ways.negate(ways.of(atom)) for atom, holds in found)
        return self._learned.setdefault(frozenset(found), reduce(ways.both, tests))

    def _claim(self, what: Atom | int, thread: SymbolicThread) -> Condition:
        if (what, thread) not in self._claims:
            rank = (
                _LAST + len(self._claims)
                if isinstance(what, int)
                else 4 * what.rank + thread.number
            )
            self._claims[what, thread] = self._ways.of(_Claim(rank, what=what, thread=thread))
        return self._claims[what, thread]

    def _restate(self, condition: Condition, thread: SymbolicThread) -> Condition:
        ways, atom = self._ways, condition.atom
        if atom is None:
            constant = ways.true if condition.may else ways.false
            return self._claim(condition.may, thread) if condition.varies else constant
        if (condition, thread) not in self._restated:
            test = self._claim(atom, thread.owner_of(atom))
            each = (self._restate(one, thread) for one in (condition.high, condition.low))
            self._restated[condition, thread] = ways.choose(test, *each)
        return self._restated[condition, thread]


class _Conflicts:
    """Finds literals that cannot all hold, with one blaster."""

    def __init__(self, blaster: Blaster, most: int) -> None:
        self.blaster, self._most = blaster, most
        self._blasted: dict[Literal, _Blasted] = {}
        self._too_large: set[tuple[Condition, Condition]] = set()

    def among(self, literals: list[Literal]) -> list[Literal]:
        """Return a few of some literals, or none."""
        if self.blaster.spent > self._most:
            return []
        return next(filter(None, map(self._conflict, self._related(literals))), [])

    def _blast(self, literal: Literal) -> _Blasted:
        if literal not in self._blasted:
            (claim, holds), blaster = literal, self.blaster
            assert isinstance(claim, _Claim)

            def work() -> Condition:
                if isinstance(claim.what, Atom):
                    found = blaster.atom(claim.what, claim.thread)
                else:  # the empty set stands for the claim that the two threads are different waves
                    found = (
                        blaster.among(claim.what, claim.thread)
                        if claim.what
                        else blaster.in_other_waves()
                    )
                return found if holds else blaster.logic.negate(found)

            diagram = blaster.attempt(work) or blaster.logic.true
            self._blasted[literal] = _Blasted(diagram, variables_in(diagram))
        return self._blasted[literal]

    def _related(self, literals: list[Literal]) -> Iterator[list[Literal]]:
        """Yield the sets of literals that unknowns tie together, each with its oldest first."""
        groups: list[tuple[set[Hashable], list[Literal]]] = []
        for literal in literals:
            variables, members = set(self._blast(literal).variables), [literal]
            for group in [group for group in groups if not variables.isdisjoint(group[0])]:
                groups.remove(group)
                variables |= group[0]
                members += group[1]
            groups.append((variables, members))
        yield from (sorted(members, key=lambda one: one[0].rank) for _, members in groups)

    def _conflict(self, literals: list[Literal]) -> list[Literal]:
        """Return a few of some literals that cannot all hold, if any are found."""
        found = self._until_false(literals[::-1])
        for _ in range(2):  # the last one is needed, so starting from it drops others
            found = self._until_false([*found[-1:], *reversed(found[:-1])]) or found
        return found

    def _until_false(self, literals: list[Literal]) -> list[Literal]:
        """Join literals in turn, but for steps that are too large. Return those that gave false."""
        logic, used = self.blaster.logic, []
        joined = logic.true
        for literal in literals:
            pair = joined, self._blast(literal).diagram
            more = (
                None
                if pair in self._too_large
                else self.blaster.attempt(partial(logic.both, *pair))
            )
            if more is None:
                self._too_large.add(pair)
                continue
            used.append(literal)
            if (joined := more) is logic.false:
                return used
        return []


def _way(diagram: Condition) -> list[Literal]:
    literals = []
    while diagram.atom:
        holds = bool(diagram.high.may) and (
            not diagram.low.may or diagram.high.depth <= diagram.low.depth
        )
        literals.append((diagram.atom, holds))
        diagram = diagram.high if holds else diagram.low
    return literals
