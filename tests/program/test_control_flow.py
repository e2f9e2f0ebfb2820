"""Kernels, functions, calls, and branches that are not by label."""

import pytest
from snippets import expect, expect_fix, findings

LOAD = "global_load_dword v1, v0, s[0:1]"
USE = "v_mov_b32 v9, v1"
WAITS = "; expect: waitcnt/read-before-wait"
CALL = "s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, f@rel32@lo+4\ns_addc_u32 s5, s5, f@rel32@hi+12\n"
CALL += "s_swappc_b64 s[30:31], s[4:5]"


def test_nothing_is_carried_from_one_kernel_into_the_next():
    expect(f"""
        one: {LOAD}
        s_endpgm
        two: {USE}
        {LOAD}
        {USE} {WAITS}
        s_endpgm
    """)


def test_nor_from_one_section_into_another():
    expect(f"""
        {LOAD}
        .section .text.other
        {USE}
        .text
        {USE} {WAITS}
    """)


@pytest.mark.parametrize(
    "jump",
    [
        "s_branch 3\nv_mov_b32 v1, 0x1234\ns_endpgm",
        "s_branch .+8\ns_endpgm",
        "s_getpc_b64 s[4:5]\n.Lhere: s_add_u32 s4, s4, (far-.Lhere)&4294967295\n"
        "s_addc_u32 s5, s5, (far-.Lhere)>>32\ns_setpc_b64 s[4:5]",
        "s_getpc_b64 s[4:5]\ns_add_i32 s6, far, 4\ns_add_u32 s4, s4, s6\n"
        "s_addc_u32 s5, s5, 0\ns_setpc_b64 s[4:5]",
        "s_getpc_b64 s[4:5]\ns_cbranch_scc0 on\non: s_add_u32 s4, s4, 12\ns_setpc_b64 s[4:5]",
    ],
)
def test_a_load_is_carried_over_every_kind_of_jump(jump):
    expect(f"{LOAD}\n{jump}\nfar: {USE} {WAITS}\ns_endpgm")


def test_a_call_carries_counters_in_and_out():
    expect(f"{LOAD}\n{CALL}\ns_endpgm\nf: {USE} {WAITS}\ns_setpc_b64 s[30:31]")
    expect(f"{CALL}\n{USE} {WAITS}\ns_endpgm\nf: {LOAD}\ns_setpc_b64 s[30:31]")


def test_a_call_returns_only_to_its_own_caller():
    expect(f"{CALL}\n{USE}\n{LOAD}\n{CALL}\ns_endpgm\nf: s_setpc_b64 s[30:31]")


def test_a_hazard_is_carried_through_s_call():
    expect("""
        s_call_b64 s[30:31], f
        v_mov_b32_dpp v2, v1 row_shr:1 ; expect: hazard/dpp-source
        s_endpgm
        f: v_mov_b32 v1, 0
        s_setpc_b64 s[30:31]
    """)


def test_an_unknown_call_drains_the_counters_and_says_so():
    expect(f"{LOAD}\ns_swappc_b64 s[30:31], s[4:5] ; expect: coverage/unknown-jump\n{USE}")


def test_recursion_is_not_followed_for_ever():
    expect("""
        f: s_cbranch_scc0 out
        s_call_b64 s[30:31], f ; expect: coverage/unknown-jump
        out: s_endpgm
    """)


def test_a_branch_into_an_instruction_is_not_followed():
    expect("s_branch 1 ; expect: coverage/unknown-jump\nv_mov_b32 v1, 0x1234\ns_endpgm")


def test_a_kernel_of_undecodable_words_is_a_warning_and_padding_is_nothing():
    (found,) = findings(".long 0xffffffff, 0xffffffff\n.long 0xffffffff")
    assert (found.code, found.severity) == ("coverage/machine-code", "warning")
    expect("s_endpgm\n.fill 256, 4, 0xbf800000")


def test_an_insertion_corrects_numeric_offsets():
    expect_fix("""
        - s_cbranch_scc0 5
        + s_cbranch_scc0 7
          v_rcp_f32 v1, v0
        + s_nop 0
          v_mov_b32 v2, v1
          v_rcp_f32 v3, v0
        + s_nop 0
          v_mov_b32 v4, v3
        - s_cbranch_scc1 65531
        + s_cbranch_scc1 65529
          s_endpgm
    """)


def test_no_fix_is_offered_inside_a_distance_that_the_code_has_built_in():
    (found,) = findings("""
        s_getpc_b64 s[4:5]
        s_add_u32 s4, s4, 16
        v_rcp_f32 v1, v0
        v_mov_b32 v2, v1
        s_setpc_b64 s[4:5]
        s_endpgm
    """)
    assert (found.code, found.fix) == ("hazard/trans-result", None)


def test_a_computed_jump_is_not_taken_for_a_return():
    expect("""
        s_getpc_b64 s[4:5]
        s_add_u32 s4, s4, s8
        s_setpc_b64 s[4:5] ; expect: coverage/unknown-jump
    """)
