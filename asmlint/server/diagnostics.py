"""Findings in the protocol's terms."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from lsprotocol import types

from asmlint import RULES, Finding, Span
from asmlint.ide.accepted import accepted_by
from asmlint.ide.wording import reworded
from asmlint.output import witnesses
from asmlint.output.markdown import rule_page
from asmlint.server.positions import Locator

SOURCE = "asmlint"
INTERNAL_ERROR, BAD_CONFIGURATION = "internal-error", "bad-configuration"
# VS Code leaves Hint out of its Problems panel, and a hint can say that code went unchecked.
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "hint": types.DiagnosticSeverity.Information,
}


@cache
def _pages() -> TemporaryDirectory[str]:
    """Return a folder that lasts until the server ends."""
    return TemporaryDirectory(prefix="asmlint-rules-", ignore_cleanup_errors=True)


@cache
def _documentation(code: str) -> types.CodeDescription | None:
    """Link to a page of the running version's own text, which needs no network."""
    if code not in RULES:
        return None
    with suppress(OSError):
        path = Path(_pages().name, f"{code.replace('/', '-')}.md")
        path.write_text(rule_page(RULES[code]), encoding="utf-8")
        return types.CodeDescription(path.as_uri())
    return None


def visible(findings: list[Finding], accepted: str) -> list[Finding]:
    """Return the findings to show, given the setting for those that a baseline accepts."""
    return [one for one in findings if not accepted_by(one)] if accepted == "hide" else findings


def diagnostic(finding: Finding, locator: Locator, accepted: str = "hint") -> types.Diagnostic:
    """Convert one finding."""
    related = [
        types.DiagnosticRelatedInformation(locator.location(one.span), one.message)
        for one in (*finding.related, *witnesses.related(finding))
    ]
    severity = _SEVERITIES[finding.severity]
    if baseline := accepted_by(finding):
        severity = types.DiagnosticSeverity.Hint if accepted == "hint" else severity
        place = locator.location(Span(baseline, 1, 1, 1, 1))
        related.append(types.DiagnosticRelatedInformation(place, "the baseline accepts this"))
    return types.Diagnostic(
        range=locator.range(finding.span),
        message=reworded(finding.message),
        severity=severity,
        code=finding.code,
        code_description=_documentation(finding.code),
        source=SOURCE,
        related_information=related or None,
    )


def failure(message: str, code: str = INTERNAL_ERROR) -> types.Diagnostic:
    """Return an error on the first line, for a file that could not be checked."""
    return types.Diagnostic(
        range=types.Range(types.Position(0, 0), types.Position(1, 0)),
        message=message,
        severity=types.DiagnosticSeverity.Error,
        code=code,
        source=SOURCE,
    )
