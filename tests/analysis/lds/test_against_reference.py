"""Races and bank conflicts in random kernels, against a model that runs every lane."""

import compare
import lds_reference
import pytest

WAIT, BARRIER = "s_waitcnt lgkmcnt(0)", "s_barrier"


@pytest.mark.parametrize(
    ("between", "races"),
    [
        ([], True),
        ([WAIT], True),
        ([BARRIER], True),
        ([BARRIER, WAIT], True),
        ([WAIT, BARRIER], False),
    ],
)
def test_the_reference_needs_a_wait_and_then_a_barrier(between, races):
    write = ["v_lshlrev_b32 v1, 2, v0", "v_xor_b32 v2, 256, v1", "ds_write_b32 v1, v0"]
    read = ["ds_read_b32 v3, v2", WAIT, "global_store_dword v1, v3, s[0:1]", "s_endpgm"]
    assert bool(lds_reference.run("\n".join(write + between + read), 2).races) == races


@pytest.mark.parametrize(
    ("stride", "ways"), [(0, {}), (4, {}), (8, {2: 2}), (128, {2: 32}), (132, {})]
)
def test_the_reference_counts_ways(stride, ways):
    text = f"v_mul_u32_u24 v1, {stride}, v0\nds_read_b32 v2, v1\ns_endpgm"
    assert lds_reference.run(text, 1).ways == ways


@pytest.mark.parametrize("size", [64, 32])
def test_random_kernels(size):
    trials = list(compare.lds_trials(count=40, seed=0, size=size))
    assert compare.disagreements(trials) == []
    assert len({(trial.claim, trial.faulty) for trial in trials}) == 6  # each claim, both ways
