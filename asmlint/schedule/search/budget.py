"""How long a search may go on."""

from __future__ import annotations

import time
from collections.abc import Callable

from asmlint.syntax.cancellation import checkpoint

DEFAULT_BUDGET = 500_000  # instructions run through the model, for each loop


class Budget:
    """An amount of work, which gives the same result anywhere; and a deadline, which does not."""

    def __init__(self, work: Callable[[], int], most: int, deadline: float | None) -> None:
        self._work, self._start, self._most = work, work(), most
        self._began, self._deadline = time.monotonic(), deadline
        self.timed_out = False

    @property
    def spent(self) -> int:
        """The work so far."""
        return self._work() - self._start

    def lasts(self, share: float = 1.0) -> bool:
        """Say whether less than a share of it is gone."""
        checkpoint()
        if self.spent >= share * self._most:
            return False
        if self._deadline is None:
            return True
        in_time = time.monotonic() - self._began < share * (self._deadline - self._began)
        self.timed_out |= not in_time
        return in_time
