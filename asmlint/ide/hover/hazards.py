"""The hazards of which an instruction is the producer, as lists."""

from __future__ import annotations

from collections.abc import Mapping

from asmlint.analysis.hazards.matching import touched, whole
from asmlint.analysis.hazards.probing import demands_after
from asmlint.analysis.hazards.tracks import HazardRules, rules_for
from asmlint.ide.view import View
from asmlint.isa.counters import CounterSet, dependency_wait
from asmlint.isa.hazards.rows import Grade, Hazard, Instr, Remedy
from asmlint.isa.registers import spell
from asmlint.isa.selectors import CLASSES
from asmlint.program.ops import Op
from asmlint.rules.wording import counted

_WORDS = CLASSES | {
    "permlane": "v_permlane",
    "mubuf": "buffer access",
    "mtbuf": "buffer access",
    "reads_sgpr": "a read of any SGPR",
    "reads_vcc": "a read of any SGPR",
    "reads_base_lo": "a read of the scratch base",
    "reads_base_hi": "a read of the scratch base",
    "reads_vccz": "reads `vccz`",
    "reads_execz": "reads `execz`",
    "reads_lds_direct": "a read of `lds_direct`",
    "gets_mode": "a read of MODE",
    "buffer_to_lds": "a buffer load to LDS",
    "global": "is global",
    "gws": "GWS",
    "vintrp": "interpolation",
    **dict.fromkeys(("keeps_dst", "keeps_half"), "keeps a part of its destination"),
}
_EXCEPTIONS = _WORDS | {
    "global": "a global one",
    **dict.fromkeys(("keeps_dst", "keeps_half"), "one that keeps a part of its destination"),
}
_VERBS = {"reads": "reads", "sources": "reads", "sources results": "uses"}
_VERBS |= dict.fromkeys(("writes", "results", "vdst"), "overwrites")


def hazard_lists(view: View, index: int) -> tuple[str, str]:
    """Return what must come between an instruction and later ones: wait states, and remedies."""
    assert view.context
    op, subtarget = view.context.code.ops[index], view.context.code.subtarget_at(index)
    rules = rules_for(subtarget, view.context.pedantic)
    rows = rules.produced_by(op, rules.rows)
    return (
        _wait_state_list(op, rules),
        _remedy_list(op, [row for row in rows if row.remedy], subtarget.counters),
    )


def _wait_state_list(op: Op, rules: HazardRules) -> str:
    needs = {
        _consumer(one.row, one.registers): one.wait_states for one in demands_after(op, rules)[::-1]
    }
    lines = "".join(f"\n- **{count}** before {what}" for what, count in reversed(needs.items()))
    return (
        f"Wait states that must pass (the first line that fits counts):\n{lines}" if needs else ""
    )


def _consumer(row: Hazard, registers: int) -> str:
    """Put the consumer of a row into words."""
    first, *others = row.consumer.selector.split()
    text = _any_of(first)
    for term in others:
        if not term.startswith("!"):
            text += f" that {_any_of(term)}"
        elif term != "!mfma":  # which nobody takes for a VALU instruction
            text += f" (but not {_any_of(term[1:], _EXCEPTIONS)})"
    if row.same_opcode is not None:
        text += " of the same opcode" if row.same_opcode else " of another opcode"
    part = {"any": "", "exact": "exactly ", "partial": "part of "}[row.overlap]
    target = f"{part}`{spell(registers)}`"
    if row.consumer.operands in _VERBS:
        text += f" {_VERBS[row.consumer.operands]} {target}"
    elif row.consumer.operands:
        roles = row.consumer.operands.split()
        text += f" has {target} as {'a factor' if 'idx' in roles else ' or '.join(roles)}"
    return text + (" (pedantic)" if row.grade is Grade.PEDANTIC else "")


def _any_of(term: str, words: Mapping[str, str] = _WORDS) -> str:
    *most, last = dict.fromkeys(words.get(tag, f"`{tag}`") for tag in term.split("|"))
    return f"{', '.join(most)} or {last}" if most else last


def _remedy_list(op: Op, rows: list[Hazard], counters: CounterSet) -> str:
    lines: dict[str, str] = {}
    for row in sorted(rows, key=lambda one: (-one.grade, -one.needs() if one.limit else 0)):
        is_anything = not row.producer.operands and row.producer.selector.startswith("!")
        registers = whole(touched(op, row.producer))
        for link in row.links[1:]:
            registers &= link.among
        if registers and row.remedy and not is_anything:
            later = ", then ".join(_link(row, link, registers) for link in row.links[1:])
            remark = " (pedantic)" if row.grade is Grade.PEDANTIC else ""
            lines.setdefault(later, f"{_remedy(row, row.remedy, counters)} before {later}{remark}")
    listed = "".join(f"\n- {line}" for line in lines.values())
    return f"What must come between this and a later instruction:\n{listed}" if lines else ""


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
