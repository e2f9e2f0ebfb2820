"""Turn a formula into a typed expression.

A formula is written in Python's syntax: assignments separated by `;`, or one expression, which is
the result `d`. Both sides of an operator have one type, which a bare number takes on. Integers
wrap, and floats round to nearest. A shift by the width or more leaves only zeros, or the sign.

| Written | Means |
|---|---|
| `u32(x)` | x converted. From a float it is cut towards 0 and saturates, and NaN gives 0 |
| `as_f32(x)`, `bits(x)`, `signed(x)` | the same bits as another type |
| `like(x, y)`, `as_like(x, y)` | y converted to x's type, or its bits as that type |
| `width(x)`, `fraction_bits(x)`, `bias(x)`, `least(x)`, `greatest(x)` | numbers, of x's type |

`PRIMITIVES` lists the other operations that an evaluator must know. Functions that are made of
them are in `functions.py`.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

from asmlint.isa.semantics.functions import FUNCTIONS, GLOSSES
from asmlint.isa.semantics.types import BOOL, TYPES, Type


@dataclass(frozen=True, eq=False)
class Expression:
    """One operation. Equal parts of a formula are one object.

    Besides the operators and `PRIMITIVES`, it is an `input` with its name in `value`, a `number`,
    a `convert`, a `reinterpret`, or a `select` of a condition and two values.
    """

    operation: str
    type: Type
    arguments: tuple[Expression, ...] = ()
    value: int | float | str = 0


# The result has the type of the first argument, unless another is named.
PRIMITIVES = {
    "min": "",  # of floats: a number wins over a NaN, and -0 is below +0
    "max": "",
    "popcount": "u32",
    "leading_zeros": "u32",  # the width, for 0
    "trailing_zeros": "u32",
    "reverse": "",  # the bits
    "fma": "",  # rounded once
    "ldexp": "",  # the first times 2 to the power of the second, an integer
    "mantissa": "",  # from 0.5 up to 1 in magnitude, as from C's frexp
    "exponent": "i32",  # the same; 0 for 0, an infinity or a NaN
    **dict.fromkeys(("floor", "ceil", "trunc", "rint", "sqrt", "exp2", "log2", "sin"), ""),
}
SHIFTS = ("shl", "shr")
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_ON_BITS = (*SHIFTS, "and", "or", "xor", "not")
_MIXED = (*SHIFTS, "ldexp")  # the second argument can be any integer

_OPERATORS: dict[type[ast.AST], tuple[str, Callable[..., Any]]] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("sub", operator.sub),
    ast.Mult: ("mul", operator.mul),
    ast.Div: ("div", operator.truediv),
    ast.LShift: ("shl", operator.lshift),
    ast.RShift: ("shr", operator.rshift),
    ast.BitAnd: ("and", operator.and_),
    ast.BitOr: ("or", operator.or_),
    ast.BitXor: ("xor", operator.xor),
    ast.Invert: ("not", operator.invert),
    ast.USub: ("neg", operator.neg),
    ast.Eq: ("eq", operator.eq),
    ast.NotEq: ("ne", operator.ne),
    ast.Lt: ("lt", operator.lt),
    ast.LtE: ("le", operator.le),
    ast.Gt: ("gt", operator.gt),
    ast.GtE: ("ge", operator.ge),
}
_CONSTANTS = {"inf": float("inf"), "nan": float("nan"), "tau": 6.283185307179586}
_FIGURES = {"width": "bits", **{n: n for n in ("fraction_bits", "bias", "least", "greatest")}}

_Term: TypeAlias = "Expression | int | float"  # a number has no type until it meets one

# The results of the functions in `GLOSSES`, each with its name and arguments. This is for printing.
CALLS: WeakKeyDictionary[Expression, tuple[str, list[_Term]]] = WeakKeyDictionary()


@cache
def _statements(formula: str) -> list[tuple[str, ast.expr]]:
    found = []
    for statement in ast.parse(formula).body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                found.append((name, value))
            case ast.Expr(value=value):
                found.append(("d", value))
            case _:
                raise SyntaxError(f"not an assignment or an expression: {formula}")
    return found


class Builder:
    """Builds the expressions of one formula. A mistake in it raises TypeError or KeyError."""

    def __init__(self, inputs: Mapping[str, Type], types: Mapping[str, Type]) -> None:
        self._types = types
        self._made: dict[object, Expression] = {}
        self._inputs = {
            name: self._node("input", type_, value=name) for name, type_ in inputs.items()
        }

    def assignments(self, formula: str) -> dict[str, _Term]:
        """Return the last value that a formula gives each name."""
        names = self._run(formula, dict(self._inputs))
        return {name: names[name] for name, _ in _statements(formula)}

    def typed(self, term: _Term, type_: Type) -> Expression:
        """Return a result as its type. Only an integer's signedness may differ from that."""
        if not isinstance(term, Expression):
            return self._number(term, type_)
        if term.type != type_ and not (term.type.is_integer and type_.is_integer):
            raise TypeError(f"a {term.type.name} is given where a {type_.name} is wanted")
        return self._reinterpret(term, type_)

    def _node(
        self, operation: str, type_: Type, *arguments: Expression, value: float | str = 0
    ) -> Expression:
        key = operation, type_, arguments, repr(value)
        return self._made.setdefault(key, Expression(operation, type_, arguments, value))

    def _number(self, number: float, type_: Type) -> Expression:
        if type_.is_integer:
            number = (int(number) - type_.least) % (1 << type_.bits) + type_.least
        return self._node("number", type_, value=number)

    def _convert(self, term: _Term, type_: Type) -> Expression:
        if not isinstance(term, Expression):
            return self._number(term, type_)
        return term if term.type == type_ else self._node("convert", type_, term)

    def _reinterpret(self, term: _Term, type_: Type) -> Expression:
        if not isinstance(term, Expression):
            term = self._number(term, TYPES[f"u{type_.bits}"])
        if term.type.bits != type_.bits:
            raise TypeError(f"the bits of a {term.type.name} are no {type_.name}")
        return term if term.type == type_ else self._node("reinterpret", type_, term)

    def _alike(self, *terms: _Term) -> list[Expression]:
        types = {term.type for term in terms if isinstance(term, Expression)}
        if len(types) != 1:
            raise TypeError(f"one type is wanted, not {sorted(one.name for one in types)}")
        return [self._convert(term, *types) for term in terms]

    def _apply(self, operation: str, *terms: _Term) -> Expression:
        on_floats = any(getattr(term, "type", BOOL).kind in ("float", "stored") for term in terms)
        if on_floats and operation in _ON_BITS:
            raise TypeError(f"{operation} takes no floats")
        if operation in _MIXED and isinstance(terms[0], Expression):
            amount = (
                terms[1]
                if isinstance(terms[1], Expression)
                else self._number(terms[1], TYPES["i32"])
            )
            return self._node(operation, terms[0].type, terms[0], amount)
        arguments = self._alike(*terms)
        named = BOOL if operation in COMPARISONS else TYPES.get(PRIMITIVES.get(operation, ""))
        return self._node(operation, named or arguments[0].type, *arguments)

    def _run(self, formula: str, names: dict[str, _Term]) -> dict[str, _Term]:
        for name, value in _statements(formula):
            names[name] = self._term(value, names)
        return names

    def _term(self, node: ast.expr, names: Mapping[str, _Term]) -> _Term:
        match node:
            case ast.Constant(value=int() | float() as number):
                return number
            case ast.Name(id=name):
                return names[name] if name in names else _CONSTANTS[name]
            case ast.BinOp(left=left, op=sign, right=right):
                return self._operator(sign, self._term(left, names), self._term(right, names))
            case ast.Compare(left=left, ops=[relation], comparators=[right]):
                return self._operator(relation, self._term(left, names), self._term(right, names))
            case ast.UnaryOp(op=prefix, operand=operand):
                return self._operator(prefix, self._term(operand, names))
            case ast.IfExp(test=test, body=chosen, orelse=other):
                condition = self.typed(self._term(test, names), BOOL)
                arms = self._alike(self._term(chosen, names), self._term(other, names))
                return self._node("select", arms[0].type, condition, *arms)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._call(name, [self._term(one, names) for one in arguments])
        raise SyntaxError(f"not part of a formula: {ast.unparse(node)}")

    def _operator(self, sign: ast.AST, *terms: _Term) -> _Term:
        operation, on_numbers = _OPERATORS[type(sign)]
        if any(isinstance(term, Expression) for term in terms):
            return self._apply(operation, *terms)
        number: float = on_numbers(*terms)
        return number

    def _call(self, name: str, terms: list[_Term]) -> _Term:
        first = terms[0]
        if name in PRIMITIVES:
            return self._apply(name, *terms)
        if name in FUNCTIONS:
            parameters, formula = FUNCTIONS[name]
            result = self._run(formula, dict(zip(parameters.split(), terms, strict=True)))["d"]
            if name in GLOSSES and isinstance(result, Expression):
                CALLS[result] = name, terms
            return result
        if name in self._types:
            return self._convert(first, self._types[name])
        if name.removeprefix("as_") in self._types:
            return self._reinterpret(first, self._types[name.removeprefix("as_")])
        if not isinstance(first, Expression):
            raise TypeError(f"{name} needs a value that has a type")
        if name in _FIGURES:
            figure: int = getattr(first.type, _FIGURES[name])
            return figure
        if name in ("like", "as_like"):
            return (self._convert if name == "like" else self._reinterpret)(terms[1], first.type)
        prefix = {"bits": "u", "signed": "i"}[name]
        return self._reinterpret(first, TYPES[f"{prefix}{first.type.bits}"])


def in_order(*roots: Expression) -> list[Expression]:
    """Return every part of some expressions once, each after its arguments."""
    found: dict[Expression, None] = {}

    def visit(node: Expression) -> None:
        if node not in found:
            for argument in node.arguments:
                visit(argument)
            found[node] = None

    for root in roots:
        visit(root)
    return list(found)
