"""Where EXEC may have lanes off, so that a vector write leaves some as they were."""

from operator import and_

from asmlint.isa import registers
from asmlint.isa.constants import ONES
from asmlint.isa.registers import EXEC, EXEC_LO
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel, once_per_kernel
from asmlint.program.ops import Op
from asmlint.syntax.values import Register


@once_per_kernel
def under_partial_exec(kernel: Kernel) -> set[int]:
    """Return the instructions at which EXEC is not sure to be full."""
    found: set[int] = set()
    ops = kernel.code.ops
    lanes = registers.span(EXEC_LO, kernel.code.subtarget.wave_size // 32)
    writers = {op for op in kernel.distinct_ops if op.writes & registers.SCALAR}

    def transfer(block: Block, ones: int) -> int:
        full = ones & lanes == lanes
        for index in range(block.start, block.stop):
            if not full:
                found.add(index)
            if ops[index] in writers:
                ones = _all_ones_after(ops[index], ones, lanes)
                full = ones & lanes == lanes
        return ones

    if not kernel.launched or any(op.writes & lanes for op in writers):
        solve(kernel.blocks, lanes * kernel.launched, transfer, and_)
    return found


def _all_ones_after(op: Op, ones: int, lanes: int) -> int:
    """Follow the set of SGPRs that have every bit set. `lanes` is the registers of EXEC."""

    def is_ones(name: str) -> bool:
        value = op.operands.get(name)
        if isinstance(value, Register):
            return bool(value.mask) and ones & value.mask == value.mask
        return value == -1 or (value == ONES and op.registers("sdst").bit_count() == 1)

    tags, after = op.desc.tags, ones & ~op.writes
    if "scalar_move" in tags or "scalar_or" in tags:
        return after | op.registers("sdst") * (is_ones("src0") or is_ones("src1"))
    if "saves_exec" in tags:
        full = ones & lanes == lanes
        stays_full = "widens_exec" in tags and (full or is_ones("src0"))
        return after | op.registers("sdst") * full | op.writes & EXEC * stays_full
    return after
