"""The hazards of gfx900 and of gfx10 and later, and their remedies."""

import pytest
from snippets import assembles, expect, expect_fix, findings, text_of

import asmlint

WAVE64 = ".amdhsa_kernel k\n.amdhsa_wavefront_size32 0\n.end_amdhsa_kernel"
DENSE = "v_wmma_f32_16x16x32_f16 v[16:23], v[0:7], v[8:15], v[24:31]"
MASK = "v_cndmask_b32 v0, v1, v2, s[0:1]"
BUFFER = "buffer_load_dword v1, v0, s[0:3], 0 offen"
DMA = "buffer_load_dword v0, s[0:3], 0 offen lds"
VALU = "v_mov_b32 v40, 0"


def hazards(target, *lines, **options):
    name, _, wide = target.partition(" ")
    text = "\n".join(("k:", *lines, "s_endpgm", WAVE64 * bool(wide)))
    found = asmlint.check(text, target=name, select="hazard,syntax", **options)
    return [(one.line - 1, one.code.removeprefix("hazard/"), one.data["missing"]) for one in found]


def test_a_consumer_after_two_paths_is_told_of_one_producer():
    lines = [
        "s_cbranch_scc0 other",
        "v_wmma_f32_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]",
        "s_branch both",
        "other: v_wmma_f32_16x16x16_f16 v[24:31], v[0:7], v[8:15], v[24:31]",
        "both: v_wmma_f32_16x16x16_f16 v[32:39], v[20:27], v[8:15], v[32:39]",
    ]
    (found,) = asmlint.check("\n".join(lines), target="gfx1100")
    named = {2: "v[20:23]", 4: "v[24:27]"}[found.related[0].span.line]
    assert f"reads {named} 0 VALU instructions after" in found.message


# fmt: off
PAIRS = [
    # target, code, what the last line lacks, the lines, a line before the last that ends it
    ("gfx906", "dpp-source", 2, ["v_mov_b32 v0, 0", "v_mov_b32_dpp v1, v0 row_shr:1"], "s_nop 1"),
    ("gfx900", "m0-write", 1, ["s_mov_b32 m0, 0", "v_interp_p1_f32 v0, v1, attr0.x"], "s_nop 0"),
    ("gfx1030", "hardware-register", 3,
     ["global_atomic_fmax v0, v1, s[0:1]", "s_denorm_mode 0"], VALU),
    ("gfx1010", "scalar-overwrite", 1, ["ds_read_b32 v1, v0", "s_mov_b32 exec_lo, 0"], "v_nop"),
    ("gfx1010", "scalar-overwrite", 1,
     ["s_load_dword s4, s[0:1], 0", "v_readfirstlane_b32 s0, v0"], "s_add_u32 s8, s8, 1"),
    ("gfx1010", "scalar-overwrite", 1,
     ["s_mov_b32 s0, exec_lo", "v_cmpx_eq_u32 v0, v1"], "v_cmp_eq_u32 s4, v0, v1"),
    ("gfx1100", "exec-write", 1, ["v_cmpx_eq_u32 v0, v1", "v_permlanex16_b32 v2, v3, 0, 0"], VALU),
    ("gfx1100", "trans-result", 6, ["v_rcp_f32 v1, v0", "v_mov_b32 v2, v1"], "ds_write_b32 v0, v0"),
    ("gfx1100", "trans-result", 5,
     ["v_rcp_f32 v1, v0", "v_rcp_f32 v5, v0", "v_dual_mov_b32 v2, v0 :: v_dual_mov_b32 v3, v1"],
     "v_rcp_f32 v6, v0"),
    ("gfx1150 wide", "partial-forwarding", 5,
     ["v_mov_b32 v1, 0", VALU, "s_mov_b64 exec, 0", VALU, "v_mov_b32 v2, 0", "v_or_b32 v3, v1, v2"],
     "v_mov_b32 v1, 0"),
    ("gfx1100 wide", "sgpr-rewrite", 1, [MASK, "s_mov_b32 s1, 0", "s_mov_b32 s5, s1"],
     "s_waitcnt_depctr 0xfffe"),
    ("gfx1100 wide", "sgpr-rewrite", 1, [MASK, "v_cmp_eq_u32 s[0:1], v0, v1", MASK],
     "s_waitcnt_depctr depctr_va_sdst(0)"),
    ("gfx1100", "lds-direct", 1, ["ds_write_b32 v0, v1", "lds_direct_load v1"], VALU),
    ("gfx1200", "sgpr-rewrite", 10, ["v_mov_b32 v0, s4", "s_mov_b32 s5, 0", "s_mov_b32 s6, s5"],
     "s_load_b32 s8, s[0:1], 0"),
    ("gfx1200", "sgpr-rewrite", 1, ["v_add_co_ci_u32 v0, vcc_lo, v0, v1, vcc_lo"] * 2,
     "s_wait_alu depctr_va_vcc(0)"),
    ("gfx1200", "wmma-result", 1,
     ["v_wmma_f32_16x16x16_f16 v[16:23], v[0:3], v[4:7], 0",
      "v_swmmac_f32_16x16x32_f16 v[24:31], v[0:3], v[8:15], v16"], "v_nop"),
    ("gfx1250", "trans-result", 1, ["v_rcp_f32 v1, v0", "s_nop 7", "v_mov_b32 v2, v1"], "v_nop"),
    ("gfx1250", "wmma-result", 1, [DENSE, VALU, VALU, VALU, "v_mov_b32 v32, v23"], VALU),
    ("gfx1250", "source-overwrite", 1, [DENSE, VALU, VALU, VALU, "v_mov_b32 v8, 0"], "v_nop"),
    ("gfx1250", "scratch-base", 10,
     ["s_mov_b32 s103, 0", "s_mov_b32 s0, src_flat_scratch_base_hi"], "s_wait_alu 0"),
    ("gfx1250", "hardware-register", 1,
     [VALU, "s_getreg_b32 s0, hwreg(HW_REG_WAVE_SCRATCH_BASE_LO)"], "s_wait_idle"),
    ("gfx1250", "hardware-register", 1,
     ["s_wait_alu 0", "s_getreg_b32 s0, hwreg(HW_REG_XNACK_STATE_PRIV)"], "s_wait_idle"),
    ("gfx1250", "hardware-register", 1, [VALU, "s_setreg_b32 hwreg(34), s0"], "s_wait_idle"),
    ("gfx1250", "hardware-register", 1,
     ["s_setreg_b32 hwreg(HW_REG_WAVE_MODE, 0, 4), s0", "s_set_vgpr_msb 64"], "s_nop 0"),
    ("gfx1250", "exec-write", 1,
     ["v_cmpx_eq_u32 v0, v1", "v_permlane16_b32 v2, v3, 0, 0"], "v_nop"),
    *(
        ("gfx1010", "lds-branch", 1, [first, "s_cbranch_scc0 0", last], "s_waitcnt_vscnt null, 0")
        for pair in ((DMA, BUFFER), ("ds_write_b32 v0, v1", "flat_store_dword v[2:3], v1"))
        for first, last in (pair, pair[::-1])
    ),
    ("gfx1250", "hardware-register", 1, ["v_nop", "s_setreg_b32 hwreg(1, 0, 1), s0"], "v_nop"),
    ("gfx1250", "hardware-register", 1, ["s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATUS)"],
     "s_wait_alu 0"),
    ("gfx1250", "hardware-register", 1, ["s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATUS)"],
     "s_wait_idle"),
    ("gfx1250", "hardware-register", 1,
     ["s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 4), 0", "s_set_vgpr_msb 64"], "s_nop 0"),
    ("gfx1250", "source-overwrite", 4,
     ["v_wmma_bf16f32_16x16x32_bf16 v[0:3], v[8:15], v[16:23], v[24:31]", "v_mov_b32 v24, 0"],
     "v_nop\nv_nop\nv_nop\nv_nop"),
    ("gfx1010", "scalar-overwrite", 1,
     ["global_store_dword v0, v1, s[0:1]", "s_waitcnt vmcnt(0)", "s_mov_b32 s0, 0"],
     "s_waitcnt_vscnt null, 0"),
]
# fmt: on
by_pair = pytest.mark.parametrize(("target", "code", "missing", "lines", "ender"), PAIRS)


@by_pair
def test_a_hazard_and_what_ends_it(target, code, missing, lines, ender):
    assert hazards(target, *lines) == [(len(lines), code, missing)]
    assert hazards(target, *lines[:-1], ender, lines[-1]) == []


@pytest.mark.parametrize(("target", "lines"), [(p[0], p[3]) for p in PAIRS if " " not in p[0]])
def test_its_fix_assembles_and_leaves_nothing(target, lines, llvm):
    result = asmlint.fix("\n".join((*lines, "")), target=target, select="hazard")
    assert (result.applied, result.findings) == (1, [])
    assert assembles(result.text, target)


@pytest.mark.parametrize(
    ("target", "lines"),
    [
        ("gfx1010", [DMA, "s_cbranch_scc0 0", "ds_write_b32 v0, v1"]),
        ("gfx1150", ["v_rcp_f32 v1, v0", "v_mov_b32 v2, v1"]),
        ("gfx1100", ["v_rcp_f16 v1.l, v0.l", "v_mov_b16 v2.l, v1.h"]),
        ("gfx1100", ["v_mov_b32 v0, 0", "v_mov_b32_dpp v1, v0 row_shr:1"]),
        ("gfx1030", ["v_cmpx_eq_u32 v0, v1", "v_permlane16_b32 v2, v3, 0, 0"]),
        ("gfx1030", ["global_load_dword v0, v1, s[0:1]", "global_load_dword v1, v0, s[0:1]"]),
        ("gfx1100", ["v_cndmask_b32 v0, v1, v2, s0", "s_mov_b32 s0, 0", "s_mov_b32 s5, s0"]),
        ("gfx1200", ["v_mov_b32 v0, s4", "s_mov_b32 s6, 0", "v_mov_b32 v0, s6"]),
        ("gfx1200", ["v_mov_b32 v0, s4", *["ds_nop"] * 4, "s_mov_b32 s4, 0", "v_mov_b32 v0, s4"]),
        ("gfx1250", [DENSE.replace("v[24:31]", "v[16:23]")] * 2),
        ("gfx1250", ["v_rcp_f32 v1, v0", "s_set_vgpr_msb 1", "v_mov_b32 v2, v1"]),
    ],
)
def test_near_misses(target, lines):
    assert hazards(target, *lines, pedantic=True) == []


@pytest.mark.parametrize(
    ("target", "first", "needed"),
    [
        ("gfx1250", "v_wmma_i32_16x16x64_iu8 v[16:23], v[0:7], v[8:15], 0", 8),
        ("gfx1250", "v_wmma_f32_16x16x128_f8f6f4 v[16:23], v[0:15], v[32:47], 0", 3),
        (
            "gfx1250",
            "v_wmma_f32_16x16x128_f8f6f4 v[16:23], v[0:7], v[32:43], 0 "
            "matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_FP6",
            3,
        ),
        (
            "gfx1250",
            "v_wmma_f32_16x16x128_f8f6f4 v[16:23], v[0:7], v[32:39], 0 "
            "matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_FP4",
            1,
        ),
        ("gfx1250", "v_wmma_f32_16x16x64_bf8_fp8 v[16:23], v[0:7], v[8:15], 0", 1),
        ("gfx1250", "v_wmma_f32_16x16x128_fp8_bf8 v[16:23], v[0:15], v[32:47], 0", 3),
        ("gfx1250", "v_wmma_f32_32x16x128_f4 v[16:31], v[0:15], v[32:39], 0", 3),
        ("gfx1250", "v_swmmac_f32_16x16x128_fp8_fp8 v[16:23], v[0:7], v[32:47], v[8:9]", 2),
        ("gfx1250", "v_swmmac_i32_16x16x128_iu8 v[16:23], v[0:7], v[32:47], v[8:9]", 4),
        ("gfx1251", "v_swmmac_f32_16x16x128_fp8_fp8 v[16:23], v[0:7], v[32:47], v[8:9]", 8),
        ("gfx1251", "v_swmmac_i32_16x16x128_iu8 v[16:23], v[0:7], v[32:47], v[8:9]", 16),
        ("gfx1250", "v_swmmac_f32_16x16x64_f16 v[16:23], v[0:7], v[32:47], v8", 2),
        ("gfx1251", DENSE, 8),
    ],
)
def test_the_distance_after_a_wmma_goes_by_its_kind(target, first, needed):
    dependent = "v_wmma_f32_16x16x32_f16 v[48:55], v[16:23], v[56:63], 0"
    assert hazards(target, first, "v_mov_b32 v60, v16") == [(2, "wmma-result", needed)]
    assert hazards(target, first, dependent) == [(2, "wmma-result", needed + 1)]


@pytest.mark.parametrize(
    ("target", "lines"),
    [
        ("gfx1200", ["v_wmma_f32_16x16x16_f16 v[8:15], v[0:3], v[4:7], 0", "v_mov_b32 v0, v8"]),
        ("gfx1250", [DENSE, "v_mov_b32 v24, 0"]),
        ("gfx1100", ["v_cmpx_eq_u32 v0, v1", "v_nop", "v_permlane16_b32 v2, v3, 0, 0"]),
        (
            "gfx1200",
            ["v_mov_b32 v0, s0", "s_mov_b32 s0, 0", "global_inv", "v_mov_b32 v0, s0"],
        ),
    ],
)
def test_what_only_one_tool_asks_for_is_pedantic(target, lines):
    assert hazards(target, *lines) == []
    assert [line for line, _, _ in hazards(target, *lines, pedantic=True)] == [len(lines)]


def test_a_message_names_every_link():
    (found,) = expect(
        """
        v_add_nc_u32 v1, s4, v0
        s_add_co_u32 s5, s5, 64
        v_mul_f32 v2, s5, v0 ; expect: hazard/sgpr-rewrite
        v_mul_f32 v3, s5, v0
        """,
        "gfx1200",
    )
    assert found.message == (
        "v_mul_f32 reads s5 after s_add_co_u32 writes it, which follows v_add_nc_u32's read of s4; "
        "gfx1200 needs `s_wait_alu depctr_sa_sdst(0)` between them"
    )
    assert [(one.span.line, one.message) for one in found.related] == [
        (2, "written here"),
        (1, "read here"),
    ]


def test_a_chain_can_begin_with_the_code():
    (found,) = findings("s_setreg_b32 hwreg(1, 0, 1), s0", "gfx1250", select="hazard")
    assert found.message.endswith("start of the code; gfx1250 needs `v_nop` 2 times before it")


def test_chains_follow_loops_and_the_shortest_path():
    (found,) = expect(
        f"""
        top:
        v_mov_b32 v32, v16 ; expect: hazard/wmma-result
        {DENSE}
        v_nop
        s_cbranch_scc1 skip
        v_nop
        skip:
        s_cbranch_scc0 top
        s_endpgm
        """,
        "gfx1250",
        select="hazard",
    )
    assert (found.data["needed"], found.data["missing"]) == (4, 3)


def test_a_function_that_others_can_call_takes_every_sgpr_to_have_been_read():
    found = expect(
        """
        .type helper,@function
        helper:
        s_mov_b32 s4, 0
        v_mov_b32 v0, s4 ; expect: hazard/sgpr-rewrite
        s_mov_b32 s5, 0
        s_setpc_b64 s[30:31] ; expect: hazard/sgpr-rewrite
        """,
        "gfx1200",
        select="hazard",
    )
    assert [one.severity for one in found] == ["warning", "warning"]
    assert "leads to code that may read s5" in found[1].message


REWRITE = "s_mov_b32 s4, 0", "v_mov_b32 v0, s4"


def test_an_undecodable_word_is_neither_a_call_nor_a_return():
    text = "\n".join(("s_mov_b32 s6, 0", "v_mov_b32 v0, s8", "s_mov_b32 s8, 0", ".long 0xffffffff"))
    found = findings("\n".join((text, *REWRITE)), "gfx1201", select="hazard")
    assert [one.code for one in found] == ["coverage/machine-code"]


def test_padding_that_runs_into_a_kernel_is_no_function():
    kernel = "\n".join(("next:", *REWRITE, "s_endpgm", ".amdhsa_kernel next\n.end_amdhsa_kernel"))
    assert hazards("gfx1201", "s_endpgm", "v_illegal", kernel) == []


def test_a_bad_line_may_be_the_remedy():
    text = "v_rcp_f32 v1, v0\ns_waitcnt_depctr depctr_va_vdts(0)\nv_mov_b32 v2, v1"
    assert [one.family for one in findings(text, "gfx1100")] == ["syntax"]


def test_one_wait_serves_two_chains():
    expect_fix(
        """
          v_fma_f32 v0, s0, s2, v0
          s_mov_b32 s0, 0
          v_readfirstlane_b32 s2, v0
        + s_wait_alu depctr_sa_sdst(0) depctr_va_sdst(0)
          v_fma_f32 v0, s0, s2, v0
        """,
        "gfx1200",
    )


def test_a_remedy_in_a_macro_is_added_once():
    expect_fix(
        r"""
          .macro invert a
          v_rcp_f32 \a, \a
        + v_nop
          v_add_f32 \a, \a, \a
          .endm
          invert v0
          invert v1
        """,
        "gfx1250",
    )


def test_an_eight_byte_remedy_moves_a_numeric_branch_by_two(llvm):
    snippet = """
          v_cmpx_eq_u32 v0, v1
        - s_cbranch_execz 2
        + s_cbranch_execz 4
        + v_cmp_eq_u32_e64 null, 0, 0
          v_permlane16_b32 v2, v3, 0, 0
          s_endpgm
        """
    expect_fix(snippet, "gfx1250")
    assert assembles("\n".join(line[2:] for line in text_of(snippet).split("\n")), "gfx1250")


def test_the_longer_distance_of_the_first_stepping_is_pedantic():
    text = "v_wmma_f32_16x16x64_fp8_fp8 v[16:23], v[0:7], v[8:15], 0\nv_nop\nv_mov_b32 v40, v16"
    assert findings(text, "gfx1250") == []
    [found] = findings(text, "gfx1250", pedantic=True)
    assert (found.data["needed"], found.data["grade"]) == (4, "pedantic")


def test_a_long_nop_counts_in_full_from_gfx12_on():
    lines = "v_wmma_f32_16x16x16_f16 v[8:15], v[0:3], v[4:7], 0", "s_nop 16", "v_mov_b32 v0, v8"
    assert hazards("gfx1201", *lines, pedantic=True) == []
