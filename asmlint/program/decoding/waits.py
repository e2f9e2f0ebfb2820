"""The operands of the instructions that wait on counters."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from asmlint.isa.counter_sets import DEPENDENCY_FIELDS
from asmlint.isa.counters import Counter, CounterSet, Fields, field_of
from asmlint.isa.spellings import COMBINED_WAIT, DEPENDENCY_WAIT
from asmlint.program.decoding.matching import MismatchError
from asmlint.syntax.operands import Item
from asmlint.syntax.values import Call, Deferred, Register, Value
from asmlint.syntax.vocabulary import did_you_mean

NAMED_FIELDS = (COMBINED_WAIT, DEPENDENCY_WAIT)
_OLD_MAXIMA = {"vmcnt": 63, "expcnt": 7, "lgkmcnt": 63}  # of gfx12's s_waitcnt


def _joined(value: Value) -> Iterator[Value]:
    if isinstance(value, Deferred) and value.operator == "&":
        for argument in value.arguments:
            yield from _joined(argument)
    else:
        yield value


def _named(items: tuple[Item, ...], maxima: Mapping[str, int]) -> dict[str, int]:
    counts, example = {}, f"such as {next(iter(maxima))}(0)"
    if not items:
        raise MismatchError(f"this wait lacks its counts, {example}")
    for index, item in enumerate(items):
        for field in _joined(item.value):
            if not isinstance(field, Call) or len(field.arguments) != 1:
                raise MismatchError(f"expected a count {example}", index)
            name, count = field.name.removesuffix("_sat"), field.arguments[0]
            if name not in maxima:
                hint = did_you_mean(field.name, maxima)
                raise MismatchError(f"there is no counter `{field.name}`{hint}", index)
            if name in counts and name.startswith("depctr_"):
                raise MismatchError(f"{name} is given twice", index)
            if isinstance(count, int) and name != field.name and not 0 <= count <= maxima[name]:
                count = maxima[name]
            if not (isinstance(count, int) and 0 <= count <= maxima[name]):
                raise MismatchError(f"{name} takes 0 to {maxima[name]}", index)
            counts[name] = count
    return counts


def dependency_counts(items: tuple[Item, ...]) -> dict[str, int]:
    """Return the fields that an `s_waitcnt_depctr` or `s_wait_alu` waits on, with their counts."""
    maxima = {name: field_of(-1, fields) for name, fields in DEPENDENCY_FIELDS.items()}
    if len(items) == 1 and isinstance(number := items[0].value, int):
        counts = {name: field_of(number, fields) for name, fields in DEPENDENCY_FIELDS.items()}
    else:
        given = _named(items, {f"depctr_{name}": most for name, most in maxima.items()})
        counts = {name.removeprefix("depctr_"): count for name, count in given.items()}
    return {name: count for name, count in counts.items() if count < maxima[name]}


def wait_counts(
    opcode: str, items: tuple[Item, ...], counters: CounterSet
) -> dict[Counter, int] | None:
    """Return the counters that an instruction waits on, with their counts, if it is a wait."""
    if (layout := counters.waits.get(opcode)) is None:
        return None
    if opcode == DEPENDENCY_WAIT:
        fields = dependency_counts(items)
        return {c: fields[c.name] for c in layout if c.name in fields} or None
    if opcode == COMBINED_WAIT and not (len(items) == 1 and isinstance(items[0].value, int)):
        is_idle = not any(layout.values())
        given = _named(items, _OLD_MAXIMA if is_idle else {c.name: c.maximum for c in layout})
        counts = {c: 0 if is_idle else given.get(c.name, c.maximum) for c in layout}
    else:
        counts = _numeric(items, layout)
    return {counter: count for counter, count in counts.items() if count < counter.maximum}


def _numeric(items: tuple[Item, ...], layout: Mapping[Counter, Fields]) -> dict[Counter, int]:
    number = items[-1].value if items else 0
    if not isinstance(number, int):
        raise MismatchError("the count must be a known number", len(items) - 1)
    # An SGPR before the count is added to it, so the wait may be for nothing.
    if any(isinstance(item.value, Register) and item.value.name != "null" for item in items):
        return {}
    return {counter: field_of(number, fields) for counter, fields in layout.items()}
