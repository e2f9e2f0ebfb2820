"""Float arithmetic, on both units. From the CDNA3, CDNA4, RDNA3 and RDNA4 guides.

MODE's flushing of subnormals is applied to every float source and result. A formula says `flushed`
where an instruction flushes whatever MODE says.
"""

from asmlint.isa.semantics.rows import Row
from asmlint.isa.semantics.scalar import RELATIONS

_ALL, _NARROW = "{f16,f32,f64}", "{f16,f32}"
_ORDERED = {name: f"a {sign} b" for name, sign in RELATIONS.items()} | {"lg": "(a < b) | (a > b)"}
_COMPARISONS = {
    **_ORDERED,
    **{f"n{name}": f"~({formula})" for name, formula in _ORDERED.items()},
    "o": "(a == a) & (b == b)",
    "u": "(a != a) | (b != b)",
}
# The hardware's are within 1 ulp. These are worked out in f64 and then rounded.
_TRANSCENDENTAL = {
    "rcp": "1 / x",
    "rsq": "1 / sqrt(x)",
    "sqrt": "sqrt(x)",
    "exp": "exp2(x)",
    "log": "log2(x)",
}


def _division(type_: str, step: int, far_apart: int) -> tuple[Row, Row]:
    """The scaling around a division's Newton steps, by `step` powers of two.

    `b` is the divisor and `c` the dividend. The carry says that only one of them was scaled, so
    that v_div_fmas must scale the quotient back. Where it is set, the guides differ from
    tinygrad's tests, which its authors ran on RDNA3; this follows the tests.
    """
    scale = (
        f"up = ldexp(a, {step}); down = ldexp(a, -{step});"
        f"by_zero = (b == 0) | (c == 0); apart = biased(c) - biased(b); "
        f"huge = apart >= {far_apart};"
        f"small = apart <= -{far_apart}; big_divisor = is_tiny(1 / b); "
        f"carry = by_zero | huge | small;"
        "for_huge = up if a == b else a;"
        "for_small = (down if a == b else a) if big_divisor else (up if a == c else a);"
        "for_rest = down if big_divisor else up if biased(c) <= fraction_bits(c) + 1 else a;"
        "nan if by_zero else for_huge if huge else up if is_tiny(b) else for_small if small"
        " else for_rest"
    )
    power = f"0 if ~vcc else i32({step}) if biased(c) > bias(c) else -{step}"
    fused = f"{type_}(ldexp(fma(f64(a), f64(b), f64(c)), {power})) if vcc else fma(a, b, c)"
    return Row(f"v_div_scale_{{{type_}}}", "T", scale), Row(f"v_div_fmas_{type_}", type_, fused)


# fmt: off
ROWS = (
    Row(f"v_add_{_ALL} s_add_{_NARROW}", "T", "a + b"),
    Row(f"v_sub_{_NARROW} s_sub_{_NARROW}", "T", "a - b"),
    Row(f"v_subrev_{_NARROW}", "T", "b - a"),
    Row(f"v_mul_{_ALL} s_mul_{_NARROW}", "T", "a * b"),
    Row("v_mul_legacy_f32 v_mul_dx9_zero_f32", "f32", "0 if (a == 0) | (b == 0) else a * b"),
    Row("v_fma_dx9_zero_f32", "f32", "c if (a == 0) | (b == 0) else fma(a, b, c)"),
    Row(f"v_fma_{_ALL} v_fma_legacy_{{f16}}", "T", "fma(a, b, c)"),
    Row(f"v_fmac_{_ALL} s_fmac_{_NARROW}", "T", "fma(a, b, old)"),
    Row(f"v_fmamk_{_NARROW} s_fmamk_{{f32}}", "T", "fma(a, k, b)"),
    Row(f"v_fmaak_{_NARROW} s_fmaak_{{f32}}", "T", "fma(a, b, k)"),
    Row(f"v_mad_{_NARROW} v_mad_legacy_{{f16}}", "T", "unfused(a, b, c)"),
    Row(f"v_mac_{_NARROW}", "T", "unfused(a, b, old)"),
    Row(f"v_madmk_{_NARROW}", "T", "unfused(a, k, b)"),
    Row(f"v_madak_{_NARROW}", "T", "unfused(a, b, k)"),
    # Each source of these is an f32 or an f16, as `op_sel_hi` says.
    Row("v_fma_mix_f32", "f32", "fma(a, b, c)"),
    Row("v_fma_mixlo_f16 v_fma_mixhi_f16", "f32 f32 f32 -> f16", "f16(fma(a, b, c))"),
    Row("v_dot2_f32_{f16,bf16}", "u32 u32 f32 -> f32", "f32(float_dot2(as_T(0), a, b) + f64(c))"),
    Row("v_dot2c_f32_{f16,bf16} v_dot2acc_f32_{f16,bf16}", "u32 u32 -> f32",
        "f32(float_dot2(as_T(0), a, b) + f64(old))"),
    Row("v_dot2_f16_f16", "u32 u32 f16 -> f16", "f16(float_dot2(c, a, b) + f64(c))"),
    Row("v_dot2_bf16_bf16", "u32 u32 bf16 -> bf16", "bf16(f32(float_dot2(c, a, b) + f64(f32(c))))"),
    # Least and greatest.
    Row(f"v_min_{_ALL}", "T", "lesser(a, b, ieee)"),
    Row(f"v_max_{_ALL}", "T", "greater(a, b, ieee)"),
    Row(f"v_min3_{_NARROW}", "T", "lesser(lesser(a, b, ieee), c, ieee)"),
    Row(f"v_max3_{_NARROW}", "T", "greater(greater(a, b, ieee), c, ieee)"),
    Row(f"v_minmax_{_NARROW}", "T", "greater(lesser(a, b, ieee), c, ieee)"),
    Row(f"v_maxmin_{_NARROW}", "T", "lesser(greater(a, b, ieee), c, ieee)"),
    Row(f"v_med3_{_NARROW}", "T",
        "lesser(lesser(a, b, ieee), c, ieee) if any_nan(a, b, c) else median(a, b, c)"),
    Row(f"v_min_num_{_ALL} s_min_num_{_NARROW}", "T", "min(a, b)"),
    Row(f"v_max_num_{_ALL} s_max_num_{_NARROW}", "T", "max(a, b)"),
    Row(f"v_min3_num_{_NARROW}", "T", "min(min(a, b), c)"),
    Row(f"v_max3_num_{_NARROW}", "T", "max(max(a, b), c)"),
    Row(f"v_minmax_num_{_NARROW}", "T", "max(min(a, b), c)"),
    Row(f"v_maxmin_num_{_NARROW}", "T", "min(max(a, b), c)"),
    Row(f"v_med3_num_{_NARROW}", "T", "min(min(a, b), c) if any_nan(a, b, c) else median(a, b, c)"),
    Row(f"v_minimum_{_ALL} s_minimum_{_NARROW}", "T", "minimum(a, b)"),
    Row(f"v_maximum_{_ALL} s_maximum_{_NARROW}", "T", "maximum(a, b)"),
    Row(f"v_minimum3_{_NARROW}", "T", "minimum(minimum(a, b), c)"),
    Row(f"v_maximum3_{_NARROW}", "T", "maximum(maximum(a, b), c)"),
    Row(f"v_minimummaximum_{_NARROW}", "T", "maximum(minimum(a, b), c)"),
    Row(f"v_maximumminimum_{_NARROW}", "T", "minimum(maximum(a, b), c)"),
    # Rounding, and the parts of a number.
    *(
        Row(f"v_{name}_{_ALL} s_{name}_{_NARROW}", "T", f"{name.replace('rndne', 'rint')}(a)")
        for name in ("floor", "ceil", "trunc", "rndne")
    ),
    Row(f"v_fract_{_ALL}", "T", "rest = a - floor(a); as_T(bits(T(1)) - 1) if rest == 1 else rest"),
    Row("v_ldexp_f16", "f16 i16 -> f16", "ldexp(a, b)"),
    Row("v_ldexp_{f32,f64}", "T i32 -> T", "ldexp(a, b)"),
    Row(f"v_frexp_mant_{_ALL}", "T", "mantissa(a)"),
    Row("v_frexp_exp_i16_f16", "f16 -> i16", "i16(exponent(a))"),
    Row("v_frexp_exp_i32_{f32,f64}", "T -> i32", "exponent(a)"),
    # Transcendentals.
    *(
        Row(f"v_{name}_f16", "f16", f"x = f64(a); f16({formula})")
        for name, formula in _TRANSCENDENTAL.items()
    ),
    *(
        Row(f"v_{name}_f32 v_s_{name}_f32" + (" v_rcp_iflag_f32" if name == "rcp" else ""), "f32",
            f"x = f64(flushed(a)); flushed(f32({formula}))")
        for name, formula in _TRANSCENDENTAL.items()
    ),
    *(Row(f"v_{name}_f64", "f64", f"x = a; {_TRANSCENDENTAL[name]}")
        for name in ("rcp", "rsq", "sqrt")),
    Row(f"v_sin_{_NARROW}", "T", "T(sine(in_turns(a)))"),
    Row(f"v_cos_{_NARROW}", "T", "T(sine(0.25 - abs(in_turns(a))))"),
    # Division.
    *_division("f32", 64, 96),
    *_division("f64", 128, 768),
    Row(f"v_div_fixup_{_ALL} v_div_fixup_legacy_{{f16}}", "T",
        "negative = is_negative(b) ^ is_negative(c); b_inf = abs(b) == inf; c_inf = abs(c) == inf;"
        "lost = biased(c) - biased(b) < -bias(b) - fraction_bits(b);"
        "size = inf if (b == 0) | c_inf else 0 if b_inf | (c == 0) | lost else inf if a != "
        "a else a;"
        "quieted(c) if c != c else quieted(b) if b != b"
        " else -T(nan) if (b == 0) & (c == 0) | b_inf & c_inf else with_sign(size, negative)"),
    # Comparisons.
    *(Row(f"v_cmp_{name}_{_ALL}", "T T -> bool", test) for name, test in _COMPARISONS.items()),
    *(Row(f"s_cmp_{name}_{_NARROW}", "T", f"scc = {test}") for name, test in _COMPARISONS.items()),
    Row(f"v_cmp_f_{_ALL}", "T T -> bool", "0"),
    Row(f"v_cmp_t_{_ALL} v_cmp_tru_{_ALL}", "T T -> bool", "1"),
    # The first source is taken as bits, so that it is never flushed.
    *(
        Row(f"v_cmp_class_f{n}", f"u{n} u{min(n, 32)} -> bool",
            f"b >> class_of(as_f{n}(a)) & 1 != 0")
        for n in (16, 32, 64)
    ),
)
# fmt: on
