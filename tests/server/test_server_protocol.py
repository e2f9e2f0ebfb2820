"""What LSP 3.17 asks of a server, tried with bare messages and with clients that declare little."""

import json
import re
import subprocess

import pytest
from lsp import EVERYWHERE, PATIENCE, SERVER, connect
from lsprotocol import types
from pygls.exceptions import JsonRpcException

import asmlint
from asmlint.output.markdown import as_plain_text, block, code, escaped

HAZARD = "; asmlint: target=gfx942\nv_rcp_f32 v5, v0\nv_mov_b32 v6, v5\n"
START = {"processId": None, "rootUri": None, "capabilities": {}}
PLACE = {"textDocument": {"uri": "file:///k.s"}, "position": {"line": 0, "character": 0}}
OPENED = {"textDocument": {"uri": "file:///k.s", "languageId": "", "version": 1, "text": HAZARD}}
HOVER = "textDocument/hover"


def message(method, params=None, **fields):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields})


def test_every_request_that_cannot_be_served_gets_its_error_code():
    bodies = [
        message(HOVER, PLACE, id="early"),
        message("textDocument/didOpen", OPENED),
        message("initialize", {}, id="no capabilities"),
        message("initialize", START | {"initializationOptions": {"defines": {"jsonrpc": 1}}}, id=1),
        message("initialize", START, id="again"),
        message(HOVER, id="no parameters"),
        message(HOVER, PLACE | {"position": {"line": "x"}}, id="bad position"),
        message("textDocument/didOpen", {}),
        message("textDocument/moniker", {}, id="unknown"),
        '{"jsonrpc": "2.0", "id": "no method"}',
        "{",
        message("shutdown", id=2),
        message(HOVER, PLACE, id="late"),
        message("exit"),
    ]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode()
    server = subprocess.run(SERVER, input=sent, capture_output=True, timeout=PATIENCE, check=True)
    replies = map(json.loads, re.split(rb"(?s)Content-Length: .*?\r\n\r\n", server.stdout)[1:])
    assert [(one["id"], one.get("error", {}).get("code")) for one in replies] == [
        ("early", -32002),
        ("no capabilities", -32602),
        (1, None),
        ("again", -32600),
        ("no parameters", -32602),
        ("bad position", -32602),
        ("unknown", -32601),
        ("no method", -32600),
        (None, -32700),
        (2, None),
        ("late", -32600),
    ]


@pytest.mark.asyncio(loop_scope="module")
@pytest.mark.parametrize(
    ("name", "arguments"), [("setTarget", []), ("freeRegisters", [1, "x"]), ("nothing", [])]
)
async def test_a_command_with_wrong_arguments_has_invalid_parameters(editor, name, arguments):
    with pytest.raises(JsonRpcException) as refusal:
        await editor.command(f"asmlint.server.{name}", editor.open(HAZARD), *arguments)
    assert refusal.value.code == types.ErrorCodes.InvalidParams


async def test_a_client_that_declares_nothing_is_sent_nothing_new():
    async with connect(types.ClientCapabilities()) as editor:
        uri = editor.open(HAZARD)
        params = types.HoverParams(types.TextDocumentIdentifier(uri), types.Position(1, 0))
        contents = (await editor.request(HOVER, params)).contents
        assert contents.kind == "plaintext"
        assert "v_rcp_f32" in contents.value and not re.search(r"`|\*\*|---", contents.value)
        assert not await editor.actions(uri)
        edit = await editor.command("asmlint.server.setTarget", uri, "gfx90a")
        assert (edit["changes"][uri][0]["newText"], editor.texts[uri]) == ("gfx90a", HAZARD)


async def test_a_client_without_literals_gets_commands_that_never_go_stale():
    workspace = types.WorkspaceClientCapabilities(apply_edit=True)
    async with connect(types.ClientCapabilities(workspace)) as editor:
        uri = editor.open(HAZARD)
        fix, *others = await editor.actions(uri, EVERYWHERE)
        assert {type(one) for one in (fix, *others)} == {types.Command}
        await editor.command(fix.command, *fix.arguments)
        assert editor.texts[uri] == asmlint.fix(HAZARD).text
        with pytest.raises(JsonRpcException, match="has changed"):
            await editor.command(fix.command, *fix.arguments)


def test_plain_text_keeps_what_the_user_wrote():
    odd = "a_*b* `c` | **d**"
    table = "| x | y |\n|---|--:|\n| `1` | 2 |"
    text = "\n\n".join((f"**Is** {escaped(odd)}", "---", code(odd), block(f"```\n{odd}"), table))
    assert as_plain_text(text) == f"Is {odd}\n\n{odd}\n\n```\n{odd}\n\nx  y\n1  2"
