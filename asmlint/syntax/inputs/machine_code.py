"""Turn instructions that are written as `.long` and the like into statements."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, groupby

from asmlint.isa.subtargets import Subtarget
from asmlint.syntax.host import Decoded, ToolError
from asmlint.syntax.statements import MEMO_SIZE, Statement, parse_instruction
from asmlint.syntax.unit import Section, Unit

# Between runs, so that the end of one cannot swallow the start of the next: s_nop 0.
_SEPARATOR = bytes.fromhex("000080bf") * 4


def decode_words(unit: Unit) -> None:
    """Replace data in code by the instructions that it encodes, as far as it can be decoded."""
    if (subtarget := unit.subtarget) is None:
        return
    for section in unit.sections.values():
        if section.has_words:
            try:
                _decode(unit, section, subtarget)
            except ToolError as error:
                unit.undecoded_because = str(error)


def _decode(unit: Unit, section: Section, subtarget: Subtarget) -> None:
    statements = section.statements
    marked = {position for position, _ in section.marks}
    breaks = list(accumulate(position in marked for position in range(len(statements))))
    groups = groupby(range(len(statements)), lambda at: (bool(statements[at].data), breaks[at]))
    runs = [(has_data, list(positions)) for (has_data, _), positions in groups]
    blobs = (b"".join(statements[at].data for at in run) for has_data, run in runs if has_data)
    code, stretches = _SEPARATOR.join(blobs) + _SEPARATOR, unit.stretches(section, subtarget)
    decoded = {  # lane masks are spelt by the wave size
        each: {one.offset: one for one in unit.assumptions.host.disassemble(each, code)}
        for each in {stretch.subtarget for stretch in stretches}
    }
    rebuilt: list[tuple[int, Statement]] = []
    start = 0
    for has_data, run in runs:
        if has_data:
            by_offset = decoded[next(one for one in stretches if run[0] < one.stop).subtarget]
            ends = list(accumulate((len(statements[at].data) for at in run), initial=start))
            for offset, size, text in _instructions(by_offset, start, ends[-1]):
                line = bisect_right(ends, offset) - 1
                rebuilt.append((run[line], _statement(text, size, ends[line] == offset)))
            start = ends[-1] + len(_SEPARATOR)
        else:
            rebuilt += ((at, statements[at]) for at in run)
    old_positions = [position for position, _ in rebuilt]
    section.statements = [statement for _, statement in rebuilt]
    section.origins = [section.origins[position] for position in old_positions]
    section.marks = [(bisect_right(old_positions, at - 1), mark) for at, mark in section.marks]


def _instructions(decoded: dict[int, Decoded], offset: int, end: int) -> Iterator[Decoded]:
    """Cover some bytes with instructions, and with dwords of no text where there are none."""
    while offset < end:
        one = decoded.get(offset)
        if one is None or offset + one.size > end:
            one = Decoded(offset, min(4, end - offset), "")
        yield one
        offset += one.size


@lru_cache(maxsize=MEMO_SIZE)
def _statement(text: str, size: int, starts_line: bool) -> Statement:
    statement = parse_instruction(text, {}) if text else Statement(".long", ".long", opaque=True)
    return replace(statement, size=size, starts_line=starts_line, disassembled=True)
