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

    def is_wasted(self, index: int, path: Iterable[Step]) -> bool:
        """Say whether a read is a prefetch that a path throws away.

        The path starts at the read, or later. The result must be overwritten unread, or else be
        left unread here but used on another path. One that is never touched again is no prefetch:
        the code that uses it may be still to write.
        """
        registers, steps = self._ops[index].writes, iter(path)
        last = next(steps)
        for last in steps:
            op = self._ops[last[1]]
            if op.reads & registers:
                return False
            if not (registers := registers & ~op.replaces):
                return True
        if registers & self._after(*last):
            return False
        holders = (block for block in self._kernel.blocks if block.start <= index < block.stop)
        return any(registers & self._after(block, index) for block in holders)

    def _after(self, block: Block, index: int) -> int:
        return self._before(block, index + 1, self._at_end[block])
