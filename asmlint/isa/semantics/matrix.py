"""The shapes of MFMA and WMMA instructions, and where each element of their matrices is.

A place is a lane and an *item*: the elements of a lane are packed into its registers, lowest first.
From the CDNA4 guide (7.1.4, 7.1.5), the RDNA3 guide (7.9) and the RDNA4 guide (7.12).
"""

from __future__ import annotations

import re
from typing import NamedTuple

from asmlint.isa.semantics.types import Type, type_named
from asmlint.isa.subtargets import Subtarget

_OPCODE = re.compile(
    r"v_(?P<unit>mfma|wmma)(?:_scale)?_(?P<result>\w+?)_(?P<m>\d+)x\d+x(?P<k>\d+)(?:_\d+b)?_?"
    r"(?P<a>[a-z]+\d+|f8f6f4)(?:_1k|_(?P<b>[fb][pf]8))?"
)
FORMATS = ("fp8", "bf8", "fp6", "bf6", "fp4")  # of an f8f6f4 factor, by `cbsz` for A, `blgp` for B
SCALE_BLOCK = 32  # elements along K that share a scale
# For each value of `blgp`, the lane of B that a lane reads is (lane + turn) % size + first.
LANE_GROUPS = (
    (0, 64, 0),
    (0, 32, 0),
    (0, 32, 32),
    (16, 64, 0),
    *((0, 16, n) for n in (0, 16, 32, 48)),
)


class Shape(NamedTuple):
    """D = A x B + C for each of some blocks, where D has `size` rows and columns."""

    subtarget: Subtarget
    blocks: int
    size: int
    depth: int  # K
    a: Type
    b: Type
    result: Type
    chooses_formats: bool = False
    drops_bits: int = 0  # of each f32 factor's fraction, for xf32

    def factor_place(self, type_: Type, block: int, row: int, k: int) -> tuple[int, int]:
        """Return the lane and item of A[row, k], or of B[k, row], in the first copy of any."""
        generation, lanes = self.subtarget.generation, self.subtarget.wave_size
        if generation == 11:
            return row, k
        if generation == 12:
            run = (
                4 if type_.bits == 16 else self.depth // 2
            )  # consecutive k in one half of 32 lanes
            half, item = k // run % 2, k // (2 * run) * run + k % run
            held = self.depth // 2 if lanes == 32 else max(self.depth // 4, 32 // type_.bits)
            return row + 16 * half + 32 * (item // held), item % held
        groups = lanes // (self.size * self.blocks)
        run = 16 if self.chooses_formats and type_.bits == 8 else self.depth // groups
        group, item = k // run % groups, k // (run * groups) * run + k % run
        return row + self.size * (block + self.blocks * group), item

    @property
    def copies(self) -> int:
        """gfx11 has A and B in each 16 lanes, which work out the rows of D that they hold."""
        return self.subtarget.wave_size // 16 if self.subtarget.generation == 11 else 1

    def result_place(self, block: int, row: int, column: int) -> tuple[int, int]:
        """Return the lane and item of D[row, column]. On gfx11 every item has a whole register."""
        generation, lanes = self.subtarget.generation, self.subtarget.wave_size
        if generation == 11:
            return (16 * row + column) % lanes, 16 * row // lanes
        if generation == 12:
            held = 256 // lanes
            return column + 16 * (row // 8) + 32 * (row % 8 // held), row % held
        height = 1 if self.result.bits == 64 else 4  # consecutive rows in one lane
        groups = self.size // height
        if self.size == 4:
            return column + 4 * (block + self.blocks * (row // height)), row % height
        position = column + self.size * (row // height + groups * block)
        return position % lanes, position // lanes * height + row % height


def shape_of(opcode: str, subtarget: Subtarget, result_registers: int) -> Shape | None:
    """Return the shape of a dense matrix instruction, or None for any other opcode."""
    if not (found := _OPCODE.fullmatch(opcode)):
        return None
    mixed, reduced = found["a"] == "f8f6f4", found["a"] == "xf32"
    first = "fp8" if mixed else found["a"].replace("xf", "f").replace("iu", "u")
    a, b, result = (
        type_named(n, subtarget.name) for n in (first, found["b"] or first, found["result"])
    )
    size = int(found["m"])
    elements = result_registers * subtarget.wave_size * 32 // max(result.bits, 32)
    blocks = elements // size**2 if found["unit"] == "mfma" else 1
    return Shape(subtarget, blocks, size, int(found["k"]), a, b, result, mixed, 13 * reduced)
