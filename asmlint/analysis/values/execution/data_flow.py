"""Which instructions work on loaded data, and which loads may follow a store."""

from __future__ import annotations

from functools import cached_property
from operator import or_

from asmlint.isa.registers import EXEC
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op, address_of

_STORES, _BARRIERS = "store !ds|scratch|lds_dma, from_lds", "whole_barrier|barrier_wait"


class DataFlow:
    """Facts about one kernel, each worked out when it is first needed."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._ops = kernel, kernel.code.ops

    @cached_property
    def on_data(self) -> dict[int, int]:
        """The instructions that make or read what a vector load or LDS gave.

        Each has the registers in which it reads that. No proof rests on this.
        """
        found: dict[int, int] = {}
        loads = set(self._kernel.ops_where("load vmem|ds"))

        def transfer(block: Block, data: int) -> int:
            for index, op in enumerate(self._ops[block.start : block.stop], block.start):
                if op.reads & data or op in loads:
                    found[index] = op.reads & data
                    data |= op.writes & ~EXEC
                elif data & op.writes:
                    data &= ~op.writes
            return data

        solve(self._kernel.blocks, 0, transfer, or_)
        return found

    @cached_property
    def _first_change(self) -> dict[Block, int]:
        """For each block, the first instruction before which global memory may have changed."""
        stores = set(self._kernel.ops_where(_STORES))
        if self._stores_before_barrier(stores):  # and the wave that does may take another branch
            stores.update(self._kernel.ops_where(_BARRIERS))
        found: dict[Block, int] = {}

        def transfer(block: Block, changed: bool) -> bool:
            own = (i for i in range(block.start, block.stop) if self._ops[i] in stores)
            found[block] = block.start if changed else next(own, block.stop)
            return found[block] < block.stop or block.exits_to_unknown

        solve(self._kernel.blocks, False, transfer, or_)
        return found

    def _stores_before_barrier(self, stores: set[Op]) -> bool:
        barriers, found = set(self._kernel.ops_where(_BARRIERS)), False

        def transfer(block: Block, stored: bool) -> bool:
            nonlocal found
            for op in self._ops[block.start : block.stop]:
                stored, found = stored or op in stores, found or (stored and op in barriers)
            return stored

        if stores and barriers:
            solve(self._kernel.blocks, False, transfer, or_)
        return found

    @cached_property
    def decided_by_kernel(self) -> set[int]:
        """The instructions that return what the kernel itself has put in global memory.

        Those are atomics, and loads that spell an address as an earlier store does.
        """
        kernel, found = self._kernel, set[int]()
        stored = set(map(address_of, kernel.ops_where(_STORES)))
        for index in kernel.indices_of(kernel.ops_where("load|atomic vmem !scratch")):
            op = self._ops[index]
            reloads = address_of(op) in stored and self.follows_store(index)
            found.update([index] * (reloads or "atomic" in op.desc.tags))
        return found

    def follows_store(self, index: int) -> bool:
        """Say whether the kernel may have written global memory by an instruction."""
        return any(self._first_change[block] <= index for block in self._kernel.blocks_at(index))
