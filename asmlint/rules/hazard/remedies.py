"""Report the violations of rows that name a remedy, as those from gfx10 on do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from asmlint.analysis.hazards.matching import touched, whole
from asmlint.analysis.hazards.recognizer import UNSEEN, Violation
from asmlint.analysis.hazards.remedies import insertion_for, remedy_of, with_remedies
from asmlint.isa.hazards.rows import Grade, Instr
from asmlint.isa.registers import spell
from asmlint.program.ops import Op
from asmlint.program.places import Place
from asmlint.rules.context import Context
from asmlint.rules.findings import Edit, Finding, Fix, Related
from asmlint.rules.locations import instruction_span, statement_span, statement_start
from asmlint.rules.raw_findings import Need, RawFinding
from asmlint.rules.rule import Stage, checks
from asmlint.rules.wording import counted


@checks("hazard", stage=Stage.HAZARDS)
def check(context: Context) -> Iterator[RawFinding]:
    """Report each consumer once, however many rows it breaks."""
    for index, found in with_remedies(context.violations).items():
        finding = _finding(context, index, found)
        if fix := _own_modifiers(context, index, found):
            yield RawFinding(index, replace(finding, fix=fix))
            continue
        fields, wait_states, instructions = insertion_for(
            context.code.ops[index], found, modifiers=False
        )
        after = [one.trail[-1] for one in found]
        need = Need(
            Place(index), wait_states, after=after, fields=fields, instructions=instructions
        )
        yield RawFinding(index, finding, [need])


def _gravest(found: list[Violation]) -> Violation:
    """Return the violation to tell of."""
    return max(found, key=lambda one: (one.grade, one.row.grade, not one.leaves, one.missing))


def _modifier_values(found: list[Violation]) -> dict[str, int]:
    values: dict[str, int] = {}
    for one in found:
        remedy = remedy_of(one)
        value = one.passed if remedy.fills else 0
        values[remedy.modifier] = min(value, values.get(remedy.modifier, value))
    return values


def _own_modifiers(context: Context, index: int, found: list[Violation]) -> Fix | None:
    """Lower the instruction's own counts, if it has them and its line is for it alone."""
    code, values = context.code, _modifier_values(found)
    origin, statement = code.origins[index], code.ops[index].statement
    items = {item.key: number for number, item in enumerate(statement.items) if item.key}
    plain = statement_start(origin, statement) is not None and len(code.instances(index)) == 1
    values = {name: value for name, value in values.items() if name in items}
    if not (values and plain and origin.source is code.unit.focus):
        return None
    edits = [
        Edit(statement_span(origin, statement, items[name]), f"{name}:{value}")
        for name, value in values.items()
    ]
    texts = " and ".join(f"`{edit.text}`" for edit in edits)
    return Fix(f"change line {origin.line} to have {texts}", True, tuple(edits))


def _writes(op: Op, link: Instr, registers: int) -> bool:
    if link.operands == "reads writes":
        return bool(op.writes & registers)
    return link.operands.endswith(("writes", "results", "vdst"))


def _finding(context: Context, index: int, found: list[Violation]) -> Finding:
    code, worst = context.code, _gravest(found)
    op = code.ops[index]
    # Another row of this kind may lack more than the gravest does.
    alike = [one for one in found if one.row.remedy == worst.row.remedy and remedy_of(one).fills]
    most = max((worst, *alike), key=lambda one: one.missing)
    limit = most.row.limit
    last = Instr("") if most.leaves else most.row.consumer
    overwrites = _writes(op, last, most.registers)
    remedy = _spell_cure(context, op, found)
    return Finding(
        instruction_span(code, index, most.registers if last.operands else 0, overwrites),
        f"hazard/{most.row.code}",
        "error" if worst.grade is Grade.ERROR else "warning",
        f"{_story(context, index, most)}; {_demand(context, most, remedy)}",
        tuple(_related(context, most)),
        {
            "needed": most.needed,
            "missing": most.missing,
            "unit": limit.noun if limit else "remedy",
            "remedy": remedy,
            "grade": worst.grade.name.lower(),
            "evidence": most.row.evidence,
        },
        label=f"{'overwritten' if overwrites else 'read'} here" if last.operands else "too early",
    )


def _spell_cure(context: Context, op: Op, found: list[Violation]) -> str:
    own = [f"`{name}:{value}`" for name, value in _modifier_values(found).items() if name]
    insertion = insertion_for(op, found, modifiers=True)
    instructions = insertion.instructions
    parts = [*own, *(f"`{text}`" for text in insertion.waits(context.code.subtarget))]
    for text in dict.fromkeys(instructions):
        times = instructions.count(text)
        parts.append(f"`{text}`" + (f" {times} times" if times > 1 else ""))
    return " and ".join(parts)


def _links(context: Context, one: Violation) -> Iterator[tuple[int, int, bool]]:
    """Yield each earlier link that can be seen, its registers, and whether it writes them."""
    for number, (at, link) in enumerate(zip(one.trail, one.row.links, strict=False)):
        if at != UNSEEN:
            op, gaps = context.code.ops[at], one.row.gaps
            own = whole(touched(op, link)) if link.operands else 0
            wanted = one.added if number and gaps[number - 1].adds else one.registers
            registers = own & wanted or own & (wanted << 1 | wanted >> 1)
            yield at, registers, _writes(op, link, registers)


def _story(context: Context, index: int, one: Violation) -> str:
    op, last, limit = context.code.ops[index], one.row.consumer, one.row.limit
    name = context.mnemonic(index)
    if one.leaves:
        text = f"{name} leads to code that may read {spell(one.registers)}"
    elif last.operands:
        verb = "overwrites" if _writes(op, last, one.registers) else "reads"
        text = f"{name} {verb} {spell(one.registers | one.added)}"
    else:
        text = f"{name} comes"
    steps: list[str] = []
    for at, registers, writes in _links(context, one):
        did = f" {'writes' if writes else 'reads'} {spell(registers)}" if registers else ""
        did = did or (" writes EXEC" if "writes_exec" in one.row.links[len(steps)].selector else "")
        steps.append(context.mnemonic(at) + did)
    if not steps:
        return f"{text} at the start of the code"
    if limit and (remedy_of(one).fills or one.passed):
        text += f" {counted(one.passed, limit.noun)}"
    latest, named = steps.pop(), spell(one.registers | one.added)
    if (last.operands or one.leaves) and latest.endswith(f" {named}"):
        latest = latest.removesuffix(named) + "it"
    text += " after " + ", which follows ".join([latest, *map(_as_noun, reversed(steps))])
    if UNSEEN in one.trail:
        text += ", and a VALU instruction in code that cannot be seen may have read it before"
    return text


def _as_noun(step: str) -> str:
    """Turn `v_add reads s0` into `v_add's read of s0`."""
    return step.replace(" reads ", "'s read of ").replace(" writes ", "'s write of ")


def _demand(context: Context, one: Violation, remedy: str) -> str:
    asker = f"{context.target.name} needs"
    if one.grade is Grade.PEDANTIC:
        asker = f"{one.row.evidence.split()[0]} asks for"
    if remedy_of(one).modifier:
        return f"{asker} {remedy}"
    if one.trail == (UNSEEN,):
        return f"{asker} {remedy} before it"
    if remedy_of(one).fills:
        return f"{asker} {one.needed}"
    return f"{asker} {remedy} between them"


def _related(context: Context, one: Violation) -> Iterator[Related]:
    for at, registers, writes in reversed(list(_links(context, one))):
        verb = "issued" if not registers else "written" if writes else "read"
        yield Related(instruction_span(context.code, at, registers, writes), f"{verb} here")
