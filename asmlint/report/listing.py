"""The HTML report's listing: each source line, followed by the instructions that it expands to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from asmlint.report import words as words
from asmlint.report.data import (
    AccessReport,
    BlockReport,
    InstructionTime,
    LoopReport,
    Report,
    Where,
)
from asmlint.report.markup import CAUSE_CLASSES, escaped, heat
from asmlint.report.style import CHUNK_ROWS
from asmlint.rules.wording import counted


def map_anchor(kernel: int, number: int) -> str:
    """Name the place of one of a kernel's heat maps."""
    return f"k{kernel}-map{number}"


class ListingRows:
    """The rows of a file. Code that several kernels share shows the first one's figures."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._steps: dict[int, tuple[InstructionTime, BlockReport]] = {}
        self._loops: dict[int, LoopReport] = {}
        self._accesses: dict[int, tuple[int, AccessReport]] = {}
        for number, kernel in reversed(list(enumerate(report.kernels))):
            self._steps |= {s.where.index: (s, b) for b in kernel.blocks for s in b.steps}
            self._loops |= {loop.where.index: loop for loop in kernel.loops}
            self._accesses |= {one.where.index: (number, one) for one in kernel.accesses}
        self._by_line: dict[int, list[int]] = defaultdict(list)
        for index, (step, _) in sorted(self._steps.items()):
            self._by_line[step.where.top_line].append(index)

    def link(self, where: Where) -> str:
        """Return an instruction's line number, as a link to its row."""
        listed = where.index in self._steps and not self._is_plain(where.top_line)
        anchor = f"i{where.index}" if listed else f"L{where.top_line}"
        return f'<a href="#{anchor}">{escaped(words.line_name(where, self._report.path))}</a>'

    def _is_plain(self, line: int) -> bool:
        indices = self._by_line.get(line, ())
        return len(indices) == 1 and not self._steps[indices[0]][0].expanded

    def render(self) -> str:
        """Return the listing in chunks, which a browser lays out only when they come into view."""
        rows = list(self._rows())
        chunks = (rows[first : first + CHUNK_ROWS] for first in range(0, len(rows), CHUNK_ROWS))
        head = _row(' class="head"', "line", "at", "cycles", "", "")
        body = "".join(
            f'<div class="{"chunk" if len(c) == CHUNK_ROWS else "rest"}">{"".join(c)}</div>'
            for c in chunks
        )
        return f'<div class="listing">{head}{body}</div>'

    def _rows(self) -> Iterator[str]:
        source = self._report.source
        for line, text in enumerate(source if any(source[-1:]) else source[:-1], 1):
            indices = self._by_line.get(line, [])
            if self._is_plain(line):
                yield from self._instruction(indices[0], f"L{line}", str(line), escaped(text))
                continue
            total = sum(self._steps[index][0].time.cycles for index in indices)
            nest = " looped" * any(self._steps[index][1].depth for index in indices[:1])
            yield _row(
                f' id="L{line}" class="other{nest}"', line, "", total or "", "", escaped(text)
            )
            for index in indices:
                step = self._steps[index][0]
                origin = escaped(words.line_name(step.where, self._report.path))
                shown = f'<span class="expanded">{escaped(step.text)} <em>{origin}</em></span>'
                yield from self._instruction(index, f"i{index}", "", shown)

    def _instruction(self, index: int, anchor: str, number: str, text: str) -> Iterator[str]:
        step, block = self._steps[index]
        nest = " looped" * bool(block.depth)
        if block.where.index == index:
            title = f"block of {counted(block.time.cycles, 'cycle')}"
            if loop := self._loops.get(index):
                title += f"; {'hot ' * loop.hot}loop of about {loop.time.cycles} a trip"
            yield _row(f' class="block{nest}"', "", "", "", "", title)
        causes = zip(CAUSE_CLASSES, words.CAUSES, words.parts(step.time), strict=True)
        notes = [
            f'<b class="{name}">{cause} {cycles}</b>'
            for name, cause, cycles in list(causes)[1:]
            if cycles
        ]
        kernel, access = self._accesses.get(index, (0, None))
        if access and access.ways and access.map is not None:
            target = map_anchor(kernel, access.map)
            notes.append(f'<a class="{heat(access.ways)}" href="#{target}">{access.ways}-way</a>')
        attributes = f' id="{anchor}"' + f' class="{nest.strip()}"' * bool(nest)
        yield _row(attributes, number, step.at, step.time.cycles, " ".join(notes), text)


def _row(attributes: str, *cells: object) -> str:
    return f"<p{attributes}>{''.join(f'<span>{cell}</span>' for cell in cells)}</p>\n"
