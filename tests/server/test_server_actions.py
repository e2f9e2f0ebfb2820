"""Code actions other than a finding's own fix, and the server's commands."""

from pathlib import Path

import pytest
from lsp import connect
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

import asmlint
from asmlint.isa.subtargets import SUBTARGETS

pytestmark = pytest.mark.asyncio(loop_scope="module")

HEADER = "; asmlint: target=gfx942 workgroup-size=128\n"
HAZARD = "v_rcp_f32 v5, v0\nv_mov_b32 v6, v5\n"
FAULTS = (
    f"{HEADER}v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 0x100, v1\nds_write_b32 v1, v0\n{HAZARD}"
    "ds_read_b32 v3, v2\nglobal_store_dword v1, v3, s[0:1]"
)


async def choose(editor, uri, words):
    [action] = [one for one in await editor.actions(uri) if words in one.title]
    editor.apply(action.edit)


@pytest.mark.parametrize("comment", ["", " // why", " ; asmlint: ignore=lds -- why"])
async def test_suppressing_a_finding_silences_it(editor, comment):
    uri = editor.open(HEADER + HAZARD.rstrip() + comment)
    await choose(editor, uri, "Suppress hazard/trans-result")
    assert await editor.codes(uri) == ["suppression/unused"] * ("lds" in comment)
    assert editor.texts[uri].count("asmlint: ignore") == 1
    assert editor.texts[uri].count("why") == bool(comment)


async def test_a_missing_target_can_be_chosen(editor):
    uri = editor.open(HAZARD.replace("\n", "\r\n"))
    assert (await editor.status(uri)).target is None
    await choose(editor, uri, "gfx950")
    assert editor.texts[uri].startswith("; asmlint: target=gfx950\r\nv_rcp")
    assert await editor.codes(uri) == ["hazard/trans-result"]
    assert (await editor.status(uri)).target == "gfx950"


async def test_the_command_changes_the_target_that_a_comment_names(editor):
    uri = editor.open(HEADER + HAZARD)
    await editor.command("asmlint.server.setTarget", uri, "gfx90a")
    assert editor.texts[uri] == HEADER.replace("gfx942", "gfx90a") + HAZARD
    assert await editor.codes(uri) == []
    with pytest.raises(JsonRpcException, match="unknown target"):
        await editor.command("asmlint.server.setTarget", uri, "gfx90a\ns_endpgm")


TRIPLE = "amdgcn-amd-amdhsa--"


@pytest.mark.parametrize(
    ("before", "picked", "after"),
    [
        ('.amdgcn_target "@gfx942"', "gfx90a", '.amdgcn_target "@gfx90a"'),
        (
            '; asmlint: target=gfx942\n.amdgcn_target "@gfx942:sramecc+:xnack-"',
            "gfx1010",
            '; asmlint: target=gfx1010\n.amdgcn_target "@gfx1010:xnack-"',
        ),
        (
            '.amdgcn_target "@gfx942:xnack+"\n.amdgpu_metadata\namdhsa.target: @gfx942:xnack+\n'
            ".end_amdgpu_metadata",
            "gfx1100",
            '.amdgcn_target "@gfx1100"\n.amdgpu_metadata\namdhsa.target: @gfx1100\n'
            ".end_amdgpu_metadata",
        ),
    ],
)
async def test_a_picked_target_goes_wherever_the_file_names_one(editor, before, picked, after):
    uri = editor.open(f"{before}\ns_endpgm\n".replace("@", TRIPLE))
    await editor.command("asmlint.server.setTarget", uri, picked)
    assert editor.texts[uri] == f"{after}\ns_endpgm\n".replace("@", TRIPLE)


async def test_a_target_that_an_include_names_is_not_contradicted(editor, tmp_path):
    (tmp_path / "gpu.inc").write_text(f'.amdgcn_target "{TRIPLE}gfx942"\n')
    uri = editor.open('.include "gpu.inc"\ns_endpgm\n', (tmp_path / "k.s").as_uri())
    with pytest.raises(JsonRpcException, match=r"in gpu\.inc names gfx942"):
        await editor.command("asmlint.server.setTarget", uri, "gfx90a")


async def test_every_supported_target_can_be_picked(editor):
    assert set((await editor.status(editor.open(HAZARD))).targets) >= set(SUBTARGETS)


@pytest.mark.parametrize(
    "text",
    [
        HAZARD,
        ".if .amdgcn.gfx_generation_number\n.endif\n",
        HEADER + '.include "gone.inc"\n',
        HEADER + "v_mov_b32 v[A], 0\n.if B\n.endif\n",
        HEADER + "; asmlint: target=gfx90a\n",
        "; asmlint: target=gfx1100\nv_cmp_eq_u32 vcc, v0, v1\n",
    ],
)
async def test_no_message_asks_for_a_flag(editor, text):
    assert any(" -" in finding.message for finding in asmlint.check(text))
    assert not [one for one in await editor.diagnostics(editor.open(text)) if " -" in one.message]


async def test_an_empty_file_is_offered_a_kernel(editor):
    uri = editor.open("\n", "file:///kernels/row-sum.s")
    await choose(editor, uri, "Start a kernel for gfx1100")
    assert "\nrow_sum:\n" in editor.texts[uri]
    assert await editor.codes(uri) == []
    with pytest.raises(JsonRpcException, match="needs an empty file"):
        await editor.command("asmlint.server.newKernel", uri, "gfx942")
    uri = editor.open("", "untitled:Untitled-1")
    await editor.command("asmlint.server.newKernel", uri, "gfx942")
    assert "\nkernel:\n" in editor.texts[uri]


@pytest.mark.parametrize("command", ["expand", "report", "setTarget"])
async def test_a_command_names_a_mistake_in_the_configuration(editor, tmp_path, command):
    (tmp_path / "asmlint.toml").write_text("targt = 1\n")
    uri = editor.open(HEADER + HAZARD, (tmp_path / "k.s").as_uri())
    with pytest.raises(JsonRpcException, match=r"asmlint\.toml: `targt`"):
        await editor.command(f"asmlint.server.{command}", uri, "gfx90a")


async def test_the_command_expands_the_buffer(editor):
    uri = editor.open(HEADER + ".rept 2\ns_nop 0\n.endr\n")
    expanded = await editor.command("asmlint.server.expand", uri)
    assert expanded["text"] == HEADER + "\ts_nop 0\n" * 2
    editor.change(uri, HEADER + '.include "gone.inc"\n')
    [problem] = (await editor.command("asmlint.server.expand", uri))["problems"]
    assert "gone.inc" in problem
    with pytest.raises(JsonRpcException, match="open document"):
        await editor.command("asmlint.server.expand")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("kind", ["source", "source.fixAll", "source.fixAll.asmlint"])
async def test_fix_all_does_what_the_command_line_does(editor, kind, newline):
    text = FAULTS.replace("\n", newline)
    uri = editor.open(text)
    [action] = await editor.actions(uri, only=[kind])
    assert action.kind == "source.fixAll.asmlint"
    editor.apply(action.edit)
    assert editor.texts[uri] == asmlint.fix(text).text != text
    assert not await editor.actions(uri, only=[kind])


async def test_fix_all_is_listed_cheaply_and_worked_out_when_chosen():
    async with connect("neovim") as editor:
        uri = editor.open(FAULTS)
        action = (await editor.actions(uri))[-1]
        assert (action.kind, action.edit) == ("source.fixAll.asmlint", None)
        editor.apply((await editor.request(types.CODE_ACTION_RESOLVE, action)).edit)
        assert await editor.codes(uri) == []


async def test_a_diagnostic_links_to_its_rule(editor):
    [diagnostic] = await editor.diagnostics(editor.open(HEADER + HAZARD))
    page = Path(to_fs_path(diagnostic.code_description.href)).read_text()
    assert asmlint.RULES["hazard/trans-result"].why in page


async def test_each_kind_of_inlay_hint_has_a_switch(editor):
    uri = editor.open(
        f"{HEADER}.set A, 1\n/* 🙂 */ v_lshlrev_b32 v[A], 4, v0\n"
        "ds_read_b32 v2, v1\ns_waitcnt lgkmcnt(0)\n"
    )

    async def hints():
        await editor.status(uri)
        whole = types.Range(types.Position(0, 0), types.Position(99, 0))
        params = types.InlayHintParams(types.TextDocumentIdentifier(uri), whole)
        found = await editor.request(types.TEXT_DOCUMENT_INLAY_HINT, params)
        text = editor.texts[uri]
        return {hint.label: text[: editor.offset(uri, hint.position)][-4:] for hint in found}

    every = {"v1": "v[A]", "4-way": ", v1", "for line 4": "t(0)"}
    assert await hints() == every
    for kind, label in zip(("registers", "conflicts", "waits"), every, strict=True):
        editor.configure({"asmlint": {"inlayHints": {kind: False}}})
        assert (await hints()).keys() == every.keys() - {label}
    editor.configure({"asmlint": {"inlayHints": {"liveRegisters": True}}})
    assert "live 1v 0s" in await hints()


async def fillings(editor, uri):
    await editor.status(uri)
    return [action for action in await editor.actions(uri) if action.title.startswith("Fill")]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_filling_the_gap_comes_after_the_plain_fix(editor, newline):
    filler = "; why\ns_mov_b32 s4, 0 ; note\n"
    uri = editor.open(f"{HEADER}{HAZARD}{filler}s_endpgm".replace("\n", newline))
    await editor.status(uri)
    plain, fill, *_ = await editor.actions(uri)
    assert (plain.title, plain.is_preferred) == ("Insert `s_nop 0` before line 3", True)
    assert (fill.title, fill.is_preferred) == ("Fill the gap: move line 5 before line 3", False)
    editor.apply(fill.edit)
    filled = HEADER + HAZARD.replace("\n", f"\n{filler}", 1) + "s_endpgm"
    assert editor.texts[uri] == filled.replace("\n", newline)
    assert await editor.codes(uri) == []


async def test_a_gap_is_filled_from_both_sides_and_the_rest_is_padded(editor):
    above, below = "v_mov_b32 v8, 0\n", "v_mov_b32 v9, 0\n"
    first, second = "v_readfirstlane_b32 s4, v0\n", "v_readlane_b32 s5, v0, s4\n"
    uri = editor.open(HEADER + above + first + second + below)
    [action] = await fillings(editor, uri)
    assert action.title.endswith("move 2 instructions before line 4, and insert `s_nop 1`")
    editor.apply(action.edit)
    assert editor.texts[uri] == f"{HEADER}{first}{below}{above}s_nop 1\n{second}"
    assert await editor.codes(uri) == []


@pytest.mark.parametrize(
    "rest",
    [
        "v_mov_b32 v7, v6\n",
        "here:\ns_mov_b32 s4, 0\n",
        "s_waitcnt vmcnt(0)\ns_mov_b32 s4, 0\n",
        "s_barrier\ns_mov_b32 s4, 0\n",
        "s_mov_b32 s4, 0\nhere:\nv_mov_b32_dpp v7, v6 row_shr:1 ; asmlint: ignore=hazard\n",
    ],
)
async def test_no_filling_is_offered_that_would_do_harm(editor, rest):
    assert await fillings(editor, editor.open(HEADER + HAZARD + rest)) == []


async def test_in_a_long_file_the_filling_is_linted_when_it_is_chosen():
    text = HEADER + HAZARD + "s_mov_b32 s4, 0\n" * 400
    async with connect("neovim") as editor:
        uri = editor.open(text)
        [action] = await fillings(editor, uri)
        assert action.edit is None
        editor.apply((await editor.request(types.CODE_ACTION_RESOLVE, action)).edit)
        assert sorted(editor.texts[uri].splitlines()) == sorted(text.splitlines())
        assert await editor.codes(uri) == []
        with pytest.raises(JsonRpcException, match="has changed"):
            await editor.request(types.CODE_ACTION_RESOLVE, action)


async def test_a_padding_that_is_one_constant_is_a_quick_fix(editor):
    text = f"{HEADER}PITCH = 128\nv_mul_u32_u24 v1, PITCH, v0\nds_read_b32 v2, v1\n"
    uri = editor.open(text)
    await choose(editor, uri, "pad each row of 128 bytes to 132")
    assert editor.texts[uri] == text.replace("= 128", "= 132")
    assert await editor.codes(uri) == []
