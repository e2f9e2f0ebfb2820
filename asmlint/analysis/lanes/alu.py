"""The integer rows of the semantics, as functions of 32-bit values, and what follows from them."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from asmlint.isa.semantics.expressions import Expression, in_order
from asmlint.isa.semantics.integers import Function, is_integer, word_of
from asmlint.isa.semantics.rows import SOURCES
from asmlint.isa.semantics.table import build, semantics_of
from asmlint.isa.semantics.types import BOOL

# The operands behind the names in a formula, other than `old` and `d`.
_INPUTS = {**SOURCES, "k": "simm16", "table": "bitop3", **{n: n for n in ("exec", "scc", "lane")}}
_RESULTS = {"carry": "sdst", "swapped": "src0", "exec": "exec", "scc": "scc"}
_CASTS = ("convert", "reinterpret")


class Result(NamedTuple):
    """One 32-bit result. For a VALU instruction, `sdst` is one bit from each lane.

    `src0+` is the upper half of `src0`. An input that starts with `=` is a new result of the same
    instruction.
    """

    destination: str
    function: Function
    inputs: tuple[str, ...]
    bits: int = 32


class Traits(NamedTuple):
    """What an analysis may rely on when some arguments of a function are unknown."""

    # If it only adds and scales: each argument that can be the scale, or None if it needs none.
    scales: tuple[int | None, ...] = ()
    # The arguments in which setting a bit never clears a bit of the result.
    monotone: frozenset[int] = frozenset()
    uncut: Function | None = None  # if it works on each bit alone: the same, for any width


_TRAITS: dict[Function, Traits] = {}
_NO_TRAITS = Traits()
MERGES: set[Function] = set()  # the functions that `insert` has made


def traits(function: Function) -> Traits:
    """Return what is known of a function."""
    return _TRAITS.get(function, _NO_TRAITS)


def _inputs(*nodes: Expression) -> set[object]:
    return {part.value for part in in_order(*nodes) if part.operation == "input"}


def _not_monotone(node: Expression) -> set[object]:
    """Return the inputs that do anything but have their bits moved, cleared and set."""
    parts = node.arguments
    if node.operation in ("input", "and", "or", *_CASTS):
        return set().union(*map(_not_monotone, parts))
    if node.operation in ("shl", "shr"):
        return _not_monotone(parts[0]) | _inputs(parts[1])
    if node.operation == "select":
        return _inputs(parts[0]).union(*map(_not_monotone, parts[1:]))
    return _inputs(node)


def _is_linear(node: Expression, scale: str | None) -> bool:
    """Say whether a node only adds inputs and scales them. 24 bits are taken to hold an address."""
    parts = node.arguments
    if node.type.bits < 24:
        return False
    if node.operation in ("add", "sub", *_CASTS):
        return all(_is_linear(part, scale) for part in parts)
    if node.operation in ("mul", "shl"):
        orders = (parts, parts[::-1]) if node.operation == "mul" else (parts,)
        return any(_is_linear(scaled, scale) and _inputs(by) <= {scale} for scaled, by in orders)
    return node.operation == "input" and node.value != scale


def _function(node: Expression, upper: bool = False) -> tuple[Function, tuple[str, ...]]:
    function, inputs, uncut = word_of(node, upper)
    if function not in _TRAITS:
        fixed, candidates = _not_monotone(node), [(None, None), *enumerate(inputs)]
        scales = (at for at, name in candidates if not upper and _is_linear(node, name))
        monotone = (at for at, name in enumerate(inputs) if name.rstrip("+") not in fixed)
        _TRAITS[function] = Traits(tuple(scales), frozenset(monotone), uncut)
    return function, inputs


@cache
def _formula(text: str, signature: str = "u32") -> Function:
    return _function(build(signature, text, "").results["d"])[0]


copy, add, subtract, multiply = map(_formula, ("a", "a + b", "a - b", "a * b"))
both, either, least = map(_formula, ("a & b", "a | b", "min(a, b)"))
multiply_high = _formula("u32(u64(a) * u64(b) >> 32)")
select = _formula("b if a else c", "bool u32 u32 -> u32")


def nonzero(*halves: int) -> int:
    """Say whether any bit is set."""
    return int(any(halves))


def extract(offset: int, width: int) -> Function:
    """Return the function that reads a part of a register."""
    return _formula(f"a >> {offset} & {(1 << width) - 1}")


def insert(offset: int, width: int) -> Function:
    """Return the function that writes a part of a register, given what the rest is to be."""
    part = (1 << width) - 1 << offset
    MERGES.add(function := _formula(f"a << {offset} & {part} | b & {~part}"))
    return function


def _tested_for_zero(node: Expression) -> Expression | None:
    """Return x, if a node is `x != 0`."""
    is_test = node.operation == "ne" and node.arguments[1].operation == "number"
    return node.arguments[0] if is_test and node.arguments[1].value == 0 else None


@cache
def results_on(target: str, opcode: str) -> list[Result]:
    """Return what an opcode computes, or nothing if that takes floats or packed elements."""
    semantics = semantics_of(opcode, target)
    if not semantics or semantics.packed:
        return []
    own = "sdst" if opcode.startswith("s_") else "vdst"
    nodes = {name: node for name, node in semantics.results.items() if name != "clamped"}
    operands = {**_INPUTS, "old": own}
    read = _inputs(*nodes.values())
    writes_two_halves = sum(node.type.bits == 16 for node in nodes.values()) > 1
    followed = read and read <= set(operands) and not writes_two_halves
    if not (followed and all(map(is_integer, nodes.values()))):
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
            function, inputs = _function(node, upper=bool(suffix))
            named = (operands[one[:-1]] + "+" if "+" in one else operands[one] for one in inputs)
            results.append(Result(destination + suffix, function, tuple(named), node.type.bits))
        written[node] = tuple(f"={destination}{suffix}" for suffix in suffixes)
    return results
