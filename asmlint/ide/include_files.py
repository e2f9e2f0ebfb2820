"""What to say of an include file that is open by itself."""

from __future__ import annotations

import os

from asmlint.ide.view import View
from asmlint.lint.session import LintSession
from asmlint.rules.coverage import reading as coverage
from asmlint.rules.findings import Finding, Span
from asmlint.rules.wording import counted

_MISSING_NAME = ("syntax/undefined-symbol", "syntax/undefined-label", "syntax/unknown-directive")
_NAMES_SHOWN = 5


def lacks_context(session: LintSession) -> bool:
    """Say whether a file misses something that a file which includes it might give."""
    missing = (*_MISSING_NAME, "syntax/unknown-instruction")
    return session.context is None or any(found.code in missing for found in session.findings())


def seen_through(view: View, findings: list[Finding]) -> list[Finding]:
    """Add a hint that names the macros which went unchecked, since the includer calls none."""
    assert view.unit
    idle = [
        macro
        for macro in view.unit.macros.values()
        if not macro.uses and macro.body and macro.body[0].source is view.unit.focus
    ]
    if not (idle and view.code):
        return findings
    names = ", ".join(f"`{macro.name}`" for macro in idle[:_NAMES_SHOWN])
    message = (
        f"{counted(len(idle), 'macro')} went unchecked, because {os.path.basename(view.root)} "
        f"makes no call of {names}{' and others' * (len(idle) > _NAMES_SHOWN)}"
    )
    span = view.statement(idle[0].body[0].number)
    return [*findings, Finding(span, coverage.NO_CODE.code, "hint", message)]


def seen_alone(findings: list[Finding]) -> list[Finding]:
    """Put one warning in place of the errors that are expected when no includer is known."""
    if not (missing := [found for found in findings if found.code in _MISSING_NAME]):
        return findings
    message = (
        "no file that includes this one was found, so the lines that use names from elsewhere "
        f"went unchecked; open one that does (the first: {missing[0].message.partition(';')[0]})"
    )
    span: Span = missing[0].span
    expected = (*_MISSING_NAME, "syntax/unknown-instruction", coverage.NO_CODE.code)
    rest = [found for found in findings if found.code not in expected]
    return [Finding(span, coverage.NO_CODE.code, "warning", message), *rest]
