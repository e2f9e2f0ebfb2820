"""A run of memory instructions that XNACK could not replay."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.hazards.clauses import UnsafeClause, clause_grade, unsafe_clauses
from asmlint.isa.hazards.pipeline import CLAUSE_EVIDENCE
from asmlint.isa.hazards.rows import Grade
from asmlint.isa.registers import spell
from asmlint.program.places import Place
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import Need, RawFinding
from asmlint.rules.rule import Rule, Stage, checks

XNACK_CLAUSE = Rule(
    "hazard/xnack-clause",
    "A run of memory instructions could not be replayed after a page fault",
    "With XNACK, adjacent scalar or vector memory instructions may be run again together. "
    "That goes wrong if one overwrites what one of them reads, or if a store follows a load. "
    "This is checked for xnack+ targets, and with --pedantic unless the target is xnack-.",
    """
      global_load_dword v2, v0, s[0:1]
    + s_nop 0
      global_load_dword v0, v1, s[0:1]
    """,
    "target=gfx942:xnack+",
    when_to_ignore="If the kernel never runs with XNACK on. Naming the target with `:xnack-` "
    "says so, and is better than a suppression.",
)


@checks(XNACK_CLAUSE, stage=Stage.HAZARDS)
def check(context: Context) -> Iterator[RawFinding]:
    """Report each instruction that must not join its run, unless another fix ends the run."""
    if (grade := clause_grade(context.target, context.pedantic)) is not None:
        padded = {place for shortfall in context.shortfalls for place in shortfall.padding}
        for clause in unsafe_clauses(context.program, padded):
            need = Need(Place(clause.at), 1, after=[clause.at - 1])
            yield RawFinding(clause.at, _unsafe_clause(context, clause, grade), [need])


def _unsafe_clause(context: Context, clause: UnsafeClause, grade: Grade) -> Finding:
    clash = f"both read and write {spell(clause.registers)}"
    return Finding(
        instruction_span(context.code, clause.at, clause.registers),
        XNACK_CLAUSE.code,
        "warning",
        f"{context.mnemonic(clause.at)} would make the run of memory instructions from "
        f"{context.mnemonic(clause.start)} {clash if clause.registers else 'load and then store'}, "
        "so XNACK could not replay it; 1 wait state ends the run",
        (Related(instruction_span(context.code, clause.start), "the run starts here"),),
        {
            "needed": 1,
            "missing": 1,
            "grade": grade.name.lower(),
            "evidence": CLAUSE_EVIDENCE,
        },
    )
