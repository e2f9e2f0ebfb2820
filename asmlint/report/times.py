"""The part of a report that comes from the timeline."""

from __future__ import annotations

from collections import defaultdict
from itertools import accumulate

from asmlint.analysis.timing.cycles import Cycles, summed
from asmlint.analysis.timing.timeline import Timeline, estimate
from asmlint.program.code import Code
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.report.data import BlockReport, CostlyLine, InstructionTime, LoopReport, Time, Where

_PLACES = ("hot loop", "loop", "")


def where(code: Code, index: int) -> Where:
    """Locate an instruction."""
    origin = code.origins[index]
    return Where(origin.source.path, origin.line, origin.chain()[-1].line, index)


def text_of(code: Code, index: int) -> str:
    """Return an instruction with its macro arguments filled in."""
    return " ".join(code.ops[index].statement.text.split())


def label_names(code: Code) -> dict[int, str]:
    """Return the last label before each instruction that has one."""
    return {index: name for name, index in code.labels.items()}


def _time(spent: Cycles) -> Time:
    return Time(spent.total, *spent)


def loop_reports(kernel: Kernel, timeline: Timeline, labels: dict[int, str]) -> list[LoopReport]:
    """Describe each loop, and what it would take if no access had a bank conflict."""
    conflicts = any(cost.worst and cost.worst[1].ways > 1 for cost in timeline.lds.values())
    ideal = estimate(kernel, None) if conflicts and timeline.loops else timeline
    hot = timeline.hot_loop
    return [
        LoopReport(
            where(kernel.code, loop.head.start),
            labels.get(loop.head.start, ""),
            len(loop.head.loops),
            loop is hot,
            _time(loop.spent),
            min(best.cycles, loop.cycles),
            loop.matrix_busy,
            round(loop.matrix_use, 3),
        )
        for loop, best in zip(timeline.loops, ideal.loops, strict=True)
    ]


def _shown_blocks(timeline: Timeline) -> list[Block]:
    """Return blocks in text order. Of a subroutine's, those of its deepest and slowest call."""
    ranked = sorted(timeline.blocks, key=lambda b: (len(b.loops), timeline.blocks[b].cycles))
    return [block for _, block in sorted({block.start: block for block in ranked}.items())]


def block_reports(code: Code, timeline: Timeline, labels: dict[int, str]) -> list[BlockReport]:
    """Describe each block and its instructions."""
    reports = []
    for block in _shown_blocks(timeline):
        time = timeline.blocks[block]
        begins = accumulate((step.total for step in time.steps), initial=0)
        steps = [
            InstructionTime(
                where(code, index),
                text_of(code, index),
                code.origins[index].parent is not None,
                begin + spent.stall,
                _time(spent),
            )
            for index, (spent, begin) in enumerate(
                zip(time.steps, begins, strict=False), block.start
            )
        ]
        label, depth = labels.get(block.start, ""), len(block.loops)
        reports.append(
            BlockReport(steps[0].where, label, depth, _time(time.spent), time.matrix_busy, steps)
        )
    return reports


def costliest_lines(code: Code, timeline: Timeline, slot: int) -> list[CostlyLine]:
    """Rank lines by their cycles. Trip counts are not known, so loops simply come first."""
    hot = timeline.hot_loop
    groups: dict[tuple[str, object], list[tuple[int, Cycles]]] = defaultdict(list)
    for block in _shown_blocks(timeline):
        place = _PLACES[0 if hot and hot.head in block.loops else 1 if block.loops else 2]
        for index, spent in enumerate(timeline.blocks[block].steps, block.start):
            groups[place, (block.loops[-1:], code.origins[index][:2])].append((index, spent))
    lines = []
    for (place, _), group in groups.items():
        index, worst = max(group, key=lambda pair: pair[1].total)
        if worst.total > slot or worst.nops:
            time = _time(summed(spent for _, spent in group))
            lines.append(
                CostlyLine(where(code, index), text_of(code, index), len(group), place, time)
            )
    return sorted(lines, key=lambda line: (_PLACES.index(line.place), -line.time.cycles))
