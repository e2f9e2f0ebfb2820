"""No comment derails what follows it, or hides code in silence."""

import pytest
from snippets import expect, findings, llvm_mc

import asmlint
from asmlint.syntax.source import Source, strip_comment

HAZARD = "v_rcp_f32 v1, v0\nv_mov_b32 v2, v1\n"
(CODE,) = (finding.code for finding in findings(HAZARD))


def codes(text, **options):
    return [(finding.line, finding.code) for finding in findings(text, **options)]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("v_mov_b32 v1, v101 /*v357*/// 0000: 7E020365", "v_mov_b32 v1, v101"),
        ("v_mov_b32 v1 /*v257*/, v2", "v_mov_b32 v1         , v2"),
        ("s_nop 4 //* no block", "s_nop 4"),
        ("s_nop 4 /* ; // */ + 1 ; more", "s_nop 4            + 1"),
        ('.ascii "/* // ;" /*/ x */', '.ascii "/* // ;"'),
        ("s_nop 4 /* cut off", "s_nop 4"),
    ],
)
def test_where_a_line_is_cut(line, said):
    assert strip_comment(Source(line, "").code[0]).rstrip() == said


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "line",
    [
        "s_nop 0 /*a*/// b /*",
        "s_nop 0 ; /*",
        "# /*",
        "  # it's /*",
        '.file "/*"',
        "s_nop '\"' /**/",
    ],
)
def test_what_opens_no_comment(line, newline):
    text = f"s_nop 0\n{line}\n{HAZARD}/* end */\n".replace("\n", newline)
    assert [(f.line, f.code) for f in asmlint.check(text, target="gfx942")] == [(4, CODE)]


def test_the_code_after_an_unclosed_comment_is_checked_and_its_prose_is_not():
    text = f"s_nop 0 /* a note\n * Note: it goes on,\n   and on\n{HAZARD}s_nop 0 /*v357*\n{HAZARD}"
    unclosed = "syntax/invalid-line"
    assert codes(text) == [(1, unclosed), (5, CODE), (6, unclosed), (8, CODE)]


def test_an_unclosed_comment_in_an_included_file(tmp_path):
    (tmp_path / "part.inc").write_text(f"/* a note\n{HAZARD}")
    found = codes('.include "part.inc"\n', include_dirs=[str(tmp_path)])
    assert sorted(found) == [(1, CODE), (1, "syntax/invalid-line")]


def test_only_what_comes_before_the_end_directive_counts():
    expect("s_nop 0 /* open ; expect: syntax/invalid-line\ns_endpgm\n.end\n/* open")


def test_a_comment_that_runs_into_the_next_is_reported():
    text = f"s_nop 0 /*v357*\n{HAZARD}/* the end */\ns_endpgm\n"
    assert b"v_rcp" not in llvm_mc(text, "gfx942").stdout
    (found,) = findings(text)
    assert (found.line, found.code) == (1, "coverage/comment-overrun")
    assert "line 4, and hides 2 instructions" in found.message
    assert asmlint.expand(text, target="gfx942").text.split() == ["s_nop", "0", "s_endpgm"]


@pytest.mark.parametrize(
    "comment", [f"/* old:\n{HAZARD}*/", f"/*\n{HAZARD}/* x */", "/* see a/*.s\nfor more /* */"]
)
def test_code_that_is_commented_out_on_purpose_is_not(comment):
    assert codes(f"{comment}\ns_endpgm\n") == []


def test_a_string_is_no_comment():
    assert codes(f'.ident "; asmlint: ignore-file=hazard ;"\n{HAZARD}') == [(3, CODE)]


def test_a_target_in_a_comment_is_not_the_target():
    expect(
        """
        /*
        .amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
        */
        .if .amdgcn.gfx_generation_number != 9
        .error "wrong"
        .endif
        .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
        s_endpgm
        """,
        target=None,
    )


def test_the_disassemblers_comments_on_high_registers():
    source = "s_set_vgpr_msb 0x55\nv_add_nc_u32 v148, v148, v157\ns_set_vgpr_msb 0\ns_endpgm\n"
    assert codes(".long 0xbf860055, 0x4b293b94, 0xbf860000\ns_endpgm\n", target="gfx1250") == []
    built = llvm_mc(source, "gfx1250", "-filetype=obj", "-o", "-").stdout
    assert asmlint.check(built.decode("utf-8", "surrogateescape")) == []
