"""A report as one HTML page. It has no script, and its policy lets it load nothing."""

from __future__ import annotations

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterator

from asmlint.report import markup as markup
from asmlint.report import words as words
from asmlint.report.charts import heat_map, load_chart
from asmlint.report.data import AccessReport, KernelReport, Report
from asmlint.report.listing import ListingRows, map_anchor
from asmlint.report.markup import bar, code, escaped, prose, table
from asmlint.report.style import STYLE

_ROWS, _BLOCKS, _LINES_NAMED, _OPEN_MAPS = 12, 5, 12, 3
_MOST_ROWS = 200  # of a ranking; the listing has the rest


def render(report: Report) -> str:
    """Return the page."""
    digest = base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    return "\n".join(
        (
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escaped(report.path)}: asmlint report</title>",
            f"<style>{STYLE}</style>\n</head>\n<body>\n<main>",
            *_body(report),
            "</main>\n</body>\n</html>\n",
        )
    )


def _body(report: Report) -> Iterator[str]:
    listing = ListingRows(report)
    yield f"<h1>{escaped(report.path)}</h1>"
    yield f"<p>Estimates for <b>{escaped(report.target or 'no target')}</b></p>"
    yield f'<p class="note">{escaped(" ".join(report.assumptions))}</p>'
    if report.kernels:
        names = (
            escaped(kernel.demangled or kernel.name or "unnamed code") for kernel in report.kernels
        )
        links = "".join(f'<a href="#k{n}">{name}</a> ' for n, name in enumerate(names))
        yield f'<nav>{links}<a href="#listing">Listing</a></nav>'
    if report.not_estimated:
        yield '<section class="gaps"><b>Not estimated</b><ul>'
        for gap in report.not_estimated:
            lines = (f'<a href="#L{n}">{n}</a>' if report.kernels else str(n) for n in gap.lines)
            named = words.some(lines, _LINES_NAMED)
            place = f"{'lines' if gap.lines[1:] else 'line'} {named}: " * bool(named)
            yield f"<li>{place}{prose(gap.message)}</li>"
        yield "</ul></section>"
    for number, kernel in enumerate(report.kernels):
        yield f'<h2 id="k{number}">{escaped(words.kernel_title(kernel))}</h2>'
        for section in (_hot_loop, _costliest, _loops, _blocks, _buffers):
            yield from section(kernel, listing)
        yield from _accesses(kernel, listing, number)
    if report.kernels:
        yield '<h2 id="listing">Listing</h2>'
        yield '<p class="note">"at" is the cycle of its block in which an instruction issues.</p>'
        yield listing.render()


def _hot_loop(kernel: KernelReport, listing: ListingRows) -> Iterator[str]:
    for loop in (loop for loop in kernel.loops if loop.hot):
        figures = (
            (loop.time.cycles, f"cycles a trip in the hot loop, line {listing.link(loop.where)}"),
            (loop.cycles_without_conflicts, "without bank conflicts"),
            (f"{loop.matrix_use:.0%}", "matrix unit in use"),
        )
        yield f'<div class="figures">{"".join(f"<p><b>{n}</b>{t}</p>" for n, t in figures)}</div>'


def _costliest(kernel: KernelReport, listing: ListingRows) -> Iterator[str]:
    if kernel.blocks:
        yield "<h3>Costliest lines</h3>"
        yield markup.legend(markup.CAUSE_CLASSES, words.CAUSES)
    longest = max((line.time.cycles for line in kernel.costliest), default=0)
    rows = [
        (
            listing.link(line.where),
            line.time.cycles,
            bar(line.time, longest),
            line.place,
            f"{line.count} &times; " * (line.count > 1) + code(line.text),
        )
        for line in kernel.costliest[:_MOST_ROWS]
    ]
    if rows:
        yield table(("line", "cycles", "<", "<in", "<instruction"), rows, _ROWS)
    elif kernel.blocks:
        yield "<p>No line takes more than its issue slot.</p>"


def _loops(kernel: KernelReport, listing: ListingRows) -> Iterator[str]:
    longest = max((loop.time.cycles for loop in kernel.loops), default=0)
    rows = [
        (
            listing.link(loop.where),
            loop.time.cycles,
            bar(loop.time, longest),
            *words.parts(loop.time),
            loop.cycles_without_conflicts,
            words.matrix_use(loop),
            code(loop.label) + " (hot)" * loop.hot,
        )
        for loop in sorted(kernel.loops, key=lambda loop: (not loop.hot, -loop.time.cycles))
    ]
    if rows:
        heads = "line", "cycles", "<", *words.CAUSES, "without conflicts", "MFMA use", "<loop"
        yield f"<h3>Loops, for one trip</h3>{table(heads, rows, _ROWS)}"


def _blocks(kernel: KernelReport, listing: ListingRows) -> Iterator[str]:
    blocks = sorted(kernel.blocks, key=lambda block: -block.time.cycles)[:_MOST_ROWS]
    rows = [
        (
            listing.link(block.where),
            block.time.cycles,
            bar(block.time, blocks[0].time.cycles),
            *words.parts(block.time),
            code(block.label),
        )
        for block in blocks
    ]
    if rows:
        heads = "line", "cycles", "<", *words.CAUSES, "<label"
        yield f"<h3>Longest blocks</h3>{table(heads, rows, _BLOCKS)}"


def _buffers(kernel: KernelReport, listing: ListingRows) -> Iterator[str]:
    if kernel.buffers:
        yield "<h3>LDS buffers</h3>"
        yield (
            '<p class="note">Load is the dwords that every wave and trip seen wants from a bank. '
            "Over twice the mean is marked. An even total does not rule out conflicts.</p>"
        )
    for buffer in kernel.buffers:
        notable = (buffer.ways or 0) > 1 or buffer.overloaded or len(kernel.buffers) <= _OPEN_MAPS
        yield f'<details class="card buffer"{" open" * bool(notable)}>'
        title, verdict = words.buffer_title(buffer), words.buffer_verdict(buffer)
        yield f"<summary><b>{title}</b>: {verdict}</summary>"
        yield f"<p>Lines {words.some(map(listing.link, buffer.accesses), _LINES_NAMED)}</p>"
        if buffer.load:
            yield load_chart(buffer)
        if buffer.advice:
            items = "".join(f"<li>{prose(advice.description)}</li>" for advice in buffer.advice)
            yield f'<ul class="advice">{items}</ul>'
        if words.lacks_cure(buffer):
            yield f"<p>{words.NO_CURE}</p>"
        yield "</details>"


def _accesses(kernel: KernelReport, listing: ListingRows, number: int) -> Iterator[str]:
    groups: dict[int | str, list[AccessReport]] = defaultdict(list)
    for access in kernel.accesses:
        groups[access.note if access.map is None else access.map].append(access)
    if groups:
        yield "<h3>LDS accesses, the worst first</h3>"
        yield (
            '<p class="note">A row is a lane, and a band is the lanes that are served together. '
            "Colour gives the different dwords that a band wants from one bank.</p>"
        )
        yield markup.legend((f"heat{n}" for n in range(len(markup.HEATS))), markup.HEATS)
    for rank, (key, accesses) in enumerate(groups.items()):
        first = accesses[0]
        anchor = f' id="{map_anchor(number, key)}"' if isinstance(key, int) else ""
        opened = " open" * (rank < _OPEN_MAPS and bool(first.extra_bank_cycles))
        colour = f' class="{markup.heat(first.ways)}"' if first.ways else ""
        names = words.some((code(one.text.partition(" ")[0]) for one in accesses), _OPEN_MAPS)
        lines = words.some((listing.link(one.where) for one in accesses), _BLOCKS)
        yield f'<details class="card access"{anchor}{opened}>'
        yield f"<summary><b{colour}>{words.verdict(first)}</b>: {names} at {lines}</summary>"
        if isinstance(key, int):
            yield heat_map(kernel.maps[key])
        rows = [
            (
                listing.link(one.where),
                one.extra_bank_cycles if one.ways else "-",
                one.data_cycles or "-",
                code(one.text),
                "<br>".join(map(code, one.addresses)),
            )
            for one in accesses
        ]
        heads = "line", "extra bank cycles", "data cycles", "<instruction", "<address"
        yield f"{table(heads, rows, _BLOCKS)}</details>"
