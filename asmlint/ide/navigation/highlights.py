"""The places in a document that touch the registers, or name the name, at a cursor."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from asmlint.ide.navigation.names import occurrence_at, occurrences
from asmlint.ide.scope import Scope
from asmlint.ide.view import View
from asmlint.program.code import Code
from asmlint.program.ops import Op
from asmlint.rules.findings import Span
from asmlint.syntax.lexer import split_line
from asmlint.syntax.values import Register, Value


class Highlight(NamedTuple):
    """A place, and what is done there. Defining a name writes it."""

    span: Span
    access: Literal["read", "write"]


def highlights(view: View, line: int, column: int) -> list[Highlight]:
    """Return the operands that overlap the one at a cursor, or else the uses of its name."""
    scope = Scope(view)
    here = occurrence_at(scope, line, column)
    if view.code and not (here and here.named.kind == "parameter"):
        for span, values in _operands(view, line):
            if span.column <= column <= span.end_column and (mask := _registers(values)):
                return list(_overlapping(view, view.code, mask))
    found = occurrences(scope, here.named, [scope.home]) if here else []
    return [Highlight(one.span, "write" if one.defines else "read") for one in found]


def _operands(view: View, line: int) -> list[tuple[Span, list[Value]]]:
    has_statement = view.indices(line) and split_line(view.source.code[line - 1]).head.text
    return view.operands(line) if has_statement else []


def _registers(values: list[Value]) -> int:
    mask = 0
    for value in values:
        if isinstance(value, tuple):
            mask |= _registers(list(value))
        elif isinstance(value, Register):
            mask |= value.mask
    return mask


def _overlapping(view: View, code: Code, mask: int) -> Iterator[Highlight]:
    for line in view.lines_with_code:
        ops = {code.ops[index] for index in view.indices(line)}
        if not any((op.reads | op.writes) & mask or op.form is None for op in ops):
            continue
        for position, (span, values) in enumerate(_operands(view, line)):
            if touched := _registers(values) & mask:
                written = any(_writes(op, position, touched) for op in ops)
                yield Highlight(span, "write" if written else "read")


def _writes(op: Op, position: int, mask: int) -> bool:
    if op.form is None:
        return position == 0 and bool(op.writes & mask)
    return position < len(op.form.slots) and op.form.slots[position].writes
