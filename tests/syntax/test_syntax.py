"""What the assembler accepts is read, and what it refuses is one finding."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from snippets import assembles, expect, findings, underlined

import asmlint

VALID = [
    "V_ADD_F32 v1, |v2|, -v3",
    "v_add_f32_e64 v1, -|v2|, neg(v3) clamp mul:2",
    "v_add_f32 v1 v2 v3",
    "v_add_f32 v0, v1 -v2",
    "v_mov_b32 v [ 1 ], 1.5e3",
    "v_mov_b32 v1, 'a'",
    "s_getreg_b32 s0, {id: 1, offset: 0, size: 4}",
    "global_load_dword v0, v[2:3], off inst_offset:4",
    "v_mov_b32 v1, 0x3f800000U",
    "v_fma_f32 v1, 0.15915494, 0xffffffff, v2",
    "v_mov_b32 v1, src_shared_base",
    "v_mov_b32_sdwa v1, sext(v2) dst_sel:BYTE_0 dst_unused:UNUSED_PAD src0_sel:WORD_1",
    "v_mov_b32 v1, v2 quad_perm:[1, 0, 3, 2] row_mask:0xf bound_ctrl:0",
    "v_cmp_eq_u32 v0, v1",
    "v_cndmask_b32 v0, v1, v2",
    "s_mov_b64 [s2,s3], [exec_lo, exec_hi]",
    "s_mov_b32 ttmp3, m0",
    "s_load_dword s0, s[2:3] glc",
    "s_waitcnt vmcnt(0) & lgkmcnt(1)",
    "s_waitcnt vmcnt(0), lgkmcnt_sat(99)",
    "s_waitcnt 0xc07f",
    "s_sendmsg sendmsg(MSG_INTERRUPT)",
    "s_getreg_b32 s0, hwreg(HW_REG_HW_ID, 0, 4)",
    "s_set_gpr_idx_on s0, gpr_idx(SRC0,DST)",
    "ds_read_b32 v1, v0 offset: 4 + 4",
    'ds_swizzle_b32 v1, v0 offset:swizzle(BITMASK_PERM, "01pi0")',
    "global_load_dword v1, v[2:3], off offset:-8 nosc0",
    "buffer_load_dword v1, off, s[4:7], 0 offset:16",
    "tbuffer_load_format_x v1, off, s[4:7], 0 format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]",
    "v_mfma_f32_16x16x4f32 acc[0:3], v0, v1, acc[0:3]",
    "a: b: s_nop 0 /* ; */ // /*",
    "# v_nonsense",
    "x = 4 ; four\nv_mov_b32 v[x+1], x",
    "s_mov_b32 s0, LATER\n.set LATER, 12",
    ".set lds, 4\nbuffer_load_dword v1, s[4:7], 0 offen offset:lds lds",
    "1: s_cbranch_scc0 1f\ns_branch 1b\n1:",
    '.section .rodata,"a"\n.asciz "; /* x"\n.text',
    "s_endpgm\n.end\nthis is never read",
]

INVALID = [
    ("v_mov_b32 v1,", "invalid-operand", "lacks operand 2"),
    ("v_mov_b32 v1, , v2", "invalid-line", "missing before a comma"),
    ("v_mov_b32 v1, v2, v3", "invalid-operand", "one too many"),
    ("v_mov_b32 s1, v2", "invalid-operand", "must be a VGPR"),
    ("v_mov_b32 v256, 0", "invalid-line", "no register v256"),
    ("v_mov_b32 v[base], 0", "undefined-symbol", "`base` is not defined"),
    ("v_mov_b32 v[3:1], 0", "invalid-line", "backwards"),
    ("v_mov_b32 v1, 0x", "invalid-line", "not a valid number"),
    ("v_mov_b32 v1, v2 quad_perm:[0,1,2,7]", "invalid-operand", "4 lanes"),
    ("v_mov_b32 v1, v2 dst_sel:WORD1", "invalid-operand", "did you mean `WORD_1`"),
    ("ds_read_b32 v1, v0 offset:4 offset:8", "invalid-operand", "twice"),
    ("s_movk_i32 s0, 0x12345", "invalid-operand", "-32768 to 65535"),
    ("v_mov_b32 v1, 09", "invalid-line", "not a valid number"),
    ("v_mov_b32 v1, 0x100000000", "invalid-operand", "32 bits"),
    ("v_mvo_b32 v1, 0", "unknown-instruction", "did you mean `v_mov_b32`"),
    ("v_permlane32_swap_b32 v0, v1", "unsupported-instruction", "gfx942 does not have"),
    ("v_add_f32 v1, s1, s2", "invalid-operand", "only one SGPR"),
    ("s_add_u32 s0, 1000, 2000", "invalid-operand", "only one literal"),
    ("s_mov_b64 s[1:2], 0", "invalid-operand", "multiple of 2"),
    ("s_mov_b32 s102, 0", "invalid-operand", "s101"),
    ("s_waitcnt lgkmcnt(16)", "invalid-operand", "0 to 15"),
    ("s_waitcnt vcmnt(0)", "invalid-operand", "did you mean `vmcnt`"),
    ("ds_read_b32 v1, v0 offset:65536", "invalid-operand", "0 to 65535"),
    ("ds_read_b32 v1, v0 ofset:4", "invalid-operand", "did you mean `offset`"),
    ("buffer_store_dword v1, v0, s[4:7], 0", "invalid-operand", "offen"),
    ("s_branch nowhere", "undefined-label", "`nowhere` is not defined"),
    ("s_mov_b32 s0, .Lnone", "undefined-label", "`.Lnone` is not defined"),
    (".set x, 1/0", "invalid-directive", "division by zero"),
    (".p2aling 8", "unknown-directive", "did you mean `.p2align`"),
    ("/* open", "invalid-line", "closing"),
]


@pytest.mark.parametrize("text", VALID)
def test_valid_text_has_no_syntax_finding(text):
    assert findings(f"s_nop 0\n{text}\n", select="syntax") == []


@pytest.mark.parametrize(("text", "rule", "words"), INVALID)
def test_invalid_text_is_one_finding_that_names_the_cause(text, rule, words):
    (found,) = findings(f"s_nop 0\n{text}\n", select="syntax")
    assert (found.line, found.code) == (2, f"syntax/{rule}")
    assert words in found.message


def test_the_assembler_agrees(llvm):
    assert [text for text in VALID if not assembles(text + "\n")] == []
    assert [text for text, *_ in INVALID if assembles(text + "\n")] == []


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1+1<<2", 5),
        ("2+3&1", 3),
        ("1|2&4", 0),
        ("-(2>1)", 1),
        ("1&&2", 1),
        ("!0", 1),
        ("10+-7/2", 7),
        ("10+-7%4", 7),
        ("-1>>60", 15),
        ("010+0b11+0x1", 12),
        ("max(3, 9, 4)", 9),
    ],
)
def test_expressions_have_the_assemblers_precedence(expression, value):
    (found,) = findings(f"v_rcp_f32 v[{expression}], v0\nv_mov_b32 v99, v{value}")
    assert found.code == "hazard/trans-result"


def test_a_line_follows_its_symbol_when_that_changes():
    expect("""
        .set r, 1
        v_rcp_f32 v1, v0
        v_mov_b32 v9, v[r] ; expect: hazard/trans-result
        .set r, 2
        v_rcp_f32 v1, v0
        v_mov_b32 v9, v[r]
    """)


def test_the_rest_is_checked_and_a_broken_wait_causes_nothing_more():
    expect("""
        global_load_dword v1, v0, s[0:1]
        s_waitcnt vmcnt( ; expect: syntax/invalid-line
        v_rcp_f32 v2, v1
        v_mov_b32 v3, v2 ; expect: hazard/trans-result
    """)


def test_columns_point_at_the_operand():
    text = "top:\tv_rcp_f32 v100, v0\n  v_fma_f32 v100, 0x1, v7  -v[ 99 + 1 ] ; v100"
    (found,) = findings(text)
    assert underlined(text, found.span) == "-v[ 99 + 1 ]"
    assert underlined(text, found.related[0].span) == "v100"


HAZARD_FROM_GFX942 = "v_rcp_f32 v1, v0\nv_mov_b32 v2, v1\n"


@pytest.mark.parametrize(
    ("header", "options", "count"),
    [
        ('.amdgcn_target "amdgcn-amd-amdhsa--gfx940"', {}, 1),
        ('.amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"', {}, 1),
        ('.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-"', {}, 0),
        ('.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"\n// asmlint: target = GFX941', {}, 1),
        ("; asmlint: target=gfx942", {"target": "gfx90a"}, 0),
        ("; asmlint: target=gfx942", {"default_target": "gfx90a"}, 1),
        ("", {"default_target": "gfx950"}, 1),
        (".amdgpu_metadata\namdhsa.target: amdgcn-amd-amdhsa--gfx950\n.end_amdgpu_metadata", {}, 1),
    ],
)
def test_where_the_target_comes_from(header, options, count):
    found = asmlint.Linter(**options).check(f"{header}\n{HAZARD_FROM_GFX942}")
    assert [finding.code for finding in found] == ["hazard/trans-result"] * count


WORDS = (
    "v_mov_b32 s_nop s_waitcnt ds_read_b32 s_branch s_setpc_b64 s_getreg_b32 v_pk_mov_b32 .set "
    ".fill .p2align .amdhsa_kernel .section x x: 1: 1f v1 v[ s[0:1] ] ( ) , : = - | "
    "0 0x 1e 1.5 99 \" ' "
    "/* */ ; \\ vmcnt( hwreg( offset: op_sel: off . é \t \n \n \n \r"
)


@given(st.lists(st.sampled_from([*WORDS.split(" "), " ", " ", " "]), max_size=25))
def test_no_text_makes_it_fail(words):
    text = "".join(words)
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for finding in asmlint.check(text, target="gfx950", workgroup_size=128):
        assert finding.span.end_column <= len(lines[finding.line - 1]) + 1
