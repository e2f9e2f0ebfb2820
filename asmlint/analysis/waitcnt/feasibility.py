"""Drop the missing waits that lie only on paths which cannot run.

The counters are followed again along the paths that the lane analysis finds, with every edge
tried anew for each set of suspect loads in flight. A suspect is excused only if that search ends
within its budget, runs the use, and never finds the load in flight there.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from asmlint.analysis.lds.polling import polling_read
from asmlint.analysis.waitcnt.in_flight import KernelScoreboard
from asmlint.analysis.waitcnt.registers import InFlight
from asmlint.isa.counters import WaitEvent
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel

_ROUNDS = 3  # excusing a use takes its wait away, which can expose another

_Pair = tuple[int, int]  # a use and a load


class Feasible(NamedTuple):
    """A kernel's counters, and the suspects whose paths were neither found nor ruled out."""

    counters: KernelScoreboard
    unconfirmed: set[_Pair]


def feasible_counters(kernel: Kernel) -> Feasible:
    """Return a kernel's counters, without what is pending only on impossible paths."""
    counters = KernelScoreboard(kernel)
    excused: set[_Pair] = set()
    judged: set[_Pair] = set()
    unconfirmed: set[_Pair] = set()
    for _ in range(_ROUNDS if kernel.launched else 0):
        uses = counters.early_uses()
        suspects = {(u.index, one.at) for u in uses for one in u.awaited if not one.fresh} - judged
        judged |= suspects
        if not suspects:
            break
        impossible, undecided = _judge(kernel, counters, suspects)
        unconfirmed |= undecided
        if not impossible:
            break
        excused |= impossible
        counters = KernelScoreboard(kernel, excused=excused)
    return Feasible(counters, unconfirmed)


def _judge(
    kernel: Kernel, counters: KernelScoreboard, suspects: set[_Pair]
) -> tuple[set[_Pair], set[_Pair]]:
    """Return the suspects that cannot happen, and those that are left open."""
    from asmlint.analysis.lanes.explorer import search

    if polling_read(kernel) is not None:
        return set(), suspects  # flags steer the waves, and the search would take any value
    probe = _Probe(kernel, counters, suspects)
    if not search(kernel, probe):
        return set(), suspects - probe.confirmed
    ran = {index for block in probe.ran for index in range(block.start, block.stop)}
    return {(use, load) for use, load in suspects - probe.confirmed if use in ran}, set()


class _Probe:
    """A wave's mark is the suspect loads that it has in flight, each with its event and age."""

    def __init__(self, kernel: Kernel, counters: KernelScoreboard, suspects: set[_Pair]) -> None:
        self._counters, self._loads = counters, {load for _, load in suspects}
        self._after: dict[tuple[Block, Hashable], frozenset[tuple[int, WaitEvent, int]]] = {}
        uses = {use for use, _ in suspects}
        self.goals = {b for b in kernel.blocks if not uses.isdisjoint(range(b.start, b.stop))}
        self.confirmed: set[_Pair] = set()
        self.ran: set[Block] = set()

    def after(
        self, block: Block, mark: frozenset[tuple[int, WaitEvent, int]]
    ) -> frozenset[tuple[int, WaitEvent, int]]:
        if (block, mark) not in self._after:
            events: dict[WaitEvent, dict[int, int]] = {}
            for load, event, age in mark:
                events.setdefault(event, {})[load] = age
            state, uses = self._counters.through(block, InFlight(events, frozenset()))
            self.confirmed.update((use.index, one.at) for use in uses for one in use.awaited)
            self.ran.add(block)
            self._after[block, mark] = frozenset(
                (load, event, age)
                for event, ages in state.events.items()
                for load, age in ages.items()
                if load in self._loads
            )
        return self._after[block, mark]
