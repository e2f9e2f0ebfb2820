"""What the vector unit computes with integers. From the CDNA3, CDNA4, RDNA3 and RDNA4 guides."""

from asmlint.isa.semantics.rows import Row
from asmlint.isa.semantics.scalar import BITWISE, RELATIONS

_SMALL = "{u16,i16,u32,i32}"
_COMPARED = "{u16,i16,u32,i32,u64,i64}"
_SUM = "; d = T(sum); clamped = saturate(d, sum)"
_FULL, _EMPTY = (f"; clamped = {limit} if carry else d" for limit in (-1, 0))

# fmt: off
ROWS = (
    Row("v_mov_{b16,b32,b64} v_accvgpr_read_{b32} v_accvgpr_write_{b32} v_accvgpr_mov_{b32}",
        "T", "a"),
    Row("v_swap_{b16,b32}", "T", "d = a; swapped = old"),
    Row("v_cndmask_{b16,b32}", "T T bool -> T", "b if c else a"),
    # Sums.
    Row(f"v_add_{_SMALL}", "T", "d = a + b; clamped = saturate(d, i64(a) + i64(b))"),
    Row(f"v_sub_{_SMALL}", "T", "d = a - b; clamped = saturate(d, i64(a) - i64(b))"),
    Row("v_subrev_{u16,u32}", "T", "d = b - a; clamped = 0 if b < a else d"),
    Row("v_add_nc_u64", "u64", "a + b"),
    Row("v_sub_nc_u64", "u64", "a - b"),
    Row("v_add_co_u32", "u32", "d = a + b; carry = d < a" + _FULL),
    Row("v_sub_co_u32", "u32", "d = a - b; carry = a < b" + _EMPTY),
    Row("v_subrev_co_u32", "u32", "d = b - a; carry = b < a" + _EMPTY),
    Row("v_addc_co_u32", "u32 u32 bool -> u32",
        "d = a + b + u32(c); carry = d <= a if c else d < a" + _FULL),
    Row("v_subb_co_u32", "u32 u32 bool -> u32",
        "d = a - b - u32(c); carry = a <= b if c else a < b" + _EMPTY),
    Row("v_subbrev_co_u32", "u32 u32 bool -> u32",
        "d = b - a - u32(c); carry = b <= a if c else b < a" + _EMPTY),
    Row("v_add3_u32", "u32", "a + b + c"),
    Row("v_xad_u32", "u32", "(a ^ b) + c"),
    Row("v_lshl_add_u32", "u32", "(a << amount(a, b)) + c"),
    Row("v_lshl_add_u64", "u64 u32 u64 -> u64", "(a << (b & 7)) + c"),
    Row("v_add_lshl_u32", "u32", "a + b << amount(a, c)"),
    # Products.
    Row("v_mul_lo_{u16,u32,i32} v_mul_{u64}", "T", "a * b"),
    Row("v_mul_hi_u32", "u32", "u32(u64(a) * u64(b) >> 32)"),
    Row("v_mul_hi_i32", "i32", "i32(i64(a) * i64(b) >> 32)"),
    Row("v_mul_u32_u24", "u32", "u32(u24(a)) * u32(u24(b))"),
    Row("v_mul_i32_i24", "i32", "i32(i24(a)) * i32(i24(b))"),
    Row("v_mul_hi_u32_u24", "u32", "u32(u64(u24(a)) * u64(u24(b)) >> 32)"),
    Row("v_mul_hi_i32_i24", "i32", "i32(i64(i24(a)) * i64(i24(b)) >> 32)"),
    Row("v_mad_u32_u24", "u32", "u32(u24(a)) * u32(u24(b)) + c"),
    Row("v_mad_i32_i24", "i32", "i32(i24(a)) * i32(i24(b)) + c"),
    Row("v_mad_{u16,i16} v_mad_legacy_{u16,i16}", "T",
        "d = a * b + c; clamped = saturate(d, i64(a) * i64(b) + i64(c))"),
    Row("v_mad_u32", "u32", "a * b + c"),
    Row("v_mad_u32_u16", "u16 u16 u32 -> u32", "u32(a) * u32(b) + c"),
    Row("v_mad_i32_i16", "i16 i16 i32 -> i32", "i32(a) * i32(b) + c"),
    Row("v_mad_u64_u32", "u32 u32 u64 -> u64", "d = u64(a) * u64(b) + c; carry = d < c"),
    # Its carry is the 65th bit of the sum.
    Row("v_mad_i64_i32", "i32 i32 i64 -> i64",
        "p = i64(a) * i64(b); d = p + c; carry = p & c | (p | c) & ~(~d & (p ^ c)) < 0"),
    Row("v_mad_nc_u64_u32", "u32 u32 u64 -> u64", "u64(a) * u64(b) + c"),
    Row("v_mad_nc_i64_i32", "i32 i32 i64 -> i64", "i64(a) * i64(b) + c"),
    # Dot products.
    *(
        Row(f"v_dot{name}", f"u32 u32 {result} -> {result}",
            f"sum = {formula.format(*signs)} + i64({'old' if 'c_' in name else 'c'})"
            + _SUM.replace("T", result))
        for formula, names in (
            ("dot2(a, {}, b, {}, 0, 16)", "2_u32_u16 2_i32_i16 2c_i32_i16"),
            ("dot4(a, {}, b, {}, 0, 8)", "4_u32_u8 4_i32_i8 4c_i32_i8 4_i32_iu8"),
            ("dot8(a, {}, b, {})", "8_u32_u4 8_i32_i4 8c_i32_i4 8_i32_iu4"),
        )
        for name in names.split()
        for result in [name.split("_")[1]]
        for signs in [("a_signed", "b_signed") if "iu" in name else (int(result == "i32"),) * 2]
    ),
    Row("v_sad_u8", "u32", "byte_gaps(a, b) + c"),
    Row("v_sad_hi_u8", "u32", "(byte_gaps(a, b) << 16) + c"),
    Row("v_sad_u16", "u32",
        "u32(distance(u16(a), u16(b))) + u32(distance(high_half(a), high_half(b))) + c"),
    Row("v_sad_u32", "u32", "distance(a, b) + c"),
    Row("v_msad_u8", "u32", " + ".join(f"masked_gap(a, b, {n})" for n in range(4)) + " + c"),
    Row("v_lerp_u8", "u32", " | ".join(f"byte_mean(a, b, c, {n})" for n in range(4))),
    # Least and greatest.
    Row(f"v_min_{_SMALL}", "T", "min(a, b)"),
    Row(f"v_max_{_SMALL}", "T", "max(a, b)"),
    Row(f"v_min3_{_SMALL}", "T", "min(min(a, b), c)"),
    Row(f"v_max3_{_SMALL}", "T", "max(max(a, b), c)"),
    Row(f"v_med3_{_SMALL}", "T", "median(a, b, c)"),
    Row("v_minmax_{u32,i32}", "T", "max(min(a, b), c)"),
    Row("v_maxmin_{u32,i32}", "T", "min(max(a, b), c)"),
    Row("v_add_min_{u32,i32}", "T", "min(saturate(a, i64(a) + i64(b)), c)"),
    Row("v_add_max_{u32,i32}", "T", "max(saturate(a, i64(a) + i64(b)), c)"),
    # Bits.
    *(Row(f"v_{name}_{{b16,b32}}", "T", BITWISE[name]) for name in ("and", "or", "xor")),
    Row("v_xnor_b32", "u32", BITWISE["xnor"]),
    Row("v_not_{b16,b32}", "T", "~a"),
    Row("v_or3_b32", "u32", "a | b | c"),
    Row("v_xor3_b32", "u32", "a ^ b ^ c"),
    Row("v_and_or_b32", "u32", "a & b | c"),
    Row("v_bitop3_{b16,b32}", "T", "by_bc(b, c, table, 4) & a | by_bc(b, c, table, 0) & ~a"),
    Row("v_bitop2_b32", "u32", "by_bc(b, u32(0), table, 4) & a | by_bc(b, u32(0), table, 0) & ~a"),
    Row("v_lshlrev_{b16,b32}", "T", "b << amount(b, a)"),
    Row("v_lshrrev_{b16,b32} v_ashrrev_{i16,i32}", "T", "b >> amount(b, a)"),
    Row("v_lshlrev_b64", "u32 u64 -> u64", "b << amount(b, a)"),
    Row("v_lshrrev_{b64} v_ashrrev_{i64}", "u32 T -> T", "b >> amount(b, a)"),
    Row("v_lshl_or_b32", "u32", "a << amount(a, b) | c"),
    Row("v_bfe_u32", "u32", "field(a, amount(a, b), amount(a, c))"),
    Row("v_bfe_i32", "u32", "signed_field(a, amount(a, b), amount(a, c))"),
    Row("v_bfi_b32", "u32", "a & b | ~a & c"),
    Row("v_bfm_b32", "u32", "ones(a, amount(a, a)) << amount(a, b)"),
    Row("v_bfrev_b32", "u32", "reverse(a)"),
    Row("v_bcnt_u32_b32", "u32", "popcount(a) + b"),
    Row("v_ffbl_b32", "u32", "first_set(a)"),
    Row("v_ffbh_u32", "u32", "first_from_top(a)"),
    Row("v_ffbh_i32 v_cls_i32", "i32", "first_unlike_sign(a)"),
    Row("v_alignbit_b32", "u32", "u32(joined(b, a) >> (c & 31))"),
    Row("v_alignbyte_b32", "u32", "u32(joined(b, a) >> 8 * (c & 3))"),
    Row("v_perm_b32", "u32",
        " | ".join(f"picked(a, b, c >> {at} & 255) << {at}" for at in (0, 8, 16, 24))),
    Row("v_mbcnt_lo_u32_b32", "u32", "popcount(a & ones(a, lane)) + b"),
    Row("v_mbcnt_hi_u32_b32", "u32", "popcount(a & ones(a, max(lane, 32) - 32)) + b"),
    # Between widths.
    Row("v_cvt_u32_u16", "u16 -> u32", "u32(a)"),
    Row("v_cvt_i32_i16", "i16 -> i32", "i32(a)"),
    Row("v_cvt_pk_u16_u32", "u32", "halves(saturate(u16(0), a), saturate(u16(0), b))"),
    Row("v_cvt_pk_i16_i32", "i32", "halves(saturate(i16(0), a), saturate(i16(0), b))"),
    Row("v_sat_pk_u8_i16", "u32 -> u16",
        "two_bytes(saturate(u8(0), i16(a)), saturate(u8(0), i16(a >> 16)))"),
    Row("v_ashr_pk_{i8,u8}_i32", "i32 i32 u32 -> u16",
        "two_bytes(saturate(T(0), a >> (c & 31)), saturate(T(0), b >> (c & 31)))"),
    # Comparisons.
    *(
        Row(f"v_cmp_{name}_{_COMPARED}", "T T -> bool", f"a {sign} b")
        for name, sign in (RELATIONS | {"ne": "!="}).items()
    ),
    Row(f"v_cmp_f_{_COMPARED}", "T T -> bool", "0"),
    Row(f"v_cmp_t_{_COMPARED}", "T T -> bool", "1"),
)
# fmt: on
