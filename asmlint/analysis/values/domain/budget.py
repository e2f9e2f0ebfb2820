"""A limit on work. Running out of it never proves anything: the answer is then *unknown*."""

from asmlint.syntax.cancellation import checkpoint

_BETWEEN_CHECKPOINTS = 256


class ExhaustedError(Exception):
    """The work that was allowed has been done."""


class Budget:
    """Work is counted, not timed, so that findings are the same on every machine.

    One unit is about one instruction interpreted, or one node of a decision diagram made.
    """

    def __init__(self, units: int = 0) -> None:
        self.left = units
        self._until_checkpoint = 0

    def spend(self, units: int = 1) -> None:
        """Count some work. This is also where a check that is no longer wanted stops."""
        self.left -= units
        self._until_checkpoint -= units
        if self._until_checkpoint < 0:
            self._until_checkpoint = _BETWEEN_CHECKPOINTS
            checkpoint()
        if self.left < 0:
            raise ExhaustedError
