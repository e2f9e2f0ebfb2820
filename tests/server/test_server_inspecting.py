"""Occupancy, free registers, the way to a finding, and runs from a launch file."""

import asyncio
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from lsp import connect
from lsprotocol import types
from pygls.exceptions import JsonRpcException

pytestmark = pytest.mark.asyncio(loop_scope="module")

EXAMPLES = Path(__file__).parents[2] / "examples"
GEMM = (EXAMPLES / "gemm_clean.s").read_text()
LAUNCH = (EXAMPLES / "gemm_clean.launch.toml").read_text()
HEADER = "; asmlint: target=gfx942 workgroup-size=128\n"


async def test_occupancy_follows_the_descriptor(editor):
    uri = editor.open(GEMM.replace("next_free_vgpr 20", "next_free_vgpr 136"))
    [kernel] = await editor.command("asmlint.server.occupancy", uri)
    assert (kernel["kernel"], kernel["wavesPerSimd"], kernel["mostWavesPerSimd"]) == ("gemm", 3, 8)
    assert "8 fewer vector registers would make it 4" in kernel["explanation"]
    lines = GEMM.splitlines()
    assert (lines[kernel["firstLine"]], lines[kernel["lastLine"]]) == ("gemm:", "    s_endpgm")


async def test_a_selection_without_code_has_no_free_registers(editor):
    uri = editor.open(GEMM)
    with pytest.raises(JsonRpcException, match="select some lines"):
        await editor.command("asmlint.server.freeRegisters", uri, 0, 2)
    runs = await editor.command("asmlint.server.freeRegisters", uri, 0, 10**9)
    assert runs[0] == {"file": "VGPRs", "text": "v[20:255]", "length": 236, "allocated": False}


async def test_a_path_goes_through_the_branches_to_the_finding(editor):
    uri = editor.open(
        f"{HEADER}s_load_dword s4, s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 0x100, v1\n"
        "ds_write_b32 v1, v0\ns_waitcnt lgkmcnt(0)\ns_cmp_eq_u32 s4, 7\ns_cbranch_scc1 late\n"
        "s_barrier\nlate:\nds_read_b32 v3, v2\ns_waitcnt lgkmcnt(0)\n"
        "global_store_dword v1, v3, s[0:1]\n"
    )
    [path] = await editor.command("asmlint.server.paths", uri, 10)
    lines = [step["location"]["range"]["start"]["line"] for step in path["steps"]]
    assert (path["code"], lines) == ("barrier/write-then-read", [1, 7, 4, 10])
    assert path["steps"][0]["message"].endswith("= 7")
    assert await editor.command("asmlint.server.paths", uri, 2) == []


async def run_lenses(editor, uri):
    return [one for one in await editor.lenses(uri) if one.command.title.startswith("Run")]


async def click(editor, lens):
    await editor.command(lens.command.command, *lens.command.arguments)
    return editor.client.messages[-1].message


async def test_a_run_shows_its_findings_until_the_next_edit(editor, tmp_path):
    uri = editor.open(GEMM, (tmp_path / "k.s").as_uri())
    assert not await run_lenses(editor, uri)
    (tmp_path / "k.launch.toml").write_text(LAUNCH.replace("[3, 2]", "[3, 3]"))
    [lens] = await run_lenses(editor, uri)
    assert GEMM.splitlines()[lens.range.start.line] == "gemm:"
    assert "wave instructions on the CPU" in await click(editor, lens)
    assert set(await editor.codes(uri)) == {"run/out-of-bounds"}
    editor.change(uri, GEMM + "\n")
    assert await editor.codes(uri) == []


async def test_a_result_that_is_not_the_expected_one_is_shown_at_its_store(editor, tmp_path):
    np.save(tmp_path / "c.npy", np.zeros((64, 96), np.float32))
    (tmp_path / "k.launch.toml").write_text(f'{LAUNCH}expect = {{2 = "c.npy"}}\n')
    uri = editor.open(GEMM, (tmp_path / "k.s").as_uri())
    await click(editor, *await run_lenses(editor, uri))
    [wrong] = await editor.diagnostics(uri)
    assert wrong.message.startswith("argument 2[0, 0] is ")
    assert editor.text_at(uri, wrong.range).startswith("global_store_dword v10")
    editor.change(uri, GEMM.replace("v_mul_f32 v1", "v_mov_b32 v1").replace(", s12, v1", ", 0;"))
    assert "as expected" in await click(editor, *await run_lenses(editor, uri))


@pytest.mark.parametrize(("launch", "cause"), [("grd = 1", "`grd`"), ("grid = 1", "argument")])
async def test_a_wrong_launch_file_is_explained_on_a_click(editor, tmp_path, launch, cause):
    (tmp_path / "k.launch.toml").write_text(launch)
    [lens] = await run_lenses(editor, editor.open(GEMM, (tmp_path / "k.s").as_uri()))
    with pytest.raises(JsonRpcException, match=cause):
        await click(editor, lens)


async def test_a_run_can_be_cancelled(editor, tmp_path):
    (tmp_path / "k.launch.toml").write_text("grid = 1\nmax-steps = 1_000_000_000_000\n")
    endless = "s_mov_b32 s4, 1\ntop:\ns_mul_i32 s4, s4, 3\ns_cmp_lg_u32 s4, 0\ns_cbranch_scc1 top\n"
    uri = editor.open(f"{HEADER}{endless}s_endpgm\n", (tmp_path / "k.s").as_uri())
    params = types.ExecuteCommandParams("asmlint.server.run", [uri])
    sent = editor.client.protocol.send_request(types.WORKSPACE_EXECUTE_COMMAND, params, msg_id="r")
    await editor.lenses(uri)
    editor.client.cancel_request(types.CancelParams("r"))
    with pytest.raises(JsonRpcException) as cancelled:
        await asyncio.wrap_future(sent)
    assert cancelled.value.code == types.LSPErrorCodes.RequestCancelled


async def test_without_numpy_only_the_run_is_refused(tmp_path):
    (tmp_path / "k.launch.toml").write_text(LAUNCH)
    start = "import sys, asmlint.cli; sys.modules['numpy'] = None; asmlint.cli.main(['server'])"
    async with connect(command=[sys.executable, "-c", start]) as editor:
        [lens] = await run_lenses(editor, editor.open(GEMM, (tmp_path / "k.s").as_uri()))
        with pytest.raises(JsonRpcException, match="needs NumPy"):
            await click(editor, lens)


async def test_the_bundled_server_finds_numpy_but_no_other_installed_package(tmp_path):
    launcher = EXAMPLES.parent / "vscode-extension/server/launch.py"
    (tmp_path / "launch.py").write_text(launcher.read_text())
    (tmp_path / "libs").mkdir()
    probe = "import importlib.util as u\nprint(bool(u.find_spec('pytest')))\nimport numpy\n"
    (tmp_path / "libs/asmlint.py").write_text(probe)
    command = [sys.executable, "-I", "-S", tmp_path / "launch.py"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.strip() == b"False"
