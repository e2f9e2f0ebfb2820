"""Whether the order of two memory instructions can matter."""

from __future__ import annotations

from functools import cache, reduce
from operator import or_

from asmlint.program.ops import InstructionDesc, Op
from asmlint.rules.context import Context
from asmlint.schedule.surroundings import Surroundings

_LDS, _ELSEWHERE = 1, 2


@cache
def _spaces(desc: InstructionDesc) -> tuple[int, int]:
    """Return the memories that an instruction touches, and those that it changes."""
    tags, both = desc.tags, _LDS | _ELSEWHERE
    if "lds_dma" in tags:
        return both, _ELSEWHERE if "from_lds" in tags else _LDS
    if tags.isdisjoint(("load", "store")):
        return 0, 0
    touched = both if "flat" in tags else _LDS if "ds" in tags else _ELSEWHERE
    return touched, (touched if "store" in tags else 0)


def _clash(one: Op, other: Op) -> int:
    (touched, changed), (other_touched, other_changed) = _spaces(one.desc), _spaces(other.desc)
    return changed & other_touched | touched & other_changed


def may_alias(one: Op, other: Op) -> bool:
    """Say whether two instructions reach the same memory, and one of them changes it."""
    return bool(_clash(one, other))


def overlap(context: Context, around: Surroundings, one: int, other: int) -> str:
    """Name the memory in which two instructions of a block may meet, going by lane addresses."""
    clash = _clash(around.ops[one], around.ops[other])
    if clash != _LDS:
        return "global memory" if clash else ""
    for kernel in {kernel for kernel, _ in around.holders(one)}:
        lds = context.lds(kernel)
        if lds.cut_short or not kernel.workgroup_size or not {one, other} <= lds.checked:
            return "LDS"
        for activity in {a for epoch in lds.epochs for a in epoch.activities.values()}:
            accesses = set(activity.accesses)
            first, second = (
                reduce(or_, (access.bytes for access in accesses if access.index == index), 0)
                for index in (one, other)
            )
            if first & second:
                return "LDS"
    return ""
