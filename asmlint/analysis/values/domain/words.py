"""The rows of the semantics, as functions of 32-bit words."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from asmlint.isa.semantics.expressions import Expression, in_order
from asmlint.isa.semantics.host_floats import float_word_of
from asmlint.isa.semantics.integers import Function, is_integer, word_of
from asmlint.isa.semantics.rows import SOURCES
from asmlint.isa.semantics.table import build, semantics_of
from asmlint.isa.semantics.types import BOOL

# The operands behind the names in a formula, other than `old` and `d`.
_INPUTS = {**SOURCES, "k": "simm16", "table": "bitop3", **{n: n for n in ("exec", "scc", "lane")}}
_RESULTS = {"carry": "sdst", "swapped": "src0", "exec": "exec", "scc": "scc"}


class Result(NamedTuple):
    """One 32-bit result. For a VALU instruction, `sdst` is one bit from each lane.

    `src0+` is the upper half of `src0`. An input that starts with `=` is a new result of the same
    instruction.
    """

    destination: str
    function: Function
    inputs: tuple[str, ...]
    bits: int = 32


class Meaning(NamedTuple):
    """The expression that a function computes one word of."""

    expression: Expression
    upper: bool
    inputs: tuple[str, ...]  # the names of its arguments, with a + for an upper word
    bitwise: bool  # each bit of the result comes from the same bit of the arguments
    on_floats: bool


MEANINGS: dict[Function, Meaning] = {}


@cache
def function_of(node: Expression, upper: bool = False) -> tuple[Function, tuple[str, ...]] | None:
    """Return what computes one word of an expression, with the names of its arguments."""
    word = word_of(node, upper) if is_integer(node) else float_word_of(node, upper)
    if word is None:
        return None
    meaning = Meaning(node, upper, word.inputs, word.bitwise, not is_integer(node))
    # One function can be a word of several expressions, and a lower word is the simplest.
    if word.function not in MEANINGS or (MEANINGS[word.function].upper and not upper):
        MEANINGS[word.function] = meaning
    return word.function, word.inputs


@cache
def formula(text: str, signature: str = "u32") -> Function:
    """Return the function for a formula. It takes its inputs in the order of their first use."""
    found = function_of(build(signature, text, "").results["d"])
    assert found
    return found[0]


copy, add, multiply = map(formula, ("a", "a + b", "a * b"))
both, either, differ = map(formula, ("a & b", "a | b", "a ^ b"))
shift_right, least, greatest = map(formula, ("a >> b", "min(a, b)", "max(a, b)"))
shift_left = formula("a << min(b, 32)")
below, equal = (formula(text, "u32 u32 -> bool") for text in ("a < b", "a == b"))
select = formula("b if a else c", "bool u32 u32 -> u32")


def nonzero(*halves: int) -> int:
    """Say whether any bit is set."""
    return int(any(halves))


def extract(offset: int, width: int) -> Function:
    """Return the function that reads a part of a register."""
    return formula(f"a >> {offset} & {(1 << width) - 1}")


def insert(offset: int, width: int) -> Function:
    """Return the function that writes a part of a register, given what the rest is to be."""
    part = (1 << width) - 1 << offset
    return formula(f"a << {offset} & {part} | b & {~part}")


def _tested_for_zero(node: Expression) -> Expression | None:
    """Return x, if a node is `x != 0`."""
    is_test = node.operation == "ne" and node.arguments[1].operation == "number"
    return node.arguments[0] if is_test and node.arguments[1].value == 0 else None


@cache
def results_on(target: str, opcode: str) -> list[Result]:
    """Return what an opcode computes, or nothing if that cannot be done word by word."""
    semantics = semantics_of(opcode, target)
    if not semantics or semantics.packed:
        return []
    own = "sdst" if opcode.startswith("s_") else "vdst"
    nodes = {name: node for name, node in semantics.results.items() if name != "clamped"}
    operands = {**_INPUTS, "old": own}
    read = {part.value for part in in_order(*nodes.values()) if part.operation == "input"}
    writes_two_halves = sum(node.type.bits == 16 for node in nodes.values()) > 1
    if writes_two_halves or not (read and read <= set(operands)):
        return []
    results: list[Result] = []
    written: dict[Expression | None, tuple[str, ...]] = {}
    for name, node in nodes.items():
        destination = _RESULTS.get(name, "sdst" if node.type == BOOL else own)
        if tested := written.get(_tested_for_zero(node)):
            results.append(Result(destination, nonzero, tested))
            continue
        suffixes = ("", "+") if node.type.bits == 64 else ("",)
        for suffix in suffixes:
            if not (found := function_of(node, bool(suffix))):
                return []
            named = (operands[n[:-1]] + "+" if "+" in n else operands[n] for n in found[1])
            results.append(Result(destination + suffix, found[0], tuple(named), node.type.bits))
        written[node] = tuple(f"={destination}{suffix}" for suffix in suffixes)
    return results
