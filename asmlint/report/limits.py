"""The part of a report that says how large each argument may be."""

from __future__ import annotations

from asmlint.analysis.dataflow.offsets import Offsets, Step
from asmlint.analysis.dataflow.pointers import Pointers
from asmlint.program.arguments import argument_name
from asmlint.program.kernels import Kernel
from asmlint.report.data import ArgumentLimit
from asmlint.report.times import where
from asmlint.rules.memory.offset_wrap import how_it_wraps


def argument_limits(kernel: Kernel, pointers: Pointers) -> list[ArgumentLimit]:
    """Return the least limit of each argument that has one."""
    least: dict[int, Step] = {}
    for step in sorted(Offsets(pointers).steps(), key=lambda one: one.limit or 0):
        least.setdefault(step.argument, step)
    return [
        ArgumentLimit(
            argument_name(kernel, offset),
            offset,
            step.limit,
            where(kernel.code, step.at),
            f"{kernel.code.ops[step.at].statement.mnemonic} {how_it_wraps(step)}",
        )
        for offset, step in sorted(least.items())
    ]
