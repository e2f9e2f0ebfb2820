"""What the integer instructions compute, as the ISA guides define them.

Each instruction is a list of results, each a function of 32-bit inputs. `src0+` is the upper
half of `src0`. An input that starts with `=` is the instruction's own new result. Arguments
and results are unsigned. An instruction that is not here gives an unknown value.
"""

import operator
from collections.abc import Callable
from typing import NamedTuple

ONES = 0xFFFFFFFF
Function = Callable[..., int]


class Result(NamedTuple):
    """One 32-bit result. For a VALU instruction, `sdst` is one bit from each lane."""

    destination: str
    function: Function
    inputs: str


def signed(value: int, bits: int = 32) -> int:
    """Read the low bits of a number as two's complement."""
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def copy(a: int) -> int:
    """Return the input."""
    return a


def add(a: int, b: int) -> int:
    """Add, wrapping round."""
    return a + b & ONES


def subtract(a: int, b: int) -> int:
    """Subtract, wrapping round."""
    return a - b & ONES


def multiply(a: int, b: int) -> int:
    """Multiply, keeping the lower half."""
    return a * b & ONES


def multiply_high(a: int, b: int) -> int:
    """Multiply, keeping the upper half."""
    return a * b >> 32


def select(condition: int, if_set: int, if_clear: int) -> int:
    """Choose one of two values."""
    return if_set if condition else if_clear


def nonzero(*halves: int) -> int:
    """Say whether any bit is set."""
    return int(any(halves))


def _shift_left(a: int, by: int) -> int:
    return a << (by & 31) & ONES


def _shift_right(a: int, by: int) -> int:
    return a >> (by & 31)


def _shift_signed(a: int, by: int) -> int:
    return signed(a) >> (by & 31) & ONES


def _field(a: int, offset: int, width: int) -> int:
    return a >> (offset & 31) & (1 << min(width, 32)) - 1


def _signed_field(a: int, offset: int, width: int) -> int:
    return signed(signed(a) >> (offset & 31), min(width, 32)) & ONES if width else 0


def _lowest_set(a: int) -> int:
    return (a & -a).bit_length() - 1 & ONES


def _reverse(a: int) -> int:
    return int(f"{a:032b}"[::-1], 2)


def _permute_bytes(high: int, low: int, selectors: int) -> int:
    source = (high << 32 | low).to_bytes(8, "little")
    choices = [*source, *(0xFF * (source[at] >> 7) for at in (1, 3, 5, 7)), 0]
    chosen = (choices[s] if s < 13 else 0xFF for s in selectors.to_bytes(4, "little"))
    return int.from_bytes(bytes(chosen), "little")


def _truth_table(a: int, b: int, c: int, table: int) -> int:
    result = 0
    for row in range(8):
        if table >> row & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result & ONES


def _unsigned_24(a: int, b: int, c: int = 0) -> int:
    return (a & 0xFFFFFF) * (b & 0xFFFFFF) + c & ONES


def _signed_24(a: int, b: int, c: int = 0) -> int:
    return signed(a, 24) * signed(b, 24) + c & ONES


def _carry(*terms: int) -> int:
    return sum(terms) >> 32 & 1


def _borrow(a: int, b: int, c: int = 0) -> int:
    return int(b + c > a)


def _least_signed(*numbers: int) -> int:
    return min(numbers, key=signed)


def _greatest_signed(*numbers: int) -> int:
    return max(numbers, key=signed)


# These work on each bit alone, so they also apply to lane masks that are known only in part.
# Their results are cut to width by the caller.
BITWISE: dict[str, Function] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "andn1": lambda a, b: ~a & b,
    "orn1": lambda a, b: ~a | b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "not": operator.invert,
}

_RELATIONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lg": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def _comparison(relation: str, kind: str) -> Function:
    compare, bits = _RELATIONS[relation], int(kind[1:])
    flip, kept = (kind[0] == "i") << bits - 1, (1 << bits) - 1
    if bits == 64:
        return lambda a, ah, b, bh: int(compare((ah << 32 | a) ^ flip, (bh << 32 | b) ^ flip))
    return lambda a, b: int(compare(a & kept ^ flip, b & kept ^ flip))


def _halves(destination: str, wide: Function, inputs: str) -> list[Result]:
    return [
        Result(destination, lambda *parts: wide(*parts) & ONES, inputs),
        Result(destination + "+", lambda *parts: wide(*parts) >> 32 & ONES, inputs),
    ]


_ONE, _TWO, _THREE, _SWAPPED = "src0", "src0 src1", "src0 src1 src2", "src1 src0"
_PAIRS, _SHIFT = "src0 src0+ src1 src1+", "src0 src1 src1+"
_SCC = Result("scc", nonzero, "=sdst")
_SCC_WIDE = Result("scc", nonzero, "=sdst =sdst+")

# fmt: off
# Opcodes, function, inputs, and what becomes of SCC.
_SCALAR: list[tuple[str, Function, str, Result | None]] = [
    ("s_mov_b32", copy, _ONE, None),
    ("s_movk_i32", copy, "simm16", None),
    ("s_cmov_b32", select, "scc src0 sdst", None),
    ("s_cmovk_i32", select, "scc simm16 sdst", None),
    ("s_cselect_b32", select, "scc src0 src1", None),
    ("s_add_u32", add, _TWO, Result("scc", _carry, _TWO)),
    ("s_sub_u32", subtract, _TWO, Result("scc", _borrow, _TWO)),
    ("s_addc_u32", lambda a, b, c: a + b + c & ONES, "src0 src1 scc",
     Result("scc", _carry, "src0 src1 scc")),
    ("s_subb_u32", lambda a, b, c: a - b - c & ONES, "src0 src1 scc",
     Result("scc", _borrow, "src0 src1 scc")),
    ("s_add_i32", add, _TWO,
     Result("scc", lambda a, b: int(signed(a) + signed(b) != signed(a + b)), _TWO)),
    ("s_sub_i32", subtract, _TWO,
     Result("scc", lambda a, b: int(signed(a) - signed(b) != signed(a - b)), _TWO)),
    ("s_addk_i32", add, "sdst simm16", None),
    ("s_mul_i32", multiply, _TWO, None),
    ("s_mulk_i32", multiply, "sdst simm16", None),
    ("s_mul_hi_u32", multiply_high, _TWO, None),
    ("s_mul_hi_i32", lambda a, b: signed(a) * signed(b) >> 32 & ONES, _TWO, None),
    ("s_min_u32", min, _TWO, Result("scc", _comparison("lt", "u32"), _TWO)),
    ("s_max_u32", max, _TWO, Result("scc", _comparison("gt", "u32"), _TWO)),
    ("s_min_i32", _least_signed, _TWO, Result("scc", _comparison("lt", "i32"), _TWO)),
    ("s_max_i32", _greatest_signed, _TWO, Result("scc", _comparison("gt", "i32"), _TWO)),
    ("s_lshl_b32", _shift_left, _TWO, _SCC),
    ("s_lshr_b32", _shift_right, _TWO, _SCC),
    ("s_ashr_i32", _shift_signed, _TWO, _SCC),
    ("s_lshl1_add_u32", lambda a, b: 2 * a + b & ONES, _TWO, None),
    ("s_lshl2_add_u32", lambda a, b: 4 * a + b & ONES, _TWO, None),
    ("s_lshl3_add_u32", lambda a, b: 8 * a + b & ONES, _TWO, None),
    ("s_lshl4_add_u32", lambda a, b: 16 * a + b & ONES, _TWO, None),
    ("s_bfe_u32", lambda a, b: _field(a, b, b >> 16 & 127), _TWO, _SCC),
    ("s_bfe_i32", lambda a, b: _signed_field(a, b, b >> 16 & 127), _TWO, _SCC),
    ("s_bfm_b32", lambda a, b: _shift_left((1 << (a & 31)) - 1, b), _TWO, None),
    ("s_abs_i32", lambda a: abs(signed(a)), _ONE, _SCC),
    ("s_brev_b32", _reverse, _ONE, None),
    ("s_sext_i32_i8", lambda a: signed(a, 8) & ONES, _ONE, None),
    ("s_sext_i32_i16", lambda a: signed(a, 16) & ONES, _ONE, None),
    ("s_bcnt1_i32_b32", int.bit_count, _ONE, _SCC),
    ("s_bcnt1_i32_b64", lambda a, b: a.bit_count() + b.bit_count(), "src0 src0+", _SCC),
    ("s_ff1_i32_b32", _lowest_set, _ONE, None),
    ("s_ff1_i32_b64", lambda a, b: _lowest_set(b << 32 | a), "src0 src0+", None),
    ("s_flbit_i32_b32", lambda a: 32 - a.bit_length() if a else ONES, _ONE, None),
    ("s_bitset0_b32", lambda a, b: a & ~(1 << (b & 31)), "sdst src0", None),
    ("s_bitset1_b32", lambda a, b: a | 1 << (b & 31), "sdst src0", None),
    ("s_pack_ll_b32_b16", lambda a, b: b << 16 & ONES | a & 0xFFFF, _TWO, None),
]

# Opcodes, function and inputs. The 16-bit ones clear the upper half, as gfx9 does.
_VECTOR: list[tuple[str, Function, str]] = [
    ("v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", copy, _ONE),
    ("v_cndmask_b32", select, "src2 src1 src0"),
    ("v_add_u32 v_add_i32", add, _TWO),
    ("v_sub_u32 v_sub_i32", subtract, _TWO),
    ("v_subrev_u32", subtract, _SWAPPED),
    ("v_mul_lo_u32", multiply, _TWO),
    ("v_mul_hi_u32", multiply_high, _TWO),
    ("v_mul_hi_i32", lambda a, b: signed(a) * signed(b) >> 32 & ONES, _TWO),
    ("v_mul_u32_u24", _unsigned_24, _TWO),
    ("v_mul_i32_i24", _signed_24, _TWO),
    ("v_mul_hi_u32_u24", lambda a, b: (a & 0xFFFFFF) * (b & 0xFFFFFF) >> 32, _TWO),
    ("v_mad_u32_u24", _unsigned_24, _THREE),
    ("v_mad_i32_i24", _signed_24, _THREE),
    ("v_mad_u32_u16", lambda a, b, c: (a & 0xFFFF) * (b & 0xFFFF) + c & ONES, _THREE),
    ("v_lshlrev_b32", _shift_left, _SWAPPED),
    ("v_lshrrev_b32", _shift_right, _SWAPPED),
    ("v_ashrrev_i32", _shift_signed, _SWAPPED),
    ("v_and_b32", BITWISE["and"], _TWO),
    ("v_or_b32", BITWISE["or"], _TWO),
    ("v_xor_b32", BITWISE["xor"], _TWO),
    ("v_xnor_b32", BITWISE["xnor"], _TWO),
    ("v_not_b32", BITWISE["not"], _ONE),
    ("v_min_u32", min, _TWO),
    ("v_max_u32", max, _TWO),
    ("v_min3_u32", min, _THREE),
    ("v_max3_u32", max, _THREE),
    ("v_med3_u32", lambda *three: sorted(three)[1], _THREE),
    ("v_min_i32", _least_signed, _TWO),
    ("v_max_i32", _greatest_signed, _TWO),
    ("v_min3_i32", _least_signed, _THREE),
    ("v_max3_i32", _greatest_signed, _THREE),
    ("v_med3_i32", lambda *three: sorted(three, key=signed)[1], _THREE),
    ("v_add3_u32", lambda a, b, c: a + b + c & ONES, _THREE),
    ("v_or3_b32", lambda a, b, c: a | b | c, _THREE),
    ("v_and_or_b32", lambda a, b, c: a & b | c, _THREE),
    ("v_xad_u32", lambda a, b, c: (a ^ b) + c & ONES, _THREE),
    ("v_lshl_add_u32", lambda a, b, c: (a << (b & 31)) + c & ONES, _THREE),
    ("v_add_lshl_u32", lambda a, b, c: a + b << (c & 31) & ONES, _THREE),
    ("v_lshl_or_b32", lambda a, b, c: (a << (b & 31) | c) & ONES, _THREE),
    ("v_bfe_u32", lambda a, b, c: _field(a, b, c & 31), _THREE),
    ("v_bfe_i32", lambda a, b, c: _signed_field(a, b, c & 31), _THREE),
    ("v_bfi_b32", lambda a, b, c: a & b | ~a & c, _THREE),
    ("v_bfm_b32", lambda a, b: _shift_left((1 << (a & 31)) - 1, b), _TWO),
    ("v_bfrev_b32", _reverse, _ONE),
    ("v_bcnt_u32_b32", lambda a, b: a.bit_count() + b & ONES, _TWO),
    ("v_ffbl_b32", _lowest_set, _ONE),
    ("v_ffbh_u32", lambda a: 32 - a.bit_length() if a else ONES, _ONE),
    ("v_alignbit_b32", lambda a, b, c: (a << 32 | b) >> (c & 31) & ONES, _THREE),
    ("v_alignbyte_b32", lambda a, b, c: (a << 32 | b) >> 8 * (c & 3) & ONES, _THREE),
    ("v_perm_b32", _permute_bytes, _THREE),
    ("v_bitop3_b32", _truth_table, "src0 src1 src2 bitop3"),
    ("v_bitop3_b16", lambda *four: _truth_table(*four) & 0xFFFF, "src0 src1 src2 bitop3"),
    ("v_mbcnt_lo_u32_b32", lambda a, b, lane: (a & (1 << lane) - 1).bit_count() + b & ONES,
     "src0 src1 lane"),
    ("v_mbcnt_hi_u32_b32", lambda a, b, lane: (a << 32 & (1 << lane) - 1).bit_count() + b & ONES,
     "src0 src1 lane"),
    ("v_add_u16", lambda a, b: a + b & 0xFFFF, _TWO),
    ("v_sub_u16", lambda a, b: a - b & 0xFFFF, _TWO),
    ("v_subrev_u16", lambda a, b: b - a & 0xFFFF, _TWO),
    ("v_mul_lo_u16", lambda a, b: a * b & 0xFFFF, _TWO),
    ("v_mad_legacy_u16", lambda a, b, c: a * b + c & 0xFFFF, _THREE),
    ("v_lshlrev_b16", lambda by, a: a << (by & 15) & 0xFFFF, _TWO),
    ("v_lshrrev_b16", lambda by, a: (a & 0xFFFF) >> (by & 15), _TWO),
    ("v_ashrrev_i16", lambda by, a: signed(a, 16) >> (by & 15) & 0xFFFF, _TWO),
]

_CARRYING: list[tuple[str, Function, Function, str]] = [
    ("v_add_co_u32", add, _carry, _TWO),
    ("v_sub_co_u32", subtract, _borrow, _TWO),
    ("v_subrev_co_u32", subtract, _borrow, _SWAPPED),
    ("v_addc_co_u32", lambda a, b, c: a + b + c & ONES, _carry, _THREE),
    ("v_subb_co_u32", lambda a, b, c: a - b - c & ONES, _borrow, _THREE),
    ("v_subbrev_co_u32", lambda a, b, c: a - b - c & ONES, _borrow, "src1 src0 src2"),
]

RESULTS: dict[str, list[Result]] = {
    **{opcode: [Result("sdst", function, inputs), *([scc] if scc else [])]
       for opcode, function, inputs, scc in _SCALAR},
    **{opcode: [Result("vdst", function, inputs)]
       for opcodes, function, inputs in _VECTOR for opcode in opcodes.split()},
    **{opcode: [Result("vdst", function, inputs), Result("sdst", carry, inputs)]
       for opcode, function, carry, inputs in _CARRYING},
    "s_mov_b64": [Result("sdst", copy, "src0"), Result("sdst+", copy, "src0+")],
    "s_cselect_b64": [Result("sdst", select, "scc src0 src1"),
                      Result("sdst+", select, "scc src0+ src1+")],
    "s_cmov_b64": [Result("sdst", select, "scc src0 sdst"),
                   Result("sdst+", select, "scc src0+ sdst+")],
    "s_lshl_b64": [*_halves("sdst", lambda a, ah, b: (ah << 32 | a) << (b & 63), "src0 src0+ src1"),
                   _SCC_WIDE],
    "s_lshr_b64": [*_halves("sdst", lambda a, ah, b: (ah << 32 | a) >> (b & 63), "src0 src0+ src1"),
                   _SCC_WIDE],
    "s_bfm_b64": _halves("sdst", lambda a, b: (1 << (a & 63)) - 1 << (b & 63), _TWO),
    "s_bitcmp0_b32": [Result("scc", lambda a, b: ~a >> (b & 31) & 1, _TWO)],
    "s_bitcmp1_b32": [Result("scc", lambda a, b: a >> (b & 31) & 1, _TWO)],
    "v_mov_b64": [Result("vdst", copy, "src0"), Result("vdst+", copy, "src0+")],
    "v_swap_b32": [Result("vdst", copy, "src0"), Result("src0", copy, "vdst")],
    # The lower half of these does not depend on an upper half, which is often left unset.
    "v_mad_u64_u32": [
        Result("vdst", lambda a, b, c: a * b + c & ONES, _THREE),
        Result("vdst+", lambda a, b, c, ch: (a * b + c >> 32) + ch & ONES, f"{_THREE} src2+"),
    ],
    "v_mad_i64_i32": [Result("vdst", lambda a, b, c: a * b + c & ONES, _THREE)],
    "v_lshl_add_u64": [
        Result("vdst", lambda a, b, c: (a << (b & 7)) + c & ONES, _THREE),
        Result("vdst+", lambda a, ah, b, c, ch: (((ah << 32 | a) << (b & 7)) + c >> 32) + ch & ONES,
               "src0 src0+ src1 src2 src2+"),
    ],
    "v_lshlrev_b64": [
        Result("vdst", lambda by, a: a << (by & 63) & ONES, _TWO),
        Result("vdst+", lambda by, a, ah: (ah << 32 | a) << (by & 63) >> 32 & ONES, _SHIFT),
    ],
    "v_lshrrev_b64": _halves("vdst", lambda by, a, ah: (ah << 32 | a) >> (by & 63), _SHIFT),
}
# fmt: on

for _name, _function in BITWISE.items():
    _low, _high = (_ONE, "src0+") if _name == "not" else (_TWO, "src0+ src1+")
    RESULTS[f"s_{_name}_b32"] = [Result("sdst", _function, _low), _SCC]
    RESULTS[f"s_{_name}_b64"] = [
        Result("sdst", _function, _low),
        Result("sdst+", _function, _high),
        _SCC_WIDE,
    ]
    RESULTS[f"s_{_name}_saveexec_b64"] = [
        Result("sdst", copy, "exec"),
        Result("sdst+", copy, "exec+"),
        Result("exec", _function, "src0 exec"),
        Result("exec+", _function, "src0+ exec+"),
        Result("scc", nonzero, "=exec =exec+"),
    ]

for _name in _RELATIONS:
    for _kind in ("u16", "i16", "u32", "i32", "u64", "i64"):
        _function, _inputs = _comparison(_name, _kind), _PAIRS if "64" in _kind else _TWO
        RESULTS[f"s_cmp_{_name}_{_kind}"] = [Result("scc", _function, _inputs)]
        RESULTS[f"s_cmpk_{_name}_{_kind}"] = [Result("scc", _function, "sdst simm16")]
        RESULTS[f"v_cmp_{_name}_{_kind}"] = [Result("sdst", _function, _inputs)]
        RESULTS[f"v_cmpx_{_name}_{_kind}"] = [Result("sdst", _function, _inputs)]

RESULTS["s_set_gpr_idx_on"] = RESULTS["s_set_gpr_idx_idx"] = [Result("m0", lambda a: a & 255, _ONE)]


def _function_of(opcode: str) -> Function:
    return RESULTS[opcode][0].function


# Functions that only add and scale, with the argument that may be the scale (None: there is none).
LINEAR: dict[Function, tuple[int | None, ...]] = {
    add: (None,),
    subtract: (None,),
    _function_of("v_add3_u32"): (None,),
    _shift_left: (1,),
    _function_of("v_lshl_add_u32"): (1,),
    _function_of("v_add_lshl_u32"): (2,),
    **dict.fromkeys((multiply, _unsigned_24, _signed_24, _function_of("v_mad_u64_u32")), (0, 1)),
}
# Functions that are largest when their unknown input has every bit set, and whether that input
# may be any argument rather than only the first.
BOUNDING: dict[Function, bool] = {
    BITWISE["and"]: True,
    min: True,
    _shift_right: False,
    _function_of("v_bfe_u32"): False,
}
BYTE_LOADS = ("_load_ubyte", "ds_read_u8")  # the ends of their opcodes

# A conditional branch is taken when this register is, or is not, zero.
BRANCHES = {
    "s_cbranch_scc0": ("scc", False),
    "s_cbranch_scc1": ("scc", True),
    "s_cbranch_vccz": ("vcc", False),
    "s_cbranch_vccnz": ("vcc", True),
    "s_cbranch_execz": ("exec", False),
    "s_cbranch_execnz": ("exec", True),
}

# An SDWA selector's (offset, width) in bits.
SDWA_FIELDS = {
    **{f"BYTE_{n}": (8 * n, 8) for n in range(4)},
    **{f"WORD_{n}": (16 * n, 16) for n in range(2)},
    "DWORD": (0, 32),
}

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
}
