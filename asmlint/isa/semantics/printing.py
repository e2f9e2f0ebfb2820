"""Write an expression for people to read, much as C would, with brackets wherever operators mix."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from asmlint.isa.constants import signed
from asmlint.isa.semantics.expressions import CALLS, COMPARISONS, Expression, in_order
from asmlint.isa.semantics.functions import FUNCTIONS, GLOSSES
from asmlint.isa.semantics.integers import is_integer, word_of
from asmlint.isa.semantics.types import BOOL, Type

_SIGNS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "div": "/",
    "shl": "<<",
    "shr": ">>",
    "and": "&",
    "or": "|",
    "xor": "^",
    **dict(zip(COMPARISONS, ("==", "!=", "<", "<=", ">", ">="), strict=True)),
}
_FLOAT_FORMATS = {16: "<e", 32: "<f", 64: "<d"}
_LARGEST_DECIMAL = 0xFFFE
_WORTH_A_NAME = 24  # characters of a part that is used twice


class Text(NamedTuple):
    """A written value."""

    text: str
    sign: str = ""  # its outermost operator
    bits: int | None = None  # if it is a known integer

    def within(self, sign: str, is_left: bool = False) -> str:
        """Return the text as an operand of some operator."""
        is_chain = is_left and (sign, self.sign) in _CHAINS
        binds = self.sign in ("*", "/") and sign in ("+", "-")
        binds |= self.sign in ("+", "-", "*") and sign in _RELATIONS
        return self.text if not self.sign or is_chain or binds else f"({self.text})"


_CHAINS = {(one, one) for one in "+-*&|^"} | {("+", "-"), ("-", "+")}
_RELATIONS = frozenset(_SIGNS[name] for name in COMPARISONS)


def number(value: int) -> str:
    """Write an integer in the base that suits its size."""
    return str(value) if abs(value) <= _LARGEST_DECIMAL else f"{value:#x}"


def constant(bits: int, type_: Type) -> Text:
    """Write the value that some bits have in a type."""
    bits &= (1 << type_.bits) - 1
    if type_.kind == "float":
        (value,) = struct.unpack(
            _FLOAT_FORMATS[type_.bits], bits.to_bytes(type_.bits // 8, "little")
        )
        return Text(repr(value if type_.bits == 64 else float(f"{value:.8g}")))
    if type_.kind == "stored":
        return Text(f"as_{type_.name}({bits:#x})")
    negative = signed(bits, type_.bits)
    is_negative = type_.kind == "signed" or (type_.bits >= 32 and negative >= -16)
    return Text(number(negative if is_negative else bits), bits=bits)


def infix(left: Text, sign: str, right: Text) -> Text:
    """Write an operator with its operands."""
    return Text(f"{left.within(sign, is_left=True)} {sign} {right.within(sign)}", sign)


class Printer:
    """Writes the results of one formula, given how its inputs are written."""

    def __init__(self, inputs: Mapping[str, Text], roots: Iterable[Expression] = ()) -> None:
        """A long part that `roots` use twice gets a name, and a line in `steps`."""
        self._inputs, self._written = inputs, dict[Expression, Text]()
        self._uses = Counter[Expression]()
        for root in roots:
            self._count(root)
        self.steps: list[str] = []
        self.glosses: dict[str, None] = {}  # what the functions that were written mean

    def name(self, node: Expression, text: str) -> None:
        """Write a result as its register from now on."""
        if node.arguments:
            self._written[node] = Text(text)

    def __call__(self, node: Expression) -> Text:
        """Write an expression."""
        if node not in self._written:
            text = self._whole(node)
            if self._uses[node] > 1 and node.arguments and len(text.text) > _WORTH_A_NAME:
                self.steps.append(f"t{len(self.steps) + 1} = {text.text}")
                text = Text(f"t{len(self.steps)}")
            self._written[node] = text
        return self._written[node]

    def result(self, node: Expression) -> Text:
        """Write what a register is given. It makes no difference there whether that has a sign."""
        if node.operation == "reinterpret" and node.type.is_integer and node not in CALLS:
            node = node.arguments[0] if node.arguments[0].type.is_integer else node
        return self._written.get(node) or self._whole(node)

    def _whole(self, node: Expression) -> Text:
        operation, type_ = node.operation, node.type
        if operation == "input":
            return self._inputs[str(node.value)]
        if operation == "number":
            is_whole = isinstance(node.value, int) and type_.kind not in ("float", "stored")
            return constant(int(node.value), type_) if is_whole else Text(str(node.value))
        if (known := self._folded(node)) is not None:
            return constant(known, type_)
        if node in CALLS:
            return self._call(*CALLS[node])
        if operation == "select" and (test := self(node.arguments[0]).bits) is not None:
            return self(node.arguments[1 if test else 2])
        parts = [self(one) for one in node.arguments]
        if operation == "select":
            test_, chosen, other = (one.within("?") for one in parts)
            return Text(f"{test_} ? {chosen} : {other}", "?")
        if operation in _SIGNS:
            return _simplified(operation, type_, *parts) or infix(
                parts[0], _SIGNS[operation], parts[1]
            )
        if operation in ("not", "neg"):
            sign = "-" if operation == "neg" else "!" if type_ == BOOL else "~"
            inner = parts[0].within(sign)
            return Text(f"{sign}({inner})" if inner[0] == sign else sign + inner)
        name = {"convert": type_.name, "reinterpret": f"as_{type_.name}"}.get(operation, operation)
        return Text(f"{name}({', '.join(one.text for one in parts)})")

    def _count(self, node: Expression) -> None:
        self._uses[node] += 1
        if self._uses[node] == 1:
            for one in CALLS[node][1] if node in CALLS else node.arguments:
                if isinstance(one, Expression):
                    self._count(one)

    def _folded(self, node: Expression) -> int | None:
        """Return the bits of an integer whose inputs are all known."""
        names = (str(one.value) for one in in_order(node) if one.operation == "input")
        if not is_integer(node) or any(self._inputs[name].bits is None for name in names):
            return None
        total = 0
        for upper in (False, True)[: 1 + (node.type.bits == 64)]:
            word = word_of(node, upper)
            given = (
                (self._inputs[name.rstrip("+")].bits or 0) >> 32 * name.endswith("+") & 0xFFFFFFFF
                for name in word.inputs
            )
            total |= int(word.function(*given)) << 32 * upper
        return total

    def _call(self, name: str, terms: list[Expression | int | float]) -> Text:
        parameters = FUNCTIONS[name][0].split()
        shown = {
            "type" if parameter == "model" else parameter: str(term)
            if not isinstance(term, Expression)
            else term.type.name
            if parameter == "model"
            else self(term).text
            for parameter, term in zip(parameters, terms, strict=True)
            if parameter not in ("ieee", "saturates")  # bits of MODE, which the glosses mention
        }
        if GLOSSES[name]:
            self.glosses[f"{name}({', '.join(shown)}): {GLOSSES[name]}"] = None
        return Text(f"{name}({', '.join(shown.values())})")


def _simplified(operation: str, type_: Type, left: Text, right: Text) -> Text | None:
    """Leave out an operation that a constant makes pointless."""
    ones = (1 << type_.bits) - 1
    if operation in ("shl", "shr") and right.bits == 0:
        return left
    for known, other in ((left, right), (right, left)):
        if (operation, known.bits) in (("and", ones), ("or", 0), ("xor", 0), ("add", 0)):
            return other
        if (operation, known.bits) in (("and", 0), ("or", ones)):
            return known
        if operation == "or" and known.text == f"~{other.within('~')}":
            return constant(ones, type_)
    return None
