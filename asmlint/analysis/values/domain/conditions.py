"""Conditions on threads, as reduced ordered binary decision diagrams.

A node tests an *atom*: something that the text does not decide, such as `n < 64`. A leaf is the set
of threads for which the condition then holds. Equal conditions are one object, so saving and
restoring EXEC cancel exactly, and two tests of one value always agree. Path conditions, lane masks
and SCC are all of this type.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf

from asmlint.analysis.values.domain.budget import Budget, ExhaustedError
from asmlint.analysis.values.domain.threads import BY_LANE, Threads

_DEEPEST = 400  # atoms on one path through a diagram, which keeps recursion within Python's limit
_RANKS = 1 << 40
_BATCH = 32


@dataclass(eq=False, slots=True)
class Atom:
    """What a node tests. One of lower rank is nearer the root."""

    rank: int
    varies: int = 0
    born: int = 0  # the number of the newest symbol in it
    origins: int = 0  # see `terms.Origin`


@dataclass(eq=False, slots=True)
class AnyLane(Atom):
    """Some lane of the wave meets a condition."""

    inner: Condition | None = None


class Condition:
    """A node. It holds for the threads in `must` whatever the atoms are, and never beyond `may`."""

    __slots__ = (
        "atom", "born", "depth", "high", "low", "may", "must", "origins", "rank", "varies",
    )  # fmt: skip
    atom: Atom | None
    high: Condition
    low: Condition
    rank: float
    may: int
    must: int
    varies: int
    born: int
    origins: int
    depth: int


Literal = tuple[Atom, bool]


class Conditions:
    """Makes and combines conditions."""

    def __init__(self, threads: Threads, budget: Budget) -> None:
        self.threads, self.budget = threads, budget
        self._leaves: dict[int, Condition] = {}
        self._nodes: dict[tuple[Atom | None, Condition, Condition], Condition] = {}
        self._chosen: dict[tuple[Condition, Condition, Condition], Condition] = {}
        self._both: dict[tuple[Condition, Condition], Condition] = {}
        self._either: dict[tuple[Condition, Condition], Condition] = {}
        self._differ: dict[tuple[Condition, Condition], Condition] = {}
        self._meet: dict[tuple[Condition, Condition], bool] = {}
        self._simpler: dict[tuple[Condition, Condition], Condition] = {}
        self._opposites: dict[Condition, Condition] = {}
        self._any: dict[Condition, Condition] = {}
        self._uniform: dict[Condition, Condition] = {}
        self._implied: dict[Condition, frozenset[Literal]] = {}
        self._atoms = self._unpaid = 0
        self.true, self.false = self.leaf(threads.all), self.leaf(0)

    def next_rank(self, varies: int) -> int:
        """Rank a new atom: uniform ones first, and then by age, as later tests build on earlier."""
        self._atoms += 1
        return varies * _RANKS + self._atoms

    def leaf(self, threads: int) -> Condition:
        """Return the condition that holds for just these threads."""
        found = self._leaves.get(threads)
        if found is None:
            found = self._leaves[threads] = Condition()
            found.atom, found.high, found.low, found.rank = None, found, found, inf
            found.may = found.must = threads
            found.varies = self.threads.variation(threads)
            found.born = found.origins = found.depth = 0
        return found

    def of(self, atom: Atom) -> Condition:
        """Return the condition that an atom is true."""
        return self.node(atom, self.true, self.false)

    def node(self, atom: Atom | None, high: Condition, low: Condition) -> Condition:
        """Return `high` if an atom is true and else `low`. Their own atoms must rank higher.

        Each call is one unit of work. They are paid for in batches, as this is the innermost loop.
        """
        self._unpaid += 1
        if self._unpaid == _BATCH:
            self._unpaid = 0
            self.budget.spend(_BATCH)
        if high is low:
            return high
        found = self._nodes.get(key := (atom, high, low))
        if found is None:
            assert atom
            found = Condition()
            found.atom, found.high, found.low = atom, high, low
            found.rank, may, must = atom.rank, high.may | low.may, high.must & low.must
            found.may = high.may if may == high.may else may  # sets take memory, so share them
            found.must = low.must if must == low.must else must
            found.varies = atom.varies | high.varies | low.varies
            found.origins = atom.origins | high.origins | low.origins
            born = high.born if high.born > low.born else low.born  # `max` is slower
            found.born = born if born > atom.born else atom.born
            found.depth = 1 + (high.depth if high.depth > low.depth else low.depth)
            if found.depth > _DEEPEST:
                raise ExhaustedError
            self._nodes[key] = found
        return found

    def both(self, a: Condition, b: Condition) -> Condition:
        """Return `a and b`."""
        if a.rank > b.rank:
            a, b = b, a
        if a is b or b is self.true:
            return a
        if b.atom is None and ((shared := a.may & b.may) == a.may or not (shared and a.atom)):
            return a if shared == a.may else self.leaf(shared)
        found = self._both.get(key := (a, b))
        if found is None:
            if not a.may & b.may:
                found = self.false
            elif a.atom is b.atom:
                found = self.node(a.atom, self.both(a.high, b.high), self.both(a.low, b.low))
            else:
                found = self.node(a.atom, self.both(a.high, b), self.both(a.low, b))
            self._both[key] = found
        return found

    def either(self, a: Condition, b: Condition) -> Condition:
        """Return `a or b`."""
        if a.rank > b.rank:
            a, b = b, a
        if a is b or b is self.false:
            return a
        if b.atom is None and ((joined := a.may | b.may) == b.may or a.atom is None):
            return self.leaf(joined)
        found = self._either.get(key := (a, b))
        if found is None:
            high, low = (b.high, b.low) if a.atom is b.atom else (b, b)
            found = self.node(a.atom, self.either(a.high, high), self.either(a.low, low))
            self._either[key] = found
        return found

    def differ(self, a: Condition, b: Condition) -> Condition:
        """Return `a != b`."""
        if a.rank > b.rank:
            a, b = b, a
        if a is b or b is self.false:
            return self.false if a is b else a
        if b is self.true:
            return self.negate(a)
        if a.atom is None:
            return self.leaf(a.may ^ b.may)
        found = self._differ.get(key := (a, b))
        if found is None:
            high, low = (b.high, b.low) if a.atom is b.atom else (b, b)
            found = self.node(a.atom, self.differ(a.high, high), self.differ(a.low, low))
            self._differ[key] = found
        return found

    def negate(self, a: Condition) -> Condition:
        """Return `not a`."""
        found = self._opposites.get(a)
        if found is None:
            if a.atom is None:
                found = self.leaf(self.threads.all ^ a.may)
            else:
                found = self.node(a.atom, self.negate(a.high), self.negate(a.low))
            self._opposites[a], self._opposites[found] = found, a
        return found

    def without(self, a: Condition, b: Condition) -> Condition:
        """Return `a and not b`."""
        return self.both(a, self._opposites.get(b) or self.negate(b))

    def meet(self, a: Condition, b: Condition) -> bool:
        """Say whether two conditions can hold together. That is less work than building `both`."""
        if a.rank > b.rank:
            a, b = b, a
        if not a.may & b.may or a.must & b.may or b.must & a.may:
            return bool(a.may & b.may)
        found = self._meet.get(key := (a, b))
        if found is None:
            self.budget.spend()
            high, low = (b.high, b.low) if a.atom is b.atom else (b, b)
            found = self._meet[key] = self.meet(a.high, high) or self.meet(a.low, low)
        return found

    def implies(self, a: Condition, b: Condition) -> bool:
        """Say whether `b` holds wherever `a` does, whatever the atoms mean."""
        return a is b or not self.meet(a, self.negate(b))

    def choose(self, test: Condition, if_true: Condition, if_false: Condition) -> Condition:
        """Return one of two conditions, as a third says."""
        if if_true is if_false or test is self.true:
            return if_true
        if test is self.false:
            return if_false
        if if_false is self.false:
            return self.both(test, if_true)
        if if_true is self.true:
            return self.either(test, if_false)
        found = self._chosen.get(key := (test, if_true, if_false))
        if found is None:
            first = if_true if if_true.rank < if_false.rank else if_false
            if (atom := test.atom if test.rank < first.rank else first.atom) is None:
                found = self.leaf(test.may & if_true.may | if_false.may & ~test.may)
            else:
                a, b, c = test.atom is atom, if_true.atom is atom, if_false.atom is atom
                high = self.choose(
                    test.high if a else test,
                    if_true.high if b else if_true,
                    if_false.high if c else if_false,
                )
                low = self.choose(
                    test.low if a else test,
                    if_true.low if b else if_true,
                    if_false.low if c else if_false,
                )
                found = self.node(atom, high, low)
            self._chosen[key] = found
        return found

    def given(self, a: Condition, care: Condition) -> Condition:
        """Return a small condition that equals `a` where `care` holds (Coudert and Madre)."""
        if care is self.true or a in (self.true, self.false):
            return a
        found = self._simpler.get((a, care))
        if found is None:
            self.budget.spend()
            found = self._simpler[a, care] = self._given(a, care)
        return found

    def _given(self, a: Condition, care: Condition) -> Condition:
        if not care.may & ~a.must:
            return self.true
        if not care.may & a.may:
            return self.false
        if a.atom is None:
            return a
        if care.rank < a.rank:
            return self.given(a, self.either(care.high, care.low))
        high, low = (care.high, care.low) if care.atom is a.atom else (care, care)
        if high is self.false:
            return self.given(a.low, low)
        if low is self.false:
            return self.given(a.high, high)
        return self.node(a.atom, self.given(a.high, high), self.given(a.low, low))

    def any_lane(self, a: Condition) -> Condition:
        """Return the condition, for each whole wave, that one of its lanes meets another."""
        if not a.varies & BY_LANE:
            return a
        found = self._any.get(a)
        if found is None:
            if a.atom and not a.atom.varies & BY_LANE:
                ways = self.any_lane(a.high), self.any_lane(a.low)
                found = self.choose(self.of(a.atom), *ways)
            else:
                varies, threads = a.varies & ~BY_LANE, self.threads
                may, must = (threads.of_waves(threads.waves_in(one)) for one in (a.may, a.must))
                atom = AnyLane(self.next_rank(varies), varies, a.born, a.origins, a)
                found = self.node(atom, self.leaf(may), self.leaf(must))
            self._any[a] = found
        return found

    def for_some_thread(self, a: Condition) -> Condition:
        """Return what the uniform atoms must be if a condition is to hold for any thread."""
        if not a.varies:
            return a
        found = self._uniform.get(a)
        if found is None:
            if a.atom and not a.atom.varies:
                found = self.node(a.atom, *map(self.for_some_thread, (a.high, a.low)))
            else:
                found = self.true
            self._uniform[a] = found
        return found

    def forget(self, a: Condition, goes: Callable[[Atom], bool]) -> Condition:
        """Return the strongest condition that follows from one, and does without some atoms."""
        return self._forget(a, goes, {})

    def _forget(
        self, a: Condition, goes: Callable[[Atom], bool], done: dict[Condition, Condition]
    ) -> Condition:
        if a.atom and a not in done:
            ways = self._forget(a.high, goes, done), self._forget(a.low, goes, done)
            done[a] = self.either(*ways) if goes(a.atom) else self.node(a.atom, *ways)
        return done.get(a, a)

    def replace(self, a: Condition, atom: Atom, meaning: Condition) -> Condition:
        """Return a condition with another in place of one of its atoms."""
        true = self.of(atom)
        ways = self.both(a, true), self.without(a, true)
        return self.choose(meaning, *(self.forget(one, {atom}.__contains__) for one in ways))

    def literals(self, a: Condition) -> frozenset[Literal]:
        """Return the atoms that have one value wherever a condition holds."""
        if a.atom is None:
            return frozenset()
        found = self._implied.get(a)
        if found is None:
            chain, rest = [], a
            while rest.atom and self.false in (rest.high, rest.low):
                chain.append((rest.atom, holds := rest.low is self.false))
                rest = rest.high if holds else rest.low
            if chain:
                found = self.literals(rest).union(chain)
            else:
                found = self.literals(a.high) & self.literals(a.low)
            self.budget.spend(len(found) // 4)
            self._implied[a] = found
        return found


def atoms_in(*conditions: Condition) -> Iterator[Atom]:
    """Yield the atom of each node of some conditions."""
    nodes = list(dict.fromkeys(conditions))
    seen = set(nodes)
    for node in nodes:
        if node.atom:
            yield node.atom
            nodes += (one for one in (node.high, node.low) if one not in seen)
            seen.update((node.high, node.low))
