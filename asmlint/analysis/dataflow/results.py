"""The parts of loads and matrix results that no path reads."""

from __future__ import annotations

from asmlint.isa.registers import VECTOR
from asmlint.program.kernels import Kernel, once_per_kernel
from asmlint.program.liveness import liveness_of
from asmlint.program.ops import Op

_RESULTS = "multiplies_matrices, load !atomic global|mubuf|flat|ds"


@once_per_kernel
def dead_results(kernel: Kernel) -> dict[int, int]:
    """Return such instructions in order, each with its dead registers."""
    ops, dead = kernel.code.ops, dict[int, int]()
    results = set(kernel.ops_where(_RESULTS))
    liveness = liveness_of(kernel)
    for block in kernel.blocks if results else ():
        for index, live in liveness.after_each(block):
            if (op := ops[index]) in results:
                dead[index] = dead.get(index, op.writes & VECTOR) & ~live
    return {index: dead[index] for index in sorted(dead) if dead[index]}


def takes_as_factor(op: Op, registers: int) -> bool:
    """Say whether a matrix instruction multiplies some registers, or an LDS write stages them."""
    if "multiplies_matrices" in op.desc.tags:
        return bool(op.registers("src0 src1") & registers)
    return "ds" in op.desc.tags and bool(op.registers("data0 data1") & registers)
