"""Fixes change only what they must, however the file was saved."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import asmlint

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
    linter = asmlint.Linter(target="gfx950", workgroup_size=128, pedantic=pedantic)
    result = linter.fix("\n".join(lines), unsafe=True)
    assert [finding.message for finding in result.findings if finding.fix] == []
    assert linter.fix(result.text, unsafe=True).applied == 0

    def others(lines):
        return [line for line in lines if not line.startswith(("s_nop", "s_waitcnt", "s_barrier"))]

    assert others(result.text.split("\n")) == others(lines)
