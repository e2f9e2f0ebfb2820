"""Hovers and inlay hints. `¦` marks the cursor."""

import re

import pytest
from hovers import said
from hypothesis import given
from hypothesis import strategies as st
from snippets import findings
from views import snapshot_of
from whole_kernels import whole

from asmlint.analysis.lds.lane_formulas import lane_formula
from asmlint.ide import inlay
from asmlint.ide.hover.cards import hover
from asmlint.output import markdown


def test_an_mfma_has_its_class_passes_operands_and_waits():
    text = said("¦v_mfma_f64_16x16x4f64 v[4:11], v[0:1], v[2:3], v[4:11]", target="gfx90a")
    assert "f64 MFMA, 8 passes" in text
    assert "- vdst `v[4:11]` written\n- src0 `v[0:1]` read" in text
    assert "**11** before VALU reads `v[4:11]`" in text
    assert "**18** before vector memory, LDS or export reads `v[4:11]`" in text


def test_a_load_names_the_wait_that_retires_it():
    loads = "¦global_load_dword v1, v0, s[0:1]\nglobal_load_dword v2, v0, s[0:1]\n"
    assert "at line 4 retires it" in said(loads + "s_waitcnt vmcnt(2)\ns_waitcnt vmcnt(1)\n")
    assert "No wait retires it" in said(loads)
    arms = "s_cbranch_scc0 other\ns_waitcnt 0\ns_endpgm\nother: s_waitcnt 0\n"
    assert "The waits at lines 4, 6 retire it" in said(loads + arms)


@pytest.mark.parametrize(
    ("line", "form"),
    [
        (
            "¦buffer_load_dword v3, v1, s[4:7], 0 offen lds",
            "buffer_load_dword vaddr, srsrc, soffset",
        ),
        ("¦v_fma_f32 v0, v1", "v_fma_f32 vdst, src0, src1, src2"),
        ("¦v_fma_f32 v0, v[", "v_fma_f32 vdst, src0, src1, src2"),
        ("start: v_fma_¦f32 v0, v1, v2, undefined", "v_fma_f32 vdst, src0, src1, src2"),
        (".if 0\n¦v_fma_f32 v0, v1, v2, v3\n.endif", "v_fma_f32 vdst, src0, src1, src2"),
    ],
)
def test_an_instruction_that_was_not_read_has_its_forms(line, form):
    assert f"- `{form}`" in said(line, target="gfx908")


def test_a_wait_lists_what_it_retires_and_what_stays():
    text = said("""
        ds_read_b32 v1, v0
        ds_read_b32 v2, v0
        s_load_dword s4, s[0:1], 0
        global_load_dword v3, v0, s[0:1]
        ¦s_waitcnt lgkmcnt(1)
    """)
    unwaited, rest = text.split("**lgkmcnt(1)** retires 1 operation")
    retired, left = rest.split("2 may stay in flight")
    assert "line 4" in unwaited
    assert [n for n in "1234" if f"line {n}" in retired] == ["1"]
    assert "line 2" in left
    assert "line 3, finishes in any order" in left


def test_a_wait_is_described_as_written_not_as_if_repaired():
    text = said("ds_read_b32 v1, v0\nv_mov_b32 v2, v1\n¦s_waitcnt lgkmcnt(0)\n")
    assert "retires 1 operation" in text


def test_a_wait_retires_only_what_it_does_on_every_path():
    text = said("""
        global_load_dword v1, v0, s[0:1]
        s_cbranch_scc0 skip
        global_load_dword v2, v0, s[0:1]
        skip: ¦s_waitcnt vmcnt(1)
    """)
    assert "retires nothing" in text
    assert "2 may stay" in text


def test_a_wait_in_a_loop_says_which_trip():
    text = said("again: ¦s_waitcnt lgkmcnt(0)\nds_read_b32 v1, v0\ns_cbranch_scc0 again\n")
    assert "line 2, on the trip before" in text


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        (
            "v_rcp_f32 v1, v0\n¦s_nop 2\nv_mov_b32 v2, v1",
            "on `v1`, which needs 1 wait state and has 3",
        ),
        ("v_mov_b32 v1, 0\n¦s_nop 0\nv_mov_b32 v2, v1", "No hazard needs it"),
        ("v_cmp_eq_u32 vcc, 0, v0\n¦s_nop 1\nv_cndmask_b32 v1, 0, v0, vcc", "only `--pedantic`"),
        ("s_swappc_b64 s[30:31], s[4:5]\n¦s_nop 0", "code that cannot be seen"),
        ("s_load_dword s4, s[0:1], 0\n¦s_nop 0\ns_load_dword s0, s[2:3], 0", "XNACK"),
    ],
)
def test_a_nop_says_what_it_serves(snippet, expected):
    assert expected in said(snippet + "\ns_endpgm\n")


def test_an_lds_access_has_its_pattern_and_its_banks():
    text = said("v_lshlrev_b32 v1, 4, v0\n¦ds_read_b32 v2, v1 offset:4\n")
    assert "`4 + 16*lane`" in text
    assert "**4-way bank conflict**" in text
    assert "     .4...4.. .4...4.. .4...4.. .4...4.. 0-31\n" in text
    assert "No bank conflict" in said("v_lshlrev_b32 v1, 2, v0\n¦ds_read_b32 v2, v1\n")


def test_a_conflict_comes_with_its_cures():
    text = said("""
        v_lshlrev_b32 v1, 2, v0
        ds_write_b32 v1, v0
        v_lshlrev_b32 v1, 7, v0
        ¦ds_read_b32 v2, v1
    """)
    assert "**Cure** for the buffer at bytes 0-8067, used by 2 instructions." in text
    assert "`a ^ (4*(a/128%32))`" in text
    assert "**Or:** Pad each row of 128 bytes to 132" in text
    assert "Cure" not in said("v_lshlrev_b32 v1, 2, v0\n¦ds_read_b32 v2, v1\n")


def test_a_cure_says_once_what_it_could_not_see():
    text = said("ds_write_b32 v9, v0\nv_lshlrev_b32 v1, 7, v0\n¦ds_read_b32 v2, v1\n")
    assert text.count("The addresses of line 1 were not recovered") == 1


def test_a_conflict_with_no_cure_says_so():
    text = said("""
        s_mov_b32 m0, 0
        s_nop 0
        ds_write_addtid_b32 v0
        v_and_b32 v2, 1, v0
        v_lshlrev_b32 v1, 7, v2
        ¦ds_read_b32 v2, v1
    """)
    assert "No padding or swizzle was found that helps the buffer at bytes 0-255" in text


def test_an_unknown_address_is_not_called_free_of_conflicts():
    text = said("global_load_dword v1, v0, s[0:1]\ns_waitcnt vmcnt(0)\n¦ds_read_b32 v2, v1\n")
    assert "not checked" in text
    assert "No bank conflict" not in text


def test_a_register_has_its_number_value_and_writer():
    text = said(".set A, 5\nv_lshlrev_b32 v[A+1], 3, v0\nv_mov_b32 v1, v[¦A+1]\n")
    assert "**Register** `v6`, spelled `v[A+1]`" in text
    assert "`v6` holds `8 * lane`." in text
    assert "v_lshlrev_b32 v6, 3, v0 ; line 2" in text
    assert "**Symbol** `A` = `5`, set at line 1" in text


def test_a_register_has_every_writer_that_a_path_gives():
    text = said("s_mov_b32 s4, 1\ns_cbranch_scc0 on\ns_mov_b32 s4, 2\non: s_mov_b32 s5, ¦s4\n")
    assert all(part in text for part in ("line 1", "line 3", "`1`", "`2`"))


def test_a_loaded_register_has_no_value():
    text = said("s_load_dword s4, s[0:1], 0\ns_waitcnt lgkmcnt(0)\ns_mov_b32 s5, ¦s4\n")
    assert "holds" not in text
    assert "line 1" in text


def test_a_symbol_has_the_value_of_its_own_line():
    assert "= `1`, set at line 1" in said("N = 1\n.if ¦N\n.endif\nN = 2\ns_endpgm\n")
    assert "= `2`, set at line 2" in said("N = 1\nN = 2\ns_nop ¦N\nN = 3\n")
    assert "= `7`, from the settings" in said("s_nop ¦N\n", defines={"N": 7})


def test_a_macro_call_shows_its_expansion():
    text = said(".macro two r\nv_mov_b32 v[\\r], 0\nv_mov_b32 v[\\r+1], 0\n.endm\n¦two 4\n")
    assert "2 instructions:\n\n```amdgpu\nv_mov_b32 v4, 0\nv_mov_b32 v5, 0\n```" in text


@pytest.mark.parametrize(
    "snippet", ["s_nop 0 ; a ¦comment", "¦v_bogus v1", "v_mov_b32 v[¦", "¦", "¦\\xx:"]
)
def test_nothing_is_said_of_what_is_not_code(snippet):
    assert said(snippet) is None


def test_users_text_cannot_leave_its_fence():
    assert markdown.code("a`b") == "`` a`b ``"
    assert markdown.block("```\n[x](y)").startswith("````amdgpu\n")
    assert markdown.escaped("[x](y)<b>") == "\\[x\\](y)\\<b\\>"


@given(st.integers(0, 999), st.lists(st.integers(0, 64), min_size=6, max_size=6), st.booleans())
def test_a_formula_gives_the_values_back(base, steps, xor):
    values = [base] * 64
    for lane in range(64):
        for bit, step in enumerate(steps):
            step *= lane >> bit & 1
            values[lane] = values[lane] ^ step if xor else values[lane] + step
    formula = lane_formula(values).replace("/", "//")
    assert [eval(formula, {"lane": lane}) for lane in range(64)] == values


def test_hints_name_only_symbolic_registers_and_say_what_a_wait_is_for():
    snapshot = snapshot_of("""
        .set A, 4
        .macro load r
        ds_read_b64 v[\\r:\\r+1], v[A] offset:A
        .endm
        load 8
        load 10
        v_mov_b32 v[0x2], A
        s_waitcnt lgkmcnt(0)
        s_waitcnt vmcnt(0)
    """)
    lines = range(1, 10)
    assert [note.text for note in inlay.registers(snapshot.view, lines)] == ["v[8:9], ...", "v4"]
    assert [n.text for n in inlay.waits(snapshot.view, lines)] == ["for lines 5-6", "for nothing"]


WMMA = "v_wmma_f32_16x16x32_f16 v[16:23], v[0:7], v[8:15], 0"


def test_a_wmma_says_what_must_come_before_its_users():
    text = said(f"¦{WMMA}", target="gfx1250")
    assert "- 5 VALU instructions before WMMA has `v[16:23]` as src0 or src1" in text
    assert "- 4 VALU instructions before VALU reads `v[16:23]`" in text
    assert "- 4 VALU instructions before VALU overwrites `v[0:15]`" in text


def test_a_read_of_an_sgpr_says_what_a_rewrite_would_need():
    text = said("¦v_mov_b32 v0, s4", target="gfx1200")
    assert "`s_wait_alu depctr_va_sdst(0)` before VALU overwrites `s4`, then VALU reads" in text


def test_a_v_nop_names_the_hazard_that_it_serves():
    text = said(f"{WMMA}\nv_nop\n¦v_nop\nv_nop\nv_nop\nv_mov_b32 v30, v16", target="gfx1250")
    assert "It serves `hazard/wmma-result` on `v16`, which needs 4 VALU instructions" in text
    assert "No known hazard" in said("¦v_nop\nv_mov_b32 v30, v16", target="gfx1250")


def test_a_dependency_wait_names_its_fields_and_its_chain():
    wait = "¦s_wait_alu 0xfffe\nv_mov_b32 v1, s0"
    text = said(f"v_mov_b32 v0, s0\ns_mov_b32 s0, 0\n{wait}", target="gfx1200")
    assert "0 scalar writes of an SGPR (`sa_sdst`)" in text
    assert "It serves `hazard/sgpr-rewrite` on `s0`" in text
    assert "s_mov_b32 s0, 0" in text


def test_the_nop_before_the_dealloc_message_has_a_purpose():
    text = said("v_nop\n¦s_nop 0\ns_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", target="gfx1100")
    assert "It serves `hazard/dealloc-message`" in text


def test_arguments_are_named_where_they_are_loaded_and_used():
    code = "{}s_load_dwordx4 s[4:7], s[0:1], 0\n{}global_load_dword v1, v0, s[6:7]"
    load, use = (said(whole(code.format(*at), "*src *dst")) for at in (("¦", ""), ("", "¦")))
    assert "It loads `src` into `s[4:5]`, `dst` into `s[6:7]`." in load
    assert "`dst`" in use
    assert "`src`" not in use


MFMA = "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[8:11]"
DPP = "v_mov_b32 v20, v4 row_shl:1"


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx950"])
@pytest.mark.parametrize(
    ("producer", "consumer", "fitting"),
    [
        (MFMA, DPP, "DPP has|VALU reads"),
        (MFMA, "v_readfirstlane_b32 s0, v4", "`v_readfirstlane_b32` has|VALU reads"),
        (MFMA, "v_mov_b32 v8, 0", r"VALU overwrites `v\[8"),
        (MFMA, "ds_write_b32 v0, v4", "LDS or export reads"),
        (MFMA, "v_mfma_f32_16x16x16_f16 v[12:15], v[4:5], v[2:3], 0", "as a factor"),
        (
            MFMA,
            "v_mfma_f32_16x16x16_f16 v[12:15], v[0:1], v[2:3], v[6:9]",
            "(?<!f64 )MFMA has part",
        ),
        ("v_dot2_f32_f16 v4, v0, v1, v2", DPP, "DPP has|another opcode reads"),
        ("v_mov_b32 v4, 0", DPP, "DPP has"),
        ("v_readfirstlane_b32 s4, v0", "global_load_dword v1, v0, s[4:5]", "memory reads"),
    ],
)
def test_every_line_that_fits_a_pair_has_the_checkers_answer(target, producer, consumer, fitting):
    text = f"{producer}\n{consumer}\ns_endpgm\n"
    text = text.replace("x16_f16", "x16f16") if target == "gfx90a" else text
    (finding,) = findings(text, target, select=["hazard"])
    counts = re.findall(rf"\*\*(\d+)\*\* before .*(?:{fitting})", said(f"¦{text}", target=target))
    assert counts
    assert set(counts) == {re.search(r"needs (\d+)", finding.message)[1]}


@pytest.mark.parametrize(("line", "target"), [(MFMA, "gfx942"), (WMMA, "gfx1250")])
def test_a_hover_has_no_table_since_editors_run_its_columns_together(line, target):
    assert "\n|" not in said(f"¦{line}", target=target)


def test_an_instructions_size_is_that_of_its_encoding():
    assert "encoded in 8 bytes" in said("¦global_load_dword v1, v0, s[0:1]")


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        ("s_nop ¦N", "set at layout.inc:2"),
        ("s_branch ¦far", "at layout.inc:3"),
        ("s_mov_b32 s1, ¦s0", "; layout.inc:4"),
        ('¦ds_read_b32 v1, v0\n.include "wait.inc"', "The wait at wait.inc:1 retires"),
        ("clear\ns_mov_b32 s1, ¦s2", "; line 2"),
    ],
)
def test_what_is_in_an_included_file_is_placed_there(snippet, expected):
    layout = "; sizes\nN = 1\nfar:\ns_mov_b32 s0, 0\n.macro clear\ns_mov_b32 s2, 0\n.endm\n"
    files = {"layout.inc": layout, "wait.inc": "s_waitcnt lgkmcnt(0)\n"}
    assert expected in said(f'.include "layout.inc"\n{snippet}', files)


@pytest.mark.parametrize(
    "access",
    [
        "ds_read_b32 v2, v1",
        "ds_read_b32 v1, v1",
        "ds_write_b32 v[A], v0",
        ".macro get r\nds_read_b32 v2, v[\\r]\n.endm\nget A",
        '.include "get.inc"\nget A',
    ],
)
def test_the_banks_and_the_cure_are_shown_wherever_the_conflict_is_underlined(access):
    files = {"get.inc": ".macro get r\nds_read_b32 v2, v[\\r]\n.endm\n"}
    text = f"A = 1\nv_lshlrev_b32 v1, 7, v0\n{access}\n"
    snapshot = snapshot_of(text, files, workgroup_size=64)
    (span,) = (one.span for one in snapshot.findings if one.code == "lds/bank-conflict")
    for column in range(span.column, span.end_column):
        card = hover(snapshot.view, span.line, column)
        assert "words wanted at once" in card.text
        assert "**Cure**" in card.text
