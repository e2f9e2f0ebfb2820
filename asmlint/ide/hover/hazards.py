"""The hazard chains that an instruction starts, on gfx10 and later."""

from __future__ import annotations

from asmlint.analysis.hazards.chain_rules import CODES, chains_for, touched, whole
from asmlint.ide.view import View
from asmlint.isa.counters import CounterSet, dependency_wait
from asmlint.isa.hazards.chains import Chain
from asmlint.isa.hazards.rows import Grade, Instr
from asmlint.isa.registers import spell
from asmlint.isa.selectors import CLASSES, matches
from asmlint.program.decoding.operand_facts import all_tags
from asmlint.rules.wording import counted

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


def chain_table(view: View, index: int) -> str:
    """Return a table of what must come between an instruction and later ones."""
    assert view.context
    op, subtarget = view.context.code.ops[index], view.context.code.subtarget_at(index)
    tags = all_tags(op)
    rows: dict[str, str] = {}
    chains = chains_for(subtarget, view.context.pedantic, CODES)
    for chain in sorted(chains, key=lambda one: (-one.grade, -_number(one))):
        first = chain.links[0]
        is_anything = not first.operands and first.selector.startswith("!")
        if is_anything or not matches(first.selector, tags):
            continue
        registers = whole(touched(op, first))
        for link in chain.links[1:]:
            registers &= link.among
        if registers:
            later = ", then ".join(_link(chain, link, registers) for link in chain.links[1:])
            remark = " (pedantic)" * (chain.grade is Grade.PEDANTIC)
            rows.setdefault(later, f"{_remedy(chain, subtarget.counters)} | {later}{remark}")
    table = "".join(f"\n| {row} |" for row in rows.values())
    return f"| This | must come before |\n|:--|:--|{table}" if rows else ""


def _number(chain: Chain) -> int:
    return max((limit.number for limit in chain.gaps[-1].limits), default=0)


def _remedy(chain: Chain, counters: CounterSet) -> str:
    remedy = chain.remedy
    if remedy.modifier:
        return f"a low enough `{remedy.modifier}`"
    ways = [counted(limit.number, limit.noun) for limit in chain.gaps[-1].limits]
    if remedy.fields:
        ways.append(f"`{dependency_wait(counters, dict.fromkeys(remedy.fields, 0))}`")
    elif not remedy.fills:
        ways.append(f"`{remedy.instruction.format('vN')}`")
    return " or ".join(ways)


def _link(chain: Chain, link: Instr, registers: int) -> str:
    terms = [term for term in link.selector.split() if term != "xdl"]
    if terms[0].startswith("!"):
        return "any other instruction"
    text = " or ".join(dict.fromkeys(_WORDS.get(tag, tag) for tag in terms[0].split("|")))
    if "writes_exec" in terms:
        return f"{text} writes `exec`"
    if not link.operands:
        return text
    if any(gap.adds for gap in chain.gaps):
        return f"{text} reads both" if link is chain.links[-1] else f"{text} writes another VGPR"
    if link.operands in _VERBS:
        return f"{text} {_VERBS[link.operands]} `{spell(registers)}`"
    return f"{text} has `{spell(registers)}` as {' or '.join(link.operands.split())}"
