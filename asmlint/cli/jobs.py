"""The work on one file. It may run in another process, and changes nothing on disk."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from asmlint import Examined, Finding, FixResult, Linter
from asmlint.cli import files
from asmlint.host.journal import Journal, kept_in
from asmlint.lint.reading import whole_file
from asmlint.lint.registry import ALWAYS_SELECTED
from asmlint.output import baseline, diff, statistics
from asmlint.output.baseline import BaselineEntry
from asmlint.output.formats import FORMATS, Checked
from asmlint.rules.coverage.reading import OTHER_LANGUAGE
from asmlint.rules.findings import SEVERITIES
from asmlint.syntax.inputs.languages import SP3, needs_compiling

if TYPE_CHECKING:
    from asmlint.binaries import checking


class Mode(NamedTuple):
    """What is wanted of every file."""

    format: str | None  # None if no findings are to be printed
    colour: bool = False
    fix: bool = False
    diff: bool = False
    unsafe: bool = False
    recording: bool = False  # for a baseline


class Job(NamedTuple):
    """One file, with its options."""

    path: str
    name: str
    linter: Linter
    fail_on: str
    accepted: Sequence[BaselineEntry]
    mode: Mode
    named: bool = True  # it was not found in a folder

    def run(self) -> Outcome:
        """Check the file. Whatever goes wrong is in the outcome."""
        try:
            source = files.read(self.path)
        except OSError as error:
            return Outcome(error=f"cannot read {self.name}: {error.strerror}")
        try:
            with kept_in(Journal()) as notes:
                return replace(_check(self, source), journal=notes)
        except Exception as error:
            return internal_fault(self.name, error)


@dataclass
class Outcome:
    """What one file gave."""

    report: str = ""
    contents: str = ""  # a diff, or repaired standard input: it goes out byte for byte
    error: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    tally: statistics.Totals = field(default_factory=statistics.Totals)
    entries: list[BaselineEntry] = field(default_factory=list)
    repair: Repair | None = None
    part: checking.CheckedPart | None = None  # of a built file, as it comes from another process
    partial: bool = False  # more of the same file follows
    journal: Journal = field(default_factory=Journal)  # of the whole file, in its last outcome


class Repair(NamedTuple):
    """A file's text before and after its fixes, and the outcome if it can be written."""

    before: str
    after: str
    outcome: Outcome


def internal_fault(name: str, error: Exception) -> Outcome:
    """Return the outcome for something that asmlint itself failed on."""
    return Outcome(
        error=f"{name} was not checked, because of a fault in asmlint itself ({error!r}); "
        "please report it with the file"
    )


def _examine(job: Job, source: str) -> Examined:
    """A file that is named and then skipped must not pass, unless it is for another processor."""
    code, settings = OTHER_LANGUAGE.code, job.linter.settings
    severity = settings.severities.get(code, "warning")
    if reason := needs_compiling(job.path):
        skipped = whole_file(job.name, code, f"this was not checked: {reason}")
        return Examined([replace(skipped, severity=severity)] if code in settings.enabled else [])
    examined = job.linter.examine(source, job.name)
    findings = [
        replace(one, severity=severity) if job.named and one.message.endswith(SP3) else one
        for one in examined.findings
    ]
    return replace(examined, findings=findings)


def _check(job: Job, source: str) -> Outcome:
    examined, mode = _examine(job, source), job.mode
    counts = Counter(files=1, accesses=examined.lds_accesses, checked=examined.lds_checked)
    counts.update(kernels=examined.kernels, built=bool(examined.kernels))
    outcome = _outcome(job, source, examined.findings, counts)
    if not (mode.fix or mode.diff):
        return outcome
    result = FixResult(source, 0, examined.findings)
    if outcome.counts["safe"] or (mode.unsafe and outcome.counts["unsafe"]):
        result = job.linter.fix(
            source,
            job.name,
            unsafe=mode.unsafe,
            choose=partial(_new_findings, job.accepted) if job.accepted else None,
        )
    fixed = _outcome(job, result.text, result.findings, counts + Counter(fixed=result.applied))
    if mode.diff:
        fixed.contents = diff.difference(job.name, source, result.text)
    elif job.path == files.STDIN:
        fixed.contents = result.text
    elif result.applied:
        outcome.repair = Repair(source, result.text, fixed)
        return outcome
    return fixed


def _new_findings(
    accepted: Sequence[BaselineEntry], source: str, found: list[Finding]
) -> list[Finding]:
    return baseline.sort_out(source, found, accepted).new


def _outcome(job: Job, source: str, findings: list[Finding], counts: Counter[str]) -> Outcome:
    new, known, gone = baseline.sort_out(source, findings, job.accepted)
    outcome = outcome_of(job, source, new, known)
    outcome.counts.update(counts, gone=sum(entry.code in job.linter.codes for entry in gone))
    if job.mode.recording:
        outcome.entries = baseline.entries_for(source, findings)
    return outcome


def outcome_of(
    job: Job,
    source: str,
    new: list[Finding],
    known: list[Finding],
    seen: Counter[object] | None = None,
) -> Outcome:
    """Count and format some findings. The `known` ones are those that the baseline accepts."""
    outcome = Outcome(tally=statistics.tally(new))
    outcome.counts.update(finding.severity for finding in new)
    outcome.counts.update("safe" if f.fix.safe else "unsafe" for f in new if f.fix)
    outcome.counts.update(
        failing=any(f.severity in SEVERITIES[SEVERITIES.index(job.fail_on) :] for f in new),
        known=len(known),
        unread=any(
            finding.code in ALWAYS_SELECTED and finding.severity != "hint"
            for finding in (new if job.mode.recording else known)
        ),
    )
    if job.mode.format:
        checked = Checked(source, new, known, job.mode.colour, seen)
        outcome.report = FORMATS[job.mode.format].part(checked)
    return outcome
