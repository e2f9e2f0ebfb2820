"""What a register may hold while a kernel is followed without its inputs.

int      known, and the same in every lane
Term     unknown, but the same in every lane
Mask     half of a lane mask that depends on data
Lanes    a value for each lane
Bits     known but for some bits
Loose    known but for a base or an index
Guarded  written under an EXEC that depends on data
None     unknown

All are interned, so that equal values are one object and results can be remembered.
"""

from __future__ import annotations

import random
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import repeat
from typing import TypeAlias

from asmlint.analysis.lanes import alu
from asmlint.analysis.lanes.bits import Bits, moved
from asmlint.analysis.lanes.loose import Loose, bounded, linear, masked
from asmlint.isa.constants import ONES
from asmlint.isa.semantics.integers import Function

_SAMPLES = 32
_EACH_SAMPLE = sum(1 << 32 * sample for sample in range(_SAMPLES))
_HALF_BITS = 32 * _SAMPLES
_ALL_SAMPLES = (1 << _HALF_BITS) - 1
_LIKELY = (1 << 32 * (_SAMPLES - 4)) - 1
_DEEPEST_TERM = 12
_DEEPEST_GUARD = 4


@dataclass(eq=False, slots=True)
class Term:
    """A function of other values; or with no function, a *root*: an input of the kernel."""

    function: Function | None = None
    arguments: tuple[int | Term, ...] = ()
    depth: int = 0
    roots: tuple[Term, ...] = ()
    least: int = 0  # the bits that are sure to be set
    most: int = ONES  # the bits that may be set


@dataclass(eq=False, slots=True)
class Mask:
    """32 possible outcomes side by side, so that saving and restoring EXEC cancel exactly."""

    samples: int


@dataclass(eq=False, slots=True)
class Lanes:
    """One value for each lane."""

    items: tuple[Scalar, ...]
    exact: bool  # all are numbers


@dataclass(eq=False, slots=True)
class Exec:
    """A whole lane mask."""

    samples: int
    may: int  # the lanes that are on in some outcome
    must: int  # the lanes that are on in every outcome
    likely: int  # the lanes that are on in some outcome that needs no rare luck


@dataclass(eq=False, slots=True)
class Guarded:
    """`new` in the lanes of `mask`, `old` in the others."""

    mask: Exec
    new: Value
    old: Value
    depth: int


Scalar: TypeAlias = "int | Term | Mask | None"
Value: TypeAlias = "int | Term | Mask | Lanes | Bits | Loose | Guarded | None"


def _in_any_sample(samples: int) -> int:
    """Return the lanes that are on in any sample of a whole mask."""
    low, high = samples & _ALL_SAMPLES, samples >> _HALF_BITS
    for shift in (512, 256, 128, 64, 32):
        low, high = low | low >> shift, high | high >> shift
    return low & ONES | (high & ONES) << 32


class Values:
    """Makes and combines the values of one kernel."""

    def __init__(self, wave_size: int, masks_by_address: bool = False) -> None:
        self._masks_by_address = masks_by_address
        self.wave_size, self._all_lanes = wave_size, (1 << wave_size) - 1
        self._results: dict[Hashable, Value] = {}
        self._roots: dict[Hashable, Term] = {}
        self._lanes: dict[tuple[Scalar, ...], Lanes] = {}
        self._masks: dict[int, Mask] = {}
        self._execs: dict[tuple[Value, Value], Exec] = {}
        self._samples: dict[Hashable, int] = {}
        self._random = random.Random(0)
        self.full = self.exec(ONES, ONES)

    def root(self, key: Hashable) -> Term:
        """Return the unknown that goes by a key."""
        if key not in self._roots:
            term = self._roots[key] = Term()
            term.roots = (term,)
        return self._roots[key]

    def lanes(self, values: Iterable[Scalar]) -> Value:
        """Return the simplest value that has these lanes."""
        items = tuple(values)
        if items.count(items[0]) == self.wave_size:
            return items[0]
        found = self._lanes.get(items)
        if found is None:
            found = self._lanes[items] = Lanes(items, set(map(type, items)) == {int})
        return found

    def items(self, value: Value) -> tuple[Scalar, ...]:
        """Return what each lane holds, whatever EXEC is."""
        value = self.seen_by(value, self.full)
        assert not isinstance(value, Guarded)
        if isinstance(value, Lanes):
            return value.items
        return (None if isinstance(value, Loose | Bits) else value,) * self.wave_size

    def apply(self, function: Function, *arguments: Value) -> Value:
        """Apply a function of numbers to values that are not guarded."""
        key = function, arguments
        try:
            return self._results[key]
        except KeyError:
            result = self._results[key] = self._compute(function, arguments)
            return result

    def _compute(self, function: Function, arguments: tuple[Value, ...]) -> Value:
        types = set(map(type, arguments))
        if function is alu.copy:
            return arguments[0]
        if types == {int}:
            return function(*arguments) & ONES
        if function is alu.select:
            return self._select(*arguments)
        if Bits in types or (function in alu.MERGES and _is_mixed(arguments)):
            if (known := moved(self, function, arguments)) is not None:
                return known
            return self.apply(function, *(None if isinstance(a, Bits) else a for a in arguments))
        if type(None) in types or Loose in types or (Lanes in types and types - {int, Lanes}):
            parts = [part for part in map(self.loose, arguments) if part]
            whole = len(parts) == len(arguments)
            return (linear(self, function, parts) if whole else None) or bounded(
                function, arguments
            )
        if Lanes in types:
            return self._each_lane(function, arguments)
        if Mask in types and (uncut := alu.traits(function).uncut):
            return self.mask(uncut(*map(self.samples, arguments)) & _ALL_SAMPLES)
        if Mask in types and function is alu.nonzero and self.exec(*(*arguments, 0)[:2]).must:
            return 1
        plain = tuple(argument for argument in arguments if isinstance(argument, int | Term))
        if len(plain) < len(arguments):
            return self.root((function, arguments))
        return self._term(function, plain)

    def loose(self, value: Value) -> Loose | None:
        """Take a value apart into what is known of it and what is not."""
        if isinstance(value, Term):
            base, offset = _split(value)
            return Loose(offset, base)
        if isinstance(value, int | Lanes):
            return Loose(value)
        return value if isinstance(value, Loose) else None

    def extremes(self, value: Value) -> tuple[Value, Value]:
        """Return numbers for a value with its unknown bits all clear, and all set."""
        if isinstance(value, Term | Bits):
            return value.least, value.most
        if isinstance(value, Lanes) and not value.exact:
            least, most = (
                self.lanes(item if isinstance(item, int) else fill for item in value.items)
                for fill in (0, ONES)
            )
            return least, most
        return (value, value) if isinstance(value, int | Lanes) else (0, ONES)

    def _each_lane(self, function: Function, arguments: tuple[Value, ...]) -> Value:
        columns = [a.items if isinstance(a, Lanes) else repeat(a) for a in arguments]
        if all(a.exact for a in arguments if isinstance(a, Lanes)):
            return self.lanes(map(function, *columns))
        return self.lanes(
            [
                function(*row) & ONES if set(map(type, row)) == {int} else None
                for row in zip(*columns, strict=False)
            ]
        )

    def _select(self, condition: Value, if_set: Value, if_clear: Value) -> Value:
        if isinstance(condition, int):
            return if_set if condition else if_clear
        unknown = not (isinstance(condition, Lanes) and condition.exact)
        if (
            unknown
            and self._masks_by_address
            and (found := masked(self, condition, if_set, if_clear))
        ):
            return found
        rows = zip(*map(self.items, (condition, if_set, if_clear)), strict=True)
        return self.lanes(
            (a if c else b) if isinstance(c, int) else a if a == b else None for c, a, b in rows
        )

    def _term(self, function: Function, arguments: tuple[int | Term, ...]) -> Value:
        terms = [argument for argument in arguments if isinstance(argument, Term)]
        if len(arguments) == 2 and (simple := self._simplify(function, *arguments)) is not None:
            return simple
        depth = 1 + max(term.depth for term in terms)
        product = function is alu.multiply and len(terms) > 1
        least, most = _extremes_of(function, arguments)
        if least == most:
            return least
        if depth > _DEEPEST_TERM or product or function is alu.multiply_high:
            root = self.root((function, arguments))
            root.least, root.most = least, most
            return root
        roots = tuple(dict.fromkeys(root for term in terms for root in term.roots))
        return Term(function, arguments, depth, roots, least, most)

    def _simplify(self, function: Function, left: int | Term, right: int | Term) -> Value:
        """Keep a loop counter as one unknown plus a number, and apply the identities."""
        if function is alu.subtract and isinstance(right, int):
            return self.apply(alu.add, left, -right & ONES)
        if function is alu.subtract and _split(left)[0] is _split(right)[0]:
            return _split(left)[1] - _split(right)[1] & ONES
        number, term = (left, right) if isinstance(left, int) else (right, left)
        if not isinstance(number, int):
            return None
        if function is alu.add:
            base, offset = _split(term)
            if number == 0 or offset or number is left:
                total = offset + number & ONES
                return self.apply(alu.add, base, total) if total else base
        if function is alu.both and number in (0, ONES):
            return term if number else 0
        if function is alu.either and number in (0, ONES):
            return ONES if number else term
        return 0 if function is alu.multiply and number == 0 else None

    def samples(self, half: Value) -> int:
        """Return the possible outcomes of half of a lane mask."""
        if isinstance(half, int):
            return half * _EACH_SAMPLE
        if isinstance(half, Mask):
            return half.samples
        if half is None:
            return self.draw()
        if half not in self._samples:
            self._samples[half] = self.draw()
        return self._samples[half]

    def draw(self, usual: bool | None = None) -> int:
        """Draw outcomes for an unknown mask: one with every lane on, one with none, and others.

        If nearly every lane has the `usual` bit, only the last few outcomes have any other.
        """
        samples = self._random.getrandbits(_HALF_BITS - 64) << 64 | ONES
        return samples if usual is None else samples & ~_LIKELY | _LIKELY * usual

    def mask(self, samples: int) -> int | Mask:
        """Return the half mask with these outcomes."""
        if samples == (samples & ONES) * _EACH_SAMPLE:
            return samples & ONES
        return self._masks.setdefault(samples, Mask(samples))

    def exec(self, low: Value, high: Value) -> Exec:
        """Return the lane mask that a register pair holds, or in a wave of 32 its first."""
        high = high if self.wave_size > 32 else 0
        found = self._execs.get((low, high))
        if found is None:
            samples = self.samples(low) | self.samples(high) << _HALF_BITS
            must = self._all_lanes & ~_in_any_sample(~samples & (1 << 2 * _HALF_BITS) - 1)
            likely = _in_any_sample(samples & (_LIKELY << _HALF_BITS | _LIKELY))
            found = self._execs[low, high] = Exec(samples, _in_any_sample(samples), must, likely)
        return found

    def written(self, new: Value, old: Value, mask: Exec) -> Value:
        """Return a register's value after a write under a mask."""
        if mask.must == self._all_lanes or new is old:
            return new
        if not mask.may:
            return old
        key = "written", new, old, mask
        if key not in self._results:
            while isinstance(old, Guarded) and not old.mask.samples & ~mask.samples:
                old = old.old
            if isinstance(old, Guarded) and old.depth >= _DEEPEST_GUARD:
                old = self.seen_by(old, self.full)
            depth = old.depth + 1 if isinstance(old, Guarded) else 1
            self._results[key] = None if new is old is None else Guarded(mask, new, old, depth)
        return self._results[key]

    def seen_by(self, value: Value, mask: Exec) -> Value:
        """Return what the lanes of a mask read from a register. The result is not guarded."""
        if not isinstance(value, Guarded):
            return value
        key = "seen", value, mask
        if key not in self._results:
            not_new = _in_any_sample(mask.samples & ~value.mask.samples)
            not_old = _in_any_sample(mask.samples & value.mask.samples)
            result = self.seen_by(value.old, mask) if not_new else value.new
            if not_new and not_old:
                pairs = enumerate(zip(self.items(value.new), self.items(result), strict=True))
                result = self.lanes(
                    old if not not_old >> lane & 1
                    else new if not not_new >> lane & 1 or new == old
                    else None
                    for lane, (new, old) in pairs
                )  # fmt: skip
            self._results[key] = result
        return self._results[key]


def _is_mixed(arguments: tuple[Value, ...]) -> bool:
    """Say whether some values give neither numbers nor a term when they are combined."""
    numbers = all(isinstance(a, int) or (isinstance(a, Lanes) and a.exact) for a in arguments)
    return not (numbers or all(isinstance(a, int | Term) for a in arguments))


def _extremes_of(function: Function, arguments: tuple[int | Term, ...]) -> tuple[int, int]:
    monotone = alu.traits(function).monotone
    if not all(isinstance(one, int) or at in monotone for at, one in enumerate(arguments)):
        return 0, ONES
    least = function(*[a.least if isinstance(a, Term) else a for a in arguments])
    most = function(*[a.most if isinstance(a, Term) else a for a in arguments])
    return least & ONES, most & ONES


def _split(value: int | Term) -> tuple[Term | None, int]:
    """Take a value apart into an unknown and a number that is added to it."""
    if isinstance(value, int):
        return None, value
    if value.function is alu.add:
        base, offset = value.arguments
        if isinstance(base, Term) and isinstance(offset, int):
            return base, offset
    return value, 0
