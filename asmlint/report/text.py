"""A report for a terminal: the worst of everything."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

from asmlint.report import words
from asmlint.report.data import KernelReport, Report
from asmlint.rules.wording import counted, printable, some

_ROWS, _BLOCKS, _LINES_NAMED, _WIDTH, _WIDEST_TEXT = 10, 5, 8, 100, 72


def render(report: Report) -> str:
    """Return the report as text."""
    lines = [f"{report.path}: estimates for {report.target or 'no target'}"]
    for kernel in report.kernels:
        lines += "", words.kernel_title(kernel)
        for section in (_loops, _blocks, _costliest, _conflicts, _buffers, _limits):
            if found := list(section(kernel, report.path)):
                lines += "", *found
    if report.not_estimated:
        lines += "", "Not estimated"
    for gap in report.not_estimated:
        named = some(map(str, gap.lines), _LINES_NAMED)
        place = f"{'lines' if gap.lines[1:] else 'line'} {named}: " if named else ""
        lines += _item(place + gap.message, "  ")
    if report.assumptions:
        lines += "", "Assumptions", *(part for t in report.assumptions for part in _item(t, "  "))
    return "".join(f"{printable(line)}\n" for line in lines)


def _item(text: str, indent: str) -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=f"{indent}- ",
        subsequent_indent=f"{indent}  ",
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


def _loops(kernel: KernelReport, path: str) -> Iterator[str]:
    heads = "line", "cycles", *words.CAUSES, "without conflicts", "MFMA use", "loop"
    rows = [
        (
            words.line_name(loop.where, path),
            loop.time.cycles,
            *words.parts(loop.time),
            loop.cycles_without_conflicts,
            words.matrix_use(loop),
            loop.label + (" (hot)" if loop.hot else ""),
        )
        for loop in sorted(kernel.loops, key=lambda loop: (not loop.hot, -loop.time.cycles))
    ]
    return _table("Loops, for one trip", heads, rows, _ROWS)


def _blocks(kernel: KernelReport, path: str) -> Iterator[str]:
    rows = [
        (words.line_name(one.where, path), one.time.cycles, *words.parts(one.time), one.label)
        for one in sorted(kernel.blocks, key=lambda block: -block.time.cycles)
    ]
    return _table("Longest blocks", ("line", "cycles", *words.CAUSES, "label"), rows, _BLOCKS)


def _costliest(kernel: KernelReport, path: str) -> Iterator[str]:
    rows = [
        (
            words.line_name(line.where, path),
            line.time.cycles,
            max(zip(words.parts(line.time), words.CAUSES, strict=True))[1],
            line.place or "-",
            (f"{line.count} x " if line.count > 1 else "") + line.text,
        )
        for line in kernel.costliest
    ]
    return _table("Costliest lines", ("line", "cycles", "mostly", "in", "instruction"), rows, _ROWS)


def _conflicts(kernel: KernelReport, path: str) -> Iterator[str]:
    rows = [
        (
            words.line_name(access.where, path),
            access.ways,
            access.extra_bank_cycles,
            access.basis,
            access.text,
        )
        for access in kernel.accesses
        if access.extra_bank_cycles
    ]
    heads = "line", "ways", "extra bank cycles", "lane groups", "instruction"
    title = f"Bank conflicts, in {len(rows)} of {counted(len(kernel.accesses), 'access')}"
    return _table(title, heads, rows, _ROWS)


def _buffers(kernel: KernelReport, path: str) -> Iterator[str]:
    if kernel.buffers:
        yield "  LDS buffers"
    for buffer in kernel.buffers:
        named = some((words.line_name(one, path) for one in buffer.accesses), _LINES_NAMED)
        yield f"    {words.buffer_title(buffer)} ({'lines' if ',' in named else 'line'} {named})"
        yield f"      {words.buffer_verdict(buffer)}"
        for advice in buffer.advice:
            yield from _item(advice.description, "      ")
        if words.lacks_cure(buffer):
            yield f"      {words.NO_CURE}"


def _limits(kernel: KernelReport, path: str) -> Iterator[str]:
    rows = [
        (one.name, words.limit(one), words.line_name(one.where, path), one.reason)
        for one in kernel.limits
    ]
    return _table("Where offsets into arguments wrap", ("argument", "at", "line", "because"), rows)
