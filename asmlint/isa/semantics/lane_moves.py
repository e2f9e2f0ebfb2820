"""Which bits, and which lane, a vector instruction takes an operand from."""

import re
from collections.abc import Callable

# An SDWA selector's (offset, width) in bits.
SDWA_FIELDS = {
    **{f"BYTE_{n}": (8 * n, 8) for n in range(4)},
    **{f"WORD_{n}": (16 * n, 16) for n in range(2)},
    "DWORD": (0, 32),
}
# On gfx9 a 16-bit result clears the upper half of its register, unless the instruction can take
# `op_sel` or is one of these (LLVM's `zeroesHigh16BitsOfDest`).
KEEP_UPPER_HALF = frozenset(("v_mac_f16", "v_madak_f16", "v_madmk_f16", "v_fmac_f16"))
_TWO_BYTES = re.compile(r"_pk_(?:fp8|bf8|[iu]8_i)")
_TYPE = re.compile(r"_(?:pk|pack|(?:b?f|[biu])(?P<bits>\d+)(?![^_]))")


def has_half_result(opcode: str) -> bool:
    """Say whether a VALU result has 16 bits: its type is the first in its name, and not packed."""
    first = _TYPE.search(opcode)
    is_half = bool(first and first["bits"] == "16") and "sad_" not in opcode
    return is_half or _TWO_BYTES.search(opcode) is not None


# The vector instructions whose result in a lane can depend on other lanes, or on its number.
ACROSS_LANES = "dpp|ds|mai|wmma|permlane|reads_a_lane|writelane|indexes"

# For each DPP control: the lane that a lane reads, given the control's value; or None.
DPP_SOURCES: dict[str, Callable[[int, int], int | None]] = {
    "quad_perm": lambda lane, packed: lane & ~3 | packed >> 2 * (lane & 3) & 3,
    "row_shl": lambda lane, by: lane + by if lane % 16 + by < 16 else None,
    "row_shr": lambda lane, by: lane - by if lane % 16 >= by else None,
    "row_ror": lambda lane, by: lane & ~15 | lane - by & 15,
    "wave_shl": lambda lane, _: lane + 1 if lane < 63 else None,
    "wave_shr": lambda lane, _: lane - 1 if lane else None,
    "wave_rol": lambda lane, _: lane + 1 & 63,
    "wave_ror": lambda lane, _: lane - 1 & 63,
    "row_mirror": lambda lane, _: lane ^ 15,
    "row_half_mirror": lambda lane, _: lane ^ 7,
    "row_bcast": lambda lane, last: (lane & ~last) - 1 if lane > last else None,
    "row_newbcast": lambda lane, which: lane & ~15 | which,
    "row_share": lambda lane, which: lane & ~15 | which,
    "row_xmask": lambda lane, flipped: lane ^ flipped,
    "dpp8": lambda lane, packed: lane & ~7 | packed >> 3 * (lane & 7) & 7,
}
DPP_LIST_BITS = {"quad_perm": 2, "dpp8": 3}  # of each entry, where the control is a list


def _selected(lane: int, low: int, high: int) -> int:
    return lane & ~15 | (high << 32 | low) >> 4 * (lane & 15) & 15


# The lane that a lane reads, as a function of its own number and of some operands.
PERMUTES: dict[str, tuple[Callable[..., int], str]] = {
    "v_permlane16_b32": (_selected, "src1 src2"),
    "v_permlanex16_b32": (lambda *three: _selected(*three) ^ 16, "src1 src2"),
    "v_permlane16_var_b32": (lambda lane, which: lane & ~15 | which & 15, "src1"),
    "v_permlanex16_var_b32": (lambda lane, which: (lane & ~15 | which & 15) ^ 16, "src1"),
    "v_permlane64_b32": (lambda lane: lane ^ 32, ""),
}
# `ds_bpermute_b32` by the lanes that it can reach, given a lane's number and its address.
BY_ADDRESS: dict[int, Callable[[int, int], int]] = {
    32: lambda lane, address: lane & 32 | address >> 2 & 31,
    64: lambda _, address: address >> 2 & 63,
}
# The lanes of the first operand that have this bit set trade with those of the second that lack it.
SWAPS = {"v_permlane16_swap_b32": 16, "v_permlane32_swap_b32": 32}


def _by_pattern(lane: int, pattern: str) -> int:
    choices = {"0": 0, "1": 31, "p": lane, "i": ~lane}
    return sum(choices[letter] & 1 << at for at, letter in enumerate(reversed(pattern)))


# For each mode of `ds_swizzle_b32`: the lane among 32 that a lane reads, given the arguments.
SWIZZLE_SOURCES: dict[str, Callable[..., int]] = {
    "QUAD_PERM": lambda lane, a, b, c, d: lane & ~3 | (a, b, c, d)[lane & 3],
    "BITMASK_PERM": _by_pattern,
    "BROADCAST": lambda lane, size, which: lane & -size | which,
    "SWAP": lambda lane, size: lane ^ size,
    "REVERSE": lambda lane, size: lane ^ size - 1,
    "ROTATE": lambda lane, right, by: lane + (-by if right else by) & 31,
}


def swizzle_source(lane: int, offset: int) -> int | None:
    """Return the same for a mode that is given as a number, or None for FFT and masked rotation."""
    if offset < 0x8000:
        return (lane & offset | offset >> 5 & 31) & 31 ^ offset >> 10
    if offset < 0xC000:
        return lane & ~3 | offset >> 2 * (lane & 3) & 3
    is_plain_rotation = offset < 0xE000 and not offset & 31
    rotate = SWIZZLE_SOURCES["ROTATE"]
    return rotate(lane, offset >> 10 & 1, offset >> 5 & 31) if is_plain_rotation else None
