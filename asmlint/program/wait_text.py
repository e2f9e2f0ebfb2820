"""Write a wait that is already there with other counts, in the form that it has."""

from __future__ import annotations

from collections.abc import Mapping

from asmlint.isa.counter_sets import DEPENDENCY_FIELDS
from asmlint.isa.counters import (
    Counter,
    CounterSet,
    dependency_wait,
    wait_instructions,
    with_field,
)
from asmlint.program.ops import Op


def adjustable(op: Op, counters: CounterSet) -> set[Counter]:
    """Return the counters for which an instruction's operand has a count."""
    layout = counters.waits.get(op.desc.opcode, {})
    adds_register = bool(op.reads)
    return set() if adds_register else {counter for counter, bits in layout.items() if bits}


def with_counts(op: Op, counts: Mapping[Counter, int], counters: CounterSet) -> str | None:
    """Return one instruction that waits for just these counts, as like `op` as can be."""
    layout, mnemonic = counters.waits[op.desc.opcode], op.statement.mnemonic
    texts = wait_instructions(counts)
    if len(texts) > 1 and counts.keys() <= adjustable(op, counters):
        operand = 0
        for counter, bits in layout.items():
            operand = with_field(operand, bits, counts.get(counter, counter.maximum))
        return f"{mnemonic} {operand:#x}"
    if len(layout) == 1 and counts.keys() == layout.keys():
        [count] = counts.values()
        return f"{mnemonic} {'null, ' * ('sdst' in op.operands)}{count}"
    return texts[0] if len(texts) == 1 else None


def with_dependencies(op: Op, fields: Mapping[str, int], counters: CounterSet) -> str:
    """Return an `s_waitcnt_depctr` that also waits for these fields."""
    old = op.dependencies or {}
    new = old | {name: min(count, old.get(name, count)) for name, count in fields.items()}
    if isinstance(operand := op.statement.items[0].value, int):
        for name, count in new.items():
            operand = with_field(operand & 0xFFFF, DEPENDENCY_FIELDS[name], count)
        return f"{op.statement.mnemonic} {operand:#x}"
    return f"{op.statement.mnemonic} {dependency_wait(counters, new).partition(' ')[2]}"
