"""Describe one number for each lane as a function of the lane's own number."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from asmlint.analysis.lds.accesses import Access

_LISTED = 8


def address_formulas(access: Access) -> list[str]:
    """Write each set of an access's addresses, from its base if that is unknown."""
    lanes = access.pattern.addresses
    return [
        lane_formula([None if at is None else at + start - access.window for at in lanes])
        for start in dict.fromkeys(access.starts)
    ]


def lane_formula(values: Sequence[int | None]) -> str:
    """Return a formula such as `64 + 4*(lane%16) + 256*(lane/16)`, or else the first values."""
    shown = ("?" if value is None else str(value) for value in values[:_LISTED])
    return index_formula(values, {"lane": len(values)}) or f"{', '.join(shown)}, ..."


def index_formula(values: Sequence[int | None], sizes: Mapping[str, int]) -> str | None:
    """Return a formula of several indices, if one fits. The first index runs fastest."""
    for combine, undo, sign in (
        (operator.add, operator.sub, " + "),
        (operator.xor, operator.xor, " ^ "),
    ):
        if (fit := _fit(values, combine, undo)) is not None:
            base, steps = fit
            terms = [str(base)] if base != 0 or not any(steps) else []
            for name, size in sizes.items():
                bits = (size - 1).bit_length()
                terms, steps = terms + _fields(steps[:bits], name), steps[bits:]
            return sign.join(terms).replace("+ -", "- ").replace("- 1*", "- ")
    return None


def _fit(
    values: Sequence[int | None],
    combine: Callable[[int, int], int],
    undo: Callable[[int, int], int],
) -> tuple[int, list[int]] | None:
    """Return a base, and what each bit of the lane's number contributes, if that gives them all."""
    known = {lane: value for lane, value in enumerate(values) if value is not None}
    bits = range((len(values) - 1).bit_length())
    steps = [
        next(
            (
                undo(known[n], known[n ^ 1 << bit])
                for n in known
                if n >> bit & 1 and n ^ 1 << bit in known
            ),
            0,
        )
        for bit in bits
    ]
    bases = {
        undo(value, reduce(combine, (steps[bit] for bit in bits if lane >> bit & 1), 0))
        for lane, value in known.items()
    }
    return (bases.pop(), steps) if len(bases) == 1 else None


def _fields(steps: list[int], name: str) -> list[str]:
    """Join the bits whose steps double into fields of an index."""
    terms, low = [], 0
    while low < len(steps):
        high = low + 1
        while high < len(steps) and steps[high] == 2 * steps[high - 1] != 0:
            high += 1
        if steps[low]:
            field = (
                name
                + (f"/{1 << low}" if low > 0 else "")
                + (f"%{1 << high - low}" if high < len(steps) else "")
            )
            field = field if field == name else f"({field})"
            terms.append(field if steps[low] == 1 else f"{steps[low]}*{field}")
        low = high
    return terms


def lane_ranges(lanes: Sequence[int]) -> str:
    """Write some sorted numbers as `0-3, 8`."""
    present = set(lanes)
    starts = [n for n in lanes if n - 1 not in present]
    ends = [n for n in lanes if n + 1 not in present]
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True))
