"""Fixes keep clauses and delays true, and use the waits that are there."""

import pytest
from snippets import expect_fix, findings, text_of

import asmlint

WMMA = "v_wmma_f32_16x16x32_f16 v[16:23], v[0:7], v[8:15], 0"


def fixes(snippet, target):
    expect_fix(snippet, target, select="hazard,waitcnt")


def test_a_wait_goes_above_a_clause_with_a_count_that_holds_there():
    fixes(
        """
          global_load_b32 v1, v0, s[0:1]
          global_load_b32 v2, v0, s[0:1] offset:4
        + s_waitcnt vmcnt(1)
          s_clause 0x1
          global_load_b32 v3, v0, s[0:1] offset:8
          global_load_b32 v4, v1, s[0:1]
        """,
        "gfx1100",
    )


def test_a_wait_for_a_member_splits_the_clause():
    fixes(
        """
        - s_clause 0x4
        + s_clause 0x1
          global_load_b32 v1, v0, s[0:1]
          global_load_b32 v2, v0, s[0:1] offset:4
        + s_wait_loadcnt 1
        + s_clause 0x2
          global_load_b32 v3, v1, s[0:1]
          global_load_b32 v4, v0, s[0:1] offset:8
          global_load_b32 v5, v0, s[0:1] offset:12
        """,
        "gfx1200",
    )


def test_a_clause_that_is_left_with_single_members_goes():
    fixes(
        """
        - s_clause 0x2
          global_load_dword v1, v0, s[0:1]
        + s_waitcnt vmcnt(0)
          global_load_dword v2, v1, s[0:1]
        + s_waitcnt vmcnt(0)
          global_load_dword v3, v2, s[0:1]
        """,
        "gfx1030",
    )


def test_a_clause_of_a_computed_length_is_not_split():
    text = "n = 1\ns_clause n\nglobal_load_b32 v1, v0, s[0:1]\nglobal_load_b32 v2, v1, s[0:1]"
    (found,) = findings(text, "gfx1100", select="waitcnt")
    assert found.fix is None


def test_a_barrier_and_its_wait_go_above_a_clause():
    expect_fix(
        """
          v_lshlrev_b32 v1, 2, v0
          v_xor_b32 v2, 128, v1
          ds_store_b32 v1, v0
        + s_waitcnt lgkmcnt(0)
        + s_barrier
          s_clause 0x1
          ds_load_b32 v3, v2
          ds_load_b32 v4, v2 offset:512
          s_endpgm
        """,
        "gfx1100",
        unsafe=True,
        workgroup_size=64,
    )


def test_a_remedy_goes_above_the_delay_of_its_instruction():
    fixes(
        """
          v_rcp_f32 v1, v0
        + s_waitcnt_depctr depctr_va_vdst(0)
          s_delay_alu instid0(TRANS32_DEP_1)
          .Ltmp0:
          v_mov_b32 v2, v1
        """,
        "gfx1100",
    )


def test_a_delay_skips_what_is_inserted():
    fixes(
        """
          global_load_b32 v5, v0, s[0:1]
          v_mov_b32 v1, 0
        - s_delay_alu 0x91
        + s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)
          v_mov_b32 v2, v1
        + s_waitcnt vmcnt(0)
          v_add_f32 v3, v2, v5
        """,
        "gfx1100",
    )


def test_delays_count_back_over_inserted_v_nops():
    fixes(
        """
          v_mov_b32 v4, 0
          v_mov_b32 v5, 0
          v_rcp_f32 v1, v0
        + v_nop
        - s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
        + s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1)
          v_add_f32 v2, v1, v5
          v_mov_b32 v3, v2
        - s_delay_alu instid0(VALU_DEP_4)
        + s_delay_alu 0
          v_mov_b32 v6, v4
        """,
        "gfx1250",
    )


def test_a_skip_that_would_be_too_long_gets_a_delay_of_its_own():
    fixes(
        f"""
          s_mov_b32 s0, 0
        - s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_2) | instid1(TRANS32_DEP_1)
        + s_delay_alu instid0(SALU_CYCLE_1)
          s_mov_b32 s1, s0
          {WMMA}
        + v_nop
        + v_nop
        + v_nop
        + v_nop
        + s_delay_alu instskip(NEXT) | instid1(TRANS32_DEP_1)
          v_mov_b32 v0, 0
          v_mov_b32 v30, v16
        """,
        "gfx1250",
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("s_wait_alu depctr_va_vcc(0)", "s_wait_alu depctr_sa_sdst(0) depctr_va_vcc(0)"),
        ("s_wait_alu 0xfffd", "s_wait_alu 0xfffc"),
    ],
)
def test_a_remedy_joins_a_dependency_wait(old, new):
    fixes(
        f"""
          v_mov_b32 v0, s0
          s_mov_b32 s0, 0
        - {old}
        + {new}
          s_wait_kmcnt 0
          v_mov_b32 v0, s0
        """,
        "gfx1200",
    )


def test_a_combined_wait_is_tightened():
    fixes(
        """
          global_load_b32 v1, v0, s[0:1]
          ds_load_b32 v2, v0
        - s_wait_loadcnt_dscnt 0x102
        + s_wait_loadcnt_dscnt 0x2
          s_wait_kmcnt 0
          v_mov_b32 v3, v1
        """,
        "gfx1200",
    )


def test_a_wait_on_one_counter_keeps_its_form():
    fixes(
        """
          ds_read_b32 v2, v0
        - s_waitcnt_lgkmcnt null, 1
        + s_waitcnt_lgkmcnt null, 0
          v_mov_b32 v3, v2
        """,
        "gfx1030",
    )


def test_nothing_is_put_inside_an_address_sequence():
    snippet = """
        v_mov_b32 v0, s0
        s_getpc_b64 s[0:1]
        s_add_co_u32 s0, s0, table@rel32@lo+4
        s_add_co_ci_u32 s1, s1, table@rel32@hi+12
        s_load_b32 s2, s[0:1], 0
        s_endpgm
        """
    (found,) = findings(snippet, "gfx1200", select="hazard")
    assert (found.line, found.fix) == (3, None)


def test_an_address_sequence_with_one_wide_addition_forbids_nothing_else():
    fixes(
        """
          s_get_pc_i64 s[0:1]
          s_add_nc_u64 s[0:1], s[0:1], table@rel64+4
          s_load_b32 s2, s[0:1], 0
        + s_wait_kmcnt 0
          v_mov_b32 v0, s2
          s_endpgm
        """,
        "gfx1250",
    )


def trimmed(snippet, target):
    return asmlint.fix(text_of(snippet), target=target, select="perf", unsafe=True)


def test_only_the_nop_that_no_chain_needs_goes():
    expect_fix(
        """
          v_mov_b32 v0, 0
        - s_nop 0
          v_mov_b32_dpp v1, v0 row_shr:1
          s_nop 0
          s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
          s_endpgm
        """,
        "gfx1100",
        select="perf",
    )


def test_a_wait_that_ends_a_chain_stays():
    snippet = """
        ds_write_b32 v0, v0
        s_cbranch_scc1 done
        s_waitcnt_vscnt null, 0
        global_load_dword v1, v0, s[0:1]
        done: s_endpgm
        """
    assert trimmed(snippet, "gfx1010").applied == 0
    assert trimmed(snippet, "gfx1030").applied == 1


def test_a_weaker_combined_wait_is_still_one_instruction():
    snippet = """
        global_load_b32 v1, v0, s[0:1]
        global_load_b32 v2, v0, s[0:1] offset:4
        ds_load_b32 v3, v0
        s_wait_loadcnt_dscnt 0x0
        v_add_f32 v4, v1, v3
        s_endpgm
        """
    assert trimmed(snippet, "gfx1200").text == text_of(snippet).replace("0x0", "0x100")


def test_what_a_delay_counts_is_not_taken_away():
    snippet = """
        v_mov_b32 v1, 0
        s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)
        v_mov_b32 v2, v1
        s_nop 0
        v_mov_b32 v3, v2
        s_endpgm
        """
    (found,) = findings(snippet, "gfx1100", select="perf")
    assert (found.code, found.fix) == ("perf/needless-nop", None)
