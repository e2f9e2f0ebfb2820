"""Whether the order of two memory instructions can matter."""

from __future__ import annotations

from functools import cache
from itertools import product

from asmlint.analysis.lds.polling import may_poll
from asmlint.analysis.lds.races.visits import Visit
from asmlint.analysis.lds.touches import Touch, waves_that_meet_themselves
from asmlint.program.kernels import Kernel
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


def touches_memory(op: Op) -> bool:
    """Say whether an instruction reads or changes any memory."""
    return bool(_spaces(op.desc)[0])


def touches_lds(op: Op) -> bool:
    """Say whether an instruction may read or change LDS."""
    return bool(_spaces(op.desc)[0] & _LDS)


class Overlaps:
    """Says where two instructions that run one after the other may meet, by lane addresses."""

    def __init__(self, context: Context, around: Surroundings) -> None:
        self._context, self._around = context, around
        self._touches: dict[Kernel, dict[int, dict[Visit, list[Touch]]]] = {}

    def memory(self, one: int, other: int) -> str:
        """Name the memory in which they may meet, or nothing."""
        clash = _clash(self._around.ops[one], self._around.ops[other])
        if clash != _LDS:
            return "global memory" if clash else ""
        for kernel in {kernel for kernel, _ in self._around.holders(one)}:
            touches = self._touches_of(kernel)
            first, second = touches.get(one), touches.get(other)
            if first is None or second is None or first.keys() != second.keys():
                return "LDS"
            pairs = (pair for visit in first for pair in product(first[visit], second[visit]))
            if any(waves_that_meet_themselves(*pair) for pair in pairs):
                return "LDS"
        return ""

    def _touches_of(self, kernel: Kernel) -> dict[int, dict[Visit, list[Touch]]]:
        """Return what each LDS access touches in each visit, if all of that is known."""
        if kernel not in self._touches:
            lds, found = self._context.lds(kernel), dict[int, dict[Visit, list[Touch]]]()
            is_ordered_otherwise = may_poll(kernel) or any(one.calls for one in lds.intervals)
            if lds.complete and kernel.workgroup_size and not is_ordered_otherwise:
                found = {index: {} for index in lds.instructions}
                for visit in {visit for interval in lds.intervals for visit in interval.visits}:
                    for placed in visit.placed:
                        own = found.get(placed.touch.site.at, {})
                        own.setdefault(visit, []).append(placed.touch)
            self._touches[kernel] = found
        return self._touches[kernel]
