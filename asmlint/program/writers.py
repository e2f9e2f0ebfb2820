"""Which instructions last wrote some registers, and which inputs those depend on."""

from __future__ import annotations

from itertools import islice

from asmlint.isa.registers import SGPRS, VECTOR
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel

_MOST_STEPS = 64


def last_writers(kernel: Kernel, index: int, registers: int) -> tuple[dict[int, int], int]:
    """Return each with the registers that it wrote, and those that some path leaves unwritten."""
    ops = kernel.code.ops
    writers: dict[int, int] = {}
    searched: dict[Block, int] = {}
    unwritten = 0
    work = [(b, index, registers) for b in kernel.blocks_at(index)]
    while work:
        block, stop, wanted = work.pop()
        for at in range(stop - 1, block.start - 1, -1):
            if written := ops[at].writes & wanted:
                writers[at] = writers.get(at, 0) | written
                if not (wanted := wanted & ~written):
                    break
        unwritten |= wanted if block.is_entry else 0
        for before in block.predecessors:
            if new := wanted & ~searched.get(before, 0):
                searched[before] = searched.get(before, 0) | new
                work.append((before, before.stop, new))
    return writers, unwritten


def scalar_inputs(kernel: Kernel, index: int, registers: int) -> int:
    """Return SGPRs, loaded or given at launch, from which some registers were computed.

    This is for advice: a long computation is followed only so far.
    """
    found, work, seen = 0, [(index, registers)], {index}
    for at, wanted in islice(work, _MOST_STEPS):
        writers, unwritten = last_writers(kernel, at, wanted)
        found |= unwritten
        for writer, written in writers.items():
            op = kernel.code.ops[writer]
            if "smem" in op.desc.tags:
                found |= written
            elif writer not in seen and not op.desc.tags.isdisjoint(("salu", "valu")):
                seen.add(writer)
                work.append((writer, op.reads & (SGPRS | VECTOR)))
    return found & SGPRS
