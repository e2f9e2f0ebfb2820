"""Whether a register's value can still be read."""

from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from operator import or_

from asmlint.isa.effects import Hidden
from asmlint.isa.registers import VECTOR
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.jumps import TRANSFERS
from asmlint.program.kernels import Kernel, once_per_kernel
from asmlint.program.partial_exec import under_partial_exec
from asmlint.program.walls import walls_of

Run = tuple[Block, int, int]  # a block, with the start and stop of what is run in it

_EVERY_REGISTER = -1
_NOT_VECTOR = ~VECTOR
_REMEMBERED = 32  # a block's effect is kept from every so many places on, to answer for those above


class Liveness:
    """Which registers are live at each place of a kernel.

    A write to a vector register ends its value, except at the instructions in `partial`, where some
    lanes may be off. Scalar registers decide what the scheduler may reorder, so to be safe they are
    all live at a jump, and where the text ends before the program does. Unless it is
    `cautious`, it counts only the reads that the kernel's operands show, which permits no edit.
    """

    def __init__(self, kernel: Kernel, partial: Container[int] = (), cautious: bool = True) -> None:
        self._kernel, self._ops, self._partial = kernel, kernel.code.ops, partial
        self._cautious = cautious
        self._effects: dict[tuple[int, int], tuple[int, int]] = {}
        self._distinct: dict[tuple[int, int], tuple[int, int]] = {}  # they are long, and repeat
        self._left: dict[tuple[int, int, int], int | None] = {}

    @cached_property
    def _at_end(self) -> dict[Block, int]:
        def transfer(block: Block, live: int) -> int:
            return self._before(block, block.start, live)

        return solve(self._kernel.blocks, 0, transfer, or_, backward=True)

    @cached_property
    def _hidden_reads(self) -> dict[int, int]:
        """The registers that each wall may read without naming them, or fail to write."""
        return {
            index: _NOT_VECTOR if hidden is Hidden.LDS else _EVERY_REGISTER
            for index, hidden in walls_of(self._kernel).items()
            if self._cautious
        }

    def before(self, block: Block, index: int) -> int:
        """Return the registers that are live just above an instruction, or at the block's end."""
        return self._before(block, index, self._at_end[block])

    def after_each(self, block: Block) -> Iterator[tuple[int, int]]:
        """Yield a block's instructions from the last up, each with what is live just below it."""
        live, hidden = self.before(block, block.stop), self._hidden_reads
        for index in reversed(range(block.start, block.stop)):
            yield index, live
            live = live & ~self._replaced(index) | self._ops[index].reads | hidden.get(index, 0)

    def _before(self, block: Block, start: int, live: int) -> int:
        effect = self._effect(start, block.stop)
        if not self._cautious:
            return live & ~effect[1] | effect[0]
        if block.exits_to_unknown:
            live = _EVERY_REGISTER
        elif "end" not in (tags := self._ops[block.stop - 1].desc.tags) and (
            tags & TRANSFERS or not block.successors
        ):
            live |= _NOT_VECTOR
        return live & ~effect[1] | effect[0]

    def _effect(self, start: int, stop: int) -> tuple[int, int]:
        """Return what some instructions read before they replace it, and what they replace."""
        known = start
        while known < stop and (known, stop) not in self._effects:
            known += 1
        read, replaced = self._effects.get((known, stop), (0, 0))
        for index in reversed(range(start, known)):
            gone = self._replaced(index)
            read, replaced = read & ~gone | self._ops[index].reads, replaced | gone
            if index == start or index % _REMEMBERED == 0:
                effect = read, replaced
                self._effects[index, stop] = self._distinct.setdefault(effect, effect)
        for index, hidden in self._hidden_reads.items():
            if start <= index < stop:
                read |= hidden
        return read, replaced

    def _replaced(self, index: int) -> int:
        whole = self._ops[index].replaces
        return whole & _NOT_VECTOR if index in self._partial else whole

    def is_wasted(self, index: int, path: Iterable[Run]) -> bool:
        """Say whether a read is a prefetch that a path throws away.

        The path starts just after the read, or later. The result must be overwritten unread, or
        else be left unread here but used on another path. One that is never touched again is no
        prefetch: the code that uses it may be still to write.
        """
        registers, last = self._ops[index].writes, None
        for block, start, stop in path:
            last = last or (block, start)
            if start < stop:
                if (left := self.survivors(start, stop, registers)) is None:
                    return False
                if not left:
                    return True
                registers, last = left, (block, stop)
        return bool(last and self.is_abandoned(index, registers, *last))

    def is_abandoned(self, read: int, registers: int, block: Block, index: int) -> bool:
        """Say whether what is left of a read's result is dead at a place, but not on every path."""
        if registers & self.before(block, index):
            return False
        return any(registers & self.before(one, read + 1) for one in self._kernel.blocks_at(read))

    def survivors(self, start: int, stop: int, registers: int) -> int | None:
        """Return the registers that some instructions leave as they were; None if one is read."""
        if (key := (start, stop, registers)) not in self._left:
            left: int | None = registers
            for index in range(start, stop):
                op = self._ops[index]
                if left and (op.reads & left or left & self._hidden_reads.get(index, 0)):
                    left = None
                elif left and op.writes & left:
                    left &= ~self._replaced(index)
                if not left:
                    break
            self._left[key] = left
        return self._left[key]


@once_per_kernel
def liveness_of(kernel: Kernel) -> Liveness:
    """Return a kernel's cautious liveness, in which a write with lanes off ends no value."""
    return Liveness(kernel, under_partial_exec(kernel))
