"""Answer one editor."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

import asmlint
from asmlint.server import actions, checking, completion, explaining, navigation, reporting
from asmlint.server.checking import Snapshot
from asmlint.server.documents import Documents
from asmlint.server.features import Feature, RefusedError, Request
from asmlint.server.files import Document
from asmlint.server.options import EditorSettings
from asmlint.server.workers import Worker

_FEATURES = (
    *actions.FEATURES,
    *explaining.FEATURES,
    *navigation.FEATURES,
    *completion.FEATURES,
    *reporting.FEATURES,
)
# An editor goes on using these answers while the user types.
_OUTLIVE_EDITS = (types.TEXT_DOCUMENT_COMPLETION, types.TEXT_DOCUMENT_SIGNATURE_HELP)
# Looking at the disk works in every editor, and for files outside the workspace.
_POLL_SECONDS = 0.5


class Session:
    """The state of one connection. The event loop only passes messages and work on."""

    def __init__(self) -> None:
        # Whole texts, because pygls misplaces incremental edits after a form feed.
        self._server = LanguageServer(
            "asmlint", asmlint.__version__, text_document_sync_kind=types.TextDocumentSyncKind.Full
        )
        self._options = EditorSettings(self._complain)
        self._documents = Documents(self._server, self._options)
        self._answers = Worker(threads=3)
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
        ):
            self._on(method, handler)
        for feature in _FEATURES:
            self._on(feature.method, partial(self._request, feature), feature.options)
        self._on(types.CODE_ACTION_RESOLVE, self._resolve)
        for command in (*actions.COMMANDS, *reporting.COMMANDS):
            self._server.command(command.method)(self._command(command))

    def run(self, incoming: BinaryIO, outgoing: BinaryIO) -> int:
        """Serve until the editor leaves. Return 0 if it asked for a shutdown first, or else 1."""
        try:
            self._server.start_io(incoming, outgoing)
        finally:
            self._documents.stop()
            self._answers.close()
        return int(not self._shut_down)

    def _on(self, method: str, handler: Callable[[Any], object], offer: object = None) -> None:
        # pygls sets attributes on a handler, which a bound method does not allow.
        self._server.feature(method, offer)(partial(handler))

    def _complain(self, message: str) -> None:
        self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))

    def _initialize(self, params: types.InitializeParams) -> None:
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
            workspace = self._server.client_capabilities.workspace
            if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
                self._server.workspace_code_lens_refresh(None)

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

    def _save(self, params: types.DidSaveTextDocumentParams) -> None:
        self._documents.look_for_includers(params.text_document.uri)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._documents.close(params.text_document.uri)

    async def _request(self, feature: Feature, params: Any) -> object:
        return await self._answer(feature, params.text_document.uri, params)

    async def _resolve(self, action: types.CodeAction) -> object:
        uri = action.data.get("uri") if isinstance(action.data, dict) else None
        return await self._answer(actions.RESOLVE, str(uri), action) or action

    def _command(self, command: Feature) -> Callable[..., object]:
        async def run(*arguments: str) -> object:
            if not (arguments and arguments[0] in list(self._documents.checks)):
                raise _refusal(f"{command.method} needs the URI of an open document first")
            result = await self._answer(command, arguments[0], arguments[1:])
            if isinstance(result, types.WorkspaceEdit):
                await self._server.workspace_apply_edit_async(
                    types.ApplyWorkspaceEditParams(result)
                )
                return None
            return result

        return run

    async def _answer(self, feature: Feature, uri: str, params: object) -> object:
        """Answer for the version that was current when the question came, or not at all."""
        if (check := self._documents.checks.get(uri)) is None:
            return None
        document, request = check.document, None
        while True:
            async for snapshot in check.snapshots():
                request = self._prepare(snapshot)
                if not (
                    snapshot.pending and feature.needs_all and feature.needs_all(request, params)
                ):
                    break
            if not check.dropped:
                break
            # A change elsewhere may have restarted the work on this very version.
            if (newer := self._documents.checks.get(uri)) and newer.document is document:
                check = newer
            elif feature.method in _OUTLIVE_EDITS:
                arguments = document, check.files, self._options.linter_for, check.last
                request = self._prepare(await self._answers.run(checking.begin, *arguments))
                break
            else:
                return None
        try:
            return request and await self._answers.run(feature.handler, request, params)
        except RefusedError as error:
            raise _refusal(str(error)) from None

    def _prepare(self, snapshot: Snapshot) -> Request:
        snapshot = snapshot.among(self._documents.files(snapshot.document))
        locator = self._documents.locator(snapshot.files)
        return Request(snapshot, locator, self._server.client_capabilities, self._options.hints)


def _refusal(message: str) -> JsonRpcException:
    return JsonRpcException(message, types.LSPErrorCodes.RequestFailed.value)
