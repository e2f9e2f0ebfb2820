"""Break rows of the semantics, one at a time, and count those that the tests notice.

Run it as `python -m tools.mutate_semantics [--count N] [--seed N]`.
"""

from __future__ import annotations

import argparse
import ast
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from asmlint.isa.semantics.expressions import Expression, in_order
from asmlint.isa.semantics.rows import Row
from asmlint.isa.semantics.table import ROWS, build, opcodes_of

_OPERATORS: dict[type[ast.AST], type[ast.operator] | type[ast.cmpop]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.BitXor: ast.BitOr,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.GtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Gt,
}
_NAMES = {"a": "b", "b": "a", "c": "b", "k": "a", "old": "a", "min": "max", "max": "min"}


def _mutants(formula: str) -> Iterator[str]:
    """Yield a formula with one operator, number or name changed, in every way."""
    for place in range(len(list(ast.walk(ast.parse(formula))))):
        match node := list(ast.walk(tree := ast.parse(formula)))[place]:
            case ast.BinOp() if isinstance(sign := _OPERATORS[type(node.op)](), ast.operator):
                node.op = sign
            case ast.Compare() if isinstance(sign := _OPERATORS[type(node.ops[0])](), ast.cmpop):
                node.ops = [sign]
            case ast.Constant(value=int() | float() as number):
                node.value = number - 1 if number else 1
            case ast.Name(id=name, ctx=ast.Load()) if name in _NAMES:
                node.id = _NAMES[name]
            case _:
                continue
        yield ast.unparse(tree).replace("\n", "; ")


def _trees(row: Row, formula: str) -> object:
    """Return what a formula builds for each opcode, in a form that can be compared."""

    def tree(node: Expression) -> object:
        nodes = in_order(node)
        return [
            (n.operation, n.type, repr(n.value), [*map(nodes.index, n.arguments)]) for n in nodes
        ]

    built = (build(row.signature, formula, "gfx950", one) for _, one in opcodes_of(row))
    return [{name: tree(node) for name, node in one.results.items()} for one in built]


def mutated(row: Row, chance: random.Random) -> str:
    """Return a row's formula with one change to what it builds, or else with d = 0."""
    mutants, original = list(_mutants(row.formula)), _trees(row, row.formula)
    for formula in chance.sample(mutants, len(mutants)):
        with suppress(KeyError, TypeError):
            if _trees(row, formula) != original:
                return formula
    return f"{row.formula}; d = 0"


def main() -> int:
    """Print each change that goes unnoticed, and the count."""
    parser = argparse.ArgumentParser(description="Break rows of the semantics.")
    parser.add_argument("--count", type=int, default=len(ROWS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
    mistakes, chance = import_module("row_checks").mistakes, random.Random(arguments.seed)
    noticed = 0
    for row in chance.sample(ROWS, arguments.count):
        if next(mistakes(row, formula := mutated(row, chance)), None):
            noticed += 1
        else:
            print(f"unnoticed in {row.opcodes}: {formula}")
    print(f"{noticed} of {arguments.count} broken rows were noticed")
    return int(noticed < arguments.count)


if __name__ == "__main__":
    sys.exit(main())
