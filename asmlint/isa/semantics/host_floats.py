"""Compute the plainer float rows with Python's own numbers, one 32-bit word at a time.

Integer division is done in floats, so trip counts and tile numbers pass through these. Subnormals
are kept, and a fused operation is rounded to f64 first; neither matters to a quotient.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from asmlint.isa.semantics.expressions import COMPARISONS, Expression, in_order
from asmlint.isa.semantics.integers import Word
from asmlint.isa.semantics.types import BOOL, Type

_REMEMBERED = 256
_FORMATS = {"f32": "<f", "f64": "<d"}
_LARGEST_F32 = float.fromhex("0x1.ffffffp127")  # from here on, rounding gives an infinity


def _whole(rounding: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(rounding(x), x) if math.isfinite(x) else x


def _divide(x: float, y: float) -> float:
    return x / y if y else x * math.copysign(math.inf, y)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", *COMPARISONS)},
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "min": min,
    "max": max,
    **{name: _whole(getattr(math, name)) for name in ("floor", "ceil", "trunc")},
    "rint": _whole(round),
    "div": _divide,
    "fma": lambda x, y, z: x * y + z,
    "select": lambda condition, x, y: x if condition else y,
    "convert": lambda x: x,
}


def _fitted(number: Any, type_: Type) -> Any:
    """Round or wrap a result to its type."""
    if type_.name == "f32":
        finite = number if not abs(number) >= _LARGEST_F32 else math.copysign(math.inf, number)
        return struct.unpack("<f", struct.pack("<f", finite))[0]
    if type_.name == "f64":
        return float(number)
    if isinstance(number, float):
        return 0 if math.isnan(number) else int(min(max(number, type_.least), type_.greatest))
    return (number - type_.least) % (1 << type_.bits) + type_.least


def _from_bits(bits: int, type_: Type) -> Any:
    if type_.name not in _FORMATS:
        return _fitted(bits, type_)
    return struct.unpack(_FORMATS[type_.name], bits.to_bytes(type_.bits // 8, "little"))[0]


def _to_bits(number: Any, type_: Type) -> int:
    if type_.name not in _FORMATS:
        return int(number % (1 << type_.bits))
    return int.from_bytes(struct.pack(_FORMATS[type_.name], number), "little")


def float_word_of(expression: Expression, upper: bool) -> Word | None:
    """Return the function for one word, or None if the expression needs more than is here."""
    nodes = in_order(expression)
    known = {*_OPERATIONS, "input", "number", "reinterpret"}
    for node in nodes:
        plain = node.type.is_integer or node.type == BOOL or node.type.name in _FORMATS
        if not plain or node.operation not in known:
            return None
    inputs = [node for node in nodes if node.operation == "input"]
    names = [
        f"{node.value}{half}" for node in inputs for half in ("", "+")[: node.type.bits + 31 >> 5]
    ]

    @lru_cache(_REMEMBERED)  # a search for inputs works the same divisions out again and again
    def function(*words: int) -> int:
        given, results = dict(zip(names, words, strict=True)), dict[Expression, Any]()
        for node in nodes:
            arguments = [results[one] for one in node.arguments]
            if node.operation == "input":
                bits = given[f"{node.value}"] | given.get(f"{node.value}+", 0) << 32
                results[node] = _from_bits(bits, node.type)
            elif node.operation == "number":
                results[node] = _fitted(node.value, node.type)
            elif node.operation == "reinterpret":
                results[node] = _from_bits(
                    _to_bits(arguments[0], node.arguments[0].type), node.type
                )
            else:
                results[node] = _fitted(_OPERATIONS[node.operation](*arguments), node.type)
        return _to_bits(results[expression], expression.type) >> 32 * upper & 0xFFFFFFFF

    return Word(function, tuple(names))
