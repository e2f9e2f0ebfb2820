"""The language server as an editor meets it, over standard input and output."""

import asyncio
import contextlib
import json
import re
import subprocess
import sys

import pytest
import pytest_asyncio
from lsp import PATIENCE, connect
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from snippets import looped

import asmlint

pytestmark = pytest.mark.asyncio(loop_scope="module")

# A server whose linter, on a word in the text, prints, fails, or holds until a file appears.
RIGGED_SERVER = [
    sys.executable,
    "-c",
    """
import pathlib, sys, time
import asmlint.cli
from asmlint.lint.session import LintSession
from asmlint.rules.context import Context
from asmlint.server import explaining
from asmlint.syntax.cancellation import checkpoint

def advance(self, real=LintSession.advance):
    print("a stray line")
    text, path = self.unit.source.text, self.unit.source.path
    first = "hazard/dpp-source" in self.pending
    last = "waitcnt/read-before-wait" not in self.pending
    if "; fail" in text:
        raise KeyError("rigged")
    if "; hold" in text and first or "; slow" in text and last:
        pathlib.Path(path + ".held").touch()
        while not pathlib.Path(path + ".released").exists():
            checkpoint()
            time.sleep(0.01)
    real(self)

def violations(self, real=Context.violations.func):
    source = self.code.unit.source
    while "; stuck" in source.text and not pathlib.Path(source.path + ".released").exists():
        pathlib.Path(source.path + ".held").touch()
        time.sleep(0.01)
    return real(self)

Context.violations.func = violations

def hover(view, line, column, real=explaining.hover):
    while "endless" in view.source.text:
        checkpoint()
        time.sleep(0.01)
    return real(view, line, column) if line > 1 else 1 / 0

LintSession.advance, explaining.hover = advance, hover
sys.exit(asmlint.cli.main(["server"]))
""",
]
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


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def rigged():
    async with connect(command=RIGGED_SERVER) as editor:
        yield editor


@contextlib.asynccontextmanager
async def held(editor, path, text=HAZARD + "; hold\n"):
    """Open or change a document, and keep its lint running until the block ends."""
    uri = path.as_uri()
    editor.change(uri, text) if editor.versions.get(uri) else editor.open(text, uri)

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
    uri = editor.open(f"{HEADER}v_lshlrev_b32 v1, {shift}, v0\n{looped('ds_read_b32 v2, v1')}")
    [diagnostic] = await editor.diagnostics(uri)
    assert diagnostic.code == "lds/bank-conflict"
    assert diagnostic.severity == types.DiagnosticSeverity[severity]
    assert not await editor.fixes(uri)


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
    [action] = await editor.fixes(uri, diagnostic.range)
    assert (action.kind, action.is_preferred) == (types.CodeActionKind.QuickFix, True)
    assert cure in action.title
    assert list(action.diagnostics) == [diagnostic]
    editor.apply(action.edit)
    assert editor.texts[uri] == asmlint.fix(text).text
    assert await editor.codes(uri) == []


async def test_an_unsafe_fix_says_so_and_is_not_preferred(editor):
    uri = editor.open(RACE_UNDER_A_BRANCH)
    [action] = await editor.fixes(uri)
    assert action.title.startswith("Unsafe: insert")
    assert not action.is_preferred
    editor.apply(action.edit)
    assert await editor.codes(uri) == ["kernel/divergent-barrier"]


async def test_only_the_fixes_asked_for_are_offered(editor):
    uri = editor.open(MISSING_WAIT + BARE_HAZARD)

    async def offered(line, only=("quickfix",)):
        cursor = types.Range(types.Position(line, 0), types.Position(line, 0))
        return [action.diagnostics[0].code for action in await editor.fixes(uri, cursor, only)]

    assert await offered(2) == ["waitcnt/read-before-wait"]
    assert await offered(3) == []
    assert await offered(4, ["quickfix"]) == ["hazard/lane-access"]
    assert await offered(4, ["refactor"]) == []


async def test_a_fix_asked_for_right_after_an_edit_fits_the_new_text(editor):
    uri = editor.open(HAZARD)
    await editor.diagnostics(uri)
    editor.change(uri, "\n\n\n" + HAZARD)
    [action] = await editor.fixes(uri)
    editor.apply(action.edit)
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
    [action] = await editor.fixes(uri)
    editor.apply(action.edit)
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
            {"workgroupSize": [64, 1]},
            ["barrier/write-then-read"],
            [],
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
        with pytest.raises(JsonRpcException) as overtaken:
            await stale
        assert overtaken.value.code == types.LSPErrorCodes.ContentModified
    assert await rigged.codes(uri) == ["waitcnt/read-before-wait"]
    assert [params.version for params in rigged.published if params.uri == uri] == [4]


async def test_closing_during_a_lint_leaves_nothing_behind(rigged, tmp_path):
    async with held(rigged, tmp_path / "k.s") as uri:
        rigged.close(uri)
    await rigged.diagnostics(rigged.open(CLEAN))
    assert [len(params.diagnostics) for params in rigged.published if params.uri == uri] == [0]


def lines_by_code(diagnostics):
    return {diagnostic.code: diagnostic.range.start.line for diagnostic in diagnostics}


def hover_at(editor, uri, line, column):
    params = types.HoverParams(types.TextDocumentIdentifier(uri), types.Position(line, column))
    return editor.request(types.TEXT_DOCUMENT_HOVER, params)


async def test_hazards_come_first_and_lds_findings_keep_their_shifted_places(rigged, tmp_path):
    path = tmp_path / "k.s"
    uri = rigged.open(RACE, path.as_uri())
    assert lines_by_code(await rigged.diagnostics(uri)) == {"barrier/write-then-read": 4}
    cured = BARE_RACE.replace("ds_read", "s_waitcnt lgkmcnt(0)\ns_barrier\nds_read")
    async with held(rigged, path, f"{HAZARD}{cured}; slow\n"):
        early = await rigged.until(
            lambda: [p for p in rigged.published if (p.uri, p.version) == (uri, 2)]
        )
        expected = {"hazard/lane-access": 2, "barrier/write-then-read": 8}
        assert lines_by_code(early[0].diagnostics) == expected
        assert (await rigged.until(lambda: rigged.statuses[-1].version == 2)) is True
        assert rigged.statuses[-1].checking
        # Neither a hover nor the hazard's fix waits for the LDS analysis.
        assert "v_readlane_b32" in (await hover_at(rigged, uri, 2, 0)).contents.value
        [fix] = await rigged.fixes(uri, early[0].diagnostics[0].range)
        assert "s_nop" in fix.title
    assert await rigged.codes(uri) == ["hazard/lane-access"]


async def test_an_edit_stops_work_that_would_never_end(rigged, tmp_path):
    async with held(rigged, tmp_path / "k.s", RACE + "; slow\n") as uri:
        rigged.change(uri, MISSING_WAIT)
        assert await rigged.codes(uri) == ["waitcnt/read-before-wait"]


@pytest.mark.parametrize("word", ["hold", "slow", "stuck"])
@pytest.mark.parametrize("closed", [False, True])
async def test_a_slow_file_holds_up_no_other(rigged, tmp_path, word, closed):
    """The stuck one passes no checkpoint, and is within a cached property."""
    async with held(rigged, tmp_path / "k.s", f"{RACE}; {word}\n") as uri:
        if closed:
            rigged.close(uri)
        assert await rigged.codes(rigged.open(RACE)) == ["barrier/write-then-read"]


async def test_closing_a_file_ends_the_requests_about_it(rigged, tmp_path):
    uri = rigged.open(f"{HEADER}.set endless, 1\n", (tmp_path / "k.s").as_uri())
    await rigged.status(uri)
    asked = [hover_at(rigged, uri, 1, 6) for _ in range(4)]
    assert "v_readlane" in (await hover_at(rigged, rigged.open(HAZARD), 2, 0)).contents.value
    rigged.close(uri)
    answers = await asyncio.gather(*asked, return_exceptions=True)
    assert {answer.code for answer in answers} == {types.LSPErrorCodes.ContentModified}


async def test_a_failure_costs_one_request(rigged):
    uri = rigged.open(HAZARD)
    with pytest.raises(JsonRpcException, match="ZeroDivisionError"):
        await hover_at(rigged, uri, 0, 0)
    assert "v_readfirstlane_b32" in (await hover_at(rigged, uri, 1, 0)).contents.value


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
        assert (await receive())["method"] == "asmlint/status"
        if shutdown:
            send("shutdown", id=2)
            assert (await receive())["id"] == 2
        send("exit")
    finally:
        server.stdin.close()
        rest, log = await asyncio.wait_for(server.communicate(), PATIENCE)
    assert (rest, server.returncode) == (b"", 0 if shutdown else 1)
    assert b"a stray line" in log
