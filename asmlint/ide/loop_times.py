"""The estimated cycles of each loop, for a line above it."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from asmlint.analysis.timing.simulator import Scenario
from asmlint.analysis.timing.timeline import Loop, estimate
from asmlint.ide.view import View
from asmlint.isa.timing import TIMINGS
from asmlint.report.lds import unpriced_because
from asmlint.report.omissions import gaps_of, labels_by_instruction
from asmlint.report.times import distinct_loops, indices_of
from asmlint.report.words import CAUSES
from asmlint.rules.wording import counted


class LoopNote(NamedTuple):
    """Text to show above a line."""

    line: int
    text: str


def loop_notes(view: View) -> list[LoopNote]:
    """Return a note for each line at which loops start, if the target has timing figures."""
    context = view.context
    if not (context and context.code.subtarget.name in TIMINGS):
        return []
    code, loops = context.code, defaultdict(list)
    scenario = Scenario(view.memory_latency)
    labels = {index: code.unit.labels[name].origin for name, index in code.labels.items()}
    for kernel in context.program.kernels:
        if any(block.loops for block in kernel.blocks):
            lds = context.lds(kernel)
            timeline = estimate(kernel, lds, scenario)
            unpriced = {index: unpriced_because(kernel, lds, index) for index in lds.instructions}
            gaps = labels_by_instruction(gaps_of(kernel, lds, timeline, unpriced, ()))
            for loop in distinct_loops(timeline):
                origin = labels.get(loop.head.start) or code.origins[loop.head.start]
                lines = [step.line for step in origin.chain() if step.source is code.unit.focus]
                if lines:
                    loops[lines[0]].append((loop, sum(index in gaps for index in indices_of(loop))))
    return [LoopNote(line, _describe(alike)) for line, alike in sorted(loops.items())]


def _describe(loops: list[tuple[Loop, int]]) -> str:
    """Each loop comes with the count of its instructions that are not fully modelled."""
    slowest, gaps = max(loops, key=lambda pair: pair[0].cycles)
    causes = sorted(zip(CAUSES[1:], slowest.spent[1:], strict=True), key=lambda pair: -pair[1])
    parts = [
        f"Estimated {slowest.cycles} cycles a trip"
        + (f" (the slowest of {counted(len(loops), 'loop')})" if len(loops) > 1 else ""),
        *(f"{cause} {cycles}" for cause, cycles in causes if cycles),
        f"matrix use {slowest.matrix_use:.0%}" if slowest.matrix_busy else "",
        f"{counted(gaps, 'instruction')} not fully modelled" if gaps else "",
    ]
    return ", ".join(filter(None, parts))
