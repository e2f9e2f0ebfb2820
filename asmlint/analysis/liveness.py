"""Whether a register's value can still be read."""

from collections.abc import Iterable
from functools import cached_property
from operator import or_

from asmlint.analysis.dataflow import solve
from asmlint.isa.registers import VECTOR
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.places import Step


class Liveness:
    """Liveness of vector registers. Any write is taken to end a value, whatever EXEC is."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._ops = kernel, kernel.code.ops

    @cached_property
    def _at_end(self) -> dict[Block, int]:
        def transfer(block: Block, live: int) -> int:
            return self._before(block, block.start, live)

        return solve(self._kernel.blocks, 0, transfer, or_, backward=True)

    def _before(self, block: Block, start: int, live: int) -> int:
        live = VECTOR if block.leaves else live
        for op in reversed(self._ops[start : block.stop]):
            live = live & ~op.replaces | op.reads
        return live

    def is_read(self, registers: int, path: Iterable[Step]) -> bool:
        """Say whether registers that a path's first step writes are read on it, or can be after."""
        steps = iter(path)
        block, index = next(steps)
        for block, index in steps:  # noqa: B007
            op = self._ops[index]
            if op.reads & registers:
                return True
            if not (registers := registers & ~op.replaces):
                return False
        return bool(registers & self._before(block, index + 1, self._at_end[block]))
