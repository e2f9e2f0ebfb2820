"""The queues between a wave and the LDS, as rocRoller models them."""

from __future__ import annotations

from bisect import bisect_right
from copy import copy
from typing import NamedTuple

from asmlint.isa.timing import Timing

Times = tuple[int, ...]  # when each entry leaves a queue, the earliest first


class LdsRequest(NamedTuple):
    """What the queues need to know of an instruction."""

    data_cycles: int
    sent_dwords: int = 0  # of each lane, beside the address


class IssueDelay(NamedTuple):
    """The cycles that an instruction takes beyond an ordinary one."""

    stall: int = 0
    extra: int = 0


def after(times: Times, clock: int) -> Times:
    """Return the entries that are still there at a time."""
    return times[bisect_right(times, clock) :]


def until_at_most(count: int, times: Times, clock: int) -> int:
    """Return the cycles until a queue has no more than so many entries."""
    return max(times[-count - 1] - clock, 0) if len(times) > count else 0


class LdsQueues:
    """A clock, and the command, data and wait queues of one feeder."""

    def __init__(self, timing: Timing, waves: int) -> None:
        self._quad, self._figures = timing.issue_cycles, timing.lds
        # With more waves than feeders, several SIMDs fill the same queues.
        self.multiplier = timing.lds.simds_per_feeder if waves > timing.lds.feeders else 1
        self.clock = 0
        self.commands: Times = ()
        self.data: Times = ()
        self.waits: Times = ()

    def copy(self) -> LdsQueues:
        """Return queues that go on separately from here."""
        return copy(self)

    def command_stall(self) -> int:
        """Return the cycles until the command queue has room for an instruction."""
        room = self._figures.command_slots - self.multiplier
        return until_at_most(room, self.commands, self.clock)

    def predict(self, request: LdsRequest) -> IssueDelay:
        """Return what an LDS instruction would take now."""
        slots = (1 + request.sent_dwords) * self.multiplier
        room = max(self._figures.data_slots - slots, 0)
        stall = max(self.command_stall(), until_at_most(room, self.data, self.clock))
        return IssueDelay(stall, slots * self._figures.dword_cycles - self._quad)

    def go_to(self, clock: int) -> None:
        """Set the clock, and drop what has ended by then."""
        self.clock = clock
        if self.waits:  # which outlast the other two
            self.commands = after(self.commands, clock)
            self.data = after(self.data, clock)
            self.waits = after(self.waits, clock)

    def enqueue(self, request: LdsRequest, has_data_slots: bool = True) -> int:
        """Add an instruction that has just issued, and return when its counter drops."""
        clock, cycles = self.clock, request.data_cycles
        for _ in range(self.multiplier):
            served = self._last(self.commands) + cycles
            self.commands += (served,)
            back = max(clock + self._figures.round_trip, self._last(self.waits))
            self.waits += (back + cycles,)
            if has_data_slots:
                free = self._last(self.data)
                sent = (free, *[free + cycles] * request.sent_dwords)
                self.data = tuple(sorted(self.data + (sent if request.sent_dwords else (served,))))
        return self.waits[-1]

    def _last(self, times: Times) -> int:
        return times[-1] if times else self.clock
