"""A report for a terminal: the worst of everything."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import TypeVar

from asmlint.report import charts, resources, words
from asmlint.report.data import KernelReport, Omission, Report
from asmlint.rules.wording import counted, printable, some

_Cell = TypeVar("_Cell")
_ROWS, _BLOCKS, _LINES_NAMED, _WIDTH, _WIDEST_TEXT = 10, 5, 8, 100, 72
_TIMELINE_COLUMNS, _COLLISIONS = 64, 2


def render(report: Report) -> str:
    """Return the report as text."""
    lines = [f"{report.path}: estimates for {report.target or 'no target'}"]
    general = [gap for gap in report.not_estimated if gap.kernel is None]
    if not report.complete:
        lines += "", *_omissions(general, "")
    sections = _answer, _timeline, _classes, _occupancy, _loops, _blocks, _costliest
    for kernel in report.kernels:
        lines += "", words.kernel_title(kernel)
        for section in (*sections, _global_accesses, _conflicts, _buffers, _limits):
            if found := list(section(kernel, report.path)):
                lines += "", *found
        if own := [gap for gap in report.not_estimated if gap.kernel == kernel.name]:
            lines += "", *_omissions(own, "  ")
    if general and report.complete:
        lines += "", *_omissions(general, "")
    if report.assumptions:
        lines += "", "Assumptions", *(part for t in report.assumptions for part in _item(t, "  "))
    return "".join(f"{printable(line)}\n" for line in lines)


def _omissions(gaps: list[Omission], indent: str) -> Iterator[str]:
    yield f"{indent}Not estimated"
    for gap in gaps:
        named = some(map(str, gap.lines), _LINES_NAMED)
        place = f"{'lines' if gap.lines[1:] else 'line'} {named}: " if named else ""
        yield from _item(place + gap.message, f"{indent}  ")


def _item(text: str, indent: str, bullet: str = "- ") -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=indent + bullet,
        subsequent_indent=indent + " " * len(bullet),
        break_on_hyphens=False,
    )


def _table(
    title: str, heads: Sequence[str], rows: Sequence[Sequence[object]], most: int | None = None
) -> Iterator[str]:
    """Align all but the last column to the right."""
    if not rows:
        return
    cells = [list(map(str, row)) for row in (heads, *rows[:most])]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    yield f"  {title}"
    for *figures, last in cells:
        last = last if len(last) <= _WIDEST_TEXT else f"{last[: _WIDEST_TEXT - 3]}..."
        yield f"    {'  '.join(map(str.rjust, figures, widths))}  {last}".rstrip()
    if rest := len(rows) + 1 - len(cells):
        yield f"    and {rest} more"


def _timed_table(
    title: str,
    heads: Sequence[str],
    rows: Sequence[tuple[Sequence[object], Mapping[str, int]]],
    most: int,
) -> Iterator[str]:
    """Put under each row what its time leaves out or assumes."""
    lines = _table(title, heads, [cells for cells, _ in rows], most)
    for line, gaps in zip_longest(lines, ({}, {}, *(gaps for _, gaps in rows[:most]))):
        if line is not None:
            yield line
            if gaps:
                yield from _item(f"not fully modelled: {words.unmodelled(gaps)}", " " * 10, "^ ")


def _answer(kernel: KernelReport, path: str) -> Iterator[str]:
    if answer := kernel.bottleneck:
        shared = answer.at_full_occupancy.sentence if answer.at_full_occupancy else ""
        for text in (answer.sentence, shared, answer.caveat):
            yield from _item(text, "  ", "")


def _timeline(kernel: KernelReport, path: str) -> Iterator[str]:
    if not ((timeline := kernel.timeline) and (hot := words.hot_loop(kernel)) and timeline.cycles):
        return
    total = timeline.cycles
    rows = [(f"wave: {one.name}", one, one.cycles) for one in timeline.causes]
    rows += [(f"unit: {t.name}", t, hot.busy_by_unit.get(t.name, 0)) for t in timeline.units]
    yield "  One trip of the hot loop" + (
        f" (a unit's cycles are for {hot.waves_per_simd} waves, and its marks for one)"
        if hot.waves_per_simd > 1
        else ""
    )
    width = max(len(name) for name, _, _ in rows)
    for name, track, cycles in rows:
        marks = charts.track_text(track, total, _TIMELINE_COLUMNS)
        yield f"    {name:{width}} {cycles:6} {words.share(cycles, total):>4} |{marks}|"


def _classes(kernel: KernelReport, path: str) -> Iterator[str]:
    hot = words.hot_loop(kernel)
    classes, total = (hot.issue_by_class, hot.time.cycles) if hot else ({}, 0)
    rows = [(cycles, words.share(cycles, total), name) for name, cycles in classes.items()]
    return _table("Issue in the hot loop, by class", ("cycles", "of a trip", "class"), rows)


def _occupancy(kernel: KernelReport, path: str) -> Iterator[str]:
    yield "  Occupancy" if kernel.occupancy else "  Registers"
    said = (*resources.occupancy_sentences(kernel), resources.peaks(kernel, path))
    yield from _item(" ".join(said), "    ", "")
    if kernel.occupancy:
        rows = [resources.cells(one) for one in kernel.occupancy.resident.resources]
        yield from list(_table("", resources.HEADS, rows))[1:]


def _loops(kernel: KernelReport, path: str) -> Iterator[str]:
    loops = sorted(kernel.loops, key=lambda loop: (not loop.hot, -loop.time.cycles))
    causes = words.causes_in(loop.time for loop in loops[:_ROWS])
    heads = "line", "cycles", *_of(words.CAUSES, causes), "without conflicts", "matrix use", "loop"
    rows = [
        (
            (
                words.line_name(loop.where, path),
                loop.time.cycles,
                *_of(words.parts(loop.time), causes),
                loop.cycles_without_conflicts,
                words.matrix_use(loop),
                words.place_name(loop),
            ),
            loop.unmodelled,
        )
        for loop in loops
    ]
    return _timed_table("Loops, for one trip", heads, rows, _ROWS)


def _of(values: Sequence[_Cell], places: Sequence[int]) -> list[_Cell]:
    return [values[place] for place in places]


def _blocks(kernel: KernelReport, path: str) -> Iterator[str]:
    blocks = sorted(kernel.blocks, key=lambda block: -block.time.cycles)
    causes = words.causes_in(block.time for block in blocks[:_BLOCKS])
    rows = [
        (
            (
                words.line_name(one.where, path),
                one.time.cycles,
                *_of(words.parts(one.time), causes),
                words.place_name(one),
            ),
            one.unmodelled,
        )
        for one in blocks
    ]
    heads = "line", "cycles", *_of(words.CAUSES, causes), "label"
    return _timed_table("Longest blocks", heads, rows, _BLOCKS)


def _costliest(kernel: KernelReport, path: str) -> Iterator[str]:
    rows = [
        (
            (
                words.line_name(line.where, path),
                line.time.cycles,
                max(zip(words.parts(line.time), words.CAUSES, strict=True))[1],
                line.place or "-",
                (f"{line.count} x " if line.count > 1 else "") + line.text,
            ),
            line.unmodelled,
        )
        for line in kernel.costliest
    ]
    heads = "line", "cycles", "mostly", "in", "instruction"
    return _timed_table("Costliest lines", heads, rows, _ROWS)


def _global_accesses(kernel: KernelReport, path: str) -> Iterator[str]:
    rows = [
        (
            words.line_name(one.where, path),
            one.bytes,
            one.cache_lines,
            words.coalescing(one),
            one.place or "-",
            one.text,
        )
        for one in kernel.global_accesses
    ]
    hot = words.hot_loop(kernel)
    moved = f"; {hot.global_bytes} bytes in a trip of the hot loop" if hot else ""
    heads = "line", "bytes", "cache lines", "coalescing", "in", "instruction"
    return _table(f"Global accesses, for one wave{moved}", heads, rows, _ROWS)


def _conflicts(kernel: KernelReport, path: str) -> Iterator[str]:
    slowed = [access for access in kernel.accesses if access.extra_bank_cycles]
    rows = [
        (words.line_name(one.where, path), one.ways, one.extra_bank_cycles, one.basis, one.text)
        for one in slowed
    ]
    heads = "line", "ways", "extra bank cycles", "lane groups", "instruction"
    title = f"Bank conflicts, in {len(rows)} of {counted(len(kernel.accesses), 'access')}"
    if unknown := sum(bool(access.unpriced) for access in kernel.accesses):
        title += f"; unknown in {unknown}"
    yield from _table(title, heads, rows, _ROWS)
    if slowed and (worst := slowed[0]).map is not None:
        lanes = words.collisions(kernel.maps[worst.map])
        more = [f"and {len(lanes) - _COLLISIONS} more"] if lanes[_COLLISIONS:] else []
        said = "; ".join((*lanes[:_COLLISIONS], *more))
        yield from _item(f"Line {words.line_name(worst.where, path)} has {said}.", "    ", "")


def _buffers(kernel: KernelReport, path: str) -> Iterator[str]:
    if kernel.buffers:
        yield "  LDS buffers"
    for buffer in kernel.buffers:
        named = some((words.line_name(one, path) for one in buffer.accesses), _LINES_NAMED)
        yield f"    {words.buffer_title(buffer)} ({'lines' if ',' in named else 'line'} {named})"
        yield from _item(words.buffer_verdict(buffer), "      ", "")
        for advice in buffer.advice:
            yield from _item(advice.summary, "      ")
            yield from (f"          {offset}" for offset in advice.new_offsets)
        if words.lacks_cure(buffer):
            yield f"      {words.NO_CURE}"


def _limits(kernel: KernelReport, path: str) -> Iterator[str]:
    rows = [
        (one.name, words.limit(one), words.line_name(one.where, path), one.reason)
        for one in kernel.limits
    ]
    return _table("Where offsets into arguments wrap", ("argument", "at", "line", "because"), rows)
