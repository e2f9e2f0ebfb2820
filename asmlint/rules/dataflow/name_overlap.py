"""Two symbolic register names overlap while both are live."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from asmlint.isa.registers import members, spell
from asmlint.program.definitions import Definitions, definitions_of
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule
from asmlint.syntax.operands import item_spans
from asmlint.syntax.statements import operand_offset
from asmlint.syntax.values import Register

RULE = Rule(
    "dataflow/name-overlap",
    "Two symbolic register names overlap while both are live",
    "A register is written under one name, and read under that name and also under another, which "
    "had a value of its own there. Names that share registers at different times are not reported.",
    """
      .set v_sum, 4
    - .set v_tmp, 4
    + .set v_tmp, 5
      v_mov_b32 v[v_sum], 0
      v_lshlrev_b32 v[v_tmp], 2, v0
      global_store_dword v[v_tmp], v[v_sum], s[0:1]
    """,
    when_to_ignore="If one name is an alias through which the other's value is meant to be set.",
)
_SYMBOL = re.compile(r"[A-Za-z_.$][\w.$]*")
_MOST_VALUES = 2  # that a name is given; one with more is a counter
_MOST_UPDATES = 8
_FILLS_A_PART = frozenset(("writelane", "d16", "keeps_part", "keeps_half"))
_Names = dict[str, tuple[int, int]]  # the registers that are read, and written, under each


def overlaps(context: Context, kernel: Kernel) -> Iterator[Fault]:
    """Yield one fault for each pair of names."""
    values: dict[str, set[object]] = defaultdict(set)
    for name, value, _ in context.code.unit.assignments:
        values[name].add(value)
    steady = frozenset(name for name, own in values.items() if len(own) <= _MOST_VALUES)
    names = {op: _names_in(op, steady) for op in kernel.distinct_ops if op.statement.uses}
    covered: dict[str, int] = defaultdict(int)
    for name, (read, written) in (pair for own in names.values() for pair in own.items()):
        covered[name] |= read | written
    once = shared = 0
    for registers in covered.values():
        once, shared = once | registers, shared | once & registers
    chains, reported = definitions_of(kernel), set[frozenset[str]]()
    for index in chains.places(op for op in names if op.writes & shared):
        for name, (_, written) in names[chains.ops[index]].items():
            for cell in members(written & shared):
                for other, lost, use in _victims(chains, names, index, name, cell):
                    if (pair := frozenset((name, other))) not in reported:
                        reported.add(pair)
                        message = (
                            f"`{name}` and `{other}` are both {spell(1 << cell)}: this write of "
                            f"`{name}` replaces what {context.naming(use)} reads as `{other}`"
                        )
                        related = (lost, f"`{other}` is written"), (use, f"`{other}` is read")
                        yield Fault(index, 1 << cell, message, related=related)


check = checks_each_kernel(RULE)(overlaps)


def _victims(
    chains: Definitions, names: dict[Op, _Names], index: int, name: str, cell: int
) -> Iterator[tuple[str, int, int]]:
    """Yield each other name that a write takes a value from, with its write and its read."""

    def under(at: int, side: int) -> list[str]:
        own = names.get(chains.ops[at], {}).items()
        return [one for one, registers in own if registers[side] >> cell & 1]

    if chains.ops[index].reads >> cell & 1:
        return
    writers = filter(chains.is_plain, chains.reaching(index, cell))
    earlier = {other: at for at in writers for other in under(at, 1) if other != name}
    readers: dict[str, int] = {}
    work = [index] if earlier else []
    for writer in work:  # a counter goes on being the same value while it is updated
        for use in chains.fate(writer, cell).uses:
            if writer in chains.reaching(use, cell) and not _only_keeps(chains.ops[use], cell):
                readers = dict.fromkeys(under(use, 0), use) | readers
            work += [use] * (
                name in under(use, 1) and use not in work and len(work) < _MOST_UPDATES
            )
    for other, writer in earlier.items() if name in readers else ():
        if other in readers:
            # If a way from here to the read writes it anew, the other ways may not exist.
            ends = {end for at in work for end in chains.fate(at, cell).ends}
            anew = chains.reaching(readers[other], cell) & ends
            if not any(other in under(at, 1) for at in anew):
                yield other, writer, readers[other]


def _only_keeps(op: Op, cell: int) -> bool:
    """Say whether an instruction reads a register only because it fills no more than a part."""
    is_source = op.registers("src0 src1 vaddr addr") >> cell & 1  # src2 may be the old value
    return bool(op.writes >> cell & 1 and op.desc.tags & _FILLS_A_PART and not is_source)


def _names_in(op: Op, steady: frozenset[str]) -> _Names:
    """An operand goes by the first symbol in it."""
    statement, found = op.statement, dict[str, tuple[int, int]]()
    if not op.form or op.pair:
        return found
    for number, (item, symbols) in enumerate(
        zip(statement.items, _symbols(statement.text[operand_offset(statement) :]), strict=False)
    ):
        name = next((one for one in symbols if one in dict(statement.uses)), None)
        if isinstance(item.value, Register) and name in steady and number < len(op.form.slots):
            slot, (read, written) = op.form.slots[number], found.get(name, (0, 0))
            found[name] = (
                read | item.value.mask * slot.reads,
                written | item.value.mask * slot.writes,
            )
    return found


@cache
def _symbols(operands: str) -> list[list[str]]:
    return [_SYMBOL.findall(operands[start:end]) for start, end in item_spans(operands)]
