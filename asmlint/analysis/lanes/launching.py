"""The registers with which each wave of a workgroup starts."""

from collections.abc import Iterator, Sequence

from asmlint.analysis.lanes.loose import Loose
from asmlint.analysis.lanes.lowering import ANY_BYTE, FIRST_CONSTANT, LANE
from asmlint.analysis.lanes.values import Value, Values
from asmlint.isa import alu
from asmlint.isa.launch import WAVE_ID, WAVE_ID_BITS
from asmlint.isa.registers import EXEC_LO, SCC_INDEX, VGPR0
from asmlint.program.kernels import Kernel


def first_registers(
    kernel: Kernel, values: Values, constants: Sequence[int], ids_known: bool
) -> Iterator[list[Value]]:
    """Yield each wave's register list. With no workgroup size, there is one wave."""
    processor, size = kernel.code.processor, values.wave_size
    x, y, z = kernel.workgroup_size or (size, 1, 1)
    common: list[Value] = [values.root(cell) for cell in range(SCC_INDEX + 1)]
    common += [None] * (FIRST_CONSTANT - len(common))
    common += constants
    common[ANY_BYTE] = Loose(0, 0, 255, 1)
    common[LANE] = values.lanes(range(size))
    for number, first in enumerate(range(0, x * y * z, size)):
        registers = common.copy()
        ids = [(item % x, item // x % y, item // (x * y)) for item in range(first, first + size)]
        if ids_known and processor.packed_ids:
            registers[VGPR0] = values.lanes(i | j << 10 | k << 20 for i, j, k in ids)
        elif ids_known:
            for axis in range(1 + min(kernel.descriptor.get("system_vgpr_workitem_id", 2), 2)):
                registers[VGPR0 + axis] = values.lanes(item[axis] for item in ids)
        if ids_known and processor.wave_id_bit is not None:
            place = alu.insert(processor.wave_id_bit, WAVE_ID_BITS)
            registers[WAVE_ID] = values.apply(place, number, common[WAVE_ID])
        lanes = (1 << min(size, x * y * z - first)) - 1
        registers[EXEC_LO : EXEC_LO + 2] = lanes & alu.ONES, lanes >> 32
        yield registers
