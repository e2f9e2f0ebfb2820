"""No edit moves what is pinned, or splits what belongs together."""

import pytest
from snippets import expect_fix

import asmlint
from asmlint.host import SystemHost
from asmlint.lint.session import LintSession
from asmlint.syntax.host import ToolError

POLICIES = [("priority", 0), ("round-robin", 0), *(("random", seed) for seed in range(4))]
LOAD = "s_load_dwordx2 s[4:5], s[0:1], 0\n"
EARLY_USE = "s_mov_b64 s[2:3], s[4:5]\n"
WAIT = "s_waitcnt lgkmcnt(0)\n"
HAZARD = "v_rcp_f32 v1, v0\nv_mov_b32 v2, v1\n"
PADDED = HAZARD.replace("\n", "\ns_nop 0\n", 1)


def descriptor(name, preloaded=0):
    return f"""\
.rodata
.p2align 6
.amdhsa_kernel {name}
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 8
.amdhsa_accum_offset 8
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_user_sgpr_kernarg_preload_length {preloaded}
.end_amdhsa_kernel
"""


def preloading(prologue, body="", above=""):
    return f"{above}.p2align 8\nk:\n{prologue}main:\n{body}s_endpgm\n{descriptor('k', 2)}"


def nops(count):
    return "s_nop 0\n" * count


def offset(text, label, start="k"):
    code = LintSession(text, "k.s", asmlint.Linter(target="gfx942").settings).context.code
    return code.address_of(label) - code.address_of(start)


def fixed(text, target="gfx942", **options):
    return asmlint.fix(text, target=target, unsafe=True, **options).text


def schedules(text, target="gfx942"):
    return {asmlint.reschedule(text, target=target, policy=p, seed=s) for p, s in POLICIES}


@pytest.mark.parametrize(
    "padding",
    [
        nops(60),
        ".fill 60, 4, 0xbf800000\n",
        ".rept 60\ns_nop 0\n.endr\n",
        ".space 240\n",
        nops(60) + ".p2align 8\n",
        nops(44) + ".p2align 6\n" + nops(16),
        ".p2align 8, , 240\n",
    ],
)
def test_no_fix_moves_the_preload_entry(padding):
    text = preloading(f"{LOAD}{EARLY_USE}s_branch main\n{padding}", HAZARD)
    assert offset(text, "main") == 256
    assert fixed(text, extend_select="perf") == text.replace(HAZARD, PADDED)


@pytest.mark.parametrize(("room", "fixes"), [(0, 0), (1, 1), (2, 2), (9, 2)])
def test_a_prologue_grows_into_its_alignment(room, fixes):
    filling = "s_mov_b32 s6, 0\n" * (59 - room)
    text = preloading(f"{HAZARD * 2}{filling}s_branch main\n.p2align 8\n")
    result = asmlint.fix(text, target="gfx942")
    assert (result.applied, offset(result.text, "main")) == (fixes, 256)


def test_the_padding_of_a_prologue_is_not_spare():
    text = preloading(LOAD + WAIT + nops(61), "s_nop 3\n")
    assert [
        one.line for one in asmlint.check(text, target="gfx942", select="perf/needless-nop")
    ] == [67]
    assert fixed(text, select="perf") == text.replace("s_nop 3\n", "")
    assert schedules(text) == {text.replace("s_nop 3\n", "")}


def test_code_above_an_aligned_kernel_is_fixed():
    above = f"other:\n{HAZARD}s_endpgm\n"
    text = preloading(f"{LOAD}{WAIT}s_branch main\n.p2align 6\n{nops(48)}", above=above)
    assert fixed(text) == text.replace(HAZARD, PADDED)


def test_a_kernel_that_is_aligned_by_length_alone_stays_aligned():
    text = f"a:\n{HAZARD}s_nop 3\ns_endpgm\n{nops(60)}k:\n{HAZARD}s_endpgm\n"
    text += descriptor("a") + descriptor("k")
    for result in (fixed(text, extend_select="perf"), *schedules(text)):
        assert (offset(result, "k", "a"), result.count(PADDED)) == (256, 1)


def test_the_wait_goes_above_an_mfma_s_scale():
    expect_fix(
        """
          global_load_dword v4, v0, s[0:1]
        + s_waitcnt vmcnt(0)
          v_mfma_ld_scale_b32 v20, v21
          v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], v[0:3]
        """,
        "gfx950",
    )


def test_the_nop_above_a_scale_grows():
    expect_fix(
        """
          v_cmpx_eq_u32 vcc, v30, v31
        - s_nop 0
        + s_nop 2
          v_mfma_ld_scale_b32 v20, v21
          v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], v[0:3]
        """,
        "gfx950",
    )


@pytest.mark.parametrize(
    "prefix", ["v_wmma_ld_scale_paired_b32 v40, v41", "v_wmma_ld_scale16_paired_b64 s[4:5], s[6:7]"]
)
def test_the_wait_goes_above_a_wmma_s_scale(prefix):
    expect_fix(
        f"""
          ds_load_b32 v8, v50
        + s_wait_dscnt 0
          {prefix}
          v_wmma_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7]
        """,
        "gfx1250",
        select="waitcnt",
    )


SCALE = "v_mfma_ld_scale_b32 v20, v21\n"
MFMA = "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], v[0:3]\n"


@pytest.mark.parametrize(
    "pair",
    [
        SCALE + MFMA,
        f"{SCALE}between:\n{MFMA}",
        f".macro scale\n{SCALE}.endm\nscale\n{MFMA}scale\n{MFMA}",
        f".macro mfma\n{MFMA}.endm\n{SCALE}mfma\n{SCALE}mfma\n",
        f".rept 2\n{SCALE}{MFMA}.endr\n",
        f".long 0xd3ac0000, 0x00022b14\n{MFMA}",
    ],
)
def test_nothing_comes_between_a_scale_and_its_mfma(pair):
    text = f"global_load_dword v4, v30, s[0:1]\nv_mov_b32 v12, 0\n{pair}v_mov_b32 v31, 0\n"
    for result in (fixed(text, "gfx950"), *schedules(text, "gfx950")):
        lines = [line.strip() for line in asmlint.expand(result, target="gfx950").text.splitlines()]
        lines = [line for line in lines if not line.endswith(":")]
        above = [lines[at - 1] for at, line in enumerate(lines) if "f8f6f4" in line]
        assert above
        assert all(line.startswith(("v_mfma_ld_scale", ".long")) for line in above)


@pytest.mark.parametrize(
    "text",
    [
        "s_nop 3\ns_cbranch_scc1 3\ns_endpgm\n.p2align 4\ns_endpgm\ns_endpgm\n",
        "s_mov_b32 s0, 0\ns_nop 3\ns_endpgm\n.org 64\n",
        "s_getpc_b64 s[0:1]\ns_load_dword s2, s[0:1], 16\ns_nop 3\ns_endpgm\n.long 7\n",
    ],
)
def test_a_removal_respects_what_an_insertion_does(text):
    assert "perf/needless-nop" in [
        one.code for one in asmlint.check(text, target="gfx942", select="perf")
    ]
    assert fixed(text, select="perf/needless-nop") == text


def test_a_jump_by_a_register_pins_its_section():
    text = "ds_load_b32 v1, v0\nv_mov_b32 v2, v1\ns_add_pc_i64 s[4:5]\n"
    assert [one.fix for one in asmlint.check(text, target="gfx1250", select="waitcnt")] == [None]


@pytest.mark.parametrize(("word", "is_fixed"), [("0xbf850002", False), ("0x7e000280", True)])
def test_a_word_that_cannot_be_decoded_may_be_a_branch(word, is_fixed, monkeypatch):
    def refuse(*_):
        raise ToolError("there is no disassembler")

    monkeypatch.setattr(SystemHost, "disassemble", refuse)
    text = f".long {word}\n{HAZARD}s_endpgm\n"
    assert (PADDED in fixed(text)) == is_fixed


def test_a_numeric_branch_over_skipped_code_is_not_corrected():
    text = f's_cbranch_scc1 3\n.include "absent.s"\n{HAZARD}s_endpgm\ns_endpgm\n'
    assert fixed(text) == text


def test_a_fix_must_suit_every_set_of_symbols():
    text = f"k:\n{LOAD}{EARLY_USE}{nops(61)}s_endpgm\n{descriptor('k', 'PRELOADED')}"
    assert WAIT in fixed(text, defines={"PRELOADED": 0})
    assert fixed(text, defines=[{"PRELOADED": 0}, {"PRELOADED": 2}]) == text
