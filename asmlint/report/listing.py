"""The HTML report's listing: each source line, followed by the instructions that it expands to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from asmlint.report import words
from asmlint.report.data import (
    AccessReport,
    BlockReport,
    InstructionTime,
    LoopReport,
    Report,
    Where,
)


class Link(NamedTuple):
    """A link to a row."""

    anchor: str
    text: str


class SourceRow(NamedTuple):
    """A line that is not one plain instruction, with the cycles of all that it expands to."""

    line: int
    text: str
    cycles: int
    looped: bool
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
        for number, kernel in reversed(list(enumerate(report.kernels))):
            self._steps |= {s.where.index: (s, b) for b in kernel.blocks for s in b.steps}
            self._loops |= {loop.where.index: loop for loop in kernel.loops}
            self._accesses |= {one.where.index: (number, one) for one in kernel.accesses}
        self._by_line: dict[int, list[int]] = defaultdict(list)
        for index, (step, _) in sorted(self._steps.items()):
            self._by_line[step.where.top_line].append(index)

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
        source = self._report.source
        for line, text in enumerate(source if any(source[-1:]) else source[:-1], 1):
            indices, plain = self._by_line.get(line, []), self._is_plain(line)
            if not plain:
                cycles = sum(self._steps[index][0].time.cycles for index in indices)
                looped = bool(indices and self._steps[indices[0]][1].depth)
                yield SourceRow(line, text, cycles, looped)
            for index in indices:
                step, block = self._steps[index]
                if block.where.index == index:
                    yield BlockRow(block, self._loops.get(index))
                access = self._accesses.get(index, (0, None))
                yield InstructionRow(step, text if plain else None, bool(block.depth), *access)

    def _is_plain(self, line: int) -> bool:
        indices = self._by_line.get(line, ())
        return len(indices) == 1 and not self._steps[indices[0]][0].expanded
