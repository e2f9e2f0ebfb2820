"""Wait counters, with the mistakes that checkers are known to make."""

import pytest
from snippets import expect, expect_fix, findings

LOAD = "global_load_dword v{}, v0, s[0:1]".format
READ = "ds_read_b32 v{}, v0".format
STORE = "global_store_dword v0, v0, s[0:1]"
SCALAR = "s_load_dword s{}, s[0:1], 0".format
FLAT = "flat_load_dword v{}, v[10:11]".format
DMA = "global_load_lds_dword v0, s[0:1]"
USE = "v_mov_b32 v9, v1"

# Lines, and the wait that the last one lacks.
CASES = [
    ([LOAD(1), LOAD(2), LOAD(3), USE], {"vmcnt": 2}),
    ([LOAD(1), STORE, USE], {"vmcnt": 1}),
    ([LOAD(1), READ(2), USE], {"vmcnt": 0}),
    ([LOAD(1), LOAD(2), "s_waitcnt vmcnt(1)", USE], None),
    ([LOAD(1), "s_waitcnt lgkmcnt(0)", USE], {"vmcnt": 0}),
    ([LOAD(1), "s_waitcnt 0x0f70", USE], None),
    ([LOAD(1), "s_waitcnt 0xc07f", USE], {"vmcnt": 0}),
    ([LOAD(1), *[STORE] * 20, "s_waitcnt 0x4f74", USE], None),
    ([LOAD(1), *[STORE] * 20, "s_waitcnt 0x4f75", USE], {"vmcnt": 20}),
    ([LOAD(1), "s_barrier", USE], {"vmcnt": 0}),
    ([LOAD(1), "buffer_inv sc1", USE], {"vmcnt": 0}),
    ([LOAD(1), READ(2), "v_add_f32 v9, v1, v2"], {"vmcnt": 0, "lgkmcnt": 0}),
    ([LOAD(1), "s_endpgm"], None),
    # Scalar and flat loads finish in any order, and prove nothing of the others.
    ([SCALAR(4), SCALAR(5), "s_waitcnt lgkmcnt(1)", "s_mov_b32 s9, s4"], {"lgkmcnt": 0}),
    ([READ(1), SCALAR(4), "s_waitcnt lgkmcnt(1)", USE], {"lgkmcnt": 0}),
    ([READ(1), SCALAR(4), READ(2), "s_waitcnt lgkmcnt(1)", USE], None),
    ([LOAD(1), FLAT(2), "s_waitcnt vmcnt(1)", USE], {"vmcnt": 0}),
    (["s_load_dwordx2 vcc, s[0:1], 0", "v_cndmask_b32 v1, v2, v3"], {"lgkmcnt": 0}),
    (["s_load_dword ttmp4, s[0:1], 0", "s_mov_b32 s9, ttmp4"], {"lgkmcnt": 0}),
    (["s_memtime s[4:5]", "s_mov_b32 s9, s5"], {"lgkmcnt": 0}),
    # LDS DMA counts on vmcnt alone, and its first operand is an address.
    ([READ(1), DMA, "s_waitcnt lgkmcnt(1)", USE], {"lgkmcnt": 0}),
    ([LOAD(1), DMA, USE], {"vmcnt": 1}),
    (["buffer_load_dword v1, s[4:7], 0 offen lds", USE], None),
    # A full counter stalls the next operation until the oldest ends.
    ([READ(1), *[READ(2)] * 14, USE], {"lgkmcnt": 14}),
    ([READ(1), *[READ(2)] * 15, USE], None),
    ([READ(1), *[READ(2)] * 14, "ds_write_b32 v0, v1"], None),
    ([LOAD(1), *[STORE] * 62, USE], {"vmcnt": 62}),
    ([LOAD(1), *[STORE] * 63, USE], None),
    # Overwrites.
    ([LOAD(1), LOAD(1)], None),
    ([READ(1), READ(1)], None),
    ([LOAD(1), READ(1)], {"vmcnt": 0}),
    ([SCALAR(4), SCALAR(4)], {"lgkmcnt": 0}),
    ([STORE, "v_mov_b32 v0, 0"], None),
    (["global_load_short_d16 v1, v0, s[0:1]", "global_load_short_d16_hi v1, v0, s[0:1]"], None),
    ([LOAD(1), "buffer_atomic_add v1, v0, s[4:7], 0 offen sc0"], {"vmcnt": 0}),
    (["global_atomic_add v1, v0, v2, s[0:1] sc0", USE], {"vmcnt": 0}),
    (["global_atomic_add v0, v1, s[0:1]", USE], None),
    (["ds_bpermute_b32 v1, v0, v2", "ds_write_b32 v0, v0", USE], {"lgkmcnt": 1}),
]


@pytest.mark.parametrize(("lines", "counts"), CASES)
def test_the_weakest_wait(lines, counts):
    found = findings("\n".join(lines), select="waitcnt")
    assert [(f.line, f.data["counts"]) for f in found] == ([(len(lines), counts)] if counts else [])
    assert all(finding.severity == "error" for finding in found)


@pytest.mark.parametrize(
    ("target", "lines", "counts"),
    [
        ("gfx942", [READ(1), *[READ(n) for n in range(20, 35)], USE], {"lgkmcnt": 14}),
        ("gfx942", [READ(1), SCALAR(4), READ(2), "s_waitcnt lgkmcnt(1)", USE], {"lgkmcnt": 0}),
        ("gfx942", [DMA, READ(1)], {"vmcnt": 0}),
        ("gfx908", [STORE, "s_barrier"], {"vmcnt": 0}),
    ],
)
def test_what_only_llvm_waits_for(target, lines, counts):
    options = {"select": "waitcnt", "ignore": "coverage"}
    assert findings("\n".join(lines), target, **options) == []
    (found,) = findings("\n".join(lines), target, pedantic=True, **options)
    assert (found.code, found.data["counts"]) == ("waitcnt/pedantic", counts)


def test_a_join_keeps_the_smallest_count_and_a_branch_makes_a_warning():
    (found,) = expect(f"""
        {LOAD(1)}
        {LOAD(2)}
        s_cbranch_scc0 join
        {LOAD(3)}
        join: {USE} ; expect: waitcnt/read-before-wait
        v_mov_b32 v8, v1
    """)
    assert (found.severity, found.data["counts"]) == ("warning", {"vmcnt": 1})


def test_a_prefetch_is_counted_round_the_loop():
    expect_fix(f"""
          {LOAD(1)}
          {LOAD(2)}
          {STORE}
          top:
        + s_waitcnt vmcnt(1)
          {USE}
          {LOAD(1)}
          {LOAD(2)}
          s_cbranch_scc1 top
    """)


def test_the_wait_just_above_is_tightened_and_keeps_its_other_count():
    expect_fix(f"""
          {LOAD(1)}
          {LOAD(2)}
        - s_waitcnt lgkmcnt(3) vmcnt(2) ; mine
        + s_waitcnt vmcnt(1) lgkmcnt(3) ; mine
          {USE}
    """)


def test_each_use_gets_its_own_count():
    expect_fix(f"""
          {LOAD(1)}
          {LOAD(2)}
        + s_waitcnt vmcnt(1)
          {USE}
        + s_waitcnt vmcnt(0)
          v_mov_b32 v8, v2
    """)


TWO_DMAS = """
          v_lshlrev_b32 v1, 2, v0
          s_mov_b32 m0, 0x400
          s_nop 0
          global_load_lds_dword v1, s[0:1]
          global_load_lds_dword v1, s[0:1] offset:256"""


def test_only_the_bytes_of_a_dma_wait_for_it():
    expect_fix(
        f"""{TWO_DMAS}
          ds_read_b32 v2, v1 offset:768
        + s_waitcnt vmcnt(1)
          ds_read_b32 v3, v1 offset:1024
        + s_waitcnt vmcnt(0)
          ds_read_b32 v4, v1 offset:1280
          s_waitcnt lgkmcnt(0)
          v_add3_u32 v5, v2, v3, v4
        """.rstrip(" "),
        workgroup_size=64,
    )


def test_taking_a_buffer_over_from_dma_is_one_finding():
    (found,) = expect(
        f"""{TWO_DMAS}
          ds_write_b32 v1, v0 offset:1024 ; expect: waitcnt/lds-dma
          ds_write_b32 v1, v0 offset:1280
        """,
        workgroup_size=64,
    )
    assert found.data["counts"] == {"vmcnt": 0}


def test_a_wait_stays_out_of_a_loop_whose_own_loads_it_would_drain():
    expect_fix(f"""
          {LOAD(1)}
          {LOAD(2)}
        + s_waitcnt vmcnt(1)
          top:
          {LOAD(3)}
          {USE}
          s_cbranch_scc1 top
    """)


@pytest.mark.parametrize(
    ("text", "impossible", "possible"),
    [
        (
            f"s_mov_b32 s4, {{}}\n{LOAD(1)}\ns_cmp_eq_u32 s4, 1\ns_cbranch_scc1 use\n"
            "s_waitcnt vmcnt(0)",
            0,
            1,
        ),
        (
            f"s_cmp_eq_u32 s4, 0\ns_cbranch_scc1 on\n{LOAD(1)}\non: s_cmp_eq_u32 {{}}, 0\n"
            "s_cbranch_scc1 use\ns_waitcnt vmcnt(0)",
            "s4",
            "s5",
        ),
        (
            f"{LOAD(1)}\ns_mov_b32 s4, 0\ntop: {STORE}\ns_add_u32 s4, s4, 1\n"
            "s_cmp_lt_u32 s4, {}\ns_cbranch_scc1 top\ns_waitcnt vmcnt(4)",
            4,
            3,
        ),
        (
            f"v_readfirstlane_b32 s4, v0\n{LOAD(1)}\ns_cmp_ge_u32 s4, {{}}\ns_cbranch_scc1 use\n"
            "s_waitcnt vmcnt(0)",
            256,
            192,
        ),
    ],
)
def test_a_load_that_is_pending_only_on_an_impossible_path(text, impossible, possible):
    for value, count in ((impossible, 0), (possible, 1)):
        found = findings(f"{text.format(value)}\nuse: {USE}\n{USE}", workgroup_size=256)
        assert [finding.code for finding in found] == ["waitcnt/read-before-wait"] * count


def test_without_a_workgroup_size_any_wave_may_take_a_branch():
    text = f"v_readfirstlane_b32 s4, v0\n{LOAD(1)}\ns_cmp_ge_u32 s4, 64\ns_cbranch_scc1 use\n"
    assert len(findings(f"{text}s_waitcnt vmcnt(0)\nuse: {USE}")) == 1


@pytest.mark.parametrize(
    ("wait", "missing", "severity"),
    [("vmcnt(0)", "lgkmcnt", "warning"), ("lgkmcnt(0)", "vmcnt", "error")],
)
def test_a_flat_load_with_vmcnt_drained_is_only_a_warning(wait, missing, severity):
    (found,) = findings(f"{FLAT(1)}\ns_waitcnt {wait}\n{USE}")
    assert (found.severity, found.data["counts"]) == (severity, {missing: 0})


def test_a_wait_that_the_path_goes_round_is_not_blamed():
    (found,) = findings(f"{LOAD(1)}\ns_cbranch_scc0 x\ns_waitcnt vmcnt(0)\nx: {USE}")
    assert [related.message for related in found.related] == ["issued here"]


READS = [f"ds_read_b32 v{n}, v0" for n in (1, 2, 3)]
USE_FIRST = "v_mov_b32 v9, v1"


@pytest.mark.parametrize(
    ("lines", "advice", "label"),
    [
        (
            [READS[0], "s_waitcnt lgkmcnt(1)", READS[1], USE_FIRST],
            "lgkmcnt(0) in place of the earlier lgkmcnt(1), or a new lgkmcnt(1) here",
            "lgkmcnt(1) does not cover it; lgkmcnt(0) would",
        ),
        (
            [*READS, "s_waitcnt lgkmcnt(3)", USE_FIRST],
            "lgkmcnt(2) in place of the earlier lgkmcnt(3)",
            "lgkmcnt(3) does not cover it; lgkmcnt(2) would",
        ),
        (  # the load is from the previous trip
            ["top:", "s_waitcnt lgkmcnt(2)", READS[2], USE_FIRST, *READS[:2], "s_cbranch_scc0 top"],
            "lgkmcnt(1) in place of the earlier lgkmcnt(2), or a new lgkmcnt(2) here",
            "lgkmcnt(2) does not cover it; lgkmcnt(1) would",
        ),
        (
            [READS[0], "s_waitcnt lgkmcnt(1)", READS[1], "s_cbranch_scc0 on", "on:", USE_FIRST],
            "lgkmcnt(0) in place of the earlier lgkmcnt(1), or a new lgkmcnt(1) here",
            "lgkmcnt(1) does not cover it; lgkmcnt(0) would",
        ),
        (  # no count in that wait covers the later load
            [READS[0], "s_waitcnt lgkmcnt(1)", READS[1], "v_add_u32 v9, v1, v2"],
            "lgkmcnt(0)",
            None,
        ),
        (  # the path can avoid that wait
            [READS[0], "s_cbranch_scc0 on", "s_waitcnt lgkmcnt(1)", "on:", USE_FIRST],
            "lgkmcnt(0)",
            None,
        ),
    ],
)
def test_the_advice_is_for_the_wait_that_is_there(lines, advice, label):
    [found] = findings("\n".join(lines), select="waitcnt/read-before-wait")
    assert found.message.partition("this needs ")[2] == advice
    assert [one.message for one in found.related[1:]] == [label] * bool(label)
