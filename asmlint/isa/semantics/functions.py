"""Functions that formulas share: each has its parameters, and a formula of its own."""

# fmt: off
FUNCTIONS = {
    # Bits.
    "ones": ("x n", "(like(x, 1) << n) - 1"),  # the low n bits of x's type
    "field": ("x at n", "x >> at & ones(x, n)"),
    "signed_field": ("x at n", "rest = width(x) - min(u32(n), width(x));"
                               "signed(x) >> at << rest >> rest"),
    "byte": ("x n", "u8(x >> 8 * n)"),
    "high_half": ("x", "u16(x >> 16)"),
    "halves": ("low high", "u32(bits(low)) | u32(bits(high)) << 16"),
    "joined": ("low high", "u64(low) | u64(high) << 32"),
    "amount": ("x n", "n & width(x) - 1"),  # of a shift
    "first_set": ("x", "u32(-1) if x == 0 else trailing_zeros(x)"),
    "first_from_top": ("x", "u32(-1) if x == 0 else leading_zeros(x)"),
    "first_unlike_sign": ("x", "first_from_top(bits(~x if x < 0 else x))"),
    # One byte of v_perm_b32's result.
    "picked": ("high low s", "part = u32(byte(high if s & 4 != 0 else low, s & 3));"
                             "top = signed(high if s & 2 != 0 else low) << 16 - 16 * (s & 1);"
                             "rest = bits(top >> 31) if s < 12 else -u32(s != 12);"
                             "part if s < 8 else rest & 255"),
    # A function of three bits, whose table has the entry for c in its lowest place.
    "entry": ("x table n", "-like(x, table >> n & 1)"),
    "by_c": ("c table n", "entry(c, table, n + 1) & c | entry(c, table, n) & ~c"),
    "by_bc": ("b c table n", "by_c(c, table, n + 2) & b | by_c(c, table, n) & ~b"),
    # Integers.
    "magnitude": ("x", "-x if x < 0 else x"),
    "distance": ("x y", "max(x, y) - min(x, y)"),
    "clipped": ("x low high", "min(max(x, low), high)"),
    "saturate": ("model x", "like(model, clipped(x, least(model), greatest(model)))"),
    "median": ("x y z", "max(min(x, y), min(max(x, y), z))"),
    "byte_gap": ("x y n", "u32(distance(byte(x, n), byte(y, n)))"),
    "byte_gaps": ("x y", "byte_gap(x, y, 0) + byte_gap(x, y, 1) + byte_gap(x, y, 2)"
                         "+ byte_gap(x, y, 3)"),
    "masked_gap": ("x y n", "0 if byte(y, n) == 0 else byte_gap(x, y, n)"),
    "byte_mean": ("x y up n", "sum = u32(byte(x, n)) + u32(byte(y, n)) + (up >> 8 * n & 1);"
                              "sum >> 1 << 8 * n"),
    # Dot products. Each factor is a field of n bits, signed if its flag is set.
    "factor": ("x sign at n", "i64(signed_field(x, at, n)) if sign else i64(field(x, at, n))"),
    "product": ("x xs y ys at n", "factor(x, xs, at, n) * factor(y, ys, at, n)"),
    "dot2": ("x xs y ys at n", "product(x, xs, y, ys, at, n) + product(x, xs, y, ys, at + n, n)"),
    "dot4": ("x xs y ys at n", "dot2(x, xs, y, ys, at, n) + dot2(x, xs, y, ys, at + 2 * n, n)"),
    "dot8": ("x xs y ys", "dot4(x, xs, y, ys, 0, 4) + dot4(x, xs, y, ys, 16, 4)"),
    "half_as": ("model x at", "f64(f32(as_like(model, u16(x >> at))))"),
    "float_dot2": ("model x y", "half_as(model, x, 0) * half_as(model, y, 0)"
                                "+ half_as(model, x, 16) * half_as(model, y, 16)"),
    # Floats.
    "unsigned_bits": ("x", "bits(x) & ones(bits(x), width(x) - 1)"),
    "abs": ("x", "as_like(x, unsigned_bits(x))"),
    "is_negative": ("x", "signed(x) < 0"),
    "with_sign": ("x negative", "-abs(x) if negative else abs(x)"),
    "biased": ("x", "i32(unsigned_bits(x) >> fraction_bits(x))"),  # the exponent's field
    "is_tiny": ("x", "biased(x) == 0"),  # zero or subnormal
    "flushed": ("x", "x * 0 if is_tiny(x) else x"),
    "is_signalling": ("x", "(x != x) & (bits(x) >> fraction_bits(x) - 1 & 1 == 0)"),
    "quieted": ("x", "as_like(x, bits(x) | 1 << fraction_bits(x) - 1)"),
    # Before gfx12, in IEEE mode, a signalling NaN is not passed over.
    "or_signal": ("result x y ieee", "quieted(x) if ieee & is_signalling(x)"
                                     " else quieted(y) if ieee & is_signalling(y) else result"),
    "lesser": ("x y ieee", "or_signal(min(x, y), x, y, ieee)"),
    "greater": ("x y ieee", "or_signal(max(x, y), x, y, ieee)"),
    "minimum": ("x y", "quieted(x) if x != x else quieted(y) if y != y else min(x, y)"),
    "maximum": ("x y", "quieted(x) if x != x else quieted(y) if y != y else max(x, y)"),
    "any_nan": ("x y z", "(x != x) | (y != y) | (z != z)"),
    # The bit of v_cmp_class for a value: 0 and 1 for NaNs, and then from -inf up to +inf.
    "class_of": ("x", "size = u32(x != 0) + u32(~is_tiny(x)) + u32(abs(x) == inf);"
                      "u32(~is_signalling(x)) if x != x else 5 - size if is_negative(x) "
                      "else 6 + size"),
    "unfused": ("x y z", "flushed(flushed(flushed(x) * flushed(y)) + flushed(z))"),
    "in_turns": ("x", "turns = f64(x); turns if abs(turns) < 1 else turns - trunc(turns)"),
    # Exact at the multiples of a quarter turn.
    "sine": ("t", "folded = 2 * t - rint(2 * t); odd = abs(rint(2 * t)) == 1;"
                  "t if t == 0 else sin((-folded if odd else folded) * (tau / 2)) + 0"),
    "towards_zero": ("x", "near = f16(x);"
                          "as_f16(bits(near) - 1) if abs(f32(near)) > abs(x) else near"),
    "unit_scaled": ("x low steps", "0 if x != x else rint(clipped(f64(x), low, 1) * steps)"),
    "scale_of": ("x", "biased(x) - 127"),  # block scales use only an f32's exponent
    "scaled_up": ("x s", "nan if biased(s) == 255 else ldexp(f32(x), scale_of(s))"),
    "scaled_down": ("x s", "nan if biased(s) == 255 else ldexp(f32(x), -scale_of(s))"),
    # Conversion to 8 bits. With MODE's FP16_OVFL, what is too large becomes the largest value.
    "narrowed": ("model x largest saturates", "limit = f32(as_like(model, largest));"
                 "like(model, clipped(x, -limit, limit) if saturates & (x == x) else x)"),
    "two_bytes": ("low high", "u16(bits(low)) | u16(bits(high)) << 8"),
}
# The functions that are printed by name, and what a reader is told of each. The rest are spelt out.
GLOSSES = {
    **dict.fromkeys(("abs", "median", "any_nan", "is_negative", "is_signalling"), ""),
    "signed_field": "the n bits of x from bit `at` up, with their sign extended",
    "byte": "byte n of x",
    "halves": "two 16-bit values in one register",
    "two_bytes": "two bytes in 16 bits",
    "joined": "two words as 64 bits",
    "first_set": "the number of the lowest set bit, or -1",
    "first_from_top": "the zeros above the highest set bit, or -1",
    "first_unlike_sign": "the bits above the first that is unlike the sign, or -1",
    "picked": "byte s of high:low; 8 to 11 give a sign, 12 gives 0, and more 0xff",
    "magnitude": "the absolute value of x",
    "distance": "the greater minus the lesser",
    "saturate": "x, held to the range of the type",
    "byte_gaps": "the sum of the distances between their bytes",
    "masked_gap": "the distance between their bytes n, or 0 if that of y is 0",
    "byte_mean": "the mean of their bytes n, in its place; that byte of `up` rounds it",
    "dot2": "the sum of two products of n-bit fields; xs and ys say which have a sign",
    "dot4": "the sum of four products of n-bit fields; xs and ys say which have a sign",
    "dot8": "the sum of eight products of 4-bit fields; xs and ys say which have a sign",
    "float_dot2": "x.l * y.l + x.h * y.h",
    "with_sign": "x with that sign",
    "biased": "the exponent's field",
    "is_tiny": "x is 0 or subnormal",
    "flushed": "x, or 0 if it is subnormal",
    "quieted": "the NaN x, made quiet",
    "lesser": "the minimum; a number wins over a NaN, unless that signals in IEEE mode",
    "greater": "the maximum; a number wins over a NaN, unless that signals in IEEE mode",
    "minimum": "a NaN wins over a number",
    "maximum": "a NaN wins over a number",
    "class_of": "0 and 1 for NaNs, then 2 to 9 from -inf up to +inf",
    "unfused": "x * y + z, rounded twice, with subnormals flushed",
    "in_turns": "x without its whole turns",
    "sine": "sin(2 * pi * t)",
    "towards_zero": "x as an f16, rounded towards 0",
    "unit_scaled": "x held between low and 1, times steps, rounded",
    "scaled_up": "x times 2 to the exponent of s",
    "scaled_down": "x divided by 2 to the exponent of s",
    "narrowed": "x as the type; under FP16_OVFL at most the value with the code `largest`",
}
# fmt: on
