"""The runs of lines that an editor can fold away."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from asmlint.ide.navigation.outline import entries
from asmlint.ide.scope import Scope
from asmlint.ide.view import View
from asmlint.syntax.source import Source


class Fold(NamedTuple):
    """The first line stays in sight, and the others are hidden."""

    first: int
    last: int
    comment: bool = False


def folds(view: View) -> list[Fold]:
    """Return folds that nest, in order. A block's closing directive stays in sight."""
    scope = Scope(view)
    blocks = [Fold(block.first, block.last - 1) for block in scope.home.blocks if block.closed]
    opened = {block.first: block for block in scope.home.blocks}
    found = [*blocks, *_comments(view.source)]
    for entry in entries(scope):
        if entry.kind == "macro":
            continue
        first, last = entry.span.line, entry.span.end_line
        # A label's body ends with the block that it is in, and before one that it ends in.
        around = scope.home.around(first)
        last = min([last, *(block.last - block.closed for block in around)])
        crossed = (b for b in scope.home.around(last) if b.first > first and b.last > last)
        last = next((block.first - 1 for block in crossed), last)
        found.append(Fold(first, last - (last in opened)))
    by_first = {fold.first: fold for fold in sorted(found) if fold.first < fold.last}
    return list(by_first.values())


def _comments(source: Source) -> Iterator[Fold]:
    def is_comment(line: int) -> bool:
        code = source.code[line - 1].lstrip()
        if code:
            return code.startswith((";", "//", "# ", "##"))
        return line in source.continued or bool(source.lines[line - 1].strip())

    for comment, run in groupby(range(1, len(source.code) + 1), is_comment):
        if comment:
            lines = list(run)
            yield Fold(lines[0], lines[-1], comment=True)
