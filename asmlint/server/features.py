"""What a handler of a request about one document is, and what it gets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types
from pygls.capabilities import get_capability

from asmlint import Edit, Finding
from asmlint.ide.view import View
from asmlint.server import diagnostics
from asmlint.server.checking import Snapshot
from asmlint.server.positions import Locator

Argument = TypeVar("Argument")


class InvalidArgumentError(Exception):
    """A client has called a command wrongly."""


class RefusedError(Exception):
    """A request cannot be carried out. The user sees the message."""


@dataclass(frozen=True)
class Request:
    """One version of a document, with what has been found in it so far."""

    snapshot: Snapshot
    locator: Locator
    capabilities: types.ClientCapabilities
    hints: Mapping[str, bool]  # the kinds of inlay hint that the user has switched on or off
    accepted: str  # how the findings that a baseline accepts are shown

    @property
    def view(self) -> View:
        """The document as it was read."""
        return self.snapshot.view

    @property
    def findings(self) -> list[Finding]:
        """The findings that the editor shows."""
        return diagnostics.visible(self.snapshot.findings, self.accepted)

    def declares(self, capability: str) -> Any:
        """Return what the editor said of a capability, such as `workspace.apply_edit`."""
        return get_capability(self.capabilities, capability)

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
        if not self.declares("workspace.workspace_edit.document_changes"):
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


def argument(
    arguments: Sequence[object], place: int, kind: type[Argument], meaning: str
) -> Argument:
    """Return an argument of a command, counted from the one after the URI."""
    if type(given := arguments[place] if place < len(arguments) else None) is not kind:
        raise InvalidArgumentError(f"argument {place + 2} must be {meaning}")
    return given


class Feature(NamedTuple):
    """A request that the server answers. The handler runs off the event loop."""

    method: str
    handler: Callable[[Request, Any], object]
    options: object = None
    # Says whether the answer must wait for the slower checks.
    needs_all: Callable[[Request, Any], bool] | None = None
    edits: bool = False  # its answer may change files, so all that it read must be current
