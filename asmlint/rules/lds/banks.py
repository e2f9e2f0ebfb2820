"""Bank conflicts, and the misaligned accesses for which they cannot be worked out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from asmlint.isa import lds
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Span
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Rule, checks
from asmlint.rules.wording import counted, lds_range, some

if TYPE_CHECKING:
    from asmlint.analysis.lds.banks import Conflict, Misalignment

BANK_CONFLICT = Rule(
    "lds/bank-conflict",
    "Lanes that are served together want different dwords from one bank",
    "An access is served in phases, each a fixed set of lanes. A phase takes as many cycles as "
    "its busiest bank has distinct dwords wanted; lanes that want the same dword share it. Two "
    "ways cost 1.1 to 1.4 times, and are a hint. Each further doubling doubles the time, so four "
    "are a warning in a loop. A conflict outside any loop is a hint. Outside CDNA, lane groups "
    "that are assumed and not measured give only hints. Pad the rows or XOR the column with the "
    "row. The text output has one entry for each buffer, with the padding or swizzle that cures "
    "it.",
    """
    - v_lshlrev_b32 v1, 7, v0
    + v_mul_u32_u24 v1, 132, v0
      ds_read_b32 v2, v1
    """,
    "target=gfx942 workgroup-size=64",
    when_to_ignore="If the access is outside the hot loop, its time is hidden behind other work, "
    "or padding would cost occupancy. If the message says that the lane groups are assumed, "
    "profile before changing a layout.",
)
MISALIGNED = Rule(
    "lds/misaligned",
    "An LDS address is not a multiple of the access's size",
    "The published bank tables hold only for natural alignment (16 bytes for a 12-byte access), so "
    "conflicts are not worked out for this access. Compilers split such an access into read2 or "
    "write2.",
    """
      v_lshlrev_b32 v1, 4, v0
    - ds_read_b128 v[4:7], v1 offset:8
    + ds_read_b128 v[4:7], v1 offset:16
    """,
    "target=gfx942 workgroup-size=64",
    when_to_ignore="If the data is packed that way on purpose, the driver enables unaligned "
    "access, and the access is not hot.",
)
_LANES_SHOWN = 8


@checks(BANK_CONFLICT, MISALIGNED)
def check(context: Context) -> Iterator[RawFinding]:
    """Report the worst that any wave was seen to do at each access."""
    from asmlint.analysis.lds import banks

    for kernel in context.program.kernels:
        subtarget, conflicts = kernel.code.subtarget, dict[int, Finding]()
        looped = {
            i for block in kernel.blocks if block.loops for i in range(block.start, block.stop)
        }
        for index, seen in context.lds(kernel).accesses.items():
            accesses = banks.unlike(seen)
            placed = (
                a
                for a in accesses
                if not (a.shape.lane_stride or a.shape.dma or a.pattern.ranged or a.window)
            )
            if misaligned := next(filter(None, map(banks.misalignment, placed)), None):
                yield RawFinding(index, _misaligned(context, index, misaligned))
            worst = banks.worst_conflict(accesses, context.code.ops[index], subtarget)
            if worst and worst[1].ways > 1:
                conflicts[index] = _conflict(context, index, worst[1], index in looped)
        if context.cures and conflicts:
            conflicts.update(_with_buffers(context, kernel, conflicts))
        yield from (RawFinding(index, finding) for index, finding in conflicts.items())


def _with_buffers(
    context: Context, kernel: Kernel, conflicts: dict[int, Finding]
) -> list[tuple[int, Finding]]:
    """Add to each conflict its buffer, and the best cure for that."""
    from asmlint.analysis.lds.buffers import buffers
    from asmlint.analysis.lds.cures.search import cures

    behaviour, found = context.lds(kernel), list[tuple[int, Finding]]()
    for number, buffer in enumerate(buffers(kernel, behaviour)):
        if own := [index for index in buffer.instructions if index in conflicts]:
            about = {
                "id": (kernel.blocks[0].start, number),
                "name": lds_range(buffer.start, buffer.end, bool(buffer.window)),
                "cure": next((one.description for one in cures(buffer, kernel, behaviour)), ""),
            }
            each = ((index, conflicts[index]) for index in own)
            found += ((at, replace(one, data={**one.data, "buffer": about})) for at, one in each)
    return found


def _address_span(context: Context, index: int) -> Span:
    return instruction_span(context.code, index, context.code.ops[index].registers("addr"))


def _misaligned(context: Context, index: int, found: Misalignment) -> Finding:
    return Finding(
        _address_span(context, index),
        MISALIGNED.code,
        "hint",
        f"{context.mnemonic(index)} is misaligned: lane {found.lane} has address {found.address}, "
        f"which is not a multiple of {found.alignment}; its bank conflicts were not worked out",
        data=found._asdict(),
    )


def _conflict(context: Context, index: int, cost: Conflict, in_loop: bool) -> Finding:
    lanes = some(map(str, cost.lanes), _LANES_SHOWN)
    subtarget = context.code.subtarget_at(index)
    basis = cost.phases.basis_for(subtarget, context.code.ops[index].desc.opcode)
    trusted = basis != "assumed" or subtarget.name in lds.ASSUMPTIONS_HOLD_ON
    article = "an" if cost.ways in (8, 11, 18) else "a"
    return Finding(
        _address_span(context, index),
        BANK_CONFLICT.code,
        "warning" if in_loop and trusted and cost.ways >= lds.WARNING_WAYS else "hint",
        f"{context.mnemonic(index)} has {article} {cost.ways}-way "
        f"bank conflict, which costs {counted(cost.extra_cycles, 'extra cycle')}: lanes {lanes} "
        f"want different dwords from bank {cost.bank} of {cost.phases.banks}"
        + (" (its lane groups are assumed, not measured)" if basis == "assumed" else ""),
        data={
            "ways": cost.ways,
            "extra_cycles": cost.extra_cycles,
            "bank": cost.bank,
            "lanes": list(cost.lanes),
            "basis": basis,
        },
    )
