"""The HTML report's listing: each source line, followed by the instructions that it expands to."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from asmlint.report import words
from asmlint.report.data import (
    AccessReport,
    BlockReport,
    InstructionTime,
    Live,
    LoopReport,
    Report,
    Where,
)


class Link(NamedTuple):
    """A link to a row."""

    anchor: str
    text: str


class LiveCells(NamedTuple):
    """The live registers of a row, and whether that is the most that its kernel has."""

    vector: int
    scalar: int
    is_vector_peak: bool
    is_scalar_peak: bool


class SourceRow(NamedTuple):
    """A line that is not one plain instruction, with the cycles of all that it expands to."""

    line: int
    text: str
    cycles: int
    looped: bool
    unmodelled: bool  # some of that is
    live: LiveCells | None
    kind: str = "source"


class BlockRow(NamedTuple):
    """The heading of a block, which may be the head of a loop."""

    block: BlockReport
    loop: LoopReport | None
    kind: str = "block"


class InstructionRow(NamedTuple):
    """An instruction. `written` is its source line, unless it stands under a `SourceRow`."""

    step: InstructionTime
    written: str | None
    looped: bool
    live: LiveCells
    kernel: int
    access: AccessReport | None
    kind: str = "instruction"


class ListingRows:
    """The rows of a file. Code that several kernels share shows the first one's figures."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._steps: dict[int, tuple[InstructionTime, BlockReport]] = {}
        self._loops: dict[int, LoopReport] = {}
        self._accesses: dict[int, tuple[int, AccessReport]] = {}
        self._live: dict[int, LiveCells] = {}
        self._live_by_line: dict[int, LiveCells] = {}
        for number, kernel in reversed(list(enumerate(report.kernels))):
            peaks = kernel.live_registers.vector_peak, kernel.live_registers.scalar_peak
            for live in kernel.live_registers.instructions:
                self._add_live(live, *(peak.registers for peak in peaks))
            self._steps |= {s.where.index: (s, b) for b in kernel.blocks for s in b.steps}
            self._loops |= {loop.where.index: loop for loop in kernel.loops}
            self._accesses |= {one.where.index: (number, one) for one in kernel.accesses}
        self._by_line: dict[int, list[int]] = defaultdict(list)
        for index, (step, _) in sorted(self._steps.items()):
            self._by_line[step.where.top_line].append(index)

    def _add_live(self, live: Live, vector_peak: int, scalar_peak: int) -> None:
        is_peak = 0 < live.vector == vector_peak, 0 < live.sgprs == scalar_peak
        cells = self._live[live.index] = LiveCells(live.vector, live.sgprs, *is_peak)
        self._live_by_line[live.top_line] = max(cells, self._live_by_line.get(live.top_line, cells))

    def link(self, where: Where) -> Link:
        """Return an instruction's line number, as a link to its row."""
        listed = where.index in self._steps and not self._is_plain(where.top_line)
        anchor = f"i{where.index}" if listed else f"L{where.top_line}"
        return Link(anchor, words.line_name(where, self._report.path))

    def links(self, places: Iterable[Where]) -> list[Link]:
        """Return a link for each of some instructions."""
        return [self.link(where) for where in places]

    def rows(self) -> Iterator[SourceRow | BlockRow | InstructionRow]:
        """Yield the rows, from the top of the file."""
        source, in_loop = self._report.source, False
        coded = sorted(self._by_line)
        for line, text in enumerate(source if any(source[-1:]) else source[:-1], 1):
            indices, plain = self._by_line.get(line, []), self._is_plain(line)
            if not plain:
                cycles = sum(self._steps[index][0].time.cycles for index in indices)
                following = coded[min(bisect_left(coded, line), len(coded) - 1)] if coded else 0
                looped = self._is_looped(following) and (in_loop or bool(indices))
                gaps = any(self._steps[index][0].unmodelled for index in indices)
                yield SourceRow(line, text, cycles, looped, gaps, self._live_by_line.get(line))
            for index in indices:
                step, block = self._steps[index]
                if block.where.index == index:
                    yield BlockRow(block, self._loops.get(index))
                access = self._accesses.get(index, (0, None))
                in_loop = bool(block.depth)
                written, live = text if plain else None, self._live[index]
                yield InstructionRow(step, written, in_loop, live, *access)

    def _is_looped(self, line: int) -> bool:
        return any(self._steps[index][1].depth for index in self._by_line.get(line, [])[:1])

    def _is_plain(self, line: int) -> bool:
        indices = self._by_line.get(line, ())
        return len(indices) == 1 and not self._steps[indices[0]][0].expanded
