"""The facts of one file, each worked out when a rule first asks for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from asmlint.analysis.waitcnt.feasibility import Feasible, feasible_counters
from asmlint.analysis.waitcnt.in_flight import KernelScoreboard
from asmlint.isa.subtargets import Target
from asmlint.program.kernels import Kernel, Program
from asmlint.program.walls import hidden_lds_accesses

if TYPE_CHECKING:
    from asmlint.analysis.lanes.behaviour import LdsBehaviour


class Context:
    """What rules get to see."""

    def __init__(
        self, program: Program, target: Target, enabled: frozenset[str], pedantic: bool
    ) -> None:
        self.program, self.code, self.target = program, program.code, target
        self.enabled, self.pedantic = enabled, pedantic
        self._counters: dict[Kernel, Feasible] = {}
        self._lds: dict[Kernel, LdsBehaviour] = {}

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
