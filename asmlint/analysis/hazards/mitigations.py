"""Grade a violation by what runs between its two instructions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from asmlint.analysis.hazards.recognizer import Violation
from asmlint.isa.hazards.rows import Grade, Mitigation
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


def judge(violation: Violation, between: Between, pedantic: bool) -> Verdict | None:
    """Grade a violation on one path. None means that it does not apply there."""
    row = violation.row
    if row.via and not any(matches(row.via, op.desc.tags) for op in between.ops):
        return None
    if "valu" in between.producer.desc.tags and _rewritten(violation.registers, between.ops):
        remark = "a scalar instruction has rewritten it since, but LLVM pads all the same"
        return Verdict(Grade.PEDANTIC, remark) if pedantic else None
    if row.mitigation and _HELPS[row.mitigation](violation, between):
        return Verdict(min(row.grade, Grade.WARNING), row.mitigation.value)
    return Verdict(row.grade)


def _rewritten(registers: int, between: Sequence[Op]) -> bool:
    if not registers or registers & ~SCALAR:
        return False
    for op in between:
        if "salu" in op.desc.tags:
            registers &= ~op.writes
    return not registers


def _matrix_timing_helps(violation: Violation, between: Between) -> bool:
    """Count what the manual gives no credit for.

    Another MFMA cannot issue until the last one's passes end, results arrive in register
    order, and a barrier takes long enough.
    """
    producer = between.producer
    passes = producer.desc.passes
    elapsed, busy_until = 0, passes - 1
    for op in between.ops:
        if "whole_barrier" in op.desc.tags:
            return True
        if op.desc.passes:
            elapsed = max(elapsed, busy_until)
            busy_until = elapsed + op.desc.passes
        elapsed += op.wait_states
    # A result arrives register by register. The highest shared one is at `position` in it, and is
    # ready `early` wait states before the last.
    position = (producer.writes & (1 << violation.registers.bit_length() - 1) - 1).bit_count()
    early = passes - 1 - position * passes // producer.writes.bit_count()
    return elapsed + early >= violation.needed


def _scalar_stall_helps(violation: Violation, between: Between) -> bool:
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
