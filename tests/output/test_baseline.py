"""Accepting today's findings, and failing only on new ones."""

import json
from pathlib import Path

import pytest
from commands import BARE_HAZARD, BARE_MISSING_WAIT, HAZARD, HEADER, JSON, save
from snippets import looped

NAME = "asmlint-baseline.json"
KNOWN = "--baseline", NAME
# What the first release wrote. It must open for as long as the project lasts.
VERSION_1 = """{
  "format": "asmlint-baseline",
  "version": 1,
  "files": {
    "src/k.s": [
      {"code": "hazard/lane-access", "severity": "error", \
"text": "v_readlane_b32 s5, v0, s4", "other": "v_readfirstlane_b32 s4, v0", "context": "8a15b1f5"}
    ]
  }
}
"""


@pytest.fixture
def accepted(run):
    save("src/k.s", HAZARD)
    assert run("src", "--write-baseline").status == 0


def test_the_format(run, accepted):
    assert Path(NAME).read_text() == VERSION_1
    result = run("src", *KNOWN)
    assert result == (0, "", "1 file: no new findings; 1 in the baseline.\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ("--write-baseline", "src"),
        ("src", "--write-baseline", NAME),
        ("--write-baseline", "src/k.s"),
    ],
)
def test_the_name_may_be_left_out(run, arguments):
    save("src/k.s", HAZARD)
    assert run(*arguments).status == 0
    assert (Path(NAME).read_text(), Path("src/k.s").read_text()) == (VERSION_1, HAZARD)


def test_it_survives_moved_lines_comments_and_other_styles(run, accepted, monkeypatch):
    body = BARE_HAZARD.replace("  v_readl", "\n; why\n\tV_READL").replace(", ", ",")
    save("src/k.s", (HEADER + "s_mov_b32 s9, 0\n" + body).replace("\n", " /* x */ // y\r\n"))
    save(NAME, "\ufeff" + VERSION_1.replace("\n", "\r\n"))
    monkeypatch.chdir("src")
    assert run("k.s", "--baseline", f"../{NAME}").status == 0


@pytest.mark.parametrize("first", [True, False])
def test_a_second_occurrence_is_new_and_is_the_one_reported(run, first):
    old, new = ("s_mov_b32 s9, 1\n" * 5 + BARE_HAZARD + "s_nop 7\n" * 3), BARE_HAZARD
    save("k.s", HEADER + old)
    run("k.s", "--write-baseline")
    save("k.s", HEADER + (new + old if first else old + new))
    assert [f["line"] for f in json.loads(run("k.s", JSON, *KNOWN).out)] == [3 if first else 13]


def test_a_finding_that_has_grown_graver_is_new(run):
    save("k.s", f"{HEADER}v_lshlrev_b32 v1, 3, v0\n{looped('ds_read_b32 v2, v1')}")
    run("k.s", "--write-baseline")
    save("k.s", f"{HEADER}v_lshlrev_b32 v1, 7, v0\n{looped('ds_read_b32 v2, v1')}")
    assert run("k.s", JSON, *KNOWN).codes == ["lds/bank-conflict"]


def test_the_configuration_can_name_it(run, accepted):
    save("asmlint.toml", f'baseline = "{NAME}"')
    assert (run("src").status, run("src", "--no-baseline").status) == (0, 1)


def test_fix_leaves_accepted_findings_alone(run, accepted):
    save("src/k.s", HAZARD + BARE_MISSING_WAIT)
    assert run("src", "--fix", *KNOWN).status == 0
    text = Path("src/k.s").read_text()
    assert ("s_waitcnt" in text, "s_nop" in text) == (True, False)


def test_writing_keeps_what_the_run_did_not_cover_and_drops_what_is_gone(run, accepted):
    save("other.s", HAZARD)
    run("other.s", "--write-baseline")
    run(".", "--write-baseline", "--select=waitcnt")
    assert run(".", *KNOWN).status == 0
    Path("other.s").unlink()
    run("src", "--fix")
    assert "1 gone since the baseline" in run(".", *KNOWN).err
    run(".", "--write-baseline")
    assert json.loads(Path(NAME).read_text())["files"] == {}


def test_an_accepted_file_that_went_unchecked_does_not_look_clean(run):
    save("k.s", BARE_HAZARD)
    for flags in (["--write-baseline"], KNOWN):
        assert "accepts 1 file not wholly checked" in run("k.s", *flags).err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (VERSION_1.replace('"version": 1', '"version": 2'), "upgrade asmlint"),
        (VERSION_1.replace('"files"', '\n<<<<<<< HEAD\n"files"'), "merge conflicts"),
        (VERSION_1.replace('"error"', '"grave"'), "damaged"),
        (VERSION_1.replace('"text"', '"txt"'), "each entry"),
        ('{"name": "package"}', "not an asmlint baseline"),
        ("[" * 200_000, "nested too deeply"),
        (VERSION_1.replace('"error"', "[" * 500 + "]" * 500), "damaged"),
        (VERSION_1.replace(": 1,", ": " + "[" * 500 + "]" * 500 + ","), "upgrade asmlint"),
        ("\0\1", "not valid JSON"),
    ],
    ids=lambda value: value[:24].replace("\0", ""),
)
@pytest.mark.parametrize("flag", ["--baseline", "--write-baseline"])
def test_a_file_that_cannot_be_used_is_named_and_left_alone(run, text, cause, flag):
    save("k.s", HAZARD)
    save(NAME, text)
    result = run("k.s", flag, NAME)
    assert (result.status, Path(NAME).read_text()) == (2, text)
    [line] = result.err.splitlines()
    assert cause in line
    assert len(line) < 300


def test_a_missing_baseline_is_an_error(run):
    save("k.s", HAZARD)
    assert "make it with --write-baseline" in run("k.s", *KNOWN).err
