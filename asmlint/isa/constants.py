"""Inline constants, and the ranges of immediate fields. Measured with llvm-mc 22."""

import struct
from collections.abc import Sequence

ONES = 0xFFFFFFFF
_FLOATS = (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532)
_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


def signed(value: int, bits: int = 32) -> int:
    """Read the low bits of a number as two's complement."""
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def float_bits(number: float, bits: int) -> int | None:
    """Return a number's IEEE encoding, or None if it is too large for so many bits."""
    try:
        return int.from_bytes(struct.pack(_FORMATS[bits], number), "little")
    except OverflowError:
        return None


_PATTERNS = {bits: {float_bits(number, bits) for number in _FLOATS} for bits in _FORMATS}
_PATTERNS[16] |= {pattern >> 16 for pattern in _PATTERNS[32] if pattern}  # bfloat16


def is_inline(number: int | float, bits: int) -> bool:
    """Say whether an operand of so many bits can hold this constant without a literal."""
    bits = bits if bits in _FORMATS else 32
    pattern = float_bits(number, bits) if isinstance(number, float) else number
    if pattern is None or not -(1 << bits - 1) <= pattern < 1 << bits:
        return False
    pattern &= (1 << bits) - 1
    return pattern <= 64 or pattern >= (1 << bits) - 16 or pattern in _PATTERNS[bits]


# Values that are the same for every instruction. The instruction table has the others.
MODIFIER_RANGES = {
    **dict.fromkeys(("row_shl", "row_shr", "row_ror"), range(1, 16)),
    **dict.fromkeys(("row_newbcast", "row_share", "row_xmask"), range(16)),
    **dict.fromkeys(("row_mask", "bank_mask"), range(16)),
    **dict.fromkeys(("wave_shl", "wave_shr", "wave_rol", "wave_ror"), range(1, 2)),
    **dict.fromkeys(("bound_ctrl", "fi"), range(2)),
}
# The assembler takes modifiers only in this order. Those of one entry can come in any.
_IN_ORDER = (
    *("idxen", "offen", "offset", "offset0", "offset1", "gds"),
    "glc slc dlc scc sc0 sc1 nt",
    *("th", "scope", "nv", "lds", "tfe", "cbsz", "abid", "blgp"),
    *("op_sel", "op_sel_hi", "neg_lo", "neg_hi", "clamp", "mul div"),
    *("dst_sel", "dst_unused", "src0_sel", "src1_sel"),
    "quad_perm dpp8 row_shl row_shr row_ror row_mirror row_half_mirror row_bcast row_newbcast "
    "row_share row_xmask wave_shl wave_shr wave_rol wave_ror",
    *("row_mask", "bank_mask", "bound_ctrl", "fi"),
)
MODIFIER_RANKS = {name: rank for rank, names in enumerate(_IN_ORDER) for name in names.split()}
LANE_LISTS = {"quad_perm": 4, "dpp8": 8}
BIT_LISTS = ("op_sel", "op_sel_hi", "neg_lo", "neg_hi")
ZERO_IF_ABSENT = ("cbsz", "blgp", "matrix_a_fmt", "matrix_b_fmt")  # they decide operands' widths
# The arguments of each mode of `swizzle(...)`. BITMASK_PERM has a string instead.
SWIZZLES: dict[str, tuple[Sequence[int], ...]] = {
    "QUAD_PERM": (range(4),) * 4,
    "BITMASK_PERM": (),
    "BROADCAST": ((2, 4, 8, 16, 32), range(32)),
    "SWAP": ((1, 2, 4, 8, 16),),
    "REVERSE": ((2, 4, 8, 16, 32),),
    "FFT": (range(32),),
    "ROTATE": (range(2), range(32)),
}

_SELECTORS = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
MODIFIER_CHOICES: dict[str, tuple[str | int, ...]] = {
    "dst_sel": _SELECTORS,
    "src0_sel": _SELECTORS,
    "src1_sel": _SELECTORS,
    "dst_unused": ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"),
    "row_bcast": (15, 31),
    "mul": (1, 2, 4),
    "div": (1, 2),
    "scope": ("SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"),
}
NUMBERED_CHOICES = ("dst_sel", "src0_sel", "src1_sel", "dst_unused", "scope")  # or their places
