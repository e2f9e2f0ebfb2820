"""Everything that a register may hold.

| Type | Is |
|---|---|
| `int`, `Vector` | known: the same in all threads, or a number for each |
| `Sum` | known but for some terms |
| `Flag` | 1 where a condition holds, and 0 elsewhere |
| `Mask` | one half of a lane mask, which has a bit for each lane that meets a condition |
| `Cases` | one of a few known numbers or sums, as conditions say |

Equal values are one object, so results can be remembered and states compared quickly.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial, reduce
from typing import TypeAlias

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.arithmetic import Arithmetic
from asmlint.analysis.values.domain.budget import Budget
from asmlint.analysis.values.domain.comparisons import Comparisons
from asmlint.analysis.values.domain.conditions import Condition, Conditions
from asmlint.analysis.values.domain.terms import (
    Plain,
    Sum,
    TermKind,
    bounds_of,
    joined_bounds,
    split,
    variation_of,
)
from asmlint.analysis.values.domain.threads import BY_LANE, Threads, Vector
from asmlint.analysis.values.domain.wave_bits import WaveBits
from asmlint.isa.constants import ONES

MOST_CASES = 6  # beyond this, the oldest become one term, which keeps their range
Case: TypeAlias = "tuple[Condition, Plain]"


@dataclass(eq=False, slots=True)
class Flag:
    """A condition as the number 0 or 1."""

    condition: Condition


@dataclass(eq=False, slots=True)
class Mask:
    """Lanes 0 to 31 of a condition, or lanes 32 to 63. It holds in none of the others."""

    condition: Condition
    half: int


@dataclass(eq=False, slots=True)
class Cases:
    """Values under conditions that exclude each other. The newest is first."""

    cases: tuple[Case, ...]


Value: TypeAlias = "int | Vector | Sum | Flag | Mask | Cases"


_CONDITIONAL = (Cases, Flag)  # as a union it would be built anew for each test


def differs_by_lane(value: Value) -> bool:
    """Say whether the lanes of a wave may hold different numbers."""
    if isinstance(value, Cases):
        return any((test.varies | variation_of(one)) & BY_LANE for test, one in value.cases)
    if isinstance(value, Flag):
        return bool(value.condition.varies & BY_LANE)
    return not isinstance(value, Mask) and bool(variation_of(value) & BY_LANE)


def half_of(*values: Value) -> int | None:
    """Return which half of a lane mask some values are, if one is known to be and all can be."""
    half = None
    for one in values:
        if isinstance(one, Mask):
            half = one.half if half is None else half
        elif not isinstance(one, int) and differs_by_lane(one):
            return None
    return half


def _are_unrelated_scalars(value: Cases) -> bool:
    return not differs_by_lane(value) and len({split(one)[1] for _, one in value.cases}) > 1


class Values:
    """Makes the values of one kernel, and chooses between them."""

    def __init__(self, threads: Threads) -> None:
        self.threads, self.budget = threads, Budget()
        self.conditions = Conditions(threads, self.budget)
        self.terms = Arithmetic(threads)
        self.comparisons = Comparisons(self.terms, self.conditions)
        self.wave_bits = WaveBits(threads)
        halves = range(threads.wave_size // 32)
        self.halves = [self.conditions.leaf(threads.first_lanes * ONES << 32 * n) for n in halves]
        self._flags: dict[Condition, Value] = {}
        self._masks: dict[tuple[Condition, int], Value] = {}
        self._cases: dict[tuple[Case, ...], Cases] = {}
        self._lanes: dict[tuple[Value, int], Condition] = {}
        self._whole: dict[tuple[Value, Value], Condition] = {}
        self._plain: dict[Cases | Flag, Plain] = {}
        self._chosen: dict[tuple[Condition, Value, Value], Value] = {}
        self._within: dict[tuple[Cases, Condition], Value] = {}

    def flag(self, condition: Condition) -> Value:
        """Return 1 where a condition holds."""
        found = self._flags.get(condition)
        if found is None:
            found = Flag(condition) if condition.atom else self.threads.indicator(condition.may)
            self._flags[condition] = found
        return found

    def truth(self, value: Value) -> Condition:
        """Return the condition that a value is not 0."""
        conditions = self.conditions
        if isinstance(value, Flag):
            return value.condition
        if isinstance(value, Mask):
            return conditions.any_lane(value.condition)
        if isinstance(value, Cases):
            true = (conditions.both(test, self.truth(one)) for test, one in value.cases)
            return reduce(conditions.either, true)
        if isinstance(value, Sum):
            return conditions.negate(self.comparisons.below(value, 1))
        return conditions.leaf(self.threads.where(value))

    def mask(self, condition: Condition, half: int) -> Value:
        """Return one half of the lane mask of a condition."""
        found = self._masks.get((condition, half))
        if found is None:
            own = self.conditions.both(condition, self.halves[half])
            if own.atom:
                found = self._masks.setdefault((own, half), Mask(own, half))
            else:
                lanes = self.threads.by_wave(own.may)
                found = self.threads.vector([one >> 32 * half for one in lanes])
            self._masks[condition, half] = found
        return found

    def lanes_of(self, value: Value, half: int) -> Condition:
        """Return the lanes that a value turns on, as one half of a lane mask."""
        if isinstance(value, Mask) and value.half == half:
            return value.condition
        found = self._lanes.get((value, half))
        if found is None:
            conditions, threads = self.conditions, self.threads
            if isinstance(value, Cases):
                on = (conditions.both(test, self.lanes_of(one, half)) for test, one in value.cases)
                found = reduce(conditions.either, on)
            elif isinstance(value, int) or (
                isinstance(value, Vector) and not value.varies & BY_LANE
            ):
                rows = (threads.lanes(value, wave)[0] for wave in range(threads.waves))
                found = conditions.leaf(threads.joined(row << 32 * half for row in rows))
            else:
                place = threads.apply(words.formula("u32(1) << (a & 31)"), threads.lane)
                bit = self.terms.bit_and(self.plain(value), place)
                found = conditions.both(self.truth(bit), self.halves[half])
            self._lanes[value, half] = found
        return found

    def whole_mask(self, low: Value, high: Value) -> Condition:
        """Return the lanes that a register pair turns on, or in a wave of 32 its first."""
        found = self._whole.get((low, high))
        if found is None:
            found = self.lanes_of(low, 0)
            if self.halves[1:]:
                found = self.conditions.either(found, self.lanes_of(high, 1))
            self._whole[low, high] = found
        return found

    def cases_of(self, value: Value) -> tuple[Case, ...]:
        """Return any value as cases."""
        if isinstance(value, Cases):
            return value.cases
        if isinstance(value, Flag):
            return (value.condition, 1), (self.conditions.negate(value.condition), 0)
        return ((self.conditions.true, self.plain(value)),)

    def plain(self, value: Value) -> Plain:
        """Return any value as a number or a sum. Conditions go into a term."""
        if isinstance(value, Mask):
            tests, varies = (value.condition,), value.condition.varies & ~BY_LANE
            return self.terms.term(TermKind.BALLOT, value.half, conditions=tests, varies=varies)
        if not isinstance(value, _CONDITIONAL):
            return value
        if value not in self._plain:
            self._plain[value] = self._choice(self.cases_of(value))
        return self._plain[value]

    def _choice(self, cases: Iterable[Case]) -> Plain:
        """Return one term for some cases. What each thread's have in common stays outside it."""
        tests, operands = zip(*cases, strict=True)
        terms = self.terms
        shared: Plain = 0
        offsets, parts = zip(*map(split, operands), strict=True)
        if len(set(parts)) == 1 and all(isinstance(one, Vector) for one in offsets):
            shared = terms.sum(reduce(partial(self.threads.apply, words.least), offsets), parts[0])
            operands = tuple([terms.subtract(one, shared) for one in operands])
        bounds = joined_bounds(map(bounds_of, operands))
        return terms.add(
            shared, terms.term(TermKind.CHOICE, None, operands, bounds, conditions=tests)
        )

    def cases(self, cases: Iterable[Case]) -> Value:
        """Return the simplest value that has some cases."""
        conditions, kept = self.conditions, list[Case]()
        for test, value in cases:
            if test is conditions.false:
                continue
            for at, (other_test, other) in enumerate(kept):
                if other == value:
                    kept[at] = conditions.either(test, other_test), value
                    break
                if not test.may & other_test.may and split(other)[1] == split(value)[1]:
                    (offset, parts), chosen = split(value), self.threads.indicator(test.may)
                    mixed = self.threads.apply(words.select, chosen, offset, split(other)[0])
                    kept[at] = conditions.either(test, other_test), self.terms.sum(mixed, parts)
                    break
            else:
                kept.append((test, value))
        if len(kept) <= 1:
            return kept[0][1] if kept else 0
        if len(kept) > MOST_CASES:
            rest = kept[MOST_CASES - 1 :]
            test = reduce(conditions.either, (test for test, _ in rest))
            kept[MOST_CASES - 1 :] = [(test, self._choice(rest))]
        key = tuple(kept)
        return self._cases.get(key) or self._cases.setdefault(key, Cases(key))

    def select(self, test: Condition, if_true: Value, if_false: Value) -> Value:
        """Return one of two values, as a condition says in each thread."""
        conditions = self.conditions
        if test is conditions.true or if_true == if_false:
            return if_true
        if test is conditions.false:
            return if_false
        key = test, if_true, if_false
        found = self._chosen.get(key)
        if found is None:
            self.budget.spend(8)
            found = self._chosen[key] = self._select(*key)
        return found

    def _select(self, test: Condition, *arms: Value) -> Value:
        conditions = self.conditions
        if (half := half_of(*arms)) is not None and not test.varies & BY_LANE:
            lanes = (self.lanes_of(arm, half) for arm in arms)
            return self.mask(conditions.choose(test, *lanes), half)
        if all(isinstance(arm, Flag) or arm in (0, 1) for arm in arms):
            return self.flag(conditions.choose(test, *map(self.truth, arms)))
        ways = (test, arms[0]), (conditions.negate(test), arms[1])
        both, cases_of = conditions.both, self.cases_of
        found = self.cases(
            [(both(way, own), one) for way, arm in ways for own, one in cases_of(arm)]
        )
        if isinstance(found, Cases) and test.atom and _are_unrelated_scalars(found):
            return self._choice(found.cases)  # as cases, each later test of them would be several
        return found

    def within(self, value: Value, context: Condition) -> Value:
        """Return a value as the threads see it that meet a condition. Others may see anything."""
        conditions = self.conditions
        if not isinstance(value, Cases) or context is conditions.true:
            return value
        found = self._within.get((value, context))
        if found is None:
            left = [case for case in value.cases if conditions.meet(case[0], context)]
            found = value if len(left) == len(value.cases) else self.cases(left)
            self._within[value, context] = found
        return found
