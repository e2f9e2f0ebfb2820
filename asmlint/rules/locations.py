"""Work out the columns of an instruction or operand. This is done only for findings."""

from dataclasses import replace

from asmlint.program.code import Code
from asmlint.rules.findings import Span
from asmlint.syntax.lexer import split_line, strip_comment
from asmlint.syntax.operands import item_spans
from asmlint.syntax.source import Origin, Source
from asmlint.syntax.statements import Statement, operand_offset
from asmlint.syntax.values import Register


def span_in(source: Source, line: int, start: int, end: int) -> Span:
    """Return part of a line, given as offsets from 0."""
    return Span(source.path, line, start + 1, line, end + 1, source.lines[line - 1])


def line_span(origin: Origin) -> Span:
    """Return what a line says, without its blanks and, if there is more to it, its comment."""
    text = strip_comment(origin.source.code[origin.line - 1]).rstrip()
    text = text or origin.source.lines[origin.line - 1].rstrip()
    return span_in(origin.source, origin.line, len(text) - len(text.lstrip()), len(text))


def statement_bounds(origin: Origin) -> tuple[int, int]:
    """Return where a line's statement starts, after its labels, and where it ends."""
    parts = split_line(origin.source.code[origin.line - 1])
    end = len(parts.text.rstrip())
    return end - len(parts.statement), end


def statement_start(origin: Origin, statement: Statement) -> int | None:
    """Return where a statement begins in its line, if it stands there as written."""
    start, end = statement_bounds(origin)
    return start if origin.source.code[origin.line - 1][start:end] == statement.text else None


def statement_span(origin: Origin, statement: Statement, item: int | None = None) -> Span:
    """Return a whole statement, or one of its operands or modifiers."""
    if statement.size and not statement.opaque:
        return replace(line_span(origin), decoded=statement.text)
    start = statement_start(origin, statement)
    if start is None:
        return line_span(origin)
    offset = operand_offset(statement)
    if item is not None and statement.items:
        first, last = item_spans(statement.text[offset:])[item]
        return span_in(origin.source, origin.line, start + offset + first, start + offset + last)
    return span_in(origin.source, origin.line, start, start + len(statement.text))


def instruction_span(code: Code, index: int, registers: int = 0, written: bool = False) -> Span:
    """Return the operand through which an instruction touches some registers, or all of it."""
    statement = code.ops[index].statement
    items = [
        number
        for number, item in enumerate(statement.items)
        if isinstance(item.value, Register) and item.value.mask & registers
    ]
    if len(items) > 1 and items[0] == 0 and not written and code.ops[index].writes & registers:
        del items[0]
    return statement_span(code.origins[index], statement, items[0] if items else None)
