"""The integer opcodes, and the list that all references go in."""

import operator
import re
from functools import reduce

RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
LOGIC = {
    "and": (0, 0, 0, 1),
    "or": (0, 1, 1, 1),
    "xor": (0, 1, 1, 0),
    "andn2": (0, 0, 1, 0),
    "andn1": (0, 1, 0, 0),
    "orn2": (1, 0, 1, 1),
    "orn1": (1, 1, 0, 1),
    "nand": (1, 1, 1, 0),
    "nor": (1, 0, 0, 0),
    "xnor": (1, 0, 0, 1),
}
REFERENCES = []


def reference(pattern, function):
    REFERENCES.append((re.compile(pattern), function))


def reference_for(opcode):
    for pattern, function in REFERENCES:
        if found := pattern.fullmatch(opcode):
            return lambda x: function(x, *found.groups())
    raise LookupError(f"{opcode} has no reference")


def bits(number, n):
    return format(number % 2**n, f"0{n}b")


def signed(number, n):
    return (number + 2 ** (n - 1)) % 2**n - 2 ** (n - 1)


def parts(number, width, is_signed=False):
    found = [number >> at & 2**width - 1 for at in range(0, 32, width)]
    return [signed(one, width) for one in found] if is_signed else found


def packed(width, *numbers):
    if None in numbers:
        return None
    return sum(int(number) % 2**width << width * at for at, number in enumerate(numbers))


def limited(number, kind):
    n = int(kind[1:])
    low = -(2 ** (n - 1)) * (kind[0] == "i")
    return 0 if number != number else int(max(low, min(number, low + 2**n - 1)))


def nonzero(x, d):
    return {"d": d, "scc": d % 2**x.n != 0}


def exact(number, kind, flag=None):
    """A sum with its saturated form, and a flag that says whether it did not fit."""
    results = {"d": number, "clamped": limited(number, kind)}
    return results | ({flag: limited(number, kind) != number} if flag else {})


def by_table(table, n, *inputs):
    columns = zip(*(bits(one, n) for one in inputs), strict=True)
    return int("".join(str(int(table[int("".join(column), 2)])) for column in columns), 2)


def extracted(number, n, at, width, is_signed):
    value = (signed(number, n) if is_signed else number % 2**n) >> at % n
    width = min(width, n)
    return 0 if not width else signed(value, width) if is_signed else value % 2**width


def permuted(x):
    source = packed(32, x.b, x.a).to_bytes(8, "little")
    choices = [*source, *(255 * (source[at] > 127) for at in (1, 3, 5, 7)), 0]
    return packed(8, *(choices[s] if s < 13 else 255 for s in parts(x.c, 8)))


def dot(x, count, adds_old, result, kind):
    signs = (x.a_signed, x.b_signed) if kind == "iu" else (kind == "i",) * 2
    factors = (parts(v, 32 // int(count), s) for v, s in zip((x.a, x.b), signs, strict=True))
    return exact(sum(map(operator.mul, *factors)) + (x.old if adds_old else x.c), result)


def gaps(x, width, masked=False):
    pairs = zip(parts(x.a, width), parts(x.b, width), strict=True)
    return sum(abs(p - q) for p, q in pairs if q or not masked)


def narrow(number, kind):
    return signed(number, int(kind[1:])) if kind[0] == "i" else number % 2 ** int(kind[1:])


def extreme(name, *numbers):
    return {"min": min, "max": max, "med": lambda three: sorted(three)[1]}[name](numbers)


INT = r"([iu]\d+)"
reference(r"[sv]_(?:accvgpr_)?(?:mov|read|write)_b\d+|v_cvt_[iu]32_[iu]16", lambda x: x.a)
reference(r"s_movk_i32", lambda x: x.k)
reference(r"s_cmov(k?)_\w+", lambda x, k: (x.old, x.k if k else x.a)[x.scc])
reference(r"s_cselect_\w+", lambda x: (x.b, x.a)[x.scc])
reference(r"v_cndmask_\w+", lambda x: (x.a, x.b)[x.c])
reference(r"v_swap_\w+", lambda x: {"d": x.a, "swapped": x.old})
reference(
    r"[sv]_(add|sub|mul)_(?:nc_|lo_)?(?:u64|(?<=mul_)i32|(?<=lo_)\w+)",
    lambda x, name: getattr(operator, name)(x.a, x.b),
)
reference(
    rf"s_(add|sub)([cb]?)_{INT}",
    lambda x, name, c, kind: exact(
        getattr(operator, name)(x.a, x.b + x.scc * bool(c)), kind, "scc"
    ),
)
reference(r"s_addk_i32", lambda x: exact(x.old + x.k, "i32", "scc"))
reference(r"s_mulk_i32", lambda x: x.old * x.k)
reference(r"s_lshl(\d)_add_u32", lambda x, by: exact(x.a * 2 ** int(by) + x.b, "u32", "scc"))
reference(
    rf"v_(add|sub)([cb]?)(rev)?(?:_co)?_{INT}",
    lambda x, name, c, rev, kind: exact(
        getattr(operator, name)(x.b if rev else x.a, (x.a if rev else x.b) + (x.c if c else 0)),
        kind,
        "carry",
    ),
)
reference(r"[sv]_mul_hi_[iu]32", lambda x: x.a * x.b // 2**32)
reference(
    r"v_mul_(hi_)?[iu]32_([iu]24)",
    lambda x, high, kind: narrow(x.a, kind) * narrow(x.b, kind) >> 32 * bool(high),
)
reference(r"v_mad_i64_i32", lambda x: {"d": (d := x.a * x.b + x.c), "carry": d >> 64 & 1})
reference(
    r"v_mad_(?:nc_)?([iu]\d\d)_([iu]\d\d)",
    lambda x, result, kind: exact(narrow(x.a, kind) * narrow(x.b, kind) + x.c, result, "carry"),
)
reference(rf"v_mad_(?:legacy_)?{INT}", lambda x, kind: exact(x.a * x.b + x.c, kind))
reference(r"s_abs_i32", lambda x: nonzero(x, abs(x.a)))
reference(r"s_absdiff_i32", lambda x: nonzero(x, abs(signed(x.a - x.b, 32))))
reference(r"s_min_[iu]32", lambda x: {"d": min(x.a, x.b), "scc": x.a < x.b})
reference(
    r"s_max_[iu]32",
    lambda x: {"d": max(x.a, x.b), "scc": x.a > x.b or (x.a == x.b and x.target == "gfx950")},
)
reference(r"v_(min|max)_[iu]\d+", lambda x, name: extreme(name, x.a, x.b))
reference(r"v_(min|max|med)3_[iu]\d+", lambda x, name: extreme(name, x.a, x.b, x.c))
reference(
    r"v_(min|max)(min|max)_[iu]32", lambda x, one, two: extreme(two, extreme(one, x.a, x.b), x.c)
)
reference(
    rf"v_add_(min|max)_{INT}", lambda x, name, kind: extreme(name, limited(x.a + x.b, kind), x.c)
)
reference(
    rf"[sv]_({'|'.join(LOGIC)})_b\d+",
    lambda x, name: nonzero(x, by_table(LOGIC[name], x.n, x.a, x.b)),
)
reference(
    r"s_(\w+)_(save|wr)exec_b\d+",
    lambda x, name, how: {
        "exec": (new := by_table(LOGIC[name], x.n, x.a, x.exec)),
        "d": new if how == "wr" else x.exec,
        "scc": new != 0,
    },
)
reference(r"[sv]_not_b\d+", lambda x: nonzero(x, -1 - x.a))
reference(
    r"v_(or|xor|add)3_\w+",
    lambda x, name: reduce(getattr(operator, f"__{name}__"), (x.a, x.b, x.c)),
)
reference(r"v_and_or_b32", lambda x: by_table("01010111", 32, x.a, x.b, x.c))
reference(r"v_bfi_b32", lambda x: by_table("01010011", 32, x.a, x.b, x.c))
reference(
    r"v_bitop([23])_b\d+",
    lambda x, n: by_table(bits(x.table, 8)[::-1], x.n, x.a, x.b, x.c * (n == "3")),
)
reference(r"v_xad_u32", lambda x: x.c + (x.a ^ x.b))
reference(r"s_lshl_b\d+", lambda x: nonzero(x, x.a * 2 ** (x.b % x.n)))
reference(r"s_[la]shr_\w+", lambda x: nonzero(x, x.a // 2 ** (x.b % x.n)))
reference(r"v_lshlrev_\w+", lambda x: x.b * 2 ** (x.a % x.n))
reference(r"v_[la]shrrev_\w+", lambda x: x.b // 2 ** (x.a % x.n))
reference(r"v_lshl_add_u\d+", lambda x: x.a * 2 ** (x.b % (32 if x.n == 32 else 8)) + x.c)
reference(r"v_add_lshl_u32", lambda x: (x.a + x.b) * 2 ** (x.c % 32))
reference(r"v_lshl_or_b32", lambda x: x.c | x.a * 2 ** (x.b % 32))
reference(
    r"s_bfe_([iu])\d+",
    lambda x, kind: nonzero(x, extracted(x.a, x.n, x.b, x.b // 2**16 % 128, kind == "i")),
)
reference(r"v_bfe_([iu])32", lambda x, kind: extracted(x.a, 32, x.b, x.c % 32, kind == "i"))
reference(r"[sv]_bfm_b\d+", lambda x: int("0" + "1" * (x.a % x.n) + "0" * (x.b % x.n), 2))
reference(r"s_brev_b\d+|v_bfrev_b32", lambda x: int(bits(x.a, x.n)[::-1], 2))
reference(r"s_sext_i32_(i\d+)", lambda x, kind: narrow(x.a, kind))
reference(r"s_bcnt(\d)_i32_b(\d+)", lambda x, bit, n: nonzero(x, bits(x.a, int(n)).count(bit)))
reference(r"v_bcnt_u32_b32", lambda x: bits(x.a, 32).count("1") + x.b)
reference(
    r"(?:s_ff(\d)_i32|v_ffbl)_b(\d+)", lambda x, bit, n: bits(x.a, int(n))[::-1].find(bit or "1")
)
reference(r"(?:s_flbit_i32_b|v_ffbh_u)(\d+)", lambda x, n: bits(x.a, int(n)).find("1"))
reference(
    r"[sv]_(?:flbit|cls|ffbh)_i32(_i64)?",
    lambda x, wide: bits(x.a, 64 if wide else 32).find("0" if x.a < 0 else "1"),
)
reference(
    r"s_bitset(\d)_b\d+",
    lambda x, bit: by_table(LOGIC["or" if bit == "1" else "andn2"], x.n, x.old, 2 ** (x.a % x.n)),
)
reference(
    r"s_bitcmp(\d)_b(\d+)", lambda x, bit, n: {"scc": bits(x.a, int(n))[::-1][x.b % int(n)] == bit}
)
reference(
    r"s_pack_(.)(.)_b32_b16",
    lambda x, p, q: packed(16, parts(x.a, 16)[p == "h"], parts(x.b, 16)[q == "h"]),
)
reference(r"s_wqm_b\d+", lambda x: nonzero(x, int(re.sub("[^0]", "f", f"{x.a:x}"), 16)))
reference(
    r"v_align(bit|byte)_b32",
    lambda x, unit: packed(32, x.b, x.a) >> x.c * (8 if unit == "byte" else 1) % 32,
)
reference(r"v_perm_b32", permuted)
reference(
    r"v_mbcnt_(lo|hi)_u32_b32",
    lambda x, half: x.b + bits(x.a << 32 * (half == "hi"), 64)[::-1][: x.lane].count("1"),
)
reference(r"v_dot(\d)(c?)_([iu]32)_([iu]+)\d+", dot)
reference(
    r"v_(m?)sad_(hi_)?u(\d+)",
    lambda x, masked, high, n: (gaps(x, int(n), masked) << 16 * bool(high)) + x.c,
)
reference(
    r"v_lerp_u8",
    lambda x: packed(
        8,
        *(
            (p + q + r % 2) // 2
            for p, q, r in zip(*(parts(v, 8) for v in (x.a, x.b, x.c)), strict=True)
        ),
    ),
)
reference(
    r"v_cvt_pk_([iu]16)_[iuf]32", lambda x, kind: packed(16, limited(x.a, kind), limited(x.b, kind))
)
reference(
    r"v_sat_pk_u8_i16", lambda x: packed(8, *(limited(half, "u8") for half in parts(x.a, 16, True)))
)
reference(
    r"v_ashr_pk_([iu]8)_i32",
    lambda x, kind: packed(8, *(limited(v >> x.c % 32, kind) for v in (x.a, x.b))),
)
