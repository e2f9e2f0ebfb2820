"""The headers of `--diff`."""

import os
import subprocess
from pathlib import Path

import pytest

from asmlint.output.diff import difference

NAMES = [
    "plain.s",
    "größe.s",
    "two words.s",
    "new\n+++ line.s",
    "return\r.s",
    "tab\t.s",
    '"quote.s',
    "back\\slash.s",
    "escape\x1b[2J.s",
    "reversed\u202e.s",
    os.fsdecode(b"latin\xe9.s"),
]


@pytest.mark.parametrize("tool", [("patch", "-p0"), ("git", "apply", "-p0")])
@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_any_name_is_one_printable_line_that_tools_apply(name, tool, tmp_path):
    Path(tmp_path, name).write_text("old\n")
    diff = difference(name, "old\n", "new\n")
    assert [line.isprintable() for line in diff.split("\n")] == [True] * 6
    subprocess.run(tool, input=diff.encode(), cwd=tmp_path, check=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "new\n"}


def test_an_ordinary_name_is_not_quoted():
    assert difference("src/größe.s", "a\n", "b\n").startswith("--- src/größe.s\n+++ src/größe.s\n")
