"""What gfx10 and later add to the language. The assembler has the last word."""

import random
import re

import pytest
from snippets import assembles, findings, llvm_mc, underlined

from asmlint.isa import instructions
from asmlint.isa.renamed import gfx9_name
from asmlint.isa.subtargets import SUBTARGETS, parse_target
from asmlint.program.decoding.decoder import encoded_size
from asmlint.syntax.statements import parse_instruction

LINES = """
    v_cmp_eq_u32 vcc_lo, 0, v0
    v_cmp_eq_u32 vcc, 0, v0
    v_cndmask_b32 v1, 0, v2, s4
    v_add_co_u32 v1, null, v2, v3
    v_fma_f32 v1, s0, s1, v2
    v_fma_f32 v1, s0, s1, s2
    v_fma_f32 v1, 0x1234, s1, v2
    v_lshlrev_b64 v[0:1], s0, s[2:3]
    s_mov_b32 s105, 0
    v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, 2.5, v4
    v_dual_mov_b32 v0, v1
    v_dual_mov_b32 v0, v1 :: v_mov_b32 v3, v4
    v_dual_mov_b32 v0, v1 ::
    v_mov_b32 v0, v1 dpp8:[7,6,5,4,3,2,1,0]
    v_mov_b32 v0, v1 dpp8:[8,6,5,4,3,2,1,0]
    v_mov_b32 v0, v1 row_xmask:1
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)
    s_clause 1
    s_waitcnt lgkmcnt(40)
    s_waitcnt_depctr depctr_va_vdst(0) depctr_vm_vsrc(1)
    s_waitcnt_depctr depctr_va_vdst(16)
    s_waitcnt_depctr 0xffe3
    s_barrier
    s_barrier_signal -1
    global_load_dword v1, v0, s[0:1] offset:3000
    global_load_dword v1, v0, s[0:1] offset:100000
    s_getreg_b32 s0, hwreg(HW_REG_HW_ID1)
    v_mov_b64 v[254:255], 0
    ds_read_b64 v[255:256], v0
""".strip().splitlines()


@pytest.mark.parametrize("target", ["gfx1030", "gfx1100", "gfx1201", "gfx1250"])
def test_a_line_is_refused_exactly_when_the_assembler_refuses_it(target, llvm):
    ours = {line.strip(): not findings(line, target, select="syntax") for line in LINES}
    assert ours == {line.strip(): assembles(line, target) for line in LINES}


def test_every_target_of_the_instruction_table_is_checked():
    assert set(SUBTARGETS) == set(instructions.subtargets())
    for target in SUBTARGETS:
        text = "global_load_dword v1, v0, s[0:1]\nv_mov_b32 v2, v1\n"
        assert [found.code for found in findings(text, target)] == ["waitcnt/read-before-wait"]


@pytest.mark.parametrize("target", ["gfx1100", "gfx1200"])
def test_a_new_name_stands_for_the_old_one_that_the_assembler_takes_for_it(target):
    for name in instructions.mnemonics(target):
        old = gfx9_name(instructions.forms(target, name)[0].opcode)
        if not name.startswith("v_dual") and (forms := instructions.forms(target, old)):
            assert gfx9_name(forms[0].opcode) == old


def test_both_halves_of_a_dual_instruction_count():
    text = "ds_load_b32 v4, v0\nv_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, 1.0, v4\n"
    [found] = findings(text, "gfx1100", select="waitcnt")
    assert underlined(text, found.span) == "v4"
    text = "v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, 1.0, s4\n"
    assert [underlined(text, found.span) for found in findings(text, "gfx1100")] == ["s4"]


WAVE64 = "v_cmp_eq_u32 vcc, 0, v0\ns_endpgm\n"


def test_the_wave_size_comes_from_the_caller_a_comment_or_the_descriptor():
    [found] = findings(WAVE64, "gfx1100")
    assert "wave-size=64" in found.message
    assert findings(WAVE64, "gfx1100", wave_size=64) == []
    assert findings("; asmlint: wave-size=64\n" + WAVE64, "gfx1100", default_wave_size=32) == []
    descriptor = ".amdhsa_kernel k\n.amdhsa_wavefront_size32 0\n.end_amdhsa_kernel\n"
    assert findings(f"k: {WAVE64}{descriptor}", "gfx1100") == []


def test_vcc_hi_is_an_ordinary_register_in_waves_of_32():
    text = "s_load_b32 vcc_hi, s[0:1], 0\nv_cndmask_b32 v1, 0, v2\n"
    assert [len(findings(text, "gfx1100", wave_size=size)) for size in (32, 64)] == [0, 1]


def test_a_window_that_differs_between_paths_does_not_look_checked():
    text = "s_cbranch_scc0 on\ns_set_vgpr_msb 1\non: v_mov_b32 v1, {}\n"
    assert findings(text.format("0"), "gfx1250") == []
    assert [f.code for f in findings(text.format("v2"), "gfx1250")] == [
        "coverage/indexed-registers"
    ]


def test_a_jump_by_a_distance_is_followed():
    text = "ds_load_b32 v1, v0\ns_add_pc_i64 far-next\nnext: s_endpgm\nfar: v_mov_b32 v2, v1\n"
    assert [found.line for found in findings(text, "gfx1250", select="waitcnt")] == [4]


@pytest.mark.parametrize(
    ("line", "target"),
    [
        ("v_cvt_f32_i32 v1, v2", "gfx942"),
        ("v_add_f32 v1, -v2, v3", "gfx942"),
        ("v_add_f32 v1, v2, |v3|", "gfx1100"),
        ("v_exp_f16 v27, v27", "gfx1100"),
        ("v_exp_f16 v227, v227", "gfx1100"),
        ("v_dual_mov_b32 v0, 0x1234 :: v_dual_mov_b32 v1, v2", "gfx1200"),
        ("s_mov_b64 s[0:1], 0x123456789", "gfx1250"),
        ("s_mov_b64 s[0:1], 0x1234", "gfx1250"),
        ("v_add_f64 v[0:1], 0.3, v[2:3]", "gfx1250"),
    ],
)
def test_an_instruction_has_the_size_that_the_assembler_gives_it(line, target, llvm):
    encoding = llvm_mc(line, target, "-show-encoding").stdout.rpartition(b"[")[2]
    assert encoded_size(parse_target(target), parse_instruction(line, {})) == encoding.count(b"0x")


def test_a_gfx1250_pair_is_wide_when_the_assembler_makes_it_so(llvm):
    rng = random.Random(0)
    names = [name for name in sorted(instructions.mnemonics("gfx1250")) if "v_dual_" in name]
    names = [name for name in names if not re.search("64|bitop|dot2|fma_|fmaak|fmamk", name)]

    def half(destination):
        name = rng.choice(names)
        sources = [f"v{rng.randrange(8)}" for _ in range(1 if "mov" in name else 2)]
        return f"{name} v{destination}, {', '.join(sources)}"

    pairs = [f"{half(10)} :: {half(rng.choice([11, 12, 13]))}" for _ in range(400)]
    shown = llvm_mc(
        "\n".join(f"L{n}: {x}" for n, x in enumerate(pairs)), "gfx1250", "-show-encoding"
    )
    theirs = {
        pairs[int(n)]: encoding.count("0x")
        for n, encoding in re.findall(r"L(\d+):\s.*encoding: (.*)", shown.stdout.decode())
    }
    target = parse_target("gfx1250")
    assert {pair: encoded_size(target, parse_instruction(pair, {})) for pair in theirs} == theirs
    assert set(theirs.values()) == {8, 12}
