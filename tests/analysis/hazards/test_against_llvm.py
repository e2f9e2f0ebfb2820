"""Wait states in random programs with branches, against LLVM's hazard pass."""

import compare
import pytest
from oracle import rdna_programs
from oracle.paths import lacks
from oracle.programs import SUBTARGETS

pytestmark = pytest.mark.usefixtures("llvm_libraries")

MFMA = "v_mfma_f32_4x4x1f32 v[0:3], v4, v5, 0"  # five wait states before a read


def test_the_oracle_takes_the_shortest_path():
    skip = f"{MFMA}\ns_cbranch_scc1 join\ns_nop 7\njoin:\nv_mov_b32 v6, v0\ns_endpgm"
    loop = f"top:\nv_mov_b32 v6, v0\n{MFMA}\ns_nop 1\ns_cbranch_scc1 top\ns_endpgm"
    clean = f"{MFMA}\ns_nop 4\nv_mov_b32 v6, v0\ns_endpgm"
    assert lacks("gfx90a", [skip, loop, clean]) == [{5: 4}, {2: 2}, {}]


@pytest.mark.parametrize("subtarget", SUBTARGETS)
def test_random_programs(subtarget):
    trials = list(compare.hazard_trials(subtarget, count=25, seed=0))
    assert compare.disagreements(trials) == []
    assert {trial.faulty for trial in trials} == {True, False}


@pytest.mark.parametrize(("subtarget", "wave_size"), rdna_programs.SUBTARGETS)
def test_random_programs_with_chains(subtarget, wave_size):
    trials = list(compare.chain_trials(subtarget, wave_size, count=40, seed=0))
    assert compare.disagreements(trials) == []
    assert {trial.faulty for trial in trials} == {True, False}
