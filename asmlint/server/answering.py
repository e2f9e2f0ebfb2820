"""Answer a request for the version of its document that was current when it came."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from lsprotocol import types
from pygls.capabilities import get_capability

from asmlint.config.files import ConfigError
from asmlint.server import actions, checking
from asmlint.server.checking import Snapshot
from asmlint.server.documents import DocumentCheck, Documents, OvertakenError
from asmlint.server.features import Feature, InvalidArgumentError, RefusedError, Request
from asmlint.server.options import EditorSettings
from asmlint.server.protocol import Server, error
from asmlint.server.running import Ran
from asmlint.server.workers import Workers

# An editor goes on using these answers while the user types.
_OUTLIVE_EDITS = (types.TEXT_DOCUMENT_COMPLETION, types.TEXT_DOCUMENT_SIGNATURE_HELP)
# The user asked for these, as for a command, and must hear why nothing comes of them.
_DELIBERATE = (types.TEXT_DOCUMENT_PREPARE_RENAME, types.TEXT_DOCUMENT_RENAME)
_FAILED, _INVALID = types.LSPErrorCodes.RequestFailed, types.ErrorCodes.InvalidParams


class Answers:
    """Waits for the check that a request needs, and runs its handler off the event loop."""

    def __init__(
        self, server: Server, options: EditorSettings, documents: Documents, workers: Workers
    ) -> None:
        self._server, self._options = server, options
        self._documents, self._workers = documents, workers

    async def request(self, feature: Feature, params: Any) -> object:
        """Answer a request about a document."""
        return await self._answer(feature, params.text_document.uri, params)

    async def resolve(self, action: types.CodeAction) -> object:
        """Give a code action its edit."""
        uri = action.data.get("uri") if isinstance(action.data, dict) else None
        return await self._answer(actions.RESOLVE, str(uri), action) or action

    def command(self, command: Feature) -> Callable[..., object]:
        """Return the handler of a command, whose first argument is a document's URI."""

        async def run(*arguments: str) -> object:
            if not (arguments and arguments[0] in list(self._documents.checks)):
                raise error(_INVALID, f"{command.method} needs the URI of an open document first")
            result = await self._answer(command, arguments[0], arguments[1:])
            if isinstance(result, types.WorkspaceEdit):
                return await self._apply(result)
            if isinstance(result, Ran):
                self._documents.show_run(arguments[0], result.kernel, result.diagnostics)
                self._server.window_show_message(result.message)
                return None
            return result

        return run

    async def _apply(self, edit: types.WorkspaceEdit) -> types.WorkspaceEdit | None:
        """A client that cannot be asked to make an edit gets it as the result."""
        if not get_capability(self._server.client_capabilities, "workspace.apply_edit"):
            return edit
        params = types.ApplyWorkspaceEditParams(edit)
        if not (await self._server.workspace_apply_edit_async(params)).applied:
            raise error(_FAILED, "the editor did not make the edit; the text may have changed")
        return None

    async def _answer(self, feature: Feature, uri: str, params: object) -> object:
        if (first := self._documents.checks.get(uri)) is None:
            return None
        try:
            while True:
                if feature.edits:
                    self._documents.follow_disk()
                # A change elsewhere may have restarted the work on this very version.
                check = self._documents.checks.get(uri)
                if not (check and check.document is first.document):
                    return await self._answer_late(feature, first, params)
                with suppress(OvertakenError):
                    return await self._answer_from(feature, check, params)
        except (RefusedError, ConfigError) as refusal:
            raise error(_FAILED, str(refusal)) from None
        except InvalidArgumentError as fault:
            raise error(_INVALID, f"{feature.method}: {fault}") from None

    async def _answer_from(self, feature: Feature, check: DocumentCheck, params: object) -> object:
        request = None
        async for snapshot in check.snapshots():
            request = self._prepare(snapshot)
            if not (snapshot.pending and feature.needs_all and feature.needs_all(request, params)):
                break
        if check.dropped:
            raise OvertakenError
        if request is None:
            if check.failure and (feature.method in _DELIBERATE or "/" not in feature.method):
                raise RefusedError(check.failure.message)
            return None
        work = self._workers.run(feature.handler, request, params)
        answer = await (work if feature.method in _OUTLIVE_EDITS else check.while_current(work))
        now = self._documents.files(check.document)
        if feature.edits and not request.snapshot.files.still_holds(now):
            raise OvertakenError
        return answer

    async def _answer_late(self, feature: Feature, check: DocumentCheck, params: object) -> object:
        if feature.method not in _OUTLIVE_EDITS:
            raise error(types.LSPErrorCodes.ContentModified, "the document has changed since")
        arguments = check.document, check.files, self._options.linter_for, check.last
        with suppress(ConfigError):
            request = self._prepare(await self._workers.run(checking.begin, *arguments))
            return await self._workers.run(feature.handler, request, params)
        return None

    def _prepare(self, snapshot: Snapshot) -> Request:
        snapshot = snapshot.among(self._documents.files(snapshot.document))
        locator, options = self._documents.locator(snapshot.files), self._options
        capabilities = self._server.client_capabilities
        return Request(snapshot, locator, capabilities, options.hints, options.accepted)
