"""Matrix instructions: places as AMD's matrix calculator prints them, and whole products."""

from itertools import product

import numpy as np
import pytest
from launches import after
from references import code_of

from asmlint.isa import instructions
from asmlint.isa.semantics.matrix import FORMATS, shape_of
from asmlint.isa.semantics.types import TYPES
from asmlint.isa.subtargets import SUBTARGETS

WAIT = {"gfx1200": "s_wait_loadcnt 0"}


def form_and_shape(target, wave_size, opcode):
    form = instructions.forms(target, opcode)[0]
    widths = [max(slot.widths) if wave_size == 32 else min(slot.widths) for slot in form.slots]
    return widths, shape_of(opcode, SUBTARGETS[target].in_waves_of(wave_size), widths[0])


@pytest.mark.parametrize(
    ("target", "wave_size", "opcode", "a", "in_a", "d", "in_d"),
    [
        ("gfx942", 64, "v_mfma_f32_32x32x8_f16", (0, 3, 6), (35, 2), (0, 13, 7), (39, 5)),
        ("gfx942", 64, "v_mfma_f32_16x16x4_4b_f16", (2, 3, 1), (35, 1), (2, 9, 1), (33, 9)),
        ("gfx942", 64, "v_mfma_f32_4x4x4_16b_f16", (5, 3, 2), (23, 2), (5, 2, 1), (21, 2)),
        ("gfx942", 64, "v_mfma_f64_16x16x4_f64", (0, 3, 2), (35, 0), (0, 6, 1), (33, 1)),
        ("gfx1100", 32, "v_wmma_f32_16x16x16_f16", (0, 3, 6), (3, 6), (0, 5, 2), (18, 2)),
        ("gfx1200", 32, "v_wmma_f32_16x16x16_f16", (0, 3, 13), (19, 5), (0, 13, 2), (18, 5)),
        ("gfx1200", 64, "v_wmma_f32_16x16x16_f16", (0, 3, 9), (35, 1), (0, 5, 2), (34, 1)),
    ],
)
def test_places(target, wave_size, opcode, a, in_a, d, in_d):
    shape = form_and_shape(target, wave_size, opcode)[1]
    assert (shape.factor_place(shape.a, *a), shape.result_place(*d)) == (in_a, in_d)


def code(number, type_):
    if type_.kind == "float":
        return np.array(number, f"f{type_.bits // 8}").view(f"u{type_.bits // 8}").item()
    if type_.name in ("fp6", "bf6"):
        return {0: 0, 1: type_.bias, 2: type_.bias + 1}[abs(number)] << type_.fraction_bits | 32 * (
            number < 0
        )
    return number % 2**type_.bits if type_.is_integer else code_of(number, type_.name)


def registers(places, bits, lanes):
    """Pack (lane, item, code) into 32 words for each lane."""
    numbers = [0] * lanes
    for lane, item, value in places:
        numbers[lane] |= value << item * bits
    return np.frombuffer(b"".join(n.to_bytes(128, "little") for n in numbers), np.uint32).reshape(
        lanes, 32
    )


def multiply(target, shape, line, a, b, types, setup=""):
    """Run a line with A in v[32:], B in v[48:] and D in v[64:], and return D's words by lane."""
    lanes = shape.subtarget.wave_size
    factors = [
        registers(
            (
                (lane + 16 * copy, item, code(int(matrix[at]), type_))
                for at in np.ndindex(matrix.shape)
                for lane, item in [shape.factor_place(type_, *at)]
                for copy in range(shape.copies)
            ),
            type_.bits,
            lanes,
        )
        for matrix, type_ in zip((a, b), types, strict=True)
    ]
    loads = (
        f"global_load_dwordx4 v[{first + at}:{first + at + 3}], v1, {base} offset:{4 * at}\n"
        for first, base in ((32, "s[4:5]"), (48, "s[6:7]"))
        for at in (0, 4)
    )
    zeros = "".join(f"v_mov_b32 v{n}, 0\n" for n in range(64, 96))
    body = (
        f"v_lshlrev_b32 v1, 7, v0\n"
        f"{''.join(loads)}{WAIT.get(target, 's_waitcnt vmcnt(0)')}\n{zeros}{setup}{line}\n{line}"
    )
    return np.array(
        after(body, "v[64:95]", *factors, target=target, size=lanes, wave_size=lanes)
    ).T.tolist()


def expected(shape, d):
    spacing = 32 if shape.copies > 1 else shape.result.bits
    places = (
        (*shape.result_place(*at), code(int(d[at]), shape.result)) for at in np.ndindex(d.shape)
    )
    return registers(places, spacing, shape.subtarget.wave_size).tolist()


def span(first, count):
    return f"v[{first}:{first + count - 1}]" if count > 1 else f"v{first}"


DENSE = [
    (target, wave_size, name)
    for target in ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200")
    for wave_size in SUBTARGETS[target].wave_sizes
    for name in instructions.mnemonics(target)
    if name.startswith(("v_mfma_", "v_wmma_")) and "scale" not in name and "f8f6f4" not in name
    if instructions.forms(target, name)[0].opcode == name
]


@pytest.mark.parametrize(("target", "wave_size", "opcode"), DENSE)
def test_every_dense_product(target, wave_size, opcode):
    forms = instructions.forms(target, opcode)
    widths = [
        (max if wave_size == 32 else min)(w for f in forms for w in f.slots[n].widths)
        for n in range(3)
    ]
    shape = shape_of(opcode, SUBTARGETS[target].in_waves_of(wave_size), widths[0])
    a, b = np.random.default_rng(0).integers(-2, 3, (2, shape.blocks, shape.size, shape.depth))
    d = span(64, widths[0])
    line = (
        f"{opcode} {d}, {span(32, widths[1])}, {span(48, widths[2])}, {d}"
        + " neg_lo:[1,1,0]" * ("iu" in opcode)
    )
    found = multiply(target, shape, line, a, b, (shape.a, shape.b))
    assert found == expected(shape, 2 * a @ b.swapaxes(1, 2))


@pytest.mark.parametrize(
    ("size", "formats"), list(product((16, 32), [(0, 4), (1, 2), (3, 0), (4, 4)]))
)
def test_scaled_products_of_mixed_formats(size, formats):
    opcode = f"v_mfma_scale_f32_{size}x{size}x{2048 // size}_f8f6f4"
    shape, types = (
        shape_of(opcode, SUBTARGETS["gfx950"], size**2 // 64),
        [TYPES[FORMATS[n]] for n in formats],
    )
    a, b = np.random.default_rng(0).integers(-2, 3, (2, 1, size, shape.depth))
    # A's scale is byte 1 of v8, 2 to the power of the block of K. B's is 2.
    setup = f"v_lshrrev_b32 v8, {size.bit_length() - 1}, v0\nv_add_lshl_u32 v8, v8, 63, 8\n"
    setup += "v_add_u32 v8, 0x4000, v8\nv_mov_b32 v9, 128\n"
    d, factors = span(64, size**2 // 64), f"{span(32, types[0].bits)}, {span(48, types[1].bits)}"
    line = (
        f"{opcode} {d}, {factors}, {d}, v8, v9 op_sel:[1,0,0] op_sel_hi:[0,0,0] "
        f"cbsz:{formats[0]} blgp:{formats[1]}"
    )
    scaled = a * 2 ** (np.arange(shape.depth) // 32)
    assert multiply("gfx950", shape, line, a, b, types, setup) == expected(
        shape, 4 * scaled @ b.swapaxes(1, 2)
    )


def test_broadcasts():
    shape = shape_of("v_mfma_f32_16x16x1_4b_f32", SUBTARGETS["gfx942"], 16)
    a, b = np.random.default_rng(0).integers(-9, 9, (2, 4, 16, 1))
    line = "v_mfma_f32_16x16x1_4b_f32 v[64:79], v32, v48, v[64:79] cbsz:1 abid:1 blgp:3"
    found = multiply("gfx942", shape, line, a, b, (shape.a, shape.b))
    assert found == expected(shape, 2 * a[[1, 1, 3, 3]] @ b[[1, 2, 3, 0]].swapaxes(1, 2))
