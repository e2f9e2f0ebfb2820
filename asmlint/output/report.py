"""Make the report of a text."""

from __future__ import annotations

from dataclasses import replace

from asmlint.analysis.lanes.behaviour import LdsBehaviour
from asmlint.analysis.lds_costs import waves_of
from asmlint.analysis.timeline import estimate
from asmlint.isa.timing import TIMINGS, Timing
from asmlint.output import report_gaps, report_lds, report_times
from asmlint.output.report_data import Gap, KernelReport, Report
from asmlint.program.kernels import Kernel
from asmlint.rules import coverage_docs
from asmlint.rules.checker import Settings, Study
from asmlint.rules.findings import Finding
from asmlint.rules.reading import entries_of, obstacle_to, source_of
from asmlint.syntax.unit import named_target


def report_of(text: str, path: str, settings: Settings) -> Report:
    """Estimate a text's cycles and LDS costs, for the first of its targets and symbols."""
    entries = entries_of(text, path, [settings.assumptions])
    if isinstance(entries, Finding):
        return Report(path, None, False, [Gap(entries.message)])
    report = _report(max(entries, key=_has_timing), path, settings)
    if len(entries) > 1:
        report.not_estimated.append(Gap("the bundle's other targets; pick one with --target"))
    return report


def _has_timing(text: str) -> bool:
    target = named_target(text)
    return bool(target and target.processor and target.processor.name in TIMINGS)


def _report(text: str, path: str, settings: Settings) -> Report:
    study = Study(text, path, replace(settings, others=()))
    if (unit := study.unit) is None:
        refusal = source_of(text, path)
        assert isinstance(refusal, Finding)
        return Report(path, None, False, [Gap(refusal.message)])
    context, target = study.context, str(unit.target) if unit.target else None
    problems = [*unit.problems, *(context.program.problems if context else ())]
    problems = [problem for problem in problems if problem.code != coverage_docs.METADATA.code]
    gaps = list(report_gaps.unread(unit, problems))
    included = list(unit.included)
    if context is None:
        obstacle = None if unit.halted else obstacle_to(unit)
        reason = obstacle[1] if obstacle else "nothing was checked, because reading had to stop"
        gaps.insert(0, Gap(reason.replace("checked", "estimated", 1)))
        return Report(path, target, False, gaps, included)
    timing = TIMINGS.get(context.code.processor.name)
    if timing is None:
        known = ", ".join(TIMINGS)
        message = f"there is no estimate of cycles for {target}; only {known} have timing figures"
        gaps.insert(0, Gap(message))
    else:
        gaps += report_gaps.unfixed(study.finish())
    labels, kernels = report_times.label_names(context.code), []
    for kernel in context.program.kernels:
        kernels.append(_kernel(kernel, context.lds(kernel), timing, labels))
        gaps += report_gaps.kernel_gaps(kernel, context.lds(kernel), timing)
    if others := settings.others:
        gaps.append(Gap(f"all but the first of {1 + len(others)} choices of target and symbols"))
    assumptions = report_gaps.assumptions(timing) if timing else []
    complete = timing is not None and not problems
    return Report(path, target, complete, gaps, included, assumptions, kernels, unit.source.lines)


def _kernel(
    kernel: Kernel, lds: LdsBehaviour, timing: Timing | None, labels: dict[int, str]
) -> KernelReport:
    timeline = estimate(kernel, lds)
    accesses, maps = report_lds.access_reports(kernel, lds, timeline)
    return KernelReport(
        kernel.name,
        waves_of(kernel) if kernel.workgroup_size else None,
        report_times.loop_reports(kernel, timeline, labels),
        report_times.block_reports(kernel.code, timeline, labels),
        report_times.costliest_lines(kernel.code, timeline, timing.issue_cycles) if timing else [],
        accesses,
        maps,
        list(report_lds.buffer_reports(kernel, lds, accesses, maps)),
    )
