"""The LDS bytes that a tensor load or store touches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

from asmlint.analysis.lanes import alu
from asmlint.analysis.lanes.values import Value, Values
from asmlint.isa.lds import Use
from asmlint.isa.tensors import FIELDS
from asmlint.program.ops import Op
from asmlint.syntax.values import Register


class Tile(NamedTuple):
    """`size` bytes in runs that start `pitch` apart. Each has `run` bytes, but for the last."""

    size: int
    run: int
    pitch: int
    exact: bool = True


def descriptor_cells(op: Op) -> dict[str, int]:
    """Return the register that holds each field. A group that is left out has none."""
    return {
        name: group.first + field.dword
        for name, field in FIELDS.items()
        if isinstance(group := op.operands.get(field.operand), Register) and group.count
    }


def read_fields(
    values: Values, cells: dict[str, int], registers: Sequence[Value]
) -> dict[str, Value]:
    """Take a descriptor apart. What is known of a field need not be known of its neighbours."""
    fields: dict[str, Value] = dict.fromkeys(FIELDS, 0)
    for name, cell in cells.items():
        _, _, offset, width = FIELDS[name]
        word = registers[cell]
        fields[name] = word if width == 32 else values.apply(alu.extract(offset, width), word)
    return fields


def tile_of(fields: dict[str, Value], use: Use) -> Tile | None:
    """Return the bytes from the descriptor's address on, if the fields that give them are known."""
    known = {name: value for name, value in fields.items() if isinstance(value, int)}
    try:
        return _tile(known.__getitem__, use, known.keys() >= {"row_low", "row_high"})
    except KeyError:
        return None


def _tile(field: Callable[[str], int], use: Use, row_known: bool) -> Tile | None:
    if not (field("count") and field("tile_0")):
        return Tile(0, 1, 1)
    if field("iterates"):
        return None
    row = field("tile_0") << field("element")
    outer = (max(field(f"tile_{n}"), 1) for n in range(1, 5))
    rows = field("tile_1") if field("gather") else prod(outer)
    if use is Use.WRITE:  # what lies outside the tensor is filled with zeros
        if not field("pads"):
            return Tile(rows * row, row, row)
        run = 8 << field("pad_interval")
        return Tile(rows * row, run, run + 4 * (field("pad_amount") + 1))
    # A store skips padding by taking it for elements outside the tensor. Where their number is
    # unknown, the last row is cut to a power of two, since another buffer may follow at once.
    if row_known:
        inside = min((field("row_high") << 16 | field("row_low")) << field("element"), row)
        return Tile(rows * inside, max(inside, 1), row, exact=False)
    last = 1 << row.bit_length() - 1
    return Tile(max((rows - 1) * row + last, 0), row, row, exact=False)
