"""Wait states: figures, grades, paths and where the nops go."""

import pytest
from snippets import expect, expect_fix, findings

XDL4 = "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]"
XDL8 = "v_mfma_f32_32x32x8_f16 v[16:31], v[0:1], v[2:3], v[16:31]"
SGEMM8 = "v_mfma_f32_16x16x4_f32 v[4:7], v0, v1, v[4:7]"
F64 = "v_mfma_f64_16x16x4f64 v[4:11], v[0:1], v[2:3], v[4:11]"
OLD16 = "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[16:31]"
FP8 = "v_mfma_f32_32x32x64_f8f6f4 v[16:31], v[0:7], v[8:15], 0"
FP4 = "v_mfma_f32_32x32x64_f8f6f4 v[16:31], v[0:3], v[8:11], 0 cbsz:4 blgp:4"
SPARSE = "v_smfmac_f32_16x16x32_f16 v[8:11], v[0:1], v[12:15], v4"
CMPX = "v_cmpx_gt_u32 vcc, v0, v1"
DPP = "v_add_f32_dpp v2, v3, v4 row_shr:1"
TO_SGPR = "v_readfirstlane_b32 s4, v9"
STORE = "buffer_store_dwordx4 v[4:7], v0, s[0:3], {} offen"
E, W, P = "error", "warning", "pedantic"

# Target, lines, the wait states that the last one lacks, and the grade.
PAIRS = [
    ("gfx90a", [F64, "v_mov_b32 v12, v4"], 11, E),
    ("gfx950", [F64, "v_mov_b32 v12, v4"], 19, E),
    ("gfx950", [F64, "ds_write_b32 v0, v11"], 18, E),
    ("gfx950", [F64, "s_nop 10", "v_mov_b32 v4, 0"], 8, W),
    ("gfx942", [F64, F64], 0, None),
    ("gfx942", [F64, "v_fma_f64 v[20:21], v[22:23], v[22:23], 0"], 2, W),
    ("gfx90a", ["v_mov_b32 v20, 0", F64, "ds_write_b32 v20, v20"], 1, W),
    ("gfx90a", ["v_mov_b32 v20, 0", "ds_write_b32 v20, v20"], 0, None),
    ("gfx942", [XDL4, "v_mov_b32 v9, v7"], 7, E),
    ("gfx950", [XDL4, "v_mov_b32 v9, v7"], 8, E),
    ("gfx942", [XDL4, "v_accvgpr_read_b32 v9, a7"], 0, None),
    ("gfx942", [XDL4, "v_mov_b32 v0, 0"], 0, None),
    ("gfx942", [XDL4, "ds_read_b32 v4, v0"], 7, W),
    ("gfx942", [XDL4, XDL4], 0, None),
    ("gfx942", [XDL4, XDL4.replace("f16", "bf16")], 5, W),
    ("gfx942", [XDL4, SPARSE], 7, E),
    ("gfx942", [SGEMM8, "v_mov_b32 v9, v7"], 10, E),
    ("gfx942", [SGEMM8, XDL4.replace("v[4:7]", "v[6:9]")], 8, W),
    ("gfx950", [SGEMM8, XDL4.replace("v[4:7]", "v[6:9]")], 0, None),
    ("gfx950", [FP8, "s_nop 15", "s_nop 2", "ds_write_b32 v0, v31"], 1, E),
    ("gfx950", [FP4, "ds_write_b32 v0, v31"], 12, E),
    ("gfx908", [OLD16, "v_accvgpr_read_b32 v4, a15"], 18, E),
    ("gfx908", [OLD16, "v_accvgpr_write_b32 a16, 0"], 13, E),
    ("gfx90a", [OLD16, "v_accvgpr_write_b32 a16, 0"], 15, E),
    ("gfx908", ["v_accvgpr_read_b32 v4, a0", "ds_write_b32 v0, v4"], 2, W),
    # The first registers of a result come early, and the next MFMA waits for the passes.
    ("gfx942", [XDL8, "s_nop 3", "v_mov_b32 v9, v16"], 7, W),
    ("gfx942", [XDL8, "s_nop 3", "v_mov_b32 v9, v31"], 7, E),
    ("gfx942", [XDL8, XDL4, "s_nop 2", "v_mov_b32 v9, v31"], 7, W),
    ("gfx942", [XDL8, "s_barrier", "v_mov_b32 v9, v31"], 10, W),
    # A shorter MFMA into the same registers does not hide the first.
    ("gfx950", [FP8, XDL4.replace("v[4:7]", "v[16:19]", 1), "ds_write_b32 v0, v16"], 19, E),
    ("gfx90a", ["v_dot2_f32_f16 v3, v0, v1, v2", "v_dot2_f32_f16 v4, v0, v1, v3"], 0, None),
    ("gfx90a", ["v_dot2_f32_f16 v3, v0, v1, v2", "v_dot2_f32_f16 v4, v3, v1, v2"], 3, E),
    ("gfx908", ["v_dot2_f32_f16 v3, v0, v1, v2", "v_mov_b32 v4, v3"], 0, None),
    ("gfx942", ["v_dot2_f32_f16 v0, v9, v9, v9", XDL4], 3, W),
    ("gfx908", ["v_mov_b32 v3, 0", DPP], 2, E),
    ("gfx908", ["v_mov_b32 v4, 0", DPP], 2, P),
    ("gfx908", ["v_mov_b32 v2, 0", DPP], 2, P),
    ("gfx908", [CMPX, DPP], 5, E),
    ("gfx908", [CMPX, "s_mov_b64 exec, -1", DPP], 4, P),
    ("gfx908", ["s_mov_b64 exec, -1", DPP], 0, None),
    ("gfx908", [CMPX, "global_load_dword v1, v0, s[0:1]"], 5, P),
    ("gfx942", [CMPX, "v_readlane_b32 s0, v5, 1"], 4, E),
    ("gfx90a", [CMPX, "v_mov_b32 v5, execz"], 5, W),
    ("gfx90a", [TO_SGPR, "global_load_dword v1, v0, s[4:5]"], 5, E),
    ("gfx90a", [TO_SGPR, "s_add_u32 s9, s4, 1", "global_load_dword v1, v0, s[4:5]"], 4, W),
    ("gfx90a", [TO_SGPR, "s_add_u32 s4, s4, 1", "global_load_dword v1, v0, s[4:5]"], 4, P),
    ("gfx90a", [TO_SGPR, "v_mov_b32 v1, s4"], 0, None),
    ("gfx942", [TO_SGPR, "v_mov_b32 v1, s4"], 2, W),
    ("gfx942", ["v_cmp_eq_u32 vcc, v0, v1", "v_cndmask_b32 v2, v0, v1"], 2, P),
    ("gfx908", ["v_cmp_eq_u32 vcc, v0, v1", "v_div_fmas_f32 v2, v0, v1, v1"], 4, E),
    ("gfx942", ["v_exp_f32 v1, v0", "v_log_f32 v2, v1"], 0, None),
    ("gfx942", ["v_add_i16 v1, v0, v0 op_sel:[0,0,1]", "v_mov_b32 v2, v1"], 1, E),
    ("gfx942", ["v_add_i16 v1, v0, v0 op_sel:[0,0,1]", "v_mov_b32 v1, 0"], 1, W),
    ("gfx942", ["v_add_i16 v1, v0, v0 op_sel:[1,1,0]", "v_mov_b32 v2, v1"], 0, None),
    ("gfx942", ["v_cvt_sr_fp8_f32 v1, v0, v0 op_sel:[0,0,1,0]", "v_mov_b32 v2, v1"], 1, E),
    ("gfx942", ["v_pk_add_f16 v1, v0, v0", "v_mov_b32 v2, v1"], 1, P),
    ("gfx90a", [STORE.format(0), "v_mov_b32 v7, 0"], 1, E),
    ("gfx90a", [STORE.format("s8"), "v_mov_b32 v7, 0"], 0, None),
    ("gfx942", [STORE.format("s8"), "v_mov_b32 v7, 0"], 1, W),
    ("gfx950", [STORE.format("s8"), "v_mov_b32 v7, 0"], 1, E),
    ("gfx950", [STORE.format(0), "v_mov_b32 v0, 0"], 0, None),
    ("gfx942", ["s_mov_b32 m0, 0", "buffer_load_dword v0, s[0:3], 0 offen lds"], 1, P),
    ("gfx942", ["s_mov_b32 m0, 0", "ds_read_b32 v1, v0"], 0, None),
    ("gfx908", ["s_setreg_b32 hwreg(1, 0, 4), s0", "s_getreg_b32 s1, hwreg(1, 8, 1)"], 2, E),
    ("gfx908", ["s_setreg_b32 hwreg(1, 0, 4), s0", "s_getreg_b32 s1, hwreg(2)"], 0, None),
    ("gfx908", ["s_setreg_b32 hwreg(HW_REG_MODE, 28, 1), s0", "v_nop"], 2, W),
    ("gfx942", ["s_load_dwordx2 s[0:1], s[0:1], 0", "s_load_dword s4, s[2:3], 0"], 1, P),
    ("gfx942:xnack-", ["s_load_dwordx2 s[0:1], s[0:1], 0", "s_load_dword s4, s[2:3], 0"], 0, None),
    # s_nop reads only four bits.
    ("gfx942", [XDL4, "s_nop 16", "ds_write_b32 v0, v4"], 6, E),
]


@pytest.mark.parametrize(("target", "lines", "missing", "grade"), PAIRS)
def test_figure_and_grade(target, lines, missing, grade):
    expected = [(len(lines), missing, grade)] if missing else []
    for pedantic in (True, False):
        found = findings("\n".join(lines), target, select="hazard", pedantic=pedantic)
        shown = [(f.line, f.data["missing"], f.data["grade"]) for f in found]
        assert shown == (expected if pedantic or grade != P else [])


def test_message_names_both_instructions_the_register_and_the_numbers():
    (found,) = findings(f"{F64}\ns_nop 0\nv_mov_b32 v12, v4", "gfx90a")
    assert found.message == (
        "v_mov_b32 reads v4 1 wait state after v_mfma_f64_16x16x4f64 writes it; gfx90a needs 11"
    )
    assert (found.data["needed"], found.data["missing"], found.related[0].span.line) == (11, 10, 1)


def test_one_cause_is_one_finding():
    expect(f"""
        {XDL4}
        v_mov_b32 v8, v4 ; expect: hazard/mfma-result-read
        v_mov_b32 v9, v5
    """)


def test_an_ignored_rule_does_not_hide_another():
    expect(
        f"""
        {TO_SGPR}
        v_mov_b32 v1, s4
        v_readlane_b32 s5, v0, s4 ; expect: hazard/lane-access
        """,
        ignore="hazard/sgpr-to-valu",
    )


@pytest.mark.parametrize("arms", [("s_nop 3", ""), ("", "s_nop 3")])
def test_the_shortest_path_decides(arms):
    (found,) = findings(f"""
        {XDL8}
        s_cbranch_scc0 other
        {arms[0]}
        s_branch join
        other: {arms[1]}
        s_branch join
        join: ds_write_b32 v0, v16
    """, select="hazard")  # fmt: skip
    assert found.data["missing"] == 9


def test_a_branch_that_skips_the_reader_is_no_hazard():
    expect(f"""
        {XDL4}
        s_branch end
        v_mov_b32 v8, v4
        end: s_endpgm
    """)


def test_a_hazard_crosses_a_back_edge():
    (found,) = expect(f"""
        top: v_mov_b32 v8, v4 ; expect: hazard/mfma-result-read
        {XDL4}
        s_cbranch_scc1 top
    """)
    assert found.data["missing"] == 6
    assert "previous trip" in found.message


def test_a_long_gap_takes_two_nops():
    expect_fix(f"  {FP8}\n+ s_nop 15\n+ s_nop 3\n  v_mov_b32 v0, v31\n", "gfx950")


def test_the_nop_that_is_there_grows():
    expect_fix(f"""
          {XDL4}
        - s_nop 1 ; mine
        + s_nop 5 ; mine
          s_mov_b32 s0, 0
          v_mov_b32 v8, v4
    """)


def test_a_full_nop_spills_into_another():
    expect_fix(f"  {FP8}\n- s_nop 14\n+ s_nop 15\n+ s_nop 3\n  v_mov_b32 v0, v31\n", "gfx950")


def test_a_nop_that_a_branch_skips_is_not_grown():
    expect_fix(f"""
          {XDL4}
          s_cbranch_scc0 join
          s_nop 0
          join:
        + s_nop 5
          v_mov_b32 v8, v4
    """)


def test_a_computed_nop_is_left_as_it_is():
    expect_fix(f"  n = 1\n  {XDL4}\n  s_nop n\n+ s_nop 4\n  v_mov_b32 v8, v4\n")


def test_nops_stay_out_of_a_loop_that_does_not_need_them():
    expect_fix(f"""
          {XDL4}
        + s_nop 5
          top:
          s_add_u32 s0, s0, 1
          v_add_f32 v8, v8, v4
          s_cbranch_scc1 top
    """)


def test_a_loop_gets_only_what_its_back_edge_needs():
    expect_fix(f"""
          {XDL4}
        + s_nop 3
          top:
        + s_nop 2
          v_add_f32 v8, v8, v4
          {XDL4}
          s_nop 2
          s_cbranch_scc1 top
    """)


def test_nops_at_the_end_of_a_loop_serve_its_start():
    expect_fix(f"""
          top:
          v_mov_b32 v8, v4
          {XDL4}
        + s_nop 6
          v_mov_b32 v9, v5
          s_cbranch_scc1 top
    """)


def test_a_wait_goes_in_first_and_counts_as_a_wait_state():
    expect_fix(f"""
          global_load_dword v9, v0, s[0:1]
          {XDL4}
        + s_waitcnt vmcnt(0)
        + s_nop 5
          v_add_f32 v8, v9, v4
    """)


def test_the_shift_bug_needs_gfx90a_and_an_unallocated_neighbour():
    shift = "k: v_lshrrev_b64 v[0:1], v15, v[2:3]\ns_endpgm\n"
    allocated = ".amdhsa_kernel k\n.amdhsa_next_free_vgpr {}\n.end_amdhsa_kernel"
    assert len(findings(shift + allocated.format(16), "gfx90a")) == 1
    assert findings(shift + allocated.format(17), "gfx90a") == []
    assert findings(shift, "gfx942") == []


def test_an_integer_dot_is_no_partial_write():
    snippet = "v_dot4_i32_i8 v14, v10, v3, v9\nv_mov_b32 v1, v14"
    assert "hazard/partial-write" not in [f.code for f in findings(snippet, pedantic=True)]


def test_a_row_that_llvm_lacks_is_credited_to_the_guide():
    snippet = "global_store_dwordx4 v[0:1], v[4:7], off\nds_read_b32 v4, v2"
    (found,) = findings(snippet, pedantic=True, select="hazard")
    assert "the ISA guide asks for 1" in found.message


@pytest.mark.parametrize(
    ("first", "missing"),
    [("v_cmpx_eq_u32 vcc, v0, v1", [4]), ("v_add_co_u32_e64 v5, exec, v0, v1", [])],
)
def test_only_a_compare_into_exec_delays_a_swap(first, missing):
    found = findings(f"{first}\nv_permlane16_swap_b32 v2, v3", "gfx950")
    assert [finding.data["missing"] for finding in found] == missing


@pytest.mark.parametrize(
    ("part", "grade"),
    [("WORD_0", "pedantic"), ("BYTE_0", "pedantic"), ("WORD_1", "error"), ("BYTE_1", "error")],
)
def test_only_a_result_that_sdwa_moves_is_late(part, grade):
    text = f"v_mov_b32_sdwa v2, v0 dst_sel:{part}\nv_mov_b32_sdwa v2, v1 dst_sel:BYTE_3"
    assert [one.data["grade"] for one in findings(text, pedantic=True)] == [grade]
    assert len(findings(text)) == (grade == "error")


@pytest.mark.parametrize("target", ["gfx942", "gfx1250"])
def test_a_bad_line_may_be_the_remedy_on_every_generation(target):
    lines = (
        "v_mfma_f32_16x16x4_f32 v[0:3], v4, v5, v[0:3]"
        if target == "gfx942"
        else "v_rcp_f32 v0, v4"
    )
    found = findings(f"{lines}\nwait_a_while 16\nv_mov_b32 v6, v0", target)
    assert [finding.code for finding in found] == ["syntax/unknown-instruction"]
