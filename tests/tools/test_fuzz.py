"""The fuzzer notices each way of failing."""

import sys
import time

import pytest
from commands import CLEAN

from asmlint.cli import jobs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the fuzzer needs Linux")


@pytest.mark.parametrize(
    ("examine", "must_not_pass", "failure"),
    [
        (jobs._examine, False, ""),
        (jobs._examine, True, "AssertionError: it passes"),
        (lambda *_: [][0], False, "IndexError asmlint/cli/jobs.py:_check"),
        (lambda *_: bytes(8 << 30), False, "MemoryError asmlint/cli/jobs.py:_check"),
        (lambda *_: time.sleep(60), False, "too slow asmlint/cli/jobs.py:_check"),
    ],
)
def test_a_failure_is_named_with_its_place(monkeypatch, tmp_path, examine, must_not_pass, failure):
    from fuzz.__main__ import failure_of
    from fuzz.cases import Case

    monkeypatch.setattr(jobs, "_examine", examine)
    case = Case({"a.s": CLEAN.encode()}, ["-j1", "a.s"], must_not_pass)
    assert failure_of(case, tmp_path, 5 if "slow" in failure else 60) == failure
