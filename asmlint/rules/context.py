"""The facts of one file, each worked out when a rule first asks for it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from asmlint.analysis.hazards.padding import Shortfall, find_shortfalls
from asmlint.analysis.hazards.recognizer import Violation
from asmlint.analysis.hazards.search import find_violations
from asmlint.analysis.hazards.tracks import HazardRules, rules_for
from asmlint.analysis.waitcnt.feasibility import Feasible, feasible_counters
from asmlint.analysis.waitcnt.in_flight import KernelScoreboard
from asmlint.isa.subtargets import Subtarget, Target
from asmlint.program.kernels import Kernel, Program
from asmlint.program.places import Step
from asmlint.program.walls import hidden_lds_accesses

if TYPE_CHECKING:
    from asmlint.analysis.lds.behaviour import LdsBehaviour
    from asmlint.analysis.lds.fixed_points import FixedPoints
    from asmlint.analysis.lds.races.verdicts import Verdict


class Context:
    """What rules get to see."""

    def __init__(
        self, program: Program, target: Target, enabled: frozenset[str], pedantic: bool
    ) -> None:
        self.program, self.code, self.target = program, program.code, target
        self.enabled, self.pedantic = enabled, pedantic
        self.cures = False  # whether to look for the cures of bank conflicts
        self._counters: dict[Kernel, Feasible] = {}
        self._verdicts: dict[Kernel, Verdict] = {}
        self._lds: dict[Kernel, FixedPoints] = {}

    def _rules_on(self, subtarget: Subtarget) -> HazardRules:
        parts = (code.partition("/") for code in self.enabled)
        codes = frozenset(name for family, _, name in parts if family == "hazard")
        return rules_for(subtarget, self.pedantic, codes)

    @cached_property
    def violations(self) -> list[dict[Step, list[Violation]]]:
        """For each kernel, the rows that its instructions break."""
        kernels = self.program.kernels
        return [find_violations(one, self._rules_on(one.code.subtarget)) for one in kernels]

    @cached_property
    def shortfalls(self) -> list[Shortfall]:
        """The instructions that lack wait states, with the nops that would cure each."""
        return find_shortfalls(self.program, self._rules_on(self.code.subtarget), self.violations)

    def verdict(self, kernel: Kernel) -> Verdict:
        """Return what is shown, and what is unknown, of the order between a kernel's waves."""
        if kernel not in self._verdicts:
            from asmlint.analysis.lds.races.verdicts import Judge

            self._verdicts[kernel] = Judge(self._fixed_points(kernel)).run()
        return self._verdicts[kernel]

    def may_meet_own_dma(self, kernel: Kernel) -> bool:
        """Say False if it takes no verdict to prove that no wave uses bytes of its DMA too soon."""
        if not kernel.ops_where("lds_dma"):
            return False
        lds = self.lds(kernel)
        return not lds.complete or any(interval.overlaps for interval in lds.intervals)

    def counters(self, kernel: Kernel) -> KernelScoreboard:
        """Return what is in flight throughout a kernel."""
        return self.feasible(kernel).counters

    def feasible(self, kernel: Kernel) -> Feasible:
        """Return the counters, with what is known of the paths that they rest on."""
        if kernel not in self._counters:
            self._counters[kernel] = feasible_counters(kernel)
        return self._counters[kernel]

    def lds(self, kernel: Kernel) -> LdsBehaviour:
        """Return a kernel's LDS accesses."""
        return self._fixed_points(kernel).behaviour

    def _fixed_points(self, kernel: Kernel) -> FixedPoints:
        from asmlint.analysis.lds.fixed_points import FixedPoints

        if kernel not in self._lds:
            self._lds[kernel] = FixedPoints(kernel)
        return self._lds[kernel]

    def lds_coverage(self) -> tuple[int, int]:
        """Count the LDS accesses that are proved safe or reported, and all that were asked for."""
        every: set[int] = set()
        missed: set[int] = set()
        for kernel, points in self._lds.items():
            hidden, behaviour = set(hidden_lds_accesses(kernel)), points.behaviour
            found = {*behaviour.instructions, *behaviour.flat, *hidden}
            verdict = self._verdicts.get(kernel)
            every |= found
            if not self.program.is_dead(kernel):
                missed |= found - (verdict.checked if verdict else behaviour.placed) | hidden
        return len(every - missed), len(every)

    def close(self) -> None:
        """Break the cycles among the facts, which are then freed faster than by the collector."""
        for points in self._lds.values():
            for interval in (*points.latest.intervals, *points.behaviour.intervals):
                interval.previous.clear()
        for kernel in self.program.kernels:
            kernel.facts.clear()
        vars(self).clear()

    def mnemonic(self, index: int) -> str:
        """Name an instruction in a message."""
        return self.code.ops[index].statement.mnemonic

    def naming(self, index: int) -> str:
        """Name an instruction with its line."""
        return f"{self.mnemonic(index)} on line {self.code.origins[index].line}"
