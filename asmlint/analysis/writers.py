"""Which instructions last wrote some registers."""

from __future__ import annotations

from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel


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
        unwritten |= wanted * block.is_entry
        for before in block.predecessors:
            if new := wanted & ~searched.get(before, 0):
                searched[before] = searched.get(before, 0) | new
                work.append((before, before.stop, new))
    return writers, unwritten
