"""The fields of gfx1250's tensor descriptor that decide which LDS bytes a transfer touches.

The layout is the one that Triton's AMD backend documents in `TDMUtility.cpp`.
"""

from typing import NamedTuple


class Field(NamedTuple):
    """Some bits of one of the SGPR groups that a tensor instruction names."""

    operand: str
    dword: int
    offset: int
    width: int


FIELDS = {
    "count": Field("vaddr0", 0, 0, 2),  # with 0, nothing is moved
    "gather": Field("vaddr0", 0, 31, 1),  # rows are picked by index, and tile_1 counts them
    "address": Field("vaddr0", 1, 0, 32),
    "element": Field("vaddr1", 0, 16, 2),  # log2 of its bytes
    "arrives": Field("vaddr1", 0, 18, 1),  # at a barrier in LDS, when it has finished
    "iterates": Field("vaddr1", 0, 19, 1),
    "pads": Field("vaddr1", 0, 20, 1),  # loads only
    "pad_interval": Field("vaddr1", 0, 22, 3),  # log2 of its dwords, less 1
    "pad_amount": Field("vaddr1", 0, 25, 7),  # dwords, less 1
    "row_low": Field("vaddr1", 1, 16, 16),  # the elements of a row that are inside the tensor
    "row_high": Field("vaddr1", 2, 0, 16),
    "tile_0": Field("vaddr1", 3, 16, 16),  # innermost; an outer size of 0 is an unused dimension
    "tile_1": Field("vaddr1", 4, 0, 16),
    "tile_2": Field("vaddr1", 4, 16, 16),
    "tile_3": Field("vaddr2", 3, 16, 16),
    "tile_4": Field("vaddr3", 2, 16, 16),
}
