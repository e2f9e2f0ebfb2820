"""A register is read that no path has written."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import or_

from asmlint.analysis.allocation import misplaced_ids, unwritten_reads
from asmlint.isa.registers import members, spell
from asmlint.program.definitions import LAUNCH, Definitions, definitions_of
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import DESCRIPTOR, Fault, checks_each_kernel
from asmlint.rules.findings import Severity
from asmlint.rules.rule import Rule

RULE = Rule(
    "kernel/unwritten-register",
    "A register is read that no path has written",
    "It holds whatever an earlier wave left there. The descriptor says which registers the launch "
    "fills. A read on a loop's first trip counts, and so does one word of an address, a "
    "descriptor, stored data or a matrix operand. A copy does not, nor a part of any other "
    "operand.",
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
    if "next_free_sgpr" not in kernel.descriptor:
        return
    never, first = unwritten_reads(kernel), unwritten_reads(kernel, first_trips=True)
    for index, missing in never.items():
        message = f"{context.mnemonic(index)} reads {spell(missing)}, which no path has written"
        if missing & misplaced_ids(kernel):
            message += f"; {context.target.name} has the workgroup's ids in ttmp9 and ttmp7"
        chains = definitions_of(kernel)
        others = {at for cell in members(missing) for at in chains.fate(LAUNCH, cell).uses}
        yield Fault(index, missing, message, elsewhere=sorted(others - {index, *never}))
    reported = reduce(or_, never.values(), 0)
    late = [(index, missing & ~reported) for index, missing in first.items() if index not in never]
    yield from _on_first_trips(context, kernel, [pair for pair in late if pair[1]])


def _on_first_trips(
    context: Context, kernel: Kernel, reads: list[tuple[int, int]]
) -> Iterator[Fault]:
    """Yield the reads that are not proved to wait for a later trip."""
    from asmlint.analysis.values.routes import routes

    chains = definitions_of(kernel)
    for index, missing in reads:
        if not _matters(chains, index):
            continue
        writers = chains.writers(missing.bit_length() - 1)
        if route := routes(kernel, [LAUNCH], [index], writers).get(index):
            message = (
                f"{context.mnemonic(index)} reads {spell(missing)} on the loop's first trip, "
                "before anything has written it"
            )
            if chains.reaching(index, missing.bit_length() - 1) == {LAUNCH}:
                message = (
                    f"{context.mnemonic(index)} reads {spell(missing)}, which no path has written"
                )
            severity: Severity = "warning" if route.witness else "hint"
            yield Fault(index, missing, message, severity, route.witness)


def _matters(chains: Definitions, index: int) -> bool:
    op = chains.ops[index]
    is_arithmetic = not op.desc.tags.isdisjoint(("salu", "valu")) and op.writes
    return not is_arithmetic or any(chains.matters(index, cell) for cell in members(op.writes))
