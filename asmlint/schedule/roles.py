"""The instructions that the scheduler treats apart: those that it writes anew, and barriers."""

from __future__ import annotations

from collections.abc import Sequence

from asmlint.program.ops import Op


def is_nop(op: Op) -> bool:
    """Say whether an instruction does nothing but pass wait states."""
    return "nop" in op.desc.tags


def is_derived(op: Op) -> bool:
    """Say whether an instruction is a nop or a wait, which are worked out anew."""
    return is_nop(op) or op.waits is not None


def is_grouping(op: Op) -> bool:
    """Say whether an instruction is an `s_clause` or an `s_delay_alu`, which count others."""
    return not op.desc.tags.isdisjoint(("starts_clause", "delays_alu"))


def is_scaffolding(op: Op) -> bool:
    """Say whether an instruction computes nothing, and is there for the sake of those near it."""
    remedy = not op.desc.tags.isdisjoint(("dependency_wait", "vector_nop"))
    return remedy or is_derived(op) or is_grouping(op)


def is_barrier(op: Op) -> bool:
    """Say whether an instruction is a barrier of the whole workgroup, or a half of one."""
    if op.desc.tags.isdisjoint(("plain_signal", "barrier_wait")):
        return "whole_barrier" in op.desc.tags
    return not op.reads and [*op.operands.values()] in ([-1], [0xFFFF])


def belongs_to_barrier(ops: Sequence[Op], index: int) -> bool:
    """Say whether an instruction is the cache invalidation that a compiler puts after a barrier."""
    return "follows_barriers" in ops[index].desc.tags and index > 0 and is_barrier(ops[index - 1])
