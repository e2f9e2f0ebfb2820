"""The estimated cycles of each loop, for a line above it."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from asmlint.analysis.timing.timeline import Loop, estimate
from asmlint.ide.view import View
from asmlint.isa.timing import TIMINGS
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
    labels = {index: code.unit.labels[name].origin for name, index in code.labels.items()}
    for kernel in context.program.kernels:
        if any(block.loops for block in kernel.blocks):
            for loop in estimate(kernel, context.lds(kernel)).loops:
                origin = labels.get(loop.head.start) or code.origins[loop.head.start]
                lines = [step.line for step in origin.chain() if step.source is code.unit.focus]
                if lines:
                    loops[lines[0]].append(loop)
    return [LoopNote(line, _describe(alike)) for line, alike in sorted(loops.items())]


def _describe(loops: list[Loop]) -> str:
    slowest = max(loops, key=lambda loop: loop.cycles)
    spent = slowest.spent
    causes = ("nops", spent.nops), ("MFMA stall", spent.matrix), ("LDS stall", spent.lds)
    parts = [
        f"Estimated {slowest.cycles} cycles a trip"
        + (f" (the slowest of {counted(len(loops), 'loop')})" if len(loops) > 1 else ""),
        *(f"{cause} {cycles}" for cause, cycles in causes if cycles),
        f"MFMA use {slowest.matrix_use:.0%}" if slowest.matrix_busy else "",
    ]
    return ", ".join(filter(None, parts))
