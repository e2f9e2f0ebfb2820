"""The formats for CI services, and colour."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

import jsonschema
import pytest
from commands import save

import asmlint
from asmlint.output.formats import FORMATS, Checked, Failure

EXAMPLES = Path(__file__).parents[2] / "examples"
HAZARD = "v_rcp_f32 v1, v0\nv_mov_b32 v2, v1\n"
ODD_NAME = "a b/c:d,e%0A#?\n::error::é\udcff.s"
FAILURES = [Failure("cannot read gone.s:\n100% {gone}", "gone.s"), Failure("a worker was killed")]


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch, tmp_path):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    monkeypatch.delenv("CI_PROJECT_DIR", raising=False)
    monkeypatch.chdir(tmp_path)


def checked(text=HAZARD, path="k.s", **options):
    return Checked(text, asmlint.check(text, path=path, target="gfx942", **options))


def saying(message):
    one = checked()
    return one._replace(findings=[replace(one.findings[0], message=message)])


def written(name, *files, failures=()):
    form = FORMATS[name]
    parts = list(filter(None, map(form.part, files)))
    whole = form.opening() + form.separator.join(parts) + form.closing(failures, bool(parts))
    return whole.encode().decode()  # a lone surrogate would raise


def sarif(*files, failures=()):
    [run] = json.loads(written("sarif", *files, failures=failures))["runs"]
    return run


def gitlab(*files, failures=()):
    return json.loads(written("gitlab", *files, failures=failures))


def github(*files, failures=()):
    """Read commands as the runner does."""
    commands = []
    for line in written("github", *files, failures=failures).splitlines():
        level, listed, text = re.fullmatch(r"::(\w+) (.*?)::(.*)", line).groups()
        pairs = (pair.split("=", 1) for pair in listed.split(","))
        commands.append((level, {key: unquote(value) for key, value in pairs}, unquote(text)))
    return commands


def uri(result):
    return result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]


PRINTS = {
    "sarif": lambda *files: [
        r["partialFingerprints"]["asmlint/v1"] for r in sarif(*files)["results"]
    ],
    "code scanning": lambda *files: [
        r["partialFingerprints"]["primaryLocationLineHash"] for r in sarif(*files)["results"]
    ],
    "gitlab": lambda *files: [entry["fingerprint"] for entry in gitlab(*files)],
}
PATHS = {
    "sarif": lambda one: uri(sarif(one)["results"][0]),
    "github": lambda one: github(one)[0][1]["file"],
    "gitlab": lambda one: gitlab(one)[0]["location"]["path"],
}
by_prints = pytest.mark.parametrize("prints", PRINTS.values(), ids=PRINTS)


def every_example():
    options = {"select": "all", "pedantic": True}
    rules = (rule for rule in asmlint.RULES.values() if rule.code != "coverage/path-budget")
    texts = [(EXAMPLES / "gemm.s").read_text(), *(rule.faulty for rule in rules)]
    return [checked(text, f"{n}.s", **options) for n, text in enumerate(texts)]


@pytest.mark.parametrize("failures", [[], FAILURES])
@pytest.mark.parametrize("with_findings", [False, True])
def test_sarif_fits_its_schema(sarif_schema, with_findings, failures):
    files = (
        [*every_example(), checked(path=ODD_NAME), checked(path="/k.s")] if with_findings else []
    )
    log = json.loads(written("sarif", *files, failures=failures))
    validator = jsonschema.Draft4Validator(sarif_schema)
    validator.validate(log)
    assert len(log["runs"][0]["results"]) == sum(len(one.findings) for one in files)
    log["runs"][0]["columnKind"] = "bytes"
    assert not validator.is_valid(log)


def test_a_sarif_result_has_its_rule_and_its_related_places():
    run = sarif(checked("/* 😀 */ v_rcp_f32 v1, v0\nv_mov_b32 v2, v1\n"))
    [result] = run["results"]
    described = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert described["id"] == result["ruleId"] == "hazard/trans-result"
    assert asmlint.RULES[described["id"]].when_to_ignore in described["help"]["markdown"]
    assert run["tool"]["driver"]["version"] == asmlint.__version__
    assert run["columnKind"] == "unicodeCodePoints"
    [related] = result["relatedLocations"]
    region = {"startLine": 1, "startColumn": 19, "endLine": 1, "endColumn": 21}
    assert related["physicalLocation"]["region"] == region
    assert run["invocations"][0]["executionSuccessful"]


def test_sarif_fixes_make_the_same_edits():
    fixable = [(one.text, f) for one in every_example() for f in one.findings if f.fix]
    assert {finding.fix.safe for _, finding in fixable} == {True, False}
    for text, finding in fixable:
        part = FORMATS["sarif"].part(Checked(text, [finding]))
        [fix] = json.loads(part)["fixes"]
        starts = [0, 0, *(found.end() for found in re.finditer("\n", text))]
        edited = text
        for change in reversed(fix["artifactChanges"][0]["replacements"]):
            region = change["deletedRegion"]
            a, b = (starts[region[f"{e}Line"]] + region[f"{e}Column"] - 1 for e in ("start", "end"))
            edited = edited[:a] + change.get("insertedContent", {"text": ""})["text"] + edited[b:]
        assert edited == asmlint.apply_edits(text, finding.fix.edits)
        assert fix["description"]["text"].startswith("unsafe") != finding.fix.safe


@pytest.mark.parametrize(
    ("message", "escaped"),
    [
        ("reads v[4:7] in \\n", "reads v[4:7] in \\n"),
        ("{0} and }", "{{0}} and }}"),
        ("[here](1) \\", "\\[here\\](1) \\\\"),
        ("\x1b[2J\udcff", "\ufffd[2J\ufffd"),
    ],
)
def test_a_sarif_message_holds_no_placeholder_or_link(message, escaped):
    assert sarif(saying(message))["results"][0]["message"]["text"] == escaped


def test_a_sarif_uri_keeps_every_byte_of_a_name():
    found = PATHS["sarif"](checked(path=ODD_NAME))
    assert re.fullmatch(r"[\w%./]+", found, re.ASCII)
    assert unquote_to_bytes(found) == os.fsencode(ODD_NAME)


def test_a_file_outside_the_root_keeps_its_whole_path(tmp_path):
    outside = tmp_path.parent / "k.s"
    assert PATHS["sarif"](checked(path="../k.s")) == outside.as_uri()
    assert PATHS["github"](checked(path="../k.s")) == outside.as_posix()


@pytest.mark.parametrize("through_link", [False, True])
@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("sarif", "GITHUB_WORKSPACE"),
        ("sarif", "CI_PROJECT_DIR"),
        ("github", "GITHUB_WORKSPACE"),
        ("gitlab", "CI_PROJECT_DIR"),
    ],
)
def test_paths_start_at_the_checkout(name, variable, through_link, monkeypatch, tmp_path):
    (tmp_path / "real" / "kernels").mkdir(parents=True)
    (tmp_path / "link").symlink_to("real")
    monkeypatch.chdir(tmp_path / "real" / "kernels")
    assert PATHS[name](checked(path="./k.s")) == "k.s"
    monkeypatch.setenv(variable, str(tmp_path / ("link" if through_link else "real")))
    for path in ("./k.s", tmp_path / "link/kernels/k.s", tmp_path / "real/kernels/k.s"):
        assert PATHS[name](checked(path=str(path))) == "kernels/k.s"


@by_prints
def test_fingerprints_survive_moved_lines_comments_and_neighbours(prints):
    before = prints(checked(HAZARD * 2))
    moved = "; new\n\ns_mov_b32 s0, 0\n" + HAZARD.replace("\n", "  ; why\n") + "s_nop 3\n" + HAZARD
    assert prints(checked(moved, "./k.s")) == before
    assert len({*before, *prints(checked(HAZARD * 2, "other.s"))}) == 4


@by_prints
def test_a_baseline_changes_no_fingerprint(prints):
    both = checked(HAZARD * 2)
    first, second = both.findings
    assert prints(Checked(both.text, [second], [first])) == prints(both)[1:]


@by_prints
def test_fingerprints_are_distinct(prints):
    found = prints(*every_example())
    assert len(set(found)) == len(found) > 50


def test_an_annotation_has_its_place_its_related_lines_and_its_fix():
    [(level, properties, text)] = github(checked())
    assert level == "error"
    assert properties == {
        "title": "asmlint (hazard/trans-result)",
        "file": "k.s",
        "line": "2",
        "endLine": "2",
        "col": "15",
        "endColumn": "17",
    }
    first, *rest = text.split("\n")
    assert first.startswith("k.s:2:15: [hazard/trans-result] ")
    assert rest == ["k.s:1: written here", "fix: insert `s_nop 0` before line 2"]


def test_an_annotation_over_several_lines_has_no_columns():
    [finding] = checked().findings
    long = replace(finding, span=replace(finding.span, end_line=3))
    assert set(github(Checked(HAZARD, [long]))[0][1]) == {"title", "file", "line", "endLine"}


def test_neither_a_name_nor_a_message_starts_a_workflow_command():
    named, worded = github(checked(path=ODD_NAME), saying("%0A\r\n::stop-commands::x"))
    assert named[1]["file"] == ODD_NAME.replace("\udcff", "\ufffd")
    assert "%0A\ufffd\ufffd::stop-commands::x\n" in worded[2]


def annotated(run, *names):
    """Return the commands and the plain lines of a run."""
    lines = run(*names, "--target=gfx942", "--output-format=github", "--jobs=1").out.splitlines()
    commands = [unquote(line) for line in lines if line.lstrip().startswith("::")]
    return commands, [line for line in lines if not line.lstrip().startswith("::")]


@pytest.mark.parametrize("count", [9, 10])
def test_ten_findings_are_ten_annotations(run, count):
    commands, plain = annotated(run, save("k.s", HAZARD * count))
    assert (["file=k.s" in one for one in commands], plain) == ([True] * count, [])


def test_the_tenth_annotation_of_a_level_counts_the_rest(run):
    names = [save(f"{number}.s", HAZARD * 4) for number in range(3)]
    commands, plain = annotated(run, *names, save("empty.s", ""), "gone.s")
    assert [one.split()[0] for one in commands] == ["::error"] * 9 + ["::warning", "::error"]
    first, *counts = commands[-1].split("\n")
    assert "4 more errors in this step's log" in first
    assert counts == ["3 hazard/trans-result", "1 could not be done"]
    logged = [line.split()[1] for line in plain if line.startswith("error: ")]
    assert logged == ["2.s:4:15:", "2.s:6:15:", "2.s:8:15:", "cannot"]


def test_a_finding_in_the_log_starts_no_workflow_command(run):
    commands, plain = annotated(run, save("::error::##[error]%0A.s", HAZARD * 12))
    assert (len(commands), len(plain)) == (10, 9)
    assert not any("##[" in line for line in plain)


def test_a_gitlab_entry():
    [entry] = gitlab(checked(path=ODD_NAME))
    assert entry["check_name"] == "hazard/trans-result"
    assert entry["description"].startswith("hazard/trans-result: ")
    assert entry["location"] == {
        "path": ODD_NAME.replace("\udcff", "\ufffd"),
        "positions": {"begin": {"line": 2, "column": 15}, "end": {"line": 2, "column": 17}},
    }


def test_each_severity_has_its_own_level():
    [finding] = checked().findings
    one = Checked(HAZARD, [replace(finding, severity=s) for s in ("error", "warning", "hint")])
    assert [result["level"] for result in sarif(one)["results"]] == ["error", "warning", "note"]
    assert [command[0] for command in github(one)] == ["error", "warning", "notice"]
    assert [entry["severity"] for entry in gitlab(one)] == ["critical", "major", "info"]


def test_a_clean_run_reports_nothing():
    clean = checked("s_endpgm\n")
    assert sarif(clean)["results"] == github(clean) == gitlab(clean) == []


@pytest.mark.parametrize("count", [0, 2])
def test_what_was_not_checked_shows_in_each_format(count):
    files = [checked(path=f"{number}.s") for number in range(count)]
    [invocation] = sarif(*files, failures=FAILURES)["invocations"]
    unread, killed = invocation["toolExecutionNotifications"]
    assert not invocation["executionSuccessful"]
    assert (uri(unread), killed["message"]["text"]) == ("gone.s", "a worker was killed")
    commands = github(*files, failures=FAILURES)[count:]
    assert [(c[0], c[1].get("file")) for c in commands] == [("error", "gone.s"), ("error", None)]
    entries = gitlab(*files, failures=FAILURES * 2)[count:]
    places = [(entry["severity"], entry["location"]["path"]) for entry in entries]
    assert places == [("blocker", "gone.s"), ("blocker", ".")]


@pytest.mark.parametrize("name", ["full", "concise"])
def test_colour_adds_only_escapes(name):
    files = every_example()
    plain = written(name, *files)
    coloured = written(name, *(one._replace(colour=True) for one in files))
    assert "\x1b" not in plain
    assert "\x1b[1;31merror[" in coloured
    assert "\x1b[1;33mwarning[" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == plain


def test_a_format_is_imported_only_when_it_is_used():
    code = "import sys, asmlint.output.formats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "asmlint.output.text" in loaded
    assert not {f"asmlint.output.{name}" for name in ("sarif", "github", "gitlab")} & {*loaded}
