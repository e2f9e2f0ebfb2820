"""Name instructions and their places in a hover."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

from asmlint.analysis.lds.lane_formulas import lane_ranges
from asmlint.ide.view import View
from asmlint.output.markdown import block
from asmlint.program.code import Code
from asmlint.syntax.source import Origin, Source
from asmlint.syntax.transcript import plain_instruction

_QUOTED = 12


def plain(code: Code, index: int) -> str:
    """Return an instruction with numbered registers."""
    statement = code.ops[index].statement
    known = {name: value for name, value in statement.uses if value is not None}
    return " ".join(plain_instruction(statement, known).split())


def _site(view: View, origin: Origin) -> Origin:
    """Return the line that stands for another: itself, or the call of the macro that it is in."""
    focus = view.unit and view.unit.focus
    chain = origin.chain()
    outside = next(step for step in chain if not (step.parent and step.parent.kind == "macro"))
    # The document may be a file of macros, which another file calls.
    own = [step for step in chain[: chain.index(outside) + 1] if step.source is focus]
    return own[-1] if own else outside


def places(view: View, origins: Iterable[Origin]) -> str:
    """Return `line 12` or `lines 3-5, 9`, and `layout.inc:4` for what is in another file."""
    lines: dict[Source, set[int]] = defaultdict(set)
    for origin in origins:
        site = _site(view, origin)
        lines[site.source].add(site.line)
    own = lines.pop(view.unit.focus, set()) if view.unit else set()
    parts = [f"line{'s' * (len(own) > 1)} {lane_ranges(sorted(own))}"] if own else []
    parts += (f"{os.path.basename(s.path)}:{lane_ranges(sorted(n))}" for s, n in lines.items())
    return ", ".join(parts)


def place(view: View, origin: Origin) -> str:
    """Return where one line is."""
    return places(view, [origin])


def lines_of(view: View, indices: Iterable[int]) -> str:
    """Return where some instructions are."""
    assert view.code
    return places(view, map(view.code.origins.__getitem__, indices))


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
        lines.append(f"; and {len(rest)} more, at {lines_of(view, (i for i, _ in rest))}")
    return block("\n".join(lines))
