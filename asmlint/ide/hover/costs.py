"""What the timing model charges for one instruction."""

from __future__ import annotations

from asmlint.analysis.timing.costs import Cost, cost_of
from asmlint.isa.selectors import matches
from asmlint.isa.subtargets import Subtarget
from asmlint.isa.timing import TIMINGS, Timing, Unit
from asmlint.isa.timing.rows import Link
from asmlint.program.ops import Op
from asmlint.rules.wording import counted

_UNITS = {
    Unit.VALU: "the VALU",
    Unit.TRANSCENDENTAL: "the transcendental unit",
    Unit.MATRIX: "the matrix unit",
}
_PLAIN_VALU = frozenset(("valu",))


def about_cost(op: Op, subtarget: Subtarget) -> str:
    """Return a paragraph on an instruction's own cycles, without what it may wait for."""
    if not (timing := TIMINGS.get(subtarget.name)):
        return f"**Cost:** not modelled for {subtarget.name}."
    cost = cost_of(op, timing, subtarget.wave_size)
    if not cost.is_modelled:
        return "**Cost:** not modelled, since no figure was found for it."
    busy = [
        f"{_UNITS[unit]} for {n}" for unit, n in cost.holds if unit in _UNITS and n > cost.issue
    ]
    parts = [f"{counted(cost.issue, 'cycle')} to issue"]
    parts += [f"it keeps {' and '.join(busy)}"] if busy else []
    return f"**Estimated cost:** {'; '.join(filter(None, (*parts, _afterwards(cost, timing))))}."


def _afterwards(cost: Cost, timing: Timing) -> str:
    tags = cost.op.desc.tags
    if "branch" in tags:
        return f"{timing.taken_branch} more if it is taken"
    if cost.is_barrier:
        return f"at least {timing.barrier} more for the other waves"
    if cost.op.waits:
        return "the wait itself comes on top"
    if "ds" in tags:
        return f"its counter drops {timing.lds.round_trip} after the LDS has served it"
    if "load" in tags and "smem" in tags:
        return f"a hit in the scalar cache takes {timing.memory.scalar_latency}"
    if "load" in tags and "vmem" in tags:
        return f"a load from DRAM takes about {timing.memory.latency}"
    for bit, cycles, _ in cost.produces if "valu" in tags else ():
        delay = timing.delays[bit.bit_length() - 1]
        if delay.link is Link.RESULT and matches(delay.consumer, _PLAIN_VALU):
            return f"the VALU can use its result after {cycles}"
    return ""
