"""Compare two versions of a text: where its findings now stand, and which edits were made."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from asmlint.rules.findings import Edit, Finding, Span
from asmlint.syntax.source import Source

_COMPARED_LINES = 400  # a changed stretch longer than this is first cut in two


def shifted(findings: Iterable[Finding], old: Source, new: Source) -> list[Finding]:
    """Return findings of one text as they stand in another, without their fixes.

    A finding on a line that was rewritten stays there. One on a deleted line goes.
    """
    findings = list(findings)
    pairs = _pairs(old.lines, new.lines, 0, 0) if findings else ()
    places = {before + 1: after + 1 for before, after in pairs}

    def move(span: Span) -> Span | None:
        if span.path != findings[0].path:
            return span
        if (line := places.get(span.line)) is None:
            return None
        before, text = old.lines[span.line - 1], new.lines[line - 1]
        start, end = span.column, span.end_column
        if text != before:
            marked = before[start - 1 : end - 1]
            marked = marked if marked and text.count(marked) == 1 else text.strip()
            start = text.index(marked) + 1
            end = start + len(marked)
        return Span(span.path, line, start, line, end, text)

    return [
        replace(
            finding,
            span=span,
            related=tuple(replace(r, span=at) for r in finding.related if (at := move(r.span))),
            fix=None,
        )
        for finding in findings
        if (span := move(finding.span))
    ]


def _pairs(old: Sequence[str], new: Sequence[str], x: int, y: int) -> Iterator[tuple[int, int]]:
    """Pair the lines of two stretches, which start at `x` and `y`."""
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    yield from ((x + n, y + n) for n in range(head))
    yield from ((x + len(old) + ~n, y + len(new) + ~n) for n in range(tail))
    old, new, x, y = old[head : len(old) - tail], new[head : len(new) - tail], x + head, y + head
    if max(len(old), len(new)) > _COMPARED_LINES:
        if cut := _anchor(old, new):
            yield from _pairs(old[: cut[0]], new[: cut[1]], x, y)
            yield from _pairs(old[cut[0] :], new[cut[1] :], x + cut[0], y + cut[1])
        return
    for _, i, end, j, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for before, after in zip(range(i, end), range(j, new_end), strict=False):
            if old[before].split()[:1] == new[after].split()[:1]:
                yield x + before, y + after


def _anchor(old: Sequence[str], new: Sequence[str]) -> tuple[int, int] | None:
    """Return the rarest line of the middle half that both have, paired with its nearest twin."""
    places: dict[str, list[int]] = {}
    for number, line in enumerate(new):
        places.setdefault(line, []).append(number)
    middle = (n for n in range(len(old) // 4 + 1, 3 * len(old) // 4) if old[n] in places)
    at = min(middle, key=lambda n: len(places[old[n]]), default=None)
    return None if at is None else (at, min(places[old[at]], key=lambda n: abs(n - at)))


def edits_between(old: Source, new: Source) -> list[Edit]:
    """Return edits of whole lines that turn one text into another."""
    same = sorted(
        p for p in _pairs(old.lines, new.lines, 0, 0) if old.lines[p[0]] == new.lines[p[1]]
    )
    edits, x, y = [], 0, 0
    for i, j in same:
        if i + 1 == len(old.lines) or j + 1 == len(new.lines):  # a last line has no end
            break
        if (i, j) != (x, y):
            text = "".join(line + old.newline for line in new.lines[y:j])
            edits.append(Edit(Span(old.path, x + 1, 1, i + 1, 1), text))
        x, y = i + 1, j + 1
    if old.lines[x:] != new.lines[y:]:
        rest = Span(old.path, x + 1, 1, len(old.lines), len(old.lines[-1]) + 1)
        edits.append(Edit(rest, old.newline.join(new.lines[y:])))
    return edits
