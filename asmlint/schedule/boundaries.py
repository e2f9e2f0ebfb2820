"""The instructions that stay where they are, and that nothing passes."""

from __future__ import annotations

from functools import cached_property

from asmlint.isa import registers
from asmlint.program.jumps import TRANSFERS
from asmlint.program.unseen import open_entries
from asmlint.program.walls import walls_of
from asmlint.schedule.roles import is_nop
from asmlint.schedule.surroundings import Surroundings

# Their values live for a few instructions, so streams take turns at them.
SHARED = registers.SCC | registers.VCC | registers.M0


class SchedulingBoundaries:
    """Says why an instruction cannot move."""

    def __init__(self, around: Surroundings) -> None:
        self._around, self._code = around, around.program.code

    def reason(self, index: int) -> str:
        """Return the end of a sentence about an instruction's line, or nothing if it can move."""
        reason = self._around.obstacles.against_moving(index)
        return reason or ("" if self._around.holders(index) else "is never run")

    @cached_property
    def doubtful(self) -> set[int]:
        """The instructions that may share a hazard with code that cannot be seen."""
        ops, ways = self._code.ops, self._around.ways
        found: set[int] = set()
        for kernel in self._around.program.kernels:
            near = [*walls_of(kernel)]
            near += [block.start for block in open_entries(kernel)]
            for block in kernel.blocks:
                last = block.stop - 1
                if block.exits_to_unknown or "indirect" in ops[last].desc.tags:
                    near.append(last)
                if not (block.fallthrough or ops[last].desc.tags & TRANSFERS):
                    while last >= block.start and is_nop(ops[last]):  # a fragment ends in them
                        found.add(last)
                        last -= 1
            for index in near:
                found.update([index], *ways(index, False), *ways(index + 1, True))
        return found
