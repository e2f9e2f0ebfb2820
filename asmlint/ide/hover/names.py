"""A symbol's value, and a macro call's expansion."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.ide.hover.instructions import spell_value
from asmlint.ide.hover.quoting import place, plain
from asmlint.ide.view import View
from asmlint.output.markdown import block, code, escaped
from asmlint.rules.wording import counted, some
from asmlint.syntax.source import Origin
from asmlint.syntax.values import Value

_VALUES_SHOWN = 4
_EXPANSION_SHOWN = 60


def some_values(values: list[Value]) -> str:
    """Write the first few of some values."""
    return some((code(spell_value(value)) for value in values), _VALUES_SHOWN)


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
    text = f"**Symbol** {code(name)} = {some_values(values)}"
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
