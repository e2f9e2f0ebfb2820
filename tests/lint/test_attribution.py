"""Findings and fixes through macros and includes."""

import os

import pytest
from snippets import expect, expect_fix, findings, text_of

import asmlint

MFMA = "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0"


def test_a_fault_in_a_body_is_one_finding_with_its_count():
    (found,) = expect(r"""
        .macro invert r
          v_rcp_f32 v\r, v0
          v_mov_b32 v9, v\r ; expect: hazard/trans-result
        .endm
        .rept 100
          invert 1
          invert 2
        .endr
    """)
    assert found.message.endswith("(in all 200 expansions)")
    assert found.data["count"] == 200
    assert [(one.span.line, one.message) for one in found.related] == [
        (2, "written here"),
        (6, "`invert` is called here"),
        (5, "repeated here"),
    ]


def test_the_body_gets_the_most_that_any_expansion_needs():
    expect_fix(f"""
          .macro use
        +   s_nop 6
            v_mov_b32 v9, v4
          .endm
          {MFMA}
          s_nop 1
          use
          {MFMA}
          use
    """)


def test_a_nop_in_the_body_grows_only_if_every_expansion_has_it():
    expect_fix(f"""
          .macro both
            {MFMA}
        -   s_nop 1
        +   s_nop 6
            v_mov_b32 v9, v4
          .endm
          both
          both
    """)


SOME_CALLS = f"""
          .macro use
            s_mov_b32 s0, 0
            v_mov_b32 v9, v4
          .endm
          use
          {MFMA}
        + s_nop 5
          use ; expect: hazard/mfma-result-read
          use
"""


def test_a_fault_of_one_call_is_reported_and_fixed_there():
    expect_fix(SOME_CALLS)
    (found,) = expect(SOME_CALLS.replace("+ s_nop 5", ""))
    assert found.message.startswith("in macro `use`: v_mov_b32 reads v4")
    assert 3 in [one.span.line for one in found.related]


def test_a_wait_at_the_call_allows_for_the_loads_that_the_body_starts():
    expect_fix("""
          .macro use
            global_load_dword v3, v0, s[0:1]
            v_mov_b32 v9, v1
          .endm
          use
          global_load_dword v1, v0, s[0:1]
          global_load_dword v2, v0, s[0:1]
        + s_waitcnt vmcnt(1)
          use
    """)


def test_the_fix_goes_in_the_innermost_macro_that_always_needs_it():
    expect_fix("""
          .macro inner
            v_mov_b32 v9, v1
          .endm
          .macro outer
            v_rcp_f32 v1, v0
        +   s_nop 0
            inner
          .endm
          inner
          outer
          outer
    """)


def test_where_neither_body_nor_call_is_right_the_fix_is_not_safe():
    text = r"""
        .macro pair r
          v_rcp_f32 v1, v0
          v_mov_b32 v9, v\r
        .endm
        pair 2
        pair 1 ; expect: hazard/trans-result
    """
    (found,) = expect(text)
    assert not found.fix.safe


def test_a_fix_does_not_go_above_a_label_that_the_body_loops_to():
    text = r"""
        .macro spin r
        top\@: v_mov_b32_dpp v9, v\r row_shr:1
          v_mov_b32 v1, 0
          s_cbranch_scc1 top\@
        .endm
        spin 2
        spin 1
    """
    result = asmlint.fix(text_of(text), target="gfx942", unsafe=True)
    assert (result.findings, result.text.splitlines()[1]) == ([], r"top\@: s_nop 0")


def test_in_a_repetition_the_first_pass_is_served_from_above():
    expect_fix(f"""
          {MFMA}
        + s_nop 6
          .rept 4
            v_mov_b32 v9, v4
          .endr
    """)


def test_and_the_other_passes_from_its_body():
    expect_fix("""
          .rept 4
        +   s_nop 0
            v_mov_b32 v9, v1
            v_rcp_f32 v1, v0
          .endr
    """)


def test_a_barrier_goes_in_no_body_that_only_sometimes_needs_it():
    text = r"""
        .macro exchange mask
          v_xor_b32 v2, \mask, v1
          ds_write_b32 v1, v0
          ds_write_b32 v2, v0
          s_waitcnt lgkmcnt(0)
          s_barrier
        .endm
        v_lshlrev_b32 v1, 2, v0
        exchange 4
        exchange 256
    """
    (found,) = findings(text, workgroup_size=128)
    assert (found.line, found.fix) == (10, None)


def test_a_body_fix_corrects_a_numeric_branch_over_every_expansion():
    expect_fix("""
          .macro pair
            v_rcp_f32 v1, v0
        +   s_nop 0
            v_mov_b32 v9, v1
          .endm
        - s_cbranch_scc0 4
        + s_cbranch_scc0 6
          pair
          pair
          s_endpgm
    """)


def test_a_bad_argument_is_reported_at_its_call():
    expect(r"""
        .macro clear r
          v_mov_b32 v[\r], 0
        .endm
        clear 1
        clear 300 ; expect: syntax/invalid-line
    """)


@pytest.fixture
def check(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "outer.inc").write_text('.include "inner.inc"\n')
    (tmp_path / "lib" / "inner.inc").write_bytes(
        b"\xef\xbb\xbf.macro pair ; \xe9\r\n v_rcp_f32 v1, v0\r\n v_mov_b32 v9, v1\r\n.endm\r\n"
        b".macro use\r\n v_mov_b32 v9, v1\r\n.endm"
    )
    linter = asmlint.Linter(target="gfx942", include_dirs=[tmp_path / "lib"])
    return lambda text: linter.check(text, str(tmp_path / "k.s"))


def test_a_fault_in_an_included_macro_is_reported_once_in_the_file_being_checked(check, tmp_path):
    (found,) = check('.include "outer.inc"\npair\npair\n')
    assert (found.path, found.line, found.data["count"]) == (str(tmp_path / "k.s"), 2, 2)
    assert [(os.path.basename(one.span.path), one.span.line) for one in found.related] == [
        ("inner.inc", 2),
        ("inner.inc", 3),
    ]
    assert found.fix is None


def test_an_included_file_is_never_edited(check):
    text = '.include "outer.inc"\n' + "v_rcp_f32 v1, v0\nuse\n" * 2
    (found,) = check(text)
    assert asmlint.apply_edits(text, found.fix.edits) == text.replace("use", "s_nop 0\nuse")


def test_an_include_cycle_is_one_finding(check, tmp_path):
    (tmp_path / "a.inc").write_text('.include "a.inc"\n' * 2)
    (found,) = check('s_nop 0\n.include "a.inc"')
    assert (found.code, found.line) == ("syntax/runaway", 2)


def test_only_regular_files_are_included(check, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "lib"):
        (found,) = check(f's_nop 0\n.include "{name}"')
        assert "not a regular file" in found.message


def test_includes_come_through_the_callers_reader():
    files = {"a.inc": "v_rcp_f32 v1, v0"}
    (found,) = findings('.include "a.inc"\nv_mov_b32 v2, v1', read_file=files.__getitem__)
    assert (found.line, found.related[0].span.path) == (2, "a.inc")
