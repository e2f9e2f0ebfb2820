"""Apply the hazard table to a pair of instructions: the one answer to "how many wait states"."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from asmlint.isa import matrix_hazards, pipeline_hazards
from asmlint.isa.hazards import Easing, Grade, Hazard
from asmlint.isa.registers import SCALAR
from asmlint.isa.selectors import matches
from asmlint.isa.targets import Processor
from asmlint.program.ops import Kind, Op

ROWS = (*matrix_hazards.ROWS, *pipeline_hazards.ROWS)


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

    def __init__(self, processor: Processor, pedantic: bool, codes: frozenset[str]) -> None:
        self.pedantic = pedantic
        self.codes = codes
        self.rows = [
            row
            for row in ROWS
            if processor.name in row.targets
            and row.code in codes
            and (pedantic or row.grade > Grade.PEDANTIC)
        ]
        self._started: dict[Kind, list[Hazard]] = {}
        self._reach: dict[Kind, tuple[int, set[str], bool]] = {}
        self._between: dict[tuple[Kind, Kind], list[Hazard]] = {}

    def started_by(self, kind: Kind) -> list[Hazard]:
        """Return the rows in which this kind of instruction can come first."""
        if kind not in self._started:
            self._started[kind] = [
                row
                for row in self.rows
                if matches(row.first.selector, kind.tags)
                and row.needs(kind.passes)
                and (row.first.operands != "writes" or row.first.among & kind.may_write)
            ]
        return self._started[kind]

    def reach(self, op: Op) -> tuple[int, int]:
        """Return for how many wait states an instruction matters, and to which registers."""
        kind = op.kind
        if kind not in self._reach:
            rows = self.started_by(kind)
            self._reach[kind] = (
                max((row.needs(kind.passes) for row in rows), default=0),
                {row.first.operands for row in rows},
                any(not row.second.operands for row in rows),
            )
        states, roles, concerns_all = self._reach[kind]
        watched = -1 if concerns_all else 0
        for role in roles:
            watched |= op.registers(role)
        return states, watched

    def demands(self, first: Op, second: Op, gap: int = 0) -> list[Demand]:
        """Return what the table asks of two instructions, beyond a gap of so many wait states."""
        rows = self._between.get((first.kind, second.kind))
        if rows is None:
            same = (first.kind.opcode, first.kind.passes) == (
                second.kind.opcode,
                second.kind.passes,
            )
            rows = self._between[first.kind, second.kind] = [
                row
                for row in self.started_by(first.kind)
                if matches(row.second.selector, second.kind.tags)
                and row.same_opcode in (None, same)
            ]
        found = []
        for row in rows:
            if (needed := row.needs(first.kind.passes)) <= gap:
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
        if row.via and not any(matches(row.via, op.kind.tags) for op in between):
            return None
        if "valu" in first.kind.tags and _rewritten(demand.registers, between):
            remark = "a scalar instruction has rewritten it since, but LLVM pads all the same"
            return Verdict(Grade.PEDANTIC, remark) if self.pedantic else None
        if row.easing and _EASINGS[row.easing](demand, path):
            return Verdict(min(row.grade, Grade.WARNING), row.easing.value)
        return Verdict(row.grade)


@cache
def rules_for(processor: Processor, pedantic: bool, codes: frozenset[str]) -> HazardRules:
    """Return the rules for these settings, shared by every file that has them."""
    return HazardRules(processor, pedantic, codes)


def _rewritten(registers: int, between: Sequence[Op]) -> bool:
    if not registers or registers & ~SCALAR:
        return False
    for op in between:
        if "salu" in op.kind.tags:
            registers &= ~op.writes
    return not registers


def _matrix_timing_helps(demand: Demand, path: Path) -> bool:
    """Count what the manual gives no credit for.

    Another MFMA cannot issue until the last one's passes end, results arrive in register
    order, and a barrier takes long enough.
    """
    _, first, between = path
    passes = first.kind.passes
    elapsed, busy_until = 0, passes - 1
    for op in between:
        if op.kind.opcode == "s_barrier":
            return True
        if op.kind.passes:
            elapsed = max(elapsed, busy_until)
            busy_until = elapsed + op.kind.passes
        elapsed += op.states
    position = (first.writes & (1 << demand.registers.bit_length() - 1) - 1).bit_count()
    early = passes - 1 - position * passes // first.writes.bit_count()
    return elapsed + early >= demand.needed


def _scalar_stall_helps(demand: Demand, path: Path) -> bool:
    fresh = 0
    for position, op in enumerate((*path.before, path.first, *path.between)):
        if position > len(path.before) and "salu" in op.kind.tags and op.reads & fresh:
            return True
        fresh = fresh | op.writes if "valu" in op.kind.tags else fresh & ~op.reads
    return False


_EASINGS = {Easing.MATRIX_TIMING: _matrix_timing_helps, Easing.SCALAR_STALL: _scalar_stall_helps}
