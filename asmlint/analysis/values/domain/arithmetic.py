"""The operations on sums that are not linear. Each gives a sum again where it can prove one."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import or_

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.terms import (
    ANYTHING,
    Bounds,
    Plain,
    Sum,
    Term,
    TermKind,
    Terms,
    bounds_of,
    within_range,
)
from asmlint.analysis.values.domain.threads import Known
from asmlint.isa.constants import ONES
from asmlint.isa.semantics.integers import Function


def only_term(value: Plain) -> Term | None:
    """Return the term that a value is, if it is no more than that."""
    if isinstance(value, Sum) and value.offset == 0 and len(value.parts) == 1:
        return value.parts[0][0] if value.parts[0][1] == 1 else None
    return None


def _with_number(value: Plain, function: Function) -> tuple[Plain, int] | None:
    """Return x and n, if a value is a function of x and the number n."""
    term = only_term(value)
    if term and term.label is function and isinstance(number := term.operands[1], int):
        return term.operands[0], number
    return None


class Arithmetic(Terms):
    """Bitwise operations, shifts and products."""

    def apply(self, function: Function, *operands: Plain, bounds: Bounds = ANYTHING) -> Plain:
        """Apply a function about which nothing more is known than the range of its result."""
        known = [one for one in operands if not isinstance(one, Sum)]
        if len(known) == len(operands):
            return self.threads.apply(function, *known)
        return self.term(TermKind.APPLY, function, operands, bounds)

    def _pieces(self, value: Sum) -> list[Plain]:
        """Take a value apart into pieces that have no bit in common, so that nothing carries."""
        if value.disjoint:
            pieces = [self.sum(0, (part,)) for part in value.parts]
            return [value.offset, *pieces] if value.offset != 0 else pieces
        unknown = bounds_of(self.sum(0, value.parts))
        low = self.threads.apply(words.both, value.offset, unknown.step - 1 & ONES)
        return [value] if low == 0 else [low, self.subtract(value, low)]

    def _piecewise(self, value: Sum, operation: Callable[[Plain], Plain]) -> Plain | None:
        pieces = self._pieces(value)
        return reduce(self.add, map(operation, pieces)) if len(pieces) > 1 else None

    def bit_and(self, a: Plain, b: Plain) -> Plain:
        """Return `a & b`."""
        if not isinstance(a, Sum):
            a, b = b, a
        if not isinstance(a, Sum):
            return self.apply(words.both, a, b)
        if isinstance(b, int):
            return self._masked(a, b)
        bits, high = a.bounds.bits & bounds_of(b).bits, min(a.bounds.high, bounds_of(b).high)
        return (
            a if a is b else self.apply(words.both, a, b, bounds=Bounds(0, min(bits, high), bits))
        )

    def _masked(self, a: Sum, mask: int) -> Plain:
        if not a.bounds.bits & ~mask:
            return a
        if not (bits := a.bounds.bits & mask):
            return 0
        # Only the low bits of what is added can reach the result.
        low = (1 << mask.bit_length()) - 1
        parts = tuple([(t, c & low) for t, c in a.parts if t.bounds.step * c & low])
        reduced = self.sum(self.threads.apply(words.both, a.offset, low), parts)
        if reduced is not a:
            return self.bit_and(reduced, mask)
        if (whole := self._piecewise(a, lambda piece: self.bit_and(piece, mask))) is not None:
            return whole
        if inner := _with_number(a, words.both):
            return self.bit_and(inner[0], inner[1] & mask)
        return self.apply(words.both, a, mask, bounds=Bounds(0, min(bits, a.bounds.high), bits))

    def bit_or(self, a: Plain, b: Plain) -> Plain:
        """Return `a | b`."""
        if not isinstance(a, Sum):
            a, b = b, a
        if not isinstance(a, Sum):
            return self.apply(words.either, a, b)
        other = bounds_of(b)
        if not a.bounds.bits & other.bits:
            return self.add(a, b)
        if isinstance(b, int):
            return self.add(self.bit_and(a, ~b & ONES), b)
        if (apart := self._low_bits_apart(words.either, a, b)) is not None:
            return apart
        bits = a.bounds.bits | other.bits
        bounds = Bounds(max(a.bounds.low, other.low), bits, bits)
        return a if a is b else self.apply(words.either, a, b, bounds=bounds)

    def bit_xor(self, a: Plain, b: Plain) -> Plain:
        """Return `a ^ b`."""
        if not isinstance(a, Sum):
            a, b = b, a
        if not isinstance(a, Sum):
            return self.apply(words.differ, a, b)
        if not a.bounds.bits & (other := bounds_of(b).bits):
            return self.add(a, b)
        if b == ONES:
            return self.subtract(ONES, a)
        if (apart := self._low_bits_apart(words.differ, a, b)) is not None:
            return apart
        if isinstance(b, int) and (inner := _with_number(a, words.differ)):
            return self.bit_xor(inner[0], inner[1] ^ b)
        bits = a.bounds.bits | other
        return 0 if a is b else self.apply(words.differ, a, b, bounds=Bounds(0, bits, bits))

    def _low_bits_apart(self, function: Function, a: Sum, b: Plain) -> Plain | None:
        """Do a bitwise operation on the known low bits of a sum, and on the rest separately."""
        if isinstance(b, Sum):
            return None
        low = bounds_of(self.sum(0, a.parts)).step - 1
        mine, theirs = (self.threads.apply(words.both, one, low) for one in (a.offset, b))
        if mine == theirs == 0:
            return None
        combine = self.bit_or if function is words.either else self.bit_xor
        rest = combine(self.subtract(a, mine), self.subtract(b, theirs))
        return self.add(rest, self.threads.apply(function, mine, theirs))

    def shift_left(self, a: Plain, by: Plain) -> Plain:
        """Return `a << by`."""
        if isinstance(by, int):
            return self.scale(a, 1 << min(by, 32))
        low, high, _ = bounds_of(by)
        bits = reduce(or_, (bounds_of(a).bits << n for n in range(low, min(high + 1, 32))), 0)
        return self.apply(words.shift_left, a, by, bounds=Bounds(0, bits & ONES, bits & ONES))

    def shift_right(self, a: Plain, by: int) -> Plain:
        """Return `a >> by`, without a sign."""
        if not isinstance(a, Sum) or not by:
            return self.apply(words.shift_right, a, by) if by else a
        bounds = Bounds(*(end >> by for end in a.bounds))
        if bounds.low == bounds.high:
            return bounds.low
        if (whole := self._piecewise(a, lambda piece: self.shift_right(piece, by))) is not None:
            return whole
        most = bounds_of(a.offset).high + sum(term.bounds.high * c for term, c in a.parts)
        if most <= ONES and not any(c & (1 << by) - 1 for _, c in a.parts):
            offset: Known = self.threads.apply(words.shift_right, a.offset, by)
            return self.sum(offset, tuple([(term, c >> by) for term, c in a.parts]))
        if inner := _with_number(a, words.shift_right):
            return self.shift_right(inner[0], inner[1] + by)
        return self.apply(words.shift_right, a, by, bounds=bounds)

    def multiply(self, a: Plain, b: Plain) -> Plain:
        """Return `a * b`."""
        if isinstance(b, int):
            return self.scale(a, b)
        if isinstance(a, int):
            return self.scale(b, a)
        first, second = bounds_of(a), bounds_of(b)
        ends = first.low * second.low, first.high * second.high
        return self.apply(
            words.multiply, a, b, bounds=within_range(*ends, first.step * second.step)
        )

    def extreme(self, a: Plain, b: Plain, greatest: bool) -> Plain:
        """Return the lesser or the greater of two unsigned values."""
        first, second = bounds_of(a), bounds_of(b)
        if first.high <= second.low or a is b:
            return b if greatest else a
        if second.high <= first.low:
            return a if greatest else b
        pick, bits = max if greatest else min, first.bits | second.bits
        bounds = within_range(pick(first.low, second.low), pick(first.high, second.high))
        function = words.greatest if greatest else words.least
        return self.apply(function, a, b, bounds=bounds._replace(bits=bounds.bits & bits))
