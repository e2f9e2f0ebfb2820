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
    from asmlint.analysis.lanes.behaviour import LdsBehaviour
    from asmlint.analysis.lds.races import MissingBarrier, MissingWait


class Context:
    """What rules get to see."""

    def __init__(
        self, program: Program, target: Target, enabled: frozenset[str], pedantic: bool
    ) -> None:
        self.program, self.code, self.target = program, program.code, target
        self.enabled, self.pedantic = enabled, pedantic
        self._counters: dict[Kernel, Feasible] = {}
        self._races: dict[Kernel, list[MissingBarrier | MissingWait]] = {}
        self._lds: dict[Kernel, LdsBehaviour] = {}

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

    def races(self, kernel: Kernel) -> list[MissingBarrier | MissingWait]:
        """Return a kernel's races, unless something other than barriers may order its waves."""
        from asmlint.analysis.lds.polling import polling_read
        from asmlint.analysis.lds.races import find_races

        if kernel not in self._races:
            behaviour = self.lds(kernel)
            races = [] if behaviour.unfollowed else find_races(kernel, behaviour.epochs)
            self._races[kernel] = list(races) if races and polling_read(kernel) is None else []
        return self._races[kernel]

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
        from asmlint.analysis.lanes.explorer import explore

        if kernel not in self._lds:
            self._lds[kernel] = explore(kernel)
        return self._lds[kernel]

    def lds_coverage(self) -> tuple[int, int]:
        """Count the LDS accesses that were checked, and all that a rule asked about."""
        every: set[int] = set()
        missed: set[int] = set()
        for kernel, behaviour in self._lds.items():
            hidden = set(hidden_lds_accesses(kernel))
            found = {*behaviour.instructions, *behaviour.flat, *hidden}
            every |= found
            missed |= found - behaviour.checked | hidden
        return len(every - missed), len(every)

    def mnemonic(self, index: int) -> str:
        """Name an instruction in a message."""
        return self.code.ops[index].statement.mnemonic
