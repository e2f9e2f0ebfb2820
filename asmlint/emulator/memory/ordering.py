"""When accesses happened, and which of them a flag or an atomic may have put in order."""

from __future__ import annotations

import numpy as np

from asmlint.emulator.values.value import Array


class Timeline:
    """Numbers the memory instructions of a launch as they run, from 1."""

    def __init__(self) -> None:
        self.indices = [0]  # of the instruction at each time
        self.changes = 0  # grows whenever memory may have changed

    def tick(self, index: int) -> int:
        """Return the time of an instruction that runs now."""
        self.indices.append(index)
        return len(self.indices) - 1


class Handovers:
    """The latest release and acquire of each workgroup or wave.

    A release is an atomic or a coherent store, and an acquire is an atomic that returns or a
    coherent load. Their addresses are not compared, so this errs towards no race.
    """

    def __init__(self, count: int) -> None:
        self.released, self.acquired = np.zeros((2, count), np.int64)

    def orders(self, earlier: Array, times: Array, later: Array) -> Array:
        """Say where one has released since its access, and the other has acquired since."""
        ordered: Array = (self.released[earlier] >= times) & (self.acquired[later] > times)
        return ordered
