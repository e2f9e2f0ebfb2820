"""The float opcodes and the conversions."""

import math
import operator
import struct
from fractions import Fraction
from math import copysign, inf, isfinite, isinf, isnan, nan

import numpy as np

from references.integers import INT, RELATIONS, limited, packed, parts, reference, signed


def rounded(number, n):
    """Round a fraction or a float to n bits, by comparing the nearest candidates exactly."""
    if isinstance(number, float) and (n == 64 or not isfinite(number) or not number):
        return number
    kind, number = np.dtype(f"f{n // 8}").type, Fraction(number)
    top = np.finfo(kind).max
    if abs(number) >= (3 * Fraction(float(top)) - Fraction(float(np.nextafter(top, kind(0))))) / 2:
        return inf if number > 0 else -inf
    guess = kind(max(-float(top), min(number, float(top))))
    near = (one for one in (guess, np.nextafter(guess, top), np.nextafter(guess, -top)))
    return float(min(near, key=lambda v: (abs(Fraction(float(v)) - number), v.tobytes()[0] % 2)))


def fused(a, b, c, scale=1):
    if not (isfinite(a) and isfinite(b)):
        return a * b + c
    return (Fraction(a) * Fraction(b) + Fraction(c)) * scale or a * b + c if isfinite(c) else c


def flushed(number, n):
    tiny = float(np.finfo(f"f{n // 8}").tiny)
    return copysign(0, number) if abs(number) < tiny else number


def unfused(n, a, b, c):
    return flushed(
        rounded(flushed(rounded(flushed(a, n) * flushed(b, n), n), n) + flushed(c, n), n), n
    )


def ordered(name, *numbers, nan_wins=False):
    kept = [one for one in numbers if not isnan(one)]
    if not kept or (nan_wins and len(kept) < len(numbers)):
        return nan
    kept.sort(key=lambda one: (one, copysign(1, one)))
    return kept[{"min": 0, "max": -1, "med": int(len(kept) == 3)}[name]]


def compared(name, a, b):
    if name in ("f", "t", "tru", "o", "u"):
        return {"f": False, "o": a == a and b == b, "u": a != a or b != b}.get(name, True)
    if name[0] == "n" and name != "ne":
        return not compared(name[1:], a, b)
    return a < b or a > b if name == "lg" else RELATIONS[name](a, b)


FORMATS = {  # exponent bits, fraction bits, bias, and the largest value
    "f16": (5, 10, 15, 65504),
    "bf16": (8, 7, 127, 2.0**128 - 2.0**120),
    "fp8": (4, 3, 7, 448),
    "bf8": (5, 2, 15, 57344),
    "fp4": (2, 1, 1, 6),
    "fp8_fnuz": (4, 3, 8, 240),
    "bf8_fnuz": (5, 2, 16, 57344),
}


def value_of(code, name):
    e, f, bias, largest = FORMATS[name]
    code %= 2 ** (1 + e + f)
    sign, exponent, fraction = code >> e + f, code >> f & 2**e - 1, code % 2**f
    size = (fraction / 2**f + (exponent > 0)) * 2.0 ** (max(exponent, 1) - bias)
    if "fnuz" in name and sign and not size:
        return nan
    return (-1) ** sign * (size if size <= largest else nan if fraction or name == "fp8" else inf)


def code_of(number, name, saturates=False):
    """Return the nearest code, or None for what becomes a NaN."""
    e, f, bias, largest = FORMATS[name]
    if isnan(number):
        return None
    size = min(abs(number), largest if saturates or name == "fp4" else 4 * largest)
    exponent = max(math.frexp(size)[1] - 1, 1 - bias) if size else 1 - bias
    steps = round(size / 2.0 ** (exponent - f))
    code = steps + (exponent + bias - 1) * 2**f
    if steps * 2.0 ** (exponent - f) > largest:
        if "fnuz" in name or name == "fp8":
            return None
        code = (2**e - 1) * 2**f
    return code + (copysign(1, number) < 0 and bool(code or "fnuz" not in name)) * 2 ** (e + f)


def small(x, name):
    return f"{name}_fnuz" if x.target == "gfx942" and name in ("fp8", "bf8") else name


def two_floats(name, *values):
    if any(map(isnan, values)):
        return None
    if name == "f32":
        return packed(
            32, *struct.unpack("<2I", struct.pack("<2f", *(rounded(v, 32) for v in values)))
        )
    return packed(16, *(code_of(rounded(v, 32), name) for v in values))


def scale(number):
    return (
        2.0 ** (max(math.frexp(number)[1], -126) - 1 if number else -127)
        if isfinite(number)
        else nan
    )


def widened(x, scales, result, name):
    values = (value_of(x.a >> at, small(x, name)) for at in (0, int(name[-1])))
    return two_floats(result, *(v * (scale(x.b) if scales else 1) for v in values))


def narrowed(x, scales, name, source):
    values = (x.a, x.b) if source == "f32" else (value_of(half, source) for half in parts(x.a, 16))
    by = scale(x.c if source == "f32" else x.b) if scales else 1
    codes = (code_of(rounded(v / by, 32), small(x, name), x.saturates) for v in values)
    return packed(int(name[-1]), *codes)


def float_dot(x, kind, name, addend):
    pairs = zip(parts(x.a, 16), parts(x.b, 16), strict=True)
    total = sum(value_of(p, name) * value_of(q, name) for p, q in pairs)
    if kind == "bf16":
        return code_of(rounded(total + value_of(addend, kind), 32), kind)
    return total + addend


def transcendental(x, name):
    a = flushed(x.a, 32) if x.n == 32 else x.a
    with np.errstate(all="ignore"):
        a = np.float64(a)
        result = {
            "rcp": 1 / a,
            "rsq": 1 / np.sqrt(a),
            "sqrt": np.sqrt(a),
            "exp": np.exp2(a),
            "log": np.log2(a),
        }[name]
    return flushed(rounded(float(result), 32), 32) if x.n == 32 else float(result)


def turns(x, name):
    if not isfinite(x.a):
        return nan
    if x.a % 0.25:
        return getattr(math, name)(math.tau * math.fmod(x.a, 1))
    return (
        (0.0, 1.0, 0.0, -1.0)[int(x.a % 1 * 4 + (name == "cos")) % 4]
        if x.a or name == "cos"
        else x.a
    )


def class_bit(code, n):
    value = float(np.array(code, f"u{n // 8}").view(f"f{n // 8}"))
    if isnan(value):
        return code >> np.finfo(f"f{n // 8}").nmant - 1 & 1
    size = 3 if isinf(value) else 2 if flushed(value, n) else 1 if value else 0
    return 6 + size if copysign(1, value) > 0 else 5 - size


def fixed_up(x):
    if isfinite(x.b) and isfinite(x.c) and x.b and x.c:
        is_ordinary = abs(x.c / x.b) > 2.0**-8 and not isnan(x.a)
        return copysign(x.a, x.c / x.b) if is_ordinary else None
    with np.errstate(all="ignore"):
        return float(np.float64(x.c) / np.float64(x.b))


def scaled_quotient(x):
    step = Fraction(2) ** (2 * x.n if abs(x.c) >= 2 else -2 * x.n)
    result = fused(x.a, x.b, x.c, step if x.vcc else 1)
    is_exact = not x.vcc or (
        2.0**-100 < abs(result) < 2.0**100 and 2.0**-100 < abs(result / step) < 2.0**100
    )
    return result if is_exact else None


def scaled_for_division(x):
    step, far = (64, 96) if x.n == 32 else (128, 768)
    limits, a, b, c = np.finfo(f"f{x.n // 8}"), x.a, x.b, x.c
    if not (all(map(isfinite, (a, b, c))) and b and c):
        return None
    b_exponent, c_exponent = (max(math.frexp(one)[1] - limits.minexp, 0) for one in (b, c))
    is_big, apart = abs(b) * float(limits.tiny) > 1, c_exponent - b_exponent
    if apart >= far:
        power = step * (a == b)
    elif not b_exponent:
        power = step
    elif apart <= -far:
        power = -step * (a == b) if is_big else step * (a == c)
    else:
        power = -step if is_big else step * (c_exponent <= limits.nmant + 1)
    return {"d": Fraction(a) * Fraction(2) ** power or a, "carry": abs(apart) >= far}


def towards_zero(number):
    code = code_of(number, "f16")
    return code and code - (abs(value_of(code, "f16")) > abs(number))


def unit(number, kind):
    low, steps = (-1, 32767) if kind == "i16" else (0, 65535)
    return 0 if isnan(number) else round(max(low, min(number, 1)) * steps)


def whole(name, number):
    function = {"rndne": round}.get(name) or getattr(math, name)
    return copysign(function(number), number) if isfinite(number) else number


FLOAT = r"f(?:16|32|64)"
reference(r"v_cmp_class_f(\d+)", lambda x, n: x.b >> class_bit(x.a, int(n)) & 1)
reference(
    r"[sv]_cmp(k?)_([a-z]+)_\w+",
    lambda x, k, name: dict.fromkeys(
        ("d", "scc"), compared(name, *((x.old, x.k) if k else (x.a, x.b)))
    ),
)
reference(
    rf"[sv]_(add|sub|mul)(rev)?_{FLOAT}",
    lambda x, name, rev: getattr(operator, name)(*((x.b, x.a) if rev else (x.a, x.b))),
)
reference(r"v_mul_(?:legacy|dx9_zero)_f32", lambda x: x.a * x.b if x.a and x.b else 0.0)
reference(r"v_fma_dx9_zero_f32", lambda x: fused(x.a, x.b, x.c) if x.a and x.b else x.c)
reference(r"v_fma_mix(?:lo|hi)_f16", lambda x: rounded(fused(x.a, x.b, x.c), 32))
reference(
    rf"[sv]_(fma|mad|ma)(c|mk|ak)?_(?:legacy_|mix_)?{FLOAT}",
    lambda x, name, form: (fused if name == "fma" else lambda *three: unfused(x.n, *three))(
        x.a, *{None: (x.b, x.c), "c": (x.b, x.old), "mk": (x.k, x.b), "ak": (x.b, x.k)}[form]
    ),
)
reference(
    r"v_dot2(c|acc)?_(b?f\d+)_(b?f16)",
    lambda x, adds_old, kind, name: float_dot(x, kind, name, x.old if adds_old else x.c),
)
reference(
    rf"[sv]_(min|max|med)(imum)?(3?)(?:_num)?_{FLOAT}",
    lambda x, name, strict, three: ordered(
        name, *(x.a, x.b, x.c)[: 2 + len(three)], nan_wins=strict
    ),
)
reference(
    rf"v_(min|max)(?:imum)?(min|max)(imum)?(?:_num)?_{FLOAT}",
    lambda x, one, two, strict: ordered(
        two, ordered(one, x.a, x.b, nan_wins=strict), x.c, nan_wins=strict
    ),
)
reference(rf"[sv]_(floor|ceil|trunc|rndne)_{FLOAT}", lambda x, name: whole(name, x.a))
reference(
    rf"v_fract_{FLOAT}",
    lambda x: (
        min(Fraction(x.a) % 1, 1 - Fraction(float(np.finfo(f"f{x.n // 8}").epsneg)))
        if isfinite(x.a)
        else nan
    ),
)
reference(
    rf"v_ldexp_{FLOAT}",
    lambda x: (
        Fraction(x.a) * Fraction(2) ** max(-3000, min(x.b, 3000)) if isfinite(x.a) and x.a else x.a
    ),
)
reference(r"v_frexp_(mant|exp)_\w+", lambda x, part: math.frexp(x.a)[part == "exp"])
reference(rf"v_(?:s_)?(rcp|rsq|sqrt|exp|log)_(?:iflag_)?{FLOAT}", transcendental)
reference(rf"v_(sin|cos)_{FLOAT}", turns)
reference(r"v_div_scale_\w+", scaled_for_division)
reference(r"v_div_fixup_\w+", fixed_up)
reference(r"v_div_fmas_\w+", scaled_quotient)
reference(r"[sv]_cvt_f32_(bf16|fp8|bf8)", lambda x, name: value_of(x.a, small(x, name)))
reference(rf"[sv]_cvt_{FLOAT}_[iuf]\d+", lambda x: x.a)
reference(rf"[sv]_cvt_{INT}_{FLOAT}", lambda x, kind: limited(x.a, kind))
reference(r"s_cvt_hi_f32_f16", lambda x: value_of(x.a >> 16, "f16"))
reference(
    r"v_cvt_(flr|floor|rpi|nearest)_i32_f32",
    lambda x, how: limited(whole("floor", x.a + 0.5 * (how[0] != "f")), "i32"),
)
reference(r"v_cvt_f32_ubyte(\d)", lambda x, n: parts(x.a, 8)[int(n)])
reference(r"v_cvt_off_f32_i4", lambda x: signed(x.a, 4) * 0.0625)
reference(r"v_cvt_norm_([iu]16)_f16", lambda x, kind: unit(x.a, kind))
reference(
    r"v_cvt_pk_?norm_([iu]16)_\w+", lambda x, kind: packed(16, unit(x.a, kind), unit(x.b, kind))
)
reference(
    r"v_pack_b32_f16|v_cvt_pk_(b?f16)_f32", lambda x, name: two_floats(name or "f16", x.a, x.b)
)
reference(r"[sv]_cvt_pk_?rtz_f16_f32", lambda x: packed(16, towards_zero(x.a), towards_zero(x.b)))
reference(
    r"v_cvt_pk_u8_f32",
    lambda x: packed(
        8, *(limited(x.a, "u8") if at == x.b % 4 else old for at, old in enumerate(parts(x.c, 8)))
    ),
)
reference(r"v_cvt_scalef32_f32_(\w+)", lambda x, name: value_of(x.a, name) * scale(x.b))
reference(r"v_cvt_(scalef32_)?pk_(b?f16|f32)_(fp8|bf8|fp4)", widened)
reference(r"v_cvt_(scalef32_)?pk_(fp8|bf8|fp4)_(\w+)", narrowed)
