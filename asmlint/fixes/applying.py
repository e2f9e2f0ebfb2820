"""Apply fixes, and check them by linting again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from asmlint.rules.findings import Edit, Finding, Fix, Span
from asmlint.syntax.source import BOM, NEWLINE

# A wait or barrier is itself a wait state, so nops go in last and only where still needed.
# What is redundant can be told only once nothing is missing.
_ORDER = ("dataflow", "memory", "waitcnt", "coverage", "barrier", "hazard", "perf", "suppression")
_TRIES = 12  # for one code on one line; a macro call can need several

Check = Callable[[str], list[Finding]]
Choice = Callable[[str, list[Finding]], list[Finding]]
_Key = tuple[str, int]  # a finding's code, and its line in the text that was given


@dataclass(frozen=True)
class FixResult:
    """A repaired text, with the number of fixes made and the findings that are left in it."""

    text: str
    applied: int
    findings: list[Finding]


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Return a text with edits made. They must not overlap."""
    from asmlint.fixes.editing import merge_edits

    starts = [int(text.startswith(BOM)), *(found.end() for found in NEWLINE.finditer(text))]
    pieces: list[str] = []
    done = 0
    for edit in merge_edits(list(edits)):
        span = edit.span
        pieces += text[done : starts[span.line - 1] + span.column - 1], edit.text
        done = starts[span.end_line - 1] + span.end_column - 1
    return "".join(pieces) + text[done:]


def graded(finding: Finding) -> Finding:
    """Make a hint's fix unsafe. Nothing was shown to be wrong there, so it is made on request."""
    if finding.severity == "hint" and finding.fix and finding.fix.safe:
        return replace(finding, fix=replace(finding.fix, safe=False))
    return finding


def fix_text(text: str, check: Check, unsafe: bool, choose: Choice | None = None) -> FixResult:
    """Fix one family after another. A finding that is left keeps its fix if that did not work."""
    if choose:
        result = fix_text(text, lambda new: choose(new, check(new)), unsafe)
        return FixResult(result.text, result.applied, check(result.text))
    fixer, lines = _Fixer(check, unsafe), range(1, len(NEWLINE.findall(text)) + 2)
    version, before = _Version(FixResult(text, 0, check(text)), lines, Counter()), None
    while version is not before:
        before = version
        for family in _ORDER:
            version = fixer.settle(version, family)
    return version.result


class _Version(NamedTuple):
    """The text after some rounds of fixes."""

    result: FixResult
    lines: Sequence[int]  # for each line, the given one that it is or was inserted at
    tries: Counter[_Key]

    def key(self, finding: Finding) -> _Key:
        """Return what identifies a finding in every version."""
        return finding.code, self.lines[min(finding.line, len(self.lines)) - 1]


class _Fixer:
    """Applies fixes in rounds, and drops those that do harm or do not cure their finding.

    One fix can uncover the next finding, so the number of findings need not fall with each round
    and the rounds are not limited. They end because each given line has a limited number of tries.
    """

    def __init__(self, check: Check, unsafe: bool) -> None:
        self._check, self._unsafe = check, unsafe
        self._dropped: set[_Key] = set()

    def settle(self, start: _Version, family: str) -> _Version:
        """Return a version in which a family has no fix left to try."""
        version, most = start, None
        while fixes := self._fixes(version, family):
            if futile := {key for key, _ in fixes if version.tries[key] >= _TRIES}:
                self._dropped |= futile
                version = start  # which undoes their edits
                continue
            fixes = _compatible(fixes)[:most]
            after = self._applied(version, fixes)
            if _harm(after, family) <= _harm(version, family):
                version, most = after, most and 2 * most
            elif len(fixes) > 1:  # bisect, to find the fix that is to blame
                most = len(fixes) // 2
            else:
                self._dropped.add(fixes[0][0])
        return version

    def _fixes(self, version: _Version, family: str) -> list[tuple[_Key, Fix]]:
        return [
            (key, finding.fix)
            for finding in version.result.findings
            if finding.family == family and finding.fix and (finding.fix.safe or self._unsafe)
            if (key := version.key(finding)) not in self._dropped
        ]

    def _applied(self, version: _Version, fixes: list[tuple[_Key, Fix]]) -> _Version:
        edits = [edit for _, fix in fixes for edit in fix.edits]
        text, lines = apply_edits(version.result.text, edits), list(version.lines)
        for edit in sorted(edits, key=lambda edit: edit.span, reverse=True):
            first, last = edit.span.line - 1, edit.span.end_line - 1
            lines[first:last] = [lines[last]] * len(NEWLINE.findall(edit.text))
        result = FixResult(text, version.result.applied + len(fixes), self._check(text))
        return _Version(result, lines, version.tries + Counter({key for key, _ in fixes}))


def _harm(version: _Version, family: str) -> int:
    """Count the findings that a family's fixes must not add to."""
    guarded = ("syntax", "hazard", "waitcnt", "barrier") if family == "perf" else ("syntax",)
    codes = ((*finding.suspected, finding.code)[0] for finding in version.result.findings)
    return sum(code.partition("/")[0] in guarded for code in codes)


def _compatible(fixes: list[tuple[_Key, Fix]]) -> list[tuple[_Key, Fix]]:
    """Leave for the next round each fix that edits the same place as an earlier one."""
    taken: set[Span | int] = set()
    chosen = []
    for key, fix in fixes:
        places = {_place(edit.span) for edit in fix.edits if not edit.shift}
        if taken.isdisjoint(places):
            taken |= places
            chosen.append((key, fix))
    return chosen


def _place(span: Span) -> Span | int:
    """Insertions clash only at one point. Any two rewrites of one line may overlap."""
    return span if (span.line, span.column) == (span.end_line, span.end_column) else span.line
