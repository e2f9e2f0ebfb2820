"""The small pieces of the HTML report. Users' text enters it only through `escaped`."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Sequence

from asmlint.isa.lds import WARNING_WAYS
from asmlint.report import words as words
from asmlint.report.data import Time
from asmlint.rules.wording import printable

CAUSE_CLASSES = ("issue", "nops", "matrix", "lds")
HEATS = ("1 way", f"2 to {WARNING_WAYS - 1}", f"{WARNING_WAYS} to {2 * WARNING_WAYS - 1}", "more")


def escaped(text: str) -> str:
    """Return text that shows as it is written, in an element or in an attribute."""
    return html.escape(printable(text))


def code(text: str) -> str:
    """Return text in the listing's font."""
    return f"<code>{escaped(text)}</code>"


def prose(text: str) -> str:
    """Return a sentence in which backquotes mark code."""
    return re.sub("`([^`]+)`", r"<code>\1</code>", escaped(text))


def heat(ways: int) -> str:
    """Return the class that colours a number of ways, as `HEATS` describes."""
    return f"heat{sum(ways >= step for step in (2, WARNING_WAYS, 2 * WARNING_WAYS))}"


def legend(classes: Iterable[str], names: Iterable[str]) -> str:
    """Return the key to some colours."""
    keys = (
        f'<span><i class="{c}"></i>{name}</span>' for c, name in zip(classes, names, strict=True)
    )
    return f'<p class="legend">{"".join(keys)}</p>'


def bar(time: Time, longest: int) -> str:
    """Draw a time by its causes, at full width if it is the longest."""
    pieces, start = [], 0
    for name, cycles in zip(CAUSE_CLASSES, words.parts(time), strict=True):
        if cycles:
            pieces.append(f'<rect class="{name}" x="{start}" width="{cycles}" height="1"/>')
            start += cycles
    frame = f'viewBox="0 0 {max(longest, 1)} 1" preserveAspectRatio="none" aria-hidden="true"'
    return f'<svg class="bar" {frame}>{"".join(pieces)}</svg>'


def table(heads: Sequence[str], rows: Sequence[Sequence[object]], shown: int) -> str:
    """Return a table of markup, with the rows after the first few folded away.

    A column whose head starts with `<` is aligned to the left.
    """
    sides = [' class="left"' if head.startswith("<") else "" for head in heads]
    top = "".join(f"<th{s}>{h.lstrip('<')}</th>" for s, h in zip(sides, heads, strict=True))

    def some(chosen: Sequence[Sequence[object]]) -> str:
        cells = ("".join(f"<td{s}>{c}</td>" for s, c in zip(sides, r, strict=True)) for r in chosen)
        body = "".join(f"<tr>{row}</tr>\n" for row in cells)
        return f'<div class="wide"><table><tr>{top}</tr>\n{body}</table></div>'

    rest = rows[shown:]
    more = f"<details><summary>{len(rest)} more</summary>{some(rest)}</details>" if rest else ""
    return some(rows[:shown]) + more
