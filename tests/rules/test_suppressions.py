"""Comments that silence findings."""

import pytest
from snippets import expect, expect_fix, findings

import asmlint

HAZARD = "v_rcp_f32 v1, v0\nv_mov_b32 v2, v1"


@pytest.mark.parametrize(
    "comment",
    [
        "; asmlint: ignore=hazard/trans-result",
        "// ASMLINT: Ignore = Hazard -- it is fine, see below",
        "/* asmlint: ignore=all */",
        "; a remark ; asmlint: ignore=hazard",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_comment_silences_its_line(comment, newline):
    assert findings(f"{HAZARD} {comment}\n".replace("\n", newline)) == []


def test_a_comment_by_itself_is_about_the_next_statement_alone():
    expect("""
        v_rcp_f32 v1, v0
        ; asmlint: ignore=hazard
        ; more words

        v_mov_b32 v2, v1
        v_rcp_f32 v3, v0
        v_mov_b32 v2, v3 ; expect: hazard/trans-result
    """)


def test_a_fix_does_not_part_a_comment_from_its_line():
    expect_fix("""
          global_load_dword v2, v0, s[0:1]
          v_lshlrev_b32 v1, 7, v0
          ; asmlint: ignore=lds
        + s_waitcnt vmcnt(0)
          ds_read_b32 v2, v1
    """)
    text = "v_lshlrev_b32 v1, 7, v0\n; asmlint: ignore=lds\ns_waitcnt vmcnt(0)\nds_read_b32 v2, v1"
    assert findings(text) == []


def test_a_range_and_a_file():
    expect("""
        ; asmlint: disable=hazard
        v_rcp_f32 v1, v0
        v_mov_b32 v2, v1
        ; asmlint: enable=hazard
        v_rcp_f32 v1, v0
        v_mov_b32 v2, v1 ; expect: hazard/trans-result
    """)
    assert findings(f"{HAZARD}\n; asmlint: ignore-file=hazard/trans-result") == []


def test_a_suppressed_finding_is_not_fixed():
    text = f"{HAZARD} ; asmlint: ignore=hazard\n"
    assert asmlint.fix(text, target="gfx942", unsafe=True).text == text


def test_a_comment_at_a_call_covers_that_call_and_one_in_an_included_body_covers_all():
    macro = f".macro m\n{HAZARD}%s\n.endm\n"
    text = '.include "m.inc"\nm ; asmlint: ignore=hazard\nm\n'
    [found] = findings(text, read_file=lambda _: macro % "")
    assert found.line == 3
    text = '.include "m.inc"\nm\nm\n'
    assert findings(text, read_file=lambda _: macro % " ; asmlint: ignore=hazard") == []


def test_each_unused_name_is_reported_and_its_removal_is_unsafe():
    [found] = findings(f"{HAZARD} ; asmlint: ignore=hazard,waitcnt")
    assert (found.code, found.fix.safe) == ("suppression/unused", False)
    assert found.span.line_text[found.span.column - 1 : found.span.end_column - 1] == "waitcnt"
    expect_fix(
        """
        - ; asmlint: ignore=lds -- gone
          v_rcp_f32 v1, v0
        - v_mov_b32 v2, v1 ; asmlint: ignore=lds, hazard,waitcnt
        + v_mov_b32 v2, v1 ; asmlint: ignore=hazard
        - s_endpgm ; kept ; asmlint: ignore=kernel
        + s_endpgm ; kept
        """,
        unsafe=True,
    )


def test_a_comment_is_not_called_unused_unless_its_rule_ran_on_its_line():
    text = "s_endpgm ; asmlint: ignore=lds"
    assert findings(text, ignore="lds") == []
    assert findings(f"s_nop 0\n.if 0\n{text}\n.endif\n") == []
    assert findings(f"s_nop 0\n.macro idle\n{text}\n.endm\n") == []
    assert [found.code for found in findings(text)] == ["suppression/unused"]


@pytest.mark.parametrize(
    ("comment", "cause"),
    [
        ("ignore=hazrd", "did you mean `hazard`"),
        ("ignore", "needs codes"),
        ("enable=lds", "no `disable=lds`"),
        ("ignor=hazard", "unknown setting `ignor`"),
    ],
)
def test_a_mistyped_comment_is_an_error_and_hides_nothing(comment, cause):
    found = {one.code: one.message for one in findings(f"{HAZARD} ; asmlint: {comment}")}
    assert found.keys() == {"hazard/trans-result", "syntax/invalid-setting"}
    assert cause in found["syntax/invalid-setting"]
