"""The fields of gfx1250's tensor descriptor that decide which LDS bytes a transfer touches.

The layout is the one that Triton's AMD backend documents in `TDMUtility.cpp`.
"""

from typing import NamedTuple


class TensorField(NamedTuple):
    """Some bits of one of the SGPR groups that a tensor instruction names."""

    operand: str
    dword: int
    offset: int
    width: int


FIELDS = {
    "count": TensorField("vaddr0", 0, 0, 2),  # with 0, nothing is moved
    "gather": TensorField("vaddr0", 0, 31, 1),  # rows are picked by index, and tile_1 counts them
    "address": TensorField("vaddr0", 1, 0, 32),
    "element": TensorField("vaddr1", 0, 16, 2),  # log2 of its bytes
    "arrives": TensorField("vaddr1", 0, 18, 1),  # at a barrier in LDS, when it has finished
    "iterates": TensorField("vaddr1", 0, 19, 1),
    "pads": TensorField("vaddr1", 0, 20, 1),  # loads only
    "pad_interval": TensorField("vaddr1", 0, 22, 3),  # log2 of its dwords, less 1
    "pad_amount": TensorField("vaddr1", 0, 25, 7),  # dwords, less 1
    "row_low": TensorField("vaddr1", 1, 16, 16),  # the elements of a row that are inside the tensor
    "row_high": TensorField("vaddr1", 2, 0, 16),
    "tile_0": TensorField(
        "vaddr1", 3, 16, 16
    ),  # innermost; an outer size of 0 is an unused dimension
    "tile_1": TensorField("vaddr1", 4, 0, 16),
    "tile_2": TensorField("vaddr1", 4, 16, 16),
    "tile_3": TensorField("vaddr2", 3, 16, 16),
    "tile_4": TensorField("vaddr3", 2, 16, 16),
}
