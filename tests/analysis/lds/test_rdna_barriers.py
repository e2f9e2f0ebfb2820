"""Split and named barriers, and gfx1250's asynchronous and tensor transfers."""

import pytest
from snippets import expect, expect_fix, findings

from asmlint.analysis.lds.races.activities import Activity

# Each of two waves has its own bytes at v1, and the other's at v2.
START = "v_lshlrev_b32 v1, 2, v0|v_xor_b32 v2, 128, v1|"
SIGNAL, WAIT, DS = "s_barrier_signal -1", "s_barrier_wait -1", "s_wait_dscnt 0"
WRITE, READ = "ds_store_b32 v1, v0", "ds_load_b32 v3, v2"
CHECKS = ["barrier", "kernel", "waitcnt", "syntax", "coverage/other-barrier"]


def text(*lines):
    return (START + "|".join(lines)).replace("|", "\n") + "\n"


def check(*lines, target="gfx1250", size=64, select=CHECKS):
    return expect(text(*lines), target, workgroup_size=size, select=select)


def check_fix(*lines, target="gfx1250", size=64):
    marked = (line if line[0] in "+-" else f"  {line}" for line in text(*lines).splitlines())
    diff = "".join(f"{line[0]} \t{line[1:].strip()}\n" for line in marked)
    expect_fix(diff + "  \ts_endpgm\n", target, workgroup_size=size, select=CHECKS, unsafe=True)


def marked(line, code):
    return f"{line} ; expect: {code}"


def test_the_halves_may_be_far_apart():
    check(WRITE, DS, SIGNAL, "ds_store_b32 v1, v0 offset:256", WAIT, READ)


def test_the_wait_must_come_before_the_signal():
    [found] = check(WRITE, SIGNAL, DS, WAIT, marked(READ, "barrier/missing-wait"))
    assert "at the s_barrier_signal between them; it needs `s_wait_dscnt 0`" in found.message
    check_fix(WRITE, f"+{DS}", SIGNAL, DS, WAIT, READ)


def test_an_access_between_the_halves_is_ordered_on_neither_side():
    read = marked(READ, "barrier/write-then-read")
    check(WRITE, DS, SIGNAL, read, WAIT)
    [found] = check(SIGNAL, WRITE, DS, WAIT, read)
    assert "comes after its wave's s_barrier_signal" in found.message
    check(SIGNAL, WRITE, DS, WAIT, SIGNAL, WAIT, READ)


def test_a_barrier_is_inserted_only_where_none_is_open():
    check_fix(WRITE, f"+{DS}", f"+{SIGNAL}", f"+{WAIT}", READ)
    check_fix(WRITE, DS, f"+{SIGNAL}", f"+{WAIT}", SIGNAL, READ, WAIT)
    check_fix(SIGNAL, WRITE, DS, WAIT, f"+{SIGNAL}", f"+{WAIT}", READ)
    [found] = check(SIGNAL, WRITE, DS, marked(READ, "barrier/write-then-read"), WAIT)
    assert found.fix is None


def test_gfx11_has_one_instruction():
    check_fix(WRITE, "+s_waitcnt lgkmcnt(0)", "+s_barrier", READ, target="gfx1100")


def test_a_missing_half_is_one_finding():
    unpaired = "kernel/unpaired-barrier"
    check(WRITE, DS, marked(WAIT, unpaired), READ)
    check(WRITE, DS, marked(SIGNAL, unpaired), READ, DS, SIGNAL, WAIT)
    [found] = check(marked(SIGNAL, unpaired), "s_endpgm")
    assert found.severity == "hint"
    check(marked(WAIT, unpaired), size=32)


SECOND_WAVE = "s_bfe_u32 s0, ttmp8, 0x50019|s_cmp_eq_u32 s0, 1|s_cbranch_scc1 second"


def test_a_wave_may_signal_and_end():
    rest = SIGNAL, "s_endpgm", "second:", SIGNAL, WAIT
    check(SECOND_WAVE, WRITE, DS, *rest, READ)
    check(SECOND_WAVE, WRITE, *rest, marked(READ, "barrier/missing-wait"))


def test_a_barrier_that_one_wave_skips():
    [found] = check(
        SECOND_WAVE, SIGNAL, marked(WAIT, "kernel/divergent-barrier"), "second: s_endpgm"
    )
    assert "waits at this s_barrier_wait" in found.message


def test_only_one_wave_is_the_first_to_signal():
    first = "s_barrier_signal_isfirst -1", WAIT, "s_cbranch_scc0 done"
    check(*first, WRITE, "ds_store_b32 v2, v0", "done: s_endpgm")


@pytest.mark.parametrize("target", ["gfx1201", "gfx1250"])
def test_a_full_counter_ends_the_oldest(target):
    others = ".rept {}|ds_load_b32 v4, v1 offset:512|.endr"
    check(WRITE, others.format(63), SIGNAL, WAIT, READ, target=target)
    unordered = marked(READ, "barrier/missing-wait")
    [found] = check(WRITE, others.format(62), SIGNAL, WAIT, unordered, target=target)
    assert "s_wait_dscnt 62" in found.message


def test_a_full_counter_ends_nothing_where_no_source_says_so():
    others = ".rept 70|ds_load_b32 v4, v1 offset:512|.endr"
    unordered = marked(READ, "barrier/missing-wait")
    [found] = check(WRITE, others, "s_barrier", unordered, target="gfx1100")
    assert "lgkmcnt(62)" in found.message


def test_needless_barriers():
    select = ["perf/needless-barrier"]
    check(WRITE, DS, SIGNAL, WAIT, READ, SIGNAL, WAIT, "s_endpgm", select=select)
    lines = WRITE, "s_waitcnt lgkmcnt(0)", "s_barrier", READ, marked("s_barrier", select[0])
    check(*lines, "s_endpgm", target="gfx1100", select=select)


ASYNC = "global_load_async_to_lds_b32 v1, v1, s[0:1]"
ASYNC_STORE = "global_store_async_from_lds_b32 v1, v1, s[2:3]"
OWN_READ = "ds_load_b32 v3, v1"


def test_asynchronous_loads():
    check_fix(ASYNC, "+s_wait_asynccnt 0", OWN_READ)
    check_fix(ASYNC, f"{ASYNC} offset:256", "+s_wait_asynccnt 1", SIGNAL, WAIT, READ)
    check_fix(ASYNC, "+s_wait_asynccnt 0", f"+{SIGNAL}", f"+{WAIT}", READ)
    check(f"{ASYNC} offset:256", OWN_READ)


def test_asynchronous_loads_may_write_in_either_order():
    check(ASYNC, marked(ASYNC, "waitcnt/lds-dma"))
    check_fix(ASYNC, f"{ASYNC} offset:256", "+s_wait_asynccnt 1", ASYNC)
    check(ASYNC_STORE, ASYNC_STORE)
    check(tensor(), tensor(), size=32)


def test_lanes_with_an_address_out_of_range_load_nothing():
    check("v_mov_b32 v4, 0x7fffffff", "global_load_async_to_lds_b32 v4, v1, s[0:1]", OWN_READ)


def test_lanes_that_data_turns_off():
    load = (
        "v_cmp_gt_u32 vcc_lo, s9, v0|v_cndmask_b32 v4, 0x7fffffff, v1, vcc_lo|"
        "global_load_async_to_lds_b32 v4, v1, s[0:1]"
    )
    check(load, marked(OWN_READ, "waitcnt/lds-dma"))
    check(load, "s_not_b32 exec_lo, vcc_lo", WRITE)


def test_asynchronous_stores():
    [found] = check(ASYNC_STORE, marked(WRITE, "waitcnt/lds-dma"))
    assert "is sure to have read it" in found.message
    check(ASYNC_STORE, OWN_READ)
    check_fix(ASYNC, "+s_wait_asynccnt 0", ASYNC_STORE)


def test_the_wait_between_a_load_and_its_store_is_needed():
    check(ASYNC, "s_wait_asynccnt 0", ASYNC_STORE, "s_endpgm", select=["perf"])


def tensor(control=2 << 16, count=1, rows=4, opcode="tensor_load_to_lds"):
    """Move rows of 8 dwords at byte 1024. The tensor's own sizes, in s0, are unknown."""
    return (
        f"s_mov_b32 s4, {count}|s_mov_b32 s5, 1024|s_mov_b32 s8, {control}|s_lshr_b32 s11, s0, 16|"
        f"s_or_b32 s11, s11, 0x80000|s_mov_b32 s12, {rows}|{opcode} s[4:7], s[8:15]"
    )


PADDED = 2 << 16 | 1 << 20 | 2 << 22 | 1 << 25  # two dwords after every eight


@pytest.mark.parametrize(
    ("load", "byte", "is_hit"),
    [
        (tensor(), 1020, False),
        (tensor(), 1024, True),
        (tensor(), 1148, True),
        (tensor(), 1152, False),
        (tensor(count=0), 1024, False),
        (tensor(PADDED), 1052, True),
        (tensor(PADDED), 1060, False),
        (tensor(PADDED), 1172, True),
        (tensor(PADDED), 1176, False),
    ],
)
def test_the_bytes_of_a_tensor_load(load, byte, is_hit):
    read = "ds_load_b32 v3, v4" + " ; expect: waitcnt/lds-dma" * is_hit
    check(load, f"v_mov_b32 v4, {byte}", read, size=32, select=[*CHECKS, "coverage"])


def test_tensor_transfers_between_waves():
    read = "ds_load_b32 v3, v1 offset:1024"
    check_fix(tensor(), "+s_wait_tensorcnt 0", SIGNAL, WAIT, read)
    store = tensor(opcode="tensor_store_from_lds")
    check_fix(store, "+s_wait_tensorcnt 0", SIGNAL, WAIT, "ds_store_b32 v1, v0 offset:1024")


@pytest.mark.parametrize("load", [tensor(rows="s1"), tensor(count="s1")])
def test_a_tensor_of_unknown_extent_may_reach_a_read(load):
    check(load, marked("ds_load_b32 v3, v1 offset:1024", "waitcnt/lds-dma"), size=32)
    check(load, "ds_load_b32 v3, v1", size=32, select=[*CHECKS, "coverage"])


def test_a_tile_that_nothing_bounds_is_not_shown_to_reach_another_wave():
    store = marked(tensor(rows="s1", opcode="tensor_store_from_lds"), "coverage/unproved-order")
    check(store, "s_wait_tensorcnt 0|ds_store_b32 v1, v0 offset:4096", select=[*CHECKS, "coverage"])


def test_a_tensor_that_iterates_is_reported_as_unchecked():
    load, read = marked(tensor(1 << 19), "coverage/lds-address"), "coverage/unproved-order"
    check(load, marked(OWN_READ, read), size=32, select=[*CHECKS, "coverage"])


def test_a_transfer_that_its_descriptor_turns_off_meets_nothing():
    off = "s_cmp_eq_u32 s2, 0|s_cselect_b32 s1, 0, 1"
    read = "s_cmp_eq_u32 s2, 0|s_cbranch_scc0 out|ds_load_b32 v3, v1 offset:1024|out: s_endpgm"
    check(off, tensor(count="s1"), read, size=32, select=[*CHECKS, "coverage"])


def test_the_size_of_a_cluster_bounds_a_multicast_mask():
    mask = "s_and_b32 s2, ttmp6, 15|s_lshl_b32 s2, 0x1111, s2|s_or_b32 s2, s2, 0x20000"
    code = "k: " + text(mask, tensor("s2"), "ds_load_b32 v3, v1", "s_endpgm")
    metadata = "\n.amdgpu_metadata\namdhsa.kernels:\n- .symbol: k.kd\n  {}\n.end_amdgpu_metadata"
    for field, is_proved in ((".cluster_dims: [4, 4, 1]", True), ("", False)):
        found = findings(
            code + metadata.format(field), "gfx1250", workgroup_size=32, select="waitcnt"
        )
        assert (found == []) == is_proved


def test_barriers_in_lds_are_reported_as_unchecked():
    unchecked = "coverage/other-barrier"
    check(marked(tensor(1 << 18), unchecked), "ds_load_b32 v3, v1 offset:1024")
    check(WRITE, marked("ds_atomic_async_barrier_arrive_b64 v4", unchecked), READ)


def named(members=2):
    return f"s_mov_b32 m0, {members << 16 | 1}|s_barrier_init m0|s_barrier_join 1|{SIGNAL}|{WAIT}"


MEET = "s_barrier_signal 1", "s_barrier_wait 1"


def test_a_named_barrier_orders_its_members():
    check(named(), WRITE, DS, *MEET, READ, DS, *MEET, WRITE)
    check_fix(named(), WRITE, f"+{DS}", *MEET, READ)
    overwrite = marked(WRITE, "barrier/read-then-overwrite")
    [found] = check(named(), WRITE, DS, *MEET, READ, DS, overwrite)
    assert found.fix is None


def test_a_named_barrier_does_not_order_other_waves():
    pairs = (
        "s_bfe_u32 s0, ttmp8, 0x4001a|s_add_co_u32 m0, s0, 0x20001|"
        "s_barrier_join m0|s_barrier_signal m0|s_barrier_wait 1"
    )
    check(WRITE, DS, pairs, READ, size=128)
    far = "v_xor_b32 v2, 256, v1", marked(READ, "barrier/write-then-read")
    check(WRITE, DS, pairs, *far, size=128)


def test_a_consumer_above_its_producer():
    consumer = named(members=1), SECOND_WAVE, MEET[1], READ, "s_endpgm", "second:", WRITE
    check(*consumer, DS, MEET[0])
    check_fix(*consumer, f"+{DS}", MEET[0])


def test_named_barriers_in_a_long_loop():
    body = WRITE, DS, *MEET, READ, DS, *MEET
    again = "s_add_co_u32 s1, s1, 1|s_cmp_lt_u32 s1, 100|s_cbranch_scc1 again"
    check(named(), "s_mov_b32 s1, 0|again:", *body, again)


def test_a_named_barrier_that_cannot_be_matched_up():
    unchecked = "coverage/other-barrier"
    check(named(members=1), WRITE, DS, MEET[0], marked(MEET[1], unchecked), READ)
    check("s_mov_b32 m0, s9", WRITE, marked("s_barrier_signal m0", unchecked), READ)


def test_a_cluster_is_checked_as_one_workgroup():
    cluster = "s_barrier_signal -3", "s_barrier_wait -3"
    found = findings(text(WRITE, DS, *cluster, READ), "gfx1250", workgroup_size=64, select=CHECKS)
    assert [(one.code, "cluster" in one.message) for one in found] == [
        ("coverage/other-barrier", True)
    ]


@pytest.mark.parametrize("later", [(), ("s_cbranch_scc1 on", "v_mov_b32 v5, v3", "on:")])
def test_a_read_that_is_used_between_the_halves_is_not_taken_for_wasted(later):
    used = READ, SIGNAL, DS, "global_store_b32 v1, v3, s[0:1]", WAIT, *later
    [found] = check(*used, marked(WRITE, "barrier/missing-wait"), "s_endpgm", target="gfx1200")
    assert not found.witness or "exec_hi" not in [one.name for one in found.witness.inputs]


def test_a_read_that_is_thrown_away_after_the_wait_cannot_race():
    check(READ, SIGNAL, DS, WAIT, "v_mov_b32 v3, 0", WRITE, "s_endpgm", target="gfx1200")


def test_equal_trips_before_a_late_race_are_worked_out_once(monkeypatch):
    def activities(trips):
        made = []

        def counting(*key):
            made.append(key)
            return Activity(*key)

        monkeypatch.setattr("asmlint.analysis.lds.races.replaying.Activity", counting)
        again = f"s_add_co_u32 s4, s4, 1|s_cmp_lt_u32 s4, {trips}|s_cbranch_scc1 top"
        loop = "s_mov_b32 s4, 0|top:", WRITE, DS, SIGNAL, WAIT, READ, DS, SIGNAL, WAIT, again
        check(*loop, WRITE, DS, marked(READ, "barrier/write-then-read"))
        return len(made)

    assert activities(50) == activities(5) > 0
