"""Races and their cures where there are calls, side entries and branches that change nothing."""

import pytest
from snippets import expect

import asmlint

SIZE = {"workgroup_size": 128}
# Each of two waves has its own bytes at v1 and the other's at v2. Only the first has 0 in s8.
START = "v_lshlrev_b32 v1, 2, v0|v_xor_b32 v2, 256, v1|v_readfirstlane_b32 s8, v0|"


def text(lines):
    return (START + lines).replace("|", "\n") + "\n"


def test_each_call_of_a_function_with_barriers_returns_to_its_own_caller():
    calls = "s_call_b64 s[50:51], sync|" * 2
    race = "ds_write_b32 v1, v0|ds_write_b32 v2, v0 ; expect: barrier/write-then-write|s_endpgm|"
    loop = "again:|s_barrier|s_add_u32 s41, s41, 1|s_cmp_lt_u32 s41, 3|s_cbranch_scc1 again|"
    expect(text(f"{calls}{race}sync:|s_mov_b32 s41, 0|{loop}s_setpc_b64 s[50:51]"), **SIZE)


def joining(target, side):
    """A read that waves come to by two branches, of which one follows the write."""
    return text(
        "s_cmp_eq_u32 s2, 0|s_cbranch_scc1 other|ds_write_b32 v1, v0|"
        f"{target}|join:|ds_read_b32 v3, v2|s_waitcnt lgkmcnt(0)|"
        f"global_store_dword v1, v3, s[0:1]|s_endpgm|{side}"
        "other:|s_cmp_eq_u32 s8, 0|s_cbranch_scc1 join|s_endpgm"
    )


@pytest.mark.parametrize(
    ("branch", "side"),
    [
        ("s_cmp_eq_u32 s8, 0|s_cbranch_scc1 side", "side:|s_setprio 1|s_branch join|"),
        ("s_cmp_eq_u32 s8, 0|s_cbranch_scc1 join", ""),
        # Here the waves of the launch that is replayed do go the same way.
        (
            "s_add_u32 s9, s8, s3|s_cmp_eq_u32 s9, 99|s_cbranch_scc1 side",
            "side:|v_xor_b32 v2, 4, v2|s_branch join|",
        ),
    ],
)
def test_a_barrier_does_not_go_on_one_way_of_a_branch_that_may_part_the_waves(branch, side):
    fixed = asmlint.fix(
        joining(branch, side), target="gfx942", select=["barrier", "kernel"], **SIZE
    )
    lines = [line.strip() for line in fixed.text.splitlines()]
    assert fixed.findings == []
    assert lines.index("s_barrier") < lines.index(branch.rpartition("|")[2])


def test_trips_are_told_apart_in_a_loop_with_two_entries():
    code = text(
        "s_mov_b32 s40, 0|s_cmp_lt_u32 s2, 2|s_cbranch_scc1 second|first:|ds_write_b32 v1, v0|"
        "second:|s_cmp_lg_u32 s8, 0|s_cbranch_scc1 side|back:|s_mov_b32 s41, 0|"
        "s_cmp_eq_u32 s8, 0|s_cbranch_scc1 count|inner:|ds_write_b32 v1, v0 offset:1024|count:|"
        "s_add_u32 s41, s41, 1|s_cmp_lt_u32 s41, 3|s_cbranch_scc1 inner|"
        "ds_write_b32 v2, v0 offset:1024|s_add_u32 s40, s40, 1|s_cmp_lt_u32 s40, 3|"
        "s_cbranch_scc1 first|s_endpgm|side:|s_nop 0|s_branch back"
    )
    fixed = asmlint.fix(code, target="gfx942", unsafe=True, **SIZE)
    assert (fixed.text.count("s_barrier"), fixed.findings) == (2, [])
