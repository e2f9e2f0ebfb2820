"""Apply the hazard table to a pair of instructions: the one answer to "how many wait states"."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from asmlint.isa.hazards import matrix, pipeline
from asmlint.isa.hazards.rows import Grade, Hazard, Mitigation
from asmlint.isa.registers import SCALAR
from asmlint.isa.selectors import matches
from asmlint.isa.subtargets import Subtarget
from asmlint.program.ops import InstructionDesc, Op

ROWS = (*matrix.ROWS, *pipeline.ROWS)


class Demand(NamedTuple):
    """What one row asks of two instructions."""

    row: Hazard
    needed: int
    registers: int  # those that they share, or the first one's if none need be shared


class Path(NamedTuple):
    """What runs up to the second instruction of a pair."""

    before: Sequence[Op]  # the few above the first, in its block
    first: Op
    between: Sequence[Op]


class Verdict(NamedTuple):
    """A demand's grade on one path, and why it is below the row's own."""

    grade: Grade
    remark: str = ""


class HazardRules:
    """The rows that are switched on for one processor."""

    def __init__(self, subtarget: Subtarget, pedantic: bool, codes: frozenset[str]) -> None:
        self.pedantic = pedantic
        self.codes = codes
        self.rows = [
            row
            for row in ROWS
            if subtarget.name in row.targets
            and row.code in codes
            and (pedantic or row.grade > Grade.PEDANTIC)
        ]
        self._started: dict[InstructionDesc, list[Hazard]] = {}
        self._reach: dict[InstructionDesc, tuple[int, set[str], bool]] = {}
        self._between: dict[tuple[InstructionDesc, InstructionDesc], list[Hazard]] = {}

    def started_by(self, desc: InstructionDesc) -> list[Hazard]:
        """Return the rows in which this kind of instruction can come first."""
        if desc not in self._started:
            self._started[desc] = [
                row
                for row in self.rows
                if matches(row.first.selector, desc.tags)
                and row.needs(desc.passes)
                and (row.first.operands != "writes" or row.first.among & desc.may_write)
            ]
        return self._started[desc]

    def reach(self, op: Op) -> tuple[int, int]:
        """Return for how many wait states an instruction matters, and to which registers."""
        desc = op.desc
        if desc not in self._reach:
            rows = self.started_by(desc)
            self._reach[desc] = (
                max((row.needs(desc.passes) for row in rows), default=0),
                {row.first.operands for row in rows},
                any(not row.second.operands for row in rows),
            )
        wait_states, roles, concerns_all = self._reach[desc]
        watched = -1 if concerns_all else 0
        for role in roles:
            watched |= op.registers(role)
        return wait_states, watched

    def demands(self, first: Op, second: Op, gap: int = 0) -> list[Demand]:
        """Return what the table asks of two instructions, beyond a gap of so many wait states."""
        rows = self._between.get((first.desc, second.desc))
        if rows is None:
            same = (first.desc.opcode, first.desc.passes) == (
                second.desc.opcode,
                second.desc.passes,
            )
            rows = self._between[first.desc, second.desc] = [
                row
                for row in self.started_by(first.desc)
                if matches(row.second.selector, second.desc.tags)
                and row.same_opcode in (None, same)
            ]
        found = []
        for row in rows:
            if (needed := row.needs(first.desc.passes)) <= gap:
                continue
            shared = mine = first.registers(row.first.operands) & row.first.among
            if row.second.operands:
                theirs = second.registers(row.second.operands) & row.second.among
                shared &= theirs
                if row.overlap != "any" and (row.overlap == "exact") != (mine == theirs):
                    continue
            if shared or not row.first.operands:
                found.append(Demand(row, needed, shared))
        return found

    def judge(self, demand: Demand, path: Path) -> Verdict | None:
        """Grade a demand that a path does not meet. None means that it does not apply there."""
        row, (_, first, between) = demand.row, path
        if row.via and not any(matches(row.via, op.desc.tags) for op in between):
            return None
        if "valu" in first.desc.tags and _rewritten(demand.registers, between):
            remark = "a scalar instruction has rewritten it since, but LLVM pads all the same"
            return Verdict(Grade.PEDANTIC, remark) if self.pedantic else None
        if row.mitigation and _EASINGS[row.mitigation](demand, path):
            return Verdict(min(row.grade, Grade.WARNING), row.mitigation.value)
        return Verdict(row.grade)


@cache
def rules_for(subtarget: Subtarget, pedantic: bool, codes: frozenset[str]) -> HazardRules:
    """Return the rules for these settings, shared by every file that has them."""
    return HazardRules(subtarget, pedantic, codes)


def _rewritten(registers: int, between: Sequence[Op]) -> bool:
    if not registers or registers & ~SCALAR:
        return False
    for op in between:
        if "salu" in op.desc.tags:
            registers &= ~op.writes
    return not registers


def _matrix_timing_helps(demand: Demand, path: Path) -> bool:
    """Count what the manual gives no credit for.

    Another MFMA cannot issue until the last one's passes end, results arrive in register
    order, and a barrier takes long enough.
    """
    _, first, between = path
    passes = first.desc.passes
    elapsed, busy_until = 0, passes - 1
    for op in between:
        if op.desc.opcode == "s_barrier":
            return True
        if op.desc.passes:
            elapsed = max(elapsed, busy_until)
            busy_until = elapsed + op.desc.passes
        elapsed += op.wait_states
    position = (first.writes & (1 << demand.registers.bit_length() - 1) - 1).bit_count()
    early = passes - 1 - position * passes // first.writes.bit_count()
    return elapsed + early >= demand.needed


def _scalar_stall_helps(demand: Demand, path: Path) -> bool:
    fresh = 0
    for position, op in enumerate((*path.before, path.first, *path.between)):
        if position > len(path.before) and "salu" in op.desc.tags and op.reads & fresh:
            return True
        fresh = fresh | op.writes if "valu" in op.desc.tags else fresh & ~op.reads
    return False


_EASINGS = {
    Mitigation.MATRIX_TIMING: _matrix_timing_helps,
    Mitigation.SCALAR_STALL: _scalar_stall_helps,
}
