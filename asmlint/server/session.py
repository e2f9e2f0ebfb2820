"""Answer one editor: follow its documents and settings, and lint when either changes."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.lsp.server import LanguageServer

import asmlint
from asmlint.server import options, reports
from asmlint.server.positions import Document, Locator

_DEBOUNCE_SECONDS = 0.02


class Session:
    """The state of one connection. Only the linting itself runs off the event loop."""

    def __init__(self) -> None:
        # Whole texts, because pygls misplaces incremental edits after a form feed.
        self._server = LanguageServer(
            "asmlint", asmlint.__version__, text_document_sync_kind=types.TextDocumentSyncKind.Full
        )
        # One thread: lints share caches, and one that is still queued can be dropped.
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._documents: dict[str, Document] = {}
        self._lints: dict[str, asyncio.Task[reports.Report]] = {}
        self._initial_settings: dict[str, object] = {}
        self._linter = asmlint.Linter()
        self._complaints: list[str] = []
        self._shut_down = False
        self._on(types.INITIALIZE, self._initialize)
        self._on(types.SHUTDOWN, self._shutdown)
        self._on(types.WORKSPACE_DID_CHANGE_CONFIGURATION, self._change_settings)
        self._on(types.TEXT_DOCUMENT_DID_OPEN, self._open)
        self._on(types.TEXT_DOCUMENT_DID_CHANGE, self._change)
        self._on(types.TEXT_DOCUMENT_DID_CLOSE, self._close)
        kinds = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
        self._on(types.TEXT_DOCUMENT_CODE_ACTION, self._code_actions, kinds)

    def run(self, incoming: BinaryIO, outgoing: BinaryIO) -> int:
        """Serve until the editor leaves. Return 0 if it asked for a shutdown first, or else 1."""
        try:
            self._server.start_io(incoming, outgoing)
        finally:
            self._worker.shutdown(wait=False, cancel_futures=True)
        return int(not self._shut_down)

    def _on(self, method: str, handler: Callable[[Any], object], offer: object = None) -> None:
        # pygls sets attributes on a handler, which a bound method does not allow.
        self._server.feature(method, offer)(partial(handler))

    def _initialize(self, params: types.InitializeParams) -> None:
        given = params.initialization_options
        if isinstance(given, dict):
            given = given.get(options.SECTION, given)
        self._initial_settings = self._as_settings(given)
        self._configure(self._initial_settings)

    def _shutdown(self, _: None) -> None:
        self._shut_down = True
        for lint in self._lints.values():
            lint.cancel()

    def _change_settings(self, params: types.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, dict) and options.SECTION in params.settings:
            given = self._as_settings(params.settings[options.SECTION])
            self._configure(self._initial_settings | given)
            for document in list(self._documents.values()):
                self._schedule(document)

    def _as_settings(self, given: object) -> dict[str, object]:
        if isinstance(given, dict):
            return given
        if not options.is_unset(given):
            self._complain(f"asmlint ignores its settings: they must be an object, not {given!r}")
        return {}

    def _configure(self, settings: dict[str, object]) -> None:
        self._linter, complaints = options.make_linter(settings)
        for complaint in complaints:
            if complaint not in self._complaints:
                self._complain(complaint)
        self._complaints = complaints

    def _complain(self, message: str) -> None:
        self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        opened = params.text_document
        self._schedule(Document(opened.uri, opened.version, opened.text))

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        changed = params.text_document
        text = self._server.workspace.get_text_document(changed.uri).source
        self._schedule(Document(changed.uri, changed.version, text), _DEBOUNCE_SECONDS)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        self._forget(uri)
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def _forget(self, uri: str) -> None:
        self._documents.pop(uri, None)
        if lint := self._lints.pop(uri, None):
            lint.cancel()

    def _schedule(self, document: Document, delay: float = 0) -> None:
        self._forget(document.uri)
        self._documents[document.uri] = document
        self._lints[document.uri] = asyncio.create_task(self._lint(document, delay))

    async def _lint(self, document: Document, delay: float) -> reports.Report:
        await asyncio.sleep(delay)
        # Two URIs can have one path, as in a diff view. The one being linted comes last, and wins.
        by_path = {one.path: one for one in (*self._documents.values(), document)}
        locator = Locator(by_path, self._server.workspace.position_codec)
        report = await asyncio.wrap_future(
            self._worker.submit(reports.lint, document, self._linter, locator)
        )
        self._server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(document.uri, report.diagnostics, document.version)
        )
        return report

    async def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, kinds = params.text_document.uri, params.context.only
        lint = self._lints.get(uri)
        if lint is None or (kinds and types.CodeActionKind.QuickFix not in kinds):
            return []
        # Unlike `await lint`, this leaves the lint running if the request is cancelled.
        await asyncio.wait([lint])
        if lint.cancelled() or self._lints.get(uri) is not lint:
            return []
        workspace = self._server.client_capabilities.workspace
        edits = workspace.workspace_edit if workspace else None
        return lint.result().actions(params.range, versioned=bool(edits and edits.document_changes))
