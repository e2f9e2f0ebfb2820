"""Choose what to say of the text under the cursor."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from asmlint.analysis.hazards.tracks import rules_for
from asmlint.ide.hover import names, waits
from asmlint.ide.hover.costs import about_cost
from asmlint.ide.hover.instructions import about_forms, about_instruction
from asmlint.ide.hover.lds import about_conflicts, about_lds
from asmlint.ide.hover.quoting import place
from asmlint.ide.hover.registers import about_register
from asmlint.ide.view import View
from asmlint.output.markdown import escaped
from asmlint.program.decoding.lds_shapes import shape_of
from asmlint.rules.findings import Span
from asmlint.rules.locations import instruction_span
from asmlint.syntax.lexer import strip_comment
from asmlint.syntax.values import Register

_WORD = re.compile(r"(?<![\w.$\\])[A-Za-z_.$][\w.$]*")


class Card(NamedTuple):
    """Markdown about a range."""

    span: Span
    text: str


def touches_lds(view: View, line: int) -> bool:
    """Say whether a line's hover needs the addresses of LDS accesses."""
    indices = (*view.indices(line)[:1], *view.brought_in(line))
    return any(view.code and shape_of(view.code.ops[index]) for index in indices)


def hover(view: View, line: int, column: int) -> Card | None:
    """Return what is known of the register, symbol, macro call or instruction at a place."""
    text = strip_comment(view.source.code[line - 1])
    word = next((w for w in _WORD.finditer(text) if w.start() < column <= w.end()), None)
    statement, indices = view.statement(line), view.indices(line)
    span, parts = statement, list[str]()
    is_head = word is not None and word.start() + 1 == statement.column
    if word and not (is_head and indices):
        span = view.span(line, *word.span())
        parts += names.about_symbol(view, word[0], line)
    for number, (where, values) in enumerate(view.operands(line)):
        if where.column <= column < where.end_column and isinstance(values[0], Register):
            span, written = where, text[where.column - 1 : where.end_column - 1]
            parts[:0] = about_register(view, indices[0], number, written, values)
    if parts and _is_underlined(view, line, column):
        parts[1:1] = about_lds(view, indices) if indices else about_conflicts(view, line)
    elif not parts and statement.column <= column < statement.end_column:
        span, parts = statement, list(_about_statement(view, line))
        if word and is_head and not parts:
            parts += about_forms(view, word[0])
    return Card(span, "\n\n".join(parts)) if parts else None


def _is_underlined(view: View, line: int, column: int) -> bool:
    """Say whether a place is where the line's bank conflict would be marked."""
    if not (view.code and touches_lds(view, line)):
        return False
    span = view.statement(line)
    for index in view.indices(line)[:1]:
        span = instruction_span(view.code, index, view.code.ops[index].registers("addr"))
    return span.column <= column < span.end_column


def _about_statement(view: View, line: int) -> Iterator[str]:
    if view.brought_in(line):
        yield from about_conflicts(view, line)
        yield from names.about_call(view, line)
    if not (view.code and (indices := view.indices(line))):
        return
    index = indices[0]
    op = view.code.ops[index]
    if op.form is None:
        return
    if op.dependencies is not None or (
        "vector_nop" in op.desc.tags and rules_for(view.code.subtarget, pedantic=True).has_remedies
    ):
        yield from waits.about_remedy(view, index)
    elif op.waits is not None:
        yield from waits.about_wait(view, index)
        yield from waits.about_remedied(view, index)
    elif "nop" in op.desc.tags:
        yield from waits.about_nop(view, index)
    else:
        head, formula, *rest = about_instruction(view, index)
        yield from (head, formula)
        yield from about_lds(view, indices) if touches_lds(view, line) else ()
        yield from rest
    if op.dependencies is not None or op.waits is not None or "nop" in op.desc.tags:
        yield about_cost(op, view.code.subtarget_at(index))
    if len(indices) > 1:
        where = escaped(place(view, view.code.origins[index]))
        yield f"*This line gives {len(indices)} instructions. That was the first, from {where}.*"
