"""The timeline's estimate, taken one instruction at a time."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from dataclasses import replace

from asmlint.analysis.timing import timeline
from asmlint.analysis.timing.lds_costs import waves_of
from asmlint.analysis.timing.lds_queues import LdsQueues
from asmlint.isa.timing import TIMINGS
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op

# An instruction, with its index if it is in the code. Only an LDS access needs that.
Step = tuple[int | None, Op]


class Clock:
    """One wave's time. Copies run on separately."""

    def __init__(self, kernel: Kernel, estimate: timeline.Timeline) -> None:
        timing, code = TIMINGS[kernel.code.subtarget.name], copy(kernel.code)
        self._ops = code.ops = [*code.ops, code.ops[0]]  # the last is lent to new instructions
        self._wave = timeline.WaveSimulator(replace(kernel, code=code), timing, estimate.lds)
        self._state = timeline.WaveState(LdsQueues(timing, waves_of(kernel)))
        self._accesses = estimate.lds

    def copy(self) -> Clock:
        """Return a clock at the same point."""
        other = copy(self)
        other._state = self._state.copy()
        return other

    def run(self, steps: Iterable[Step]) -> timeline.Cycles:
        """Let some instructions issue, and return their time."""
        times = []
        for index, op in steps:
            if index is None or index not in self._accesses:
                index, self._ops[-1] = len(self._ops) - 1, op
            times.append(self._wave.step(index, self._state))
        return timeline.summed(times)
