"""Grade a violation by what runs between its two instructions.

`judge` applies the paper rule, and alone decides whether there is a violation. `mitigated` can only
lower an error to a warning, so no fix, schedule or removal of a nop ever rests on timing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from asmlint.analysis.hazards.recognizer import Violation
from asmlint.analysis.hazards.stalls import GuaranteedGap
from asmlint.isa.hazards.rows import Grade, Mitigation
from asmlint.isa.hazards.stalls import Stall
from asmlint.isa.registers import SCALAR
from asmlint.isa.selectors import matches
from asmlint.program.ops import Op


class Between(NamedTuple):
    """What runs up to a consumer, on one path."""

    before: Sequence[Op]  # the few above the producer, in its block
    producer: Op
    ops: Sequence[Op]


class Verdict(NamedTuple):
    """A violation's grade on one path, and why it is below the row's own."""

    grade: Grade
    remark: str = ""
    stalls: tuple[Stall, ...] = ()  # those that make the gap long enough

    @property
    def gravity(self) -> tuple[Grade, bool]:
        """A key by which, within one grade, a gap that stalls fill comes lowest."""
        return self.grade, not self.stalls


def judge(violation: Violation, between: Between, pedantic: bool) -> Verdict | None:
    """Grade a violation on one path, on paper. None means that it does not apply there."""
    row = violation.row
    if row.via and not any(matches(row.via, op.desc.tags) for op in between.ops):
        return None
    if "valu" in between.producer.desc.tags and _rewritten(violation.registers, between.ops):
        remark = "a scalar instruction has rewritten it since, but LLVM pads all the same"
        return Verdict(Grade.PEDANTIC, remark) if pedantic else None
    return Verdict(row.grade)


def mitigated(
    verdict: Verdict, violation: Violation, between: Between, gap: GuaranteedGap
) -> Verdict:
    """Return a verdict with the timing of its path taken into account."""
    if verdict.grade is Grade.PEDANTIC:
        return verdict
    if gap.wait_states >= violation.needed:
        reasons = ", and ".join(dict.fromkeys(stall.reason for stall in gap.stalls))
        remark = f"stalls make it at least {gap.wait_states}: {reasons}"
        return Verdict(Grade.WARNING, remark, gap.stalls)
    mitigation = violation.row.mitigation
    if mitigation and _HELPS[mitigation](violation, between, gap.wait_states):
        return Verdict(Grade.WARNING, mitigation.value)
    return verdict


def _rewritten(registers: int, between: Sequence[Op]) -> bool:
    if not registers or registers & ~SCALAR:
        return False
    for op in between:
        if "salu" in op.desc.tags:
            registers &= ~op.writes
    return not registers


def _matrix_timing_helps(violation: Violation, between: Between, elapsed: int) -> bool:
    """Add what is only inferred: results arrive in register order, and most barriers are slow."""
    if any("whole_barrier" in op.desc.tags for op in between.ops):
        return True
    producer = between.producer
    passes = producer.desc.passes
    # A result arrives register by register. The highest shared one is at `position` in it, and is
    # ready `early` wait states before the last.
    position = (producer.writes & (1 << violation.registers.bit_length() - 1) - 1).bit_count()
    early = passes - 1 - position * passes // producer.writes.bit_count()
    return elapsed + early >= violation.needed


def _scalar_stall_helps(violation: Violation, between: Between, elapsed: int) -> bool:
    fresh = 0
    for position, op in enumerate((*between.before, between.producer, *between.ops)):
        if position > len(between.before) and "salu" in op.desc.tags and op.reads & fresh:
            return True
        fresh = fresh | op.writes if "valu" in op.desc.tags else fresh & ~op.reads
    return False


_HELPS = {
    Mitigation.MATRIX_TIMING: _matrix_timing_helps,
    Mitigation.SCALAR_STALL: _scalar_stall_helps,
}
