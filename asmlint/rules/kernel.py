"""`kernel/`: what assembles and then fails, for reasons that no wait cures."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from asmlint.analysis.allocation import excesses, misplaced_ids, unwritten_reads
from asmlint.analysis.errata import errata_in
from asmlint.analysis.lanes.accesses import Access
from asmlint.analysis.lds.barriers import Role, role_of
from asmlint.analysis.lds.polling import polling_read
from asmlint.isa.hazards.pipeline import SHIFT_BUG
from asmlint.isa.registers import VGPR0, VGPRS, span, spell
from asmlint.isa.selectors import matches
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Severity
from asmlint.rules.kernel_docs import (
    BARRIER,
    ERRATUM,
    LDS_BOUNDS,
    NO_END,
    REGISTERS,
    SHIFT_AMOUNT,
    UNPAIRED,
    UNWRITTEN,
)
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import RawFinding
from asmlint.syntax.values import Name


class _Fault(NamedTuple):
    at: int
    registers: int  # to point at
    message: str
    severity: Severity = "warning"


_Faults = Iterator[_Fault]


def check(context: Context) -> Iterator[RawFinding]:
    """Report what goes wrong in each kernel as a whole."""
    checks = (
        (BARRIER, _barriers),
        (UNPAIRED, _unpaired),
        (REGISTERS, _registers),
        (LDS_BOUNDS, _lds_bounds),
        (UNWRITTEN, _unwritten),
        (NO_END, _no_end),
        (SHIFT_AMOUNT, _shift_amounts),
        (ERRATUM, _errata),
    )
    for kernel in context.program.kernels:
        for rule, find in checks:
            for index, among, message, severity in (
                find(context, kernel) if rule.code in context.enabled else ()
            ):
                written = not context.code.ops[index].reads & among
                where = instruction_span(context.code, index, among, written)
                yield RawFinding(index, Finding(where, rule.code, severity, message))


def _instructions(kernel: Kernel) -> Iterator[tuple[int, Op]]:
    for block in kernel.blocks:
        yield from enumerate(kernel.code.ops[block.start : block.stop], block.start)


def _barriers(context: Context, kernel: Kernel) -> _Faults:
    lopsided = context.lds(kernel).lopsided
    if lopsided and polling_read(kernel) is not None:
        return  # flags decide which waves go where, and `coverage/lds-flags` says so
    for index, (waits, ended, still_looping, unmet) in lopsided.items():
        start = f"wave {waits} waits at this {context.mnemonic(index)}, but wave {ended}"
        after_loop = (b for b in kernel.blocks if not b.loops and b.start > index)
        if still_looping and not any(b.start <= at < b.stop for b in after_loop for at in unmet):
            message = f"{start} leaves the loop sooner; that works only because it then ends"
            yield _Fault(index, 0, message, "hint")
        else:
            yield _Fault(index, 0, f"{start} goes past without it")


def _unpaired(context: Context, kernel: Kernel) -> _Faults:
    if not any(role_of(op) in (Role.SIGNAL, Role.WAIT) for op in kernel.distinct_ops):
        return
    if any(op.form is None for op in kernel.distinct_ops):
        return  # a line that could not be read may be the other half
    size = kernel.workgroup_size
    if (size and prod(size) <= context.code.subtarget.wave_size) or polling_read(
        kernel
    ) is not None:
        return  # a lone wave does not wait, and flags decide which waves go where
    for index, (wave, again) in context.lds(kernel).unpaired.items():
        if role_of(context.code.ops[index]) is Role.WAIT:
            message = f"wave {wave} reaches this s_barrier_wait with no s_barrier_signal before it"
            yield _Fault(index, 0, f"{message}, so the barrier never completes")
        elif again is not None:
            line = context.code.origins[again].line
            message = f"wave {wave} signals again on line {line}, with no s_barrier_wait between"
            yield _Fault(index, 0, f"{message}; it is counted twice")
        elif not any(block.leaves for block in kernel.blocks):
            message = f"no wave waits for this {context.mnemonic(index)}, so it orders nothing"
            yield _Fault(index, 0, message, "hint")


def _registers(context: Context, kernel: Kernel) -> _Faults:
    for beyond, field, allocated, harmless in excesses(kernel):
        index, op = next(
            pair for pair in _instructions(kernel) if (pair[1].reads | pair[1].writes) & beyond
        )
        message = (
            f"{context.mnemonic(index)} uses {spell((op.reads | op.writes) & beyond)}, but "
            f".amdhsa_{field} {kernel.descriptor[field]} leaves the kernel {allocated} such "
            f"registers; the highest that it uses is {spell(1 << beyond.bit_length() - 1)}"
        )
        if harmless:
            message += ". They are other names for AGPRs that it does not use, so this works"
        yield _Fault(index, beyond, message, "hint" if harmless else "error")


def _lds_bounds(context: Context, kernel: Kernel) -> _Faults:
    metadata = context.code.unit.metadata.get(kernel.name)
    declared = (
        0
        if metadata and metadata.dynamic_lds
        else kernel.descriptor.get("group_segment_fixed_size", 0)
    )
    most = context.code.subtarget.lds_bytes

    def limit(access: Access) -> int:
        # A compiler puts nothing above the declared size but the LDS that is given at launch.
        is_dynamic = metadata and metadata.compiled and access.start >= declared
        return most if is_dynamic else declared or most

    placed = context.lds(kernel).accesses
    found = placed.items() if kernel.workgroup_size else ()
    beyond = {i: a for i, accesses in found for a in accesses if a.certain and a.end > limit(a)}
    if ends := {index: access.end for index, access in beyond.items()}:
        size = limit(beyond[index := min(ends)])
        owner = "the kernel declares" if size == declared else f"{context.target.name} has"
        message = (
            f"{context.mnemonic(index)} reaches LDS byte {ends[index] - 1}, "
            f"but {owner} {size} bytes"
        )
        if len(ends) > 1:
            message += (
                f"; {len(ends)} accesses go past that, as far as byte {max(ends.values()) - 1}"
            )
        address = context.code.ops[index].registers(placed[index][0].shape.address)
        yield _Fault(index, address, message)


def _unwritten(context: Context, kernel: Kernel) -> _Faults:
    if "next_free_sgpr" in kernel.descriptor:
        for index, missing in unwritten_reads(kernel).items():
            message = f"{context.mnemonic(index)} reads {spell(missing)}, which no path has written"
            if missing & misplaced_ids(kernel):
                message += f"; {context.target.name} has the workgroup's ids in ttmp9 and ttmp7"
            yield _Fault(index, missing, message)


def _no_end(context: Context, kernel: Kernel) -> _Faults:
    code = context.code
    others = {code.labels.get(name) for name in code.unit.descriptors if name != kernel.name}
    ends = {indices.stop for indices in code.sections} | others
    for block in kernel.blocks if kernel.name in code.unit.descriptors else ():
        op = code.ops[block.stop - 1]
        target = op.operands.get("simm16") if "branch" in op.desc.tags else None
        to_end = isinstance(target, Name) and target.text in code.unit.labels.keys() - code.labels
        falls = "conditional" in op.desc.tags or op.desc.tags.isdisjoint(
            ("end", "branch", "indirect")
        )
        if op.form and (to_end or (falls and block.stop in ends)):
            message = f"`{kernel.name}` runs off its end here; it needs an s_endpgm"
            yield _Fault(block.stop - 1, 0, message, "error")


def _shift_amounts(context: Context, kernel: Kernel) -> _Faults:
    if context.code.subtarget.name not in SHIFT_BUG.targets:
        return
    allocated = span(VGPR0, min(max(kernel.descriptor.get("next_free_vgpr", 0), 0), 512))
    allocated |= kernel.registers
    for index, op in _instructions(kernel):
        amount = op.registers("src0") & VGPRS if matches(SHIFT_BUG.selector, op.desc.tags) else 0
        if amount and amount.bit_length() % SHIFT_BUG.granule == 0 and not amount << 1 & allocated:
            message = (
                f"{context.mnemonic(index)} takes its amount from {spell(amount)}, and the next "
                f"VGPR is not allocated, which {context.target.name} gets wrong; "
                "use another register"
            )
            yield _Fault(index, amount, message)


def _errata(context: Context, kernel: Kernel) -> _Faults:
    for index, erratum in errata_in(kernel):
        message = f"on {context.target.name}, {context.mnemonic(index)} {erratum.fault}"
        yield _Fault(index, 0, f"{message} (LLVM's {erratum.evidence})")
