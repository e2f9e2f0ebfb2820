"""The hazards of which an instruction is the producer, as tables."""

from __future__ import annotations

from asmlint.analysis.hazards.matching import touched, whole
from asmlint.analysis.hazards.tracks import rules_for
from asmlint.ide.view import View
from asmlint.isa.counters import CounterSet, dependency_wait
from asmlint.isa.hazards.rows import Grade, Hazard, Instr, Remedy
from asmlint.isa.registers import spell
from asmlint.isa.selectors import CLASSES
from asmlint.program.ops import Op
from asmlint.rules.wording import counted

_NAMES_SHOWN = 3
_WORDS = CLASSES | {
    "permlane": "v_permlane",
    "mubuf": "buffer access",
    "mtbuf": "buffer access",
    "reads_sgpr": "a read of any SGPR",
    "reads_vcc": "a read of any SGPR",
    "reads_base_lo": "a read of the scratch base",
    "reads_base_hi": "a read of the scratch base",
}
_VERBS = {"reads": "reads", "sources": "reads", "sources results": "uses"}
_VERBS |= dict.fromkeys(("writes", "results", "vdst"), "overwrites")


def hazard_tables(view: View, index: int) -> tuple[str, str]:
    """Return what must come between an instruction and later ones: wait states, and remedies."""
    assert view.context
    op, subtarget = view.context.code.ops[index], view.context.code.subtarget_at(index)
    rules = rules_for(subtarget, view.context.pedantic)
    rows = rules.produced_by(op, rules.rows)
    return (
        _wait_state_table(op, [row for row in rows if not row.remedy]),
        _remedy_table(op, [row for row in rows if row.remedy], subtarget.counters),
    )


def _wait_state_table(op: Op, rows: list[Hazard]) -> str:
    needs: dict[str, int] = {}
    for row in rows:
        registers = op.registers(row.producer.operands) & row.producer.among & row.consumer.among
        if (registers or not row.producer.operands) and not row.via:
            what = _consumer(row, registers)
            needs[what] = max(row.needs(op.desc.passes), needs.get(what, 0))
    ordered = sorted(needs.items(), key=lambda pair: -pair[1])
    table = "".join(f"\n| {wait_states} | {what} |" for what, wait_states in ordered)
    return f"| Wait states | must pass before |\n|--:|:--|{table}" if needs else ""


def _consumer(row: Hazard, registers: int) -> str:
    """Put the consumer of a row into words."""
    first, *others = row.consumer.selector.split()
    tags = first.split("|")
    names = [CLASSES.get(tag, tag) for tag in tags[:_NAMES_SHOWN]]
    text = ", ".join(names) + (" etc." if len(tags) > _NAMES_SHOWN else "")
    text += "".join(f" ({term.replace('_', ' ')})" for term in others if term.startswith("reads_"))
    if others == ["!trans"] or row.same_opcode is not None:
        text += " of the same opcode" if row.same_opcode else " of another kind"
    part = {"any": "", "exact": "exactly ", "partial": "part of "}[row.overlap]
    target = f"{part}`{spell(registers)}`"
    if row.consumer.operands in ("reads", "writes"):
        text += f" {'reads' if row.consumer.operands == 'reads' else 'overwrites'} {target}"
    elif row.consumer.operands:
        text += f" has {target} as {' or '.join(row.consumer.operands.split()[:2])}"
    return text + (" (pedantic)" if row.grade is Grade.PEDANTIC else "")


def _remedy_table(op: Op, rows: list[Hazard], counters: CounterSet) -> str:
    lines: dict[str, str] = {}
    for row in sorted(rows, key=lambda one: (-one.grade, -one.needs() if one.limit else 0)):
        is_anything = not row.producer.operands and row.producer.selector.startswith("!")
        registers = whole(touched(op, row.producer))
        for link in row.links[1:]:
            registers &= link.among
        if registers and row.remedy and not is_anything:
            later = ", then ".join(_link(row, link, registers) for link in row.links[1:])
            remark = " (pedantic)" if row.grade is Grade.PEDANTIC else ""
            lines.setdefault(later, f"{_remedy(row, row.remedy, counters)} | {later}{remark}")
    table = "".join(f"\n| {line} |" for line in lines.values())
    return f"| This | must come before |\n|:--|:--|{table}" if lines else ""


def _remedy(row: Hazard, remedy: Remedy, counters: CounterSet) -> str:
    if remedy.modifier:
        return f"a low enough `{remedy.modifier}`"
    limits = filter(None, (row.limit, row.gaps[-1].second_limit))
    ways = [counted(limit.after(0), limit.noun) for limit in limits]
    if remedy.fields:
        ways.append(f"`{dependency_wait(counters, dict.fromkeys(remedy.fields, 0))}`")
    elif not remedy.fills:
        ways.append(f"`{remedy.instruction.format('vN')}`")
    return " or ".join(ways)


def _link(row: Hazard, link: Instr, registers: int) -> str:
    terms = [term for term in link.selector.split() if term != "xdl"]
    if terms[0].startswith("!"):
        return "any other instruction"
    text = " or ".join(dict.fromkeys(_WORDS.get(tag, tag) for tag in terms[0].split("|")))
    if "writes_exec" in terms:
        return f"{text} writes `exec`"
    if not link.operands:
        return text
    if any(gap.adds for gap in row.gaps):
        return f"{text} reads both" if link is row.links[-1] else f"{text} writes another VGPR"
    if link.operands in _VERBS:
        return f"{text} {_VERBS[link.operands]} `{spell(registers)}`"
    return f"{text} has `{spell(registers)}` as {' or '.join(link.operands.split())}"
