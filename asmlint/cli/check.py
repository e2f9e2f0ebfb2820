"""`asmlint check`: run over many files, and print what each gave in order."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from asmlint import FixResult, host
from asmlint.cli import files
from asmlint.output import json_format, statistics, text
from asmlint.rules.rule import counted

TROUBLE = 2  # the exit status when something could not be done


@dataclass
class Outcome:
    """What one file gave."""

    report: str = ""
    contents: str = ""  # a diff, or repaired standard input: it goes out byte for byte
    error: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    tally: statistics.Tally = field(default_factory=statistics.Tally)


def run_check(arguments: argparse.Namespace) -> int:
    """Check or fix every path, and return the exit status."""
    # The analyses make many small objects and few cycles.
    gc.set_threshold(100_000, 10, 10)
    paths, errors = _collect(arguments.paths)
    filtering = arguments.fix and not arguments.diff and files.STDIN in paths
    report = sys.stderr if filtering or arguments.diff else sys.stdout
    is_json = arguments.output_format == "json"
    totals: Counter[str] = Counter()
    tally = statistics.Tally()
    started = False
    for error in errors:
        complain(error)
    for outcome in _outcomes(paths, arguments):
        totals += outcome.counts
        tally.add(outcome.tally)
        if outcome.contents:
            sys.stdout.buffer.write(host.encode(outcome.contents))
        if outcome.report:
            report.write((",\n" if started else "[\n") * is_json + outcome.report)
            started = True
        if outcome.error:
            errors.append(outcome.error)
            complain(outcome.error)
    if arguments.statistics:
        report.write(tally.as_json() if is_json else tally.as_text())
    elif is_json:
        report.write("\n]\n" if started else "[]\n")
    if totals["files"] and not is_json:
        sys.stdout.flush()
        print(_summary(totals, arguments), file=sys.stderr)
    changes_left = arguments.diff and totals["fixed"]
    return TROUBLE if errors else int(bool(totals["error"] or totals["warning"] or changes_left))


def complain(message: str) -> None:
    """Print an error that is not a finding."""
    sys.stdout.flush()
    print(f"asmlint: error: {text.printable(message)}", file=sys.stderr)


def _collect(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return the files to check, each once, and what went wrong in finding them."""
    paths: dict[str, str] = {}
    errors = []
    for name in names:
        try:
            found = (
                list(files.files_in(name))
                if name != files.STDIN and os.path.isdir(name)
                else [name]
            )
        except OSError as error:
            errors.append(f"cannot read {error.filename}: {error.strerror}")
            continue
        if not found:
            errors.append(f"there is no {', '.join(files.SUFFIXES)} file in {name}")
        for path in found:
            paths.setdefault(os.path.realpath(path), path)
    return list(paths.values()), errors


def _outcomes(paths: list[str], arguments: argparse.Namespace) -> Iterator[Outcome]:
    work = partial(_process, arguments=arguments)
    jobs = min(arguments.jobs or os.cpu_count() or 1, len(paths))
    if jobs < 2 or files.STDIN in paths:
        yield from map(work, paths)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs)
    try:
        yield from pool.map(work, paths)
    except BrokenExecutor:
        yield Outcome(error="a worker was killed, so some files were not checked; try --jobs 1")
    finally:
        pool.shutdown(cancel_futures=True)


def _process(path: str, arguments: argparse.Namespace) -> Outcome:
    name = arguments.stdin_filename if path == files.STDIN else path
    try:
        source = files.read(path)
    except OSError as error:
        return Outcome(error=f"cannot read {name}: {error.strerror}")
    try:
        return _lint(path, name, source, arguments)
    except Exception as error:
        return Outcome(
            error=f"{name} was not checked, because of a fault in asmlint itself ({error!r}); "
            "please report it with the file"
        )


def _lint(path: str, name: str, source: str, arguments: argparse.Namespace) -> Outcome:
    examined = arguments.linter.examine(source, name)
    findings = examined.findings
    outcome = Outcome(
        counts=Counter(files=1, accesses=examined.lds_accesses, checked=examined.lds_checked)
    )
    if arguments.fix or arguments.diff:
        result = FixResult(source, 0, findings)
        if any(finding.fix for finding in findings):
            result = arguments.linter.fix(source, name, unsafe=arguments.unsafe_fixes)
        try:
            if arguments.diff:
                outcome.contents = text.difference(name, source, result.text)
            elif path == files.STDIN:
                outcome.contents = result.text
            elif result.applied:
                files.replace(path, result.text)
        except OSError as error:
            outcome.error = (
                f"cannot fix {name}: {error.strerror}; it is unchanged. "
                "Make it writable, or see the fixes with --diff"
            )
        else:
            findings = result.findings
            outcome.counts["fixed"] = result.applied
    outcome.counts.update(finding.severity for finding in findings)
    outcome.counts.update("safe" if f.fix.safe else "unsafe" for f in findings if f.fix)
    if arguments.statistics:
        outcome.tally = statistics.tally(findings)
    elif arguments.output_format == "json":
        outcome.report = json_format.render(findings)
    elif arguments.output_format == "concise":
        outcome.report = text.concise(findings)
    else:
        outcome.report = text.full(findings)
    return outcome


def _summary(totals: Counter[str], arguments: argparse.Namespace) -> str:
    found = [counted(totals[kind], kind) for kind in ("error", "warning", "hint") if totals[kind]]
    parts = [f"{counted(totals['files'], 'file')}: {', '.join(found) or 'no findings'}"]
    if totals["fixed"]:
        parts[0] += " would be left" if arguments.diff else " left"
        parts.append(f"{totals['fixed']} {'would be fixed' if arguments.diff else 'fixed'}")
    if totals["safe"] and not (arguments.fix or arguments.diff):
        parts.append(f"{totals['safe']} can be fixed with --fix")
    if totals["unsafe"] and not (arguments.fix and arguments.unsafe_fixes):
        parts.append(f"{totals['unsafe']} with --fix --unsafe-fixes")
    if accesses := totals["accesses"]:
        share = 1000 * totals["checked"] // accesses / 10  # rounded down, so 100% means all
        parts.append(
            f"{totals['checked']} of {counted(accesses, 'LDS access')} checked ({share:g}%)"
        )
    return "; ".join(parts) + "."
