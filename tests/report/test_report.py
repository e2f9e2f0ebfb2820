"""`asmlint report`, in its three formats."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from commands import BARE_HAZARD, HEADER, save

import asmlint
from asmlint.isa.timing import TIMINGS

EXAMPLES = Path(__file__).parents[2] / "examples"
COLUMN = HEADER + "v_lshlrev_b32 v1, 7, v0\ntop:\nds_read_b32 v2, v1 offset:8\n"
LOOP = COLUMN + "s_waitcnt lgkmcnt(0)\ns_cbranch_scc1 top\n"
FORMATS = [f"--output-format={name}" for name in ("text", "json", "html")]


def gaps(found):
    return [(gap["message"], gap["lines"]) for gap in found["not_estimated"]]


def test_a_loop_with_a_conflict(report):
    found = report(LOOP)
    assert (found["estimate"], found["complete"], found["not_estimated"]) == (True, True, [])
    [kernel] = found["kernels"]
    [loop] = kernel["loops"]
    assert (loop["label"], loop["hot"], loop["cycles_without_conflicts"]) == ("top", True, 72)
    spent = {cause: cycles for cause, cycles in loop["time"].items() if cycles}
    assert spent == {"cycles": 196, "issue": 12, "lds_stall": 168, "delay": 16}
    assert [step["at"] for step in kernel["blocks"][1]["steps"]] == [16, 188, 192]
    assert [line["where"]["line"] for line in kernel["costliest"]] == [5, 4]
    [access], [buffer] = kernel["accesses"], kernel["buffers"]
    assert (access["ways"], access["extra_bank_cycles"], access["data_cycles"]) == (32, 62, 128)
    phases = kernel["maps"][access["map"]]["phases"]
    assert phases[1][0] == {"lane": 32, "banks": [2], "ways": 32}
    assert (buffer["load"], buffer["overloaded"]) == ([0, 0, 128] + [0] * 29, [2])
    assert buffer["advice"]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.s")), ids=lambda path: path.name)
def test_its_conflicts_are_the_findings(report, path):
    kernel, findings = report(path.read_text())["kernels"][0], asmlint.check(path.read_text())
    assert {
        (one["where"]["line"], one["ways"], extra)
        for one in kernel["accesses"]
        if (extra := one["extra_bank_cycles"])
    } == {
        (finding.line, finding.data["ways"], finding.data["extra_cycles"])
        for finding in findings
        if finding.code == "lds/bank-conflict"
    }
    for one in (one for one in kernel["accesses"] if one["ways"]):
        lanes = (lane for phase in kernel["maps"][one["map"]]["phases"] for lane in phase)
        assert max(lane["ways"] for lane in lanes) == one["ways"]


def test_lines_in_loops_come_first_and_expansions_are_summed(report):
    text = HEADER + "s_nop 15\ntop:\n.rept 3\ns_nop 0\n.endr\ns_nop 1\ns_cbranch_scc1 top\n"
    lines = report(text)["kernels"][0]["costliest"]
    assert [(one["where"]["line"], one["count"], one["time"]["cycles"]) for one in lines] == [
        (5, 3, 28),
        (7, 1, 8),
        (2, 1, 64),
    ]


@pytest.mark.parametrize("output_format", FORMATS)
def test_it_says_what_its_figures_rest_on(run, output_format):
    status, out, err = run("report", save("k.s", LOOP), output_format)
    assert (status, err) == (0, "")
    assert "Its authors compared it with hardware on gfx950 only" in " ".join(out.split())
    assert "Nothing was run on a GPU" in " ".join(out.split())


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ("ds_read_b32 v2, v9\n", "no address was recovered", 2),
        ("v_lshlrev_b32 v1, 2, v0\nds_read_b64 v[2:3], v1\n", "misaligned", 3),
        ("v_lshlrev_b32 v1, 2, v0\nds_add_u32 v1, v0\n", "no bank table", 3),
        ("s_swappc_b64 s[30:31], s[4:5]\ns_endpgm\n", "target is not known", 2),
        (BARE_HAZARD, "timed as it is written", 3),
        ("v_nonsense v0\n", "syntax/unknown-instruction", 2),
    ],
)
def test_it_says_what_was_not_estimated(report, text, message, line):
    assert [lines for said, lines in gaps(report(HEADER + text)) if message in said] == [[line]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target=gfx942"], "workgroup size is unknown"),
        (["--target=gfx942,gfx950", "--workgroup-size=64"], "all but the first of 2"),
    ],
)
def test_it_says_what_the_options_leave_out(report, flags, message):
    [(said, _)] = gaps(report(LOOP.removeprefix(HEADER), *flags))
    assert message in said


@pytest.mark.parametrize("output_format", FORMATS)
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s_endpgm\n", "no target is named"),
        ("", "is empty"),
        ("\0\1\2 binary", "binary"),
        (HEADER + '.include "missing.inc"\ns_endpgm\n', "missing.inc"),
        (HEADER + "s_nop unknown\n", "syntax/"),
    ],
)
def test_an_incomplete_report_fails(run, text, message, output_format):
    status, out, _ = run("report", save("k.s", text), output_format)
    assert status == 1
    assert message in " ".join(out.split())


@pytest.mark.parametrize("output_format", FORMATS)
def test_a_target_with_no_timing_figures_still_has_its_banks(run, monkeypatch, output_format):
    monkeypatch.delitem(TIMINGS, "gfx942")
    status, out, _ = run("report", save("k.s", LOOP), output_format)
    assert status == 1
    assert "there is no estimate of cycles for gfx942" in out
    assert "Pad each row" in out
    assert "hot" not in out
    assert re.search("waves_per_simd|waves fit on a SIMD", out)


def test_every_link_leads_to_one_place(run):
    save("body.inc", ".macro read\nds_read_b32 v2, v1\ns_waitcnt lgkmcnt(0)\n.endm\ns_nop 3\n")
    text = COLUMN + '.include "body.inc"\nread\nread\ns_cbranch_scc1 top\nds_read_b32 v2, v9\n'
    page = run("report", save("k.s", text), "--output-format=html").out
    places = re.findall(r' id="(.*?)"', page)
    assert len(places) == len(set(places))
    assert (
        {"#L4", "#i3", "#k0-map0"}
        <= set(re.findall(r'href="(.*?)"', page))
        <= {f"#{place}" for place in places}
    )
    assert "body.inc:3" in page


@pytest.mark.parametrize("output_format", FORMATS)
def test_users_text_is_only_shown(run, output_format):
    text = f'{HEADER}"<x>\x1b":\ns_nop 1 ; <x>\x1b\n'.encode() + b'.error "<x>\xff"\n'
    out = run("report", "-", "--stdin-filename=<x>.s", output_format, stdin=text).out
    assert "\x1b" not in out
    assert ("&lt;x&gt;" in out and "<x>" not in out) == output_format.endswith("html")


@pytest.mark.parametrize(
    ("name", "flags", "start"),
    [
        ("out.html", [], "<!DOCTYPE html>"),
        ("OUT.HTM", [], "<!DOCTYPE html>"),
        ("out.json", [], '{"estimate"'),
        ("out.txt", [], "k.s: estimates"),
        ("out.html", ["--output-format=text"], "k.s: estimates"),
    ],
)
def test_the_format_follows_the_name_of_the_output(run, name, flags, start):
    assert run("report", save("k.s", LOOP), "-o", name, *flags).status == 0
    assert Path(name).read_text().startswith(start)


def test_an_output_file(run):
    save("out.html", "an older report")
    result = run("report", save("k.s", LOOP), "--output-format=html", "-o", "out.html")
    assert result == (0, "", "")
    assert Path("out.html").read_text().startswith("<!DOCTYPE html>")
    status, _, err = run("report", save("k.s", "s_endpgm\n"), "-o", "out.txt")
    assert (status, "no target" in err) == (1, True)


@pytest.mark.parametrize("output", ["kernel", "./kernel", "soft", "hard", "part.inc", "other.s"])
def test_it_never_overwrites_a_source(run, output):
    save("part.inc", "s_nop 0\n")
    save("other.s", LOOP)
    save("kernel", HEADER + '.include "part.inc"\n')
    os.symlink("kernel", "soft")
    os.link("kernel", "hard")
    before = Path(output).read_text()
    status, _, err = run("report", "kernel", "-o", output)
    assert (status, "is a source file" in err, Path(output).read_text()) == (2, True, before)


def test_it_never_overwrites_its_standard_input(tmp_path):
    path = Path(save(tmp_path / "kernel", LOOP))
    with path.open() as stream:
        command = [sys.executable, "-m", "asmlint", "report", "-", "-o", path]
        done = subprocess.run(command, stdin=stream, capture_output=True)
    assert (done.returncode, path.read_text()) == (2, LOOP)


def test_files_that_cannot_be_used(run):
    assert run("report", "missing.s").status == 2
    status, _, err = run("report", save("k.s", LOOP), "-o", "no/folder/out")
    assert (status, "cannot write no/folder/out" in err) == (2, True)


def test_checking_imports_none_of_it(tmp_path):
    script = "import sys, asmlint.cli; asmlint.cli.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, save(tmp_path / "k.s", LOOP)]
    modules = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1]
    assert "asmlint.analysis.lds.banks" in modules
    assert re.findall(r"asmlint\.(?:\w+\.tim\w+|output\.report\w*|\w+\.lds_queues)", modules) == []


def test_each_format_lists_where_offsets_wrap(run, report):
    kernel = (EXAMPLES / "gemm_clean.s").read_text()
    [found] = report(kernel)["kernels"]
    assert [one["name"] for one in found["limits"]] == ["a", "b", "c"]
    for flag in FORMATS:
        assert "takes 24 bits of each factor" in run("report", "k.s", flag).out
