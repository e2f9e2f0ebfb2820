"""A client that talks to the language server as an editor does."""

import asyncio
import contextlib
import itertools
import re
import sys

import pytest_lsp
from lsprotocol import types
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

SERVER = [sys.executable, "-m", "asmlint", "server"]
PATIENCE = 60  # seconds before a silent server fails a test
EVERYWHERE = types.Range(types.Position(0, 0), types.Position(1000, 0))
CODE_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
NUMBERS = itertools.count()


class Editor:
    """A client that keeps its buffers, and every publication in order."""

    def __init__(self):
        self.client = pytest_lsp.LanguageClient()
        self.published, self.statuses = [], []
        self.texts, self.versions = {}, {}
        self._news = asyncio.Event()

        def record(params):
            self.published.append(params)
            self._news.set()

        def note(params):
            self.statuses.append(params)
            self._news.set()

        def apply_edit(params):
            self.apply(params.edit)
            return types.ApplyWorkspaceEditResult(applied=True)

        features = {
            **DEFAULT_CLIENT_FEATURES,
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: record,
            types.WORKSPACE_APPLY_EDIT: apply_edit,
            types.WORKSPACE_CODE_LENS_REFRESH: lambda _: None,
            types.WORKSPACE_INLAY_HINT_REFRESH: lambda _: None,
            "asmlint/status": note,
        }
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

    def unsaved(self, uri, version, text):
        """Tell of a buffer that the editor has under another language."""
        self.forget()
        self.client.protocol.notify(
            "asmlint/unsaved", {"uri": uri, "version": version, "text": text}
        )

    def rename(self, uri, line, column, name):
        place = types.TextDocumentIdentifier(uri), types.Position(line, column)
        return self.request(types.TEXT_DOCUMENT_RENAME, types.RenameParams(*place, name))

    def lenses(self, uri):
        params = types.CodeLensParams(types.TextDocumentIdentifier(uri))
        return self.request(types.TEXT_DOCUMENT_CODE_LENS, params)

    def configure(self, settings):
        self.forget()
        params = types.DidChangeConfigurationParams(settings)
        self.client.workspace_did_change_configuration(params)

    def forget(self):
        """Make `diagnostics` wait for the next check, though the version stays."""
        self.statuses.clear()

    async def until(self, condition):
        while not (result := condition()):
            self._news.clear()
            await asyncio.wait_for(self._news.wait(), PATIENCE)
        return result

    async def status(self, uri):
        """Wait for the end of a check of the present version."""

        def final():
            wanted = uri, self.versions[uri], False
            return [s for s in self.statuses if (s.uri, s.version, s.checking) == wanted]

        return (await self.until(final))[-1]

    async def diagnostics(self, uri):
        """Wait for all that is published about the present version."""
        if self.versions[uri] is not None:
            await self.status(uri)
        wanted = uri, self.versions[uri]
        found = await self.until(
            lambda: [p for p in self.published if (p.uri, p.version) == wanted]
        )
        return list(found[-1].diagnostics)

    async def codes(self, uri):
        return [diagnostic.code for diagnostic in await self.diagnostics(uri)]

    def request(self, method, params):
        """Send a request at once. The answer can be awaited later."""
        sent = self.client.protocol.send_request(method, params)
        return asyncio.wait_for(asyncio.wrap_future(sent), PATIENCE)

    def actions(self, uri, selection=EVERYWHERE, only=None):
        params = types.CodeActionParams(
            types.TextDocumentIdentifier(uri), selection, types.CodeActionContext([], only)
        )
        return self.request(types.TEXT_DOCUMENT_CODE_ACTION, params)

    async def fixes(self, uri, selection=EVERYWHERE, only=("quickfix",)):
        """Return the findings' own fixes, without actions that write a comment or move code."""
        actions = await self.actions(uri, selection, list(only)) or []
        return [action for action in actions if not action.title.startswith(("Suppress", "Fill"))]

    def command(self, name, *arguments):
        params = types.ExecuteCommandParams(name, list(arguments))
        return self.request(types.WORKSPACE_EXECUTE_COMMAND, params)

    def offset(self, uri, position):
        lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|\Z)", self.texts[uri])
        codec, width = CODE_UNITS[self.encoding]
        before = lines[position.line].encode(codec)[: position.character * width].decode(codec)
        return len("".join(lines[: position.line]) + before)

    def text_at(self, uri, where):
        return self.texts[uri][self.offset(uri, where.start) : self.offset(uri, where.end)]

    def apply(self, edit):
        """Make a workspace edit in the open buffers."""
        changes = dict(edit.changes or {})
        for change in edit.document_changes or ():
            assert change.text_document.version == self.versions[change.text_document.uri]
            changes[change.text_document.uri] = change.edits
        for uri, edits in changes.items():
            text = self.texts[uri]
            for one in sorted(edits, key=lambda one: one.range.start, reverse=True):
                start, end = self.offset(uri, one.range.start), self.offset(uri, one.range.end)
                text = text[:start] + one.new_text + text[end:]
            self.change(uri, text)


@contextlib.asynccontextmanager
async def connect(
    profile="visual-studio-code", command=SERVER, settings=None, encoding=None, folder=None
):
    """`profile` names an editor, or is a client's capabilities."""
    editor = Editor()
    capabilities = pytest_lsp.client_capabilities(profile) if isinstance(profile, str) else profile
    if encoding:
        capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
    await editor.client.start_io(*command)
    try:
        params = types.InitializeParams(capabilities, initialization_options=settings)
        if folder:
            params.workspace_folders = [types.WorkspaceFolder(folder.as_uri(), folder.name)]
        result = await asyncio.wait_for(editor.client.initialize_session(params), PATIENCE)
        editor.encoding = result.capabilities.position_encoding
        yield editor
    finally:
        await asyncio.wait_for(editor.client.shutdown_session(), PATIENCE)
        await editor.client.stop()
