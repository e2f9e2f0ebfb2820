"""The path to a finding in each format, and what accepts a finding whose path is unknown."""

import json
from pathlib import Path

import pytest
from builds import assembled, kernel, wheel
from commands import BARE_RACE, HEADER, JSON, save

import asmlint

BODY = """\
  s_load_dword s6, s[0:1], 8
  s_waitcnt lgkmcnt(0)
  global_load_dword v7, v0, s[0:1]
  s_mul_i32 s5, s6, {factor}
  s_cmp_eq_u32 s5, 26
  s_cbranch_scc1 .Luse
  s_waitcnt vmcnt(0)
.Luse:
  v_mov_b32 v3, v7{comment}
"""
SHOWN, UNKNOWN = (HEADER + BODY.format(factor=one, comment="") for one in (13, "s6"))


def test_text(run):
    out = run(save("k.s", SHOWN)).out
    assert "it happens with s6 as line 2 loads it = 2\n" in out
    assert "wave 0's branches: line 7 taken\n" in out


def test_json(run):
    (found,) = json.loads(run(save("k.s", SHOWN), JSON).out)
    (given,), (branch,) = found["witness"]["inputs"], found["witness"]["branches"]
    assert (given["line"], given["offset"], given["value"]) == (2, 8, 2)
    assert (branch["line"], branch["message"], found["witness"]["wave"]) == (7, "taken", 0)


def test_sarif(run):
    report = json.loads(run(save("k.s", SHOWN), "--output-format=sarif").out)
    (flow,) = report["runs"][0]["results"][0]["codeFlows"]
    places = [step["location"]["physicalLocation"] for step in flow["threadFlows"][0]["locations"]]
    assert [place["region"]["startLine"] for place in places] == [7, 10]
    assert flow["message"]["text"].endswith("= 2")


@pytest.mark.asyncio(loop_scope="module")
async def test_editor(editor):
    [diagnostic] = await editor.diagnostics(editor.open(SHOWN))
    steps = [(one.location.range.start.line, one.message) for one in diagnostic.related_information]
    assert steps[1:] == [(9, "it happens with s6 as line 2 loads it = 2"), (6, "wave 0: taken")]


def test_the_lines_of_a_built_file_are_those_of_expand(run, llvm):
    faulty = assembled(kernel(BODY.format(factor=13, comment="")))
    built = save("two.whl", wheel({"a.co": assembled(kernel("s_nop 0")), "b.co": faulty}))
    (found,) = json.loads(run(built, JSON, "--select=waitcnt").out)
    lines, witness = run("expand", built).out.splitlines(), found["witness"]
    assert "s_cbranch_scc1" in lines[witness["branches"][0]["line"] - 1]
    assert "s_load_dword" in lines[witness["inputs"][0]["line"] - 1]


def test_a_comment_for_the_suspected_rule_accepts_an_unknown_answer():
    comment = " ; asmlint: ignore=waitcnt/read-before-wait"
    assert [one.code for one in asmlint.check(UNKNOWN)] == ["coverage/unproved-wait"]
    assert asmlint.check(HEADER + BODY.format(factor="s6", comment=comment)) == []


def test_a_baseline_entry_of_the_suspected_rule_accepts_it_too(run):
    run(save("k.s", UNKNOWN), "--write-baseline")
    stored = Path("asmlint-baseline.json").read_text()
    assert "coverage/unproved-wait" in stored
    save(
        "asmlint-baseline.json",
        stored.replace("coverage/unproved-wait", "waitcnt/read-before-wait"),
    )
    assert (
        "no new findings; 1 in the baseline"
        in run("k.s", "--baseline", "asmlint-baseline.json").err
    )


def test_what_accepts_another_access_of_a_race_accepts_its_finding(run):
    again = "  ds_read_b32 v5, v2 offset:4"
    text = f"{HEADER}{BARE_RACE}{again}\n  s_waitcnt lgkmcnt(0)\n  v_mov_b32 v6, v5\n"
    (found,) = asmlint.check(text)
    assert asmlint.check(text.replace(again, f"{again} ; asmlint: ignore={found.code}")) == []
    run(save("k.s", text), "--write-baseline")
    stored = Path("asmlint-baseline.json").read_text()
    assert "ds_read_b32 v3, v2" in stored
    save("asmlint-baseline.json", stored.replace("ds_read_b32 v3, v2", again.strip()))
    assert "no new findings" in run("k.s", "--baseline", "asmlint-baseline.json").err


def test_what_holds_nothing_at_the_launch_is_no_input():
    text = (
        "scratch_load_dword v5, off, off\ns_waitcnt vmcnt(0)\nv_or_b32 v5, v5, v9\n"
        "v_cmp_eq_u32 vcc, s4, v5\nglobal_load_dword v1, v0, s[0:1]\n"
        "s_cbranch_vccnz use\ns_waitcnt vmcnt(0)\nuse: v_mov_b32 v2, v1\n"
    )
    (found,) = asmlint.check(text, target="gfx942", select="waitcnt")
    assert [one.name for one in found.witness.inputs if one.kind == "register"] == ["s4"]
