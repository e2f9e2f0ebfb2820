"""Addresses that are known only in part: from an unknown base, or within a range."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import gcd
from typing import TYPE_CHECKING

from asmlint.analysis.lanes import alu
from asmlint.isa.constants import ONES
from asmlint.isa.semantics.integers import Function

if TYPE_CHECKING:
    from asmlint.analysis.lanes.values import Value, Values

WIDEST_RANGE = 1 << 18
_OUT_OF_RANGE = range(1 << 24, (1 << 32) - (1 << 24))


@dataclass(frozen=True, slots=True)
class Loose:
    """`known + base + n * step` in each lane, where `n * step` is anything up to `spread`."""

    known: Value  # numbers
    base: Value = 0  # the same in every lane
    spread: int = 0
    step: int = 0
    optional: bool = False  # data may put any lane out of range instead, which turns it off


def bounded(function: Function, arguments: tuple[Value, ...]) -> Loose | None:
    """Return the range of a function that limits its result whatever its unknown input is."""
    numbers = [argument for argument in arguments if isinstance(argument, int)]
    if len(numbers) != len(arguments) - 1:
        return None
    unknown = next(at for at, argument in enumerate(arguments) if not isinstance(argument, int))
    if function is not alu.least and unknown not in alu.traits(function).monotone:
        return None
    largest = function(*numbers[:unknown], ONES, *numbers[unknown:])
    step = 1 if function is alu.least else largest & -largest
    return Loose(0, 0, largest, step) if 0 < largest < WIDEST_RANGE else None


def masked(values: Values, condition: Value, if_set: Value, if_clear: Value) -> Loose | None:
    """Describe an unknown choice between an address and a number that is far out of range."""
    bits = values.items(condition)
    for off, address, turns_off in ((if_clear, if_set, 0), (if_set, if_clear, 1)):
        if isinstance(off, int) and off in _OUT_OF_RANGE and (part := values.loose(address)):
            lanes = zip(bits, values.items(part.known), strict=True)
            known = values.lanes(off if bit == turns_off else at for bit, at in lanes)
            return replace(part, known=known, optional=True)
    return None


def linear(values: Values, function: Function, parts: list[Loose]) -> Loose | None:
    """Apply a function that adds and scales to each part of its arguments in turn."""
    optional = any(part.optional for part in parts)
    if optional and function is not alu.add:
        return None
    for scale in alu.traits(function).scales:
        fixed = parts[scale] if scale is not None else Loose(0)
        if not isinstance(fixed.known, int) or fixed.base or fixed.spread:
            continue

        def of(each: list[Value], scale: int | None = scale, by: int = fixed.known) -> Value:
            return values.apply(function, *(by if at == scale else a for at, a in enumerate(each)))

        spread, step = of([part.spread for part in parts]), 0
        for at, part in enumerate(parts):
            alone = of([part.step * (other == at) for other in range(len(parts))])
            step = gcd(step, alone if isinstance(alone, int) else 1)
        if isinstance(spread, int) and spread < WIDEST_RANGE:
            known, base = of([p.known for p in parts]), of([p.base for p in parts])
            return Loose(known, base, spread, step, optional)
    return None
