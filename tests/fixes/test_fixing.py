"""Fixes change only what they must, however the file was saved."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import asmlint
from asmlint.cli.jobs import Mode
from asmlint.cli.summary import summary
from asmlint.fixes.applying import fix_text

FIRST, SECOND = "v_rcp_f32 v1, v0", "v_mov_b32 v2, v1"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"\t{FIRST}\n\t{SECOND}", f"\t{FIRST}\n\ts_nop 0\n\t{SECOND}"),
        (f"  {FIRST}\r\n  {SECOND}\r\n", f"  {FIRST}\r\n  s_nop 0\r\n  {SECOND}\r\n"),
        (f"{FIRST}\r{SECOND}\r", f"{FIRST}\rs_nop 0\r{SECOND}\r"),
        (f"\ufeff{FIRST} ;\f\u2028\n{SECOND}\n", f"\ufeff{FIRST} ;\f\u2028\ns_nop 0\n{SECOND}\n"),
        (f"  {FIRST}\nx: {SECOND}\n", f"  {FIRST}\nx: s_nop 0\n  {SECOND}\n"),
        (f" {FIRST}\n/*\n*/ {SECOND}\n", f" {FIRST}\n/*\n*/ s_nop 0\n {SECOND}\n"),
        (
            f" {FIRST} /*\n*/\nx: {SECOND}\ns_branch x",
            f" {FIRST}\n s_nop 0 /*\n*/\nx: {SECOND}\ns_branch x",
        ),
    ],
)
def test_an_insertion_fits_its_surroundings(before, after):
    result = asmlint.fix(before, target="gfx942")
    assert (result.text, result.applied, result.findings) == (after, 1, [])


def test_a_byte_order_mark_takes_no_column():
    text = f"x: {SECOND}\nv_readfirstlane_b32 s0, v2"
    assert asmlint.check("\ufeff" + text, target="gfx942") == asmlint.check(text, target="gfx942")


LINES = [
    "v_mfma_f32_16x16x16_f16 v[4:7], v[2:3], v[2:3], v[4:7]",
    "v_mfma_f32_32x32x8_f16 v[4:19], v[2:3], v[2:3], 0",
    "v_rcp_f32 v2, v5",
    "v_add_f32_dpp v3, v2, v4 row_shr:1",
    "v_readfirstlane_b32 s4, v3",
    "global_load_dword v3, v0, s[4:5]",
    "global_store_dwordx4 v0, v[4:7], s[0:1]",
    "s_load_dword s5, s[0:1], 0",
    "ds_read_b32 v2, v20",
    "ds_write_b32 v21, v6",
    "s_barrier",
    "s_nop 1",
    "s_waitcnt vmcnt(1)",
    "s_cmp_eq_u32 s9, 0",
    *(f"s_cbranch_scc1 L{label}" for label in range(3)),
]


@st.composite
def programs(draw):
    lines = draw(st.lists(st.sampled_from(LINES), min_size=3, max_size=14))
    for label in range(3):
        lines.insert(draw(st.integers(0, len(lines))), f"L{label}:")
    return ["v_lshlrev_b32 v20, 2, v0", "v_xor_b32 v21, 0x100, v20", *lines, "s_endpgm"]


@given(programs(), st.booleans())
def test_fixing_settles_and_touches_nothing_else(lines, pedantic):
    linter = asmlint.Linter(
        target="gfx950", workgroup_size=128, pedantic=pedantic, ignore="dataflow"
    )
    result = linter.fix("\n".join(lines), unsafe=True)
    assert [finding.message for finding in result.findings if finding.fix] == []
    assert linter.fix(result.text, unsafe=True).applied == 0

    def others(lines):
        return [line for line in lines if not line.startswith(("s_nop", "s_waitcnt", "s_barrier"))]

    assert others(result.text.split("\n")) == others(lines)


@pytest.mark.parametrize("copies", [16, 40])
def test_races_that_uncover_each_other_are_all_fixed(copies):
    wait = "s_waitcnt lgkmcnt(0)\n"
    exchange = f"ds_write_b32 v1, v0\n{wait}ds_read_b32 v4, v2\n{wait}"
    text = f"v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 256, v1\n{exchange * copies}s_endpgm\n"
    result = asmlint.fix(text, target="gfx942", workgroup_size=128)
    assert (result.findings, result.text.count("s_barrier")) == ([], result.applied)
    assert result.text.replace("s_barrier\n", "") == text


@pytest.mark.parametrize("spoilt", ["; no cure\n", "s_nop 0\nno_such_instruction\n"])
@pytest.mark.parametrize("which", range(3))
def test_a_fix_that_does_not_work_is_undone_alone(spoilt, which):
    def check(text):
        for finding in asmlint.check(text, target="gfx942"):
            if finding.span.line_text.endswith(f"; {which}"):
                edits = (replace(finding.fix.edits[0], text=spoilt),)
                finding = replace(finding, fix=replace(finding.fix, edits=edits))
            yield finding

    pairs = [f"{FIRST}\n{SECOND} ; {n}\n" for n in range(3)]
    result = fix_text("".join(pairs), lambda text: list(check(text)), unsafe=False)
    fixed = [p if n == which else p.replace("\n", "\ns_nop 0\n", 1) for n, p in enumerate(pairs)]
    assert (result.text, result.applied, len(result.findings)) == ("".join(fixed), 2, 1)


def test_the_summary_counts_the_fixes_that_were_undone():
    totals = Counter(files=1, error=1, safe=1, fixed=2)
    assert summary(totals, Mode(None, fix=True)) == (
        "1 file: 1 error left; 2 fixed; 1 not fixed, because the edit did not pass a second check."
    )


# The flag may steer the waves, so the path that goes round the wait is not shown to run.
ONLY_A_HINT = """\
global_load_dword v1, v0, s[0:1]
poll:
ds_read_b32 v3, v2
s_waitcnt lgkmcnt(0)
v_cmp_eq_u32 vcc, 0, v3
s_cbranch_vccnz poll
s_cmp_eq_u32 s4, 0
s_cbranch_scc1 use
s_waitcnt vmcnt(0)
use:
v_add_u32 v4, v1, v1
s_endpgm
"""


def test_a_hint_is_fixed_only_on_request():
    options = {"target": "gfx942", "select": "waitcnt"}
    [hint] = asmlint.check(ONLY_A_HINT, **options)
    assert (hint.severity, hint.fix.safe) == ("hint", False)
    assert asmlint.fix(ONLY_A_HINT, **options).text == ONLY_A_HINT
    assert asmlint.reschedule(ONLY_A_HINT, **options) == ONLY_A_HINT
    assert asmlint.fix(ONLY_A_HINT, unsafe=True, **options).applied == 1
    assert asmlint.fix(ONLY_A_HINT, severities={"coverage": "error"}, **options).applied == 1


def test_a_rule_that_is_made_a_hint_is_not_fixed():
    text = f"{FIRST}\n{SECOND}\n"
    assert asmlint.fix(text, target="gfx942", severities={"hazard": "hint"}).text == text
