"""The language server as an editor meets it, over standard input and output."""

import asyncio
import contextlib
import itertools
import json
import re
import subprocess
import sys

import pytest
import pytest_asyncio
import pytest_lsp
from lsprotocol import types
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

import asmlint

pytestmark = pytest.mark.asyncio(loop_scope="module")

SERVER = [sys.executable, "-m", "asmlint", "server"]
# A server whose linter, on a word in the text, prints, fails, or holds until a file appears.
RIGGED_SERVER = [
    sys.executable,
    "-c",
    """
import pathlib, sys, time
import asmlint, asmlint.cli

def check(self, text, path, real=asmlint.Linter.check):
    print("a stray line")
    if "; fail" in text:
        raise KeyError("rigged")
    if "; hold" in text:
        pathlib.Path(path + ".held").touch()
        while not pathlib.Path(path + ".released").exists():
            time.sleep(0.01)
    return real(self, text, path)

asmlint.Linter.check = check
sys.exit(asmlint.cli.main(["server"]))
""",
]
PATIENCE = 60  # seconds before a silent server fails a test
HEADER = "; asmlint: target=gfx942 workgroup-size=128\n"
BARE_HAZARD = "v_readfirstlane_b32 s4, v0\nv_readlane_b32 s5, v0, s4\n"
HAZARD = HEADER + BARE_HAZARD
CLEAN = HEADER + "s_endpgm\n"
MISSING_WAIT = HEADER + "global_load_dword v1, v0, s[0:1]\nv_add_u32 v2, v1, v1\n"
BARE_RACE = """\
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 0x100, v1
ds_write_b32 v1, v0
ds_read_b32 v3, v2
s_waitcnt lgkmcnt(0)
global_store_dword v1, v3, s[0:1]
"""
RACE = HEADER + BARE_RACE
# Waves that load a zero skip both accesses, and would skip a barrier between them.
RACE_UNDER_A_BRANCH = (
    HEADER
    + "global_load_dword v4, v0, s[0:1]\ns_waitcnt vmcnt(0)\nv_cmp_ne_u32 vcc, 0, v4\n"
    + f"s_cbranch_vccz done\n{BARE_RACE}done:\ns_endpgm\n"
)
PEDANTIC = HEADER + "v_mov_b32 v0, 0\nds_read_b32 v1, v0\nds_read_b32 v1, v0 offset:256\n"
EVERYWHERE = types.Range(types.Position(0, 0), types.Position(1000, 0))
CODE_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
NUMBERS = itertools.count()


class Editor:
    """A client that keeps its buffers, and every publication in order."""

    def __init__(self):
        self.client = pytest_lsp.LanguageClient()
        self.published = []
        self.texts, self.versions = {}, {}
        self._news = asyncio.Event()

        def record(params):
            self.published.append(params)
            self._news.set()

        features = {**DEFAULT_CLIENT_FEATURES, types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: record}
        register_lsp_features(self.client, features)

    def open(self, text, uri=None):
        uri = uri or f"file:///kernels/a%20kernel{next(NUMBERS)}.s"
        self.texts[uri], self.versions[uri] = text, 1
        item = types.TextDocumentItem(uri, "asm", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return uri

    def change(self, uri, text):
        self.texts[uri] = text
        self.versions[uri] += 1
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(uri=uri, version=self.versions[uri]),
                [types.TextDocumentContentChangeWholeDocument(text)],
            )
        )

    def close(self, uri):
        self.versions[uri] = None
        params = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
        self.client.text_document_did_close(params)

    def configure(self, settings):
        self.published.clear()
        params = types.DidChangeConfigurationParams(settings)
        self.client.workspace_did_change_configuration(params)

    async def diagnostics(self, uri):
        """Wait for what is published about the present version."""
        while True:
            for params in self.published:
                if (params.uri, params.version) == (uri, self.versions[uri]):
                    return list(params.diagnostics)
            self._news.clear()
            await asyncio.wait_for(self._news.wait(), PATIENCE)

    async def codes(self, uri):
        return [diagnostic.code for diagnostic in await self.diagnostics(uri)]

    def actions(self, uri, selection=EVERYWHERE, only=None):
        """Ask for code actions at once. The answer can be awaited later."""
        params = types.CodeActionParams(
            types.TextDocumentIdentifier(uri), selection, types.CodeActionContext([], only)
        )
        sent = self.client.protocol.send_request(types.TEXT_DOCUMENT_CODE_ACTION, params)
        return asyncio.wait_for(asyncio.wrap_future(sent), PATIENCE)

    def offset(self, uri, position):
        lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|\Z)", self.texts[uri])
        codec, width = CODE_UNITS[self.encoding]
        before = lines[position.line].encode(codec)[: position.character * width].decode(codec)
        return len("".join(lines[: position.line]) + before)

    def text_at(self, uri, where):
        return self.texts[uri][self.offset(uri, where.start) : self.offset(uri, where.end)]

    def apply(self, uri, action):
        if action.edit.document_changes:
            [change] = action.edit.document_changes
            assert change.text_document.uri == uri
            assert change.text_document.version == self.versions[uri]
            edits = change.edits
        else:
            edits = action.edit.changes[uri]
        text = self.texts[uri]
        for edit in reversed(edits):
            start, end = self.offset(uri, edit.range.start), self.offset(uri, edit.range.end)
            text = text[:start] + edit.new_text + text[end:]
        self.change(uri, text)


@contextlib.asynccontextmanager
async def connect(profile="visual-studio-code", command=SERVER, settings=None, encoding=None):
    editor = Editor()
    capabilities = pytest_lsp.client_capabilities(profile)
    if encoding:
        capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
    await editor.client.start_io(*command)
    try:
        params = types.InitializeParams(capabilities, initialization_options=settings)
        result = await asyncio.wait_for(editor.client.initialize_session(params), PATIENCE)
        editor.encoding = result.capabilities.position_encoding
        yield editor
    finally:
        await asyncio.wait_for(editor.client.shutdown_session(), PATIENCE)
        await editor.client.stop()


@pytest_asyncio.fixture(
    scope="module", loop_scope="module", params=["visual-studio-code", "neovim"]
)
async def session(request):
    async with connect(request.param) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(session):
    yield session
    for uri, version in list(session.versions.items()):
        if version:
            session.close(uri)
    session.configure({"asmlint": {}})
    session.client.messages.clear()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def rigged():
    async with connect(command=RIGGED_SERVER) as editor:
        yield editor


@contextlib.asynccontextmanager
async def held(editor, path):
    """Open a faulty document, and keep its lint running until the block ends."""
    uri = editor.open(HAZARD + "; hold\n", path.as_uri())

    async def begun():
        while not path.with_suffix(".s.held").exists():
            await asyncio.sleep(0.01)

    try:
        await asyncio.wait_for(begun(), PATIENCE)
        yield uri
        assert not await editor.actions("file:///never-opened.s")  # all before it has been read
    finally:
        path.with_suffix(".s.released").touch()


async def test_a_diagnostic_says_what_the_finding_says(editor):
    uri = editor.open(HAZARD)
    [diagnostic], [finding] = await editor.diagnostics(uri), asmlint.check(HAZARD)
    assert (diagnostic.code, diagnostic.message) == ("hazard/lane-access", finding.message)
    assert (diagnostic.source, diagnostic.severity) == ("asmlint", types.DiagnosticSeverity.Error)
    assert diagnostic.range == types.Range(types.Position(2, 23), types.Position(2, 25))
    [related] = diagnostic.related_information
    assert (related.location.uri, related.message) == (uri, finding.related[0].message)
    assert related.location.range == types.Range(types.Position(1, 20), types.Position(1, 22))


@pytest.mark.parametrize(("shift", "severity"), [(3, "Information"), (7, "Warning")])
async def test_hints_and_warnings_are_both_listed(editor, shift, severity):
    uri = editor.open(f"{HEADER}v_lshlrev_b32 v1, {shift}, v0\nds_read_b32 v2, v1\n")
    [diagnostic] = await editor.diagnostics(uri)
    assert diagnostic.code == "lds/bank-conflict"
    assert diagnostic.severity == types.DiagnosticSeverity[severity]
    assert not await editor.actions(uri)


async def test_diagnostics_follow_edits_and_go_on_close(editor):
    uri = editor.open(CLEAN)
    assert await editor.codes(uri) == []
    editor.change(uri, HEADER + "v_mov_b32 v[1:")
    assert await editor.codes(uri) == ["syntax/invalid-line"]
    editor.change(uri, HAZARD)
    assert await editor.codes(uri) == ["hazard/lane-access"]
    editor.close(uri)
    assert await editor.codes(uri) == []
    assert not await editor.actions(uri)


async def test_documents_are_independent_and_need_no_file(editor):
    first, second = editor.open(HAZARD, "untitled:Untitled-1"), editor.open(MISSING_WAIT)
    [diagnostic] = await editor.diagnostics(first)
    assert diagnostic.related_information[0].location.uri == first
    assert await editor.codes(second) == ["waitcnt/read-before-wait"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "cure"),
    [(HAZARD, "s_nop"), (MISSING_WAIT, "s_waitcnt"), (RACE, "s_barrier")],
    ids=["nop", "wait", "barrier"],
)
async def test_a_quick_fix_cures_its_finding(editor, text, cure, newline):
    text = text.replace("\n", newline)
    uri = editor.open(text)
    [diagnostic] = await editor.diagnostics(uri)
    [action] = await editor.actions(uri, diagnostic.range)
    assert (action.kind, action.is_preferred) == (types.CodeActionKind.QuickFix, True)
    assert cure in action.title
    assert list(action.diagnostics) == [diagnostic]
    editor.apply(uri, action)
    assert editor.texts[uri] == asmlint.fix(text).text
    assert await editor.codes(uri) == []


async def test_an_unsafe_fix_says_so_and_is_not_preferred(editor):
    uri = editor.open(RACE_UNDER_A_BRANCH)
    [action] = await editor.actions(uri)
    assert action.title.startswith("Unsafe: insert")
    assert not action.is_preferred
    editor.apply(uri, action)
    assert await editor.codes(uri) == []


async def test_only_the_fixes_asked_for_are_offered(editor):
    uri = editor.open(MISSING_WAIT + BARE_HAZARD)

    async def offered(line, only=None):
        cursor = types.Range(types.Position(line, 0), types.Position(line, 0))
        return [action.diagnostics[0].code for action in await editor.actions(uri, cursor, only)]

    assert await offered(2) == ["waitcnt/read-before-wait"]
    assert await offered(3) == []
    assert await offered(4, ["quickfix"]) == ["hazard/lane-access"]
    assert await offered(4, ["refactor"]) == []


async def test_a_fix_asked_for_right_after_an_edit_fits_the_new_text(editor):
    uri = editor.open(HAZARD)
    await editor.diagnostics(uri)
    editor.change(uri, "\n\n\n" + HAZARD)
    [action] = await editor.actions(uri)
    editor.apply(uri, action)
    assert editor.texts[uri] == "\n\n\n" + asmlint.fix(HAZARD).text


async def assert_columns_fit(editor):
    text = (
        "\ufeff/* 🙂é */ v_readfirstlane_b32 s4, v0 ; \f \u2028 \x85\r\n"
        "/* 🙂é */ s_nop 0\r\n/* 🙂🙂 */ v_readlane_b32 s5, v0, s4\r\n" + HEADER
    )
    uri = editor.open(text)
    [diagnostic] = await editor.diagnostics(uri)
    assert editor.text_at(uri, diagnostic.range) == "s4"
    assert editor.text_at(uri, diagnostic.related_information[0].location.range) == "s4"
    [action] = await editor.actions(uri)
    editor.apply(uri, action)
    assert editor.texts[uri] == text.replace("s_nop 0", "s_nop 3")


async def test_columns_fit_after_an_emoji_a_bom_and_a_form_feed(editor):
    await assert_columns_fit(editor)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-32"])
async def test_columns_fit_in_the_encoding_that_the_editor_asks_for(encoding):
    async with connect(encoding=encoding) as editor:
        assert editor.encoding == encoding
        await assert_columns_fit(editor)


@pytest.mark.parametrize(
    ("text", "settings", "before", "after"),
    [
        (BARE_HAZARD, {"target": "gfx942"}, ["coverage/no-target"], ["hazard/lane-access"]),
        (
            "; asmlint: target=gfx942\n" + BARE_RACE,
            {"workgroupSize": [128, 1]},
            ["coverage/workgroup-size"],
            ["barrier/write-then-read"],
        ),
        (HAZARD, {"ignore": ["hazard"]}, ["hazard/lane-access"], []),
        (HAZARD, {"select": "waitcnt,lds"}, ["hazard/lane-access"], []),
        (PEDANTIC, {"pedantic": True}, [], ["waitcnt/pedantic"]),
        (
            HAZARD.replace("s4", "s[N]"),
            {"defines": {"N": 4}},
            ["syntax/undefined-symbol"],
            ["hazard/lane-access"],
        ),
    ],
    ids=["target", "workgroupSize", "ignore", "select", "pedantic", "defines"],
)
async def test_a_changed_setting_applies_to_open_documents(editor, text, settings, before, after):
    uri = editor.open(text)
    assert await editor.codes(uri) == before
    editor.configure({"asmlint": settings})
    assert await editor.codes(uri) == after


async def test_the_file_wins_over_the_editor(editor):
    editor.configure({"asmlint": {"target": "gfx803", "workgroupSize": 64}})
    assert await editor.codes(editor.open(RACE)) == ["barrier/write-then-read"]


async def test_blank_settings_are_as_good_as_none(editor):
    editor.configure({"asmlint": {"target": "", "workgroupSize": None, "select": []}})
    assert await editor.codes(editor.open(HAZARD)) == ["hazard/lane-access"]
    assert not editor.client.messages


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("target", "gfx9000", "unknown target 'gfx9000'"),
        ("target", 942, "must be a string"),
        ("workgroupSize", 4096, "invalid workgroup size '4096'"),
        ("workgroupSize", True, "not true"),
        ("select", ["hazrd"], "'hazrd'"),
        ("select", [1], "must be a list of codes"),
        ("pedantic", "false", "must be true or false"),
        ("workgroup_size", 64, "no such setting"),
    ],
)
async def test_an_invalid_setting_is_named_once_and_the_rest_apply(editor, name, value, cause):
    for _ in range(2):
        editor.configure({"asmlint": {name: value, "ignore": ["waitcnt"]}})
    assert await editor.codes(editor.open(MISSING_WAIT + BARE_HAZARD)) == ["hazard/lane-access"]
    [shown] = editor.client.messages
    assert f"`{name}`" in shown.message
    assert cause in shown.message


async def test_settings_that_are_no_object_are_refused(editor):
    editor.configure({"asmlint": "gfx942"})
    assert await editor.codes(editor.open(BARE_HAZARD)) == ["coverage/no-target"]
    [shown] = editor.client.messages
    assert "must be an object" in shown.message


@pytest.mark.parametrize("nested", [False, True])
async def test_initial_settings_last_until_they_are_overridden(nested):
    settings = {"target": "gfx942", "select": ["nothing"]}
    async with connect("neovim", settings={"asmlint": settings} if nested else settings) as editor:
        for change in (None, {"other": 1}, {"asmlint": {"pedantic": False}}):
            editor.configure(change)
            assert await editor.codes(editor.open(BARE_HAZARD)) == ["hazard/lane-access"]
        editor.configure({"asmlint": {"target": None}})
        assert await editor.codes(editor.open(BARE_HAZARD)) == ["coverage/no-target"]
        [shown] = editor.client.messages
        assert "'nothing'" in shown.message


async def test_an_internal_failure_shows_and_the_server_goes_on(rigged):
    uri = rigged.open(CLEAN + "; fail\n")
    [diagnostic] = await rigged.diagnostics(uri)
    assert (diagnostic.code, diagnostic.severity) == (
        "internal-error",
        types.DiagnosticSeverity.Error,
    )
    assert "KeyError('rigged')" in diagnostic.message
    rigged.change(uri, HAZARD)
    assert await rigged.codes(uri) == ["hazard/lane-access"]


async def test_edits_during_a_lint_drop_it_and_its_fixes(rigged, tmp_path):
    async with held(rigged, tmp_path / "k.s") as uri:
        stale = rigged.actions(uri)
        for text in (RACE, CLEAN, MISSING_WAIT):
            rigged.change(uri, text)
        assert not await stale
    assert await rigged.codes(uri) == ["waitcnt/read-before-wait"]
    assert [params.version for params in rigged.published if params.uri == uri] == [4]


async def test_closing_during_a_lint_leaves_nothing_behind(rigged, tmp_path):
    async with held(rigged, tmp_path / "k.s") as uri:
        rigged.close(uri)
    await rigged.diagnostics(rigged.open(CLEAN))
    assert [len(params.diagnostics) for params in rigged.published if params.uri == uri] == [0]


@pytest.mark.parametrize("shutdown", [True, False])
async def test_only_messages_reach_stdout_and_the_status_tells_of_a_shutdown(shutdown):
    document = {"uri": "file:///k.s", "languageId": "asm", "version": 1, "text": HAZARD}
    pipe = subprocess.PIPE
    server = await asyncio.create_subprocess_exec(
        *RIGGED_SERVER, stdin=pipe, stdout=pipe, stderr=pipe
    )

    def send(method, params=None, **fields):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields})
        server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())

    async def receive():
        header = await asyncio.wait_for(server.stdout.readuntil(b"\r\n\r\n"), PATIENCE)
        length = re.match(rb"Content-Length: (\d+)\r\n", header)
        assert length, header
        return json.loads(await server.stdout.readexactly(int(length[1])))

    try:
        send("initialize", {"processId": None, "rootUri": None, "capabilities": {}}, id=1)
        assert (await receive())["result"]["serverInfo"]["name"] == "asmlint"
        send("textDocument/didOpen", {"textDocument": document})
        assert (await receive())["params"]["version"] == 1
        if shutdown:
            send("shutdown", id=2)
            assert (await receive())["id"] == 2
        send("exit")
    finally:
        server.stdin.close()
        rest, log = await asyncio.wait_for(server.communicate(), PATIENCE)
    assert (rest, server.returncode) == (b"", 0 if shutdown else 1)
    assert b"a stray line" in log
