"""A project as a user of release 8bdc6bb stored it: configuration, baseline and comments.

That release wrote `stored/asmlint-baseline.json`. Never write it anew: it must go on accepting
these findings however they are reworded or moved.
"""

import json
import re
import shutil
from pathlib import Path

import pytest
import tomli
from commands import save

STORED = Path(__file__).parent / "stored"
ACCEPTED = json.loads((STORED / "asmlint-baseline.json").read_text())["files"]
NOW_PROVED = "kernels/coverage-path-budget.s", "coverage/path-budget"


@pytest.fixture
def project(run):
    for name in ("asmlint.toml", "asmlint-baseline.json"):
        shutil.copy(STORED / name, name)
    for name, text in tomli.loads((STORED / "files.toml").read_text()).items():
        save(name, text)


def test_the_baseline_accepts_all_that_it_did(run, project):
    result = run(".")
    assert (result.status, result.out) == (0, "")
    assert re.match(r"78 files: no new findings; 77 in the baseline; 1 gone since", result.err)
    assert "no longer" not in result.err
    assert (
        Path("asmlint-baseline.json").read_bytes()
        == (STORED / "asmlint-baseline.json").read_bytes()
    )


def test_the_configuration_and_comments_give_the_same_findings(run, project):
    found = json.loads(run(".", "--no-baseline", "--output-format", "json").out)
    stored = [(path, entry["code"]) for path in ACCEPTED for entry in ACCEPTED[path]]
    stored.remove(NOW_PROVED)
    assert sorted((one["path"], one["code"]) for one in found) == sorted(stored)
    severities = {one["code"]: one["severity"] for one in found}
    assert (severities["lds/bank-conflict"], severities["perf/needless-nop"]) == ("hint", "warning")
