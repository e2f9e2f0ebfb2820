"""Nops, waits and barriers that nothing needs."""

import pytest
from snippets import expect_fix, findings

import asmlint

ADDRESSES = "v_lshlrev_b32 v1, 2, v0|v_xor_b32 v2, 0x100, v1|"
LOAD, STORE = "global_load_dword v1, v0, s[0:1]", "global_store_dword v0, v9, s[0:1]"
DPP = "v_mov_b32_dpp v2, v1 row_shr:1"


def said(lines, select="perf", **options):
    """Return each finding's line, its replacement, and whether its fix is safe."""
    found = findings(lines.replace("|", "\n") + "\ns_endpgm\n", select=select, **options)
    return [
        (f.line, f.data["replacement"], f.fix and f.fix.safe) for f in found if f.family == "perf"
    ]


def test_off_unless_selected():
    text = "s_nop 3\ns_endpgm\n"
    assert findings(text) == []
    assert [f.code for f in findings(text, select="all")] == ["perf/needless-nop"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (f"v_mov_b32 v1, 0|s_nop 1|{DPP}", []),
        (f"v_mov_b32 v1, 0|s_nop 0|{DPP}", []),
        (f"v_mov_b32 v1, 0|s_nop 1|s_nop 1|{DPP}", [(3, "", True)]),
        (f"top: s_nop 3|{DPP}|v_mov_b32 v1, 0|s_cbranch_scc1 top", [(1, "s_nop 0", True)]),
        ("s_branch end|s_nop 3|end:", []),
        ("s_nop 3|s_swappc_b64 s[30:31], s[4:5]|s_nop 3", []),
        ("v_mov_b32 v1, 0|s_nop 3|s_setpc_b64 s[30:31]", []),
        ("s_cbranch_scc1 1|s_nop 3|v_mov_b32 v1, 0", [(2, "", None)]),
        (".set N, 3|s_nop N", [(2, "", None)]),
        (f".macro pad|s_nop 1|.endm|pad|v_mov_b32 v1, 0|pad|{DPP}", []),
        (".macro pad|s_nop 1|.endm|pad|pad", [(2, "", None)]),
        (
            f"v_mov_b32 v1, 0|s_waitcnt vmcnt(0)|s_nop 1|{DPP}",
            [(2, "s_nop 0", 1), (3, "s_nop 0", 1)],
        ),
    ],
)
def test_nops(lines, expected):
    assert said(lines) == expected


def test_a_nop_that_ends_a_clause_counts_with_xnack():
    lines = f"{LOAD}|s_nop 0|{STORE}"
    assert said(lines) == [(2, "", True)]
    assert said(lines, pedantic=True) == said(lines, target="gfx942:xnack+") == []


def test_a_label_or_comment_stays():
    expect_fix(
        """
        - top: s_nop 0
        + top:
        -   s_nop 0 ; why
        +   ; why
        -   s_nop 0
            s_endpgm
        """,
        select="perf",
    )


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (f"{LOAD}|s_waitcnt vmcnt(0)|v_mov_b32 v2, v1", []),
        (f"{LOAD}|s_waitcnt vmcnt(0)|s_waitcnt vmcnt(0)|v_mov_b32 v2, v1", [(2, "", True)]),
        (f"{STORE}|s_waitcnt vmcnt(0)", [(2, "", False)]),
        (f"{LOAD}|s_waitcnt vmcnt(0)|{STORE}", [(2, "", False)]),
        (f"{LOAD}|s_waitcnt vmcnt(0)|buffer_inv sc1", [(2, "", False)]),
        (f"top: v_mov_b32 v2, v1|{LOAD}|s_waitcnt vmcnt(0)|s_cbranch_scc1 top", []),
        (f"{LOAD}|v_mov_b32 v2, v1|s_waitcnt vmcnt(0)|v_mov_b32 v3, v1", []),
        (f"s_waitcnt vmcnt(0)|{LOAD}|s_waitcnt vmcnt(0)|s_setpc_b64 s[30:31]", []),
        ("s_load_dword s4, s[0:1], 0|ds_read_b32 v1, v0|s_waitcnt lgkmcnt(0)|s_mov_b32 s5, s4", []),
        ("ds_write_b32 v9, v0|s_waitcnt lgkmcnt(0)|s_barrier|ds_read_b32 v1, v8", []),
    ],
)
def test_waits(lines, expected):
    assert said(lines, "perf/strict-wait") == expected


def test_a_wait_stays_for_the_waves_own_dma_only_where_they_meet():
    lines = ADDRESSES + "s_mov_b32 m0, 0|s_nop 0|global_load_lds_dword v1, s[0:1]|"
    lines += "s_waitcnt vmcnt(0)|ds_read_b32 v3, v1"
    assert said(lines, workgroup_size=64) == []
    assert said(lines + " offset:512") == []
    assert said(lines + " offset:512", workgroup_size=64) == [(6, "", False)]


def test_pedantic_keeps_the_waits_that_llvm_wants():
    lines = "ds_read_u8 v1, v0|s_waitcnt lgkmcnt(0)|ds_read_u8 v1, v0 offset:256"
    assert said(lines) == [(2, "", True)]
    assert said(lines, pedantic=True) == []


def test_one_of_two_barriers_is_needed():
    lines = ADDRESSES + "ds_write_b32 v1, v0|s_waitcnt lgkmcnt(0)|s_barrier|s_barrier|"
    lines += "ds_read_b32 v3, v2"
    assert said(lines, workgroup_size=128) == [(5, "", True)]
    assert said(lines.replace("v3, v2", "v3, v9"), workgroup_size=128) == [(5, "", True)]
    assert said(lines) == []


def test_a_barrier_that_may_order_global_memory_has_an_unsafe_fix():
    assert said(f"{STORE}|s_barrier|{LOAD}") == [(2, "", False)]


def test_double_buffering_needs_one_barrier_a_trip():
    loop = (
        ADDRESSES + "top: ds_write_b32 v1, v0|s_waitcnt lgkmcnt(0)|s_barrier|ds_read_b32 v3, v2|"
        "s_waitcnt lgkmcnt(0)|v_add_u32 v4, v4, v3|s_barrier|{}s_add_u32 s4, s4, 1|"
        "s_cmp_lt_u32 s4, s5|s_cbranch_scc1 top"
    )
    flip = "v_xor_b32 v1, 0x400, v1|v_xor_b32 v2, 0x400, v2|"
    assert said(loop.format(""), workgroup_size=128) == []
    assert said(loop.format(flip), workgroup_size=128) == [(9, "", True)]


def test_fixing_settles_and_breaks_nothing():
    text = f"v_mov_b32 v1, 0\ns_waitcnt vmcnt(0)\ns_barrier\ns_nop 4\n{DPP}\ns_endpgm\n"
    result = asmlint.fix(text, target="gfx942", select="perf")
    assert asmlint.check(result.text, target="gfx942", select="all") == []


def test_a_declared_function_may_have_callers_elsewhere():
    lines = "s_call_b64 s[30:31], f|s_endpgm|{}f: s_waitcnt vmcnt(0)|s_nop 1|s_setpc_b64 s[30:31]"
    assert len(said(lines.format(""))) == 2
    assert said(lines.format(".type f,@function|")) == []
