"""Apply fixes, and check them by linting again."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from asmlint.rules.findings import Edit, Finding, Fix, Span
from asmlint.syntax.source import BOM, NEWLINE

# A wait or barrier is itself a wait state, so nops go in last and only where still needed.
# What is spare can be told only once nothing is missing.
_ORDER = ("waitcnt", "barrier", "hazard", "perf", "suppression")
_ROUNDS = 12

Check = Callable[[str], list[Finding]]
Choice = Callable[[str, list[Finding]], list[Finding]]


@dataclass(frozen=True)
class FixResult:
    """A repaired text, with the number of fixes made and the findings that are left in it."""

    text: str
    applied: int
    findings: list[Finding]


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Return a text with edits made. They must not overlap."""
    from asmlint.rules.editing import merge_edits

    starts = [int(text.startswith(BOM)), *(found.end() for found in NEWLINE.finditer(text))]
    pieces: list[str] = []
    done = 0
    for edit in merge_edits(list(edits)):
        span = edit.span
        pieces += text[done : starts[span.line - 1] + span.column - 1], edit.text
        done = starts[span.end_line - 1] + span.end_column - 1
    return "".join(pieces) + text[done:]


def fix_text(text: str, check: Check, unsafe: bool, choose: Choice | None = None) -> FixResult:
    """Fix one family after another, until none has more to gain."""
    if choose:
        result = fix_text(text, lambda new: choose(new, check(new)), unsafe)
        return FixResult(result.text, result.applied, check(result.text))
    result = FixResult(text, 0, check(text))
    for _ in range(_ROUNDS):
        before = result
        for family in _ORDER:
            result = _fix_family(result, family, check, unsafe)
        if result is before:
            break
    return result


def _fix_family(best: FixResult, family: str, check: Check, unsafe: bool) -> FixResult:
    """Return the round that leaves fewest faults, so that fixes which do not help are undone."""
    result = best
    for _ in range(_ROUNDS):
        if not (fixes := _compatible(_fixes(result, family, unsafe))):
            break
        text = apply_edits(result.text, (edit for fix in fixes for edit in fix.edits))
        result = FixResult(text, result.applied + len(fixes), check(text))
        if _faults(result, family) < _faults(best, family):
            best = result
    return best


def _faults(result: FixResult, family: str) -> tuple[int, int]:
    families = [finding.family for finding in result.findings]
    return families.count("syntax"), families.count(family)


def _fixes(result: FixResult, family: str, unsafe: bool) -> list[Fix]:
    fixes = (finding.fix for finding in result.findings if finding.family == family)
    return [fix for fix in fixes if fix and (fix.safe or unsafe)]


def _compatible(fixes: list[Fix]) -> list[Fix]:
    """Leave for the next round each fix that edits the same place as an earlier one."""
    taken: set[Span | int] = set()
    chosen = []
    for fix in fixes:
        places = {_place(edit.span) for edit in fix.edits if not edit.shift}
        if taken.isdisjoint(places):
            taken |= places
            chosen.append(fix)
    return chosen


def _place(span: Span) -> Span | int:
    """Insertions clash only at one point. Any two rewrites of one line may overlap."""
    return span if (span.line, span.column) == (span.end_line, span.end_column) else span.line
