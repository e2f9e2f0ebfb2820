"""Diagnostics follow included files, and an include file is checked through its includer."""

import pytest
from lsp import connect

pytestmark = pytest.mark.asyncio(loop_scope="module")

MAIN = '; asmlint: target=gfx942\n.set R, 1\n.include "lib.inc"\nwork\n'
FAULTY = ".macro work\nv_rcp_f32 v[R], v0\nv_mov_b32 v2, v[R]\n.endm\n"
SOUND = FAULTY.replace("v_mov", "s_nop 0\nv_mov")
HAZARD = ["hazard/trans-result"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path.as_uri()


async def test_diagnostics_follow_an_included_buffer_and_then_the_disk_again(editor, tmp_path):
    library = write(tmp_path / "lib.inc", FAULTY)
    main = editor.open(MAIN, write(tmp_path / "k.s", MAIN))
    [diagnostic] = await editor.diagnostics(main)
    assert library in [related.location.uri for related in diagnostic.related_information]
    editor.forget()
    editor.open(SOUND, library)
    assert await editor.codes(main) == []
    editor.forget()
    editor.close(library)
    assert await editor.codes(main) == HAZARD


async def test_diagnostics_follow_an_include_that_appears_changes_and_goes(editor, tmp_path):
    main = editor.open(MAIN, write(tmp_path / "k.s", MAIN))
    assert await editor.codes(main) == ["syntax/include"]
    for text, codes in ((FAULTY, HAZARD), (SOUND, [])):
        editor.forget()
        write(tmp_path / "new", text)
        (tmp_path / "new").replace(tmp_path / "lib.inc")
        assert await editor.codes(main) == codes
    editor.forget()
    (tmp_path / "lib.inc").unlink()
    assert await editor.codes(main) == ["syntax/include"]


@pytest.mark.parametrize("name", ["lib.inc", "lib.s"])
async def test_an_include_file_is_checked_and_fixed_through_its_includer(editor, tmp_path, name):
    main = write(tmp_path / "k.s", MAIN.replace("lib.inc", name) + "v_bogus v1\n")
    uri = editor.open(FAULTY, write(tmp_path / name, SOUND))
    [diagnostic] = await editor.diagnostics(uri)
    assert (diagnostic.code, editor.text_at(uri, diagnostic.range)) == (HAZARD[0], "v[R]")
    assert (await editor.status(uri)).through == main
    [fix] = await editor.fixes(uri)
    editor.apply(fix.edit)
    assert editor.texts[uri] == SOUND
    assert await editor.codes(uri) == []
    editor.change(uri, FAULTY)
    [everything] = await editor.actions(uri, only=["source.fixAll"])
    editor.apply(everything.edit)
    assert editor.texts[uri] == SOUND


async def test_an_includer_is_found_anywhere_in_the_workspace_and_through_others(tmp_path):
    main = write(tmp_path / "src/gemm/k.s", MAIN.replace("lib.inc", "outer.inc"))
    write(tmp_path / "src/gemm/outer.inc", '.include "lib.inc"\n')
    write(tmp_path / "common/k.s", MAIN.replace("lib.inc", "namesake/lib.inc"))
    write(tmp_path / "common/namesake/lib.inc", SOUND)
    async with connect(folder=tmp_path, settings={"includePaths": ["common/asm"]}) as editor:
        uri = editor.open(FAULTY, write(tmp_path / "common/asm/lib.inc", FAULTY))
        assert await editor.codes(uri) == HAZARD
        assert (await editor.status(uri)).through == main


async def test_a_macro_that_the_includer_never_calls_does_not_look_clean(editor, tmp_path):
    write(tmp_path / "k.s", MAIN.replace("work", "s_endpgm"))
    [diagnostic] = await editor.diagnostics(editor.open(FAULTY, write(tmp_path / "lib.inc", "")))
    assert diagnostic.code == "coverage/no-code"
    assert "k.s makes no call of `work`" in diagnostic.message


async def test_a_lone_include_file_gets_one_warning_until_an_includer_opens(editor, tmp_path):
    text = "v_rcp_f32 v[R], v0\nv_mov_b32 v[S], v[R]\nv_mov_b32 v[T], 0\n"
    editor.configure({"asmlint": {"target": "gfx942"}})
    uri = editor.open(text, write(tmp_path / "deep/lib.inc", text))
    [diagnostic] = await editor.diagnostics(uri)
    assert "no file that includes this one was found" in diagnostic.message
    editor.forget()
    editor.open('R=1\nS=2\nT=3\n.include "lib.inc"\n', (tmp_path / "deep/k.s").as_uri())
    assert await editor.codes(uri) == HAZARD


def edited_lines(edit):
    changes = edit.changes or {one.text_document.uri: one.edits for one in edit.document_changes}
    return {uri: [one.range.start.line for one in edits] for uri, edits in changes.items()}


async def test_the_status_lists_what_any_arm_includes(editor, tmp_path):
    wanted = [write(tmp_path / name, SOUND) for name in ("lib.inc", "other.txt")]
    text = f'{MAIN}.if 0\n.include "other.txt"\n.endif\n'
    assert (
        await editor.status(editor.open(text, write(tmp_path / "k.s", text)))
    ).includes == wanted


async def test_a_buffer_of_another_language_is_followed_unsaved(editor, tmp_path):
    library = write(tmp_path / "lib.inc", FAULTY)
    main = editor.open(MAIN, write(tmp_path / "k.s", MAIN))
    assert await editor.codes(main) == HAZARD
    editor.unsaved(library, 7, "; new\n" + SOUND)
    assert edited_lines(await editor.rename(main, 3, 0, "task")) == {main: [3], library: [1]}
    assert await editor.codes(main) == []
    assert library not in [params.uri for params in editor.published]
    editor.unsaved(library, 8, None)
    assert await editor.codes(main) == HAZARD


async def test_no_fix_comes_from_an_include_that_has_just_changed_on_disk(editor, tmp_path):
    write(tmp_path / "lib.inc", ".macro work\nv_rcp_f32 v1, v0\n.endm\n")
    main = editor.open(f"{MAIN}v_mov_b32 v2, v1\n", (tmp_path / "k.s").as_uri())
    assert await editor.fixes(main)
    write(tmp_path / "lib.inc", ".macro work\nv_rcp_f32 v1, v0\ns_nop 0\n.endm\n")
    assert not await editor.fixes(main)
