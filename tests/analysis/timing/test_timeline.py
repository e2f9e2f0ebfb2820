"""The cycles of blocks and loops, and the LDS costs that go into them."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from lds_groups import Instruction, LoneQueues, predict_wait

from asmlint import Linter
from asmlint.analysis.timing.cycles import Cycles
from asmlint.analysis.timing.timeline import estimate
from asmlint.isa.timing import TIMINGS
from asmlint.lint.session import LintSession

MFMA = "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]\n"  # 8 passes
CONTIGUOUS = "v_lshlrev_b32 v1, 2, v0\n"
TAKEN = 16  # a branch
DRAIN = "s_waitcnt lgkmcnt(0)\n"


def session(text, target="gfx942", threads=64):
    return LintSession(text, "k.s", Linter(target=target, workgroup_size=threads).settings)


def timeline_of(text, *options, lds=True, **named):
    context = session(text, *options, **named).context
    assert context.program.problems == []
    kernel = context.program.kernels[0]
    return estimate(kernel, context.lds(kernel) if lds else None)


def steps(text, *options, **named):
    return [s for time in timeline_of(text, *options, **named).blocks.values() for s in time.steps]


def totals(text, *options, **named):
    return [step.total for step in steps(text, *options, **named)]


def request_of(text, *options, **named):
    return [*timeline_of(text, *options, **named).lds.values()][-1].request


def plain(writes, dwords):
    data = f"v[4:{3 + dwords}]"
    bits = 32 * dwords
    return f"ds_write_b{bits} v1, {data}\n" if writes else f"ds_read_b{bits} {data}, v1\n"


def test_issue_nops_and_the_matrix_unit():
    assert steps(f"{MFMA}s_mov_b32 s0, 0\ns_nop 1\n{MFMA}{MFMA}") == [
        Cycles(4),
        Cycles(4),
        Cycles(nops=8),
        Cycles(4, matrix=16),
        Cycles(4, matrix=28),
    ]


def test_eight_bit_inputs_keep_the_matrix_unit_twice_as_long():
    mfma = "v_mfma_f32_16x16x128_f8f6f4 v[0:3], {0}, {0}, v[0:3] {1}\n"
    assert totals(mfma.format("v[8:15]", "") * 2, "gfx950") == [4, 32]
    assert totals(mfma.format("v[8:11]", "cbsz:4 blgp:4") * 2, "gfx950") == [4, 16]


def test_a_loop_is_timed_in_the_steady_state():
    [loop] = timeline_of(f"top:\n{MFMA}s_cbranch_scc1 top\n").loops
    assert (loop.spent, loop.matrix_use) == (Cycles(8, matrix=24), 1)


def test_a_loop_with_no_wait_goes_at_the_pace_of_the_banks():
    text = "v_lshlrev_b32 v1, 7, v0\ntop:\nds_read_b32 v2, v1\ns_cbranch_scc1 top\n"
    assert timeline_of(text).loops[0].cycles == 64
    assert timeline_of(text, lds=False).loops[0].cycles == 8 + TAKEN


def test_a_wait_is_for_the_read_of_the_trip_before():
    text = f"{CONTIGUOUS}top:\n{DRAIN}ds_read_b32 v2, v1\ns_cbranch_scc1 top\n"
    assert timeline_of(text).loops[0].spent == Cycles(12, lds=40)


def test_a_loop_is_timed_by_its_slowest_way_round():
    text = "top:\ns_cbranch_vccz slow\ns_branch end\nslow:\ns_nop 9\nend:\ns_cbranch_scc1 top\n"
    [loop] = timeline_of(text).loops
    assert (loop.cycles, len(loop.path), len(loop.body)) == (48 + 2 * TAKEN, 3, 4)


def test_the_hot_loop_has_the_matrix_work_or_else_is_an_inner_one():
    nest = "outer:\n{}inner:\ns_nop 0\ns_cbranch_vccz inner\ns_cbranch_scc1 outer\n"
    timeline = timeline_of(nest.format("s_nop 1\n"))
    assert [loop.cycles for loop in timeline.loops] == [20 + TAKEN, 8 + TAKEN]
    assert timeline.hot_loop is timeline.loops[1]
    timeline = timeline_of(nest.format(MFMA))
    assert timeline.hot_loop is timeline.loops[0]


def test_a_loop_that_only_polls_is_not_hot():
    text = (
        "outer:\nv_add_f32 v1, v1, v1\npoll:\ns_nop 15\ns_cbranch_vccz poll\ns_cbranch_scc1 outer\n"
    )
    timeline = timeline_of(text)
    assert timeline.hot_loop is timeline.loops[0]


def test_an_outer_loop_is_not_hot_though_its_tail_has_more_matrix_work():
    text = f"outer:\ninner:\n{MFMA}s_cbranch_vccz inner\n{MFMA * 4}s_cbranch_scc1 outer\n"
    timeline = timeline_of(text.replace("inner:", "s_nop 0\ninner:"))
    assert timeline.hot_loop is timeline.loops[1]


@given(
    st.lists(
        st.tuples(st.sampled_from(["s_branch", "s_cbranch_scc1"]), st.integers(0, 5)),
        min_size=6,
        max_size=6,
    )
)
def test_any_control_flow_is_timed(jumps):
    text = "".join(f"b{n}:\ns_nop {n}\n{jump} b{to}\n" for n, (jump, to) in enumerate(jumps))
    kernel = session(text).context.program.kernels[0]
    timeline = estimate(kernel, None)
    assert set(timeline.blocks) == set(kernel.blocks)
    assert {loop.head for loop in timeline.loops} == {h for b in kernel.blocks for h in b.loops}
    for loop in timeline.loops:
        assert loop.path[0] is loop.head and loop.head in loop.path[-1].successors
        if all(block.loops[-1] is loop.head for block in loop.body):
            assert loop.cycles == sum(timeline.blocks[block].cycles for block in loop.path)


def test_a_target_with_no_figures_has_no_estimate(monkeypatch):
    monkeypatch.delitem(TIMINGS, "gfx942")
    timeline = timeline_of("top:\ns_cbranch_scc1 top\n")
    assert (timeline.blocks, timeline.loops, timeline.hot_loop) == ({}, [], None)


@pytest.mark.parametrize("target", ["gfx942", "gfx950"])
@pytest.mark.parametrize("threads", [64, 128, 256])
@pytest.mark.parametrize("writes", [False, True])
@pytest.mark.parametrize("dwords", [1, 2, 4])
def test_even_strides_cost_what_the_published_model_says(target, threads, writes, dwords):
    for stride in (1, 2, 4, 8, 16):
        pitch, timing = 4 * dwords * stride, TIMINGS[target]
        addresses = range(0, pitch * threads, pitch)
        request = Instruction(timing.lds, writes, dwords, addresses).request(64)
        queues = LoneQueues(timing, threads // 64)
        expected = [queues.run(request) for _ in range(12)]
        expected.append(queues.advance(predict_wait(queues, 0)))
        text = f"v_mul_u32_u24_e64 v1, v0, s0\n{plain(writes, dwords) * 12}{DRAIN}"
        found = totals(f"s_nop 0\ns_movk_i32 s0, {pitch}\n{text}", target, threads)[3:]
        found[0] -= 8  # after the VALU
        # With two SIMDs on one queue, the other's turn falls to the next instruction.
        assert found == expected if threads <= 128 else sum(found) == sum(expected)


def test_a_broadcast_is_no_conflict():
    assert request_of("v_mov_b32 v1, 0\nds_read_b32 v2, v1\n").data_cycles == 4


def test_idle_lanes_do_not_conflict():
    text = "v_lshlrev_b32 v1, 7, v0\ns_mov_b64 exec, {}\nds_read_b32 v2, v1\n"
    assert [request_of(text.format(mask)).data_cycles for mask in (-1, 0xFF, 1)] == [64, 9, 4]


@pytest.mark.parametrize(
    ("instruction", "data_cycles", "sent_dwords"),
    [
        ("ds_read2_b32 v[2:3], v1 offset1:64", 8, 0),
        ("ds_write2st64_b32 v1, v2, v3 offset1:1", 8, 2),
        ("ds_read_u8 v2, v1", 4, 0),
        ("ds_write_b16 v1, v2", 4, 1),
        ("ds_add_u32 v1, v2", 4, 1),
        ("ds_bpermute_b32 v2, v1, v3", 4, 1),
        ("ds_swizzle_b32 v2, v1", 4, 0),
    ],
)
def test_every_kind_of_instruction_is_queued(instruction, data_cycles, sent_dwords):
    text = f"{CONTIGUOUS}{instruction}\n{DRAIN}"
    assert request_of(text) == (data_cycles, sent_dwords)
    assert steps(text)[-1].lds == 40 + data_cycles


def test_bytes_of_one_dword_do_not_conflict():
    assert request_of("ds_read_u8 v2, v0\n").data_cycles == 4


def test_dma_takes_the_banks_but_is_not_waited_for_with_lds():
    dma = f"{CONTIGUOUS}s_mov_b32 m0, 0\ns_nop 0\nglobal_load_lds_dwordx4 v1, s[0:1]\n"
    assert totals(dma + DRAIN, "gfx950")[-1] == 4
    read = f"ds_read_b32 v2, v1 offset:4096\n{DRAIN}"
    assert totals(dma + read, "gfx950")[-1] > totals(CONTIGUOUS + read, "gfx950")[-1]


def test_a_count_is_of_instructions_however_many_waves_there_are():
    text = CONTIGUOUS + "ds_read_b32 v2, v1\n" * 2
    assert totals(f"{text}s_waitcnt lgkmcnt(2)\n", threads=256)[-1] == 4
    assert totals(f"{text}s_waitcnt lgkmcnt(1)\n", threads=256)[-1] == 48


ACCESSES = [
    *(plain(writes, dwords) for writes in (False, True) for dwords in (1, 2, 3, 4)),
    "ds_read_u16 v4, v1\n",
    "ds_write_b8 v1, v4\n",
    "ds_read2_b32 v[4:5], v1 offset1:3\n",
    "ds_read2_b64 v[4:7], v1 offset1:2\n",
    "ds_write2_b64 v1, v[4:5], v[6:7] offset1:8\n",
]


@settings(max_examples=300)
@given(
    target=st.sampled_from(["gfx90a", "gfx942", "gfx950"]),
    threads=st.sampled_from([64, 128, 256]),
    access=st.sampled_from(ACCESSES),
    bits=st.integers(0, 6),
    pitches=st.tuples(*[st.sampled_from([0, 2, 4, 8, 16, 32, 48, 64, 128, 144, 160])] * 2),
    mask=st.sampled_from([-1, 1, 0xFFFF, 0x55555555]),
)
def test_times_never_contradict_the_findings(target, threads, access, bits, pitches, mask):
    text = (
        f"v_and_b32 v1, {(1 << bits) - 1}, v0\nv_lshrrev_b32 v2, {bits}, v0\n"
        f"v_mul_u32_u24 v1, {pitches[0]}, v1\nv_mul_u32_u24 v2, {pitches[1]}, v2\n"
        f"v_add_u32 v1, v1, v2\ns_mov_b64 exec, {mask}\n{access * 4}{DRAIN}"
    )
    found = [f for f in session(text, target, threads).finish() if f.code == "lds/bank-conflict"]
    real, ideal = (timeline_of(text, target, threads, lds=lds) for lds in (True, False))
    cost, least = (next(iter(one.lds.values())) for one in (real, ideal))
    assume(not cost.is_misaligned)
    time, best = (sum(block.cycles for block in one.blocks.values()) for one in (real, ideal))
    assert cost.bank_cycles - least.bank_cycles == (found[0].data["extra_cycles"] if found else 0)
    if not found:
        assert time == best
    elif threads > 64:
        assert time > best
    else:  # one wave cannot use more than half of what the banks supply
        assert time >= best
        assert (cost.request > least.request) == (cost.bank_cycles > 2 * least.bank_cycles)
