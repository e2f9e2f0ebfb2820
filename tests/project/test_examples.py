"""The kernels under examples/ have the faults that their comments claim, and no others."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import asmlint

EXAMPLES = Path(__file__).parents[2] / "examples"
FINDINGS = {
    "block_sum.s": [
        ("hazard/dpp-source", 32),
        ("barrier/missing-wait", 44),
    ],
    "gemm.s": [
        ("barrier/read-then-overwrite", 65),
        ("waitcnt/read-before-wait", 67),
        ("lds/bank-conflict", 72),
        ("hazard/mfma-result-read", 84),
    ],
    "gemm_clean.s": [],
    "transpose.s": [("lds/bank-conflict", 33)],
}
each_example = pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.s")))


def read(name):
    return (EXAMPLES / name).read_text()


@each_example
def test_the_findings_are_the_marked_faults(name):
    findings = asmlint.check(read(name))
    assert [(finding.code, finding.line) for finding in findings] == FINDINGS[name]
    marked = re.findall(r"; Fault \((\w+)\)", read(name))
    assert sorted(marked) == sorted(finding.family for finding in findings)


def test_the_clean_gemm_is_clean_even_when_pedantic():
    assert asmlint.check(read("gemm_clean.s"), pedantic=True) == []


@each_example
def test_fix_cures_all_but_the_bank_conflicts(name, tmp_path):
    copy = tmp_path / name
    copy.write_text(read(name))
    left = [code for code, _ in FINDINGS[name] if code == "lds/bank-conflict"]
    done = subprocess.run([sys.executable, "-m", "asmlint", "--fix", copy], capture_output=True)
    found = asmlint.check(copy.read_text())
    assert done.returncode == any(finding.severity != "hint" for finding in found)
    assert [finding.code for finding in found] == left


@each_example
@pytest.mark.parametrize("fixed", [False, True], ids=["as-written", "fixed"])
def test_it_assembles(llvm, name, fixed):
    text = asmlint.fix(read(name)).text if fixed else read(name)
    subtarget = re.search(r"amdhsa--(\w+)", text)[1]
    done = subprocess.run(
        ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={subtarget}", "-filetype=obj"],
        input=text.encode(),
        capture_output=True,
    )
    assert (done.returncode, done.stderr, done.stdout[:4]) == (0, b"", b"\x7fELF")
