"""Check one version of a document, one stage after another. This runs off the event loop."""

from __future__ import annotations

import os
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace

from asmlint import Finding, FixResult, Linter
from asmlint.fixes.applying import fix_text
from asmlint.ide import include_files
from asmlint.ide.project import Project
from asmlint.ide.shifting import shifted
from asmlint.ide.view import View
from asmlint.lint.session import Expanded, LintSession
from asmlint.server.files import Document, Files, identity
from asmlint.syntax.inputs.languages import SUFFIXES

_INCLUDERS_TRIED = 3  # a conditional may leave an include out

LinterFor = Callable[[str, Callable[[str], str]], Linter]  # from a path and a reader of includes


@dataclass(frozen=True)
class Snapshot:
    """What is known of a document so far."""

    document: Document
    files: Files
    view: View
    session: LintSession
    linter_for: LinterFor
    # Of the checks that are still to run, these are the last version's, moved and with no fixes.
    findings: list[Finding]
    pending: frozenset[str]

    def among(self, files: Files) -> Snapshot:
        """Return this with newer files around it, so that edits to them are not stale."""
        view = copy(self.view)
        view.project = Project(files, view.root)
        return replace(self, files=files, view=view)

    def expand(self) -> Expanded:
        """Return the plain assembly of the file through which the document is checked."""
        root = self.files.source(self.view.root)
        linter = self.linter_for(self.view.root, self.files.read)
        return linter.expand(root.text if root else "", self.view.root)

    def fix(self) -> FixResult:
        """Return the document with every safe fix made."""

        return fix_text(self.document.text, self.check, unsafe=False)

    def check(self, text: str) -> list[Finding]:
        """Return all that would be found if the document had another text."""
        if text == self.document.text and not self.pending:
            return self.findings
        document = replace(self.document, text=text)
        return _session(document, self.view.root, self.files, self.linter_for).finish()


def begin(
    document: Document, files: Files, linter_for: LinterFor, last: Snapshot | None
) -> Snapshot:
    """Read a document. `last` says through which file it was checked, and what was found."""
    root, session = _read(document, files, linter_for, last.view.root if last else None)
    view = View(document.source, root, session, Project(files, root))
    kept = shifted(last.findings, last.view.source, document.source) if last else []
    return Snapshot(document, files, view, session, linter_for, kept, session.pending)


def advance(snapshot: Snapshot) -> Snapshot:
    """Run the next stage."""
    session, path = snapshot.session, snapshot.document.path
    if session.pending:
        session.advance()
    found = session.findings() if session.pending else session.finish()
    if snapshot.view.root != path:
        found = include_files.seen_through(snapshot.view, found)
    elif not _is_kernel_file(path):
        found = include_files.seen_alone(found)
    fresh = {(finding.line, finding.code) for finding in found}
    kept = [
        old
        for old in (snapshot.findings if session.pending else ())
        # The variants after the first are checked in the last stage.
        if old.code in session.pending
        or ("variants" in old.data and (old.line, old.code) not in fresh)
    ]
    found = sorted((*found, *kept), key=lambda finding: (finding.span, finding.code))
    return replace(snapshot, findings=found, pending=session.pending)


def _is_kernel_file(path: str) -> bool:
    return path.lower().endswith(SUFFIXES) or not os.path.isabs(path)


def _read(
    document: Document, files: Files, linter_for: LinterFor, last_root: str | None
) -> tuple[str, LintSession]:
    """Read a document by itself, or through a file that includes it if it needs that."""

    def through(roots: list[str]) -> tuple[str, LintSession] | None:
        for root in roots:
            session = _session(document, root, files, linter_for)
            if session.unit and session.unit.focus is not session.unit.source:
                return root, session
        return None

    path = document.path
    if last_root and last_root != path and (found := through([last_root])):
        return found
    alone = _session(document, path, files, linter_for)
    # A kernel that was whole a keystroke ago is not worth a search of the workspace.
    if _is_kernel_file(path) and (last_root == path or not include_files.lacks_context(alone)):
        return path, alone
    return through(Project(files, path).roots(path)[:_INCLUDERS_TRIED]) or (path, alone)


def _session(document: Document, root: str, files: Files, linter_for: LinterFor) -> LintSession:
    own = identity(document.path)

    def read(path: str) -> str:
        return document.text if identity(path) == own else files.read(path)

    settings = linter_for(root, read).settings
    if root == document.path:
        return LintSession(document.text, root, settings)
    try:
        text = files.read(root)
    except OSError:
        text = ""
    return LintSession(text, root, settings, lambda path: identity(path) == own)
