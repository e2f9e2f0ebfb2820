"""Put together the report of each kernel and function in a file."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace

from asmlint.analysis.dataflow.pointers import pointers_of
from asmlint.analysis.occupancy import occupancy_of
from asmlint.analysis.timing.lds_costs import waves_of
from asmlint.analysis.timing.simulator import Scenario
from asmlint.analysis.timing.timeline import Timeline, estimate
from asmlint.program.kernels import Kernel
from asmlint.report import omissions
from asmlint.report.bottleneck import bottleneck_of
from asmlint.report.data import KernelReport, Omission
from asmlint.report.lds import access_reports, buffer_reports, unpriced_because
from asmlint.report.limits import argument_limits
from asmlint.report.memory import global_accesses
from asmlint.report.names import Names
from asmlint.report.registers import live_registers
from asmlint.report.times import Times, places_of
from asmlint.report.tracks import trip_timeline
from asmlint.rules.context import Context


class KernelReports:
    """Reports them one after another, and gathers what each leaves out.

    Code that no kernel reaches often runs on into a kernel's. It is given only what is its own.
    """

    def __init__(self, context: Context, scenario: Scenario, faults: Omission | None) -> None:
        self._context, self._scenario, self._names = context, scenario, Names(context.program)
        self._faulty_lines = set(faults.lines if faults else ())
        self._reported: set[int] = set()
        self.omissions: list[Omission] = []

    def report(self, kernel: Kernel) -> KernelReport:
        """Return the next one's report."""
        kind, lds = self._kind(kernel), self._context.lds(kernel)
        own = set(kernel.indices) - (self._reported if kind == "unreached" else set())
        self._reported |= own
        timeline = _only(own, estimate(kernel, lds, self._scenario))
        unpriced = {i: unpriced_because(kernel, lds, i) for i in lds.instructions if i in own}
        gaps = omissions.gaps_of(kernel, lds, timeline, unpriced, self._faulty_lines)
        self.omissions += omissions.kernel_omissions(kernel, lds, gaps, own)
        labels = omissions.labels_by_instruction(gaps)
        times = Times(kernel, lds, self._scenario, timeline, self._names, labels)
        places = places_of(kernel, timeline)
        accesses, maps = access_reports(kernel, lds, timeline, unpriced, places)
        buffers = list(buffer_reports(kernel, lds, accesses, maps))
        occupancy, hot = occupancy_of(kernel, lds) if kernel.launched else None, timeline.hot_loop
        limits = argument_limits(kernel, pointers_of(kernel))
        return KernelReport(
            kernel.name,
            waves_of(kernel) if kernel.workgroup_size else None,
            times.loops(),
            times.blocks(),
            times.costliest_lines(),
            accesses,
            maps,
            buffers,
            [limit for limit in limits if limit.where.index in own],
            self._names.demangled(kernel.name),
            kind,
            occupancy,
            live_registers(kernel, own),
            global_accesses(kernel, timeline, places),
            bottleneck_of(times, buffers, occupancy) if hot or kind != "unreached" else None,
            trip_timeline(kernel.code, hot) if hot else None,
        )

    def _kind(self, kernel: Kernel) -> str:
        if kernel.launched:
            return "kernel"
        is_named = kernel.name in kernel.code.unit.functions
        is_alone = self._reported.isdisjoint(kernel.indices)
        returns = any(map(kernel.returns_from, kernel.blocks))
        return "function" if is_named or (is_alone and returns) else "unreached"


def _only(own: Container[int], timeline: Timeline) -> Timeline:
    return replace(
        timeline,
        blocks={block: time for block, time in timeline.blocks.items() if block.start in own},
        loops=[loop for loop in timeline.loops if loop.head.start in own],
        memory={index: cost for index, cost in timeline.memory.items() if index in own},
    )
