"""How long instructions take. A target with no row here gets no estimate."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple


class Port(NamedTuple):
    """How fast one wave's LDS accesses of one width go, at best."""

    lanes: int  # served in each cycle
    banks: int


@dataclass(frozen=True, eq=False)
class LdsTiming:
    """The figures of rocRoller's LDS model."""

    reads: Mapping[int, Port]  # by dwords for each lane
    writes: Mapping[int, Port]
    evidence: str
    dword_cycles: int = 4  # to send one dword of each lane, whether address or data
    command_slots: int = 8
    data_slots: int = 10  # each holds one dword of each lane
    round_trip: int = 40  # fitted to measurement
    feeders: int = 2  # each has queues of its own, and all share the banks
    simds_per_feeder: int = 2


@dataclass(frozen=True, eq=False)
class Timing:
    """One target's figures, in cycles."""

    lds: LdsTiming
    issue_cycles: int = 4  # an ordinary instruction, and one wait state
    pass_cycles: int = 4  # the matrix unit is busy this long for each pass of an instruction
    evidence: str = "rocRoller's MFMA observer, with the passes of LLVM 22"

    def matrix_cycles(self, passes: int) -> int:
        """Return the time from the start of a matrix instruction to that of the next."""
        return passes * self.pass_cycles


_PORTS = {1: Port(16, 32), 2: Port(8, 32), 3: Port(4, 32), 4: Port(4, 32)}
_UNCOMPARED = LdsTiming(
    _PORTS,
    _PORTS,
    "LDS times follow rocRoller's model. Its authors compared it with hardware on gfx950 only, "
    "not on this target.",
)
_GFX950 = replace(
    _UNCOMPARED,
    reads=_PORTS | {2: Port(16, 64), 4: Port(8, 64)},
    evidence="LDS times follow rocRoller's model. Its authors compared it with hardware on gfx950 "
    "only, for evenly strided reads or writes.",
)

TIMINGS = {
    "gfx908": Timing(_UNCOMPARED),
    "gfx90a": Timing(_UNCOMPARED),
    "gfx942": Timing(_UNCOMPARED),
    "gfx950": Timing(_GFX950),
}
