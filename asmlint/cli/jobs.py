"""The work on one file. It may run in another process, and changes nothing on disk."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from asmlint import Finding, FixResult, Linter
from asmlint.cli import files
from asmlint.output import baseline, diff, statistics
from asmlint.output.baseline import Entry
from asmlint.output.formats import FORMATS, Checked
from asmlint.rules.findings import SEVERITIES
from asmlint.rules.registry import ALWAYS_SELECTED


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
    accepted: Sequence[Entry]
    mode: Mode


@dataclass
class Outcome:
    """What one file gave."""

    report: str = ""
    contents: str = ""  # a diff, or repaired standard input: it goes out byte for byte
    error: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    tally: statistics.Tally = field(default_factory=statistics.Tally)
    entries: list[Entry] = field(default_factory=list)
    repair: Repair | None = None


class Repair(NamedTuple):
    """A file's text before and after its fixes, and the outcome if it can be written."""

    before: str
    after: str
    outcome: Outcome


def run_job(job: Job) -> Outcome:
    """Check a file. Whatever goes wrong is in the outcome."""
    try:
        source = files.read(job.path)
    except OSError as error:
        return Outcome(error=f"cannot read {job.name}: {error.strerror}")
    try:
        return _check(job, source)
    except Exception as error:
        return Outcome(
            error=f"{job.name} was not checked, because of a fault in asmlint itself ({error!r}); "
            "please report it with the file"
        )


def _check(job: Job, source: str) -> Outcome:
    examined, mode = job.linter.examine(source, job.name), job.mode
    counts = Counter(files=1, accesses=examined.lds_accesses, checked=examined.lds_checked)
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


def _new_findings(accepted: Sequence[Entry], source: str, found: list[Finding]) -> list[Finding]:
    return baseline.sort_out(source, found, accepted).new


def _outcome(job: Job, source: str, findings: list[Finding], counts: Counter[str]) -> Outcome:
    new, known, gone = baseline.sort_out(source, findings, job.accepted)
    outcome = Outcome(counts=counts.copy(), tally=statistics.tally(new))
    outcome.counts.update(finding.severity for finding in new)
    outcome.counts.update("safe" if f.fix.safe else "unsafe" for f in new if f.fix)
    outcome.counts.update(
        failing=any(f.severity in SEVERITIES[SEVERITIES.index(job.fail_on) :] for f in new),
        known=len(known),
        gone=sum(entry.code in job.linter.codes for entry in gone),
        unread=any(
            finding.code in ALWAYS_SELECTED and finding.severity != "hint"
            for finding in (findings if job.mode.recording else known)
        ),
    )
    if job.mode.recording:
        outcome.entries = baseline.entries_for(source, findings)
    if job.mode.format:
        outcome.report = FORMATS[job.mode.format].part(Checked(source, new, known, job.mode.colour))
    return outcome
