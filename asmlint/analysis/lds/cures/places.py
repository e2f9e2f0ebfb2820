"""Name the lines that a cure changes, which may be in macros and in included files."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable

from asmlint.analysis.lds.lane_formulas import lane_ranges
from asmlint.program.code import Code
from asmlint.syntax.source import Origin, Source

_LINES_SHOWN = 6


def lines(code: Code, indices: Iterable[int]) -> str:
    """Name the lines on which some instructions are written, file by file."""
    by_file: dict[Source, set[int]] = defaultdict(set)
    for index in sorted(indices):
        by_file[code.origins[index].source].add(code.origins[index].line)
    return " and ".join(_in_file(code, source, sorted(own)) for source, own in by_file.items())


def line_of(code: Code, origin: Origin) -> str:
    """Name a line, with the macro call that gives it its arguments."""
    text = _in_file(code, origin.source, [origin.line])
    if calls := [one.site for one in origin.expansions() if one.kind == "macro"]:
        text += f", called from {_in_file(code, calls[-1].source, [calls[-1].line])}"
    return text


def nearest_line(code: Code, index: int) -> int:
    """Return the line of the file in hand that holds an instruction, or that brings it in."""
    chain = code.origins[index].chain()
    return next((one for one in chain if one.source is code.unit.focus), chain[-1]).line


def _in_file(code: Code, source: Source, numbers: list[int]) -> str:
    file = "" if source is code.unit.focus else f" of {os.path.basename(source.path)}"
    more = len(numbers[_LINES_SHOWN:])
    shown = lane_ranges(numbers[:_LINES_SHOWN]) + (f" and {more} more" if more else "")
    return f"line{'s' * (len(numbers) > 1)} {shown}{file}"
