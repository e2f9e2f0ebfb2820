"""Name instructions and their places in a hover."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from asmlint.analysis.lds.lane_formulas import lane_ranges
from asmlint.ide.view import View
from asmlint.output.markdown import block
from asmlint.program.code import Code
from asmlint.syntax.source import Origin
from asmlint.syntax.transcript import plain_instruction

_QUOTED = 12


def plain(code: Code, index: int) -> str:
    """Return an instruction with numbered registers."""
    statement = code.ops[index].statement
    known = {name: value for name, value in statement.uses if value is not None}
    return " ".join(plain_instruction(statement, known).split())


def line_in(view: View, origin: Origin) -> int | None:
    """Return the outermost line of the document that brought in another."""
    focus = view.unit and view.unit.focus
    steps = [step for step in origin.chain() if step.source is focus]
    calls = (s for s in steps if not (s.parent and s.parent.kind == "macro"))
    return next(calls, steps[-1]).line if steps else None


def place(view: View, origin: Origin) -> str:
    """Return `line 12`, or a file and line if that is not in the document."""
    line = line_in(view, origin)
    return f"line {line}" if line else f"{os.path.basename(origin.source.path)}:{origin.line}"


def lines_of(view: View, indices: Iterable[int]) -> str:
    """Return the document's lines for some instructions, as `3-5, 9`."""
    assert view.code
    lines = {line_in(view, view.code.origins[index]) for index in indices}
    here = lane_ranges(sorted(line for line in lines if line))
    return ", ".join(filter(None, (here, ("another file" if None in lines else ""))))


def listing(view: View, remarks: Sequence[tuple[int, str]], most: int = _QUOTED) -> str:
    """Return a block that quotes instructions, each with its place and a remark."""
    assert view.code
    texts = [plain(view.code, index) for index, _ in remarks[:most]]
    width = min(max(map(len, texts), default=0), 56)
    lines = [
        f"{text:<{width}} ; {place(view, view.code.origins[index])}{', ' * bool(remark)}{remark}"
        for text, (index, remark) in zip(texts, remarks, strict=False)
    ]
    if rest := remarks[most:]:
        lines.append(f"; and {len(rest)} more, on lines {lines_of(view, (i for i, _ in rest))}")
    return block("\n".join(lines))
