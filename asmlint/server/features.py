"""What a handler of a request about one document is, and what it gets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from lsprotocol import types

from asmlint import Edit, Finding
from asmlint.ide.view import View
from asmlint.server.checking import Snapshot
from asmlint.server.positions import Locator


class RefusedError(Exception):
    """A request cannot be carried out. The user sees the message."""


@dataclass(frozen=True)
class Request:
    """One version of a document, with what has been found in it so far."""

    snapshot: Snapshot
    locator: Locator
    capabilities: types.ClientCapabilities
    hints: Mapping[str, bool]  # the kinds of inlay hint that the user has switched on or off

    @property
    def view(self) -> View:
        """The document as it was read."""
        return self.snapshot.view

    @property
    def findings(self) -> list[Finding]:
        """The findings that the editor shows."""
        return self.snapshot.findings

    def point(self, position: types.Position) -> tuple[int, int]:
        """Return the line and column of a position in the document."""
        return self.locator.point(self.view.source.path, position)

    def workspace_edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        """Return edits of any files. An editor refuses a versioned one once it is stale."""
        changes: dict[str, list[types.TextEdit]] = defaultdict(list)
        versions: dict[str, int | None] = {}
        for edit in edits:
            uri = self.locator.uri(edit.span.path)
            changes[uri].append(types.TextEdit(self.locator.range(edit.span), edit.text))
            if uri not in versions:
                document = self.snapshot.files.document(edit.span.path)
                versions[uri] = document.version if document else None
        workspace = self.capabilities.workspace
        if not (
            workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes
        ):
            return types.WorkspaceEdit(changes=dict(changes))
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=versions[uri]),
                    found,
                )
                for uri, found in changes.items()
            ]
        )


class Feature(NamedTuple):
    """A request that the server answers. The handler runs off the event loop."""

    method: str
    handler: Callable[[Request, Any], object]
    options: object = None
    # Says whether the answer must wait for the slower checks.
    needs_all: Callable[[Request, Any], bool] | None = None
