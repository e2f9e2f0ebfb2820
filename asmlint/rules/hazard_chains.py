"""`hazard/` on gfx10 and later: an instruction that completes a chain."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from asmlint.analysis.hazards.chain_rules import chains_for, touched, whole
from asmlint.analysis.hazards.chains import UNSEEN, Completion, completions, cure_for
from asmlint.isa.counters import dependency_wait
from asmlint.isa.hazards.rows import Grade, Instr
from asmlint.isa.registers import spell
from asmlint.program.ops import Op
from asmlint.program.places import Place
from asmlint.rules.context import Context
from asmlint.rules.findings import Edit, Finding, Fix, Related
from asmlint.rules.locations import instruction_span, statement_span, statement_start
from asmlint.rules.raw_findings import Need, RawFinding
from asmlint.rules.wording import counted


def check_chains(context: Context, codes: frozenset[str]) -> Iterator[RawFinding]:
    """Report each instruction that completes a chain, once however many it completes."""
    by_index: dict[int, list[Completion]] = {}
    for kernel in context.program.kernels:
        chains = chains_for(kernel.code.subtarget, context.pedantic, codes)
        for index, found in completions(kernel, chains).items():
            by_index.setdefault(index, []).extend(found)
    for index, found in by_index.items():
        finding = _finding(context, index, found)
        if fix := _own_modifiers(context, index, found):
            yield RawFinding(index, replace(finding, fix=fix))
            continue
        fields, wait_states, instructions = cure_for(context.code.ops[index], found)
        after = [one.trail[-1] for one in found]
        need = Need(
            Place(index), wait_states, after=after, fields=fields, instructions=instructions
        )
        yield RawFinding(index, finding, [need])


def gravest(found: list[Completion]) -> Completion:
    """Return the chain to tell of."""
    return max(found, key=lambda one: (one.grade, one.chain.grade, not one.leaves, one.missing))


def _modifier_values(found: list[Completion]) -> dict[str, int]:
    values: dict[str, int] = {}
    for one in found:
        remedy = one.chain.remedy
        value = one.passed * remedy.fills
        values[remedy.modifier] = min(value, values.get(remedy.modifier, value))
    return values


def _own_modifiers(context: Context, index: int, found: list[Completion]) -> Fix | None:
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


def _writes(op: Op, side: Instr, registers: int) -> bool:
    if side.operands == "reads writes":
        return bool(op.writes & registers)
    return side.operands.endswith(("writes", "results", "vdst"))


def _finding(context: Context, index: int, found: list[Completion]) -> Finding:
    code, worst = context.code, gravest(found)
    chain, op = worst.chain, code.ops[index]
    # Another chain of this kind may lack more than the gravest does.
    alike = [one for one in found if one.chain.remedy == chain.remedy and chain.remedy.fills]
    most = max((worst, *alike), key=lambda one: one.missing)
    limits = most.chain.gaps[-1].limits
    last = Instr("") if most.leaves else most.chain.links[-1]
    overwrites = _writes(op, last, most.registers)
    remedy = _spell_cure(context, op, found)
    return Finding(
        instruction_span(code, index, most.registers * bool(last.operands), overwrites),
        f"hazard/{most.chain.code}",
        "error" if worst.grade is Grade.ERROR else "warning",
        f"{_story(context, index, most)}; {_demand(context, most, remedy)}",
        tuple(_related(context, most)),
        {
            "needed": most.needed,
            "missing": most.missing,
            "unit": limits[0].noun if limits else "remedy",
            "remedy": remedy,
            "grade": worst.grade.name.lower(),
            "evidence": most.chain.evidence,
        },
        label=f"{'overwritten' if overwrites else 'read'} here" if last.operands else "too early",
    )


def _spell_cure(context: Context, op: Op, found: list[Completion]) -> str:
    own = [f"`{name}:{value}`" for name, value in _modifier_values(found).items() if name]
    fields, wait_states, instructions = cure_for(
        op, [c for c in found if not c.chain.remedy.modifier]
    )
    texts = [f"s_nop {wait_states - 1}"] * bool(wait_states)
    if fields:
        texts.append(dependency_wait(context.code.subtarget.counters, dict.fromkeys(fields, 0)))
    parts = [*own, *(f"`{text}`" for text in texts)]
    for text in dict.fromkeys(instructions):
        times = instructions.count(text)
        parts.append(f"`{text}`" + f" {times} times" * (times > 1))
    return " and ".join(parts)


def _links(context: Context, one: Completion) -> Iterator[tuple[int, int, bool]]:
    """Yield each earlier link that can be seen, its registers, and whether it writes them."""
    for number, (at, side) in enumerate(zip(one.trail, one.chain.links, strict=False)):
        if at != UNSEEN:
            op, gaps = context.code.ops[at], one.chain.gaps
            own = whole(touched(op, side)) if side.operands else 0
            wanted = one.added if number and gaps[number - 1].adds else one.registers
            registers = own & wanted or own & (wanted << 1 | wanted >> 1)
            yield at, registers, _writes(op, side, registers)


def _story(context: Context, index: int, one: Completion) -> str:
    op, last, limits = context.code.ops[index], one.chain.links[-1], one.chain.gaps[-1].limits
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
        did = f" {'writes' if writes else 'reads'} {spell(registers)}" * bool(registers)
        did = did or " writes EXEC" * ("writes_exec" in one.chain.links[len(steps)].selector)
        steps.append(context.mnemonic(at) + did)
    if not steps:
        return f"{text} at the start of the code"
    if limits and (one.chain.remedy.fills or one.passed):
        text += f" {counted(one.passed, limits[0].noun)}"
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


def _demand(context: Context, one: Completion, remedy: str) -> str:
    asker = f"{context.target.name} needs"
    if one.grade is Grade.PEDANTIC:
        asker = f"{one.chain.evidence.split()[0]} asks for"
    if one.chain.remedy.modifier:
        return f"{asker} {remedy}"
    if one.trail == (UNSEEN,):
        return f"{asker} {remedy} before it"
    if one.chain.remedy.fills:
        return f"{asker} {one.needed}"
    return f"{asker} {remedy} between them"


def _related(context: Context, one: Completion) -> Iterator[Related]:
    for at, registers, writes in reversed(list(_links(context, one))):
        verb = "issued" if not registers else "written" if writes else "read"
        yield Related(instruction_span(context.code, at, registers, writes), f"{verb} here")
