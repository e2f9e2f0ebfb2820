"""rocRoller's LDS model, against its authors' tests and traces, and values worked from them."""

from collections import Counter

import pytest
from lds_groups import Instruction, LoneQueues, bank_counts, group_cycles, predict_wait

from asmlint.analysis.lds.bank_maps import overloaded
from asmlint.analysis.timing.lds_queues import IssueDelay, LdsRequest
from asmlint.isa.timing import TIMINGS

READ, WRITE = False, True
OLDER = ("gfx908", "gfx90a", "gfx942")


def at(addresses, dwords=1, writes=READ, target="gfx950"):
    return Instruction(TIMINGS[target].lds, writes, dwords, list(addresses))


def strided(writes, dwords, stride, threads=64, target="gfx950"):
    return at((4 * dwords * stride * i for i in range(threads)), dwords, writes, target)


def queues_for(threads=64):
    return LoneQueues(TIMINGS["gfx950"], threads // 64)


def wait(queues, count):
    return queues.advance(predict_wait(queues, count))


def expected_row(target, writes, dwords):
    if dwords == 3:
        return [16, 16, 16, 16, 32, 64, 64, 64]
    if target == "gfx950" and not writes:
        dwords = max(dwords // 2, 1)
    return {
        1: [4, 4, 8, 16, 32, 64, 64, 64],
        2: [8, 8, 16, 32, 64, 64, 64, 64],
        4: [16, 16, 32, 64, 64, 64, 64, 64],
    }[dwords]


@pytest.mark.parametrize("target", [*OLDER, "gfx950"])
@pytest.mark.parametrize("writes", [READ, WRITE])
@pytest.mark.parametrize("dwords", [1, 2, 3, 4])
def test_cycles_by_stride(target, writes, dwords):
    found = [strided(writes, dwords, 1 << n, target=target) for n in range(8)]
    data, issue = expected_row(target, writes, dwords), 4 + 4 * dwords if writes else 4
    assert [one.data_cycles for one in found] == data
    assert {one.issue_cycles for one in found} == {issue}
    assert [one.equilibrium_cycles for one in found] == [max(issue, cycles) for cycles in data]


def test_banks_that_are_touched():
    assert bank_counts([0, 128, 256], 1, 32) == {0: 3}
    assert bank_counts([0, 128, 256, 4, 16], 1, 32) == {0: 3, 1: 1, 4: 1}
    assert bank_counts([124], 4, 32) == {31: 1, 0: 1, 1: 1, 2: 1}


def test_a_group_costs_its_busiest_bank():
    assert group_cycles(Counter(dict(enumerate([2, 3, 1, 3, 2])))) == 3
    assert group_cycles(Counter()) == 0


def test_groups_add_up():
    def group(most):
        return [128 * n for n in range(most)] + [4 * n for n in range(1, 17 - most)]

    assert at(group(5) + group(1) + group(3)).data_cycles == 9


def test_groups_are_consecutive():
    groups = at(range(0, 12 * 16, 16), 4, target="gfx942").groups
    assert [sorted(one) for one in groups] == [[*range(16)], [*range(16, 32)], [*range(16)]]


def test_a_contiguous_wide_read_touches_half_the_banks_at_a_time():
    assert [list(one.values()) for one in strided(READ, 4, 1).groups] == [[1] * 32] * 8


@pytest.mark.parametrize(
    ("pitch", "cycles"), [(64, 16), (128, 32), (144, 8), (160, 8), (256, 64), (272, 8), (288, 8)]
)
def test_gemm_fragments(pitch, cycles):
    assert at((pitch * (i % 16) + 16 * (i // 16) for i in range(64)), 4).data_cycles == cycles


def test_gemm_fragments_with_half_the_banks():
    addresses = (64 * (i % 16) + 16 * (i // 16) for i in range(64))
    assert at(addresses, 4, target="gfx942").data_cycles == 32


def test_padding_a_gemm():
    addresses = [256 * (i % 32) + 4 * (i // 32) for i in range(64)]
    assert at(addresses).data_cycles == 64
    assert at(address + address // 2048 * 4 for address in addresses).data_cycles == 32


def test_non_overlapping_banks():
    assert strided(READ, 2, 1, 256).is_non_overlapping(64)
    assert not strided(READ, 2, 2, 256).is_non_overlapping(64)
    assert strided(READ, 2, 16, 64).is_non_overlapping(64)


@pytest.mark.parametrize("writes", [READ, WRITE])
@pytest.mark.parametrize("dwords", [1, 2, 4])
def test_only_contiguous_accesses_do_not_overlap(writes, dwords):
    strides = 1, 2, 4, 8, 16
    assert [s for s in strides if strided(writes, dwords, s, 128).is_non_overlapping(64)] == [1]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: at([2] * 16).data_cycles, "not a multiple of 4"),
        (lambda: at([0] * 17), "whole groups of 16"),
        (lambda: at([0] * 16, 5), "5 dwords"),
        (lambda: at([0] * 16, 0), "0 dwords"),
        (lambda: at([0] * 48).is_non_overlapping(64), "3 groups"),
    ],
)
def test_what_is_not_modelled_is_refused(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_imbalance_is_more_than_twice_the_mean_rounded_up():
    assert overloaded([4, 1, 0, 0]) == []
    assert overloaded([5, 1, 0, 0]) == [0]


def test_the_queues_step_by_step():
    queues, write = queues_for(), LdsRequest(16, sent_dwords=1)

    def state():
        return queues.clock, queues.commands, queues.data, queues.waits

    assert (queues.run(write), *state()) == (8, 8, (24,), (8, 24), (64,))
    assert (queues.run(write), *state()) == (8, 16, (24, 40), (24, 24, 40), (64, 80))
    before = state()
    assert (queues.predict(write), predict_wait(queues, 1)) == (IssueDelay(0, 4), IssueDelay(48, 0))
    assert state() == before
    assert (wait(queues, 1), *state()) == (52, 68, (), (), (80,))
    assert (wait(queues, 0), *state()) == (16, 84, (), (), ())


@pytest.mark.parametrize(
    ("reads", "count", "cycles"),
    [
        *[(2, 0, 72), (3, 0, 84), (4, 0, 96), (5, 0, 108)],
        *[(16, 0, 168), (16, 2, 136), (16, 3, 120), (16, 4, 104)],
    ],
)
def test_the_recorded_reads(reads, count, cycles):
    queues = queues_for()
    costs = [queues.run(strided(READ, 4, 4).request(64)) for _ in range(reads)]
    assert set(costs[:5]) == {4}
    assert wait(queues, count) == cycles


@pytest.mark.parametrize(("writes", "first"), [(1, 60), (2, 52), (3, 44), (4, 36)])
def test_the_recorded_writes(writes, first):
    def waits(stride):
        queues, request = queues_for(), strided(WRITE, 1, stride).request(64)
        assert [queues.run(request) for _ in range(writes)] == [8] * writes
        return [wait(queues, count) for count in reversed(range(writes))]

    assert waits(8) == [first] + [16] * (writes - 1)
    assert waits(4) == [cycles - 8 for cycles in waits(8)]  # as measured


@pytest.mark.parametrize(
    ("threads", "writes", "dwords", "stride", "costs", "waits", "total"),
    [
        (64, READ, 1, 1, [4] * 16, [44, 4], 112),
        (64, READ, 4, 1, [4] * 14 + [8] * 2, [96, 8], 176),
        (128, READ, 4, 1, [4] * 14 + [8] * 2, [96, 8], 176),
        (64, READ, 4, 4, [4] * 10 + [16] * 6, [152, 16], 304),
        (128, READ, 4, 2, [4] * 10 + [16] * 6, [152, 16], 304),
        (256, READ, 4, 1, [8] * 6 + [16] * 10, [92, 8], 308),
        (64, WRITE, 1, 1, [8] * 16, [40, 8], 176),
        (64, WRITE, 4, 1, [20] * 16, [40, 20], 380),
        (64, WRITE, 4, 4, [20] * 2 + [32] * 14, [56, 32], 576),
        (256, WRITE, 4, 1, [40] + [72] * 15, [60, 16], 1196),
    ],
)
def test_sixteen_in_a_row(threads, writes, dwords, stride, costs, waits, total):
    queues, request = queues_for(threads), strided(writes, dwords, stride, threads).request(64)
    assert [queues.run(request) for _ in range(16)] == costs
    assert [wait(queues, 1), wait(queues, 0)] == waits
    assert queues.clock == total
