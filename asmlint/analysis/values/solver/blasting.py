"""Turn atoms into decision diagrams over the bits of their unknowns (bit-blasting).

That is exact for sums, shifts, masks and comparisons, wrapping included. A term that would take
too much becomes an unknown of its own, which can only make more things seem possible.

A query is about one symbolic thread or two, whose ids are unknown too. What may differ between them
has separate bits for each.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.budget import Budget, ExhaustedError
from asmlint.analysis.values.domain.comparisons import Comparison
from asmlint.analysis.values.domain.conditions import AnyLane, Atom, Condition, Conditions, atoms_in
from asmlint.analysis.values.domain.terms import Plain, Sum, Term, TermKind, split
from asmlint.analysis.values.domain.threads import BY_LANE, Known, Threads
from asmlint.analysis.values.domain.values import Values
from asmlint.analysis.values.solver.circuits import Bits, Circuits, NotLinearError
from asmlint.isa.constants import signed

_ONE_STEP = 5_000  # the nodes that one term, or one more literal of a conjunction, may take
_VARIABLES = 1 << 20
Result = TypeVar("Result")


class SymbolicThread(NamedTuple):
    """One thread of a query. Symbols from `private` on are its own even if they are uniform."""

    number: int = 0
    private: int = 0

    def owner_of(self, thing: Term | Sum | Atom) -> SymbolicThread:
        """Return this thread if the other may have another value for something, or else SHARED."""
        return self if thing.varies or 0 < self.private <= thing.born else SHARED


SHARED = SymbolicThread(-1)


@dataclass(eq=False, slots=True)
class Bit(Atom):
    """One bit of an unknown."""

    variable: Hashable = None
    place: int = 0


class Blaster:
    """Builds diagrams, and remembers them."""

    def __init__(self, values: Values, shallow: bool = False) -> None:
        """A `shallow` one looks only through masks, and takes all else for an unknown."""
        self._terms, self._shallow, threads = values.terms, shallow, values.threads
        self._threads, self._budget = threads, Budget(sys.maxsize)
        self.logic = Conditions(Threads(1, 1), self._budget)
        self.circuits = Circuits(self.logic)
        self.spent = 0
        self._lane_bits = threads.wave_size.bit_length() - 1
        self._thread_bits = (threads.wave_size * threads.waves - 1).bit_length()
        self._variables: dict[Hashable, Bits] = {}
        self._made: dict[tuple[object, SymbolicThread], Bits] = {}
        self._sets: dict[tuple[int, int, int], Condition] = {}

    def attempt(self, work: Callable[[], Result]) -> Result | None:
        """Do one step, or return None if it is too large."""
        outer, self._budget.left = self._budget.left, _ONE_STEP
        try:
            return work()
        except (ExhaustedError, NotLinearError):
            return None
        finally:
            self.spent += _ONE_STEP - self._budget.left
            self._budget.left = outer

    def variable(self, name: Hashable, possible: int, shift: int = 0) -> Bits:
        """Return an unknown. Bits that are added to each other are near in the order."""
        if name not in self._variables:
            serial, logic = len(self._variables), self.logic
            ranks = ((place, -(place + shift) * _VARIABLES - serial) for place in range(32))
            self._variables[name] = [
                logic.of(Bit(rank, variable=name, place=place))
                if possible >> place & 1
                else logic.false
                for place, rank in ranks
            ]
        return self._variables[name]

    def thread_id(self, thread: SymbolicThread) -> Bits:
        """Return the number of a thread."""
        return self.variable(("thread", thread.number), (1 << self._thread_bits) - 1)

    def in_other_waves(self) -> Condition:
        """Return the condition that the two threads are in different waves."""
        waves = (self.thread_id(SymbolicThread(number))[self._lane_bits :] for number in (0, 1))
        return reduce(self.logic.either, map(self.logic.differ, *waves))

    def among(self, threads: int, thread: SymbolicThread, bits: int | None = None) -> Condition:
        """Return the condition that a thread is in a set."""
        bits = self._thread_bits if bits is None else bits
        if not threads or threads == (1 << (1 << bits)) - 1:
            return self.logic.true if threads else self.logic.false
        if (key := (threads, thread.number, bits)) not in self._sets:
            half, atom = 1 << bits - 1, self.thread_id(thread)[bits - 1].atom
            assert atom
            ways = threads >> half, threads & (1 << half) - 1
            self._sets[key] = self.logic.node(
                atom, *(self.among(n, thread, bits - 1) for n in ways)
            )
        return self._sets[key]

    def _known(self, known: Known, thread: SymbolicThread) -> Bits:
        if isinstance(known, int):
            return self.circuits.number(known, 32)
        if (known, thread) not in self._made:
            threads, bits = self._threads, self.circuits.number(0, 32)
            for place in (place for place in range(32) if known.bounds[2] >> place & 1):
                bits[place] = self.among(
                    threads.where(threads.apply(words.both, known, 1 << place)), thread
                )
            self._made[known, thread] = bits
        return self._made[known, thread]

    def value(self, value: Plain, thread: SymbolicThread, shift: int = 0) -> Bits:
        """Return the bits of a number or a sum."""
        offset, parts = split(value)
        total = self._known(offset, thread)
        if self._shallow and len(parts) > 1:
            whole = self._terms.sum(0, parts)
            assert isinstance(whole, Sum)
            name = whole, thread.owner_of(whole).number
            return self.circuits.add(total, self.variable(name, whole.bounds.bits, shift))
        for term, coefficient in parts:
            bits = self._term(term, thread, shift + _doublings(coefficient))
            total = self.circuits.add_multiple(total, bits, coefficient)
        return total

    def _shifts(self, value: Plain) -> Iterator[int]:
        """Yield where a value's lowest bit lies, if each input that it is made of starts at 0."""
        for term, coefficient in split(value)[1]:
            by = term.operands[1] if term.label is words.shift_right else 0
            if term.kind in (TermKind.APPLY, TermKind.CHOICE) and isinstance(by, int):
                inner = (shift for operand in term.operands for shift in self._shifts(operand))
                yield from (shift + by - _doublings(coefficient) for shift in islice(inner, 1))
            elif term.kind not in (TermKind.TRIPS, TermKind.CARRIED):
                yield -_doublings(coefficient)

    def _term(self, term: Term, thread: SymbolicThread, shift: int) -> Bits:
        thread = thread.owner_of(term)
        if (term, thread) not in self._made:
            exact = self.attempt(lambda: self._exact(term, thread, shift))
            self._made[term, thread] = exact or self.variable(
                (term, thread.number), term.bounds.bits, shift
            )
        return self._made[term, thread]

    def _exact(self, term: Term, thread: SymbolicThread, shift: int) -> Bits | None:
        if self._shallow and not (term.label is words.both and int in map(type, term.operands)):
            return None
        if term.kind is TermKind.CHOICE:
            *arms, result = (self.value(one, thread, shift) for one in term.operands)
            for test, arm in zip(term.conditions, arms, strict=False):
                result = self.circuits.choose(self.condition(test, thread), arm, result)
            return result
        meaning = words.MEANINGS.get(term.label) if term.kind is TermKind.APPLY else None
        if not meaning or meaning.on_floats:
            return None
        if term.label is words.shift_right and isinstance(by := term.operands[1], int):
            shift -= by
        inputs = (self.value(one, thread, shift) for one in term.operands)
        bits = self.circuits.expression(
            meaning.expression, dict(zip(meaning.inputs, inputs, strict=True))
        )
        return [*bits[32 * meaning.upper :], *self.circuits.number(0, 32)][:32]

    def condition(self, condition: Condition, thread: SymbolicThread) -> Condition:
        """Return the diagram of a whole condition."""
        if condition.atom is None:
            return (
                self.among(condition.may, thread)
                if condition.varies
                else self.circuits.number(condition.may, 1)[0]
            )
        if (condition, thread) not in self._made:
            ways = (self.condition(one, thread) for one in (condition.high, condition.low))
            self._made[condition, thread] = [
                self.logic.choose(self.atom(condition.atom, thread), *ways)
            ]
        return self._made[condition, thread][0]

    def atom(self, atom: Atom, thread: SymbolicThread) -> Condition:
        """Return the diagram of an atom."""
        thread = thread.owner_of(atom)
        if (atom, thread) not in self._made:
            exact = self.attempt(lambda: self._atom(atom, thread))
            self._made[atom, thread] = [exact or self.variable((atom, thread.number), 1)[0]]
        return self._made[atom, thread][0]

    def _atom(self, atom: Atom, thread: SymbolicThread) -> Condition:
        if isinstance(atom, Comparison):
            shift = next(chain(self._shifts(atom.left), self._shifts(atom.right)), 0)
            left, right = (self.value(one, thread, shift) for one in (atom.left, atom.right))
            return self.circuits.below(left, right)
        assert isinstance(atom, AnyLane) and atom.inner
        asked = thread if thread is not SHARED else SymbolicThread(2)
        own = self.condition(atom.inner, asked)
        unknowns = (name[0] for name in variables_in(own) if isinstance(name, tuple))
        if any(isinstance(one, Term | Sum | Atom) and one.varies & BY_LANE for one in unknowns):
            # Other lanes have data of their own, so it is only known that this one suffices.
            free = self.variable((atom, thread.number), 1)[0]
            return free if thread is SHARED else self.logic.either(own, free)
        lanes = {bit.atom for bit in self.thread_id(asked)[: self._lane_bits]}
        return self.logic.forget(own, lanes.__contains__)


def _doublings(coefficient: int) -> int:
    return abs(signed(coefficient)).bit_length() - 1


def variables_in(diagram: Condition) -> frozenset[Hashable]:
    """Return the names of the unknowns that a diagram tests."""
    return frozenset(atom.variable for atom in atoms_in(diagram) if isinstance(atom, Bit))


def least_value(diagram: Condition, name: Hashable) -> int | None:
    """Return a small value of one unknown with which a diagram can hold."""
    value = 0
    while isinstance(bit := diagram.atom, Bit):
        is_set = not diagram.low.may
        value |= (is_set and bit.variable == name) << bit.place
        diagram = diagram.high if is_set else diagram.low
    return value if diagram.may else None
