"""Runs of memory instructions that XNACK could not replay."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from asmlint.isa.hazards.pipeline import CLAUSES
from asmlint.program.kernels import Program
from asmlint.program.places import Place


class UnsafeClause(NamedTuple):
    """An instruction that must not join the run that began at `start`."""

    at: int
    start: int
    registers: int  # both read and written in the run; none if a store follows a load


def unsafe_clauses(program: Program, padded: Collection[Place]) -> Iterator[UnsafeClause]:
    """Find them in text order, given where nops are to be inserted anyway."""
    kinds = CLAUSES.get(program.code.subtarget.name, ())
    for indices in program.code.sections if kinds else ():
        clause, start, reads, writes = None, 0, 0, 0
        for index in indices:
            op = program.code.ops[index]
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
