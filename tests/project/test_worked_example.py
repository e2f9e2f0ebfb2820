"""docs/guide/tuning-a-gemm.md, carried out step by step."""

import re
import subprocess
from pathlib import Path

import pytest
from commands import save

import asmlint

DOCS = Path(__file__).parents[2] / "docs" / "guide"


def with_descriptor(kernel):
    fields = {
        "group_segment_fixed_size": 20480,
        "user_sgpr_kernarg_segment_ptr": 1,
        "system_sgpr_workgroup_id_y": 1,
        "next_free_vgpr": 76,
        "next_free_sgpr": 14,
        "accum_offset": 60,
    }
    body = "".join(f".amdhsa_{name} {value}\n" for name, value in fields.items())
    return f"{kernel}.rodata\n.amdhsa_kernel gemm\n{body}.end_amdhsa_kernel\n"


def excerpts():
    """Yield each quoted part of a report, with the kernel and the flags that it has by then."""
    kernel, page = (DOCS / "gemm_loop.s").read_text(), (DOCS / "tuning-a-gemm.md").read_text()
    flags = []
    for language, block in re.findall(r"```(diff|text|sh)\n(.*?)```", page, re.DOTALL):
        if language == "sh":
            flags = block.split()[3:]
        elif language == "text":
            yield block, kernel, flags
        if language != "diff":
            continue
        lines = block.splitlines(keepends=True)
        old, new = ("".join(one[1:] for one in lines if one[0] != other) for other in "+-")
        assert kernel.count(old) == 1
        kernel = kernel.replace(old, new)


EXCERPTS = list(excerpts())
VERSIONS = list(dict.fromkeys(kernel for _, kernel, _ in EXCERPTS))


@pytest.mark.parametrize("number", range(len(EXCERPTS)))
def test_the_page_quotes_real_reports(run, number):
    excerpt, kernel, flags = EXCERPTS[number]
    printed = " ".join(run("report", save("gemm_loop.s", kernel), *flags).out.split())
    for part in re.split(r"\.\.\.\n", excerpt):
        assert " ".join(part.split()) in printed


def test_the_conflicts_go_and_nothing_else_is_found():
    codes = [{finding.code for finding in asmlint.check(kernel)} for kernel in VERSIONS]
    assert codes == [{"lds/bank-conflict"}, set(), set(), set()]


@pytest.mark.parametrize("step", range(len(VERSIONS)))
def test_each_version_multiplies(step):
    np = pytest.importorskip("numpy")
    a, b = np.random.default_rng(0).integers(-3, 4, (2, 64, 192)).astype(np.float16)
    c = np.zeros((64, 64), np.float32)
    arguments = [a, b, c, np.int32(64), np.int32(192)]
    result = asmlint.run(with_descriptor(VERSIONS[step]), (1, 1), arguments, packed=True)
    assert (result.completed, result.findings) == (True, [])
    assert np.array_equal(c, a.astype(np.float32) @ b.astype(np.float32).T)


@pytest.mark.parametrize("step", range(len(VERSIONS)))
def test_each_version_assembles(llvm, step):
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=null"]
    done = subprocess.run(command, input=VERSIONS[step], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
