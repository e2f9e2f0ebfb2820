"""The part of a report that is about global accesses."""

from __future__ import annotations

from asmlint.analysis.timing.memory_costs import KNOWN
from asmlint.analysis.timing.timeline import Timeline
from asmlint.program.kernels import Kernel
from asmlint.report.data import GlobalAccess
from asmlint.report.times import PLACES, text_of, where


def global_accesses(
    kernel: Kernel, timeline: Timeline, places: dict[int, str]
) -> list[GlobalAccess]:
    """Describe each vector memory instruction: the hot loop's first, and of those the worst."""
    code = kernel.code
    found = (
        GlobalAccess(
            where(code, index),
            text_of(code, index),
            places[index],
            cost.bytes,
            cost.lines,
            cost.fewest_lines,
            cost.cycles,
            "" if cost.basis == KNOWN else cost.basis,
        )
        for index, cost in sorted(timeline.memory.items())
    )
    return sorted(
        found, key=lambda one: (PLACES.index(one.place), one.fewest_cache_lines - one.cache_lines)
    )
