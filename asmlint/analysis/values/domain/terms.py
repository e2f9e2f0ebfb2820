"""Numbers that the text does not give: linear sums of terms, with what is known of their range.

A `Sum` is a known number for each thread, plus multiples of terms, modulo 2^32. A `Term` is an
input, or a function that is not linear. Equal ones are one object.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any, NamedTuple, TypeAlias

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.threads import Known, Threads, Vector
from asmlint.isa.constants import ONES, signed

_DEEPEST = 100  # a term that is nested further keeps only its range, so that recursion ends


class TermKind(IntEnum):
    """What a term stands for."""

    INPUT = auto()  # a register at launch, or a symbol that the linker gives
    LOAD = auto()  # memory at the address that is its first operand
    COMPUTED = auto()  # the result of an instruction that is not followed
    TRIPS = auto()  # how often a loop has gone round
    CARRIED = auto()  # what a loop leaves in a register
    APPLY = auto()  # a function of its operands
    MOVED = auto()  # its first operand, from the lane that the second names
    CHOICE = auto()  # the operand whose condition holds
    BALLOT = auto()  # one half of a lane mask, as a number


class Origin(IntEnum):
    """Flags for where a value may come from."""

    ARGUMENT = 1  # an SGPR at launch, or a scalar load
    DATA = 2  # a vector load or LDS
    UNFOLLOWED = 4  # a computed term, for which no input can be given


class Bounds(NamedTuple):
    """The unsigned range of a value, and the bits that may be set in it."""

    low: int = 0
    high: int = ONES
    bits: int = ONES

    @property
    def step(self) -> int:
        """A power of two that divides every value."""
        return self.bits & -self.bits


ANYTHING = Bounds()


@dataclass(eq=False, slots=True)
class Term:
    """An unknown number in each thread."""

    kind: TermKind
    label: Any  # a function, a register, or the instruction that gave it
    operands: tuple[Plain, ...]
    conditions: tuple[Condition, ...]
    bounds: Bounds
    serial: int
    varies: int
    born: int  # the number of the newest symbol in it, or 0 if it depends on inputs alone
    origins: int
    depth: int


Parts: TypeAlias = tuple[tuple[Term, int], ...]


@dataclass(eq=False, slots=True)
class Sum:
    """`offset`, plus each term times its coefficient."""

    offset: Known
    parts: Parts
    bounds: Bounds
    disjoint: bool  # no two of the things that are added have a bit in common
    varies: int
    born: int
    origins: int
    depth: int


Plain: TypeAlias = "int | Vector | Sum"


def bounds_of(value: Plain) -> Bounds:
    """Return what is known of a value's range."""
    if isinstance(value, Sum):
        return value.bounds
    return Bounds(value, value, value) if isinstance(value, int) else Bounds(*value.bounds)


def variation_of(value: Plain) -> int:
    """Say how a value may differ between threads."""
    return 0 if isinstance(value, int) else value.varies


def split(value: Plain) -> tuple[Known, Parts]:
    """Take a value apart into what is known of it and what is not."""
    return (value.offset, value.parts) if isinstance(value, Sum) else (value, ())


def within_range(low: int, high: int, step: int = 1) -> Bounds:
    """Return the bounds of the multiples of a power of two in a range, which may have wrapped."""
    if low >> 32 != high >> 32:
        return Bounds(0, ONES & -step, ONES & -step)
    return Bounds(low & ONES, high & ONES, (1 << (high & ONES).bit_length()) - 1 & -step)


def joined_bounds(every: Iterable[Bounds]) -> Bounds:
    """Return bounds that hold for any of some values."""
    low, high, bits = ONES, 0, 0
    for one in every:
        low, high, bits = min(low, one.low), max(high, one.high), bits | one.bits
    return Bounds(low, high, bits)


def _scaled_bits(bounds: Bounds, coefficient: int) -> int:
    if coefficient & coefficient - 1 == 0:
        return bounds.bits * coefficient & ONES
    step = (coefficient & -coefficient) * bounds.step
    return within_range(0, bounds.high * coefficient, step).bits


class Terms:
    """Makes terms and their sums."""

    def __init__(self, threads: Threads) -> None:
        self.threads = threads
        self.symbols = 0  # how many have been made
        self._terms: dict[Hashable, Sum] = {}
        self._sums: dict[tuple[Known, Parts], Sum] = {}

    def symbol(
        self,
        kind: TermKind,
        label: Hashable,
        varies: int,
        bounds: Bounds = ANYTHING,
        origins: int = 0,
    ) -> Sum:
        """Return a new unknown, which equals no other."""
        self.symbols += 1
        term = Term(kind, label, (), (), bounds, len(self._terms), varies, self.symbols, origins, 0)
        found = self._terms[term] = self._alone(term)
        return found

    def term(
        self,
        kind: TermKind,
        label: Hashable,
        operands: tuple[Plain, ...] = (),
        bounds: Bounds = ANYTHING,
        *,
        conditions: tuple[Condition, ...] = (),
        varies: int | None = None,
        origins: int = 0,
    ) -> Plain:
        """Return the unknown that some operands always give. It varies as they do, by default."""
        if bounds.low == bounds.high:
            return bounds.low
        key = kind, label, operands, conditions
        found = self._terms.get(key)
        if found is None:
            inherited = born = depth = 0
            for one in operands + conditions:
                if isinstance(one, Vector):
                    inherited |= one.varies
                elif not isinstance(one, int):
                    inherited, origins = inherited | one.varies, origins | one.origins
                    born = born if born > one.born else one.born  # `max` is slower
                    depth = depth if depth > one.depth else one.depth + 1
            varies = inherited if varies is None else varies
            depth = 0 if kind is TermKind.COMPUTED else depth  # nothing looks inside one
            if depth > _DEEPEST:
                found = self.symbol(
                    TermKind.COMPUTED, None, varies, bounds, origins | Origin.UNFOLLOWED
                )
            else:
                serial = len(self._terms)
                term = Term(*key, bounds, serial, varies, born, origins, depth)
                found = self._alone(term)
            self._terms[key] = found
        return found

    def _alone(self, term: Term) -> Sum:
        """Return the sum that is just a new term."""
        parts, (low, high, bits) = ((term, 1),), term.bounds
        bounds = term.bounds
        if high > bits or bits.bit_length() > high.bit_length():
            bounds = Bounds(low, min(high, bits), bits & (1 << high.bit_length()) - 1)
        found = Sum(0, parts, bounds, True, term.varies, term.born, term.origins, term.depth)
        self._sums[0, parts] = found
        return found

    def sum(self, offset: Known, parts: Parts) -> Plain:
        """Return a sum whose parts are in order, with no coefficient of 0."""
        return self._sum(offset, parts) if parts else offset

    def _sum(self, offset: Known, parts: Parts) -> Sum:
        found = self._sums.get((offset, parts))
        if found is None:
            low, high, bits = bounds_of(offset)
            varies, born, origins, depth, disjoint = variation_of(offset), 0, 0, 0, True
            for term, coefficient in parts:
                least, most, own = term.bounds
                if coefficient != 1:
                    factor, own = signed(coefficient), _scaled_bits(term.bounds, coefficient)
                    least, most = sorted((factor * least, factor * most))
                low, high = low + least, high + most
                disjoint, bits = disjoint and not bits & own, bits | own
                varies, origins = varies | term.varies, origins | term.origins
                born = born if born > term.born else term.born
                depth = depth if depth > term.depth else term.depth
            bounds = within_range(low, high, bits & -bits)
            if disjoint:
                bounds = Bounds(bounds.low, min(bounds.high, bits), bounds.bits & bits)
            found = Sum(offset, parts, bounds, disjoint, varies, born, origins, depth)
            self._sums[offset, parts] = found
        return found

    def add(self, a: Plain, b: Plain) -> Plain:
        """Return `a + b`."""
        (first, parts), (second, more) = split(a), split(b)
        if parts and more:
            total = dict(parts)
            for term, coefficient in more:
                total[term] = total.get(term, 0) + coefficient & ONES
            kept = (pair for pair in total.items() if pair[1])
            parts, more = tuple(sorted(kept, key=lambda pair: pair[0].serial)), ()
        offset = (
            self.threads.apply(words.add, first, second) if first and second else first or second
        )
        return self.sum(offset, parts or more)

    def scale(self, a: Plain, factor: int) -> Plain:
        """Return `a` times a number."""
        offset, parts = split(a)
        scaled = ((term, coefficient * factor & ONES) for term, coefficient in parts)
        kept = tuple([(t, c) for t, c in scaled if t.bounds.step * c & ONES])
        return self.sum(self.threads.apply(words.multiply, offset, factor & ONES), kept)

    def subtract(self, a: Plain, b: Plain) -> Plain:
        """Return `a - b`."""
        return self.add(a, self.scale(b, -1))
