"""Compare a rescheduled program with the one that it came from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from asmlint.analysis.timing.timeline import estimate
from asmlint.program.jumps import TRANSFERS
from asmlint.program.kernels import Program
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.schedule.errors import ScheduleError
from asmlint.schedule.rewriting import Rewrite
from asmlint.schedule.roles import is_nop, is_scaffolding


def ranks(program: Program) -> list[int]:
    """Count the instructions above each, without nops and waits. A block's start keeps its rank."""
    return list(accumulate((not is_scaffolding(op) for op in program.code.ops), initial=0))


def _meaning(op: Op) -> object:
    return op.desc.opcode, *(() if op.desc.tags & TRANSFERS else (op.operands, op.modifiers))


def _landings(program: Program) -> tuple[dict[int, list[int]], list[int]]:
    """Return where the jumps lead, and where the kernels that preload arguments are entered."""
    rank = ranks(program)
    found = {rank[at]: [rank[to] for to in ends] for at, ends in program.jumps.targets.items()}
    return found, [rank[entry] for entry in program.code.preload_entries.values()]


def confirm_code(old: Program, rewrites: Sequence[Rewrite], new: Program) -> None:
    """Refuse a text that does not read back as the planned instructions, with the same jumps."""
    planned = list(old.code.ops)
    for rewrite in sorted(rewrites, key=lambda one: -one.indices.start):
        planned[rewrite.indices.start : rewrite.indices.stop] = rewrite.ops
    expected, found = (
        [_meaning(op) for op in ops if not is_scaffolding(op)] for ops in (planned, new.code.ops)
    )
    if expected != found or _landings(old) != _landings(new):
        raise ScheduleError(
            "the new order would assemble to other instructions or jumps, since some line "
            "depends on where it stands; keep such lines between `lock=branch` and `unlock`"
        )


class Score(NamedTuple):
    """The cost of a loop or of a whole kernel."""

    ranks: set[int]  # of its instructions
    cycles: int
    nops: int


def scores(context: Context) -> Iterator[tuple[Score, list[Score]]]:
    """Yield each kernel's score with those of its loops, for which only time counts."""
    ops, rank = context.code.ops, ranks(context.program)
    for kernel in context.program.kernels:
        timeline = estimate(kernel, context.lds(kernel))
        loops = [
            Score({rank[i] for b in loop.body for i in range(b.start, b.stop)}, loop.cycles, 0)
            for loop in timeline.loops
        ]
        cycles = sum(time.cycles for time in timeline.blocks.values())
        nops = sum(ops[index].wait_states for index in kernel.indices if is_nop(ops[index]))
        yield Score({rank[index] for index in kernel.indices}, cycles, nops), loops


def setbacks(
    before: Sequence[tuple[Score, list[Score]]], after: Sequence[tuple[Score, list[Score]]]
) -> Iterator[list[set[int]]]:
    """Yield, for each loop or kernel that got worse, ever wider sets of ranks to blame."""
    for (old, old_loops), (new, new_loops) in zip(before, after, strict=True):
        slower = [a for a, b in zip(old_loops, new_loops, strict=True) if b.cycles > a.cycles]
        yield from ([loop.ranks, old.ranks] for loop in slower)
        if not slower and (new.cycles > old.cycles or new.nops > old.nops):
            yield [old.ranks]
