"""LDS addresses that the text does not give."""

import pytest
from snippets import expect, findings

RACES = {"workgroup_size": 128, "select": "barrier"}
STRIDED = """
    {above}
    s_load_dword s4, s[0:1], 0
    s_waitcnt lgkmcnt(0) {beside}
    v_mul_lo_u32 v1, v0, s4
    ds_write_b32 v1, v0
"""
HISTOGRAM = """
    global_load_dword v1, v0, s[0:1]
    s_waitcnt vmcnt(0)
    v_and_b32 v1, 0x7f, v1
    v_lshlrev_b32 v1, 2, v1
    ds_add_u32 v1, v0
    {between}
    v_lshlrev_b32 v2, 2, v0
    ds_read_b32 v3, v2 offset:{offset}
    s_waitcnt lgkmcnt(0)
    global_store_dword v2, v3, s[0:1]
"""
FROM_A_BASE = """
    s_load_dword s4, s[0:1], 0
    s_waitcnt lgkmcnt(0)
    v_lshlrev_b32 v1, 2, v0
    v_xor_b32 v2, {partner}, v1
    v_add_u32 v1, s4, v1
    v_add_u32 v2, s4, v2
    ds_write_b32 v1, v0
    ds_read_b32 v3, v2
    s_waitcnt lgkmcnt(0)
    global_store_dword v0, v3, s[0:1]
"""


def codes(snippet, **options):
    return [finding.code for finding in findings(snippet, **options)]


def test_a_stride_from_an_argument_is_reported_as_unchecked():
    (found,) = findings(STRIDED.format(above="", beside=""), workgroup_size=64)
    assert found.code == "coverage/lds-address"
    assert "asmlint: assume" in found.message


@pytest.mark.parametrize("where", ["above", "beside"])
@pytest.mark.parametrize(("stride", "ways"), [(4, []), (128, [32])])
def test_an_assumed_value_is_used(where, stride, ways):
    comments = {"above": "", "beside": "", where: f"; asmlint: assume s4={stride}"}
    found = findings(STRIDED.format(**comments), workgroup_size=64)
    assert [finding.data["ways"] for finding in found] == ways


@pytest.mark.parametrize("words", ["s4", "s4=x", "x4=1", "s999=1", ""])
def test_a_bad_assumption_is_an_error(words):
    assert codes(f"; asmlint: assume {words}\ns_endpgm") == ["syntax/invalid-setting"]


def test_a_scatter_races_with_a_read_of_its_range():
    assert codes(HISTOGRAM.format(between="", offset=0), **RACES) == ["barrier/write-then-read"]


@pytest.mark.parametrize(("between", "offset"), [("s_waitcnt lgkmcnt(0)\ns_barrier", 0), ("", 512)])
def test_a_barrier_or_another_range_keeps_them_apart(between, offset):
    assert codes(HISTOGRAM.format(between=between, offset=offset), **RACES) == []


def test_accesses_from_one_unknown_base_are_compared():
    assert codes(FROM_A_BASE.format(partner=256), **RACES) == ["barrier/write-then-read"]
    assert codes(FROM_A_BASE.format(partner=4), **RACES) == []


def test_an_address_is_followed_through_an_indexed_move():
    expect(
        """
        v_lshlrev_b32 v4, 2, v0
        v_lshlrev_b32 v5, 7, v0
        s_mov_b32 s4, 1
        s_set_gpr_idx_on s4, gpr_idx(SRC0)
        v_mov_b32 v1, v4
        s_set_gpr_idx_off
        ds_write_b32 v1, v0 ; expect: lds/bank-conflict
        """,
        workgroup_size=64,
        select="lds",
    )


@pytest.mark.parametrize(("value", "expected"), [(0, []), (1, ["waitcnt/read-before-wait"])])
def test_an_assumed_value_rules_a_path_out(value, expected):
    snippet = f"""
        ; asmlint: assume s4={value}
        global_load_dword v1, v0, s[0:1]
        s_cmp_eq_u32 s4, 0
        s_cbranch_scc0 use
        s_waitcnt vmcnt(0)
        use: v_mov_b32 v2, v1
    """
    assert codes(snippet) == expected
