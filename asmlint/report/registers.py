"""The part of a report that is about live registers."""

from __future__ import annotations

from asmlint.analysis.pressure import pressure_of
from asmlint.program.kernels import Kernel
from asmlint.report.data import Live, LiveRegisters, Peak
from asmlint.report.times import where


def live_registers(kernel: Kernel, own: set[int]) -> LiveRegisters:
    """Count them at some of a kernel's instructions, and find the peaks."""
    code = kernel.code
    live = [
        Live(index, code.origins[index].outermost.line, *counts)
        for index, counts in pressure_of(kernel).items()
        if index in own
    ]
    vector, scalar = max(live, key=lambda one: one.vector), max(live, key=lambda one: one.sgprs)
    return LiveRegisters(
        Peak(vector.vector, where(code, vector.index)),
        Peak(scalar.sgprs, where(code, scalar.index)),
        live,
    )
