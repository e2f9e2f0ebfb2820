"""docs/guide/tuning-a-gemm.md, carried out step by step."""

import re
import subprocess
from pathlib import Path

import pytest
from commands import save

import asmlint

DOCS = Path(__file__).parents[2] / "docs" / "guide"


def excerpts():
    """Yield each quoted part of a report, with the kernel as the page has left it by then."""
    kernel, page = (DOCS / "gemm_loop.s").read_text(), (DOCS / "tuning-a-gemm.md").read_text()
    for language, block in re.findall(r"```(diff|text)\n(.*?)```", page, re.DOTALL):
        if language == "text":
            yield block, kernel
            continue
        lines = block.splitlines(keepends=True)
        old, new = ("".join(one[1:] for one in lines if one[0] != other) for other in "+-")
        assert kernel.count(old) == 1
        kernel = kernel.replace(old, new)


EXCERPTS = list(excerpts())
VERSIONS = list(dict.fromkeys(kernel for _, kernel in EXCERPTS))


@pytest.mark.parametrize("number", range(len(EXCERPTS)))
def test_the_page_quotes_real_reports(run, number):
    excerpt, kernel = EXCERPTS[number]
    printed = " ".join(run("report", save("gemm_loop.s", kernel)).out.split())
    for part in re.split(r"\.\.\.\n", excerpt):
        assert " ".join(part.split()) in printed


def test_the_conflicts_go_and_nothing_else_is_found():
    codes = [{finding.code for finding in asmlint.check(kernel)} for kernel in VERSIONS]
    assert codes == [{"lds/bank-conflict"}, set(), set()]


@pytest.mark.parametrize("step", range(len(VERSIONS)))
def test_each_version_assembles(llvm, step):
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=null"]
    done = subprocess.run(command, input=VERSIONS[step], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
