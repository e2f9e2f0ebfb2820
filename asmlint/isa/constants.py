"""Inline constants, and the ranges of immediate fields. Measured with llvm-mc 22."""

import struct

_FLOATS = (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532)
_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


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


# Modifier -> (selector, lowest value, highest value); the first row that applies decides.
# A selector can name the generation as well as traits.
MODIFIER_RANGES = {
    "offset": (
        ("ds", 0, 0xFFFF),
        ("gfx12 global|scratch|flat", -(1 << 23), (1 << 23) - 1),
        ("gfx12 mubuf|mtbuf", 0, (1 << 23) - 1),
        ("gfx10 global|scratch", -2048, 2047),
        ("gfx10 flat", 0, 2047),
        ("global|scratch", -4096, 4095),
        ("flat|mubuf|mtbuf", 0, 4095),
    ),
    "offset0": (("ds", 0, 255),),
    "offset1": (("ds", 0, 255),),
    "row_shl": (("dpp", 1, 15),),
    "row_shr": (("dpp", 1, 15),),
    "row_ror": (("dpp", 1, 15),),
    "row_newbcast": (("dpp", 0, 15),),
    "row_share": (("dpp", 0, 15),),
    "row_xmask": (("dpp", 0, 15),),
    "row_mask": (("dpp", 0, 15),),
    "bank_mask": (("dpp", 0, 15),),
    "cbsz": (("mfma", 0, 7),),
    "abid": (("mfma", 0, 15),),
    "blgp": (("mfma", 0, 7),),
}

_SELECTORS = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
MODIFIER_CHOICES: dict[str, tuple[str | int, ...]] = {
    "dst_sel": _SELECTORS,
    "src0_sel": _SELECTORS,
    "src1_sel": _SELECTORS,
    "dst_unused": ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"),
    "row_bcast": (15, 31),
}
