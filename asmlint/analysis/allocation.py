"""Compare the registers that a kernel uses with those that its descriptor gives it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from asmlint.isa import registers
from asmlint.isa.abi import launch
from asmlint.isa.registers import AGPR0, AGPRS, VGPR0, VGPRS, span
from asmlint.isa.selectors import matches
from asmlint.program.dataflow import propagate
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.syntax.values import Register

_SGPRS = span(0, registers.FLAT_SCRATCH_LO)
# The operands of which every word matters.
_USED_WHOLE = (
    ("mfma|wmma", ("src0", "src1", "src2")),
    ("mubuf|smem|global|flat", ("srsrc", "sbase", "saddr", "vaddr", "vdata")),
)


class Excess(NamedTuple):
    """Registers that are used but not allocated."""

    registers: int
    field: str  # of the descriptor
    allocated: int
    harmless: bool = False  # they are other names for AGPRs that the kernel leaves alone


def _round_up(number: int, granule: int) -> int:
    return -(-max(number, 1) // granule) * granule


def _limits(kernel: Kernel) -> tuple[list[tuple[int, int, int, str]], int]:
    """Return each file with its first register, count and field; and the VGPRs that are AGPRs."""
    used, fields = kernel.registers, kernel.descriptor
    limits, aliases = [], 0
    if "next_free_vgpr" in fields:
        total = _round_up(fields["next_free_vgpr"], kernel.code.subtarget.vgpr_granule)
        total += 8 * fields.get("shared_vgpr_count", 0)
        split = fields.get("accum_offset")
        if split is not None and split < total:
            limits.append((VGPRS, VGPR0, split, "accum_offset"))
            shared = span(0, min(total, 256)) & ~span(0, min(max(split, 0), 256))
            aliases = (shared & ~((used & AGPRS) >> AGPR0 << min(max(split, 0), 256))) << VGPR0
        else:
            limits.append((VGPRS, VGPR0, total, "next_free_vgpr"))
        limits.append((AGPRS, AGPR0, total - (split or 0), "next_free_vgpr"))
    if "next_free_sgpr" in fields and kernel.code.subtarget.generation < 10:  # later, all are given
        limits.append((_SGPRS, 0, _usable_sgprs(kernel), "next_free_sgpr"))
    return limits, aliases


def _beyond(file: int, first: int, count: int) -> int:
    return file & ~span(first, min(max(count, 0), 1024))


def allocated(kernel: Kernel) -> int:
    """Return the registers that the descriptor does not rule out."""
    limits, _ = _limits(kernel)
    return ~reduce(or_, (_beyond(*limit[:3]) for limit in limits), 0)


def excesses(kernel: Kernel) -> Iterator[Excess]:
    """Yield what lies beyond each allocation, which the hardware rounds up."""
    limits, aliases = _limits(kernel)
    for file, first, count, field in limits:
        if beyond := kernel.registers & _beyond(file, first, count):
            harmful = beyond & ~aliases
            yield Excess(harmful or beyond, field, max(count, 0), not harmful)


def _usable_sgprs(kernel: Kernel) -> int:
    """Return how many are allocated, less the highest two if the kernel keeps VCC there."""
    fields = kernel.descriptor
    reserved = 0 if kernel.code.unit.assumptions.disassembled else launch.reserved_sgprs(fields)
    total = _round_up(fields["next_free_sgpr"] + reserved, launch.SGPR_GRANULE)
    return total - 2 * bool(kernel.registers & registers.VCC)


def unwritten_reads(kernel: Kernel, first_trips: bool = False) -> dict[int, int]:
    """Return the first reads of what no path has written, with those registers.

    With `first_trips`, the paths are those that go round no loop.
    """
    ops = kernel.code.ops
    found: dict[int, dict[int, int]] = {}
    writes = {
        op: -1 if op.form is None or "writes_anywhere" in op.desc.tags else op.writes
        for op in kernel.distinct_ops
    }

    def transfer(order: int, written: int) -> Iterator[tuple[int, int]]:
        block, found[order] = kernel.blocks[order], {}
        for index in range(block.start, block.stop):
            op = ops[index]
            # A function saves its caller's registers whether or not they hold anything.
            if (
                op.reads & written != op.reads
                and not block.calls
                and (missing := _unwritten(op, written))
            ):
                found[order][index] = missing
                written |= missing
            written |= writes[op]
        for after in block.successors:
            if not first_trips or after.order > order:
                yield (
                    after.order,
                    -1 if block.exits_to_unknown else written | left_behind(block, after),
                )

    def left_behind(block: Block, after: Block) -> int:
        """Return what the loops write that an edge leaves, since they may have gone round."""
        left = (head for head in block.loops if head not in after.loops) if first_trips else ()
        return reduce(or_, map(by_loop.__getitem__, left), 0)

    by_loop: dict[Block, int] = defaultdict(int)
    for block in (block for block in kernel.blocks if first_trips and block.loops):
        own = reduce(or_, map(writes.__getitem__, ops[block.start : block.stop]))
        by_loop.update({head: by_loop[head] | own for head in block.loops})
    excused = _set_at_launch(kernel) | _idle(kernel)
    if kernel.ops_where("sets_pc"):
        # Computed jumps may join code in orders that the graph lacks.
        excused = reduce(or_, (op.writes for op in ops), excused)
    propagate({entry.order: excused for entry in kernel.entries}, transfer, or_)
    return {index: missing for of_block in found.values() for index, missing in of_block.items()}


def _idle(kernel: Kernel) -> int:
    """Return registers that are read only to update themselves, as in an unused descriptor."""
    updated = consumed = 0
    for op in kernel.distinct_ops:
        itself = op.writes & ~(1 << registers.SCC_INDEX) if "salu" in op.desc.tags else 0
        updated |= op.reads & itself
        consumed |= op.reads & ~itself
    return updated & ~consumed


def _sgprs_at_launch(kernel: Kernel, system: Iterable[str]) -> int:
    """Return the user SGPRs, with those of some system SGPRs that the descriptor turns on."""
    fields = launch.DEFAULTS | kernel.descriptor
    count = launch.user_sgprs(fields) + sum(bool(fields.get(n)) for n in system)
    return span(0, min(max(count, 0), 102))


def misplaced_ids(kernel: Kernel) -> int:
    """Return the SGPRs in which older processors than the kernel's have the workgroup's ids."""
    if kernel.code.subtarget.name not in launch.IDS_IN_TTMPS:
        return 0
    every = _sgprs_at_launch(kernel, launch.WORKGROUP_IDS + launch.SYSTEM_SGPRS)
    return every & ~_sgprs_at_launch(kernel, launch.SYSTEM_SGPRS)


def _set_at_launch(kernel: Kernel) -> int:
    fields = kernel.descriptor
    sgprs = _sgprs_at_launch(kernel, launch.WORKGROUP_IDS + launch.SYSTEM_SGPRS)
    ids = 1 if kernel.code.subtarget.packed_ids else 1 + fields.get("system_vgpr_workitem_id", 0)
    return (
        ~(_SGPRS | registers.VECTOR)
        | sgprs & ~misplaced_ids(kernel)
        | span(VGPR0, min(max(ids, 1), 3))
    )


def _unwritten(op: Op, written: int) -> int:
    """Compilers leave parts of operands unset, and what is only passed along, when it is unused."""
    if op.pair:
        return _unwritten(op.pair[0], written) | _unwritten(op.pair[1], written)
    tags, sources = op.desc.tags, (op.operands.get("src0"), op.operands.get("src1"))
    if "passes_along" in tags or ("cancels_itself" in tags and sources[0] == sources[1]):
        return 0
    if "merges_masks" in tags and op.registers("src1") & ~op.writes & registers.EXEC:
        return 0  # it sets the bits of the lanes that are on, and passes the others along
    missing, whole = 0, next((names for sort, names in _USED_WHOLE if matches(sort, tags)), ())
    for name, operand in op.operands.items():
        unset = operand.mask & op.reads & ~written if isinstance(operand, Register) else 0
        if unset and (name in whole or not op.registers(name) & ~unset):
            missing |= unset
    return missing
