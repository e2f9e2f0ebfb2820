"""What the scalar unit computes with integers. From the CDNA3, RDNA3 and RDNA4 guides."""

from asmlint.isa.semantics.rows import Row
from asmlint.isa.subtargets import CDNA1, CDNA2, RDNA1, RDNA2, VEGA

BITWISE = {
    "and": "a & b",
    "or": "a | b",
    "xor": "a ^ b",
    "andn2": "a & ~b",
    "orn2": "a | ~b",
    "andn1": "~a & b",
    "orn1": "~a | b",
    "nand": "~(a & b)",
    "nor": "~(a | b)",
    "xnor": "~(a ^ b)",
}
RELATIONS = {"eq": "==", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
# A conditional branch is taken when this register is, or is not, zero.
BRANCHES = {
    "s_cbranch_scc0": ("scc", False),
    "s_cbranch_scc1": ("scc", True),
    "s_cbranch_vccz": ("vcc", False),
    "s_cbranch_vccnz": ("vcc", True),
    "s_cbranch_execz": ("exec", False),
    "s_cbranch_execnz": ("exec", True),
}
_SCALAR_RELATIONS = RELATIONS | {"lg": "!="}
_NONZERO = "; scc = d != 0"
_BEFORE_CDNA3 = VEGA + CDNA1 + CDNA2 + RDNA1 + RDNA2

# fmt: off
ROWS = (
    Row("s_mov_{b32,b64}", "T", "a"),
    Row("s_movk_i32", "i32", "k"),
    Row("s_cmov_{b32,b64}", "T", "a if scc else old"),
    Row("s_cmovk_i32", "i32", "k if scc else old"),
    Row("s_cselect_{b32,b64}", "T", "a if scc else b"),
    # Arithmetic.
    Row("s_add_u32", "u32", "d = a + b; scc = d < a"),
    Row("s_sub_u32", "u32", "d = a - b; scc = a < b"),
    Row("s_addc_u32", "u32", "d = a + b + u32(scc); scc = d <= a if scc else d < a"),
    Row("s_subb_u32", "u32", "d = a - b - u32(scc); scc = a <= b if scc else a < b"),
    Row("s_add_i32", "i32", "d = a + b; scc = (a ^ d) & (b ^ d) < 0"),
    Row("s_sub_i32", "i32", "d = a - b; scc = (a ^ b) & (a ^ d) < 0"),
    Row("s_addk_i32", "i32", "d = old + k; scc = (old ^ d) & (k ^ d) < 0"),
    Row("s_add_nc_u64", "u64", "a + b"),
    Row("s_sub_nc_u64", "u64", "a - b"),
    Row("s_mul_{i32,u64}", "T", "a * b"),
    Row("s_mulk_i32", "i32", "old * k"),
    Row("s_mul_hi_u32", "u32", "u32(u64(a) * u64(b) >> 32)"),
    Row("s_mul_hi_i32", "i32", "i32(i64(a) * i64(b) >> 32)"),
    *(
        Row(f"s_lshl{n}_add_u32", "u32",
            f"d = (a << {n}) + b; scc = (a >> {32 - n} != 0) | (d < b)")
        for n in (1, 2, 3, 4)
    ),
    Row("s_abs_i32", "i32", "magnitude(a)" + _NONZERO),
    Row("s_absdiff_i32", "i32", "magnitude(a - b)" + _NONZERO),
    Row("s_min_{u32,i32}", "T", "d = min(a, b); scc = a < b"),
    # For equal inputs the earlier guides clear SCC. RDNA3 is taken to be like RDNA3.5.
    Row("s_max_{u32,i32}", "T", "d = max(a, b); scc = a >= b"),
    Row("s_max_{u32,i32}", "T", "d = max(a, b); scc = a > b", _BEFORE_CDNA3),
    # Bits.
    *(
        Row(f"s_{name}_{{b32,b64}}", "T", formula + _NONZERO)
        for name, formula in BITWISE.items() if not name.endswith("n1")
    ),
    *(
        Row(f"s_{name}_saveexec_{{b32,b64}}", "T",
            f"d = exec; b = exec; exec = {formula}; scc = exec != 0")
        for name, formula in BITWISE.items()
    ),
    *(
        Row(f"s_{name}_wrexec_{{b32,b64}}", "T",
            f"b = exec; d = {BITWISE[name]}; exec = d" + _NONZERO)
        for name in ("andn1", "andn2")
    ),
    Row("s_not_{b32,b64}", "T", "~a" + _NONZERO),
    Row("s_lshl_{b32,b64}", "T u32 -> T", "a << amount(a, b)" + _NONZERO),
    Row("s_lshr_{b32,b64} s_ashr_{i32,i64}", "T u32 -> T", "a >> amount(a, b)" + _NONZERO),
    Row("s_bfe_{u32,u64}", "T u32 -> T", "field(a, amount(a, b), b >> 16 & 127)" + _NONZERO),
    Row("s_bfe_{i32,i64}", "T u32 -> T", "signed_field(a, amount(a, b), b >> 16 & 127)" + _NONZERO),
    Row("s_bfm_{b32,b64}", "u32 u32 -> T", "ones(T(0), amount(T(0), a)) << amount(T(0), b)"),
    Row("s_brev_{b32,b64}", "T", "reverse(a)"),
    Row("s_sext_i32_{i8,i16}", "i32", "i32(T(a))"),
    Row("s_bcnt0_i32_{b32,b64}", "T -> u32", "popcount(~a)" + _NONZERO),
    Row("s_bcnt1_i32_{b32,b64}", "T -> u32", "popcount(a)" + _NONZERO),
    Row("s_ff0_i32_{b32,b64}", "T -> u32", "first_set(~a)"),
    Row("s_ff1_i32_{b32,b64}", "T -> u32", "first_set(a)"),
    Row("s_flbit_i32_{b32,b64}", "T -> u32", "first_from_top(a)"),
    Row("s_flbit_{i32} s_flbit_i32_{i64} s_cls_{i32} s_cls_i32_{i64}", "T -> u32",
        "first_unlike_sign(a)"),
    Row("s_bitset0_{b32,b64}", "u32 -> T", "old & ~(T(1) << amount(old, a))"),
    Row("s_bitset1_{b32,b64}", "u32 -> T", "old | T(1) << amount(old, a)"),
    Row("s_pack_ll_b32_b16", "u32", "a & 0xFFFF | b << 16"),
    Row("s_pack_lh_b32_b16", "u32", "a & 0xFFFF | b & 0xFFFF0000"),
    Row("s_pack_hl_b32_b16", "u32", "a >> 16 | b << 16"),
    Row("s_pack_hh_b32_b16", "u32", "a >> 16 | b & 0xFFFF0000"),
    # Four lanes are a quad, and 0x1111... has the first bit of each.
    Row("s_wqm_{b32,b64}", "T",
        "((a | a >> 1 | a >> 2 | a >> 3) & 0x1111111111111111) * 15" + _NONZERO),
    # Comparisons.
    Row("s_bitcmp0_{b32,b64}", "T u32 -> T", "scc = a >> amount(a, b) & 1 == 0"),
    Row("s_bitcmp1_{b32,b64}", "T u32 -> T", "scc = a >> amount(a, b) & 1 != 0"),
    *(
        Row(f"s_cmp_{name}_{{u32,i32{',u64' if name in ('eq', 'lg') else ''}}}", "T",
            f"scc = a {sign} b")
        for name, sign in _SCALAR_RELATIONS.items()
    ),
    *(
        Row(f"s_cmpk_{name}_{{u32,i32}}", "T", f"scc = old {sign} k")
        for name, sign in _SCALAR_RELATIONS.items()
    ),
)
# fmt: on
