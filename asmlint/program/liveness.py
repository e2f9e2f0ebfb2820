"""Whether a register's value can still be read."""

from collections.abc import Sequence
from functools import cached_property
from operator import or_

from asmlint.isa.effects import Hidden
from asmlint.isa.registers import VECTOR
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.walls import walls_of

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

    @cached_property
    def _blind(self) -> set[int]:
        """The instructions that may read any register, or fail to write the ones they name."""
        walls = walls_of(self._kernel).items()
        return {index for index, hidden in walls if hidden is not Hidden.LDS}

    def _before(self, block: Block, start: int, live: int) -> int:
        if (effect := self._effects.get((start, block.stop))) is None:
            read = replaced = 0
            for op in reversed(self._ops[start : block.stop]):
                read, replaced = read & ~(gone := op.replaces) | op.reads, replaced | gone
            read |= VECTOR * any(start <= index < block.stop for index in self._blind)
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
            for index, op in enumerate(self._ops[start:stop], start):
                if left and (op.reads & left or index in self._blind):
                    left = None
                elif left and op.writes & left:
                    left &= ~op.replaces
                if not left:
                    break
            self._left[key] = left
        return self._left[key]

    def _after(self, block: Block, index: int) -> int:
        return self._before(block, index + 1, self._at_end[block])
