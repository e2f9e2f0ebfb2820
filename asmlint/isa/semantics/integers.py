"""Compute integer expressions with Python's own numbers, one 32-bit word at a time.

An expression is written out as Python and compiled. Equal texts give one function, so `s_add_i32`
and `v_add_u32` share theirs, and an analysis can recognise it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from asmlint.isa.semantics.expressions import COMPARISONS, Expression, in_order
from asmlint.isa.semantics.types import BOOL, Type

Function = Callable[..., int]  # of unsigned words

_SIGNS = dict(zip(COMPARISONS, ("==", "!=", "<", "<=", ">", ">="), strict=True))
_BITWISE = {"and": "({} & {})", "or": "({} | {})", "xor": "({} ^ {})"}
# The low bits of these results depend only on the low bits of their arguments.
_WRAPPING = {"add": "({} + {})", "sub": "({} - {})", "mul": "({} * {})", "neg": "(-{})"}
_WRAPPING |= {**_BITWISE, "not": "(~{})"}
_ON_VALUES = {"shr": "({} >> {})", "min": "min({}, {})", "max": "max({}, {})", **_BITWISE}
_ON_VALUES |= {name: f"({{}} {sign} {{}})" for name, sign in _SIGNS.items()}
_ON_PATTERNS = {
    "popcount": "({x}).bit_count()",
    "leading_zeros": "({bits} - ({x}).bit_length())",
    "trailing_zeros": "(~{x} & {x} - 1 & (1 << {bits}) - 1).bit_count()",
    "reverse": "int(format({x}, '0{bits}b')[::-1], 2)",
}
_CASTS = ("convert", "reinterpret")


class Word(NamedTuple):
    """The lower or the upper 32 bits of an expression."""

    function: Function
    inputs: tuple[str, ...]  # its arguments: an input's name, with a + for the upper word
    bitwise: bool = False  # each bit of the result comes from the same bit of the arguments


def is_integer(expression: Expression) -> bool:
    """Say whether no part of an expression is a float."""
    return all(node.type.is_integer or node.type == BOOL for node in in_order(expression))


def word_of(expression: Expression, upper: bool = False) -> Word:
    """Return the function for one word. It takes only the words that it depends on."""
    nodes = in_order(expression)
    operations = {node.operation for node in nodes} - {"input", "reinterpret"}
    if operations <= {*_BITWISE, "not", "select"}:  # no bit changes its place
        writer, bits = _Writer("+" if upper else ""), 32
        text = writer.low_bits(expression, min(expression.type.bits, 32))
    else:
        writer, bits = _Writer(), min(expression.type.bits, 32)
        text = writer.low_bits(expression, 64 if upper else bits) + (" >> 32" if upper else "")
    head = f"lambda {', '.join(writer.parameters.values())}: "
    bitwise = operations <= {*_BITWISE, "not"} and bits == 32 <= expression.type.bits
    widths = {node.value: min(node.type.bits, 32) for node in nodes if node.operation == "input"}
    taken = tuple(widths[name.removesuffix("+")] for name in writer.parameters)
    function = _compiled(f"{head}{text} & {(1 << bits) - 1}", taken)
    return Word(function, tuple(writer.parameters), bitwise)


@cache
def _compiled(text: str, _widths: tuple[int, ...]) -> Function:
    """Return one function for equal texts, unless they are meant for inputs of other widths."""
    function: Function = eval(text)  # it is made from the table's rows, never from a user's text
    return function


def _wrapped(text: str, type_: Type) -> str:
    cut = f"({text} & {(1 << type_.bits) - 1})"
    return f"(({cut} ^ {-type_.least}) - {-type_.least})" if type_.least else cut


class _Writer:
    """Writes expressions as Python. Parameters are numbered in the order of their first use."""

    def __init__(self, suffix: str = "") -> None:
        self.parameters: dict[str, str] = {}
        self._suffix = suffix

    def _parameter(self, name: str) -> str:
        return self.parameters.setdefault(name, f"x{len(self.parameters)}")

    def _select(self, node: Expression, write: Callable[[Expression], str]) -> str:
        condition, *arms = node.arguments
        return "({1} if {0} else {2})".format(self.value(condition), *map(write, arms))

    def low_bits(self, node: Expression, bits: int) -> str:
        """Write a number that has the same low bits as a node."""
        operation, arguments = node.operation, node.arguments
        if operation == "input":
            lower = self._parameter(f"{node.value}{'' if node.type == BOOL else self._suffix}")
            return f"({lower} | {self._parameter(f'{node.value}+')} << 32)" if bits > 32 else lower
        if operation in _WRAPPING:
            return _WRAPPING[operation].format(*(self.low_bits(one, bits) for one in arguments))
        if operation == "shl":
            return f"({self.low_bits(arguments[0], bits)} << {self.value(arguments[1])})"
        if operation == "select":
            return self._select(node, lambda arm: self.low_bits(arm, bits))
        if operation in _CASTS:
            widens = bits > arguments[0].type.bits
            return self.value(arguments[0]) if widens else self.low_bits(arguments[0], bits)
        return self.value(node)

    def value(self, node: Expression) -> str:
        """Write a node's value, which for a signed type can be negative."""
        operation, arguments = node.operation, node.arguments
        if operation == "number":
            return f"({node.value})"
        if operation in _ON_VALUES:
            return _ON_VALUES[operation].format(*map(self.value, arguments))
        if operation in _ON_PATTERNS:
            bits = arguments[0].type.bits
            pattern = f"({self.low_bits(arguments[0], bits)} & {(1 << bits) - 1})"
            return _wrapped(_ON_PATTERNS[operation].format(x=pattern, bits=bits), node.type)
        if operation == "select":
            return self._select(node, self.value)
        text = self.low_bits(node, node.type.bits)
        fits = operation == "input" and node.type.name in ("bool", "u32", "u64")
        return text if fits else _wrapped(text, node.type)
