"""`hazard/`: an instruction that comes too soon after another."""

from collections.abc import Iterator

from asmlint.analysis.hazards.clauses import UnsafeClause, unsafe_clauses
from asmlint.analysis.hazards.hazard_rules import rules_for
from asmlint.analysis.hazards.padding import Breach, Shortfall, find_shortfalls
from asmlint.isa.hazards import pipeline
from asmlint.isa.hazards.rows import CHAINED, Grade, Instr
from asmlint.isa.registers import spell
from asmlint.program.places import Place
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related, Severity
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import Need, RawFinding
from asmlint.rules.wording import counted

_PREFIX = "hazard/"


def check(context: Context) -> Iterator[RawFinding]:
    """Report each instruction that lacks wait states."""
    codes = frozenset(c.removeprefix(_PREFIX) for c in context.enabled if c.startswith(_PREFIX))
    if context.code.subtarget.name in CHAINED:
        from asmlint.rules.hazard_chains import check_chains

        yield from check_chains(context, codes)
    rules = rules_for(context.code.subtarget, context.pedantic, codes)
    shortfalls = find_shortfalls(context.program, rules)
    for shortfall in shortfalls:
        needs = [Need(place, n, after=shortfall.firsts) for place, n in shortfall.padding.items()]
        yield RawFinding(shortfall.index, _too_early(context, shortfall), needs)
    grade = pipeline.CLAUSE_GRADES.get(context.target.xnack)
    if pipeline.CLAUSE_CODE in codes and grade is not None and (grade or context.pedantic):
        padded = {place for shortfall in shortfalls for place in shortfall.padding}
        for clause in unsafe_clauses(context.program, padded):
            need = Need(Place(clause.at), 1, after=[clause.at - 1])
            yield RawFinding(clause.at, _unsafe_clause(context, clause, grade), [need])


def _severity(grade: Grade) -> Severity:
    return "error" if grade is Grade.ERROR else "warning"


def _writes(side: Instr) -> bool:
    return side.operands in ("writes", "vdst")


def _too_early(context: Context, shortfall: Shortfall) -> Finding:
    worst, gravest = shortfall.worst, shortfall.gravest
    row, registers = worst.demand.row, worst.demand.registers
    message = _describe(context, shortfall.index, worst)
    related = [_first_of(context, worst)]
    if gravest.verdict.grade > worst.verdict.grade:
        message += f". Also, {_describe(context, shortfall.index, gravest)}"
        related += [_first_of(context, gravest)] * (gravest.first != worst.first)
    verb = "overwritten" if _writes(row.second) else "read"
    return Finding(
        instruction_span(context.code, shortfall.index, registers, _writes(row.second)),
        _PREFIX + row.code,
        _severity(shortfall.grade),
        message,
        tuple(related),
        {
            "needed": worst.demand.needed,
            "missing": worst.missing,
            "grade": shortfall.grade.name.lower(),
            "evidence": row.evidence,
        },
        label=f"{verb} here" if row.second.operands else "too early",
    )


def _describe(context: Context, index: int, breach: Breach) -> str:
    row, name = breach.demand.row, spell(breach.demand.registers)
    second, first = context.mnemonic(index), context.mnemonic(breach.first)
    gap = counted(breach.gap, "wait state")
    did = "writes" if _writes(row.first) else "reads"
    if row.second.operands:
        does = "overwrites" if _writes(row.second) else "reads"
        text = f"{second} {does} {name} {gap} after {first} {did} it"
    else:
        text = f"{second} comes {gap} after {first}" + (f" {did} {name}" if name else "")
    text += " on the previous trip of the loop" * breach.loop_carried
    text += f" ({breach.padded} of them from the fixes above)" * bool(breach.padded)
    asker = f"{context.target.name} needs"
    if breach.verdict.grade is Grade.PEDANTIC:
        guide_only = "guide" in row.evidence and "LLVM" not in row.evidence
        asker = "the ISA guide asks for" if guide_only else "LLVM pads to"
    text += f"; {asker} {breach.demand.needed}"
    return f"{text} ({breach.verdict.remark})" if breach.verdict.remark else text


def _first_of(context: Context, breach: Breach) -> Related:
    side = breach.demand.row.first
    span = instruction_span(context.code, breach.first, breach.demand.registers, _writes(side))
    verb = "written" if _writes(side) else "read" if side.operands else "issued"
    return Related(span, f"{verb} here")


def _unsafe_clause(context: Context, clause: UnsafeClause, grade: Grade) -> Finding:
    clash = f"both read and write {spell(clause.registers)}"
    return Finding(
        instruction_span(context.code, clause.at, clause.registers),
        _PREFIX + pipeline.CLAUSE_CODE,
        _severity(grade),
        f"{context.mnemonic(clause.at)} would make the run of memory instructions from "
        f"{context.mnemonic(clause.start)} {clash if clause.registers else 'load and then store'}, "
        "so XNACK could not replay it; 1 wait state ends the run",
        (Related(instruction_span(context.code, clause.start), "the run starts here"),),
        {
            "needed": 1,
            "missing": 1,
            "grade": grade.name.lower(),
            "evidence": pipeline.CLAUSE_EVIDENCE,
        },
    )
