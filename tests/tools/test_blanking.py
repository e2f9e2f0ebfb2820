"""Remedies and waits are taken out of compiled kernels, and asmlint must notice."""

import subprocess

import blanking
import pytest

pytestmark = pytest.mark.usefixtures("llvm_libraries")

SOURCE = """
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void mix(global float *out, global const float *in, global const int *rows, int n) {
    local float tile[64];
    int id = __builtin_amdgcn_workitem_id_x();
    float sum = 0;
    for (int i = 0; i < n; i++) {
        float a = in[rows[i + id] + i], b = in[i * n + id];
        tile[id] = __builtin_amdgcn_rcpf(a) + b;
        if (a > b) sum += __builtin_amdgcn_sqrtf(tile[rows[id] & 63]) * a;
        out[i * n + id] = sum / b;
    }
}
"""


@pytest.mark.parametrize("subtarget", ["gfx1100", "gfx1200", "gfx1250"])
def test_what_llvm_wants_again_is_caught(subtarget):
    command = f"clang-22 -x cl -target amdgcn-amd-amdhsa -mcpu={subtarget} -nogpulib -O2 -S -o - -"
    done = subprocess.run(command.split(), input=SOURCE, capture_output=True, text=True, check=True)
    file = blanking.Compiled("mix.s", done.stdout)
    assert not file.findings(pedantic=False)
    sample, _ = blanking.choose([file], count=8, seed=0)
    outcomes = list(blanking.outcomes(sample))
    assert {"hazard remedy", "counter wait"} <= {one.blank.kind for one in outcomes}
    assert [one.blank.line for one in outcomes if not one.with_pedantic] == []
    assert all(one.by_default for one in outcomes if one.blank.kind == "counter wait")
