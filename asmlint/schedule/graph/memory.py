"""Whether the order of two memory instructions can matter."""

from __future__ import annotations

from functools import cache
from itertools import product

from asmlint.analysis.lds.touches import waves_that_meet_themselves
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
        if not (lds.complete and kernel.workgroup_size):
            return "LDS"
        if not {one, other} <= set(lds.instructions) or any(i.calls for i in lds.intervals):
            return "LDS"
        for visit in {visit for interval in lds.intervals for visit in interval.visits}:
            first, second = (
                [p.touch for p in visit.placed if p.touch.site.at == n] for n in (one, other)
            )
            if any(waves_that_meet_themselves(*pair) for pair in product(first, second)):
                return "LDS"
    return ""
