"""Report the violations of rows that count wait states."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.hazards.padding import Shortfall, ShortPath
from asmlint.isa.hazards.rows import Grade, Instr
from asmlint.isa.registers import spell
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import Need, RawFinding
from asmlint.rules.rule import Stage, checks
from asmlint.rules.wording import counted


@checks("hazard", stage=Stage.HAZARDS)
def check(context: Context) -> Iterator[RawFinding]:
    """Report each instruction that lacks wait states."""
    for shortfall in context.shortfalls:
        needs = [
            Need(place, n, after=shortfall.producers) for place, n in shortfall.padding.items()
        ]
        yield RawFinding(shortfall.index, _too_early(context, shortfall), needs)


def _writes(link: Instr) -> bool:
    return link.operands in ("writes", "vdst")


def _too_early(context: Context, shortfall: Shortfall) -> Finding:
    worst, gravest = shortfall.worst, shortfall.gravest
    row, registers = worst.violation.row, worst.violation.registers
    message = _describe(context, shortfall.index, worst)
    related = [_producer_of(context, worst)]
    if gravest.verdict.gravity > worst.verdict.gravity:
        message += f". Also, {_describe(context, shortfall.index, gravest)}"
        if gravest.producer != worst.producer:
            related.append(_producer_of(context, gravest))
        if gravest.consumer != shortfall.index:
            span = instruction_span(context.code, gravest.consumer)
            related.append(Related(span, "also too early, and cured by the same nops"))
    verb = "overwritten" if _writes(row.consumer) else "read"
    evidence = dict.fromkeys((row.evidence, *(stall.evidence for stall in worst.verdict.stalls)))
    return Finding(
        instruction_span(context.code, shortfall.index, registers, _writes(row.consumer)),
        f"hazard/{row.code}",
        "error" if shortfall.grade is Grade.ERROR else "warning",
        message,
        tuple(related),
        {
            "needed": worst.violation.needed,
            "missing": worst.missing,
            "grade": shortfall.grade.name.lower(),
            "evidence": "; ".join(evidence),
        },
        label=f"{verb} here" if row.consumer.operands else "too early",
    )


def _describe(context: Context, index: int, short: ShortPath) -> str:
    row, name = short.violation.row, spell(short.violation.registers)
    consumer, producer = context.mnemonic(short.consumer), context.mnemonic(short.producer)
    consumer = consumer if short.consumer == index else f"a later {consumer}"
    gap = counted(short.gap, "wait state")
    did = "writes" if _writes(row.producer) else "reads"
    if row.consumer.operands:
        does = "overwrites" if _writes(row.consumer) else "reads"
        text = f"{consumer} {does} {name} {gap} after {producer} {did} it"
    else:
        text = f"{consumer} comes {gap} after {producer}" + (f" {did} {name}" if name else "")
    text += " on the previous trip of the loop" if short.loop_carried else ""
    text += f" ({short.padded} of them from the fixes above)" if short.padded else ""
    asker = f"{context.target.name} needs"
    if short.verdict.grade is Grade.PEDANTIC:
        guide_only = "guide" in row.evidence and "LLVM" not in row.evidence
        asker = "the ISA guide asks for" if guide_only else "LLVM pads to"
    text += f"; {asker} {short.violation.needed}"
    return f"{text} ({short.verdict.remark})" if short.verdict.remark else text


def _producer_of(context: Context, short: ShortPath) -> Related:
    link = short.violation.row.producer
    span = instruction_span(context.code, short.producer, short.violation.registers, _writes(link))
    verb = "written" if _writes(link) else "read" if link.operands else "issued"
    return Related(span, f"{verb} here")
