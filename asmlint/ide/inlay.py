"""Short notes within a line."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from asmlint.analysis.pressure import Pressure, pressure_of
from asmlint.ide.hover.quoting import lines_of
from asmlint.ide.hover.waits import all_retirements
from asmlint.ide.view import View
from asmlint.isa.registers import VGPR_WINDOW, VGPRS, spell
from asmlint.rules.findings import Finding, Span
from asmlint.rules.lds.banks import BANK_CONFLICT
from asmlint.rules.wording import counted
from asmlint.syntax.values import Register

_SYMBOLIC = re.compile(r"\\|\[.*(?<!\w)[A-Za-z_.$]")
_BEYOND_WINDOW = VGPRS & VGPRS << VGPR_WINDOW
_LONGEST = 34  # characters of line numbers


class Note(NamedTuple):
    """Text to show just after a range."""

    after: Span
    text: str


def registers(view: View, lines: range) -> Iterator[Note]:
    """Yield the physical registers of the operands that name them by symbols or in a window."""
    for line in lines:
        indices = view.indices(line)
        if not (view.code and indices):
            continue
        op = view.code.ops[indices[0]]
        is_moved = (op.reads | op.writes) & _BEYOND_WINDOW
        if op.statement.uses or is_moved or "\\" in view.source.code[line - 1]:
            for span, values in view.operands(line):
                written = span.line_text[span.column - 1 : span.end_column - 1]
                names = [spell(v.mask) for v in values if isinstance(v, Register) and not v.name]
                if names and (_SYMBOLIC.search(written) or (is_moved and names[0] not in written)):
                    yield Note(span, names[0] + (", ..." if len(names) > 1 else ""))


def conflicts(view: View, lines: range, findings: Iterable[Finding]) -> Iterator[Note]:
    """Yield the ways of each bank conflict."""
    worst: dict[int, int] = {}
    for finding in findings:
        ways = finding.data.get("ways") if finding.code == BANK_CONFLICT.code else None
        if isinstance(ways, int) and finding.line in lines:
            worst[finding.line] = max(ways, worst.get(finding.line, 0))
    return (Note(view.statement(line), f"{ways}-way") for line, ways in worst.items())


def waits(view: View, lines: range) -> Iterator[Note]:
    """Yield the lines whose operations each wait retires."""
    for line in lines:
        if view.code and any(view.code.ops[i].waits for i in view.indices(line)[:1]):
            known = view.kept(all_retirements)
            found = [known[index] for index in view.indices(line) if index in known]
            ended = {at for one in found for at, _ in one.ended}
            numbers = lines_of(view, ended)
            if len(numbers) > _LONGEST:
                numbers = counted(len(ended), "operation")
            if found and (ended or not view.code.ops[view.indices(line)[0]].dependencies):
                yield Note(view.statement(line), f"for {numbers or 'nothing'}")


def live(view: View, lines: range) -> Iterator[Note]:
    """Yield how many registers are live after each line: the most, if it gives several."""
    for line in lines:
        indices = view.indices(line) or view.brought_in(line)
        known = view.kept(_pressures) if indices else {}
        if found := [one for index in indices for one in known.get(index, ())]:
            vgprs, agprs, sgprs = map(max, zip(*found, strict=True))
            vector = f"{vgprs}v {agprs}a" if agprs else f"{vgprs}v"
            yield Note(view.statement(line), f"live {vector} {sgprs}s")


def _pressures(view: View) -> dict[int, list[Pressure]]:
    """Return the counts at each instruction, one for each kernel that runs it."""
    found = defaultdict[int, list[Pressure]](list)
    for kernel in view.context.program.kernels if view.context else ():
        for index, pressure in pressure_of(kernel).items():
            found[index].append(pressure)
    return dict(found)
