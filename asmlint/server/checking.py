"""Check one version of a document, one stage after another. This runs off the event loop."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace

from asmlint import Finding, FixResult, Linter
from asmlint.config import launches
from asmlint.config.baselines import Baseline
from asmlint.config.files import ConfigError
from asmlint.fixes.applying import fix_text
from asmlint.ide import accepted, include_files
from asmlint.ide.project import Project
from asmlint.ide.shifting import shifted
from asmlint.ide.view import View
from asmlint.lint.session import Expanded, LintSession
from asmlint.server.files import Document, Files, identity
from asmlint.syntax.inputs.languages import SUFFIXES

_INCLUDERS_TRIED = 3  # a conditional may leave an include out

LinterFor = Callable[[str, Callable[[str], str]], Linter]  # from a path and a reader of includes
BaselineFor = Callable[[str, Callable[[str], str]], Baseline | None]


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
    includes: Sequence[str]  # the paths of all that the root includes, in any arm of an `.if`
    baseline: Baseline | None = None  # if it accepts anything in the root
    includer: LintSession | None = None  # of the whole root, if only that has the baseline's terms
    trouble: str = ""  # why the baseline could not be used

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
        """Return the document with every safe fix made, but for what the baseline accepts."""

        def new(text: str, found: list[Finding]) -> list[Finding]:
            includer = self.read(text, focused=False) if self.includer else None
            while includer and includer.pending:
                includer.advance()
            found = self.marked(text, found, includer)
            return [finding for finding in found if not accepted.accepted_by(finding)]

        return fix_text(self.document.text, self.check, False, new if self.baseline else None)

    def marked(
        self, text: str, found: list[Finding], includer: LintSession | None
    ) -> list[Finding]:
        """Mark those findings of a text of the document that the baseline accepts."""
        if not self.baseline:
            return found
        given = self.baseline.entries(self.view.root), self.baseline.path
        if not (includer and includer.unit):
            return accepted.marked(text, found, *given)
        whole = accepted.marked(includer.unit.source.text, _so_far(includer), *given)
        return accepted.marked_like(found, whole)

    def check(self, text: str) -> list[Finding]:
        """Return all that would be found if the document had another text."""
        if text == self.document.text and not self.pending:
            return self.findings
        return self.read(text).finish()

    def read(self, text: str, focused: bool = True) -> LintSession:
        """Read the document with another text. Unless `focused`, all of its includer counts."""
        document = replace(self.document, text=text)
        return _session(document, self.view.root, self.files, self.linter_for, focused)


def begin(
    document: Document,
    files: Files,
    linter_for: LinterFor,
    last: Snapshot | None,
    baseline_for: BaselineFor = lambda *_: None,
) -> Snapshot:
    """Read a document. `last` says through which file it was checked, and what was found."""
    root, session = _read(document, files, linter_for, last.view.root if last else None)
    view = View(document.source, root, session, Project(files, root))
    kept = shifted(last.findings, last.view.source, document.source) if last else []
    includes = [source.path for source in view.project.reachable(root)[1:]]
    includes += (
        (path for path in session.unit.included if path not in includes) if session.unit else ()
    )
    files.watch(launches.beside(root))  # its lens comes and goes with it
    snapshot = Snapshot(document, files, view, session, linter_for, kept, session.pending, includes)
    try:
        baseline = baseline_for(root, files.read)
    except ConfigError as error:
        return replace(snapshot, trouble=str(error))
    if not (baseline and baseline.entries(root)):
        return snapshot
    is_included = root != document.path
    includer = _session(document, root, files, linter_for, focused=False) if is_included else None
    return replace(snapshot, baseline=baseline, includer=includer)


def advance(snapshot: Snapshot) -> Snapshot:
    """Run the next stage."""
    session, path = snapshot.session, snapshot.document.path
    for one in (session, snapshot.includer):
        if one and one.pending:
            one.advance()
    found = snapshot.marked(snapshot.document.text, _so_far(session), snapshot.includer)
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


def _so_far(session: LintSession) -> list[Finding]:
    return session.findings() if session.pending else session.finish()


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


def _session(
    document: Document, root: str, files: Files, linter_for: LinterFor, focused: bool = True
) -> LintSession:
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
    return LintSession(
        text, root, settings, (lambda path: identity(path) == own) if focused else None
    )
