"""Where a kernel has turned expert scheduling on, and the hardware checks fewer dependencies."""

from __future__ import annotations

from operator import or_

from asmlint.isa.counter_sets import EXPERT_MODE, SCHEDULING_REGISTER
from asmlint.isa.registers import HWREG0
from asmlint.program.dataflow import modes_after
from asmlint.program.decoding.immediates import hardware_field
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op

_REGISTER = 1 << HWREG0 + SCHEDULING_REGISTER


def expert_instructions(kernel: Kernel) -> set[int]:
    """Return the instructions that some path reaches in that mode."""
    ops, events = kernel.code.ops, kernel.code.subtarget.counters.events
    if not (any(event.only == "expert" for event in events) and kernel.registers & _REGISTER):
        return set()
    modes = modes_after(kernel.blocks, False, lambda at, is_on: _after(ops[at], is_on), or_)
    return {index for index, is_on in modes.items() if is_on}


def _after(op: Op, was_on: bool) -> bool:
    """A mode that comes from a register is taken to be the one that is safe."""
    if not op.writes & _REGISTER:
        return was_on
    items = op.statement.items
    field, value = hardware_field(items[0].value, 0), items[1].value
    if not field.offset <= 1 < field.offset + field.size:
        return was_on
    return isinstance(value, int) and bool(value << field.offset & EXPERT_MODE)
