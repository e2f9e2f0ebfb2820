"""Where each wave of a workgroup starts, and with which registers."""

from collections.abc import Iterator, Sequence

from asmlint.analysis.lanes import alu
from asmlint.analysis.lanes.loose import Loose
from asmlint.analysis.lanes.lowering import ANY_BYTE, FIRST_CONSTANT, LANE
from asmlint.analysis.lanes.values import Value, Values
from asmlint.isa.abi.launch import WAVE_ID, WAVE_ID_BITS
from asmlint.isa.constants import ONES
from asmlint.isa.registers import EXEC_LO, SCC_INDEX, VGPR0
from asmlint.program.assumed import assumed_at_launch
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel

_IN_PLAIN_PROLOG = ("s_load_", "s_waitcnt", "s_nop", "s_branch")


def distinct_entries(kernel: Kernel) -> list[Block]:
    """Return the entries from which a kernel can behave differently.

    A compiler's prolog only loads the arguments that would have been preloaded, and then goes to
    the preload entry. Starting there shows nothing new.
    """
    block: Block = kernel.entries[0]
    while block is not kernel.entries[-1]:
        ops, after = kernel.code.ops[block.start : block.stop], block.successors
        plain = all(op.desc.opcode.startswith(_IN_PLAIN_PROLOG) for op in ops)
        if not (plain and len(after) == 1 and after[0].order > block.order):
            return kernel.entries
        block = after[0]
    return kernel.entries[:1]


def first_registers(
    kernel: Kernel, values: Values, constants: Sequence[int], ids_known: bool
) -> Iterator[list[Value]]:
    """Yield each wave's register list. With no workgroup size, there is one wave."""
    subtarget, size = kernel.code.subtarget, values.wave_size
    x, y, z = kernel.workgroup_size or (size, 1, 1)
    common: list[Value] = [values.root(cell) for cell in range(SCC_INDEX + 1)]
    common += [None] * (FIRST_CONSTANT - len(common))
    common += constants
    common[ANY_BYTE] = Loose(0, 0, 255, 1)
    common[LANE] = values.lanes(range(size))
    assumed = assumed_at_launch(kernel.code)
    last_axis = kernel.descriptor.get("system_vgpr_workitem_id", 0 if kernel.descriptor else 2)
    axes = 1 + min(max(last_axis, 0), 2)
    for number, first in enumerate(range(0, x * y * z, size)):
        registers = common.copy()
        ids = [(item % x, item // x % y, item // (x * y)) for item in range(first, first + size)]
        if ids_known and subtarget.packed_ids:
            given = (1 << 10 * axes) - 1
            registers[VGPR0] = values.lanes((i | j << 10 | k << 20) & given for i, j, k in ids)
        elif ids_known:
            for axis in range(axes):
                registers[VGPR0 + axis] = values.lanes(item[axis] for item in ids)
        if ids_known and subtarget.wave_id_bit is not None:
            place = alu.insert(subtarget.wave_id_bit, WAVE_ID_BITS)
            registers[WAVE_ID] = values.apply(place, number, common[WAVE_ID])
        lanes = (1 << min(size, x * y * z - first)) - 1
        registers[EXEC_LO : EXEC_LO + 2] = lanes & ONES, lanes >> 32
        for register, value in assumed.items():
            registers[register] = value & ONES
        yield registers
