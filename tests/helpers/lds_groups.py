"""rocRoller's cost of one LDS instruction, as published: lanes are served in consecutive groups.

It knows no broadcast, idle lane or measured phase, so kernels are priced by `lds_costs.py`. This is
the form that hardware was compared with, and the one that `lds_costs.py` is held to.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from asmlint.analysis.timing.lds_queues import IssueDelay, LdsQueues, LdsRequest, until_at_most
from asmlint.isa.lds import BANK_BYTES
from asmlint.isa.timing import LdsTiming, Port


def bank_counts(addresses: Sequence[int], dwords: int, banks: int) -> Counter[int]:
    """Count the touches of each bank. Equal addresses count separately."""
    if odd := [address for address in addresses if address % BANK_BYTES]:
        raise ValueError(f"address {odd[0]} is not a multiple of {BANK_BYTES}")
    return Counter((at // BANK_BYTES + n) % banks for at in addresses for n in range(dwords))


def group_cycles(counts: Counter[int]) -> int:
    """Return the time of one group, which is that of its busiest bank."""
    return max(counts.values(), default=0)


@dataclass(frozen=True)
class Instruction:
    """A plain read or write, with one address for each work-item."""

    timing: LdsTiming
    writes: bool
    dwords: int
    addresses: Sequence[int]

    def __post_init__(self) -> None:
        if self.dwords not in self.timing.reads:
            raise ValueError(f"no access is {self.dwords} dwords wide")
        if len(self.addresses) % self.port.lanes:
            raise ValueError(f"the addresses do not make whole groups of {self.port.lanes}")

    @property
    def port(self) -> Port:
        """The lanes in a group, and the banks that they see."""
        return (self.timing.writes if self.writes else self.timing.reads)[self.dwords]

    @cached_property
    def groups(self) -> list[Counter[int]]:
        """The touches of each bank, group by group."""
        lanes, banks = self.port
        return [
            bank_counts(self.addresses[first : first + lanes], self.dwords, banks)
            for first in range(0, len(self.addresses), lanes)
        ]

    @property
    def issue_cycles(self) -> int:
        """The time to send the address and any data."""
        return self.timing.dword_cycles * (1 + self.writes * self.dwords)

    @property
    def data_cycles(self) -> int:
        """The time that the banks take."""
        return sum(map(group_cycles, self.groups))

    @property
    def equilibrium_cycles(self) -> int:
        """The time of each in an endless run."""
        return max(self.issue_cycles, self.data_cycles)

    def is_non_overlapping(self, wave_size: int) -> bool:
        """Say whether two feeders can fall so far out of step that they never share a bank."""
        groups, count = self.groups, len(self.groups)
        if len(self.addresses) == wave_size:
            return True
        if count % 2:
            raise ValueError(f"{count} groups cannot be shared between two feeders")
        return any(
            all(groups[n].keys().isdisjoint(groups[(n + shift) % count]) for n in range(count))
            for shift in range(1, count)
        )

    def request(self, wave_size: int) -> LdsRequest:
        """Return what it asks of the queues. One wave of each feeder stands for all."""
        feeders = self.timing.feeders
        kept = Instruction(
            self.timing, self.writes, self.dwords, self.addresses[: feeders * wave_size]
        )
        shared = len(self.addresses) > wave_size and kept.is_non_overlapping(wave_size)
        return LdsRequest(kept.data_cycles // (feeders if shared else 1), self.writes * self.dwords)


def predict_wait(queues, count):
    """Return what a wait for so many entries would take now."""
    return IssueDelay(until_at_most(count, queues.waits, queues.clock))


class LoneQueues(LdsQueues):
    """The queues of a wave that runs nothing else, as in the published model."""

    def advance(self, delay: IssueDelay, wait_states: int = 1) -> int:
        """Let an instruction issue, and return its cycles. They come in whole issue slots."""
        cycles = self._quad * (wait_states + delay.stall // self._quad + delay.extra // self._quad)
        self.go_to(self.clock + cycles)
        return cycles

    def run(self, request: LdsRequest) -> int:
        """Issue an LDS instruction, and return its cycles."""
        cycles = self.advance(self.predict(request))
        self.enqueue(request)
        return cycles
