"""An instruction's class, formula, cost and operands, and what must wait for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from asmlint.analysis.dataflow.pointers import ARGUMENTS, GLOBAL_ACCESS, pointers_of
from asmlint.ide.completion import spellings
from asmlint.ide.completion.signatures import form_signature
from asmlint.ide.hover.costs import about_cost
from asmlint.ide.hover.formulas.choosing import about_formula
from asmlint.ide.hover.formulas.matrix import about_layout
from asmlint.ide.hover.hazards import hazard_lists
from asmlint.ide.hover.quoting import lines_of
from asmlint.ide.hover.waits import all_retirements
from asmlint.ide.view import View
from asmlint.isa.registers import members, spell
from asmlint.isa.selectors import CLASSES, matches
from asmlint.output.markdown import code, escaped
from asmlint.program.arguments import argument_at, argument_name
from asmlint.program.ops import Op
from asmlint.rules.wording import counted
from asmlint.syntax import values
from asmlint.syntax.values import Register, Value


def spell_value(value: Value) -> str:
    """Write an operand's value."""
    if isinstance(value, Register):
        return (value.name or spell(value.mask)) + (f".{value.half}" if value.half else "")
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
        counted(op.desc.passes, "pass") if op.desc.passes else "",
        f"encoded in {op.size} bytes",
    ]
    names = " :: ".join(half.form.opcode for half in op.pair or (op,) if half.form)
    yield f"**{names}**: {', '.join(filter(None, facts))}"
    subtarget = view.code.subtarget_at(index)
    yield about_formula(op, subtarget)
    yield about_cost(op, subtarget)
    yield from about_layout(op, subtarget)
    yield from filter(None, (_arguments(view, index), _counters(view, index)))
    operands = (_operands(half, bool(op.pair)) for half in op.pair or (op,))
    yield from filter(None, (*hazard_lists(view, index), *operands))


def about_forms(view: View, mnemonic: str) -> Iterator[str]:
    """Yield paragraphs on how an instruction can be written, for a line that gave none."""
    every = (
        form_signature(mnemonic, one) for one in spellings.forms(view.processor_name, mnemonic)
    )
    rows = dict.fromkeys(f"- {code(one.label)}: {escaped(one.description)}" for one in every)
    if rows:
        yield f"**{escaped(mnemonic)}** was not read as an instruction here. Its forms are:"
        yield "\n".join(row.removesuffix(": ") for row in rows)


def _operands(op: Op, is_half: bool) -> str:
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
        if mask:
            rows.append(f"- also {use} `{spell(mask)}`")
    heading = f"Operands of `{op.form.opcode}`:" if is_half else "Operands:"
    return "\n".join((heading, "", *rows)) if rows else ""


def _arguments(view: View, index: int) -> str:
    """Name the arguments that a load fetches, or the one that an access goes to."""
    assert view.context and view.code
    op, kernels = view.code.ops[index], view.context.program.kernels_at(index)
    if not (kernels and matches(GLOBAL_ACCESS, op.desc.tags)):
        return ""
    kernel, pointers = kernels[0], pointers_of(kernels[0])
    if "scalar_load" in op.desc.tags and (start := pointers.argument_offset(index)) is not None:
        cells: dict[str, int] = defaultdict(int)
        for number, cell in enumerate(members(op.registers("sdst"))):
            argument = argument_at(kernel, offset := start + 4 * number)
            cells[argument_name(kernel, max(argument.offset, start) if argument else offset)] |= (
                1 << cell
            )
        return (
            "It loads "
            + ", ".join(f"{code(name)} into `{spell(own)}`" for name, own in cells.items())
            + "."
        )
    words = (word for word in pointers.of_access(index) if word.source == ARGUMENTS)
    names = " or ".join(code(argument_name(kernel, word.offset)) for word in words)
    return f"Its address starts from {names}." if names else ""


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
    where, end = escaped(lines_of(view, waits)), "No wait retires it."
    if waits:
        end = (
            f"The waits at {where} retire it." if waits[1:] else f"The wait at {where} retires it."
        )
    return f"It counts on **{names}** and finishes {order}. {end}"
