"""Where a kernel has turned expert scheduling on, and the hardware checks fewer dependencies."""

from __future__ import annotations

from operator import or_

from asmlint.isa.counter_sets import EXPERT_MODE, SCHEDULING_REGISTER
from asmlint.isa.registers import HWREG0
from asmlint.program.dataflow import solve
from asmlint.program.decoding.immediates import hardware_field
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op

_REGISTER = 1 << HWREG0 + SCHEDULING_REGISTER


def expert_instructions(kernel: Kernel) -> set[int]:
    """Return the instructions that some path reaches in that mode."""
    found: set[int] = set()

    def transfer(block: Block, is_on: bool) -> bool:
        for index in range(block.start, block.stop):
            if (op := kernel.code.ops[index]).writes & _REGISTER:
                is_on = _after(op, is_on)
            if is_on:
                found.add(index)
        return is_on

    has_mode = any(event.only == "expert" for event in kernel.code.subtarget.counters.events)
    if has_mode and kernel.registers & _REGISTER:
        solve(kernel.blocks, False, transfer, or_)
    return found


def _after(op: Op, was_on: bool) -> bool:
    """A mode that comes from a register is taken to be the one that is safe."""
    items = op.statement.items
    field, value = hardware_field(items[0].value, 0), items[1].value
    if not field.offset <= 1 < field.offset + field.size:
        return was_on
    return isinstance(value, int) and bool(value << field.offset & EXPERT_MODE)
