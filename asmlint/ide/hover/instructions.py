"""An instruction's class and operands, and what must wait for it."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.hazards.hazard_rules import ROWS, rules_for
from asmlint.ide.hover.hazards import chain_table
from asmlint.ide.hover.quoting import lines_of
from asmlint.ide.hover.waits import all_retirements
from asmlint.ide.view import View
from asmlint.isa.hazards.rows import Grade, Hazard
from asmlint.isa.registers import spell
from asmlint.isa.selectors import CLASSES
from asmlint.output.markdown import code
from asmlint.program.ops import Op
from asmlint.rules.wording import counted
from asmlint.syntax import values
from asmlint.syntax.values import Register, Value

_NAMES_SHOWN = 3


def spell_value(value: Value) -> str:
    """Write an operand's value."""
    if isinstance(value, Register):
        return (value.name or spell(value.mask)) + f".{value.half}" * bool(value.half)
    if isinstance(value, int) and abs(value) > 9:
        return f"{value} ({value:#x})"
    if isinstance(value, tuple):
        return f"[{', '.join(map(spell_value, value))}]"
    return values.spell(value)


def about_instruction(view: View, index: int) -> Iterator[str]:
    """Yield paragraphs on an instruction that could be decoded."""
    assert view.code
    op = view.code.ops[index]
    assert op.form
    facts = [
        next((name for tag, name in CLASSES.items() if tag in op.desc.tags), ""),
        counted(op.desc.passes, "pass") * bool(op.desc.passes),
        f"{op.size} bytes",
    ]
    names = " :: ".join(half.form.opcode for half in op.pair or (op,) if half.form)
    yield f"**{names}**: {', '.join(filter(None, facts))}"
    operands = map(_operands, op.pair or (op,))
    yield from filter(
        None, (*operands, _counters(view, index), _hazards(view, op), chain_table(view, index))
    )


def _operands(op: Op) -> str:
    assert op.form
    uses = {(True, False): "read", (False, True): "written", (True, True): "read and written"}
    rows, named = [], 0
    for slot in op.form.slots:
        if (value := op.operands.get(slot.name)) is not None:
            is_register = isinstance(value, Register)
            use = uses.get((slot.reads, slot.writes), "") if is_register else ""
            rows.append(f"- {slot.name} {code(spell_value(value))} {use}".rstrip())
            named |= op.registers(slot.name)
    for mask, use in ((op.reads & ~named, "reads"), (op.writes & ~named, "writes")):
        rows += [f"- also {use} `{spell(mask)}`"] * bool(mask)
    return "\n".join(rows)


def _counters(view: View, index: int) -> str:
    assert view.code
    if not (events := view.code.ops[index].desc.wait_events):
        return ""
    names = " and ".join(dict.fromkeys(event.counter.name for event in events))
    order = "in order with its kind" if all(q.ordered for q in events) else "in any order"
    waits = [
        at
        for at, found in view.kept(all_retirements).items()
        if any((index, event) in found.ended for event in events)
    ]
    end = (
        f"The wait on line {lines_of(view, waits)} retires it." if waits else "No wait retires it."
    )
    return f"It counts on **{names}** and finishes {order}. {end}"


def _hazards(view: View, op: Op) -> str:
    assert view.context
    codes = frozenset(row.code for row in ROWS)
    rules = rules_for(view.context.code.subtarget, view.context.pedantic, codes)
    rows: dict[str, int] = {}
    for row in rules.started_by(op.desc):
        registers = op.registers(row.first.operands) & row.first.among & row.second.among
        if (registers or not row.first.operands) and not row.via:
            what = _consumer(row, registers)
            rows[what] = max(row.needs(op.desc.passes), rows.get(what, 0))
    ordered = sorted(rows.items(), key=lambda pair: -pair[1])
    table = "".join(f"\n| {wait_states} | {what} |" for what, wait_states in ordered)
    return f"| Wait states | must pass before |\n|--:|:--|{table}" if rows else ""


def _consumer(row: Hazard, registers: int) -> str:
    """Put the second side of a row into words."""
    first, *others = row.second.selector.split()
    tags = first.split("|")
    names = [CLASSES.get(tag, tag) for tag in tags[:_NAMES_SHOWN]]
    text = ", ".join(names) + " etc." * (len(tags) > _NAMES_SHOWN)
    text += "".join(f" ({term.replace('_', ' ')})" for term in others if term.startswith("reads_"))
    if others == ["!trans"] or row.same_opcode is not None:
        text += " of the same opcode" if row.same_opcode else " of another kind"
    part = {"any": "", "exact": "exactly ", "partial": "part of "}[row.overlap]
    target = f"{part}`{spell(registers)}`"
    if row.second.operands in ("reads", "writes"):
        text += f" {'reads' if row.second.operands == 'reads' else 'overwrites'} {target}"
    elif row.second.operands:
        text += f" has {target} as {' or '.join(row.second.operands.split()[:2])}"
    return text + " (pedantic)" * (row.grade is Grade.PEDANTIC)
