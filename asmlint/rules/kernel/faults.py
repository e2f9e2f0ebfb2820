"""What the rules of this family share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Severity
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Check, Rule, checks, for_each_kernel
from asmlint.rules.witnesses import witness_of

if TYPE_CHECKING:
    from asmlint.analysis.values.witness import Witness

# For their examples.
DESCRIPTOR = """
      .amdhsa_kernel k
      .amdhsa_group_segment_fixed_size 256
      .amdhsa_user_sgpr_kernarg_segment_ptr 1
      .amdhsa_next_free_sgpr 8
      .amdhsa_next_free_vgpr 8
      .amdhsa_accum_offset 8
      .end_amdhsa_kernel
    """
ONE_WAVE = "target=gfx942 workgroup-size=64"


class Fault(NamedTuple):
    """Something that is wrong at one instruction."""

    at: int
    registers: int  # to point at
    message: str
    severity: Severity = "warning"
    witness: Witness | None = None


def checks_each_kernel(
    rule: Rule,
) -> Callable[[Callable[[Context, Kernel], Iterator[Fault]]], Check]:
    """Mark a function that yields one kernel's faults as the check of a rule."""

    def as_check(find: Callable[[Context, Kernel], Iterator[Fault]]) -> Check:
        @checks(rule)
        @for_each_kernel
        def check(context: Context, kernel: Kernel) -> Iterator[RawFinding]:
            for index, among, message, severity, shown in find(context, kernel):
                written = not context.code.ops[index].reads & among
                where = instruction_span(context.code, index, among, written)
                witness = witness_of(context.code, shown) if shown else None
                yield RawFinding(
                    index, Finding(where, rule.code, severity, message, witness=witness)
                )

        return check

    return as_check


def instructions_of(kernel: Kernel) -> Iterator[tuple[int, Op]]:
    """Yield a kernel's instructions with their indices, block by block."""
    for block in kernel.blocks:
        yield from enumerate(kernel.code.ops[block.start : block.stop], block.start)
