"""An insertion moves the bytes after it, which must not change what the program does."""

import pytest
from snippets import assembles, findings

import asmlint

H = "v_add_f32 v0,v1,v2 / v_readfirstlane_b32 s8,v0"
PC = "s_getpc_b64 s[0:1]"
JUMP = "s_addc_u32 s1,s1,0 / s_setpc_b64 s[0:1]"
LOADED = "s_waitcnt lgkmcnt(0) / s_endpgm"
USE = "global_load_dword v0,v[2:3],off / v_add_f32 v1,v0,v0"
LATER = f"s_addc_u32 s1,s1,0 / s_cbranch_scc0 x / {H} / s_endpgm / x: s_setpc_b64 s[0:1]"
TENSILE = (
    f"{PC} / s_add_i32 s2,far,4 / s_cmp_ge_i32 s2,0 / s_cbranch_scc1 up / s_abs_i32 s2,s2 / "
    "s_sub_u32 s0,s0,s2 / s_subb_u32 s1,s1,0 / s_setpc_b64 s[0:1] / "
    f"up: s_add_u32 s0,s0,s2 / {JUMP}"
)


def lines(text):
    return text.replace(" / ", "\n") + "\n"


def fixes(text):
    return [found.fix for found in findings(lines(text)) if found.family in ("hazard", "waitcnt")]


def nops(count):
    return f".rept {count} / s_nop 0 / .endr"


@pytest.mark.parametrize(
    "text",
    [
        f"s_mov_b32 s4,20 / {PC} / s_add_u32 s0,s0,s4 / {LATER}",
        f"s_movk_i32 s4,20 / {PC} / s_add_u32 s0,s4,s0 / {LATER}",
        f"{PC} / s_lshl2_add_u32 s0,s4,s0 / {LATER}",
        f"{PC} / s_add_u32 s0,s0,t@rel32@lo+4 / s_lshl_b32 s4,s4,4 / s_add_u32 s0,s0,s4 / {JUMP}"
        f" / t: {H} / s_nop 0 / s_endpgm / s_endpgm",
        f"{PC} / s_add_u32 s0,s0,t@rel32@lo+12 / {JUMP} / t: {H} / s_endpgm",
        f"{PC} / s_load_dword s2,s[0:1],24 / {H} / {LOADED} / .long 42",
        f"{PC} / s_mov_b64 s[4:5],s[0:1] / s_load_dword s2,s[4:5],s9 / {H} / {LOADED} / .long 42",
        f"{H} / {PC} / s_load_dword s2,s[0:1],52 / {LOADED} / .p2align 6 / .long 42",
        f"{PC} / v_mov_b32 v4,s0 / {H} / s_endpgm / .long 42",
        f"s_call_b64 s[4:5],f / {H} / s_endpgm / f: s_add_u32 s4,s4,8 / s_addc_u32 s5,s5,0"
        " / s_setpc_b64 s[4:5]",
        f"s_cbranch_scc0 x-8 / {H} / x: s_endpgm",
        f"s_cbranch_scc0 32767 / {H} / {nops(32765)} / s_endpgm",
        f"s_cbranch_scc0 x / {H} / {nops(32765)} / x: s_endpgm",
        f"x: {H} / {nops(32765)} / s_cbranch_scc0 x / s_endpgm",
        f"{H} / .org 8 / s_endpgm",
        f".macro pad / .org 8 / .endm / {H} / pad / s_endpgm",
        f".altmacro / .macro u vmcnt / {USE} / .endm / u 1 / s_endpgm",
        f".altmacro / .irp vmcnt,1 / {USE} / .endr / s_endpgm",
    ],
)
def test_a_fix_that_would_break_the_program_is_withheld(text):
    assert fixes(text) == [None]


@pytest.mark.parametrize(
    "text",
    [
        f"{PC} / s_add_u32 s0,s0,far@rel32@lo+4 / {LATER} / far: s_endpgm",
        f"{PC} / here: s_add_u32 s0,s0,(far-here)&4294967295 / {LATER} / far: s_endpgm",
        f"s_mov_b32 s4,far-here / {PC} / here: s_add_u32 s0,s0,s4 / {LATER} / far: s_endpgm",
        f"s_cbranch_scc0 on / {TENSILE} / on: {H} / far: s_endpgm",
        f"far: {H} / {TENSILE}",
        f"{PC} / s_add_u32 s0,s0,g@gotpcrel32@lo+4 / s_load_dword s2,s[0:1],s9 / {H} / {LOADED}",
        f"{PC} / s_add_u32 s0,s0,t@rel32@lo+4 / s_load_dword s2,s[0:1],s9 / {H} / {LOADED}"
        " / t: .long 42, 43",
        f"{PC} / s_add_u32 s0,s0,t@rel32@lo+4 / s_load_dword s2,s[0:1],s9 / {H} / {LOADED}"
        " / .rodata / t: .long 42, 43",
        f"{H} / {PC} / s_load_dword s2,s[0:1],16 / {LOADED} / .long 42",
        f"s_call_b64 s[4:5],f / {H} / s_endpgm / f: v_writelane_b32 v9,s4,0 / s_setpc_b64 s[4:5]",
        f"s_cbranch_scc0 32766 / {H} / {nops(32764)} / s_endpgm",
        f"x: {H} / {nops(32764)} / s_cbranch_scc0 x / s_endpgm",
        f".org 8 / {H} / s_endpgm",
        f".macro u vmcnt / {USE} / .endm / u 1 / s_endpgm",
        f".altmacro / .macro w vmcnt / .endm / .macro u n / {USE} / .endm / u 1 / s_endpgm",
    ],
)
def test_a_fix_that_the_code_can_absorb_is_kept(text):
    (fix,) = fixes(text)
    assert fix.safe
    assert assembles(asmlint.apply_edits(lines(text), fix.edits))


def test_fixes_share_the_room_that_a_branch_has_left():
    text = lines(f"s_cbranch_scc0 32766 / {H} / {H} / {nops(32762)} / s_endpgm")
    result = asmlint.fix(text, target="gfx942")
    assert result.text.startswith("s_cbranch_scc0 32767\n")
    assert [(found.family, found.fix) for found in result.findings] == [("hazard", None)]


@pytest.mark.parametrize("count", [32767, 32768])
@pytest.mark.parametrize(
    "text", ["s_cbranch_scc0 x / {} / x: s_endpgm", "x: {} / s_cbranch_scc0 x / s_endpgm"]
)
def test_a_label_out_of_reach_is_refused_as_by_the_assembler(text, count):
    text = lines(text.format(nops(count)))
    assert assembles(text) == (count == 32767)
    assert [found.code for found in findings(text)] == ["syntax/invalid-operand"] * (count - 32767)
