"""Silence is a proof: faults on late trips and under unknown conditions are found."""

from contextvars import copy_context

import pytest
from snippets import expect, findings

import asmlint
from asmlint.analysis.values.exploration import Exploration
from asmlint.program.liveness import Liveness
from asmlint.syntax.cancellation import Cancelled, is_stale

WAIT = "s_waitcnt lgkmcnt(0)"
# s6 is an argument, v1 a work-item's own dword, and v2 that of the same lane in another wave.
START = f"s_load_dword s6, s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 256, v1\n{WAIT}\n"
WRITE = f"ds_write_b32 v1, v0\n{WAIT}"
READ = f"ds_read_b32 v3, v2\n{WAIT}\nv_add_u32 v4, v3, v3"
AGAIN = "s_add_u32 s4, s4, 1\ns_cmp_lt_u32 s4, s6\ns_cbranch_scc1 top"
LOAD = "global_load_dword v7, v1, s[0:1]"
RACE, LATE_READ = "barrier/write-then-read", "waitcnt/read-before-wait"


def codes(code, size=256, **options):
    return [one.code for one in findings(START + code, workgroup_size=size, **options)]


def advance(register, slots):
    step, wraps = f"s_add_u32 {register}, {register}, 1024", f"s_cmp_eq_u32 {register}, {slots}<<10"
    return f"{step}\n{wraps}\ns_cselect_b32 {register}, 0, {register}"


@pytest.mark.parametrize("slots", [3, 6, 11])
def test_a_ring_whose_writer_wraps_one_slot_late(slots):
    def ring(written):
        return f"""s_mov_b32 s4, 0\ns_mov_b32 s8, 1024\ns_mov_b32 s9, 0
            top: v_add_u32 v5, s8, v1\nds_write_b32 v5, v0
            v_add_u32 v6, s9, v2\nds_read_b32 v3, v6\n{WAIT}\nv_add_u32 v4, v3, v3\ns_barrier
            {advance("s8", written)}\n{advance("s9", slots)}\n{AGAIN}"""

    assert codes(ring(slots)) == []
    assert codes(ring(slots + 1)) == [RACE]


def test_waves_that_an_argument_makes_producers():
    roles = "v_readfirstlane_b32 s4, v0\ns_lshr_b32 s4, s4, 6\ns_cmp_lt_u32 s4, s6"
    produce = f"{roles}\ns_cbranch_scc0 join\n{WRITE}\njoin:"
    assert codes(f"{produce} {READ}") == [RACE]
    assert codes(f"{produce} s_barrier\n{READ}") == []


def test_a_barrier_that_only_the_work_items_below_an_argument_reach():
    below = "v_cmp_gt_u32 vcc, s6, v0\ns_cbranch_vccz past\ns_barrier\npast:"
    assert set(codes(f"{WRITE}\n{below} {READ}")) == {RACE, "kernel/divergent-barrier"}


@pytest.mark.parametrize(
    "test",
    [
        "s_cmp_gt_u32 s4, 1021",
        "s_mul_i32 s5, s6, 3\ns_cmp_eq_u32 s5, 3003",
        "s_lshr_b32 s5, s6, 7\ns_xor_b32 s5, s5, s6\ns_cmp_eq_u32 s5, 777",
    ],
)
def test_a_wait_that_few_arguments_skip(test):
    skip = f"{LOAD}\n{test}\ns_cbranch_scc1 use\ns_waitcnt vmcnt(0)\nuse: v_mov_b32 v3, v7"
    assert codes(f"s_mov_b32 s4, 0\ntop: {AGAIN}\n{skip}") == [LATE_READ]


@pytest.mark.parametrize(("other", "expected"), [(1, []), (2, [LATE_READ])])
def test_a_counter_cannot_be_both_one_and_not_one(other, expected):
    far = "".join(f"s_cbranch_execz on{n}\ns_nop 0\non{n}:\n" for n in range(5))
    code = f"""s_cmp_eq_u32 s6, 1\ns_cbranch_scc1 end\n{far}{LOAD}
        s_sub_u32 s4, s6, {other}\ns_cmp_eq_u32 s4, 0\ns_cbranch_scc1 use\ns_waitcnt vmcnt(0)
        use: v_mov_b32 v3, v7\nend: s_endpgm"""
    assert codes(code) == expected


@pytest.mark.parametrize(("bit", "expected"), [(16, []), (4, [LATE_READ])])
def test_two_tests_of_a_sum_that_is_too_large_to_take_apart(bit, expected):
    parts = "".join(
        f"s_mul_i32 s5, s{8 + n}, {factor}\ns_lshr_b32 s5, s5, {3 * n + 1}\ns_add_u32 s6, s6, s5\n"
        for n, factor in enumerate((1001, 577, 12345, 99))
    )
    code = f"""s_load_dwordx4 s[8:11], s[0:1], 16\n{WAIT}\n{parts}
        s_cmp_lt_u32 s6, 8\ns_cbranch_scc0 end\n{LOAD}
        s_and_b32 s5, s6, {bit}\ns_cbranch_scc1 use\ns_waitcnt vmcnt(0)
        use: v_mov_b32 v3, v7\nend: s_endpgm"""
    assert codes(code) == expected


@pytest.mark.parametrize(("limit", "expected"), [(0x55555555, []), (0x55555554, [LATE_READ])])
def test_a_third_of_an_argument_is_bounded(limit, expected):
    code = f"""{LOAD}\ns_mul_hi_u32 s5, s6, 0x55555556\ns_cmp_gt_u32 s5, {limit}
        s_cbranch_scc1 use\ns_waitcnt vmcnt(0)\nuse: v_mov_b32 v3, v7"""
    assert codes(code) == expected


def test_a_path_that_is_neither_shown_nor_ruled_out_names_what_would_settle_it():
    code = f"""{LOAD}\ns_mul_i32 s5, s6, s6\ns_cmp_eq_u32 s5, 2\ns_cbranch_scc1 use
        s_waitcnt vmcnt(0)\nuse: v_mov_b32 v3, v7"""
    (found,) = findings(START + code, select="waitcnt")
    assert (found.code, found.suspected) == ("coverage/unproved-wait", [LATE_READ])
    assert "`; asmlint: assume s6=128` on line 1" in found.message
    assert findings(START.replace("\n", " ; asmlint: assume s6=128\n", 1) + code) == []


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("v_mov_b32 v3, s6", []),
        ("v_and_b32 v3, 63, v0", []),
        ("global_load_dword v3, v5, s[0:1]\ns_waitcnt vmcnt(0)\nv_cvt_f16_f32 v3, v3", []),
        ("v_mov_b32 v3, v0", ["barrier/write-then-write"]),
    ],
)
def test_waves_may_write_one_address_only_with_equal_data(data, expected):
    assert codes(f"v_and_b32 v5, 255, v1\n{data}\nds_write_b32 v5, v3") == expected


def test_a_barrier_that_only_a_late_trip_needs_is_not_redundant():
    late = f"s_cmp_eq_u32 s4, 9\ns_cbranch_scc0 on\n{READ}\non: s_barrier"
    loop = f"s_mov_b32 s4, 0\ntop: {WRITE}\ns_barrier\n{late}\n{AGAIN}"
    fixed = asmlint.fix(START + loop, target="gfx942", workgroup_size=128, select="perf")
    assert fixed.text.count("s_barrier") == 2


def test_code_that_nothing_can_reach_is_not_called_unchecked():
    kernel = "k: s_endpgm\n{}ds_read_b32 v2, v0{}\ns_endpgm\n.amdhsa_kernel k\n.end_amdhsa_kernel"
    expect(kernel.format("", ""), select="coverage")
    expect(kernel.format("named: ", " ; expect: coverage/lds-address"), select="coverage")


def count_checkpoints(text, stop_after=None):
    count = 0

    def ask():
        nonlocal count
        count += 1
        return count == stop_after

    is_stale.set(ask)
    asmlint.check(text, target="gfx942", workgroup_size=128, select="barrier")
    return count


def test_the_work_on_races_grows_with_their_number_and_can_be_cancelled():
    few, many = (f"{START}.rept {n}\n{WRITE}\n{READ}\n.endr" for n in (20, 200))
    steps = [copy_context().run(count_checkpoints, text) for text in (few, many)]
    assert 5 * steps[0] < steps[1] < 12 * steps[0]
    for step in range(1, steps[0], steps[0] // 10):
        with pytest.raises(Cancelled):
            copy_context().run(count_checkpoints, few, step)


@pytest.mark.parametrize("branch", ["s_cbranch_scc0", "s_cbranch_scc1"])
@pytest.mark.parametrize("used_if_taken", [False, True])
def test_a_last_read_counts_if_either_way_of_a_later_branch_uses_it(branch, used_if_taken):
    use, end = "global_store_dword v1, v3, s[0:1]\ns_endpgm\n", "s_endpgm\n"
    text = (
        "v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 256, v1\nds_write_b32 v1, v0\n"
        f"ds_read_b32 v3, v2\ns_waitcnt lgkmcnt(0)\ns_cmp_eq_u32 s4, 0\n{branch} on\n"
    )
    text += f"{end}on: {use}" if used_if_taken else f"{use}on: {end}"
    assert [one.code for one in findings(text, workgroup_size=128)] == ["barrier/write-then-read"]


def test_waves_are_together_again_after_loops_that_each_lane_leaves_in_its_own_time():
    remainder = (
        "v_add_u32 v5, s{0}, v0\ns_mov_b64 s[8:9], 0\nagain{0}: v_cmp_gt_u32 vcc, s6, v5\n"
        "v_subrev_u32 v5, s6, v5\ns_or_b64 s[8:9], vcc, s[8:9]\n"
        "s_andn2_b64 exec, exec, s[8:9]\ns_cbranch_execnz again{0}\ns_or_b64 exec, exec, s[8:9]\n"
    )
    loops = "".join(remainder.format(number) for number in range(20, 32))
    text = (
        f"{START}trip: {loops}{WRITE}\ns_barrier\nds_read_b32 v3, v2\n{WAIT}\n"
        "v_add_u32 v4, v4, v3\ns_barrier\ns_sub_u32 s7, s7, 1\ns_cbranch_scc0 trip\ns_endpgm"
    )
    assert findings(text, workgroup_size=256) == []


def test_the_work_on_a_long_block_grows_with_its_length(monkeypatch):
    looks, replaced = [], Liveness._replaced
    monkeypatch.setattr(Liveness, "_replaced", lambda *given: looks.append(0) or replaced(*given))
    step = f"{WRITE}\ns_barrier\nds_read_b32 v3, v2\n{WAIT}\ns_barrier\nv_add_u32 v4, v4, v3\n"
    counts = []
    for steps in (40, 400):
        looks.clear()
        assert findings(START + step * steps, workgroup_size=128) == []
        counts.append(len(looks))
    assert 0 < counts[1] <= 12 * counts[0]


def test_hundreds_of_branches_on_one_argument_are_proved():
    step = f"{WRITE}\ns_barrier\n{READ}\ns_barrier"
    skips = (f"s_cmp_lt_u32 s6, {n}\ns_cbranch_scc1 skip{n}\n{step}\nskip{n}:" for n in range(300))
    assert codes("\n".join(skips) + "\ns_endpgm") == []


def test_data_that_takes_too_long_to_follow_leaves_only_its_own_write_unknown(monkeypatch):
    prove = Exploration.prove
    monkeypatch.setattr(Exploration, "prove", lambda it, *how: not it.agreement and prove(it, *how))
    same = "v_mov_b32 v5, 4096\nv_mov_b32 v6, s6\nds_write_b32 v5, v6"
    linter = asmlint.Linter(target="gfx942", workgroup_size=256)
    examined = linter.examine(f"{START}{same}\n{WRITE}\ns_barrier\n{READ}\n")
    assert [one.code for one in examined.findings] == ["coverage/unproved-order"]
    assert (examined.lds_checked, examined.lds_accesses) == (2, 3)


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        (f"ds_read_b32 v3, v5\n{WAIT}\nds_write_b32 v5, v3 offset:2048", []),  # the same data
        (f"ds_read_b32 v3, v1\n{WAIT}\nds_write_b32 v3, v0\n{WAIT}\nds_read_b32 v4, v5", []),
        (f"{WRITE}\n{READ}", [RACE]),
    ],
)
def test_a_replay_past_the_budget_does_not_guess_at_data(monkeypatch, last, expected):
    def cut_short(self, observer, precision):
        self.glance(observer)
        return False

    monkeypatch.setattr(Exploration, "prove", cut_short)
    endless = "s_mov_b32 s4, 0\nv_mov_b32 v5, 0\n" + "".join(
        f"s_bitcmp1_b32 s6, {n % 32}\ns_cbranch_scc0 on{n}\ns_barrier\non{n}:\n" for n in range(300)
    )
    early = f"{WRITE}\n{READ}\ns_barrier\n"
    found = codes(f"{early}{endless}s_barrier\n{last}", select=["barrier", "coverage/path-budget"])
    assert [code for code in found if code.startswith("barrier/")] == [RACE, *expected]
    assert "coverage/path-budget" in found
