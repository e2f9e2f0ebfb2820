"""Make the report of a text."""

from __future__ import annotations

from dataclasses import replace

from asmlint.analysis.timing.simulator import Scenario
from asmlint.isa.timing import TIMINGS
from asmlint.lint.reading import entries_of, obstacle_to, source_of
from asmlint.lint.session import LintSession, Settings
from asmlint.report import omissions
from asmlint.report.data import Omission, Report
from asmlint.report.kernels import KernelReports
from asmlint.rules.coverage import reading as coverage
from asmlint.rules.findings import Finding
from asmlint.syntax.unit import named_target


def report_of(text: str, path: str, settings: Settings) -> Report:
    """Estimate a text's cycles and LDS costs, for the first of its targets and symbols."""
    entries = entries_of(text, path, [settings.assumptions])
    if isinstance(entries, Finding):
        return Report(path, None, False, [Omission(entries.message)])
    report = _report(max(entries, key=_has_timing), path, settings)
    if len(entries) > 1:
        report.not_estimated.append(Omission("the bundle's other targets; pick one with --target"))
    return report


def _has_timing(text: str) -> bool:
    target = named_target(text)
    return bool(target and target.subtarget and target.subtarget.name in TIMINGS)


def _report(text: str, path: str, settings: Settings) -> Report:
    needed = (code for code in settings.enabled if code.startswith(omissions.FIXED_BY_WAITING))
    session = LintSession(text, path, replace(settings, others=(), enabled=frozenset(needed)))
    if (unit := session.unit) is None:
        refusal = source_of(text, path)
        assert isinstance(refusal, Finding)
        return Report(path, None, False, [Omission(refusal.message)])
    context, target = session.context, str(unit.target) if unit.target else None
    problems = [*unit.problems, *(context.program.problems if context else ())]
    problems = [problem for problem in problems if problem.code != coverage.METADATA.code]
    gaps = list(omissions.unread(unit, problems))
    included = list(unit.included)
    if context is None:
        obstacle = None if unit.halted else obstacle_to(unit)
        reason = obstacle[1] if obstacle else "nothing was checked, because reading had to stop"
        gaps.insert(0, Omission(reason.replace("checked", "estimated", 1)))
        return Report(path, target, False, gaps, included)
    timing, faults = TIMINGS.get(context.code.subtarget.name), None
    if timing is None:
        known = ", ".join(TIMINGS)
        message = f"there is no estimate of cycles for {target}; only {known} have timing figures"
        gaps.insert(0, Omission(message))
    elif faults := omissions.unfixed(session.finish()):
        gaps.append(faults)
    builder = KernelReports(context, Scenario(settings.memory_latency), faults)
    kernels = [builder.report(kernel) for kernel in context.program.kernels]
    gaps += builder.omissions
    if others := settings.others:
        gaps.append(
            Omission(f"all but the first of {1 + len(others)} choices of target and symbols")
        )
    report = Report(path, target, False, gaps, included, [], kernels, unit.source.lines)
    if timing is None:
        return report
    given = settings.memory_latency
    return replace(
        report,
        complete=not problems,
        assumptions=omissions.assumptions(timing, given),
        memory_latency=timing.memory.latency if given is None else given,
    )
