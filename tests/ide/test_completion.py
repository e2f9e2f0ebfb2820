"""Completion and signature help."""

import pytest
from cursors import assert_marked, at_cursor

from asmlint.ide.completion.signatures import signatures_at
from asmlint.ide.completion.suggestions import complete

PRELUDE = ".macro copy to, from=0, rest:vararg\n.endm\nsize = 4\nloop:\n"


def offered(text, files=None, **options):
    found = complete(*at_cursor(text, files, **options))
    return {suggestion.text: suggestion for suggestion in found.suggestions} if found else {}


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("v_¦", "v_mfma_f32_16x16x16_f16 copy", "v_dual_mov_b32 size"),
        ("done: ¦", "s_nop .set copy", "loop"),
        (".¦", ".macro .p2align .amdhsa_kernel", "s_nop .amdhsa_ieee_mode"),
        (".amdhsa_kernel k\n.am¦", ".amdhsa_ieee_mode .end_amdhsa_kernel", ".macro"),
        ("s_waitcnt ¦", "vmcnt lgkmcnt", "size"),
        ("s_waitcnt vmcnt(0) & l¦", "lgkmcnt", "vmcnt"),
        ("s_waitcnt vmcnt(¦)", "size", "lgkmcnt"),
        ("s_cbranch_scc0 ¦", "loop", "size vcc"),
        ("s_mov_b64 ¦", "exec vcc", "s_nop size vcc_lo"),
        ("v_mov_b32 v[si¦", "size", "vcc"),
        ("v_mov_b32 v[size:¦", "size", "vcc"),
        ("v_mov_b32 v0, size + ¦", "size", "row_shl:"),
        ("global_load_dword v0, v[0:1], ¦", "off", "sc0"),
        ("global_load_dword v0, v[0:1], off sc0 ¦", "sc1 nt", "sc0 glc size offset:"),
        ("ds_read_b32 v0, v1 offset:¦", "size", "gds"),
        ("v_mov_b32_sdwa v0, v1 dst_sel:¦", "WORD_1", "size"),
        ("s_getreg_b32 s0, ¦", "hwreg", "vcc"),
        ("s_getreg_b32 s0, hwreg(¦", "HW_REG_MODE", "size"),
        ("copy ¦", "to= size", "s_nop"),
        ("x = ¦", "size loop", "s_nop"),
        (".macro m a\n.irp b, 1\ns_nop \\¦", "\\a \\b", "\\to size"),
        (".macro m n\nat_\\n:\n.endm\nm 1\ns_branch ¦", "at_1", "at_\\n"),
    ],
)
def test_what_is_offered(text, wanted, unwanted):
    found = offered(PRELUDE + text).keys()
    assert set(wanted.split()) <= found
    assert found.isdisjoint(unwanted.split())


@pytest.mark.parametrize(
    "text", ["s_nop 0 ; s_¦", "/* s_¦ */", "/*\n¦\n*/", '.ascii "s_¦"', "s_nop 1.¦"]
)
def test_nothing_is_offered_in_comments_strings_and_numbers(text):
    assert offered(PRELUDE + text) == {}


def test_all_mnemonics_are_offered_without_a_target():
    assert {"v_mfma_f32_16x16x16_f16", "v_dual_mov_b32"} <= offered("v¦", target=None).keys()


def test_an_included_symbol_shows_its_value_unless_that_changes():
    found = offered('.include "a.inc"\ns_nop ¦', {"a.inc": "x = 2*3\ny = 1\ny = 2"})
    assert (found["x"].detail, found["y"].detail) == ("= 6", "")


@pytest.mark.parametrize("text", ["  «.p2¦»", "s_branch «.L$a¦»", ".macro m ab\nv_mov_b32 v«\\a¦»"])
def test_the_whole_word_is_replaced(text):
    view, *cursor = at_cursor(text)
    assert_marked(view, [complete(view, *cursor).span], text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("s_add_u32 ¦", "s_add_u32 «sdst», src0, src1"),
        ("s_add_u32 s0, max(1, 2), ¦", "s_add_u32 sdst, src0, «src1»"),
        ("s_add_u32 s0, s1, s2, ¦", "s_add_u32 sdst, src0, src1"),
        ("copy 1, ¦", "copy to, «from=0», rest:vararg"),
        ("copy 1 ¦", "copy to, «from=0», rest:vararg"),
        ("copy 1 + ¦", "copy «to», from=0, rest:vararg"),
        ("copy 1, (2 + ¦", "copy to, «from=0», rest:vararg"),
        ("copy from=1, to=¦", "copy «to», from=0, rest:vararg"),
        ("copy 1, 2, 3, 4, ¦", "copy to, from=0, «rest:vararg»"),
    ],
)
def test_signature(text, expected):
    signatures, best = signatures_at(*at_cursor(PRELUDE + text))
    label, _, operands, active = signatures[best]
    if active is not None:
        start, end, _ = operands[active]
        label = f"{label[:start]}«{label[start:end]}»{label[end:]}"
    assert label == expected


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("v_add_co_u32 v0, vcc, ¦", "e32"), ("v_add_co_u32 v0, s[0:1], ¦", "e64")],
)
def test_the_form_follows_the_operands(text, encoding):
    signatures, best = signatures_at(*at_cursor(text))
    assert signatures[best].description.startswith(encoding)


def test_an_operand_is_described():
    signatures, best = signatures_at(*at_cursor("ds_read_b128 ¦"))
    assert signatures[best].operands[0].description == "VGPR or AGPR (4 dwords); written"


def test_a_macro_is_described_by_the_comment_above_it():
    signatures, _ = signatures_at(
        *at_cursor("s_nop 0\n; Copies\n// a word.\n" + PRELUDE + "copy ¦")
    )
    assert signatures[0].description == "Copies\na word."


@pytest.mark.parametrize("text", ["s_nop¦", "nonsense ¦", "s_nop 0 ; ¦", "s_nop = ¦"])
def test_no_signature(text):
    assert signatures_at(*at_cursor(text)) is None


@pytest.mark.parametrize(
    "text",
    [
        "v_mov_b32 v9, v0¦",
        "s_mov_b64 s[0:1], vcc¦",
        "copy v0¦",
        "s_barrier¦",
        "V_NOP_e32¦",
        "s_nop size¦",
        "s_branch loop¦",
        "copy¦",
        ".endm¦",
        "global_load_dword v0, v[0:1], off¦",
        "global_load_dword v0, v[0:1], off nt¦",
    ],
)
def test_nothing_is_offered_for_enter_to_accept_after_a_whole_word(text):
    assert offered(f".set v_acc0, 16\n.set size2, 8\n{PRELUDE}{text}") == {}


def test_the_start_of_a_symbol_is_no_whole_word():
    assert "v_acc0" in offered(".set v_acc0, 16\nv_mov_b32 v9, v_a¦")
