"""Configuration files, for the command line and the server."""

import json
import re
from pathlib import Path

import pytest
from commands import BARE_HAZARD, JSON, save

import asmlint

CONFLICT = "v_lshlrev_b32 v1, 7, v0\nds_read_b32 v2, v1\n"
TRANS = "v_rcp_f32 v1, v0\nv_mov_b32 v2, v1\n"  # a hazard from gfx942 on


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("asmlint.toml", 'target = "gfx942"'),
        (".asmlint.toml", '\ufefftarget = "GFX942"\r\n'),
        ("pyproject.toml", '[tool.asmlint]\ntarget = "gfx942"'),
    ],
)
def test_the_nearest_file_gives_the_target(run, name, text):
    save("asmlint.toml", 'target = "gfx90a"')
    save(f"new/{name}", text)
    save("new/deep/pyproject.toml", "[not even toml")
    save("new/deep/k.s", TRANS)
    save("k.s", TRANS)
    assert [Path(f["path"]).parts[0] for f in json.loads(run(".", JSON).out)] == ["new"]
    assert run(".", JSON, "--config", "asmlint.toml").codes == []
    assert run("k.s", JSON, "--isolated").codes == ["coverage/no-target"]


def test_a_flag_wins_over_the_file_and_the_file_over_the_configuration(run):
    save("asmlint.toml", 'target = "gfx942"')
    save("k.s", "; asmlint: target=gfx90a\n" + TRANS)
    assert run("k.s", JSON).codes == []
    assert run("k.s", JSON, "--target=gfx950").codes == ["hazard/trans-result"]


def test_overrides_add_to_the_top_and_paths_start_at_the_file(run, monkeypatch):
    save("base.toml", 'target = "gfx90a"\ninclude-paths = ["inc"]\ndefines = {A = 1}')
    save(
        "asmlint.toml",
        'extend = "base.toml"\n[[overrides]]\npaths = ["src/new/"]\ntarget = "gfx942"\n'
        '[[overrides]]\npaths = ["*.s"]\ndefines = {B = "1+1"}',
    )
    save("inc/m.inc", "v_rcp_f32 v[A], v0\nv_mov_b32 v[B], v[A]\n")
    for name in ("src/new/k.s", "src/k.s"):
        save(name, '.include "m.inc"\n')
    monkeypatch.chdir("src")
    [finding] = json.loads(run(".", JSON).out)
    assert (Path(finding["path"]), finding["code"]) == (Path("new/k.s"), "hazard/trans-result")
    assert "v_mov_b32 v7, v1" in run("expand", "k.s", "-DB=7").out


def test_selection_severity_and_the_failing_level(run):
    save("k.s", "; asmlint: target=gfx942\n" + CONFLICT + BARE_HAZARD)
    save("asmlint.toml", 'ignore = ["hazard"]\n[severity]\n"lds/bank-conflict"="hint"\nlds="error"')
    result = run("k.s", JSON)
    assert (result.status, result.codes) == (0, ["lds/bank-conflict"])
    assert run("k.s", "--fail-on=hint").status == 1
    assert run("k.s", JSON, "--select=hazard").codes == ["hazard/lane-access"]
    save("asmlint.toml", 'fail-on = "error"\nselect = ["lds"]')
    assert run("k.s").status == 0
    assert run("k.s", "--extend-select=hazard").status == 1


def test_excludes_apply_to_named_files_only_when_forced(run):
    save("asmlint.toml", 'target = "gfx942"\nexclude = ["old/", "*_wip.s", "!keep_wip.s"]')
    for name in ("old/a/k.s", "x_wip.s", "keep_wip.s"):
        save(name, TRANS)
    assert "1 file: 1 error; 1 can be fixed with --fix; 2 excluded" in run(".").err
    assert run("x_wip.s").status == 1
    assert run("x_wip.s", "--force-exclude")[::2] == (0, "0 files: no findings; 1 excluded.\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('traget = "gfx942"', "`traget`: there is no such setting; did you mean `target`"),
        ("workgroup_size = 64", "did you mean `workgroup-size`"),
        ('ignore = ["lds/bank-conflit"]', "did you mean `lds/bank-conflict`"),
        ('severity = {hazrd = "hint"}', "did you mean `hazard`"),
        ('severity = {hazard = "off"}', "invalid severity 'off'"),
        ("target = 942", "must be a string"),
        ("target = 2026-01-01", "must be a string"),
        ('target = ["gfx942", "gfx9"]', "unknown target 'gfx9'"),
        ('defines = {A = "x y"}', "invalid definition"),
        ('fail-on = "all"', "one of hint, warning, error"),
        ('exclude = "old"', "must be a list of patterns"),
        ('[[overrides]]\npath = ["a"]', "`path` in override 1: there is no such setting; did you"),
        ('[[overrides]]\ntarget = "gfx942"', "override 1 needs `paths`"),
        ('extend = "asmlint.toml"', "extends itself"),
        ('extend = "gone.toml"', "cannot read"),
        ("target = ", "not valid TOML"),
    ],
)
def test_a_mistake_stops_the_run_and_is_named(run, text, cause):
    save("asmlint.toml", text)
    save("k.s", "; asmlint: target=gfx942\n" + TRANS)
    result = run("k.s", "--fix", "--exit-zero")
    assert (result.status, result.out) == (2, "")
    assert ".toml" in result.err
    assert cause in result.err
    assert "s_nop" not in Path("k.s").read_text()


def test_several_targets_give_each_finding_once_and_say_which(run):
    save("k.s", TRANS + BARE_HAZARD)
    trans, lane = json.loads(run("k.s", JSON, "--target=gfx90a,gfx942", "--target=gfx950").out)
    assert trans["data"]["variants"] == ["gfx942", "gfx950"]
    assert trans["message"].endswith("[with gfx942; gfx950]")
    assert "variants" not in lane["data"]
    assert run("k.s", "--target=gfx90a,gfx942", "--fix").status == 0


def test_several_symbol_sets(run):
    save("asmlint.toml", 'target = "gfx942"\ndefines = [{N = 1, M = 0}, {N = 3, M = 0}]')
    save("k.s", "v_rcp_f32 v1, v0\nv_mov_b32 v2, v[N+M]\n")
    assert [f["data"]["variants"] for f in json.loads(run("k.s", JSON).out)] == [["N=1"]]


def test_what_one_variant_needs_is_not_called_needless():
    text = "v_rcp_f32 v1, v0\ns_nop 0\nv_mov_b32 v2, v1\nv_rcp_f32 v3, v0\n"
    text += "v_mov_b32 v4, v3 ; asmlint: ignore=hazard\ns_endpgm\n"
    alone = asmlint.check(text, target="gfx90a", select="all")
    assert [found.code for found in alone] == ["perf/needless-nop", "suppression/unused"]
    assert asmlint.check(text, target=["gfx90a", "gfx942"], select="all") == []


def test_a_target_in_the_text_is_checked_once():
    text = "; asmlint: target=gfx942\n" + TRANS
    assert asmlint.check(text, default_target=["gfx90a", "gfx950"]) == asmlint.check(text)


@pytest.mark.asyncio(loop_scope="module")
async def test_the_server_follows_the_configuration_over_its_own_settings(editor, tmp_path):
    editor.configure({"asmlint": {"target": "gfx90a"}})
    uri = editor.open(TRANS, (tmp_path / "src/k.s").as_uri())
    assert await editor.codes(uri) == []
    for text, codes in (
        ('target = ["gfx90a", "gfx942"]', ["hazard/trans-result"]),
        ("traget = 1", ["bad-configuration"]),
        ("", []),
        ("select = []", ["bad-configuration"]),
    ):
        editor.forget()
        (tmp_path / "new").write_text(text)
        (tmp_path / "new").replace(tmp_path / "asmlint.toml")
        assert await editor.codes(uri) == codes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('extend = "\\u0000"', "NUL"),
        ('baseline = "a\\u0000"', "NUL"),
        ('include-paths = ["a", "\\u0000"]', "NUL"),
        ('extend = "."', "cannot read"),
        ('exclude = ["[z-a]"]', "invalid pattern"),
        ("select = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("select = " + "[" * 100 + "]" * 100, "nested too deeply"),
        ("defines = " + "{a = " * 5000 + "1" + "}" * 5000, "nested too deeply"),
        ("[severity" + ".lds" * 1500 + "]", "deeply|more than"),
        ('defines = {A = "' + "(" * 5000 + "1" + ")" * 4999 + '"}', "invalid definition"),
        ("workgroup-size = 0x" + "f" * 9000, "workgroup-size"),
        ("pedantic = [" + "1," * 9000 + "]", r"1, ?\.\.\.$|1\.\.\.$"),
        ('"a\\nb" = 1', "no such setting"),
        ("#" * (17 << 20), "larger than 16 MiB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_damaged_configuration_is_one_line(run, text, cause):
    save("asmlint.toml", text)
    result = run(save("k.s", TRANS))
    [line] = result.err.splitlines()
    assert (result.status, result.out) == (2, "")
    assert re.search(cause, line)


def test_a_long_chain_of_files_is_refused(run):
    for number in range(600):
        save(f"{number}.toml", f'extend = "{number + 1}.toml"')
    result = run(save("k.s", TRANS), "--config=0.toml")
    assert result.status == 2
    assert "0.toml extends a chain of 32 files or more" in result.err


@pytest.mark.parametrize(
    "text", ["select = []", 'select = ""', '[[overrides]]\npaths = ["z.s"]\nselect = [""]']
)
def test_an_empty_selection_stops_the_run(run, text):
    save("asmlint.toml", f'target = "gfx942"\n{text}')
    result = run(save("a.s", TRANS), save("z.s", TRANS), "--fix")
    assert (result.status, Path("a.s").read_text()) == (2, TRANS)
    assert re.fullmatch(r".*asmlint.toml: for [az].s, `select` is empty.*\n", result.err)


def test_an_empty_selection_may_be_extended(run):
    save("asmlint.toml", 'target = "gfx942"\nselect = []')
    save("k.s", TRANS + CONFLICT)
    assert run("k.s", JSON, "--extend-select=hazard").codes == ["hazard/trans-result"]
    assert run("k.s", "--isolated", "--select=").status == 2
    with pytest.raises(ValueError, match="`select` is empty"):
        asmlint.check(TRANS, select=[])


@pytest.mark.parametrize("flags", [["--ignore=all"], ["--select=lds", "--ignore=lds"]])
def test_a_run_that_ignores_every_rule_says_so(run, flags):
    result = run(save("k.s", TRANS), "--target=gfx942", *flags)
    assert "leave no rule to check k.s with" in result.err
