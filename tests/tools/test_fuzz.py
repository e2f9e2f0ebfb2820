"""The fuzzer notices each way of failing."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from commands import CLEAN

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the fuzzer needs Linux")

# A new process, since the fuzzer's limits on memory would count all that the tests hold.
FUZZER = """
import pathlib, signal, sys
from asmlint.cli import jobs
from fuzz.__main__ import failure_of
from fuzz.cases import Case

def run_out_of_time(*_):
    assert signal.alarm(0), "no time limit was set"
    signal.raise_signal(signal.SIGALRM)

jobs._examine = {examine}
case = Case({{"a.s": sys.stdin.buffer.read()}}, ["-j1", "a.s"], {must_not_pass})
print(failure_of(case, pathlib.Path.cwd(), 600))
"""


@pytest.mark.parametrize(
    ("examine", "must_not_pass", "failure"),
    [
        ("jobs._examine", False, ""),
        ("jobs._examine", True, "AssertionError: it passes"),
        ("lambda *_: [][0]", False, "IndexError asmlint/cli/jobs.py:_check"),
        ("lambda *_: bytes(8 << 30)", False, "MemoryError asmlint/cli/jobs.py:_check"),
        ("run_out_of_time", False, "too slow asmlint/cli/jobs.py:_check"),
    ],
)
def test_a_failure_is_named_with_its_place(tmp_path, examine, must_not_pass, failure):
    root = Path(__file__).parents[2]
    said = subprocess.check_output(
        [sys.executable, "-c", FUZZER.format(examine=examine, must_not_pass=must_not_pass)],
        input=CLEAN,
        text=True,
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(root), str(root / "tools")])},
    )
    assert said == f"{failure}\n"
