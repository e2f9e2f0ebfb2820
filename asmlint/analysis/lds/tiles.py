"""The LDS bytes that a tensor load or store touches."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from math import prod
from typing import NamedTuple

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.evaluation import apply
from asmlint.analysis.values.domain.terms import Bounds
from asmlint.analysis.values.domain.values import Value, Values
from asmlint.isa.lds import Use
from asmlint.isa.memory.tensors import FIELDS
from asmlint.program.ops import Op
from asmlint.syntax.values import Register


class Tile(NamedTuple):
    """`size` bytes in runs that start `pitch` apart. Each has `run` bytes, but for the last."""

    size: int
    run: int
    pitch: int
    exact: bool = True  # if not, it is only sure to lie within these bytes


def descriptor_cells(op: Op) -> dict[str, int]:
    """Return the register that holds each field. A group that is left out has none."""
    return {
        name: group.first + field.dword
        for name, field in FIELDS.items()
        if isinstance(group := op.operands.get(field.operand), Register) and group.count
    }


def read_fields(values: Values, words_held: Mapping[str, Value]) -> dict[str, Value]:
    """Take a descriptor apart. What is known of a field need not be known of its neighbours."""
    fields: dict[str, Value] = dict.fromkeys(FIELDS, 0)
    for name, word in words_held.items():
        _, _, offset, width = FIELDS[name]
        fields[name] = word if width == 32 else apply(values, words.extract(offset, width), word)
    return fields


def moves_something(values: Values, fields: Mapping[str, Value]) -> Condition:
    """Return the condition that a tile is not empty. Kernels turn a transfer off that way."""
    sizes = "count", "tile_0", *["tile_1"] * (fields["gather"] == 1)
    return reduce(values.conditions.both, (values.truth(fields[name]) for name in sizes))


def tile_of(fields: Mapping[str, Bounds], use: Use) -> Tile | None:
    """Return the bytes from the descriptor's address on, or None if nothing bounds them."""
    most = {name: bounds.high for name, bounds in fields.items()}
    unknown = {name for name, bounds in fields.items() if bounds.low < bounds.high}
    if not (most["count"] and most["tile_0"]):
        return Tile(0, 1, 1)
    if most["iterates"]:
        return None
    row = most["tile_0"] << most["element"]
    outer = [f"tile_{n}" for n in range(1, 2 if fields["gather"].low else 5)]
    rows = most["tile_1"] if fields["gather"].low else prod(max(most[name], 1) for name in outer)
    row_is_known = unknown.isdisjoint(("element", "tile_0"))
    if use is not Use.WRITE:  # a store skips padding by taking it for elements outside the tensor
        inside = min((most["row_high"] << 16 | most["row_low"]) << most["element"], row)
        inside = inside if row_is_known else row
        return Tile(rows * inside, max(inside, 1), row, exact=False)
    # A load fills what lies outside the tensor with zeros, so a smaller tile is a part of this one.
    if most["pads"] and not unknown.isdisjoint(("pads", "pad_interval", "pad_amount")):
        return None
    run = 8 << most["pad_interval"] if most["pads"] else row
    exact = row_is_known and unknown.isdisjoint(("count", "gather", *outer))
    return Tile(rows * row, run, run + 4 * (most["pad_amount"] + 1) * most["pads"], exact)
