"""Make the report of a text."""

from __future__ import annotations

from dataclasses import replace

from asmlint.analysis.dataflow.pointers import pointers_of
from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.timing.lds_costs import waves_of
from asmlint.analysis.timing.timeline import estimate
from asmlint.isa.timing import TIMINGS, Timing
from asmlint.lint.reading import entries_of, obstacle_to, source_of
from asmlint.lint.session import LintSession, Settings
from asmlint.program.kernels import Kernel
from asmlint.report import omissions, times
from asmlint.report.data import KernelReport, Omission, Report
from asmlint.report.lds import access_reports, buffer_reports
from asmlint.report.limits import argument_limits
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
    session = LintSession(text, path, replace(settings, others=()))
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
    timing = TIMINGS.get(context.code.subtarget.name)
    if timing is None:
        known = ", ".join(TIMINGS)
        message = f"there is no estimate of cycles for {target}; only {known} have timing figures"
        gaps.insert(0, Omission(message))
    else:
        gaps += omissions.unfixed(session.finish())
    labels, kernels = times.label_names(context.code), []
    for kernel in context.program.kernels:
        kernels.append(_kernel(kernel, context.lds(kernel), timing, labels))
        gaps += omissions.kernel_gaps(kernel, context.lds(kernel))
    if others := settings.others:
        gaps.append(
            Omission(f"all but the first of {1 + len(others)} choices of target and symbols")
        )
    assumptions = omissions.assumptions(timing) if timing else []
    complete = timing is not None and not problems
    return Report(path, target, complete, gaps, included, assumptions, kernels, unit.source.lines)


def _kernel(
    kernel: Kernel, lds: LdsBehaviour, timing: Timing | None, labels: dict[int, str]
) -> KernelReport:
    timeline = estimate(kernel, lds)
    accesses, maps = access_reports(kernel, lds, timeline)
    return KernelReport(
        kernel.name,
        waves_of(kernel) if kernel.workgroup_size else None,
        times.loop_reports(kernel, timeline, labels),
        times.block_reports(kernel.code, timeline, labels),
        times.costliest_lines(kernel.code, timeline, timing.issue_cycles) if timing else [],
        accesses,
        maps,
        list(buffer_reports(kernel, lds, accesses, maps)),
        argument_limits(kernel, pointers_of(kernel)),
    )
