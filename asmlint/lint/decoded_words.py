"""Show code that is written as `.long` and the like as the instructions that it encodes."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.program.code import Code
from asmlint.program.decoding.decoder import decode_text, encoded_size
from asmlint.program.kernels import build_program
from asmlint.syntax.reader import read
from asmlint.syntax.source import Source
from asmlint.syntax.unit import Assumptions
from asmlint.syntax.vocabulary import DATA_WIDTHS


def with_instructions(plain: str, assumptions: Assumptions) -> str:
    """Rewrite the data that runs in some plain assembly, and keep each line as a comment.

    Data that no path reaches may be a table, and stays as it is.
    """
    source = Source(plain, "")
    unit = read(source, assumptions, encoded_size)
    if unit.halted or unit.subtarget is None:
        return plain
    program = build_program(unit, unit.subtarget)
    code, lines = program.code, source.lines.copy()
    reached = {index for kernel in program.kernels for index in kernel.indices}
    for group in reversed(list(_groups(code))):
        statements = [code.ops[index].statement for index in group]
        if reached.issuperset(group) and all(_assembles_back(code, index) for index in group):
            first = code.origins[group[0]].line - 1
            stop = _end_of_data(lines, first, sum(statement.size for statement in statements))
            if stop is not None:
                texts = [f"\t{statement.text}" for statement in statements]
                texts[0] += " ; " + "  ".join(line.strip() for line in lines[first:stop])
                lines[first:stop] = texts
    return "\n".join(lines)


def _assembles_back(code: Code, index: int) -> bool:
    """Words are often used because the assembler refuses the instruction."""
    word = code.ops[index].statement
    if word.opaque:
        return False
    op = decode_text(code.subtarget_at(index), word.text)
    return not op.problem and op.size == word.size


def _groups(code: Code) -> Iterator[list[int]]:
    """Yield the decoded instructions in the smallest groups that take up whole lines."""
    groups: list[list[int]] = []
    for index, op in enumerate(code.ops):
        if op.statement.size and (op.statement.starts_line or not groups):
            groups.append([index])
        elif op.statement.size:
            groups[-1].append(index)
    yield from sorted(groups, key=lambda group: code.origins[group[0]].line)


def _end_of_data(lines: list[str], first: int, size: int) -> int | None:
    """Return where some bytes of data end, if only lists of numbers make them up."""
    for number in range(first, len(lines)):
        directive, _, numbers = lines[number].strip().partition(" ")
        if directive not in DATA_WIDTHS:
            break
        size -= DATA_WIDTHS[directive] * (numbers.count(",") + 1)
        if size == 0:
            return number + 1
    return None
