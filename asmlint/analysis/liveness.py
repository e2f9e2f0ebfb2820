"""Whether a register's value can still be read."""

from collections.abc import Sequence
from functools import cached_property
from operator import or_

from asmlint.analysis.dataflow import solve
from asmlint.isa.registers import VECTOR
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel

Run = tuple[Block, int, int]  # a block, with the start and stop of what is run in it


class Liveness:
    """Liveness of vector registers. Any write is taken to end a value, whatever EXEC is."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._ops = kernel, kernel.code.ops
        self._effects: dict[tuple[int, int], tuple[int, int]] = {}
        self._left: dict[tuple[int, int, int], int | None] = {}

    @cached_property
    def _at_end(self) -> dict[Block, int]:
        def transfer(block: Block, live: int) -> int:
            return self._before(block, block.start, live)

        return solve(self._kernel.blocks, 0, transfer, or_, backward=True)

    def _before(self, block: Block, start: int, live: int) -> int:
        if (effect := self._effects.get((start, block.stop))) is None:
            read = replaced = 0
            for op in reversed(self._ops[start : block.stop]):
                read, replaced = read & ~(gone := op.replaces) | op.reads, replaced | gone
            effect = self._effects[start, block.stop] = read, replaced
        return (VECTOR if block.leaves else live) & ~effect[1] | effect[0]

    def is_wasted(self, index: int, path: Sequence[Run]) -> bool:
        """Say whether a read is a prefetch that a path throws away.

        The path starts just after the read, or later. The result must be overwritten unread, or
        else be left unread here but used on another path. One that is never touched again is no
        prefetch: the code that uses it may be still to write.
        """
        registers, last = self._ops[index].writes, (path[0][0], path[0][1] - 1)
        for block, start, stop in path:
            if start < stop:
                if (left := self._survivors(start, stop, registers)) is None:
                    return False
                if not left:
                    return True
                registers, last = left, (block, stop - 1)
        if registers & self._after(*last):
            return False
        return any(registers & self._after(block, index) for block in self._kernel.blocks_at(index))

    def _survivors(self, start: int, stop: int, registers: int) -> int | None:
        """Return the registers that some instructions leave as they were; None if one is read."""
        if (key := (start, stop, registers)) not in self._left:
            left: int | None = registers
            for op in self._ops[start:stop]:
                if left and op.reads & left:
                    left = None
                elif left and op.writes & left:
                    left &= ~op.replaces
                if not left:
                    break
            self._left[key] = left
        return self._left[key]

    def _after(self, block: Block, index: int) -> int:
        return self._before(block, index + 1, self._at_end[block])
