"""Recover the operands of an instruction that works on a named or cluster barrier.

M0 has the id in its low bits and the number of members from bit 16, as LLVM 22 builds it.
"""

from dataclasses import dataclass, field

from asmlint.analysis.lds.barriers import CLUSTER, LAST_NAMED, barrier_id
from asmlint.analysis.lds.races.precedence import NamedBarrierEvent
from asmlint.isa.registers import M0
from asmlint.program.ops import Op

_ID, _MEMBERS_AT, _MEMBERS = 0x3F, 16, 0x3F


@dataclass
class Membership:
    """One wave's dealings with such barriers."""

    joined: int | None = None  # the one that it waits at
    phases: dict[tuple[int, bool], int] = field(default_factory=dict)  # its signals and waits

    def event(self, index: int, op: Op, m0: int) -> NamedBarrierEvent | None:
        """Carry an instruction out, if it names a barrier that is followed."""
        tags, barrier, members = op.desc.tags, barrier_id(op), 0
        if op.reads & M0:
            barrier = m0 & _ID if barrier is None else barrier
            members = m0 >> _MEMBERS_AT & _MEMBERS
        if "barrier_leave" in tags:
            barrier = 0
        elif "barrier_wait" in tags and barrier is not None and barrier >= 0:
            barrier = self.joined  # whichever one the operand names
        if barrier is None or not (barrier == CLUSTER or 0 <= barrier <= LAST_NAMED):
            return None
        if "barrier_membership" in tags and "barrier_init" not in tags:
            self.joined = barrier
            return NamedBarrierEvent(index, barrier, 0)
        if "barrier_init" in tags or not barrier:
            return NamedBarrierEvent(index, barrier, 0, members=members)
        waits = "barrier_wait" in tags
        phase = self.phases.get((barrier, waits), 0)
        if waits:  # a wave that has signalled without waiting waits for its latest signal
            phase = max(phase, self.phases.get((barrier, False), 0) - 1)
        self.phases[barrier, waits] = phase + 1
        return NamedBarrierEvent(index, barrier, phase, not waits, waits, members)
