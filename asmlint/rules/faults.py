"""A shorthand for the rules that look at one kernel and point at its instructions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from asmlint.program.code import Code
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.places import Place
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related, Severity
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import Need, RawFinding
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
    related: Sequence[tuple[int, str]] = ()  # other instructions, each with its part in this
    # Its fix, if one is certain: a new text for the instruction, or others to put above it.
    replacement: str | None = None
    above: tuple[str, ...] = ()
    safe: bool = True
    data: Mapping[str, object] | None = None
    elsewhere: Sequence[int] = ()  # a comment or a baseline's entry for one of these accepts it


def checks_each_kernel(
    rule: Rule,
) -> Callable[[Callable[[Context, Kernel], Iterator[Fault]]], Check]:
    """Mark a function that yields one kernel's faults as the check of a rule."""

    def as_check(find: Callable[[Context, Kernel], Iterator[Fault]]) -> Check:
        @checks(rule)
        @for_each_kernel
        def check(context: Context, kernel: Kernel) -> Iterator[RawFinding]:
            return (_finding(context.code, rule, fault) for fault in find(context, kernel))

        return check

    return as_check


def _finding(code: Code, rule: Rule, fault: Fault) -> RawFinding:
    written = not code.ops[fault.at].reads & fault.registers
    finding = Finding(
        instruction_span(code, fault.at, fault.registers, written),
        rule.code,
        fault.severity,
        fault.message,
        tuple(Related(instruction_span(code, at), part) for at, part in fault.related),
        fault.data or {},
        witness=witness_of(code, fault.witness) if fault.witness else None,
    )
    needs = [Need(Place(fault.at), instructions=fault.above)] if fault.above else []
    return RawFinding(fault.at, finding, needs, fault.safe, fault.replacement, fault.elsewhere)


def instructions_of(kernel: Kernel) -> Iterator[tuple[int, Op]]:
    """Yield a kernel's instructions with their indices, block by block."""
    for block in kernel.blocks:
        yield from enumerate(kernel.code.ops[block.start : block.stop], block.start)
