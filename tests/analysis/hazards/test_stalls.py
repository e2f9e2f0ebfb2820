"""Stalls that fill a gap lower its grade, and change nothing else."""

import pytest
from schedules import schedule
from snippets import expect_fix, findings

import asmlint

XDL4 = "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]"
OTHER = "v_mfma_f32_16x16x16_f16 v[12:15], v[8:9], v[10:11], v[12:15]"
SGEMM = "v_mfma_f32_16x16x4_f32 v[12:15], v8, v9, v[12:15]"
F64 = "v_mfma_f64_16x16x4f64 v[12:19], v[8:9], v[10:11], v[12:19]"
OLD = "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[0:15]"
PACKED = "v_pk_mul_f32 v[20:21], v[22:23], v[24:25]"
HALVES = "v_pk_mul_f16 v20, v22, v24"
PLAIN = "v_mul_f32 v26, v22, v24"
FACTOR = "v_mov_b32 v0, 0"
READ = "v_mov_b32 v30, v7"  # the last register, which does not come early
STORE = "ds_write_b32 v31, v7"
SOURCE, DPP = "v_mov_b32 v1, 0", "v_mov_b32_dpp v2, v1 row_shr:1"
MATRIX, WAITS, BARRIER, BRANCH = "an MFMA waits", "packed f32 waits", "a barrier", "a taken branch"


def hazards(lines, target, **options):
    return findings("\n".join(lines), target, select="hazard", **options)


# Target, lines whose gap is filled, the stall, and a twin that is as short on paper but not filled.
TWINS = [
    ("gfx950", [FACTOR, OTHER, XDL4], MATRIX, [FACTOR, PLAIN, XDL4]),
    ("gfx942", [FACTOR, OTHER, XDL4], MATRIX, [FACTOR, SGEMM, XDL4]),
    ("gfx942", [FACTOR, OTHER, XDL4], MATRIX, [FACTOR, F64, XDL4]),
    ("gfx942", [XDL4, OTHER, OTHER, STORE], MATRIX, [XDL4, OTHER, PLAIN, STORE]),
    ("gfx942", [XDL4, PACKED, PLAIN, READ], WAITS, [XDL4, PLAIN, PACKED, READ]),
    ("gfx950", [XDL4, PACKED, PLAIN, READ], WAITS, [XDL4, PLAIN, PACKED, READ]),
    ("gfx950", [XDL4, PACKED, PLAIN, STORE], WAITS, [XDL4, HALVES, PLAIN, STORE]),
    ("gfx9-4-generic", [SOURCE, "s_barrier", DPP], BARRIER, [SOURCE, PLAIN, DPP]),
    ("gfx942", [SOURCE, "s_barrier", DPP], BARRIER, [SOURCE, "s_waitcnt vmcnt(0)", DPP]),
    ("gfx950", [SOURCE, "s_barrier", DPP], BARRIER, [SOURCE, "v_exp_f32 v9, v8", DPP]),
    (
        "gfx942",
        [SOURCE, "s_cbranch_scc0 there", "s_endpgm", f"there: {DPP}"],
        BRANCH,
        [SOURCE, "s_cbranch_scc0 there", DPP, "there: s_endpgm"],
    ),
    (
        "gfx950",
        [SOURCE, "s_branch there", f"there: {DPP}"],
        BRANCH,
        [SOURCE, "s_cbranch_scc0 there", f"there: {DPP}"],
    ),
    (
        "gfx942",
        [f"again: {DPP}", SOURCE, "s_cbranch_scc0 again"],
        BRANCH,
        [SOURCE, "again: s_nop 0", DPP, "s_cbranch_scc0 again"],
    ),
]


@pytest.mark.parametrize(("target", "lines", "stall", "twin"), TWINS)
def test_a_filled_gap_is_a_warning_and_its_twin_an_error(target, lines, stall, twin):
    (filled,), (short,) = hazards(lines, target), hazards(twin, target)
    assert (filled.severity, short.severity) == ("warning", "error")
    assert stall in filled.message
    assert "stalls" not in short.message
    assert filled.data["missing"] == short.data["missing"]
    assert filled.data["evidence"].startswith(f"{short.data['evidence']}; ")


@pytest.mark.parametrize(("target", "lines"), [twin[:2] for twin in TWINS])
def test_pedantic_and_the_fix_go_by_the_paper_count(target, lines):
    text = "\n".join(lines) + "\n"
    (found,) = hazards(lines, target)
    strict = hazards(lines, target, pedantic=True)
    assert (found.line, found.data["missing"]) in [(f.line, f.data["missing"]) for f in strict]
    fixed = asmlint.fix(text, target=target, select="hazard")
    assert not fixed.findings
    assert fixed.text != text


def test_the_message_gives_both_counts():
    (found,) = hazards([SOURCE, "s_barrier", DPP], "gfx942")
    assert found.message == (
        "v_mov_b32_dpp reads v1 1 wait state after v_mov_b32 writes it; gfx942 needs 2 "
        "(stalls make it at least 2: a barrier takes 2 wait states)"
    )


@pytest.mark.parametrize(
    "lines",
    [
        [SOURCE, "s_barrier", DPP],
        [SOURCE, "s_branch there", f"there: {DPP}"],
        [XDL4.replace("16_f16", "16f16"), PACKED, "s_nop 3", READ],
    ],
)
def test_a_stall_counts_only_where_it_is_known(lines):
    assert [found.severity for found in hazards(lines, "gfx90a")] == ["error"]


def test_the_figure_for_two_mfmas_already_allows_for_their_own_stall():
    (found,) = hazards([OLD, "v_mfma_f32_32x32x8f16 a[16:31], a[0:1], v[2:3], a[16:31]"], "gfx908")
    assert (found.severity, found.data["missing"]) == ("error", 4)


def test_a_path_without_the_stall_keeps_the_error():
    lines = [XDL4, "s_cbranch_scc0 there", "s_nop 2", f"there: {PLAIN}", PLAIN, STORE]
    assert [found.severity for found in hazards(lines, "gfx942")] == ["error"]
    lines[2] = "s_nop 3"
    assert [found.severity for found in hazards(lines, "gfx942")] == ["warning"]


def test_a_warning_does_not_hide_the_error_that_its_nops_cure():
    lines = [XDL4, OTHER, "s_nop 2", READ, "v_mov_b32 v31, v15"]
    (found,) = hazards(lines, "gfx942")
    assert (found.line, found.severity) == (4, "error")
    assert "Also, a later v_mov_b32 reads v15 4 wait states after" in found.message
    assert [related.span.line for related in found.related] == [1, 2, 5]
    assert [found.severity for found in hazards(lines[:-1], "gfx942")] == ["warning"]


def test_an_error_that_is_reported_anyway_leaves_the_warning_alone():
    lines = [XDL4, "s_nop 0", OTHER, "s_nop 3", READ, "v_mov_b32 v31, v15"]
    assert [found.severity for found in hazards(lines, "gfx942")] == ["warning", "error"]


def test_the_fix_of_a_filled_gap_is_the_whole_paper_gap():
    expect_fix(
        f"""
          {XDL4}
          {PACKED}
          {PLAIN}
        + s_nop 4
          {READ}
        """,
        select="hazard",
    )


@pytest.mark.parametrize(
    ("target", "load", "severity"),
    [
        ("gfx950", "global_load_lds_dword v0, s[0:1]", "warning"),
        ("gfx942", "global_load_lds_dword v0, s[0:1]", "warning"),
        ("gfx90a", "global_load_dword v0, s[0:1] lds", "error"),
        ("gfx950", "scratch_load_lds_dword v0, off", "error"),
        ("gfx950", "ds_read_addtid_b32 v0", "error"),
    ],
)
def test_m0_before_a_global_dma_is_a_warning_where_kernels_ship_without_the_gap(
    target, load, severity
):
    (found,) = hazards(["s_mov_b32 m0, 0", load], target)
    assert (found.code, found.severity, found.data["missing"]) == ("hazard/m0-write", severity, 1)


def test_a_nop_that_a_stall_would_cover_is_not_redundant():
    text = f"{XDL4}\n{PACKED}\n{PLAIN}\ns_nop {{}}\n{READ}\ns_endpgm\n"
    assert not findings(text.format(4), select="perf")
    assert len(findings(text.format(5), select="perf")) == 1


@pytest.mark.parametrize("policy", ["priority", "cooperative"])
def test_the_scheduler_keeps_the_paper_gap(policy):
    text = f"{XDL4}\n{PACKED}\ns_nop 5\n{READ}\n{PLAIN}\ns_endpgm\n"
    scheduled = schedule(text, policy)
    assert not findings(scheduled, select="hazard")


def test_a_filled_path_does_not_speak_for_one_that_is_not():
    early = "v_mov_b32 v30, v4"
    lines = [XDL4, "s_cbranch_scc0 there", "s_nop 2", f"there: {PLAIN}", PLAIN, early]
    (found,) = hazards(lines, "gfx942")
    assert found.severity == "warning"
    assert BRANCH in found.message
    assert found.message.endswith("(the matrix unit's own timing may make up the rest)")
