"""Conversions to and from floats. From the CDNA3, CDNA4, RDNA3 and RDNA4 guides."""

from asmlint.isa.semantics.rows import Row
from asmlint.isa.subtargets import CDNA3

# The code of each 8-bit format's largest value.
_LARGEST = (("fp8", 0x7E, ()), ("bf8", 0x7B, ()), ("fp8", 0x7F, CDNA3), ("bf8", 0x7F, CDNA3))
# For each type that two results can have: the register that holds both, and how they go into it.
_PAIRS = {
    "f32": ("u64", "joined(bits(low), bits(high))"),
    "f16": ("u32", "halves(f16(low), f16(high))"),
    "bf16": ("u32", "halves(bf16(low), bf16(high))"),
}
# For each type of source: the signature, the two values and the scale.
_SCALED_SOURCES = {
    "f32": ("f32 f32 f32", "low = scaled_down(a, c); high = scaled_down(b, c)"),
    **{
        name: (
            "u32 f32",
            f"low = scaled_down(as_{name}(u16(a)), b); "
            f"high = scaled_down(as_{name}(high_half(a)), b)",
        )
        for name in ("f16", "bf16")
    },
}

# fmt: off
ROWS = (
    Row("v_cvt_f32_{i32,u32,f16,f64,bf16,fp8,bf8} s_cvt_f32_{i32,u32,f16}", "T -> f32", "f32(a)"),
    Row("v_cvt_f64_{i32,u32,f32}", "T -> f64", "f64(a)"),
    Row("v_cvt_f16_{i16,u16,f32} s_cvt_f16_{f32}", "T -> f16", "f16(a)"),
    Row("v_cvt_{i32,u32}_f32 s_cvt_{i32,u32}_f32", "f32 -> T", "T(a)"),
    Row("v_cvt_{i32,u32}_f64", "f64 -> T", "T(a)"),
    Row("v_cvt_{i16,u16}_f16", "f16 -> T", "T(a)"),
    Row("s_cvt_hi_f32_f16", "u32 -> f32", "f32(as_f16(high_half(a)))"),
    Row("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32", "f32 -> i32", "i32(floor(a))"),
    Row("v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32", "f32 -> i32", "i32(floor(f64(a) + 0.5))"),
    *(Row(f"v_cvt_f32_ubyte{n}", "u32 -> f32", f"f32(byte(a, {n}))") for n in range(4)),
    Row("v_cvt_off_f32_i4", "i32 -> f32", "f32(i4(a)) / 16"),
    Row("v_cvt_norm_i16_f16", "f16 -> i16", "i16(unit_scaled(a, -1, 32767))"),
    Row("v_cvt_norm_u16_f16", "f16 -> u16", "u16(unit_scaled(a, 0, 65535))"),
    # Two values into one register.
    Row("v_pack_b32_f16", "f16 f16 -> u32", "halves(a, b)"),
    Row("v_cvt_pk_{f16,bf16,i16,u16}_f32", "f32 f32 -> u32", "halves(T(a), T(b))"),
    Row("v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32 s_cvt_pk_rtz_f16_f32", "f32 f32 -> u32",
        "halves(towards_zero(a), towards_zero(b))"),
    Row("v_cvt_pknorm_i16_{f16,f32} v_cvt_pk_norm_i16_{f16,f32}", "T T -> u32",
        "halves(i16(unit_scaled(a, -1, 32767)), i16(unit_scaled(b, -1, 32767)))"),
    Row("v_cvt_pknorm_u16_{f16,f32} v_cvt_pk_norm_u16_{f16,f32}", "T T -> u32",
        "halves(u16(unit_scaled(a, 0, 65535)), u16(unit_scaled(b, 0, 65535)))"),
    Row("v_cvt_pk_u8_f32", "f32 u32 u32 -> u32",
        "at = 8 * (b & 3); c & ~(u32(255) << at) | u32(u8(a)) << at"),
    # The 8-bit and 4-bit formats. The scale is the exponent of an f32.
    Row("v_cvt_pk_f32_{fp8,bf8}", "u16 -> u64",
        "low = f32(as_T(u8(a))); high = f32(as_T(byte(a, 1)));" + _PAIRS["f32"][1]),
    *(
        Row(f"v_cvt_pk_{{{name}}}_f32", "f32 f32 -> u16",
            f"two_bytes(narrowed(as_T(0), a, {largest}, saturates),"
            f" narrowed(as_T(0), b, {largest}, saturates))", targets)
        for name, largest, targets in _LARGEST
    ),
    Row("v_cvt_scalef32_f32_{fp8,bf8}", "T f32 -> f32", "scaled_up(a, b)"),
    *(
        Row(f"v_cvt_scalef32_pk_{name}_{{fp8,bf8}}", f"u16 f32 -> {both}",
            f"low = scaled_up(as_T(u8(a)), b); high = scaled_up(as_T(byte(a, 1)), b); {placed}")
        for name, (both, placed) in _PAIRS.items()
    ),
    *(
        Row(f"v_cvt_scalef32_pk_{name}_fp4", f"u8 f32 -> {both}",
            f"low = scaled_up(as_fp4(u4(a)), b); high = scaled_up(as_fp4(u4(a >> 4)), b); {placed}")
        for name, (both, placed) in _PAIRS.items()
    ),
    *(
        Row(f"v_cvt_scalef32_pk_{{{small}}}_{name}", f"{sources} -> u16",
            f"{values}; two_bytes(narrowed(as_T(0), low, {largest}, saturates),"
            f" narrowed(as_T(0), high, {largest}, saturates))")
        for small, largest, _ in _LARGEST[:2]
        for name, (sources, values) in _SCALED_SOURCES.items()
    ),
    *(
        Row(f"v_cvt_scalef32_pk_fp4_{name}", f"{sources} -> u8",
            f"{values}; u8(bits(fp4(low))) | u8(bits(fp4(high))) << 4")
        for name, (sources, values) in _SCALED_SOURCES.items()
    ),
)
# fmt: on
