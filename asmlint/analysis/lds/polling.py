"""Loops that wait for another wave by reading a flag in LDS, where others would use a barrier."""

from collections import defaultdict
from functools import reduce
from operator import or_

from asmlint.analysis.lds.barriers import role_of
from asmlint.isa.registers import M0
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel, once_per_kernel
from asmlint.program.ops import Op


@once_per_kernel
def polling_read(kernel: Kernel) -> int | None:
    """Return a read that a loop repeats until its value lets it end, or a flag branched on."""
    loops: dict[Block, list[int]] = defaultdict(list)
    for block in kernel.blocks:
        if block.loops:
            loops[block.loops[-1]] += range(block.start, block.stop)
    if kernel.ops_where("reads_lds_direct"):
        for block in kernel.blocks:  # a flag that is compared in place needs no loop of its own
            ops = kernel.code.ops[block.start : block.stop]
            for at, op in enumerate(ops):
                if {"reads_lds_direct", "vector_compare"} <= op.desc.tags and _decides(ops[at:]):
                    return block.start + at
    for indices in loops.values():
        ops = [kernel.code.ops[index] for index in indices]
        reads = [at for at, op in enumerate(ops) if _reads_lds(op)]
        if reads and not any(role_of(op) or _only_stores(op) for op in ops):
            first = ops[reads[0]]
            address = first.registers("addr") or M0
            if not any(op.writes & address for op in ops) and _decides(ops[reads[0] :]):
                return indices[reads[0]]
    return None


@once_per_kernel
def may_poll(kernel: Kernel) -> bool:
    """Say whether anything read from LDS can steer a loop that has no barrier of its own.

    `polling_read` finds the usual shapes, for a message. An edit needs this wider test to fail.
    """
    for head in {head for block in kernel.blocks for head in block.loops}:
        body = [block for block in kernel.blocks if head in block.loops]
        ops = [op for block in body for op in kernel.code.ops[block.start : block.stop]]
        if any(map(role_of, ops)):
            continue
        tainted, before = reduce(or_, (op.writes for op in ops if _reads_lds(op)), 0), 0
        while tainted != before:
            before = tainted
            tainted = reduce(or_, (op.writes for op in ops if op.reads & before), before)
        if any(op.reads & tainted and "conditional" in op.desc.tags for op in ops):
            return True
    return polling_read(kernel) is not None


def _reads_lds(op: Op) -> bool:
    return {"ds", "load"} <= op.desc.tags or "reads_lds_direct" in op.desc.tags


def _only_stores(op: Op) -> bool:
    return "store" in op.desc.tags and not op.writes


def _decides(ops: list[Op]) -> bool:
    """Say whether the first instruction's result reaches a branch."""
    tainted = ops[0].writes
    for op in ops[1:]:
        if op.reads & tainted and "conditional" in op.desc.tags:
            return True
        tainted = tainted | op.writes if op.reads & tainted else tainted & ~op.writes
    return False
