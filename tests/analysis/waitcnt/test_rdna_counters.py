"""The counters of gfx10 to gfx1250."""

import pytest
from snippets import assembles, expect, expect_fix, findings, text_of

LOAD = "global_load_b32 v{}, v0, s[0:1]"
EXPERT = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), {}"


def waits(snippet, target, **options):
    return [f.data["counts"] for f in findings(snippet, target, select="waitcnt", **options)]


@pytest.mark.parametrize(
    ("target", "counts"),
    [("gfx906", {"vmcnt": 1}), ("gfx1030", {"vmcnt": 0}), ("gfx1200", {"loadcnt": 0})],
)
def test_a_store_is_younger_than_a_load_only_on_gfx9(target, counts):
    text = "global_load_dword v1, v0, s[0:1]\nglobal_store_dword v0, v0, s[0:1]\nv_mov_b32 v2, v1"
    assert waits(text, target) == [counts]


@pytest.mark.parametrize(
    ("target", "wait", "enough"),
    [
        ("gfx1030", "s_waitcnt 0x3f70", True),
        ("gfx1100", "s_waitcnt 0x3f70", False),
        ("gfx1100", "s_waitcnt 0x03f7", True),
        ("gfx1100", "s_waitcnt_vmcnt null, 0", True),
        ("gfx1030", "s_waitcnt_vmcnt s9, 0", False),
        ("gfx1100", "s_waitcnt_vscnt null, 0", False),
        ("gfx1200", "s_wait_loadcnt_dscnt 0x3f", True),
        ("gfx1200", "s_wait_loadcnt_dscnt 0x100", False),
        ("gfx1200", "s_wait_storecnt 0", False),
        ("gfx1200", "s_waitcnt lgkmcnt(3)", True),
        ("gfx1250", "s_wait_idle", True),
    ],
)
def test_each_spelling_of_a_wait(target, wait, enough, llvm):
    text = f"global_load_dword v1, v0, s[0:1]\n{wait}\nv_mov_b32 v2, v1\n"
    assert assembles(text, target)
    assert bool(findings(text, target)) != enough


def test_gfx12_has_a_wait_for_each_counter_and_tightens_the_one_above(llvm):
    snippet = """
          s_load_b32 s4, s[0:1], 0
          ds_load_b32 v1, v0
          global_load_b32 v2, v0, s[0:1]
        - s_wait_dscnt 1
        + s_wait_dscnt 0
        + s_wait_kmcnt 0
        + s_wait_loadcnt 0
          v_add3_u32 v3, v1, v2, s4
    """
    expect_fix(snippet, "gfx1201", select="waitcnt")
    assert assembles("".join(line[2:] for line in text_of(snippet).splitlines(True)), "gfx1201")


def test_a_load_over_a_load_needs_a_wait_from_gfx12_on():
    text = f"{LOAD.format(1)}\n{LOAD.format(1)}\n"
    assert (waits(text, "gfx1100"), waits(text, "gfx1200")) == ([], [{"loadcnt": 0}])


def test_a_sample_has_its_own_order():
    sample = "image_sample v1, v0, s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_1D"
    assert waits(f"{sample}\n{LOAD.format(1)}", "gfx1100") == [{"vmcnt": 0}]
    assert waits(f"{sample}\n{LOAD.format(2)}\nv_mov_b32 v3, v1", "gfx1200") == [{"samplecnt": 0}]


def test_flat_loads_keep_their_order_from_gfx10_on():
    text = "flat_load_dword v1, v[4:5]\nflat_load_dword v2, v[4:5]\nv_mov_b32 v3, v1"
    assert waits(text, "gfx1030") == [{"vmcnt": 1, "lgkmcnt": 1}]


def test_a_full_counter_gets_no_credit_and_a_warning():
    text = "\n".join(LOAD.format(n) for n in range(1, 70)) + "\nv_mov_b32 v0, v1"
    [found] = findings(text, "gfx1100")
    assert (found.severity, found.data["counts"]) == ("warning", {"vmcnt": 62})


@pytest.mark.parametrize(
    ("use", "on_gfx11", "on_gfx12"),
    [
        ("v_mov_b16 v2.l, v1.h", False, False),
        ("v_mov_b16 v2.l, v1.l", True, True),
        ("v_mov_b32 v2, v1", True, True),
        ("v_mov_b16 v1.h, 0", True, True),
        ("global_load_d16_hi_b16 v1, v0, s[0:1]", False, False),
        ("global_load_d16_b16 v1, v0, s[0:1] offset:2", False, True),
        ("ds_load_u16_d16_hi v1, v0", True, True),
        ("flat_load_d16_hi_b16 v1, v[2:3]", True, True),
    ],
)
def test_a_half_register_load(use, on_gfx11, on_gfx12):
    text = f"global_load_d16_b16 v1, v0, s[0:1]\n{use}"
    assert (bool(waits(text, "gfx1100")), bool(waits(text, "gfx1200"))) == (on_gfx11, on_gfx12)


def test_the_first_to_signal_is_known_after_the_barrier():
    signal, use = "s_barrier_signal_isfirst -1", "s_cselect_b32 s4, 1, 0"
    assert waits(f"{signal}\n{use}", "gfx1250") == [{"kmcnt": 0}]
    assert waits(f"{signal}\ns_barrier_wait -1\n{use}", "gfx1250") == []


@pytest.mark.parametrize(
    ("between", "counts"),
    [
        ("", [{"xcnt": 0}]),
        ("global_load_b32 v2, v4, s[2:3]", [{"xcnt": 1}]),
        ("s_wait_xcnt 0", []),
        ("s_wait_loadcnt 0", []),
        ("s_load_b32 s4, s[2:3], 0", []),
        ("s_branch on\non:", []),
    ],
)
def test_an_address_must_last_until_it_is_translated(between, counts):
    text = f"{LOAD.format(1)}\n{between}\nv_mov_b32 v0, 0"
    assert waits(text, "gfx1250") == counts
    assert waits(text, "gfx1200") == waits(text, "gfx1250:xnack-") == []


def test_expert_mode_is_checked_only_where_it_is_on():
    body = "v_mov_b32 v4, 0\nv_mov_b32 v5, 0\nds_load_b32 v1, v4\nv_mov_b32 v4, 4\n"
    assert waits(body, "gfx1200") == []
    assert waits(f"{EXPERT.format(2)}\n{body}", "gfx1200") == [{"va_vdst": 1}, {"vm_vsrc": 0}]
    assert waits(f"{EXPERT.format(2)}\n{EXPERT.format(0)}\n{body}", "gfx1200") == []
    expect_fix(
        f"""
          {EXPERT.format(2)}
          v_mov_b32 v4, 0
        + s_wait_alu depctr_va_vdst(0)
          ds_load_b32 v1, v4
          s_wait_dscnt 0
          v_mov_b32 v4, v1
        """,
        "gfx1200",
        select="waitcnt",
    )


def test_a_scale_may_be_any_vgpr_of_the_first_window():
    wmma = "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], 0, v246, v249"
    load = "s_set_vgpr_msb {}\nds_load_b32 v246, v100\ns_set_vgpr_msb 0x55\n"
    expect(
        load.format(0) + f"{wmma} ; expect: waitcnt/read-before-wait",
        "gfx1250",
        select="waitcnt,syntax",
    )
    expect(load.format(0x40) + wmma, "gfx1250", select="waitcnt,syntax")


def test_a_window_changes_which_register_is_meant():
    expect(
        """
        s_set_vgpr_msb 0x40
        ds_load_b32 v1, v0
        s_set_vgpr_msb 0
        v_mov_b32 v1, v1
        s_set_vgpr_msb 0x40
        v_fmac_f32 v1, v2, v3 ; expect: waitcnt/read-before-wait
        """,
        "gfx1250",
        select="waitcnt",
    )


@pytest.mark.parametrize(
    "lines",
    [
        ["global_load_b32 v1, v0, s[0:1]", "s_cbranch_scc1 next", "next: v_mov_b32 v0, 0"],
        [
            "global_store_b32 v2, v3, s[0:1]",
            "global_load_b32 v1, v0, s[0:1]",
            "s_wait_loadcnt 0",
            "v_mov_b32 v0, 0",
        ],
        ["global_load_b32 v1, v0, s[0:1]", "s_set_pc_i64 s[30:31]"],
    ],
)
def test_waits_that_only_llvm_wants_on_gfx1250_are_pedantic(lines):
    text = "\n".join(lines)
    assert findings(text, "gfx1250", select="waitcnt") == []
    found = findings(text, "gfx1250", select="waitcnt", pedantic=True)
    assert [one.line for one in found] == [len(lines)]


WMMA = "v_wmma_f32_16x16x32_f16 v[16:23], v[24:31], v[32:39], 0"
SCALED = "v_wmma_scale_f32_32x16x128_f4 v[16:31], v[32:47], v[48:55], 0, v8, v9"


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        (["v_exp_f32 v0, v1", "v_mov_b32 v2, 0", "ds_store_b32 v3, v0"], 0),
        (["v_exp_f32 v0, v1", "v_mov_b32 v2, 0", WMMA, "ds_store_b32 v3, v0"], 1),
        (["v_mov_b32 v0, 0", SCALED, "ds_store_b32 v3, v0"], 2),
        (["v_mov_b32 v2, v0", "ds_load_b32 v0, v3"], 0),
        (["v_mov_b32 v2, v0", "v_mov_b32 v0, 0", "ds_store_b32 v3, v2"], 1),
    ],
)
def test_what_counts_as_younger_on_va_vdst(lines, count):
    assert waits("\n".join((EXPERT.format(2), *lines)), "gfx1250") == [{"va_vdst": count}]


@pytest.mark.parametrize(
    ("target", "lines", "counts"),
    [
        ("gfx1250", ["global_prefetch_b8 v0, s[4:5]", "v_mov_b32 v0, 0"], []),
        ("gfx1250", ["s_barrier_leave", "s_cselect_b32 s0, 1, 0"], [{"kmcnt": 0}]),
        ("gfx1100", ["exp pos0 v0, v1, v2, v3", "exp pos1 v4, v5, v6, v7", "v_mov_b32 v0, 0"],
         [{"expcnt": 1}]),
        ("gfx1100", ["exp pos0 v0, v1, v2, v3", "exp mrt0 v4, v5, v6, v7", "v_mov_b32 v0, 0"],
         [{"expcnt": 0}]),
        ("gfx1250",
         ["v_mov_b32 v1, 0", "v_mov_b32 v3, 1024", "global_load_async_to_lds_b32 v1, v1, s[0:1]",
          "global_store_async_from_lds_b32 v1, v3, s[2:3]", "ds_load_b32 v4, v1"],
         [{"asynccnt": 0}]),
    ],
)  # fmt: skip
def test_the_rarer_queues(target, lines, counts):
    assert waits("\n".join(lines), target, workgroup_size=32) == counts


@pytest.mark.parametrize("target", ["gfx1201", "gfx1250"])
@pytest.mark.parametrize(("stores", "counts"), [(62, [{"dscnt": 62}]), (63, [])])
def test_a_full_counter_stalls(target, stores, counts):
    text = f"ds_load_b32 v1, v0\n.rept {stores}\nds_store_b32 v0, v2\n.endr\nv_mov_b32 v3, v1"
    assert waits(text, target) == counts


def test_a_half_load_is_not_taken_for_an_earlier_one_that_overwrote_its_address():
    expect(
        """
        global_load_d16_b16 v201, v[201:202], off offset:2048
        s_wait_loadcnt 0
        global_load_d16_hi_b16 v200, v[203:204], off offset:2048
        global_load_d16_b16 v200, v[203:204], off offset:2050
        """,
        "gfx1201",
    )
