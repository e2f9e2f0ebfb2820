"""Which instructions work on loaded data, and which loads may follow a store."""

from __future__ import annotations

from functools import cached_property
from operator import or_

from asmlint.isa.registers import EXEC
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel


class DataFlow:
    """Facts about one kernel, each worked out when it is first needed."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._ops = kernel, kernel.code.ops

    @cached_property
    def on_data(self) -> set[int]:
        """The instructions that read what a vector load or LDS gave. This only saves work."""
        found: set[int] = set()
        loads = set(self._kernel.ops_where("load vmem|load ds"))

        def transfer(block: Block, data: int) -> int:
            for index, op in enumerate(self._ops[block.start : block.stop], block.start):
                if op.reads & data or op in loads:
                    found.add(index)
                    data |= op.writes & ~EXEC
                elif data & op.writes:
                    data &= ~op.writes
            return data

        solve(self._kernel.blocks, 0, transfer, or_)
        return found

    @cached_property
    def _first_change(self) -> dict[Block, int]:
        """For each block, the first instruction before which global memory may have changed."""
        stores = set(self._kernel.ops_where("store !ds !scratch|from_lds"))
        found: dict[Block, int] = {}

        def transfer(block: Block, changed: bool) -> bool:
            own = (i for i in range(block.start, block.stop) if self._ops[i] in stores)
            found[block] = block.start if changed else next(own, block.stop)
            return found[block] < block.stop or block.exits_to_unknown

        solve(self._kernel.blocks, False, transfer, or_)
        return found

    def follows_store(self, index: int) -> bool:
        """Say whether the kernel may have written global memory by an instruction."""
        return any(self._first_change[block] <= index for block in self._kernel.blocks_at(index))
