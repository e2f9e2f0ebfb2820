"""What an operand can be, and the assembler's arithmetic on it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import islice
from typing import TypeAlias

from asmlint.isa import registers


class ParseError(Exception):
    """Text that the assembler would refuse. The message says why."""

    def __init__(self, message: str, rule: str = "invalid-directive") -> None:
        super().__init__(message)
        self.rule = rule


class UndefinedError(ParseError):
    """A symbol that has no value where one is needed."""

    def __init__(self, name: str, *others: str) -> None:
        message = f"`{name}` is not defined here; define it above, or pass -D {name}=VALUE"
        super().__init__(message, "undefined-symbol")
        self.names = (name, *others)


@dataclass(frozen=True, slots=True)
class Register:
    """A register or a range of them. A read-only source such as `vccz` has no `count`."""

    file: str  # "v", "a" or "s"
    first: int
    count: int
    name: str = ""  # of a special register
    modified: frozenset[str] = frozenset()  # its source modifiers, of: neg abs sext
    half: str = ""  # "l" or "h", if only 16 bits of it are named
    mask: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "mask", registers.span(self.first, self.count))


@dataclass(frozen=True, slots=True)
class Name:
    """A symbol with no known value: a label, one defined later, or a word such as `WORD_1`."""

    text: str


@dataclass(frozen=True, slots=True)
class Deferred:
    """An operator whose operands are not all known yet."""

    operator: str
    arguments: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Call:
    """A function-like operand, such as `vmcnt(0)` or `hwreg(HW_REG_MODE)`."""

    name: str
    arguments: tuple[Value, ...]


Value: TypeAlias = "int | float | str | Register | Name | Deferred | Call | tuple[Value, ...]"
Lookup: TypeAlias = Callable[[str], "Value"]

_SOURCE_MODIFIERS = ("abs", "neg", "sext")
_MOST_INDIRECTIONS = 16
LARGEST_EXPRESSION = 200  # parts, of one that waits for a label or a later symbol
_U64 = (1 << 64) - 1


def wrap(number: int) -> int:
    """Reduce a number to the assembler's signed 64 bits."""
    return ((number + (1 << 63)) & _U64) - (1 << 63)


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise ParseError("division by zero")
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


_BINARY: dict[str, Callable[[int, int], int]] = {
    "*": operator.mul,
    "/": _divide,
    "%": lambda a, b: a - b * _divide(a, b),
    "<<": lambda a, b: a << (b & 63),
    ">>": lambda a, b: (a & _U64) >> (b & 63),
    "|": operator.or_,
    "&": operator.and_,
    "^": operator.xor,
    "!": lambda a, b: a | ~b,
    "+": operator.add,
    "-": operator.sub,
    # A true comparison is -1, but a true logical operator is 1.
    "==": lambda a, b: -(a == b),
    "!=": lambda a, b: -(a != b),
    "<>": lambda a, b: -(a != b),
    "<": lambda a, b: -(a < b),
    "<=": lambda a, b: -(a <= b),
    ">": lambda a, b: -(a > b),
    ">=": lambda a, b: -(a >= b),
    "&&": lambda a, b: int(bool(a and b)),
    "||": lambda a, b: int(bool(a or b)),
}
_PREFIX: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": lambda a: int(not a),
}


def binary(symbol: str, left: Value, right: Value) -> Value:
    """Apply an infix operator, or defer it."""
    if isinstance(left, int) and isinstance(right, int):
        return wrap(_BINARY[symbol](left, right))
    if isinstance(left, Register) or isinstance(right, Register):
        raise ParseError("a register cannot be part of an expression")
    return Deferred(symbol, (left, right))


def folded(value: Value) -> Value:
    """Turn `(x + 1) + 2` into `x + 3`, so that counting up from an unknown stays small."""
    match value:
        case Deferred("+" | "-" as outer, (Deferred("+" | "-" as inner, (base, int(a))), int(b))):
            return Deferred("+", (base, binary(outer, binary(inner, 0, a), b)))
    return value


def prefix(symbol: str, value: Value) -> Value:
    """Apply a prefix operator, or defer it."""
    if isinstance(value, int):
        return wrap(_PREFIX[symbol](value))
    if symbol == "-" and isinstance(value, Register):
        return replace(value, modified=value.modified | {"neg"})
    if symbol in "+-" and isinstance(value, float):
        return -value if symbol == "-" else value
    return Deferred(symbol, (value,))


def call(name: str, arguments: tuple[Value, ...]) -> Value:
    """Apply a source modifier or one of the assembler's functions; keep other calls as written."""
    if len(arguments) == 1 and name in _SOURCE_MODIFIERS and type(arguments[0]) is Register:
        return replace(arguments[0], modified=arguments[0].modified | {name})
    numbers = [argument for argument in arguments if isinstance(argument, int)]
    if name == "or" and numbers and len(numbers) == len(arguments):
        return reduce(operator.or_, numbers)
    if name in ("max", "min") and numbers and len(numbers) == len(arguments):
        return max(numbers) if name == "max" else min(numbers)
    if name == "alignto" and len(numbers) == len(arguments) == 2 and numbers[1] > 0:
        return wrap(numbers[0] + -numbers[0] % numbers[1])
    return Call(name, arguments)


def unmodified(value: Value) -> Value:
    """Return a register or a constant without its source modifiers."""
    match value:
        case Register() if value.modified:
            return replace(value, modified=frozenset())
        case Call(name, (inner,)) if name in _SOURCE_MODIFIERS:
            return unmodified(inner)
        case Deferred("-", (Call(name) as inner,)) if name in _SOURCE_MODIFIERS:
            return unmodified(inner)
    return value


def resolve(value: Value, lookup: Lookup) -> Value:
    """Evaluate again what was deferred, now that more names may be known."""
    if isinstance(value, Name):
        return lookup(value.text)
    if isinstance(value, Deferred):
        arguments = [resolve(argument, lookup) for argument in value.arguments]
        if len(arguments) == 1:
            return prefix(value.operator, arguments[0])
        return binary(value.operator, *arguments)
    if isinstance(value, Call):
        return call(value.name, tuple(resolve(argument, lookup) for argument in value.arguments))
    return value


class Symbols:
    """Looks symbols up for one expression, and notes what each was found to be.

    A symbol that was defined from names unknown at the time is evaluated now, as in LLVM.
    """

    def __init__(self, table: Mapping[str, Value]) -> None:
        self._table = table
        self._results: dict[str, Value] = {}
        self.used: dict[str, Value | None] = {}

    def __call__(self, name: str) -> Value:
        value = self.used[name] = self._table.get(name)
        if value is None or isinstance(value, int) or name[0].isdigit():
            return Name(name) if value is None else value
        if name not in self._results:
            self._results[name] = Name(name)  # which ends a cycle
            if len(self._results) < _MOST_INDIRECTIONS:
                result = resolve(value, self)
                # Symbols that each name the next twice would double its size at every step.
                if next(islice(parts(result), LARGEST_EXPRESSION, None), None) is None:
                    self._results[name] = result
        return self._results[name]


def spell(value: Value) -> str:
    """Write an expression so that the assembler reads it back the same."""
    if isinstance(value, Deferred):
        inner = [spell(argument) for argument in value.arguments]
        return f"({value.operator.join(inner if len(inner) > 1 else ['', *inner])})"
    if isinstance(value, Call):
        return f"{value.name}({', '.join(map(spell, value.arguments))})"
    if isinstance(value, Name):
        return value.text.partition("#")[0]
    return f"({value})" if isinstance(value, int) and value < 0 else str(value)


def parts(value: Value) -> Iterator[Value]:
    """Yield a value and everything inside it."""
    yield value
    if isinstance(value, Deferred | Call):
        for argument in value.arguments:
            yield from parts(argument)
