"""The integer operations of the semantics, on numbers whose bits are decision diagrams."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TypeAlias

from asmlint.analysis.values.domain.conditions import Condition, Conditions
from asmlint.isa.semantics.expressions import COMPARISONS, Expression, in_order

Bits: TypeAlias = "list[Condition]"  # the lowest first


class NotLinearError(Exception):
    """A product of two unknowns, whose diagram would be too large."""


class Circuits:
    """Adders, shifters and comparators."""

    def __init__(self, logic: Conditions) -> None:
        self._logic = logic

    def number(self, value: int, width: int) -> Bits:
        """Return a constant."""
        return [self._logic.true if value >> at & 1 else self._logic.false for at in range(width)]

    def add(self, a: Bits, b: Bits, subtracts: bool = False) -> Bits:
        """Return `a + b`, or `a - b`."""
        logic, total = self._logic, []
        carry = logic.true if subtracts else logic.false
        if not subtracts and all(bit is logic.false for bit in a):
            return b
        for x, y in zip(a, map(logic.negate, b) if subtracts else b, strict=True):
            total.append(logic.differ(unlike := logic.differ(x, y), carry))
            carry = logic.choose(unlike, carry, x)
        return total

    def add_multiple(self, total: Bits, a: Bits, factor: int) -> Bits:
        """Return `total + a * factor`. A run of ones in the factor costs two additions."""
        for shift in range(len(a)):
            if factor & 1:
                subtracts = factor & 3 == 3
                total = self.add(total, [*self.number(0, shift), *a][: len(a)], subtracts)
                factor += 1 if subtracts else -1
            factor >>= 1
        return total

    def below(self, a: Bits, b: Bits, signed: bool = False) -> Condition:
        """Return `a < b`."""
        logic, less = self._logic, self._logic.false
        for at, (x, y) in enumerate(zip(a, b, strict=True), 1):
            less = logic.choose(logic.differ(x, y), x if signed and at == len(a) else y, less)
        return less

    def choose(self, test: Condition, a: Bits, b: Bits) -> Bits:
        """Return `a if test else b`."""
        return [self._logic.choose(test, x, y) for x, y in zip(a, b, strict=True)]

    def expression(self, root: Expression, inputs: Mapping[str, Bits]) -> Bits:
        """Work out an expression, given the words of its inputs."""
        done: dict[Expression, Bits] = {}
        for node in in_order(root):
            width = node.type.bits
            if node.operation == "input":
                halves = (
                    inputs.get(f"{node.value}{half}", self.number(0, 32)) for half in ("", "+")
                )
                done[node] = [bit for half in halves for bit in half][:width]
            elif node.operation == "number":
                done[node] = self.number(int(node.value), width)
            else:
                found = self._operation(node, [done[one] for one in node.arguments])
                done[node] = (found + self.number(0, width))[:width]
        return done[root]

    def _operation(self, node: Expression, arguments: Sequence[Bits]) -> Bits:
        logic, name, a, b = self._logic, node.operation, arguments[0], arguments[-1]
        signed, zero = node.arguments[0].type.kind == "signed", self.number(0, len(a))
        fill = a[-1] if signed else logic.false
        if name in ("convert", "reinterpret"):
            return a + [fill] * node.type.bits
        if name in ("and", "or", "xor"):
            return list(
                map({"and": logic.both, "or": logic.either, "xor": logic.differ}[name], a, b)
            )
        if name in ("add", "sub", "neg"):
            return self.add(zero if name == "neg" else a, b, name != "add")
        if name in COMPARISONS:
            return [self._compare(name, a, b, signed)]
        if name in ("min", "max"):
            return self.choose(self._compare("lt" if name == "min" else "gt", a, b, signed), a, b)
        if name in ("shl", "shr"):
            for place, bit in enumerate(b):
                by = min(1 << place, len(a))
                shifted = (zero[:by] + a)[: len(a)] if name == "shl" else a[by:] + [fill] * by
                a = a if bit is logic.false else self.choose(bit, shifted, a)
            return a
        if name == "select":
            return self.choose(a[0], *arguments[1:])
        if name == "mul":
            return self._multiply(a, b)
        return self._on_one(name, a)

    def _compare(self, relation: str, a: Bits, b: Bits, signed: bool) -> Condition:
        logic = self._logic
        if relation in ("eq", "ne"):
            found = reduce(logic.either, map(logic.differ, a, b))
        else:
            found = (
                self.below(a, b, signed) if relation in ("lt", "ge") else self.below(b, a, signed)
            )
        return found if relation in ("ne", "lt", "gt") else logic.negate(found)

    def _multiply(self, a: Bits, b: Bits) -> Bits:
        for constant, other in ((a, b), (b, a)):
            if not any(bit.atom for bit in constant):
                factor = sum(bit.may << at for at, bit in enumerate(constant))
                return self.add_multiple(self.number(0, len(a)), other, factor)
        raise NotLinearError

    def _on_one(self, name: str, a: Bits) -> Bits:
        if name == "not":
            return list(map(self._logic.negate, a))
        if name == "reverse":
            return a[::-1]
        if name == "popcount":
            return reduce(self.add, ([bit, *self.number(0, 6)] for bit in a))
        count = self.number(len(a), 7)
        for zeros, bit in reversed(list(enumerate(a if name == "trailing_zeros" else a[::-1]))):
            count = self.choose(bit, self.number(zeros, 7), count)
        return count
