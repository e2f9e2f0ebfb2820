"""How the scheduler declines."""


class ScheduleError(Exception):
    """A text cannot be rescheduled safely. `lines` are those that the message names."""

    def __init__(self, message: str, *lines: int) -> None:
        super().__init__(message)
        self.lines = lines
