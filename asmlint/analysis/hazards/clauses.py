"""Runs of memory instructions that XNACK could not replay."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from asmlint.isa.hazards.pipeline import CLAUSE_GRADES, CLAUSES
from asmlint.isa.hazards.rows import Grade
from asmlint.isa.subtargets import Subtarget, Target
from asmlint.program.kernels import Program
from asmlint.program.ops import Op
from asmlint.program.places import Place


class UnsafeClause(NamedTuple):
    """An instruction that must not join the run that began at `start`."""

    at: int
    start: int
    registers: int  # both read and written in the run; none if a store follows a load


def clause_grade(target: Target, pedantic: bool) -> Grade | None:
    """Return the grade of such a run on a target, or None if it is not to be reported."""
    grade = CLAUSE_GRADES.get(target.xnack)
    return grade if pedantic or grade is not Grade.PEDANTIC else None


def unsafe_clauses(program: Program, padded: Collection[Place]) -> Iterator[UnsafeClause]:
    """Find them in text order, given where nops are to be inserted anyway."""
    code = program.code
    for section in code.sections:
        yield from _unsafe(code.ops, section, code.subtarget, padded)


def unsafe_in_run(ops: Sequence[Op], subtarget: Subtarget) -> Iterator[UnsafeClause]:
    """Find them among some instructions that are not in a program."""
    return _unsafe(ops, range(len(ops)), subtarget, ())


def _unsafe(
    ops: Sequence[Op], indices: range, subtarget: Subtarget, padded: Collection[Place]
) -> Iterator[UnsafeClause]:
    kinds = CLAUSES.get(subtarget.name, ())
    clause, start, reads, writes = None, 0, 0, 0
    for index in indices if kinds else ():
        op = ops[index]
        kind = next((name for name in kinds if name in op.desc.tags), None)
        if kind and kind == clause and writes:
            clash = (reads | op.reads) & (writes | op.writes)
            if Place(index) in padded or Place(index - 1, below=True) in padded:
                clause = None
            elif clash or not op.desc.tags.isdisjoint(("store", "atomic", "lds_dma")):
                yield UnsafeClause(index, start, clash)
                clause = None
        if kind != clause:
            clause, start, reads, writes = kind, index, 0, 0
        reads, writes = reads | op.reads, writes | op.writes
