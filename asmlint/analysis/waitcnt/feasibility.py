"""Settle the missing waits that lie on a path over a branch: can that path run?

The scoreboard joins all paths, so it suspects every use that some path reaches too early. Here the
suspect loads are followed again, each with the condition under which it is in flight. A suspect is
excused only if that condition is proved false at its use.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from asmlint.analysis.waitcnt.in_flight import KernelScoreboard, Pair
from asmlint.program.kernels import Kernel

if TYPE_CHECKING:
    from asmlint.analysis.values.witness import Given, Witness


@dataclass
class Feasible:
    """A kernel's counters, without what is proved not to be in flight."""

    counters: KernelScoreboard
    shown: dict[Pair, Witness] = field(default_factory=dict)
    unknown: dict[Pair, list[Given]] = field(default_factory=dict)  # with what each depends on


def _suspects(counters: KernelScoreboard) -> set[Pair]:
    """Return each use with the loads that reach it only over a branch."""
    uses = counters.early_uses()
    return {(use.index, one.at) for use in uses for one in use.awaited if not one.fresh}


def feasible_counters(kernel: Kernel) -> Feasible:
    """Return a kernel's counters, with what is known of the paths that they rest on."""
    counters = KernelScoreboard(kernel)
    if not (suspects := _suspects(counters)):
        return Feasible(counters)
    from asmlint.analysis.waitcnt.paths import PathJudge

    judge = PathJudge(kernel, counters)
    # Excusing a use takes away the wait that it was given, which can expose others.
    while judge.settle(counters, suspects):
        counters = KernelScoreboard(kernel, excused=judge)
        suspects = _suspects(counters)
    unknown = {pair: judge.unknowns(pair) for pair in suspects - judge.shown.keys()}
    return Feasible(counters, judge.shown, unknown)
