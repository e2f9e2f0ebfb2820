"""The finding that the checks of this family give."""

from __future__ import annotations

from collections.abc import Sequence

from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Rule

RELATED_SHOWN = 5


def unchecked(
    context: Context, rule: Rule, indices: Sequence[int], message: str, whole: bool = False
) -> RawFinding:
    """Say that some instructions went unchecked. That is a warning if they are a `whole` kernel."""
    others = (instruction_span(context.code, index) for index in indices[1 : 1 + RELATED_SHOWN])
    finding = Finding(
        instruction_span(context.code, indices[0]),
        rule.code,
        "warning" if whole else "hint",
        message,
        tuple(Related(span, "also here") for span in others),
        {"lines": [context.code.origins[index].outermost.line for index in indices]},
    )
    return RawFinding(indices[0], finding)
