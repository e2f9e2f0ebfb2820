"""Fixes that take an instruction away, or put another of its size in its place."""

from __future__ import annotations

from asmlint.fixes.obstacles import Obstacles
from asmlint.program.code import Code
from asmlint.rules.findings import Edit, Fix, Span
from asmlint.rules.locations import span_in, statement_bounds, statement_start
from asmlint.syntax.source import Origin
from asmlint.syntax.statements import operand_offset


def trim(obstacles: Obstacles, code: Code, index: int, text: str, safe: bool) -> Fix | None:
    """Return the fix that makes an instruction into `text`, which may be empty."""
    origin, statement = code.origins[index], code.ops[index].statement
    if (
        origin.source is not code.unit.source
        or len(code.instances(index)) > 1
        or (statement.uses and statement.text[operand_offset(statement) :] not in text)
        or statement_start(origin, statement) is None
        or text.partition(" ")[0] in code.unit.macros
    ):
        return None
    what = f"the {statement.mnemonic} on line {origin.line}"
    if text:
        span = span_in(origin.source, origin.line, *statement_bounds(origin))
        return Fix(f"change {what} to `{text}`", safe, (Edit(span, text),))
    if not obstacles.may_remove(index):
        return None
    return Fix(f"remove {what}", safe, (Edit(_removal(origin), ""),))


def _removal(origin: Origin) -> Span:
    """Return a statement's whole line, or just the statement if a label or comment is there."""
    source, number = origin.source, origin.line
    line = source.lines[number - 1]
    start, end = statement_bounds(origin)
    before, after = line[:start], line[end:]
    if after.strip():
        end = len(line) - len(after.lstrip())
    elif before.strip() or number == len(source.lines):
        start, end = len(before.rstrip()), len(line)
    else:
        return Span(source.path, number, 1, number + 1, 1)
    return span_in(source, number, start, end)
