"""The findings that a baseline accepts stand apart from new ones."""

import subprocess

import pytest
from lsp import SERVER
from lsprotocol import types

pytestmark = pytest.mark.asyncio(loop_scope="module")

HEADER = "; asmlint: target=gfx942\n"
OLD = "v_rcp_f32 v5, v0\nv_mov_b32 v6, v5\n"
NEW = "v_readfirstlane_b32 s4, v0\nv_readlane_b32 s5, v0, s4\n"
HINT, ERROR = types.DiagnosticSeverity.Hint, types.DiagnosticSeverity.Error


def accept(folder, text):
    (folder / "asmlint.toml").write_text('baseline = "accepted.json"\n')
    (folder / "k.s").write_text(text)
    command = [*SERVER[:-1], str(folder / "k.s"), "--write-baseline"]
    subprocess.run(command, check=True, capture_output=True)
    return (folder / "k.s").as_uri()


async def severities(editor, uri):
    return [one.severity for one in await editor.diagnostics(uri)]


async def test_accepted_findings_are_hints_unless_a_setting_says_otherwise(editor, tmp_path):
    uri = editor.open(HEADER + NEW + OLD, accept(tmp_path, HEADER + OLD))
    assert await severities(editor, uri) == [ERROR, HINT]
    last = (await editor.diagnostics(uri))[1].related_information[-1]
    assert last.location.uri == (tmp_path / "accepted.json").as_uri()
    for look, shown in (("hide", [ERROR]), ("show", [ERROR, ERROR])):
        editor.configure({"asmlint": {"acceptedFindings": look}})
        assert await severities(editor, uri) == shown
        assert len(await editor.fixes(uri)) == len(shown)


async def test_fix_all_leaves_them_as_the_command_line_does(editor, tmp_path):
    uri = editor.open(HEADER + NEW + OLD, accept(tmp_path, HEADER + OLD))
    [action] = await editor.actions(uri, only=["source.fixAll"])
    editor.apply(action.edit)
    assert await severities(editor, uri) == [HINT]
    assert not await editor.actions(uri, only=["source.fixAll"])


async def test_they_are_hints_in_an_include_file_too(editor, tmp_path):
    (tmp_path / "lib.inc").write_text(f".macro work\n{OLD}.endm\n")
    accept(tmp_path, f'{HEADER}.include "lib.inc"\nwork\n')
    uri = editor.open(f".macro work\n{NEW}{OLD}.endm\n", (tmp_path / "lib.inc").as_uri())
    assert await severities(editor, uri) == [ERROR, HINT]


async def test_the_baseline_is_followed_and_a_damaged_one_hides_nothing(editor, tmp_path):
    uri = editor.open(HEADER + OLD, accept(tmp_path, HEADER + OLD))
    assert await severities(editor, uri) == [HINT]
    editor.forget()
    (tmp_path / "accepted.json").write_text("{")
    assert await editor.codes(uri) == ["hazard/trans-result", "bad-configuration"]
    assert await severities(editor, uri) == [ERROR, ERROR]
