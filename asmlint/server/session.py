"""One connection: the messages that are handled, and the notifications among them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.capabilities import get_capability
from pygls.uris import to_fs_path

import asmlint
from asmlint.server import (
    actions,
    completion,
    explaining,
    inspecting,
    navigation,
    reporting,
    running,
)
from asmlint.server.answering import Answers
from asmlint.server.documents import Documents
from asmlint.server.files import Document
from asmlint.server.options import EditorSettings
from asmlint.server.protocol import Protocol, Server
from asmlint.server.workers import Workers

_FEATURES = (
    *actions.FEATURES,
    *explaining.FEATURES,
    *navigation.FEATURES,
    *completion.FEATURES,
    *reporting.FEATURES,
)
_COMMANDS = (*actions.COMMANDS, *inspecting.COMMANDS, *reporting.COMMANDS, *running.COMMANDS)
_UNSAVED = "asmlint/unsaved"
# Looking at the disk works in every editor, and for files outside the workspace.
_POLL_SECONDS = 0.5


class Session:
    """The state of one connection. The event loop only passes messages and work on."""

    def __init__(self) -> None:
        # Whole texts, because pygls misplaces incremental edits after a form feed.
        self._server = Server(
            "asmlint", asmlint.__version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol
        )
        self._options = EditorSettings(self._complain)
        self._workers = Workers()
        self._documents = Documents(self._server, self._options, self._workers)
        answers = Answers(self._server, self._options, self._documents, self._workers)
        self._shut_down = False
        for method, handler in (
            (types.INITIALIZE, self._initialize),
            (types.SHUTDOWN, self._shutdown),
            (types.WORKSPACE_DID_CHANGE_CONFIGURATION, self._change_settings),
            (types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, self._change_folders),
            (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, lambda _: self._documents.follow_disk()),
            (types.TEXT_DOCUMENT_DID_OPEN, self._open),
            (types.TEXT_DOCUMENT_DID_CHANGE, self._change),
            (types.TEXT_DOCUMENT_DID_SAVE, self._save),
            (types.TEXT_DOCUMENT_DID_CLOSE, self._close),
            (_UNSAVED, self._follow_unsaved),
        ):
            self._on(method, handler)
        for feature in _FEATURES:
            self._on(feature.method, partial(answers.request, feature), feature.options)
        self._on(types.CODE_ACTION_RESOLVE, answers.resolve)
        for command in _COMMANDS:
            self._server.command(command.method)(answers.command(command))

    def run(self, incoming: BinaryIO, outgoing: BinaryIO) -> int:
        """Serve until the editor leaves. Return 0 if it asked for a shutdown first, or else 1."""
        try:
            self._server.start_io(incoming, outgoing)
        finally:
            self._workers.close()
        return int(not self._shut_down)

    def _on(self, method: str, handler: Callable[[Any], object], offer: object = None) -> None:
        # pygls sets attributes on a handler, which a bound method does not allow.
        self._server.feature(method, offer)(partial(handler))

    def _complain(self, message: str) -> None:
        self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))

    def _initialize(self, params: types.InitializeParams) -> None:
        if not get_capability(params.capabilities, actions.LITERALS):
            # Only a client that takes literals may be told their kinds.
            del self._server.protocol.fm.feature_options[types.TEXT_DOCUMENT_CODE_ACTION]
        self._change_folders(None)
        self._options.initialize(params.initialization_options)
        self._poll()

    def _poll(self) -> None:
        if not self._shut_down:
            asyncio.get_running_loop().call_later(_POLL_SECONDS, self._poll)
            self._documents.follow_disk()

    def _shutdown(self, _: None) -> None:
        self._shut_down = True
        for check in self._documents.checks.values():
            check.task.cancel()

    def _change_settings(self, params: types.DidChangeConfigurationParams) -> None:
        if self._options.change(params.settings):
            self._documents.check_all()

    def _change_folders(self, _: object) -> None:
        workspace = self._server.workspace
        paths = [to_fs_path(uri) for uri in workspace.folders] or [workspace.root_path]
        self._options.folders = [path for path in paths if path]
        self._documents.check_all()

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        opened = params.text_document
        self._documents.update(Document(opened.uri, opened.version, opened.text))

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        changed = params.text_document
        text = self._server.workspace.get_text_document(changed.uri).source
        self._documents.update(Document(changed.uri, changed.version, text))

    def _follow_unsaved(self, params: Any) -> None:
        document = Document(params.uri, params.version, params.text or "")
        self._documents.follow_unsaved(document, params.text is not None)

    def _save(self, params: types.DidSaveTextDocumentParams) -> None:
        self._documents.look_for_includers(params.text_document.uri)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._documents.close(params.text_document.uri)
