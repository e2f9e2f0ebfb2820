"""`asmlint check`: run over many files, and print what each gave in order."""

from __future__ import annotations

import argparse
import os
import sys
from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, TextIO

from asmlint import binaries, host
from asmlint.cli import files
from asmlint.cli.baselines import DEFAULT_NAME, WritableBaseline
from asmlint.cli.discovery import discover
from asmlint.cli.jobs import Job, Mode, Outcome
from asmlint.cli.options import Options
from asmlint.cli.summary import passed_over, summary
from asmlint.cli.terminal import TROUBLE, Progress, complain, wants_colour
from asmlint.cli.workers import outcomes, usable_cores
from asmlint.config.files import ConfigError
from asmlint.output import statistics
from asmlint.output.formats import FORMATS, Failure
from asmlint.rules.wording import counted

if TYPE_CHECKING:
    from asmlint.cli.built import BuiltRun, PartJob


def run(arguments: argparse.Namespace) -> int:
    """Check or fix every path, and return the exit status."""
    work = _Run(arguments)
    with ExitStack() as stack:
        filtering = arguments.fix and files.STDIN in work.paths
        report = sys.stderr if filtering or arguments.diff else sys.stdout
        if path := arguments.output_file:
            work.guard(path)
            report = stack.enter_context(
                open(path, "w", encoding="utf-8", errors="backslashreplace")
            )
        work.check(stack.enter_context(FORMATS[arguments.output_format].outlet(report)))
    if work.failures:
        return TROUBLE
    failing = work.totals["failing"] or (arguments.diff and work.totals["fixed"])
    return int(bool(failing) and not (arguments.exit_zero or work.recording))


class _Run:
    """Everything that can be wrong with the set-up is found before any file is touched."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments, self._options = arguments, Options(arguments)
        self._format = FORMATS[arguments.output_format]
        self.recording = arguments.write_baseline is not None
        found = discover(
            arguments.paths, self._options.excludes, arguments.force_exclude, arguments.gitignore
        )
        shard, shards = arguments.shard
        self.paths, self.failures = found.paths[shard - 1 :: shards], found.failures
        self._found, self.totals = found, Counter(excluded=found.excluded, twins=found.twins)
        self._built = {path for path in self.paths if binaries.is_built(files.head(path))}
        self._open: deque[BuiltRun] = deque()  # built files whose last part is still to come
        self._baselines: dict[str, WritableBaseline] = {}
        self._baseline_of = {path: self._baseline(path) for path in self.paths}
        self._recorded: list[str] = []
        self._options.validate(self.paths)

    def _baseline(self, path: str) -> WritableBaseline | None:
        name = self._arguments.write_baseline or self._options.of(path).get("baseline")
        if not (name or self.recording):
            return None
        if (key := os.path.abspath(name or DEFAULT_NAME)) not in self._baselines:
            self._baselines[key] = WritableBaseline(name or DEFAULT_NAME, self.recording)
        return self._baselines[key]

    def guard(self, output: str) -> None:
        """Refuse to write the report over a kernel or a baseline."""
        inputs = map(os.path.realpath, (*self.paths, *self._baselines))
        if os.path.realpath(output) in inputs or files.is_kernel_file(output):
            raise ConfigError(f"--output-file {output} would overwrite a kernel or a baseline")

    def _job(self, path: str, mode: Mode) -> Job:
        options, baseline = self._options, self._baseline_of[path]
        name, fail_on = options.name(path), options.of(path).get("fail_on", "warning")
        accepted = baseline.entries(name) if baseline and not self.recording else ()
        if path in self._found.linked:
            self.totals["linked"] += mode.fix or mode.diff
            mode = mode._replace(fix=False, diff=False)
        named = path in self._found.named
        return Job(path, name, options.linter(path), fail_on, accepted, mode, named)

    def _parts(self, jobs: list[Job]) -> Iterator[Job | PartJob]:
        for job in jobs:
            if job.path in self._built:
                from asmlint.cli.built import BuiltRun

                self._open.append(built := BuiltRun(job))
                yield from built.jobs()
            else:
                yield job

    def _outcomes(self, mode: Mode, progress: Progress) -> Generator[tuple[Job, Outcome]]:
        """Yield what each file gives, from the cache where it can."""
        jobs, arguments = [self._job(path, mode) for path in self.paths], self._arguments
        if arguments.no_cache or os.environ.get("ASMLINT_NO_CACHE") or mode.fix or mode.diff:
            yield from self._checked(jobs, progress)
            return
        from asmlint.cli.cache import Cache, default_folder, outcomes_in

        cache = Cache(arguments.cache_dir or default_folder())
        keys = [None if job.path == files.STDIN else cache.key(job) for job in jobs]
        found = [key and cache.find(key) for key in keys]
        others = [job for job, entry in zip(jobs, found, strict=True) if not entry]
        with closing(self._checked(others, progress)) as checked:
            for job, key, entry in zip(jobs, keys, found, strict=True):
                if isinstance(entry, bytes):
                    yield from ((job, outcome) for outcome in outcomes_in(entry))
                    continue
                own: list[Outcome] = []
                while not own or own[-1].partial:
                    own.append(next(checked)[1])
                    yield job, own[-1]
                if key:
                    cache.keep(key, job, own)
        cache.prune()

    def _checked(self, jobs: list[Job], progress: Progress) -> Generator[tuple[Job, Outcome]]:
        """Yield what each file gives. A built file gives something for each of its bundles."""
        processes = self._arguments.jobs or usable_cores()
        if files.STDIN in self.paths:
            processes = 1
        elif not any(job.path in self._built for job in jobs):
            processes = min(processes, len(jobs))
        kernels = 0
        try:
            with closing(outcomes(self._parts(jobs), processes)) as results:
                for job, result in results:
                    if isinstance(job, Job):
                        yield job, _repaired(job, result)
                        continue
                    built = self._open[0]
                    yield from ((built.job, one) for one in built.take(job, result))
                    if job.part:
                        kernels += result.part.counts["kernels"] if result.part else 0
                        progress.show(job.done, kernels)
                    else:
                        self._open.popleft()
        finally:
            for built in self._open:
                built.close()

    def check(self, report: TextIO) -> None:
        """Run the jobs, and write the report and the summary."""
        arguments = self._arguments
        listing = not (arguments.statistics or self.recording)
        mode = Mode(
            arguments.output_format if listing else None,
            wants_colour(arguments.color, report),
            *(arguments.fix, arguments.diff, arguments.unsafe_fixes, self.recording),
        )
        for failure in self.failures:
            complain(failure.message)
        report.write(self._format.opening() if listing else "")
        tally, started = self._print_each(report, mode)
        if not self.totals["files"] and (reasons := passed_over(self.totals)):
            self._fail(f"nothing was checked: there are only {' and '.join(reasons)}", "")
        saved = self._save_baselines()
        if arguments.statistics:
            report.write(tally.as_text() if self._format.for_people else tally.as_json())
        elif listing:
            report.write(self._format.closing(self.failures, started))
        report.flush()
        wanted = self._format.for_people or arguments.output_file or self.recording
        if wanted and (self.totals["files"] or not self.failures):
            print(
                summary(self.totals, mode, self._found.left_out), *saved, sep="\n", file=sys.stderr
            )

    def _print_each(self, report: TextIO, mode: Mode) -> tuple[statistics.Totals, bool]:
        tally, started, progress = statistics.Totals(), False, Progress(len(self.paths))
        with ExitStack() as stack:
            stack.callback(progress.clear)
            for job, outcome in stack.enter_context(closing(self._outcomes(mode, progress))):
                self.totals += outcome.counts
                tally.add(outcome.tally)
                if outcome.contents or outcome.report or outcome.error:
                    progress.clear()
                if outcome.contents:
                    sys.stdout.buffer.write(host.encode(outcome.contents))
                    sys.stdout.flush()
                if outcome.report:
                    report.write((self._format.separator if started else "") + outcome.report)
                    report.flush()
                    started = True
                if not outcome.partial:
                    self._note(job, outcome)
                    progress.advance()
        return tally, started

    def _note(self, job: Job, outcome: Outcome) -> None:
        if outcome.error:
            self._fail(outcome.error, job.name)
        elif self.recording and (baseline := self._baseline_of[job.path]):
            baseline.record(job.name, outcome.entries, job.linter.codes)
            self._recorded.append(job.name)

    def _fail(self, message: str, path: str) -> None:
        self.failures.append(Failure(message, path))
        complain(message)

    def _save_baselines(self) -> list[str]:
        notes = []
        for baseline in self._baselines.values() if self.recording else ():
            try:
                count = baseline.save(self._recorded)
                notes.append(f"{baseline.path} now accepts {counted(count, 'finding')}.")
            except OSError as error:
                self._fail(f"cannot write {baseline.path}: {error.strerror}", baseline.path)
        return notes


def _repaired(job: Job, outcome: Outcome) -> Outcome:
    """Write a file's fixes. Only this process does, so that no other can die half-way."""
    if repair := outcome.repair:
        try:
            files.replace(job.path, repair.after, expected=repair.before)
        except OSError as error:
            outcome.error = (
                f"cannot fix {job.name}: {error.strerror}; it is left as it is. "
                "See the fixes with --diff"
            )
        else:
            return repair.outcome
    return outcome
