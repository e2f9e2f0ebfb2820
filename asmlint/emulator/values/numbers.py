"""The primitives of the semantics, on NumPy arrays."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np

from asmlint.emulator.values.value import UNSIGNED, Array
from asmlint.isa.semantics.expressions import Expression
from asmlint.isa.semantics.types import Type

Function = Callable[..., Array]
_MANY = 1024
_REVERSED = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


@cache
def dtype_of(type_: Type) -> np.dtype[Any]:
    """Return what holds a type. A stored float is held as its code."""
    size = next(size for size in UNSIGNED if 8 * size >= type_.bits)
    kind = {"bool": "b", "signed": "i", "float": "f"}.get(type_.kind, "u")
    return np.dtype(f"{kind}{size}")


def as_bits(array: Array) -> Array:
    """Return an array's elements as unsigned numbers."""
    return array if array.dtype == bool else array.view(UNSIGNED[array.itemsize])


@cache
def _values_of(type_: Type) -> Array:
    """Return the value of each code of a small float."""
    fraction, half = 1 << type_.fraction_bits, 1 << type_.bits - 1
    exponents, fractions = np.divmod(np.arange(half), fraction)
    scales = np.maximum(exponents, 1) - type_.bias - type_.fraction_bits
    values = np.ldexp(fractions + fraction * (exponents > 0), scales).astype(np.float32)
    if type_.specials == "ieee":
        values[-fraction:] = np.inf, *[np.nan] * (fraction - 1)
    elif type_.specials == "nan":
        values[-1] = np.nan
    both = np.concatenate((values, -values))
    if type_.specials == "fnuz":
        both[half] = np.nan
    return both


def decoded(codes: Array, type_: Type) -> Array:
    """Return stored floats as f32."""
    if type_.name == "bf16":
        return (codes.astype(np.uint32) << 16).view(np.float32)
    return _values_of(type_).take(codes, mode="wrap")


def encoded(numbers: Array, type_: Type) -> Array:
    """Round f32 to a stored float. What is too large gives its infinity, NaN or largest value."""
    if type_.name == "bf16":
        bits = numbers.view(np.uint32)
        rounded = bits + 0x7FFF + (bits >> 16 & 1) >> 16
        return np.where(np.isnan(numbers), bits >> 16 | 0x40, rounded).astype(np.uint16)
    half, size = 1 << type_.bits - 1, np.abs(numbers).astype(np.float64)
    largest = int(np.isfinite(_values_of(type_)[:half]).sum()) - 1
    exponent = np.frexp(np.maximum(size, 2.0 ** (1 - type_.bias)))[1] - 1
    steps = np.rint(np.ldexp(size, type_.fraction_bits - exponent))
    code = steps + (exponent + type_.bias - 1 << type_.fraction_bits)
    code = np.fmin(code, largest + (type_.specials != "finite"))
    if type_.specials == "ieee":
        code = np.where(np.isnan(numbers), half - 1, code)
    negative = np.signbit(numbers) & ((code != 0) | (type_.specials != "fnuz"))
    return np.asarray(code.astype(np.uint8) | negative * np.uint8(half))


def wrapped(numbers: Array, type_: Type) -> Array:
    """Convert integers, keeping the low bits."""
    result = numbers.astype(dtype_of(type_))
    spare = 8 * result.itemsize - type_.bits
    return result << spare >> spare if spare else result


def _truncated(numbers: Array, type_: Type) -> Array:
    wide = np.clip(numbers.astype(np.float64), type_.least, type_.greatest)
    return np.where(np.isnan(wide), 0, wide).astype(dtype_of(type_))


def _conversion(source: Type, result: Type) -> Function:
    if source.kind == "stored":
        return partial(decoded, type_=source)
    if result.kind == "stored":
        return partial(encoded, type_=result)
    if result.is_integer:
        return partial(_truncated if source.kind == "float" else wrapped, type_=result)
    return lambda numbers: numbers.astype(dtype_of(result))


def _two_sum(x: Array, y: Array) -> tuple[Array, Array]:
    """Return a rounded sum, and exactly what the rounding lost."""
    total = x + y
    part = total - x
    return total, (x - (total - part)) + (y - part)


def _odd_sum(x: Array, y: Array) -> Array:
    """Add f64, rounding to odd. Rounding that to fewer bits is as good as rounding once."""
    total, lost = _two_sum(x, y)
    must_move = (np.abs(lost) > 0) & (total.view(np.uint64) & 1 == 0)
    return np.where(must_move, np.nextafter(total, np.copysign(np.inf, lost)), total)


def _split(x: Array) -> tuple[Array, Array]:
    """Return two halves of 26 bits, whose products are exact."""
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def _fma_of_fractions(a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact) if exact else a * b + c
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def _fma_64(a: Array, b: Array, c: Array) -> Array:
    """Boldo and Melquiond's method, with fractions where a step of it could leave the range."""
    a, b, c = np.broadcast_arrays(a, b, c)
    (a_high, a_low), (b_high, b_low), product = _split(a), _split(b), a * b
    lost = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    total, rest = _two_sum(c, product)
    is_plain = (a == 0) | (b == 0)
    result = np.where(is_plain, product + c, total + _odd_sum(rest, lost))
    extreme = ~is_plain & ~(np.isfinite(result) & (np.abs(product) > 2.0**-900))
    triples = zip(*(array[extreme].tolist() for array in (a, b, c)), strict=True)
    result[extreme] = [_fma_of_fractions(*three) for three in triples]
    return result


def fma(a: Array, b: Array, c: Array) -> Array:
    """Multiply and add, rounding once."""
    if a.itemsize == 8:
        return _fma_64(a, b, c)
    product = np.multiply(a, b, dtype=np.float64)  # which is exact
    if a.itemsize == 4:
        # Rounding twice can go wrong only halfway between two f32, or among the subnormals.
        total = product + c
        result: Array = total.astype(np.float32)
        halfway = total.view(np.uint64) << 35 == 1 << 63
        if not (halfway.any() or ((result.view(np.uint32) << 1) - 1 <= 1 << 24).any()):
            return result
    return _odd_sum(product, c.astype(np.float64)).astype(a.dtype)


def _float_extreme(choose: Function, of_zeros: Function, x: Array, y: Array) -> Array:
    # Equal floats have the same bits unless they are +0 and -0.
    equal = of_zeros(as_bits(x), as_bits(y)).view(x.dtype)
    result = np.where(x == y, equal, choose(x, y))
    return np.where(y != y, x, np.where(x != x, y, result)) if np.isnan(result).any() else result


def _leading_zeros(numbers: Array) -> Array:
    bits = as_bits(numbers)
    for distance in (1, 2, 4, 8, 16, 32):
        bits = bits | bits >> distance
    counts: Array = np.bitwise_count(~bits)
    return counts.astype(np.uint32)


def _reverse(numbers: Array) -> Array:
    flipped = _REVERSED.take(np.ascontiguousarray(numbers).view(np.uint8))
    return np.asarray(flipped.view(numbers.dtype).byteswap())


def select(condition: Array, chosen: Array, other: Array) -> Array:
    """Choose between two values."""
    if condition.size == 1:
        return chosen if condition.item() else other
    if chosen.itemsize == 4 and condition.size > _MANY:  # which is faster than NumPy's branches
        one, two = as_bits(chosen), as_bits(other)
        return np.asarray((one ^ two) * condition ^ two).view(chosen.dtype)
    return np.where(condition, chosen, other)


_FUNCTIONS: dict[str, Function] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "shl": lambda numbers, by: numbers << by.astype(numbers.dtype, copy=False),
    "shr": lambda numbers, by: numbers >> by.astype(numbers.dtype, copy=False),
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "select": select,
    "min": np.minimum,
    "max": np.maximum,
    "popcount": lambda numbers: np.bitwise_count(as_bits(numbers)).astype(np.uint32),
    "leading_zeros": _leading_zeros,
    "trailing_zeros": lambda numbers: np.bitwise_count(~numbers & numbers - 1).astype(np.uint32),
    "reverse": _reverse,
    "fma": fma,
    "ldexp": lambda numbers, power: np.ldexp(numbers, power.astype(np.int32)),
    "mantissa": lambda numbers: np.frexp(numbers)[0],
    "exponent": lambda numbers: np.where(np.isfinite(numbers), np.frexp(numbers)[1], 0),
    **{name: getattr(np, name) for name in ("floor", "ceil", "trunc", "rint", "sqrt", "sin")},
    **{name: getattr(np, name) for name in ("exp2", "log2")},
}
_ON_FLOATS: dict[str, Function] = {
    "min": partial(_float_extreme, np.minimum, np.bitwise_or),
    "max": partial(_float_extreme, np.maximum, np.bitwise_and),
}


def function_of(node: Expression) -> Function:
    """Return what computes an expression from the arrays of its arguments."""
    if node.operation == "number":
        number = np.full((1, 1, 1), node.value, dtype_of(node.type))
        return lambda: number
    if node.operation == "convert":
        return _conversion(node.arguments[0].type, node.type)
    if node.operation == "reinterpret":
        dtype = dtype_of(node.type)
        return lambda array: array.view(dtype)
    if node.type.kind == "float" and node.operation in _ON_FLOATS:
        return _ON_FLOATS[node.operation]
    return _FUNCTIONS[node.operation]
