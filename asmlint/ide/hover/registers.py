"""A register's number and value, where it was written, and where it is next read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from asmlint.ide.hover.names import some_values
from asmlint.ide.hover.quoting import listing, place
from asmlint.ide.hover.values import about_values
from asmlint.ide.view import View
from asmlint.isa.registers import members, spell
from asmlint.output.markdown import code, escaped
from asmlint.program.definitions import definitions_of, last_writers
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.syntax.values import Register, Value

_MOST_DESCRIBED = 4  # registers of one operand, which is enough for a buffer descriptor
_QUOTED = 6


def about_register(
    view: View, index: int, number: int, written: str, values: list[Value]
) -> Iterator[str]:
    """Yield paragraphs on an instruction's operand, which has `values` over its expansions."""
    assert view.context and view.code
    op = view.code.ops[index]
    register = op.statement.items[number].value
    assert isinstance(register, Register)
    physical = some_values(values)
    yield f"**Register** {physical}" + (
        f", spelled {code(written)}" if physical != code(written) else ""
    )
    if len(values) > 1:
        yield f"In its first expansion, from {escaped(place(view, view.code.origins[index]))}:"
    kernels = view.context.program.kernels_at(index)
    if not (kernels and register.count):
        return
    kernel, is_result = kernels[0], _is_result(op, number)
    if len(kernels) > 1:
        yield f"As it runs in {code(kernel.name)}:"
    if register.count <= _MOST_DESCRIBED:
        yield from about_values(view, kernel, index, list(members(register.mask)), is_result)
    yield from _writers(view, kernel, index, register.mask, is_result)
    yield from _readers(view, kernel, index, register.mask, is_result)


def _is_result(op: Op, number: int) -> bool:
    for half in op.pair or (op,):
        if number < len(half.statement.items):
            slots = half.form.slots if half.form else ()
            return number < len(slots) and slots[number].writes
        number -= len(half.statement.items)
    return False


def _quoted(view: View, found: dict[int, int], registers: int, index: int) -> str:
    """Quote some instructions from the one after `index` on, each with its share of registers."""
    order = sorted(found, key=lambda at: (at <= index, at))
    return listing(
        view, [(at, spell(found[at]) * (found[at] != registers)) for at in order], _QUOTED
    )


def _writers(
    view: View, kernel: Kernel, index: int, registers: int, is_result: bool
) -> Iterator[str]:
    writers, unwritten = last_writers(kernel, index, registers)
    if writers:
        yield "Last written before this by:"
        yield _quoted(view, writers, registers, -1)
    if unwritten and not is_result:
        path = (
            "On some path, nothing" if any(m & unwritten for m in writers.values()) else "Nothing"
        )
        yield f"{path} writes `{spell(unwritten)}` between the entry and here."


def _readers(
    view: View, kernel: Kernel, index: int, registers: int, is_result: bool
) -> Iterator[str]:
    chains, readers = definitions_of(kernel), defaultdict[int, int](int)
    replaced = 0 if is_result else registers & kernel.code.ops[index].writes
    for cell in members(registers & ~replaced):
        for reader in chains.next_reads(index, cell):
            readers[reader] |= 1 << cell
    if replaced:
        yield f"This instruction writes `{spell(replaced)}` too."
    if readers:
        is_doubtful = not chains.opaque.isdisjoint(readers)
        yield "Next read, or perhaps read, by:" if is_doubtful else "Next read by:"
        yield _quoted(view, readers, registers, index)
    unread = registers & ~replaced
    for read in readers.values():
        unread &= ~read
    if unread:
        yield f"No later instruction reads this value of `{spell(unread)}`."
