"""The part of a report that comes from the timeline."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.timing.cycles import Cycles, summed
from asmlint.analysis.timing.simulator import Scenario
from asmlint.analysis.timing.timeline import Loop, Timeline, estimate
from asmlint.isa.timing import TIMINGS, Unit
from asmlint.program.code import Code
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.report.data import BlockReport, CostlyLine, InstructionTime, LoopReport, Time, Where
from asmlint.report.names import Names

PLACES = ("hot loop", "loop", "")


def where(code: Code, index: int) -> Where:
    """Locate an instruction."""
    origin = code.origins[index]
    return Where(origin.source.path, origin.line, origin.outermost.line, index)


def text_of(code: Code, index: int) -> str:
    """Return an instruction with its macro arguments filled in."""
    return " ".join(code.ops[index].statement.text.split())


def time_of(spent: Cycles) -> Time:
    """Return some cycles with their total."""
    return Time(spent.total, *spent)


def unit_name(unit: Unit) -> str:
    """Name a unit."""
    return unit.name if unit in (Unit.VALU, Unit.LDS) else unit.name.lower()


def indices_of(loop: Loop) -> list[int]:
    """Return the instructions of a trip, in the order in which they run."""
    return [index for block in loop.path for index in range(block.start, block.stop)]


def distinct_loops(timeline: Timeline) -> list[Loop]:
    """Return each loop once. Of a function's, that is the one of its hot or its slowest call."""
    ranked = sorted(timeline.loops, key=lambda loop: (loop is timeline.hot_loop, loop.cycles))
    return [loop for _, loop in sorted({loop.head.start: loop for loop in ranked}.items())]


def _place(block: Block, timeline: Timeline) -> str:
    hot = timeline.hot_loop
    return PLACES[0 if hot and hot.head in block.loops else 1 if block.loops else 2]


def places_of(kernel: Kernel, timeline: Timeline) -> dict[int, str]:
    """Return the first of `PLACES` that each instruction is in."""
    ranked = sorted(kernel.blocks, key=lambda block: -PLACES.index(_place(block, timeline)))
    places = ((block, _place(block, timeline)) for block in ranked)
    return {index: place for block, place in places for index in range(block.start, block.stop)}


@dataclass
class Times:
    """A kernel's estimate, and what it was made from."""

    kernel: Kernel
    lds: LdsBehaviour
    scenario: Scenario
    timeline: Timeline
    names: Names
    gaps: dict[int, str]  # what the time of an instruction leaves out or assumes

    @cached_property
    def without_conflicts(self) -> Timeline:
        """The estimate if every LDS access were aligned and had no bank conflict."""
        costs = self.timeline.lds.values()
        slowed = any(one.is_misaligned or (one.worst and one.worst[1].ways > 1) for one in costs)
        return estimate(self.kernel, None, self.scenario) if slowed else self.timeline

    def unmodelled(self, indices: Iterable[int]) -> dict[str, int]:
        """Count some instructions by their gaps."""
        return dict(Counter(filter(None, map(self.gaps.get, indices))).most_common())

    def loops(self) -> list[LoopReport]:
        """Describe each loop, and what it would take if no access had a bank conflict."""
        timeline, loops = self.timeline, distinct_loops(self.timeline)
        ideal = {one.head: one.cycles for one in self.without_conflicts.loops} if loops else {}
        return [
            LoopReport(
                where(self.kernel.code, loop.head.start),
                self.names.label(loop.head.start),
                len(loop.head.loops),
                loop is timeline.hot_loop,
                time_of(loop.spent),
                min(ideal[loop.head], loop.cycles),
                loop.matrix_busy,
                round(loop.matrix_use, 3),
                loop.waves,
                dict(loop.issue_by_class),
                {unit_name(unit): cycles for unit, cycles in sorted(loop.busy.items()) if cycles},
                self.global_bytes(loop),
                self.unmodelled(indices_of(loop)),
                self.names.function(loop.head),
            )
            for loop in loops
        ]

    def global_bytes(self, loop: Loop) -> int:
        """Return what one wave moves to and from memory in a trip."""
        memory = self.timeline.memory
        return sum(memory[index].bytes for index in indices_of(loop) if index in memory)

    @cached_property
    def _shown_blocks(self) -> list[Block]:
        """The blocks in text order. Of a subroutine's, those of its hot, deepest, slowest call."""
        timeline = self.timeline

        def rank(block: Block) -> tuple[bool, int, int]:
            is_hot = _place(block, timeline) == PLACES[0]
            return is_hot, len(block.loops), timeline.blocks[block].cycles

        by_start = {block.start: block for block in sorted(timeline.blocks, key=rank)}
        return [block for _, block in sorted(by_start.items())]

    def blocks(self) -> list[BlockReport]:
        """Describe each block and its instructions."""
        return [self._block(block) for block in self._shown_blocks]

    def _block(self, block: Block) -> BlockReport:
        code, time = self.kernel.code, self.timeline.blocks[block]
        indices = range(block.start, block.stop)
        begins = accumulate((step.total for step in time.steps), initial=0)
        steps = [
            InstructionTime(
                where(code, index),
                text_of(code, index),
                code.origins[index].parent is not None,
                begin + spent.stall,
                time_of(spent),
                work.name,
                self.gaps.get(index, ""),
            )
            for index, spent, work, begin in zip(
                indices, time.steps, time.work, begins, strict=False
            )
        ]
        return BlockReport(
            steps[0].where,
            self.names.label(block.start),
            len(block.loops),
            time_of(time.spent),
            time.matrix_busy,
            steps,
            self.unmodelled(indices),
            self.names.function(block),
        )

    def costliest_lines(self) -> list[CostlyLine]:
        """Rank lines by their cycles. Trip counts are not known, so loops simply come first."""
        code, timeline = self.kernel.code, self.timeline
        groups: dict[tuple[str, object], list[tuple[int, Cycles]]] = defaultdict(list)
        for block in self._shown_blocks:
            place = _place(block, timeline)
            for index, spent in enumerate(timeline.blocks[block].steps, block.start):
                groups[place, (block.loops[-1:], code.origins[index][:2])].append((index, spent))
        lines = []
        for (place, _), group in groups.items():
            index, worst = max(group, key=lambda pair: pair[1].total)
            if worst.total > TIMINGS[code.subtarget.name].issue_cycles or worst.nops:
                time = time_of(summed(spent for _, spent in group))
                gaps = self.unmodelled(index for index, _ in group)
                text = text_of(code, index)
                lines.append(CostlyLine(where(code, index), text, len(group), place, time, gaps))
        return sorted(lines, key=lambda line: (PLACES.index(line.place), -line.time.cycles))
