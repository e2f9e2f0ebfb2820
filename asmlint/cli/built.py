"""The work on a built file: its parts go to other processes, and their results are joined here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from asmlint import host
from asmlint.binaries.checking import BuiltFile, CheckedPart, check_part
from asmlint.binaries.merging import merged
from asmlint.binaries.parts import Part
from asmlint.cli.jobs import Job, Outcome, internal_fault, outcome_of
from asmlint.cli.summary import PASSED_OVER
from asmlint.host.journal import kept_in
from asmlint.lint.session import Settings
from asmlint.output import baseline, statistics
from asmlint.rules.findings import Finding
from asmlint.syntax.inputs.languages import SOURCE_SUFFIXES


class PartJob(NamedTuple):
    """Some kernels of a built file. One with no part stands for the end of the file."""

    name: str
    part: Part | None
    settings: Settings
    done: float = 1.0  # the share of the file that is checked with it

    def run(self) -> Outcome:
        """Check the part. Whatever goes wrong is in the outcome."""
        try:
            return Outcome(part=self.part and check_part(self.part, self.name, self.settings))
        except Exception as error:
            return internal_fault(f"a part of {self.name}", error)


class BuiltRun:
    """One built file, from its first part to its last outcome."""

    def __init__(self, job: Job) -> None:
        self.job, self._files = job, ExitStack()
        self._built: BuiltFile | None = None
        self._accepted = list(job.accepted)
        self._seen: Counter[object] = Counter()
        self._source_lines = lru_cache(maxsize=8)(_source_lines)
        self._last = Outcome(counts=Counter(files=1, built=1))

    def close(self) -> None:
        """Close the file, and remove what was unpacked."""
        self._files.close()

    def jobs(self) -> Iterator[PartJob]:
        """Yield a job for each part, and one for the end."""
        job, settings = self.job, self.job.linter.settings
        try:
            stream = self._files.enter_context(open(job.path, "rb"))  # noqa: SIM115
            self._built = BuiltFile(stream, job.name, settings, job.named)
            self._files.callback(self._built.close)
            for work in self._built.work():
                yield PartJob(job.name, work.part, work.settings, work.done)
        except OSError as error:
            self._last.error = f"cannot read {job.name}: {error.strerror or error}"
        except Exception as error:
            self._last.error = internal_fault(job.name, error).error
        yield PartJob(job.name, None, settings)

    def take(self, job: PartJob, result: Outcome) -> Iterator[Outcome]:
        """Take the result of the next job, and yield what can be printed."""
        self._last.error = self._last.error or result.error
        checked = (result.part or CheckedPart()) if job.part else None
        self._last.counts += checked.counts if checked else Counter()
        for findings in self._built.take(checked) if self._built else ():
            if findings:
                yield self._bundle(findings)
        if not job.part:
            self.close()
            yield self._end()

    def _bundle(self, findings: list[Finding]) -> Outcome:
        """A baseline has each target's own findings, so that `--target` does not change them."""
        new, known, self._accepted = baseline.sort_out("", findings, self._accepted)
        shown = merged(new)
        if self.job.mode.format == "full":
            with kept_in(self._last.journal):
                shown = [_with_source_text(one, self._source_lines) for one in shown]
        outcome = outcome_of(self.job, "", shown, merged(known), self._seen)
        self._last.counts["unread"] |= outcome.counts.pop("unread", 0)
        self._last.tally.add(outcome.tally)
        if self.job.mode.recording:
            self._last.entries += baseline.entries_for("", findings)
        return replace(outcome, tally=statistics.Totals(), entries=[], partial=True)

    def _end(self) -> Outcome:
        last, settings = self._last, self.job.linter.settings
        last.tally.files = Counter(dict.fromkeys(last.tally.files, 1))
        if not (settings.kernels or settings.assumptions.target):
            last.counts["gone"] = sum(entry.code in settings.enabled for entry in self._accepted)
        if self._built and (reason := self._built.passed_over):
            last.counts = Counter({PASSED_OVER + reason: 1})
        return last


def _with_source_text(finding: Finding, lines_of: Callable[[str], list[str]]) -> Finding:
    if not (span := finding.source):
        return finding
    line = "".join(lines_of(span.path)[span.line - 1 : span.line]).rstrip()
    return replace(finding, source=replace(span, line_text=line))


def _source_lines(path: str) -> list[str]:
    """The path comes from the built file, so nothing but source code is shown."""
    try:
        is_source = path.lower().endswith((*SOURCE_SUFFIXES, ".h"))
        return host.read_include(path).removeprefix("\ufeff").split("\n") if is_source else []
    except (OSError, ValueError):
        return []
