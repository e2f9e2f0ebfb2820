"""`kernel/`: what assembles and then fails, for reasons that no wait cures."""

from collections.abc import Iterator
from typing import NamedTuple

from asmlint.analysis.allocation import excesses, unwritten_reads
from asmlint.analysis.polling import polling_read
from asmlint.isa.pipeline_hazards import SHIFT_BUG
from asmlint.isa.registers import VGPR0, VGPRS, span, spell
from asmlint.isa.selectors import matches
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Severity
from asmlint.rules.locations import instruction_span
from asmlint.rules.reports import Report
from asmlint.rules.rule import Rule
from asmlint.syntax.values import Name


class _Fault(NamedTuple):
    at: int
    registers: int  # to point at
    message: str
    severity: Severity = "warning"


_Faults = Iterator[_Fault]

SHIFT_AMOUNT = Rule(
    "kernel/shift-amount",
    "A 64-bit shift takes its amount from the last VGPR that the kernel has",
    "On gfx90a the result is wrong if the amount is in v7, v15, v23 and so on, and the VGPR after "
    "it is not allocated. Keep the amount in another register, or allocate one more.",
    """
    - v_lshlrev_b64 v[0:1], v7, v[2:3]
    + v_lshlrev_b64 v[0:1], v6, v[2:3]
    """,
    "target=gfx90a",
)
_KERNEL = """
      .amdhsa_kernel k
      .amdhsa_group_segment_fixed_size 256
      .amdhsa_user_sgpr_kernarg_segment_ptr 1
      .amdhsa_next_free_sgpr 8
      .amdhsa_next_free_vgpr 8
      .amdhsa_accum_offset 8
      .end_amdhsa_kernel
    """
_ONE_WAVE = "target=gfx942 workgroup-size=64"
BARRIER = Rule(
    "kernel/divergent-barrier",
    "Only some waves reach an s_barrier",
    "The others pair their next barrier with it, or go on unordered. Waves that make up the count "
    "later, as in ping-pong code, and waves that leave by an exit of their own are not reported. "
    "Waves that leave a loop on different trips and then end get a hint: a barrier counts only "
    "live waves, and shipping convolutions rely on that.",
    """
      v_readfirstlane_b32 s4, v0
      s_cmp_eq_u32 s4, 0
    + s_barrier
      s_cbranch_scc0 done
    - s_barrier
      done: s_endpgm
    """,
    "target=gfx942 workgroup-size=128",
)
REGISTERS = Rule(
    "kernel/register-allocation",
    "A register lies beyond what the kernel descriptor allocates",
    "Such a write is lost and such a read gives another register's value. From gfx90a on, VGPRs "
    "end at accum_offset and AGPRs take the rest. A VGPR that only lands on an unused AGPR is a "
    "hint, since shipping kernels rely on that. The hardware rounds allocations up, and what fits "
    "in that is not reported.",
    """
    - k: v_mov_b32 v8, 0
    + k: v_mov_b32 v7, 0
      s_endpgm"""
    + _KERNEL,
)
LDS_BOUNDS = Rule(
    "kernel/lds-out-of-bounds",
    "An LDS access goes past the declared size",
    "The hardware drops such a write, and such a read gives 0. Ignore this rule if the kernel "
    "discards lanes that way on purpose, or is given more LDS at launch and its metadata does not "
    "say so. A declared size of 0 is taken to mean the latter, and the processor's own size is the "
    "limit.",
    """
      k: v_lshlrev_b32 v1, 2, v0
    - ds_write_b32 v1, v0 offset:4
    + ds_write_b32 v1, v0
      s_endpgm"""
    + _KERNEL,
    _ONE_WAVE,
)
UNWRITTEN = Rule(
    "kernel/unwritten-register",
    "A register is read that no path has written",
    "It holds whatever an earlier wave left there. The descriptor says which registers the launch "
    "fills. A copy, and an operand of which any part has been written, are not reported.",
    """
    - k: s_load_dword s4, s[4:5], 0
    + k: s_load_dword s4, s[0:1], 0
      s_endpgm"""
    + _KERNEL,
)
NO_END = Rule(
    "kernel/missing-endpgm",
    "A kernel can run off its end",
    "The wave goes on into whatever follows. A snippet with no descriptor is not reported.",
    """
      k: s_nop 0
    + s_endpgm"""
    + _KERNEL,
)
RULES = (BARRIER, REGISTERS, LDS_BOUNDS, UNWRITTEN, NO_END, SHIFT_AMOUNT)


def check(context: Context) -> Iterator[Report]:
    """Report what goes wrong in each kernel as a whole."""
    checks = (
        (BARRIER, _barriers),
        (REGISTERS, _registers),
        (LDS_BOUNDS, _lds_bounds),
        (UNWRITTEN, _unwritten),
        (NO_END, _no_end),
        (SHIFT_AMOUNT, _shift_amounts),
    )
    for kernel in context.program.kernels:
        for rule, find in checks:
            for index, among, message, severity in (
                find(context, kernel) if rule.code in context.enabled else ()
            ):
                written = not context.code.ops[index].reads & among
                where = instruction_span(context.code, index, among, written)
                yield Report(index, Finding(where, rule.code, severity, message))


def _instructions(kernel: Kernel) -> Iterator[tuple[int, Op]]:
    for block in kernel.blocks:
        yield from enumerate(kernel.code.ops[block.start : block.stop], block.start)


def _barriers(context: Context, kernel: Kernel) -> _Faults:
    lopsided = context.lds(kernel).lopsided
    if lopsided and polling_read(kernel) is not None:
        return  # flags decide which waves go where, and `coverage/lds-flags` says so
    for index, (waits, ended, still_looping, unmet) in lopsided.items():
        start = f"wave {waits} waits at this s_barrier, but wave {ended}"
        after_loop = (b for b in kernel.blocks if not b.loops and b.start > index)
        if still_looping and not any(b.start <= at < b.stop for b in after_loop for at in unmet):
            message = f"{start} leaves the loop sooner; that works only because it then ends"
            yield _Fault(index, 0, message, "hint")
        else:
            yield _Fault(index, 0, f"{start} goes past without it")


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
    size = declared or context.code.processor.lds_bytes
    found = context.lds(kernel).accesses.items() if kernel.workgroup_size else ()
    ends = {
        i: end for i, accesses in found for a in accesses if a.certain and (end := a.end) > size
    }
    if ends:
        index = min(ends)
        owner = "the kernel declares" if declared else f"{context.target.name} has"
        message = (
            f"{context.mnemonic(index)} reaches LDS byte {ends[index] - 1}, "
            f"but {owner} {size} bytes"
        )
        if len(ends) > 1:
            message += (
                f"; {len(ends)} accesses go past that, as far as byte {max(ends.values()) - 1}"
            )
        yield _Fault(index, context.code.ops[index].registers("addr"), message)


def _unwritten(context: Context, kernel: Kernel) -> _Faults:
    if "next_free_sgpr" in kernel.descriptor:
        for index, missing in unwritten_reads(kernel).items():
            message = f"{context.mnemonic(index)} reads {spell(missing)}, which no path has written"
            yield _Fault(index, missing, message)


def _no_end(context: Context, kernel: Kernel) -> _Faults:
    code = context.code
    others = {code.labels.get(name) for name in code.unit.descriptors if name != kernel.name}
    ends = {indices.stop for indices in code.sections} | others
    for block in kernel.blocks if kernel.name in code.unit.descriptors else ():
        op = code.ops[block.stop - 1]
        target = op.operands.get("simm16") if "branch" in op.kind.tags else None
        to_end = isinstance(target, Name) and target.text in code.unit.labels.keys() - code.labels
        falls = "conditional" in op.kind.tags or op.kind.tags.isdisjoint(
            ("end", "branch", "indirect")
        )
        if op.form and (to_end or (falls and block.stop in ends)):
            message = f"`{kernel.name}` runs off its end here; it needs an s_endpgm"
            yield _Fault(block.stop - 1, 0, message, "error")


def _shift_amounts(context: Context, kernel: Kernel) -> _Faults:
    if context.code.processor.name not in SHIFT_BUG.targets:
        return
    allocated = span(VGPR0, min(max(kernel.descriptor.get("next_free_vgpr", 0), 0), 512))
    allocated |= kernel.registers
    for index, op in _instructions(kernel):
        amount = op.registers("src0") & VGPRS if matches(SHIFT_BUG.selector, op.kind.tags) else 0
        if amount and amount.bit_length() % SHIFT_BUG.granule == 0 and not amount << 1 & allocated:
            message = (
                f"{context.mnemonic(index)} takes its amount from {spell(amount)}, and the next "
                f"VGPR is not allocated, which {context.target.name} gets wrong; "
                "use another register"
            )
            yield _Fault(index, amount, message)
