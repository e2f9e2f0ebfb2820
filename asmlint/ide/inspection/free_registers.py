"""The registers that can be overwritten anywhere in some lines, and hold a value throughout."""

from __future__ import annotations

from collections.abc import Container, Iterator
from operator import or_
from typing import NamedTuple

from asmlint.analysis.allocation import allocated
from asmlint.ide.view import View
from asmlint.isa import registers
from asmlint.isa.subtargets import ALL_CDNA
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.liveness import Liveness
from asmlint.program.partial_exec import under_partial_exec
from asmlint.program.walls import walls_of
from asmlint.rules.context import Context


class FreeRun(NamedTuple):
    """Consecutive free registers."""

    file: str  # "VGPRs", "AGPRs" or "SGPRs"
    text: str
    length: int
    allocated: bool  # the descriptor gives them already; without one, the code uses higher ones


class NoCodeError(Exception):
    """Nothing can be said of the lines. The message says why."""


def free_registers(view: View, lines: range) -> list[FreeRun]:
    """Return them in runs. With a macro's body selected, they are free in every expansion."""
    chosen = {index for line in lines for index in (*view.indices(line), *view.brought_in(line))}
    kernels = view.context.program.kernels if view.context else ()
    holders = [kernel for kernel in kernels if not chosen.isdisjoint(kernel.indices)]
    if not (view.context and holders):
        raise NoCodeError("select some lines that have instructions, in a file with a target")
    if not view.unit or view.unit.incomplete:
        raise NoCodeError("some code could not be read, so no register is known to be free")
    taken, given = 0, -1
    for kernel in holders:
        taken |= _taken(view.context, kernel, chosen)
        given &= _given(kernel)
    return [
        FreeRun(name, registers.spell(run), run.bit_count(), is_given)
        for name, file in _files(holders[0])
        for is_given, part in ((True, given), (False, ~given))
        for run in _runs(file & part & ~taken)
    ]


def _taken(context: Context, kernel: Kernel, chosen: set[int]) -> int:
    """A register is taken while it is live, or a memory operation has yet to release it."""
    ops, counters = kernel.code.ops, context.counters(kernel)
    # Caution keeps every SGPR alive at a jump, which is called for only if hidden code follows.
    hides_code = _reaches_hidden_code(kernel, chosen)
    liveness, taken = Liveness(kernel, under_partial_exec(kernel), cautious=hides_code), 0
    if not chosen.isdisjoint(walls_of(kernel)):
        raise NoCodeError("these lines may use registers that they do not name")
    for block in kernel.blocks:
        for index in sorted(chosen.intersection(range(block.start, block.stop))):
            taken |= ops[index].reads | ops[index].writes
            if index == block.start or index - 1 not in chosen:
                taken |= liveness.before(block, index) | counters.before(block, index).busy
    return taken


def _reaches_hidden_code(kernel: Kernel, chosen: set[int]) -> bool:
    def holds(block: Block, indices: Container[int]) -> bool:
        return any(index in indices for index in range(block.start, block.stop))

    def transfer(block: Block, is_reached: bool) -> bool:
        return is_reached or holds(block, chosen)

    return any(
        transfer(block, is_reached) and (block.exits_to_unknown or holds(block, walls_of(kernel)))
        for block, is_reached in solve(kernel.blocks, False, transfer, or_).items()
    )


def _files(kernel: Kernel) -> Iterator[tuple[str, int]]:
    subtarget = kernel.code.subtarget
    yield "VGPRs", registers.span(registers.VGPR0, subtarget.vgprs)
    if subtarget.name in ALL_CDNA:
        yield "AGPRs", registers.AGPRS
    yield "SGPRs", registers.span(0, subtarget.sgprs)


def _given(kernel: Kernel) -> int:
    if kernel.descriptor:
        return allocated(kernel)
    below_highest = (
        (1 << (kernel.registers & file).bit_length()) - 1 & file for _, file in _files(kernel)
    )
    return sum(below_highest)


def _runs(bits: int) -> Iterator[int]:
    while bits:
        run = bits & ~(bits + (bits & -bits))
        yield run
        bits ^= run
