"""How many registers hold a value at each instruction."""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import NamedTuple

from asmlint.isa import registers
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.liveness import Liveness
from asmlint.program.partial_exec import under_partial_exec
from asmlint.syntax.cancellation import checkpoint

_WORK_ITEM_IDS = registers.span(registers.VGPR0, 3)


class Pressure(NamedTuple):
    """The registers that are live after an instruction, with those that it writes."""

    vgprs: int
    agprs: int
    sgprs: int


def pressure_of(kernel: Kernel) -> dict[int, Pressure]:
    """Count them at each instruction; in a subroutine, at the call that has the most.

    A register counts only once something may have written it. Otherwise one that is filled half
    by half, or lane by lane, would seem to be live from the start. A write that may skip some
    lanes does not end the old value. The report and the editor's hint both show these counts.
    """
    ops, liveness = kernel.code.ops, Liveness(kernel, under_partial_exec(kernel), cautious=False)
    files = registers.VGPRS, registers.AGPRS, registers.span(0, kernel.code.subtarget.sgprs)

    def transfer(block: Block, written: int) -> int:
        return reduce(or_, (op.writes for op in ops[block.start : block.stop]), written)

    given = ~registers.VECTOR | _WORK_ITEM_IDS if kernel.launched else -1
    found: dict[int, Pressure] = {}
    for block, written in solve(kernel.blocks, given, transfer, or_).items():
        checkpoint()
        for index, live in reversed(list(liveness.after_each(block))):
            written |= ops[index].writes
            held = live & written | ops[index].writes
            counts = Pressure(*((held & file).bit_count() for file in files))
            found[index] = Pressure(*map(max, counts, found[index])) if index in found else counts
    return dict(sorted(found.items()))
