"""The command line as a user meets it."""

import json
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from commands import (
    BARE_HAZARD,
    BARE_MISSING_WAIT,
    BARE_RACE,
    CLEAN,
    FIXED,
    HAZARD,
    HEADER,
    JSON,
    RACE_UNDER_A_BRANCH,
    TWO_FAULTS,
    save,
)
from snippets import looped

import asmlint


def write(contents, name="k.s"):
    return save(name, contents)


def read(name="k.s"):
    return Path(name).read_bytes().decode()


def test_a_clean_file_prints_only_a_summary(run):
    assert run(write(CLEAN)) == (0, "", "1 file: no findings.\n")


def test_check_is_the_default_command_and_flags_go_anywhere(run):
    write(BARE_HAZARD)
    result = run("check", "--target", "gfx942", "k.s")
    assert result == run("k.s", "--target=gfx942")
    assert "hazard/lane-access" in result.out


@pytest.mark.parametrize(("shift", "severity", "status"), [(3, "hint", 0), (7, "warning", 1)])
def test_a_warning_fails_and_a_hint_does_not(run, shift, severity, status):
    result = run(write(f"{HEADER}v_lshlrev_b32 v1, {shift}, v0\n{looped('ds_read_b32 v2, v1')}"))
    assert result.status == status
    assert f"{severity}[lds/bank-conflict]" in result.out


def test_the_full_format_marks_both_instructions_and_gives_the_fix(run):
    status, out, err = run(write(HAZARD))
    heading, writer, dashes, reader, carets, fix = out.strip().splitlines()
    assert heading.startswith("k.s:3:26: error[hazard/lane-access] v_readlane_b32 reads s4 ")
    assert writer == "    2 |   v_readfirstlane_b32 s4, v0"
    assert reader == "    3 |   v_readlane_b32 s5, v0, s4"
    assert (dashes.index("--"), carets.index("^^")) == (writer.index("s4"), reader.index("s4"))
    assert fix == "   fix: insert `s_nop 3` before line 3"
    assert (status, err) == (1, "1 file: 1 error; 1 can be fixed with --fix.\n")


def test_the_concise_format_has_a_line_for_each_finding(run):
    lines = run(write(TWO_FAULTS), "--output-format", "concise").out.splitlines()
    assert [line.partition("] ")[0] for line in lines] == [
        "k.s:3:26: error[hazard/lane-access",
        "k.s:5:17: error[waitcnt/read-before-wait",
    ]


def test_json_has_the_documented_fields(run):
    def place(line, column, end_column):
        span = {"line": line, "column": column, "end_line": line, "end_column": end_column}
        return {"path": "k.s", **span}

    [finding] = json.loads(run(write(HAZARD), JSON).out)
    assert "s4" in finding.pop("message")
    assert finding["related"][0].pop("message")
    assert finding.pop("data").items() >= {"needed": 4, "missing": 4}.items()
    assert finding == {
        **place(3, 26, 28),
        "code": "hazard/lane-access",
        "severity": "error",
        "related": [place(2, 23, 25)],
        "fix": {
            "title": "insert `s_nop 3` before line 3",
            "safe": True,
            "edits": [{**place(3, 1, 1), "text": "  s_nop 3\n"}],
        },
    }


def test_json_is_one_array_whatever_happens(run):
    assert run(write(CLEAN), JSON).codes == []
    result = run("k.s", write(HAZARD, "a.s"), "missing.s", write("", "b.s"), JSON, "-j1")
    assert (result.status, result.codes) == (2, ["hazard/lane-access", "coverage/no-code"])
    last = json.loads(result.out)[-1]
    assert (last["data"], last["fix"], last["related"]) == ({}, None, [])


def test_a_folder_gives_its_assembly_files_in_order_and_each_once(run):
    for name in ("src/b.s", "src/a.S", "src/deep/c.asm", "src/notes.txt", "src/.cache/d.s"):
        write(HAZARD, name)
    findings = json.loads(run("src", "./src/b.s", JSON, "--jobs=1").out)
    assert [finding["path"] for finding in findings] == ["src/a.S", "src/b.s", "src/deep/c.asm"]


def test_a_named_file_is_checked_whatever_its_suffix(run):
    assert run(write(HAZARD, "dump.txt"), JSON).codes == ["hazard/lane-access"]


def test_workers_print_what_one_process_prints(run):
    for number, text in enumerate((TWO_FAULTS, CLEAN, HAZARD, "")):
        write(text, f"{number}.s")
    done = subprocess.run(
        [sys.executable, "-m", "asmlint", ".", "--jobs", "3"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == run(".", "--jobs", "1")
    assert done.stderr.startswith("4 files: 3 errors, 1 warning")


@pytest.mark.parametrize(("flags", "name"), [((), "<stdin>"), (("--stdin-filename=x.s",), "x.s")])
def test_standard_input_is_checked(run, flags, name):
    status, out, _ = run("-", *flags, stdin=HAZARD.encode())
    assert status == 1
    assert out.startswith(f"{name}:3:26: error")


@pytest.mark.parametrize(
    ("flags", "families"),
    [
        ("", ["hazard", "waitcnt"]),
        ("--select hazard", ["hazard"]),
        ("--select lds,waitcnt/read-before-wait", ["waitcnt"]),
        ("--select hazard --select waitcnt", ["hazard", "waitcnt"]),
        ("--ignore waitcnt/read-before-wait", ["hazard"]),
        ("--select hazard --ignore hazard", []),
    ],
)
def test_select_and_ignore(run, flags, families):
    result = run(write(TWO_FAULTS), JSON, *flags.split())
    assert [code.partition("/")[0] for code in result.codes] == families
    assert result.status == bool(families)


def test_pedantic_adds_what_only_llvm_asks_for(run):
    write(HEADER + "v_mov_b32 v0, 0\nds_read_b32 v1, v0\nds_read_b32 v1, v0 offset:256\n")
    assert run("k.s", JSON).codes == []
    assert run("k.s", JSON, "--pedantic").codes == ["waitcnt/pedantic"]


def test_flags_win_over_the_file(run):
    write(HEADER + BARE_RACE)
    assert run("k.s", JSON).codes == ["barrier/write-then-read"]
    assert run("k.s", JSON, "--workgroup-size", "64").codes == []
    assert run("k.s", JSON, "--target", "gfx803").codes == ["coverage/unsupported-target"]


def test_fix_cures_each_family_and_then_changes_nothing(run):
    write(TWO_FAULTS + BARE_RACE)
    share = "2 of 2 LDS accesses checked (100%).\n"
    assert run("k.s", "--fix") == (0, "", f"1 file: no findings left; 3 fixed; {share}")
    fixed, before = read(), Path("k.s").stat()
    assert all(cure in fixed for cure in ("s_nop", "s_waitcnt vmcnt(0)", "s_barrier"))
    assert run("k.s", "--fix") == (0, "", f"1 file: no findings; {share}")
    assert (read(), Path("k.s").stat().st_ino) == (fixed, before.st_ino)


def test_fix_keeps_to_what_is_selected(run):
    assert run(write(TWO_FAULTS), "--fix", "--select=hazard").status == 0
    assert read() == FIXED + BARE_MISSING_WAIT


def test_an_unsafe_fix_needs_its_flag(run):
    status, out, err = run(write(RACE_UNDER_A_BRANCH), "--fix")
    assert (status, read()) == (1, RACE_UNDER_A_BRANCH)
    assert "unsafe fix: insert" in out
    assert "--unsafe-fixes" in err
    assert (run("k.s", "--unsafe-fixes").status, read()) == (1, RACE_UNDER_A_BRANCH)
    assert "kernel/divergent-barrier" in run("k.s", "--fix", "--unsafe-fixes").out
    assert "s_barrier" in read()


STYLES = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "not-utf-8": lambda data: data.replace(b"v0\n", b"v0 ; caf\xe9 \xff\x0c\x85 \n"),
    "tabs": lambda data: data.replace(b"  ", b"\t"),
    "no-final-newline": lambda data: data.rstrip(b"\n"),
}


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_fix_keeps_every_other_byte(run, style):
    before, after = style(HAZARD.encode()), style(FIXED.encode())
    assert run(write(before), "--fix").status == 0
    assert Path("k.s").read_bytes() == after
    status, out, _ = run("-", "--fix", stdin=before)
    assert (status, out.encode("utf-8", "surrogateescape")) == (0, after)


def test_fix_keeps_the_mode_and_a_symlink_and_leaves_no_other_file(run):
    real = Path(write(HAZARD, "src/real.s"))
    real.chmod(0o750)
    Path("link.s").symlink_to(real)
    assert run("link.s", "--fix").status == 0
    assert (Path("link.s").readlink(), read(real)) == (real, FIXED)
    assert stat.S_IMODE(real.stat().st_mode) == 0o750
    assert sorted(map(str, Path().rglob("*"))) == ["link.s", "src", "src/real.s"]


def test_fix_leaves_a_read_only_file_alone_and_goes_on(run):
    Path(write(HAZARD)).chmod(0o444)
    status, out, err = run("k.s", write(HAZARD, "other.s"), "--fix", "--jobs=1")
    assert (status, read(), read("other.s")) == (2, HAZARD, FIXED)
    assert "cannot fix k.s: it is read-only" in err
    assert out.startswith("k.s:3:26: error")


def test_fix_on_standard_input_keeps_findings_out_of_the_text(run):
    status, out, err = run("-", "--fix", stdin=RACE_UNDER_A_BRANCH.encode())
    assert (status, out) == (1, RACE_UNDER_A_BRANCH)
    assert "barrier/write-then-read" in err


@pytest.mark.parametrize("flags", [("--diff",), ("--diff", "--fix")])
def test_diff_shows_the_fix_and_writes_nothing(run, flags):
    status, out, _ = run(write(HAZARD), *flags)
    assert (status, read()) == (1, HAZARD)
    changed = [line for line in out.splitlines() if line[0] in "+-"]
    assert changed == ["--- k.s", "+++ k.s", "+  s_nop 3"]
    assert run(write(FIXED), *flags)[:2] == (0, "")


@pytest.mark.parametrize(
    ("contents", "code", "words"),
    [
        (BARE_HAZARD, "coverage/no-target", "--target"),
        ("", "coverage/no-code", "is empty"),
        (b"\x7fELF\x02\x01\x01\0\0\0\xff\xfe", "syntax/not-text", "binary"),
        (bytes(range(256)), "syntax/not-text", "binary"),
        (HAZARD.encode("utf-16"), "syntax/not-text", "UTF-16"),
    ],
    ids=["no-target", "empty", "object", "binary", "utf-16"],
)
@pytest.mark.parametrize("flags", [(), ("--select=hazard",), ("--fix",)], ids=" ".join)
def test_a_file_that_went_unchecked_never_passes(run, contents, code, words, flags):
    before = Path(write(contents)).read_bytes()
    status, out, _ = run("k.s", *flags)
    assert (status, Path("k.s").read_bytes()) == (1, before)
    assert f"[{code}]" in out
    assert words in out


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("v_mov_b32 v[1:", "syntax/invalid-line"),
        ("v_mov_b3 v1, v2", "syntax/unknown-instruction"),
        ("s_cbranch_scc1 nowhere", "syntax/undefined-label"),
    ],
)
def test_a_bad_line_is_one_finding_and_the_rest_is_checked(run, line, code):
    result = run(write(f"{HEADER}{line}\n{BARE_HAZARD}"), JSON)
    assert (result.status, result.codes) == (1, [code, "hazard/lane-access"])


def test_a_missing_file_is_named_and_the_others_are_checked(run):
    status, out, err = run("missing.s", write(HAZARD), "--jobs=1")
    assert status == 2
    assert "cannot read missing.s: No such file" in err
    assert "hazard/lane-access" in out


def test_a_fault_in_asmlint_names_the_file(run, monkeypatch):
    monkeypatch.setattr(asmlint.Linter, "examine", lambda *_: 1 / 0)
    status, _, err = run(write(CLEAN))
    assert status == 2
    assert "k.s was not checked" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give a file"),
        (".", "there is no .s"),
        ("k.s --target gfx9000", "unknown target 'gfx9000'"),
        ("k.s --workgroup-size 0", "invalid workgroup size '0'"),
        ("k.s --select hazrd", "unknown rule or family 'hazrd'"),
        ("k.s --jobs 0", "'0' is not a positive number"),
        ("k.s --output-format xml", "invalid choice: 'xml'"),
        ("k.s --fi", "unrecognized arguments: --fi"),
        ("rule hazard/nothing", "unknown rule or family 'hazard/nothing'"),
    ],
)
def test_bad_usage_names_its_cause(run, arguments, cause):
    status, out, err = run(*arguments.split())
    assert (status, out) == (2, "")
    assert cause in err


def test_rule_lists_every_rule_or_a_family(run):
    def listed(*arguments):
        return [line.split()[0] for line in run("rule", *arguments).out.splitlines()]

    assert listed() == list(asmlint.RULES)
    assert listed("lds") == [code for code in asmlint.RULES if code.startswith("lds/")]


def test_rule_explains_one_rule_with_an_example(run):
    status, out, _ = run("rule", "barrier/write-then-read")
    faulty, repaired = out.partition("Faulty:")[2].split("Repaired:")
    assert (status, out.split()[0]) == (0, "barrier/write-then-read:")
    assert ("s_barrier" in faulty, "s_barrier" in repaired) == (False, True)


def test_version(run):
    assert run("--version") == (0, f"asmlint {asmlint.__version__}\n", "")


def test_check_does_not_import_the_language_server():
    script = "import sys, asmlint.cli; asmlint.cli.main(['-']); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], input=HAZARD, capture_output=True, text=True
    )
    assert "hazard/lane-access" in done.stdout
    assert not {"pygls", "lsprotocol", "asmlint.server"} & set(done.stdout.split())


def test_include_folders_and_symbols_serve_check_and_expand(run):
    Path("lib").mkdir()
    write(".macro lane\n  v_readlane_b32 s5, v0, s[SELECT]\n.endm\n", "lib/lane.inc")
    write(HEADER + '.include "lane.inc"\n  v_readfirstlane_b32 s4, v0\n  lane\n')
    assert run("k.s", JSON).codes == ["syntax/include"]
    assert run("k.s", JSON, "-Ilib", "-D", "SELECT=4").codes == ["hazard/lane-access"]
    assert run("k.s", JSON, "-I", "lib", "-DSELECT=0x6").codes == []
    assert run("k.s", "-DSELECT=four").status == 2
    expanded = run("expand", "k.s", "-Ilib", "-DSELECT=4")
    assert expanded[:2] == (0, HEADER + BARE_HAZARD.replace("  ", "\t"))
    failed = run("expand", "k.s", "-Ilib")
    assert (failed.status, failed.out, "-D SELECT=VALUE" in failed.err) == (1, "", True)
