"""Lint one version of a document, and put the result in the protocol's terms."""

from __future__ import annotations

import logging
from dataclasses import dataclass

from lsprotocol import types

from asmlint import Finding, Linter
from asmlint.server.positions import Document, Locator

SOURCE = "asmlint"
INTERNAL_ERROR = "internal-error"
# VS Code leaves Hint out of its Problems panel, and a hint can say that code went unchecked.
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "hint": types.DiagnosticSeverity.Information,
}


@dataclass(frozen=True)
class QuickFix:
    """The edits that cure one diagnostic."""

    diagnostic: types.Diagnostic
    title: str
    safe: bool
    edits: list[types.TextEdit]


@dataclass(frozen=True)
class Report:
    """What one version of a document gave."""

    document: Document
    diagnostics: list[types.Diagnostic]
    fixes: list[QuickFix]

    def actions(self, selection: types.Range, versioned: bool) -> list[types.CodeAction]:
        """Return the fixes on a selection's lines. An editor refuses a versioned one once stale."""
        return [
            types.CodeAction(
                title=fix.title,
                kind=types.CodeActionKind.QuickFix,
                diagnostics=[fix.diagnostic],
                is_preferred=fix.safe,
                edit=self._edit(fix, versioned),
            )
            for fix in self.fixes
            if fix.diagnostic.range.start.line <= selection.end.line
            and selection.start.line <= fix.diagnostic.range.end.line
        ]

    def _edit(self, fix: QuickFix, versioned: bool) -> types.WorkspaceEdit:
        uri, version = self.document.uri, self.document.version
        if not versioned:
            return types.WorkspaceEdit(changes={uri: fix.edits})
        target = types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(target, fix.edits)])


def lint(document: Document, linter: Linter, locator: Locator) -> Report:
    """Return a document's report. A fault in asmlint becomes a diagnostic, and is logged."""
    try:
        return _report(document, linter.check(document.text, document.path), locator)
    except Exception as error:
        logging.getLogger(__name__).exception("could not check %s", document.uri)
        failure = types.Diagnostic(
            range=types.Range(types.Position(0, 0), types.Position(1, 0)),
            message=f"this file was not checked, because of a fault in asmlint itself ({error!r}); "
            "please report it with the file",
            severity=types.DiagnosticSeverity.Error,
            code=INTERNAL_ERROR,
            source=SOURCE,
        )
        return Report(document, [failure], [])


def _report(document: Document, findings: list[Finding], locator: Locator) -> Report:
    diagnostics, fixes = [], []
    for finding in findings:
        diagnostics.append(diagnostic := _diagnostic(finding, locator))
        if fix := finding.fix:
            title = fix.title[:1].upper() + fix.title[1:] if fix.safe else f"Unsafe: {fix.title}"
            edits = [types.TextEdit(locator.range(edit.span), edit.text) for edit in fix.edits]
            fixes.append(QuickFix(diagnostic, title, fix.safe, edits))
    return Report(document, diagnostics, fixes)


def _diagnostic(finding: Finding, locator: Locator) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(locator.location(one.span), one.message)
        for one in finding.related
    ]
    return types.Diagnostic(
        range=locator.range(finding.span),
        message=finding.message,
        severity=_SEVERITIES[finding.severity],
        code=finding.code,
        source=SOURCE,
        related_information=related or None,
    )
