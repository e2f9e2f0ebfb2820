"""Which bits of a result depend on undefined ones, in the manner of Valgrind's Memcheck."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from asmlint.emulator.values.numbers import as_bits, dtype_of, function_of, select, wrapped
from asmlint.emulator.values.value import Array
from asmlint.isa.semantics.expressions import COMPARISONS, SHIFTS, Expression


def undefined_bits(node: Expression, arrays: Sequence[Array], masks: Sequence[Array]) -> Array:
    """Return the undefined bits of an expression, given its arguments and their undefined bits."""
    operation, source = node.operation, node.arguments[0].type
    everything = as_bits(~as_bits(np.zeros((1, 1, 1), dtype_of(node.type))))

    def all_where(*causes: Array) -> Array:
        return np.asarray(everything * reduce(np.logical_or, [cause != 0 for cause in causes]))

    result: Array
    if operation == "select":
        differing = as_bits(arrays[1]) ^ as_bits(arrays[2]) | masks[1] | masks[2]
        return np.where(masks[0], differing, select(arrays[0], masks[1], masks[2]))
    if operation in ("reinterpret", "not"):
        return masks[0]
    if source.kind in ("float", "stored") or node.type.kind in ("float", "stored"):
        return all_where(*masks)
    if operation == "convert":
        return as_bits(wrapped(masks[0].view(arrays[0].dtype), node.type))
    if operation in SHIFTS:
        result = as_bits(function_of(node)(masks[0].view(arrays[0].dtype), arrays[1]))
        return result | all_where(masks[1])
    if operation == "reverse":
        return function_of(node)(masks[0])
    x, y = as_bits(arrays[0]), as_bits(arrays[-1])
    either = masks[0] | masks[-1]
    if operation in ("and", "or"):
        # A defined 0 settles an AND, and a defined 1 an OR.
        x, y = (x, y) if operation == "and" else (~x, ~y)
        result = either & (x | masks[0]) & (y | masks[1])
    elif operation in ("xor", "sub") and len(arrays) == 2 and arrays[0] is arrays[1]:
        result = np.zeros_like(either)
    elif operation == "xor":
        result = either
    elif operation in ("add", "sub"):
        # A bit is undefined if it differs between the least and the greatest possible result.
        (x_low, x_high), (y_low, y_high) = (
            (v & ~m, v | m) for v, m in zip((x, y), masks, strict=True)
        )
        ends = (
            (x_low + y_low, x_high + y_high)
            if operation == "add"
            else (x_low - y_high, x_high - y_low)
        )
        result = either | ends[0] ^ ends[1]
    elif operation == "mul":
        spoilt: Array = masks[0] * _lowest(y | masks[1]) | masks[1] * _lowest(x | masks[0])
        result = spoilt | -spoilt
    elif operation == "neg":
        result = either | np.negative(either)
    elif operation in ("eq", "ne"):
        result = (either != 0) & ((x ^ y) & ~either == 0)
    elif operation in COMPARISONS:
        # It is settled if it comes out the same for the two extremes of the difference.
        (x_low, x_high), (y_low, y_high) = map(_extremes, arrays, masks)
        result = function_of(node)(x_low, y_high) != function_of(node)(x_high, y_low)
    elif operation in ("leading_zeros", "trailing_zeros", "popcount"):
        counts = [function_of(node)(one) for one in (x & ~masks[0], x | masks[0])]
        result = all_where(counts[0] != counts[1]) & 127
    else:
        result = all_where(*masks)
    return result


def _lowest(bits: Array) -> Array:
    lowest: Array = bits & -bits
    return lowest


def _extremes(numbers: Array, mask: Array) -> tuple[Array, Array]:
    """Return the least and the greatest that some integers could be."""
    sign = 1 << 8 * numbers.itemsize - 1 if numbers.dtype.kind == "i" else 0
    known, top = as_bits(numbers) & ~mask, mask & sign
    return (known | top).view(numbers.dtype), (known | mask ^ top).view(numbers.dtype)
