"""The form of a target's timing figures. All are in cycles, for one wave."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import NamedTuple

from asmlint.isa.selectors import check_selectors
from asmlint.isa.subtargets import SIMDS

# The sources that rows name.
TRACES = "AMD's thread traces (ROCm/rocm-systems, projects/rocprof-trace-decoder/test/control)"
CALCULATOR = "AMD's matrix instruction calculator"
LLVM = "LLVM's SISchedule.td"
CO_ISSUE = "tingqli/pyhip, mfma-valu-coissue.md"
GLUON = "ROCm/gfx950-gluon-tutorials"
TINYGRAD = "tinygrad's thread traces (extra/sqtt)"
NOTHING_FOUND = "no figure was found"

FETCH_BYTES = 32  # in one line
WHOLE = -1  # as a time: as long as the matrix unit works on the instruction


class Basis(Enum):
    """How a figure is known."""

    MEASURED = "measured"  # by the source
    DOCUMENTED = "documented"
    INFERRED = "inferred"  # from a like instruction or target
    UNKNOWN = "unknown"  # so a report says that the instruction is not modelled


class Unit(IntEnum):
    """What an instruction can keep busy. The last two serve a whole compute unit."""

    SCALAR = 0
    VALU = 1
    TRANSCENDENTAL = 2  # on RDNA; elsewhere that is the VALU's work
    MATRIX = 3
    LDS = 4
    MEMORY = 5


@dataclass(frozen=True, eq=False)
class Rate:
    """A class of instructions. The first row of a target that fits one counts."""

    name: str
    selector: str
    issue: int  # until the wave can go on
    # The units of its SIMD that must be free, each with how long it is then kept. The first is
    # where its work is done.
    holds: Mapping[Unit, int]
    basis: Basis
    evidence: str

    def __post_init__(self) -> None:
        check_selectors(self.selector)


class Link(Enum):
    """What must tie two instructions together for a delay to apply."""

    NOTHING = "nothing"
    SCALAR_RESULT = "the first writes a scalar register, whether or not the second reads it"
    RESULT = "the second reads a result of the first"


@dataclass(frozen=True, eq=False)
class Delay:
    """Cycles from the end of a producer's work to a consumer's issue. Other work can fill them."""

    producer: str
    consumer: str
    cycles: int
    link: Link
    basis: Basis
    evidence: str

    def __post_init__(self) -> None:
        check_selectors(self.producer, self.consumer)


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
    feeders: int = 2  # each has queues of its own
    simds_per_feeder: int = 2
    feeders_per_banks: int = 2  # that share one set of banks, which can keep them all busy
    # A misaligned access is served a lane at a time. These widths of reads were measured so.
    misaligned_reads: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class MemoryTiming:
    """The unit that works out the addresses of vector memory, and what lies behind it."""

    contiguous: Mapping[int, int]  # its cycles for one instruction, by dwords for each lane
    line_bytes: int
    line_cycles: int  # for each line that an instruction touches, however little of it
    latency: int  # of a load from DRAM, unless the user gives another
    scalar_latency: int  # of a hit in the scalar cache
    basis: Basis
    evidence: str
    simds: int = 4  # that share it
    slots: int = 12  # the instructions that can wait for it
    bytes_in_flight: int | None = None  # for each round trip to memory, if that is known


@dataclass(frozen=True, eq=False)
class Timing:
    """One target's figures."""

    rates: tuple[Rate, ...]
    delays: tuple[Delay, ...]
    lds: LdsTiming
    memory: MemoryTiming
    barrier: int  # what it adds to its issue slot when all waves come at once
    taken_branch: int  # likewise
    evidence: str  # of those two, and of the fetch
    issue_cycles: int = 4  # an ordinary instruction, and one wait state
    pass_cycles: int = 4  # the matrix unit is busy this long for each pass of an instruction
    lanes: int = 64  # that the rates are for; a wider wave takes the VALU longer
    straddling_fetch: int = 0  # at least, between instructions that cross a line of the fetch
    barrier_skew: int = 0  # what waves lose to each other at a barrier, as they drift apart
    simds: int = SIMDS  # over which a workgroup's waves are spread
