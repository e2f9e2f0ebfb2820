"""The timeline's estimate, taken one instruction at a time."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy

from asmlint.analysis.timing.cycles import Cycles, summed
from asmlint.analysis.timing.simulator import NO_INDEX, WaveSimulator
from asmlint.program.ops import Op

# An instruction, with its index if it is in the code. Only a memory access needs that.
Step = tuple[int | None, Op]


class Clock:
    """One wave's time. Copies run on separately."""

    def __init__(self, simulator: WaveSimulator) -> None:
        self._simulator, self._state = simulator, simulator.start()

    def copy(self) -> Clock:
        """Return a clock at the same point."""
        other = copy(self)
        other._state = self._state.copy()
        return other

    def run(self, steps: Iterable[Step]) -> Cycles:
        """Let some instructions issue, and return their time."""
        issue, state = self._simulator.issue, self._state
        return summed(issue(op, state, NO_INDEX if at is None else at) for at, op in steps)
