"""The paths and URIs of Windows and macOS, with the server on a stand-in for their disks."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
import pytest_asyncio
from lsp import connect
from lsprotocol import types

pytestmark = pytest.mark.asyncio(loop_scope="module")

STAND_IN = Path(__file__).parents[1] / "helpers/other_systems.py"
# The system, the workspace on the stand-in's disk, and its URI as editors write it.
PLACES = {
    "drive, from VS Code": ("windows", "c/My Kernels", "file:///c%3A/My%20Kernels"),
    "drive, from Neovim": ("windows", "c/My Kernels", "file:///C:/My%20Kernels"),
    "network share": ("windows", "unc/host/share/Kernels", "file://host/share/Kernels"),
    "macOS": ("macos", "Users/Zoe\u0308/Kernels", "file:///Users/Zoe%CC%88/Kernels"),
}
MAIN = '.set R, 1\r\n.include "{}"\r\nwork\r\n'
FAULTY = ".macro work\r\nv_rcp_f32 v[R], v0\r\nv_mov_b32 v2, v[R]\r\n.endm\r\n"
SOUND = FAULTY.replace("v_mov", "s_nop 0\r\nv_mov")
HAZARD = ["hazard/trans-result"]


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=PLACES.values(), ids=PLACES)
async def place(request, tmp_path_factory):
    system, folder, uri = request.param
    disk = tmp_path_factory.mktemp("disk")
    (disk / folder / "Common").mkdir(parents=True)
    (disk / folder / "asmlint.toml").write_text('target = "gfx942"\n')
    (disk / folder / "Common/Caf\u00e9.inc").write_bytes(FAULTY.encode())
    command = [sys.executable, str(STAND_IN), system, str(disk)]
    workspace = SimpleNamespace(as_uri=lambda: uri, name="Kernels")
    async with connect(command=command, folder=workspace) as editor:
        yield SimpleNamespace(editor=editor, folder=disk / folder, uri=uri, system=system)


@pytest_asyncio.fixture(loop_scope="module")
async def editor(place):
    yield place.editor
    for uri in [uri for uri, version in place.editor.versions.items() if version]:
        place.editor.close(uri)
    await place.editor.actions("file:///never-opened.s")  # all that was sent before has come
    place.editor.forget()


def spelled(uri):
    return unquote(uri).replace("/C:", "/c:")


async def test_a_file_on_disk_is_named_in_the_spelling_of_its_includer(editor, place):
    name = "Common\\Caf\u00e9.inc" if place.system == "windows" else "Common/Caf\u00e9.inc"
    uri = editor.open(MAIN.format(name), f"{place.uri}/K.s")
    assert await editor.codes(uri) == HAZARD
    params = types.DefinitionParams(types.TextDocumentIdentifier(uri), types.Position(2, 0))
    [found] = await editor.request(types.TEXT_DOCUMENT_DEFINITION, params)
    assert spelled(found.uri) == spelled(f"{place.uri}/Common/Caf\u00e9.inc")


async def test_an_unsaved_include_is_followed_however_it_is_spelt(editor, place):
    library = editor.open(f"; new\r\n{SOUND}", f"{place.uri}/Common/Caf%C3%A9.inc")
    uri = editor.open(MAIN.format("COMMON/cafe\u0301.INC"), f"{place.uri}/K.s")
    assert await editor.codes(uri) == []
    editor.apply(await editor.rename(uri, 2, 0, "task"))
    assert editor.texts[library] == f"; new\r\n{SOUND}".replace("work", "task")


async def test_an_includer_on_disk_is_found_and_keeps_its_name(editor, place):
    (place.folder / "Gemm.s").write_bytes(MAIN.format("common/CAF\u00c9.inc").encode())
    uri = editor.open(FAULTY, f"{place.uri}/Common/Caf%C3%A9.inc")
    assert await editor.codes(uri) == HAZARD
    assert spelled((await editor.status(uri)).through) == spelled(f"{place.uri}/Gemm.s")
    [fix] = await editor.fixes(uri)
    editor.apply(fix.edit)
    assert editor.texts[uri] == SOUND
    (place.folder / "Gemm.s").unlink()


async def test_a_baseline_from_another_system_applies(editor, place):
    entry = {"code": HAZARD[0], "severity": "error", "context": ""}
    entry |= {"text": "v_mov_b32 v2, v1", "other": "v_rcp_f32 v1, v0"}
    baseline = {"format": "asmlint-baseline", "version": 1, "files": {"Old/K.s": [entry]}}
    (place.folder / "Sub").mkdir()
    (place.folder / "Sub/asmlint.toml").write_text('target = "gfx942"\nbaseline = "known.json"\n')
    (place.folder / "Sub/known.json").write_text(json.dumps(baseline))
    uri = editor.open(f"{entry['other']}\r\n{entry['text']}\r\n", f"{place.uri}/Sub/Old/K.s")
    [diagnostic] = await editor.diagnostics(uri)
    assert diagnostic.severity == types.DiagnosticSeverity.Hint
