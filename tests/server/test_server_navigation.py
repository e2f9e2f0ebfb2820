"""Navigation and completion, through the protocol."""

import pytest
from lsp import connect
from lsprotocol import types
from pygls.exceptions import JsonRpcException

pytestmark = pytest.mark.asyncio(loop_scope="module")

TEXT = """\
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.macro wait$ n
  s_nop \\n
.endm
.globl k
k:
  v_mov_b32 v1, 0
loop:
  v_mov_b32 v2, v1
  s_waitcnt vmcnt(0)
  wait$ 1
"""


def place(uri, line, character):
    return {
        "text_document": types.TextDocumentIdentifier(uri),
        "position": types.Position(line, character),
    }


@pytest.mark.parametrize(("encoding", "emoji"), [("utf-8", 4), ("utf-16", 2)])
async def test_rename_across_files_keeps_every_other_character(tmp_path, encoding, emoji):
    header = "\ufeff/* 😀 */ size = 4 ; size\r\n"
    text = '\ufeff.include "é 😀.inc"\r\n/* 😀 */ s_nop size\r\n'
    async with connect("neovim", encoding=encoding, folder=tmp_path) as editor:
        included = editor.open(header, (tmp_path / "é 😀.inc").as_uri())
        uri = editor.open(text, (tmp_path / "k.s").as_uri())
        here = place(uri, 1, len("/*  */ s_nop ") + emoji)

        (link,) = await editor.request(
            types.TEXT_DOCUMENT_DOCUMENT_LINK, types.DocumentLinkParams(here["text_document"])
        )
        assert (link.target, editor.text_at(uri, link.range)) == (included, "é 😀.inc")

        (found,) = await editor.request(
            types.TEXT_DOCUMENT_DEFINITION, types.DefinitionParams(**here)
        )
        assert (found.uri, editor.text_at(included, found.range)) == (included, "size")

        params = types.ReferenceParams(context=types.ReferenceContext(False), **here)
        (use,) = await editor.request(types.TEXT_DOCUMENT_REFERENCES, params)
        prepared = await editor.request(
            types.TEXT_DOCUMENT_PREPARE_RENAME, types.PrepareRenameParams(**here)
        )
        assert (prepared.range, prepared.placeholder) == (use.range, "size")

        params = types.RenameParams(new_name="n", **here)
        editor.apply(await editor.request(types.TEXT_DOCUMENT_RENAME, params))
        assert editor.texts[uri] == text.replace("size", "n")
        assert editor.texts[included] == header.replace("size", "n", 1)


async def test_a_refusal_reaches_the_user(editor):
    params = types.RenameParams(new_name="k", **place(editor.open(TEXT), 7, 1))
    with pytest.raises(JsonRpcException, match="`k` is already defined"):
        await editor.request(types.TEXT_DOCUMENT_RENAME, params)


async def test_highlights_have_kinds(editor):
    params = types.DocumentHighlightParams(**place(editor.open(TEXT), 6, 13))
    found = await editor.request(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, params)
    assert [(one.range.start.line, one.kind) for one in found] == [
        (6, types.DocumentHighlightKind.Write),
        (8, types.DocumentHighlightKind.Read),
    ]


async def test_outline_and_folds(editor):
    document = types.TextDocumentIdentifier(editor.open(TEXT))
    _, kernel = await editor.request(
        types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolParams(document)
    )
    assert (kernel.name, [child.name for child in kernel.children]) == ("k", ["loop"])
    folds = await editor.request(
        types.TEXT_DOCUMENT_FOLDING_RANGE, types.FoldingRangeParams(document)
    )
    assert [(fold.start_line, fold.end_line) for fold in folds] == [(1, 2), (5, 10), (7, 10)]


async def test_a_client_without_hierarchy_gets_a_flat_outline(monkeypatch):
    monkeypatch.setattr("pytest_lsp.client_capabilities", lambda _: types.ClientCapabilities())
    async with connect() as editor:
        params = types.DocumentSymbolParams(types.TextDocumentIdentifier(editor.open(TEXT)))
        found = await editor.request(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, params)
    assert [(one.name, one.container_name) for one in found] == [
        ("wait$", None),
        ("k", None),
        ("loop", "k"),
    ]


async def test_completion(editor):
    uri = editor.open(TEXT)

    async def item(label, line, character):
        params = types.CompletionParams(**place(uri, line, character))
        found = await editor.request(types.TEXT_DOCUMENT_COMPLETION, params)
        return next(one for one in found.items if one.label == label)

    macro, counter = await item("wait$", 10, 4), await item("vmcnt", 9, 14)
    assert editor.text_at(uri, macro.text_edit.range) == "wa"
    assert (macro.text_edit.new_text, macro.insert_text_format) == ("wait$", None)
    is_snippet = counter.insert_text_format == types.InsertTextFormat.Snippet
    assert counter.text_edit.new_text == ("vmcnt($1)" if is_snippet else "vmcnt(")


async def test_the_editor_asks_again_until_a_register_is_whole(editor):
    uri = editor.open("; asmlint: target=gfx942\n.set v_acc0, 16\nv_mov_b32 v9, v0\n")

    async def completions(character):
        params = types.CompletionParams(**place(uri, 2, character))
        return await editor.request(types.TEXT_DOCUMENT_COMPLETION, params)

    begun, whole = await completions(15), await completions(16)
    assert begun.is_incomplete
    assert "v_acc0" in [item.label for item in begun.items]
    assert not whole.items


async def test_signature_help(editor):
    params = types.SignatureHelpParams(**place(editor.open(TEXT), 8, 16))
    found = await editor.request(types.TEXT_DOCUMENT_SIGNATURE_HELP, params)
    signature = found.signatures[found.active_signature]
    start, end = signature.parameters[found.active_parameter].label
    assert (signature.label, signature.label[start:end]) == ("v_mov_b32 vdst, src0", "src0")
