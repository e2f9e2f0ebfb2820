"""A block that is still being typed is one finding."""

from pathlib import Path

import pytest

import asmlint

KERNEL = (Path(__file__).parents[2] / "examples/gemm_clean.s").read_text()


def lines_at_fault(text):
    return [finding.line for finding in asmlint.check(text, ignore=["lds", "barrier"])]


@pytest.mark.parametrize("below", ["    .text\n", "    s_endpgm\n", ".end_amdhsa_kernel\n"])
@pytest.mark.parametrize(
    "typed",
    [
        ".amdhsa_ker",
        ".amdhsa_kernel",
        ".amdhsa_kernel other\n.amdhsa_next_free_vgpr 4 ; so far\n.amdhsa_ne",
        ".amdhsa_kernel other\n.amdhsa_next_free_vgpr 4\n.end_amdhsa_ke",
        ".amdgpu_metadata\namdhsa.version:",
    ],
)
def test_a_new_block_does_not_borrow_the_end_of_another(typed, below):
    text = KERNEL.replace(below, f"{below}{typed}\n")
    assert lines_at_fault(text) == [KERNEL.partition(below)[0].count("\n") + 2]


@pytest.mark.parametrize(
    "directive", [" .amdhsa_kernel", " .end_amdhsa_kernel", " .amdgpu_metadata"]
)
def test_a_block_with_half_a_bound_is_one_finding(directive):
    assert len(lines_at_fault(KERNEL.replace(directive, directive[:-3]))) == 1


def test_the_code_below_an_unfinished_descriptor_is_still_checked():
    text = ".amdhsa_kernel k\nv_rcp_f32 v5, v0\nv_mov_b32 v6, v5\n"
    codes = [finding.code for finding in asmlint.check(text, target="gfx942")]
    assert codes == ["syntax/invalid-directive", "hazard/trans-result"]
