"""A register is read that no path has written."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.allocation import misplaced_ids, unwritten_reads
from asmlint.isa.registers import spell
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.kernel.faults import DESCRIPTOR, Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "kernel/unwritten-register",
    "A register is read that no path has written",
    "It holds whatever an earlier wave left there. The descriptor says which registers the launch "
    "fills. A copy, and an operand of which any part has been written, are not reported.",
    """
    - k: s_load_dword s4, s[4:5], 0
    + k: s_load_dword s4, s[0:1], 0
      s_endpgm"""
    + DESCRIPTOR,
    when_to_ignore="If any value will do, as when the result is masked off later, or if the "
    "register is written through M0 or by code that could not be followed.",
)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    if "next_free_sgpr" in kernel.descriptor:
        for index, missing in unwritten_reads(kernel).items():
            message = f"{context.mnemonic(index)} reads {spell(missing)}, which no path has written"
            if missing & misplaced_ids(kernel):
                message += f"; {context.target.name} has the workgroup's ids in ttmp9 and ttmp7"
            yield Fault(index, missing, message)
