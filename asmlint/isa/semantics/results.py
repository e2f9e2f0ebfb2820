"""What the integer instructions compute, as the ISA guides define them.

Each instruction is a list of results, each a function of 32-bit inputs. `src0+` is the upper
half of `src0`. An input that starts with `=` is the instruction's own new result. Arguments
and results are unsigned. An instruction that is not here gives an unknown value.
"""

import operator
from typing import NamedTuple

from asmlint.isa.semantics import alu
from asmlint.isa.semantics.alu import (
    BITWISE,
    ONES,
    Function,
    add,
    copy,
    multiply,
    multiply_high,
    nonzero,
    select,
    signed,
    subtract,
)
from asmlint.isa.subtargets import CDNA1, CDNA2, RDNA1, RDNA2, VEGA


class Result(NamedTuple):
    """One 32-bit result. For a VALU instruction, `sdst` is one bit from each lane."""

    destination: str
    function: Function
    inputs: str


def _halves(destination: str, wide: Function, inputs: str) -> list[Result]:
    return [
        Result(destination, lambda *parts: wide(*parts) & ONES, inputs),
        Result(destination + "+", lambda *parts: wide(*parts) >> 32 & ONES, inputs),
    ]


def _wide(destination: str, low: Function, whole: Function) -> list[Result]:
    """Describe 64-bit arithmetic whose lower half needs only the lower halves."""

    def high(a: int, ah: int, b: int, bh: int) -> int:
        return whole(ah << 32 | a, bh << 32 | b) >> 32 & ONES

    return [Result(destination, low, _TWO), Result(destination + "+", high, _PAIRS)]


def _multiply_add(a: int, b: int, c: int) -> int:
    return a * b + c & ONES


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
    ("s_add_u32", add, _TWO, Result("scc", alu.carry, _TWO)),
    ("s_sub_u32", subtract, _TWO, Result("scc", alu.borrow, _TWO)),
    ("s_addc_u32", lambda a, b, c: a + b + c & ONES, "src0 src1 scc",
     Result("scc", alu.carry, "src0 src1 scc")),
    ("s_subb_u32", lambda a, b, c: a - b - c & ONES, "src0 src1 scc",
     Result("scc", alu.borrow, "src0 src1 scc")),
    ("s_add_i32", add, _TWO,
     Result("scc", lambda a, b: int(signed(a) + signed(b) != signed(a + b)), _TWO)),
    ("s_sub_i32", subtract, _TWO,
     Result("scc", lambda a, b: int(signed(a) - signed(b) != signed(a - b)), _TWO)),
    ("s_addk_i32", add, "sdst simm16", None),
    ("s_mul_i32", multiply, _TWO, None),
    ("s_mulk_i32", multiply, "sdst simm16", None),
    ("s_mul_hi_u32", multiply_high, _TWO, None),
    ("s_mul_hi_i32", lambda a, b: signed(a) * signed(b) >> 32 & ONES, _TWO, None),
    ("s_min_u32", min, _TWO, Result("scc", alu.comparison("lt", "u32"), _TWO)),
    ("s_max_u32", max, _TWO, Result("scc", alu.comparison("ge", "u32"), _TWO)),
    ("s_min_i32", alu.least_signed, _TWO, Result("scc", alu.comparison("lt", "i32"), _TWO)),
    ("s_max_i32", alu.greatest_signed, _TWO, Result("scc", alu.comparison("ge", "i32"), _TWO)),
    ("s_lshl_b32", alu.shift_left, _TWO, _SCC),
    ("s_lshr_b32", alu.shift_right, _TWO, _SCC),
    ("s_ashr_i32", alu.shift_signed, _TWO, _SCC),
    ("s_lshl1_add_u32", lambda a, b: 2 * a + b & ONES, _TWO, None),
    ("s_lshl2_add_u32", lambda a, b: 4 * a + b & ONES, _TWO, None),
    ("s_lshl3_add_u32", lambda a, b: 8 * a + b & ONES, _TWO, None),
    ("s_lshl4_add_u32", lambda a, b: 16 * a + b & ONES, _TWO, None),
    ("s_bfe_u32", lambda a, b: alu.field(a, b, b >> 16 & 127), _TWO, _SCC),
    ("s_bfe_i32", lambda a, b: alu.signed_field(a, b, b >> 16 & 127), _TWO, _SCC),
    ("s_bfm_b32", lambda a, b: alu.shift_left((1 << (a & 31)) - 1, b), _TWO, None),
    ("s_abs_i32", lambda a: abs(signed(a)), _ONE, _SCC),
    ("s_brev_b32", alu.reverse, _ONE, None),
    ("s_sext_i32_i8", lambda a: signed(a, 8) & ONES, _ONE, None),
    ("s_sext_i32_i16", lambda a: signed(a, 16) & ONES, _ONE, None),
    ("s_bcnt1_i32_b32", int.bit_count, _ONE, _SCC),
    ("s_bcnt1_i32_b64", lambda a, b: a.bit_count() + b.bit_count(), "src0 src0+", _SCC),
    ("s_ff1_i32_b32", alu.lowest_set, _ONE, None),
    ("s_ff1_i32_b64", lambda a, b: alu.lowest_set(b << 32 | a), "src0 src0+", None),
    ("s_flbit_i32_b32", lambda a: 32 - a.bit_length() if a else ONES, _ONE, None),
    ("s_bitset0_b32", lambda a, b: a & ~(1 << (b & 31)), "sdst src0", None),
    ("s_bitset1_b32", lambda a, b: a | 1 << (b & 31), "sdst src0", None),
    ("s_pack_ll_b32_b16", lambda a, b: b << 16 & ONES | a & 0xFFFF, _TWO, None),
    ("s_pack_lh_b32_b16", lambda a, b: b & 0xFFFF0000 | a & 0xFFFF, _TWO, None),
    ("s_pack_hl_b32_b16", lambda a, b: b << 16 & ONES | a >> 16, _TWO, None),
    ("s_pack_hh_b32_b16", lambda a, b: b & 0xFFFF0000 | a >> 16, _TWO, None),
]

# Opcodes, function and inputs.
_VECTOR: list[tuple[str, Function, str]] = [
    ("v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", copy, _ONE),
    ("v_cndmask_b32", select, "src2 src1 src0"),
    ("v_add_u32 v_add_i32", add, _TWO),
    ("v_sub_u32 v_sub_i32", subtract, _TWO),
    ("v_subrev_u32", subtract, _SWAPPED),
    ("v_mul_lo_u32", multiply, _TWO),
    ("v_mul_hi_u32", multiply_high, _TWO),
    ("v_mul_hi_i32", lambda a, b: signed(a) * signed(b) >> 32 & ONES, _TWO),
    ("v_mul_u32_u24", alu.unsigned_24, _TWO),
    ("v_mul_i32_i24", alu.signed_24, _TWO),
    ("v_mul_hi_u32_u24", lambda a, b: (a & 0xFFFFFF) * (b & 0xFFFFFF) >> 32, _TWO),
    ("v_mad_u32_u24", alu.unsigned_24, _THREE),
    ("v_mad_i32_i24", alu.signed_24, _THREE),
    ("v_mad_u32_u16", lambda a, b, c: (a & 0xFFFF) * (b & 0xFFFF) + c & ONES, _THREE),
    ("v_lshlrev_b32", alu.shift_left, _SWAPPED),
    ("v_lshrrev_b32", alu.shift_right, _SWAPPED),
    ("v_ashrrev_i32", alu.shift_signed, _SWAPPED),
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
    ("v_min_i32", alu.least_signed, _TWO),
    ("v_max_i32", alu.greatest_signed, _TWO),
    ("v_min3_i32", alu.least_signed, _THREE),
    ("v_max3_i32", alu.greatest_signed, _THREE),
    ("v_med3_i32", lambda *three: sorted(three, key=signed)[1], _THREE),
    ("v_add3_u32", lambda a, b, c: a + b + c & ONES, _THREE),
    ("v_or3_b32", lambda a, b, c: a | b | c, _THREE),
    ("v_and_or_b32", lambda a, b, c: a & b | c, _THREE),
    ("v_xad_u32", lambda a, b, c: (a ^ b) + c & ONES, _THREE),
    ("v_lshl_add_u32", lambda a, b, c: (a << (b & 31)) + c & ONES, _THREE),
    ("v_add_lshl_u32", lambda a, b, c: a + b << (c & 31) & ONES, _THREE),
    ("v_lshl_or_b32", lambda a, b, c: (a << (b & 31) | c) & ONES, _THREE),
    ("v_bfe_u32", lambda a, b, c: alu.field(a, b, c & 31), _THREE),
    ("v_bfe_i32", lambda a, b, c: alu.signed_field(a, b, c & 31), _THREE),
    ("v_bfi_b32", lambda a, b, c: a & b | ~a & c, _THREE),
    ("v_bfm_b32", lambda a, b: alu.shift_left((1 << (a & 31)) - 1, b), _TWO),
    ("v_bfrev_b32", alu.reverse, _ONE),
    ("v_bcnt_u32_b32", lambda a, b: a.bit_count() + b & ONES, _TWO),
    ("v_ffbl_b32", alu.lowest_set, _ONE),
    ("v_ffbh_u32", lambda a: 32 - a.bit_length() if a else ONES, _ONE),
    ("v_alignbit_b32", lambda a, b, c: (a << 32 | b) >> (c & 31) & ONES, _THREE),
    ("v_alignbyte_b32", lambda a, b, c: (a << 32 | b) >> 8 * (c & 3) & ONES, _THREE),
    ("v_perm_b32", alu.permute_bytes, _THREE),
    ("v_bitop3_b32", alu.truth_table, "src0 src1 src2 bitop3"),
    ("v_mbcnt_lo_u32_b32", lambda a, b, lane: (a & (1 << lane) - 1).bit_count() + b & ONES,
     "src0 src1 lane"),
    ("v_mbcnt_hi_u32_b32", lambda a, b, lane: (a << 32 & (1 << lane) - 1).bit_count() + b & ONES,
     "src0 src1 lane"),
    ("v_xor3_b32", lambda a, b, c: a ^ b ^ c, _THREE),
    ("v_mad_u32", _multiply_add, _THREE),
    ("v_mad_i32_i16", lambda a, b, c: signed(a, 16) * signed(b, 16) + c & ONES, _THREE),
    ("v_mul_hi_i32_i24", lambda a, b: signed(a, 24) * signed(b, 24) >> 32 & ONES, _TWO),
    ("v_minmax_u32", lambda a, b, c: max(min(a, b), c), _THREE),
    ("v_maxmin_u32", lambda a, b, c: min(max(a, b), c), _THREE),
    ("v_minmax_i32", lambda a, b, c: alu.greatest_signed(alu.least_signed(a, b), c), _THREE),
    ("v_maxmin_i32", lambda a, b, c: alu.least_signed(alu.greatest_signed(a, b), c), _THREE),
    ("v_add_min_u32", lambda a, b, c: min(a + b, c), _THREE),
    ("v_add_max_u32", lambda a, b, c: max(min(a + b, ONES), c), _THREE),
    ("v_add_min_i32", lambda a, b, c: alu.least_signed(alu.add_saturating(a, b), c), _THREE),
    ("v_add_max_i32", lambda a, b, c: alu.greatest_signed(alu.add_saturating(a, b), c), _THREE),
    ("v_bitop2_b32", lambda a, b, table: alu.truth_table(a, b, 0, table), "src0 src1 bitop3"),
    ("v_cvt_u32_u16", alu.extract(0, 16), _ONE),
    ("v_cvt_i32_i16", lambda a: signed(a, 16) & ONES, _ONE),
]

# These write 16 bits. On gfx9 the first group clears the upper half; otherwise the other is kept.
_CLEARING: list[tuple[str, Function, str]] = [
    ("v_add_u16", lambda a, b: a + b & 0xFFFF, _TWO),
    ("v_sub_u16", lambda a, b: a - b & 0xFFFF, _TWO),
    ("v_subrev_u16", lambda a, b: b - a & 0xFFFF, _TWO),
    ("v_mul_lo_u16", lambda a, b: a * b & 0xFFFF, _TWO),
    ("v_mad_legacy_u16", lambda a, b, c: a * b + c & 0xFFFF, _THREE),
    ("v_lshlrev_b16", lambda by, a: a << (by & 15) & 0xFFFF, _TWO),
    ("v_lshrrev_b16", lambda by, a: (a & 0xFFFF) >> (by & 15), _TWO),
    ("v_ashrrev_i16", lambda by, a: signed(a, 16) >> (by & 15) & 0xFFFF, _TWO),
    ("v_bitop3_b16", lambda *four: alu.truth_table(*four) & 0xFFFF, "src0 src1 src2 bitop3"),
    ("v_min_u16", lambda a, b: min(a & 0xFFFF, b & 0xFFFF), _TWO),
    ("v_max_u16", lambda a, b: max(a & 0xFFFF, b & 0xFFFF), _TWO),
    ("v_min_i16", lambda a, b: min(signed(a, 16), signed(b, 16)) & 0xFFFF, _TWO),
    ("v_max_i16", lambda a, b: max(signed(a, 16), signed(b, 16)) & 0xFFFF, _TWO),
]
_KEEPING: list[tuple[str, Function, str]] = [
    ("v_mov_b16", copy, _ONE),
    ("v_cndmask_b16", select, "src2 src1 src0"),
    ("v_add_i16", add, _TWO),
    ("v_sub_i16", subtract, _TWO),
    ("v_mad_u16 v_mad_i16", _multiply_add, _THREE),
    *((f"v_{name}_b16", BITWISE[name], _TWO) for name in ("and", "or", "xor")),
    ("v_not_b16", BITWISE["not"], _ONE),
]
KEEPS_HALF = frozenset(opcode for row in _KEEPING for opcode in row[0].split())
WRITES_HALF = KEEPS_HALF | {row[0] for row in _CLEARING}
# The tables of `v_dual_bitop2_b32` that compilers use for plain instructions.
PLAIN_TABLES = {0x40: "v_and_b32", 0x54: "v_or_b32", 0x14: "v_xor_b32"}

_CARRYING: list[tuple[str, Function, Function, str]] = [
    ("v_add_co_u32", add, alu.carry, _TWO),
    ("v_sub_co_u32", subtract, alu.borrow, _TWO),
    ("v_subrev_co_u32", subtract, alu.borrow, _SWAPPED),
    ("v_addc_co_u32", lambda a, b, c: a + b + c & ONES, alu.carry, _THREE),
    ("v_subb_co_u32", lambda a, b, c: a - b - c & ONES, alu.borrow, _THREE),
    ("v_subbrev_co_u32", lambda a, b, c: a - b - c & ONES, alu.borrow, "src1 src0 src2"),
]

RESULTS: dict[str, list[Result]] = {
    **{opcode: [Result("sdst", function, inputs), *([scc] if scc else [])]
       for opcode, function, inputs, scc in _SCALAR},
    **{opcode: [Result("vdst", function, inputs)]
       for opcodes, function, inputs in _VECTOR + _CLEARING + _KEEPING
       for opcode in opcodes.split()},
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
        Result("vdst", _multiply_add, _THREE),
        Result("vdst+", lambda a, b, c, ch: (a * b + c >> 32) + ch & ONES, f"{_THREE} src2+"),
    ],
    "v_mad_i64_i32": [Result("vdst", _multiply_add, _THREE)],
    "v_lshl_add_u64": [
        Result("vdst", lambda a, b, c: (a << (b & 7)) + c & ONES, _THREE),
        Result("vdst+", lambda a, ah, b, c, ch: (((ah << 32 | a) << (b & 7)) + c >> 32) + ch & ONES,
               "src0 src0+ src1 src2 src2+"),
    ],
    "v_lshlrev_b64": [
        Result("vdst", lambda by, a: a << (by & 63) & ONES, _TWO),
        Result("vdst+", lambda by, a, ah: (ah << 32 | a) << (by & 63) >> 32 & ONES, _SHIFT),
    ],
    **{f"{unit}_{name}_u64": _wide(f"{unit}dst", low, whole)
       for unit in "sv"
       for name, low, whole in (("add_nc", add, operator.add), ("sub_nc", subtract, operator.sub),
                                ("mul", multiply, operator.mul))},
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
    RESULTS[f"s_{_name}_saveexec_b32"] = [
        Result("sdst", copy, "exec"),
        Result("exec", _function, "src0 exec"),
        Result("scc", nonzero, "=exec"),
    ]
    RESULTS[f"s_{_name}_saveexec_b64"] = [
        Result("sdst", copy, "exec"),
        Result("sdst+", copy, "exec+"),
        Result("exec", _function, "src0 exec"),
        Result("exec+", _function, "src0+ exec+"),
        Result("scc", nonzero, "=exec =exec+"),
    ]

for _name in alu.RELATIONS:
    for _kind in ("u16", "i16", "u32", "i32", "u64", "i64"):
        _function, _inputs = alu.comparison(_name, _kind), _PAIRS if "64" in _kind else _TWO
        RESULTS[f"s_cmp_{_name}_{_kind}"] = [Result("scc", _function, _inputs)]
        RESULTS[f"s_cmpk_{_name}_{_kind}"] = [Result("scc", _function, "sdst simm16")]
        RESULTS[f"v_cmp_{_name}_{_kind}"] = [Result("sdst", _function, _inputs)]
        RESULTS[f"v_cmpx_{_name}_{_kind}"] = [Result("sdst", _function, _inputs)]

RESULTS["v_mad_nc_u64_u32"] = RESULTS["v_mad_u64_u32"]
RESULTS["v_mad_nc_i64_i32"] = RESULTS["v_mad_i64_i32"]
RESULTS["s_set_gpr_idx_on"] = RESULTS["s_set_gpr_idx_idx"] = [Result("m0", lambda a: a & 255, _ONE)]

# With equal inputs, `s_max` sets SCC by the guides from CDNA3 and RDNA3.5 on, and clears it by the
# earlier ones. RDNA3 is taken to be like RDNA3.5.
_EARLY_TARGETS = frozenset(VEGA + CDNA1 + CDNA2 + RDNA1 + RDNA2)
_EARLY_RESULTS = {
    f"s_max_{kind}": [RESULTS[f"s_max_{kind}"][0], Result("scc", alu.comparison("gt", kind), _TWO)]
    for kind in ("u32", "i32")
}


def results_on(target: str, opcode: str) -> list[Result]:
    """Return what an opcode of `RESULTS` computes on a target."""
    return (_EARLY_RESULTS.get(opcode) if target in _EARLY_TARGETS else None) or RESULTS[opcode]


def _function_of(opcode: str) -> Function:
    return RESULTS[opcode][0].function


# Functions that only add and scale, with the argument that may be the scale (None: there is none).
LINEAR: dict[Function, tuple[int | None, ...]] = {
    add: (None,),
    subtract: (None,),
    _function_of("v_add3_u32"): (None,),
    alu.shift_left: (1,),
    _function_of("v_lshl_add_u32"): (1,),
    _function_of("v_add_lshl_u32"): (2,),
    multiply: (0, 1),
    alu.unsigned_24: (0, 1),
    alu.signed_24: (0, 1),
    _multiply_add: (0, 1),
}
# Functions that are largest when their unknown input has every bit set, and whether that input
# may be any argument rather than only the first.
BOUNDING: dict[Function, bool] = {
    BITWISE["and"]: True,
    min: True,
    alu.shift_right: False,
    _function_of("v_bfe_u32"): False,
}
# Functions that only move, clear and set bits, with the arguments that must be known for that.
# Setting a bit of another argument never clears a bit of the result.
_MOVE_BITS: dict[Function, tuple[int, ...]] = {
    result.function: known
    for opcodes, known in (
        ("s_pack_ll_b32_b16 s_pack_lh_b32_b16 s_pack_hl_b32_b16 s_pack_hh_b32_b16", ()),
        ("v_and_b32 v_or_b32 v_or3_b32 v_and_or_b32", ()),
        ("s_lshl_b32 s_lshr_b32 v_lshl_or_b32", (1,)),
        ("s_bfe_u32 s_bitset0_b32 s_bitset1_b32 s_andn2_b32", (1,)),
        ("v_bfe_u32", (1, 2)),
        ("s_lshl_b64 s_lshr_b64 v_alignbit_b32 v_perm_b32", (2,)),
    )
    for opcode in opcodes.split()
    for result in RESULTS[opcode]
    if result.destination != "scc"
}
BYTE_LOADS = ("_load_ubyte", "ds_read_u8")  # the ends of their opcodes


def moves_bits_given(function: Function) -> tuple[int, ...] | None:
    """Return the arguments that must be known for a function only to move bits, if it ever does."""
    return () if function in alu.EXTRACTS or function in alu.MERGES else _MOVE_BITS.get(function)
