"""Keep the diagnostics of the open documents up to date."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Coroutine, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from lsprotocol import types
from pygls.capabilities import get_capability
from pygls.lsp.server import LanguageServer

from asmlint.config.files import ConfigError
from asmlint.ide import targets
from asmlint.server import checking, diagnostics
from asmlint.server.checking import Snapshot
from asmlint.server.files import Document, Files, IncludeIndex, folded, identity, stamp_of
from asmlint.server.options import EditorSettings
from asmlint.server.positions import Locator
from asmlint.server.workers import Workers

STATUS = "asmlint/status"
_REFRESHES_LENSES = "workspace.code_lens.refresh_support"
# In seconds. The debounce can be short, because work that has begun is stopped too.
_DEBOUNCE, _DEBOUNCE_OF_INCLUDERS = 0.01, 0.2
# A check that ends this soon is published once, not stage by stage.
_PATIENCE_AFTER_EDIT, _PATIENCE_AFTER_OPENING = 0.1, 1.0

Result = TypeVar("Result")


class OvertakenError(Exception):
    """The version that some work was for has been replaced or closed."""


@dataclass(eq=False)
class DocumentCheck:
    """The work on one version of a document."""

    document: Document
    files: Files
    last: Snapshot | None  # of an earlier version
    shown: list[types.Diagnostic]
    snapshot: Snapshot | None = None
    task: asyncio.Task[None] = field(init=False)
    news: asyncio.Event = field(default_factory=asyncio.Event)
    dropped: bool = False
    failure: types.Diagnostic | None = None  # why the work ended early
    ran: dict[str, list[types.Diagnostic]] = field(
        default_factory=dict
    )  # by the kernel that was run
    _answers: set[asyncio.Task[Any]] = field(default_factory=set)

    def drop(self) -> None:
        """End all work on this version."""
        self.dropped = True
        for task in (self.task, *self._answers):
            task.cancel()

    async def while_current(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Return what some work gives, or stop it and raise OvertakenError."""
        self._answers.add(task := asyncio.create_task(work))
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            self._answers.remove(task)
        if self.dropped:
            raise OvertakenError from (None if task.cancelled() else task.exception())
        return task.result()

    async def snapshots(self) -> AsyncIterator[Snapshot]:
        """Yield the latest snapshot and each later one, until the work ends or is dropped."""
        seen = None
        while not self.dropped:
            if self.snapshot and self.snapshot is not seen:
                yield (seen := self.snapshot)
            elif self.task.done():
                return
            else:
                self.news.clear()
                await self.news.wait()

    def depends_on(self) -> dict[str, tuple[int, int] | None]:
        """Return the other files that it has read, each with its stamp at that time."""
        earlier = self.last.files.dependencies if self.last and not self.snapshot else {}
        return {**dict.fromkeys(earlier), **self.files.dependencies}


class Documents:
    """Checks each document whenever it, a file that it reads, or a setting changes."""

    def __init__(self, server: LanguageServer, options: EditorSettings, workers: Workers) -> None:
        self._server, self._options, self._workers = server, options, workers
        self.checks: dict[str, DocumentCheck] = {}
        self._index = IncludeIndex()
        self._unsaved: dict[str, Document] = {}  # buffers that are read, but not checked

    def locator(self, files: Files) -> Locator:
        """Return a converter of positions."""
        return Locator(files, self._server.workspace.position_codec)

    def files(self, document: Document) -> Files:
        """Return the files as they are now, but with this version of a document."""
        documents = (
            *self._unsaved.values(),
            *(one.document for one in self.checks.values()),
            document,
        )
        options = self._options
        return Files(documents, options.folders, self._index, options.include_dirs)

    def update(self, document: Document) -> None:
        """Take in a document that has been opened or edited."""
        edited = document.uri in self.checks
        self._start(document, _DEBOUNCE if edited else 0)
        self._restart(self._reading(document), _DEBOUNCE_OF_INCLUDERS)
        if not edited:
            self.look_for_includers(document.uri)

    def follow_unsaved(self, document: Document, is_unsaved: bool) -> None:
        """Take in, or let go of, a buffer that the editor has under another language."""
        self._unsaved.pop(document.uri, None)
        if is_unsaved:
            self._unsaved[document.uri] = document
        self._restart(self._reading(document), _DEBOUNCE_OF_INCLUDERS)

    def look_for_includers(self, uri: str) -> None:
        """Check again the lone files that a document, just opened or saved, may include."""
        self._index.forget_searches()
        names = self.checks[uri].document.included_names if uri in self.checks else frozenset()
        for check in list(self.checks.values()):
            path, known = check.document.path, check.snapshot or check.last
            if folded(os.path.basename(path)) in names and not (known and known.view.root != path):
                self._start(check.document, 0, afresh=True)

    def close(self, uri: str) -> None:
        """Forget a document. Those that include it go back to the file on disk."""
        if check := self._drop(uri):
            self._restart(self._reading(check.document))
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def check_all(self) -> None:
        """Check every document again."""
        self._restart(self.checks.values())

    def follow_disk(self) -> None:
        """Check again each document that has read a file which has since changed."""
        self._restart(
            check
            for check in self.checks.values()
            if any(stamp_of(path) != was for path, was in list(check.files.dependencies.items()))
        )

    def show_run(self, uri: str, kernel: str, found: list[types.Diagnostic]) -> None:
        """Add what a run found to the diagnostics, until the document is checked again."""
        check = self.checks[uri]
        check.ran[kernel] = found
        self._publish(check)

    def _reading(self, document: Document) -> list[DocumentCheck]:
        path = identity(document.path)
        others = (check for uri, check in self.checks.items() if uri != document.uri)
        return [check for check in others if path in check.depends_on()]

    def _restart(self, checks: Iterable[DocumentCheck], delay: float = 0) -> None:
        for check in (checks := list(checks)):
            self._start(check.document, delay)
        # An editor asks again by itself only after an edit of the document.
        if checks and get_capability(self._server.client_capabilities, _REFRESHES_LENSES):
            self._server.workspace_code_lens_refresh(None)

    def _drop(self, uri: str) -> DocumentCheck | None:
        if check := self.checks.pop(uri, None):
            check.drop()
        return check

    def _start(self, document: Document, delay: float, afresh: bool = False) -> None:
        old = self._drop(document.uri)
        last = (old.snapshot or old.last) if old and not afresh else None
        check = DocumentCheck(document, self.files(document), last, old.shown if old else [])
        self.checks[document.uri] = check
        check.task = asyncio.create_task(self._check(check, delay))
        check.task.add_done_callback(lambda _: check.news.set())

    async def _check(self, check: DocumentCheck, delay: float) -> None:
        await asyncio.sleep(delay)
        try:
            await self._run_stages(check)
        except ConfigError as error:
            message = f"this file was not checked, because of its configuration: {error}"
            check.failure = diagnostics.failure(message, diagnostics.BAD_CONFIGURATION)
        except Exception as error:
            logging.getLogger(__name__).exception("could not check %s", check.document.uri)
            message = (
                f"this file was not wholly checked, because of a fault in asmlint itself "
                f"({error!r}); please report it with the file"
            )
            check.failure = diagnostics.failure(message)
        if check.failure:
            self._publish(check)

    async def _run_stages(self, check: DocumentCheck) -> None:
        loop = asyncio.get_running_loop()
        due = loop.time() + (_PATIENCE_AFTER_EDIT if check.last else _PATIENCE_AFTER_OPENING)
        arguments = check.document, check.files, self._options.linter_for, check.last
        snapshot = await self._workers.run(checking.begin, *arguments, self._options.baseline_for)
        timer = None
        try:
            while True:
                snapshot = check.snapshot = await self._workers.run(checking.advance, snapshot)
                check.last = None
                if not snapshot.pending or loop.time() >= due:
                    self._publish(check)
                elif timer is None:
                    timer = loop.call_at(due, self._publish, check)
                check.news.set()
                if not snapshot.pending:
                    return
        finally:
            if timer:
                timer.cancel()

    def _publish(self, check: DocumentCheck) -> None:
        if check.dropped:
            return
        document, snapshot, locator = check.document, check.snapshot, self.locator(check.files)
        look = self._options.accepted
        findings = diagnostics.visible(snapshot.findings, look) if snapshot else ()
        shown = [diagnostics.diagnostic(finding, locator, look) for finding in findings]
        shown += (one for found in check.ran.values() for one in found)
        shown += [check.failure] if check.failure else []
        if snapshot and snapshot.trouble:
            shown.append(diagnostics.failure(snapshot.trouble, diagnostics.BAD_CONFIGURATION))
        unfinished = bool(snapshot and snapshot.pending and not check.failure)
        if shown != check.shown or not unfinished:
            check.shown = shown
            self._server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(document.uri, shown, document.version)
            )
        unit, root = (snapshot.view.unit, snapshot.view.root) if snapshot else (None, document.path)
        status = {
            "uri": document.uri,
            "version": document.version,
            "target": unit.target.name if unit and unit.target else None,
            "targets": list(targets.EVERY),
            "checking": unfinished,
            "through": None if root == document.path else locator.uri(root),
            "includes": list(map(locator.uri, snapshot.includes if snapshot else ())),
        }
        self._server.protocol.notify(STATUS, status)
        workspace = self._server.client_capabilities.workspace
        hints = workspace and workspace.inlay_hint
        if hints and hints.refresh_support and not unfinished:
            self._server.workspace_inlay_hint_refresh(None)
