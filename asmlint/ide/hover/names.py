"""A register's number, value and last writers; a symbol's value; a macro call's expansion."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.lds.lane_formulas import lane_formula
from asmlint.analysis.values.watching import watch
from asmlint.ide.hover.instructions import spell_value
from asmlint.ide.hover.quoting import listing, place, plain
from asmlint.ide.view import View
from asmlint.isa.registers import VGPR0, spell
from asmlint.output.markdown import block, code, escaped
from asmlint.program.definitions import last_writers
from asmlint.program.kernels import Kernel
from asmlint.rules.wording import counted, some
from asmlint.syntax.source import Origin
from asmlint.syntax.values import Register, Value

_VALUES_SHOWN = 4
_EXPANSION_SHOWN = 60


def _some(values: list[Value]) -> str:
    return some((code(spell_value(value)) for value in values), _VALUES_SHOWN)


def about_register(
    view: View, index: int, number: int, written: str, values: list[Value]
) -> Iterator[str]:
    """Yield paragraphs on an instruction's operand, which has `values` over its expansions."""
    assert view.context and view.code
    op = view.code.ops[index]
    register = op.statement.items[number].value
    assert isinstance(register, Register)
    physical = _some(values)
    yield f"**Register** {physical}" + (
        f", written {code(written)}" if physical != code(written) else ""
    )
    if len(values) > 1:
        yield f"In its first expansion, from {escaped(place(view, view.code.origins[index]))}:"
    kernels = view.context.program.kernels_at(index)
    if not (kernels and register.count):
        return
    result = number == 0 and bool(op.writes & register.mask)
    if register.count <= 2:
        for cell in range(register.first, register.first + register.count):
            yield from _value(kernels[0], index, cell, result)
    writers, unwritten = last_writers(kernels[0], index, register.mask)
    if writers:
        yield "Last written before this by:"
        parts = {at: (spell(mask) if mask != register.mask else "") for at, mask in writers.items()}
        yield listing(view, sorted(parts.items()))
    if unwritten and not result:
        path = (
            "On some path, nothing" if any(m & unwritten for m in writers.values()) else "Nothing"
        )
        yield f"{path} writes `{spell(unwritten)}` between the entry and here."


def _value(kernel: Kernel, index: int, cell: int, after: bool) -> Iterator[str]:
    samples = watch(kernel, index, cell, after, _VALUES_SHOWN + 1)
    if not any(None not in sample for sample in samples):
        return
    texts = [
        "unknown" if None in one
        else f"`{lane_formula(one)}`" if cell >= VGPR0 and len(set(one)) > 1
        else f"`{spell_value(one[0] or 0)}`"
        for one in samples[:_VALUES_SHOWN]
    ]  # fmt: skip
    text = f"`{spell(1 << cell)}` {'becomes' if after else 'holds'} {texts[0]}"
    if texts[1:]:
        others = ", ".join(texts[1:]) + (" and more" if len(samples) > _VALUES_SHOWN else "")
        text += f" at first; in other waves, trips or paths, {others}"
    yield f"{text}."


def about_symbol(view: View, name: str, line: int) -> Iterator[str]:
    """Yield a paragraph on a symbol or label, as it is on a line."""
    if not (unit := view.unit):
        return
    if label := unit.labels.get(name):
        yield f"**Label** {code(name)}, at {escaped(place(view, label.origin))}"
        return
    given = [(value, origin) for symbol, value, origin in unit.assignments if symbol == name]
    ops = [view.code.ops[index] for index in view.indices(line)] if view.code else []
    used = [v for op in ops for n, v in op.statement.uses if n == name and v is not None]
    here = [value for value, origin in given if origin[:2] == (unit.focus, line)]
    now = (
        view.code.origins[view.indices(line)[0]] if view.code and ops else Origin(unit.focus, line)
    )
    earlier = [pair for pair in given if _position(pair[1]) <= _position(now)] or given[:1]
    if not (values := list(dict.fromkeys(here or used or [value for value, _ in earlier[-1:]]))):
        return
    text = f"**Symbol** {code(name)} = {_some(values)}"
    setters = [origin for value, origin in earlier if value == values[0]]
    if name in unit.assumptions.defines and len(earlier) == 1:
        text += ", from the settings"
    elif setters and not here:
        text += f", set at {escaped(place(view, setters[-1]))}"
    yield text + (f" (it is set {len(given)} times in all)" if len(given) > 1 else "")


def _position(origin: Origin) -> list[int]:
    """Return something that sorts lines in the order in which they are first read."""
    return [step.line for step in reversed(origin.chain())]


def about_call(view: View, line: int) -> Iterator[str]:
    """Yield paragraphs on what a macro call, repetition or include expands to."""
    assert view.code and view.unit
    code_, indices = view.code, view.brought_in(line)
    calls: dict[object, list[int]] = {}
    for index in indices:
        steps = code_.origins[index].expansions()
        calls.setdefault(
            next(e for e in steps if e.site[:2] == (view.unit.focus, line)), []
        ).append(index)
    first = next(iter(calls.values()))
    times = f" (the first of {len(calls)} expansions)" if len(calls) > 1 else ""
    yield f"**Expands to** {counted(len(first), 'instruction')}{times}:"
    labels = {at: name for name, at in code_.labels.items() if at in first[1:_EXPANSION_SHOWN]}
    lines = [
        f"{labels[at]}:\n{plain(code_, at)}" if at in labels else plain(code_, at)
        for at in first[:_EXPANSION_SHOWN]
    ]
    rest = len(first) - len(lines)
    yield block("\n".join(lines) + (f"\n; and {rest} more" if rest else ""))
