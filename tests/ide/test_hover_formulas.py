"""What a hover says that an instruction computes and costs."""

import re
from itertools import product

import pytest
from hovers import said

from asmlint.ide.hover.costs import about_cost
from asmlint.ide.hover.formulas.choosing import NOT_MODELLED, about_formula
from asmlint.ide.hover.formulas.matrix import about_layout
from asmlint.isa import instructions
from asmlint.isa.semantics.matrix import shape_of
from asmlint.isa.semantics.table import semantics_of
from asmlint.isa.subtargets import SUBTARGETS
from asmlint.program.decoding.decoder import decode_text

NEW = "\N{PRIME}"
GFX950 = {
    "v_lshl_add_u32 v0, v1, 34, s3": "v0 = (v1 << 2) + s3",
    "v_lshlrev_b32 v0, s1, v2": "v0 = v2 << (s1 & 31)",
    "v_subrev_u32 v0, v1, v2 clamp": "v0 = (v2 < v1) ? 0 : (v2 - v1)",
    "s_add_u32 s0, s0, s1": f"s0{NEW} = s0 + s1; scc = s0{NEW} < s0",
    "s_and_saveexec_b64 vcc, vcc": f"vcc{NEW} = exec; exec{NEW} = vcc & exec; scc = exec{NEW} != 0",
    "s_bfe_u32 s0, s1, 0x80008": "s0 = (s1 >> 8) & 255; scc = s0 != 0",
    "s_cmpk_lt_i32 s0, 0xffff": "scc = s0 < -1",
    "v_fma_f32 v0, -v1, |v2|, 1.0 clamp mul:2": "v0 = clamp(fma(-v1, abs(v2), 1.0) * 2, 0, 1)",
    "v_mul_f32 v0, 0x3fb8aa3b, v1": "v0 = 1.442695 * v1",
    "v_pk_add_f16 v0, v1, v2 op_sel:[1,0] neg_hi:[0,1]": "v0.l = v1.h + v2.l; v0.h = v1.h + -v2.h",
    "v_pk_mul_f32 v[0:1], v[2:3], s[4:5] op_sel_hi:[1,0]": "v0 = v2 * s4; v1 = v3 * s4",
    "v_pk_mov_b32 v[0:1], v[2:3], v[4:5] op_sel:[1,0]": "v0 = v3; v1 = v4",
    "v_fma_mixhi_f16 v0, v1, v2, v3 op_sel_hi:[1,0,0]": "v0.h = f16(fma(f32(v1.l), v2, v3))",
    "v_add_u32_sdwa v0, sext(v1), v2 dst_sel:WORD_1 src0_sel:BYTE_2": "v0.h = sext(v1.b2) + v2",
    "v_add_f32 v0, v1, v2 row_shr:1": "from = lane - 1; v0 = v1[from] + v2",
    "v_mov_b32 v0, v1 quad_perm:[1,0,3,2]": "from = lane ^ 1; v0 = v1[from]",
    "v_mov_b32 v0, v1 row_ror:3": "from = (lane & ~15) + (lane + 13) % 16; v0 = v1[from]",
    "v_cmpx_lt_u32 vcc, v0, v1": "vcc[lane] = exec[lane] = v0 < v1",
    "v_cndmask_b32 v0, 0, v1, s[2:3]": "v0 = s[2:3][lane] ? v1 : 0",
    "v_bitop3_b32 v0, v1, v2, v3 bitop3:0x80": "v0 = v3 & v2 & v1",
    "v_readlane_b32 s0, v1, 3": "s0 = v1[3]",
    "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)": "from = lane ^ 16; v0 = v1[from]",
    "ds_read2st64_b32 v[0:1], v4 offset1:2": "v0 = lds[v4]; v1 = lds[v4 + 512]",
    "ds_write_b16_d16_hi v0, v1 offset:6": "lds[v0 + 6] = v1.h",
    "ds_add_rtn_u32 v0, v1, v2": "old = lds[v1]; lds[v1] = old + v2; v0 = old",
    "global_load_sbyte v0, v1, s[2:3] offset:-4": "v0 = sext(global[s[2:3] + v1 - 4])",
    "buffer_load_dword v1, s[4:7], 0 offen lds": "lds[m0 + 4 * lane] = global[base(s[4:7]) + v1]",
    "s_load_dwordx2 s[0:1], s[2:3], 0x10": "s[0:1] = global[s[2:3] + 16]",
    "s_cbranch_execz done": "if (exec == 0) goto done",
    "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0": "a[0:3] = v[0:1] x v[2:3] + 0",
}
GFX1100 = {
    "v_add_f16 v0.h, v1.l, v2.h": "v0.h = v1.l + v2.h",
    "v_dual_cndmask_b32 v0, v1, v2 :: v_dual_mov_b32 v1, 0": "v0 = vcc_lo[lane] ? v2 : v1; v1 = 0",
}


@pytest.mark.parametrize(
    ("target", "line", "expected"),
    [("gfx950", *pair) for pair in GFX950.items()] + [("gfx1100", *one) for one in GFX1100.items()],
)
def test_the_formula_has_the_lines_own_operands_and_modifiers(target, line, expected):
    block = said(f"¦{line}\ndone:", target=target).split("```c\n")[1].split("\n```")[0]
    assert "; ".join(one for one in block.splitlines() if not one.startswith("//")) == expected


@pytest.mark.parametrize(
    ("line", "target", "expected"),
    [
        ("v_exp_f32 v0, v1", "gfx942", "16 cycles to issue."),
        ("v_exp_f32 v0, v1", "gfx950", "8 cycles to issue."),
        (
            "v_add_f32 v0, v1, v2",
            "gfx1100",
            "1 cycle to issue; the VALU can use its result after 5",
        ),
        ("v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], 0", "gfx942", "the matrix unit for 32"),
        ("s_nop 3", "gfx942", "16 cycles to issue"),
        ("global_atomic_add v0, v1, s[0:1]", "gfx942", "not modelled, since no figure"),
        ("v_add_f32 v0, v1, v2", "gfx1030", "not modelled for gfx1030"),
        ("buffer_load_format_x v0, off, s[0:3], 0", "gfx942", NOT_MODELLED),
        (
            "v_smfmac_f32_16x16x32_f16 a[0:3], v[0:1], v[2:5], v6",
            "gfx942",
            "element is not modelled",
        ),
    ],
)
def test_the_cost_and_what_is_not_modelled_are_said(line, target, expected):
    assert expected in said(f"¦{line}", target=target)


def operand(slot, lanes):
    width = slot.widths[-1] if slot.widths else lanes // 32
    for file in "vas":
        if file in slot.accepts:
            return f"{file}[0:{width - 1}]"
    if "vcc" in slot.accepts:
        return "vcc" if lanes == 64 else "vcc_lo"
    return "off" if "off" in slot.accepts else "1"


def every_op(target):
    """Yield an instruction of each form, wherever plain operands make one."""
    subtarget = SUBTARGETS[target]
    for name in instructions.mnemonics(target):
        for form in instructions.forms(target, name):
            operands = ", ".join(operand(slot, subtarget.wave_size) for slot in form.slots)
            needed = "row_shl:1" if "row_shl" in form.requires else min(form.requires, default="")
            suffix = "_sdwa" * (form.encoding == "sdwa")
            if (op := decode_text(subtarget, f"{name}{suffix} {operands} {needed}")).form:
                yield op


@pytest.mark.parametrize("target", ["gfx908", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"])
def test_every_instruction_can_be_described(target):
    subtarget, ops = SUBTARGETS[target], list(every_op(target))
    assert len(ops) > 1000
    for op in ops:
        assert about_cost(op, subtarget)
        assert "?" not in "".join(about_layout(op, subtarget))
        is_missing = about_formula(op, subtarget) == NOT_MODELLED
        assert not (is_missing and semantics_of(op.desc.opcode, target))


@pytest.mark.parametrize("target", ["gfx90a", "gfx950", "gfx1100", "gfx1201"])
def test_a_layout_gives_back_the_places_that_the_emulator_uses(target):
    subtarget, checked = SUBTARGETS[target], set()
    for op in every_op(target):
        shape = shape_of(op.desc.opcode, subtarget, op.registers("vdst").bit_count())
        if not shape or shape.chooses_formats or shape in checked:
            continue
        checked.add(shape)
        text = "\n".join(about_layout(op, subtarget))
        found = dict(re.findall(r"^([ABD])\[(.*)\]$", text, re.MULTILINE))
        a, b, d = (
            eval(f"lambda lane, n: (0, {found[name].replace('][', ', ').replace('/', '//')})[-3:]")
            for name in "ABD"
        )
        for block, row in product(range(shape.blocks), range(shape.size)):
            for k in range(shape.depth):
                assert a(*shape.factor_place(shape.a, block, row, k)) == (block, row, k)
                assert b(*shape.factor_place(shape.b, block, row, k)) == (block, k, row)
            for column in range(shape.size):
                assert d(*shape.result_place(block, row, column)) == (block, row, column)
    assert len(checked) > 3


def test_the_rows_of_a_result_are_drawn():
    text = said("¦v_mfma_f32_16x16x16_f16 a[4:7], v[0:1], v[2:3], 0")
    assert "D[4 * (lane / 16) + n][lane % 16]" in text
    assert "a5        row 1     row 5     row 9     row 13" in text


def test_a_label_cannot_leave_the_formulas_block():
    assert "````c\ngoto " in said('¦s_branch "a```b"\n"a```b":')
