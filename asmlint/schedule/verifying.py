"""Read and lint the versions of a text, to repair them and to tell whether anything is new."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from asmlint.analysis.hazards.clauses import clause_grade, unsafe_clauses
from asmlint.analysis.hazards.tracks import rules_for
from asmlint.fixes.applying import fix_text
from asmlint.isa.hazards.pipeline import CLAUSES
from asmlint.isa.timing import TIMINGS
from asmlint.lint import registry
from asmlint.lint.session import LintSession, Settings
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding
from asmlint.schedule.errors import ScheduleError
from asmlint.schedule.hazards import HazardModel
from asmlint.schedule.roles import is_nop
from asmlint.syntax.source import Origin

_REPAIRED = registry.expand(["hazard", "waitcnt", "coverage/unproved-wait"])
_COMPARED = registry.expand(["all"]) - registry.expand(["perf", "suppression"])
_SYNTAX = registry.expand(["syntax"]) | registry.ALWAYS_SELECTED
_FARTHEST_PAIR = 64  # lines


class _Unsuppressed(LintSession):
    """Lint with no suppressions, so that none hides a fault that moving has caused."""

    fixes_hints = True  # those of the original are excused, so any other is the scheduler's doing

    def shows(self, code: str, origin: Origin) -> bool:
        return code in self._enabled


def _key(finding: Finding) -> tuple[object, ...]:
    """Return what stays the same of a finding when its line moves."""
    if finding.code in _REPAIRED:
        text, is_hint = finding.span.line_text.strip(), finding.severity == "hint"
        return finding.code, text, finding.data.get("missing"), is_hint
    return finding.code, finding.severity  # which line gets it depends on their order


def _beyond(findings: Iterable[Finding], known: Iterable[Finding]) -> Iterator[Finding]:
    known = list(known)
    left, lines = Counter(map(_key, known)), {finding.span.line_text for finding in known}
    for finding in sorted(findings, key=lambda finding: finding.span.line_text not in lines):
        left[_key(finding)] -= 1
        if left[_key(finding)] < 0:
            yield finding


def new_findings(before: Iterable[Finding], after: Iterable[Finding]) -> list[Finding]:
    """Return the findings of a rearranged text that the original did not have."""
    return [finding for finding in _beyond(after, before) if finding.code in _COMPARED]


def hazard_model(context: Context, clauses: bool) -> HazardModel:
    """Return the hazard table for a file, with every rule on."""
    return HazardModel(rules_for(context.code.subtarget, context.pedantic), clauses)


def _may_run_with_xnack(context: Context) -> bool:
    """Say whether a target that leaves XNACK open has code that seems to allow for it."""
    if context.target.xnack is not None:
        return False
    ops = context.code.ops
    is_padded = any(
        is_nop(op) and any(name in above.desc.tags & below.desc.tags for name in CLAUSES)
        for above, op, below in zip(ops, ops[1:], ops[2:], strict=False)
    )
    return is_padded or not any(unsafe_clauses(context.program, ()))


class Verifier:
    """Holds what the original text is like, and measures other versions against it."""

    def __init__(self, text: str, path: str, settings: Settings, repairs_all: bool = True) -> None:
        """Unless it `repairs_all`, it leaves the findings that the original has."""
        if settings.others:
            raise ScheduleError(
                "an order can be proved for one target and one set of symbols only; "
                "choose them with --target and -D"
            )
        self._path, self._settings = path, replace(settings, severities={})
        self._last: tuple[tuple[str, frozenset[str]], LintSession] | None = None
        shown = settings.enabled & _REPAIRED | _SYNTAX
        own = LintSession(text, path, replace(self._settings, enabled=shown))
        if _may_run_with_xnack(as_given := _readable(text, own)):
            forced = replace(settings.assumptions, target=replace(as_given.target, xnack=True))
            self._settings = replace(self._settings, assumptions=forced)
        session = _Unsuppressed(text, path, replace(self._settings, enabled=_COMPARED))
        self.context = _readable(text, session)
        clauses = clause_grade(self.context.target, settings.pedantic) is not None
        self.hazards = hazard_model(self.context, clauses)
        self._findings = session.finish()
        repairable = [finding for finding in self._findings if finding.code in _REPAIRED]
        reported = own.finish() if repairable else []
        failing = [one for one in reported if one.severity != "hint"]
        self._kept = list(_beyond(repairable, failing if repairs_all else reported))
        self._excused = self._kept if repairs_all else repairable

    @property
    def excused_lines(self) -> set[int]:
        """The lines of the hazards and missing waits that the author has chosen to keep."""
        found: set[int] = set()
        for finding in self._kept:
            spans = finding.span, *(related.span for related in finding.related)
            lines = [span.line for span in spans if span.path == self._path]
            near = [line for line in lines if abs(line - finding.line) <= _FARTHEST_PAIR]
            found.update(lines, range(min(near, default=0), max(near, default=0)))
        return found

    def _session(self, text: str, enabled: frozenset[str] = _REPAIRED | _SYNTAX) -> LintSession:
        if self._last is None or self._last[0] != (text, enabled):
            settings = replace(self._settings, enabled=enabled)
            self._last = (text, enabled), _Unsuppressed(text, self._path, settings)
        return self._last[1]

    def read(self, text: str) -> Context:
        """Return the facts of another version."""
        return _readable(text, self._session(text))

    def repaired(self, text: str) -> str:
        """Return a version with the linter's own fixes for its hazards and missing waits."""

        def check(text: str) -> list[Finding]:
            return list(_beyond(self._session(text).finish(), self._excused))

        return fix_text(text, check, unsafe=False).text

    def read_fully(self, text: str) -> Context:
        """Return the facts of a version that may be confirmed next, which then uses them again."""
        return _readable(text, self._session(text, _COMPARED))

    def confirm(self, text: str) -> None:
        """Refuse a version that has any finding which the original did not have."""
        session = self._session(text, _COMPARED)
        for finding in new_findings(self._findings, session.finish()):
            spans = [finding.span, *(related.span for related in finding.related[:1])]
            written = [line.strip() for line in self.context.code.unit.source.lines]
            texts = [text for span in spans if (text := span.line_text.strip())]
            lines = [written.index(text) + 1 for text in texts if written.count(text) == 1]
            where = " and ".join(
                f"line {written.index(text) + 1}" if written.count(text) == 1 else f"`{text}`"
                for text in texts
            )
            raise ScheduleError(
                f"the new order would give {finding.code} at {where}: {finding.message}",
                *sorted(lines),
            )


def _readable(text: str, session: LintSession) -> Context:
    unit = session.unit
    if unit and unit.subtarget and unit.subtarget.name not in TIMINGS:
        raise ScheduleError(
            f"only {', '.join(TIMINGS)} are rescheduled, not {unit.subtarget.name}: "
            "there are no timing figures for it"
        )
    for finding in session.findings():
        if finding.family == "syntax" or session.context is None:
            message = f"line {finding.line} has {finding.code}: {finding.message}"
            raise ScheduleError(message if session.context else finding.message, finding.line)
    if not (unit and session.context and text.endswith(unit.source.text)):
        raise ScheduleError("this is not assembly text with instructions in it")
    return session.context
