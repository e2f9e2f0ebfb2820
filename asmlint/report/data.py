"""What a report holds. Its JSON has the same names, and every time in it is an estimate."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from asmlint.analysis.lds.bank_maps import BankMap
from asmlint.analysis.occupancy import Occupancy


@dataclass(frozen=True)
class Time:
    """Cycles, and their causes."""

    cycles: int
    issue: int
    nops: int
    matrix_stall: int
    lds_stall: int
    memory_stall: int
    delay: int
    barrier: int
    shared: int


@dataclass(frozen=True)
class Where:
    """An instruction's own line, and the line of the reported file that brings it in."""

    path: str
    line: int
    top_line: int
    index: int  # among all the instructions of the file, after expansion


@dataclass(frozen=True)
class InstructionTime:
    """An instruction, which issues so many cycles into its block."""

    where: Where
    text: str
    expanded: bool  # it comes from a macro, repetition or include
    at: int
    time: Time
    kind: str  # its class
    unmodelled: str  # what its time leaves out or assumes, if anything


@dataclass(frozen=True)
class BlockReport:
    """One run of a block."""

    where: Where
    label: str
    depth: int  # the loops around it
    time: Time
    matrix_busy: int
    steps: list[InstructionTime]
    unmodelled: dict[str, int]  # instructions, by what their time leaves out or assumes
    function: str  # that the kernel calls and that holds it, if any


@dataclass(frozen=True)
class LoopReport:
    """One trip of a loop, by the slowest way round."""

    where: Where
    label: str
    depth: int
    hot: bool
    time: Time
    cycles_without_conflicts: int
    matrix_busy: int
    matrix_use: float
    waves_per_simd: int  # each makes a trip in that time
    issue_by_class: dict[str, int]  # one wave's cycles of issue and nops
    busy_by_unit: dict[str, int]  # for all the waves that each unit serves
    global_bytes: int  # that one wave moves
    unmodelled: dict[str, int]
    function: str


@dataclass(frozen=True)
class Track:
    """When in a trip a wave spends time on one cause, or gives work to one unit."""

    name: str
    cycles: int
    spans: list[tuple[int, int]]  # starts and stops


@dataclass(frozen=True)
class Milestone:
    """The instruction that the wave has reached at some cycle of a trip."""

    at: int
    where: Where


@dataclass(frozen=True)
class TripTimeline:
    """One wave's trip round the hot loop."""

    cycles: int
    causes: list[Track]
    units: list[Track]
    milestones: list[Milestone]


@dataclass(frozen=True)
class SharedTrip:
    """The hot loop with as many waves on each SIMD as the occupancy allows."""

    waves_per_simd: int
    time: Time  # in which each of them makes a trip
    cycles_per_wave: int
    limit: str
    matrix_use: float
    sentence: str


@dataclass(frozen=True)
class Bottleneck:
    """What limits the hot loop; or, if there is no loop, one run of every block."""

    sentence: str  # what, by how much, and what to try
    limit: str  # a key of `words.LIMITS`
    cycles: int  # that it accounts for
    total_cycles: int
    share: float
    where: Where
    caveat: str  # what those figures leave out or assume, if anything
    at_full_occupancy: SharedTrip | None  # if that has more waves than one workgroup gives


@dataclass(frozen=True)
class CostlyLine:
    """A line that takes more than one issue slot, summed over its expansions in a loop."""

    where: Where
    text: str
    count: int
    place: str  # "hot loop", "loop" or ""
    time: Time
    unmodelled: dict[str, int]


@dataclass(frozen=True)
class GlobalAccess:
    """A vector memory instruction, as its first wave first runs it."""

    where: Where
    text: str
    place: str
    bytes: int
    cache_lines: int
    fewest_cache_lines: int  # that could hold those bytes
    unit_cycles: int
    assumed: str  # of its addresses; empty if they are known


@dataclass(frozen=True)
class Live:
    """The registers that hold a value after an instruction."""

    index: int
    top_line: int
    vgprs: int
    agprs: int
    sgprs: int

    @property
    def vector(self) -> int:
        """VGPRs and AGPRs together."""
        return self.vgprs + self.agprs


@dataclass(frozen=True)
class Peak:
    """The most live registers of one sort, and the first instruction that has them."""

    registers: int
    where: Where


@dataclass(frozen=True)
class LiveRegisters:
    """A kernel's live registers, in the order of the listing."""

    vector_peak: Peak
    scalar_peak: Peak
    instructions: list[Live]


@dataclass(frozen=True)
class AccessReport:
    """An LDS instruction in its worst wave and trip. `ways` is None if no table priced it."""

    where: Where
    text: str
    addresses: list[str]
    ways: int | None
    extra_bank_cycles: int
    data_cycles: int | None
    basis: str | None  # of the lane groups
    map: int | None  # among the kernel's maps
    note: str  # why it has no map
    unpriced: str  # why some or all of its addresses have no price
    place: str


@dataclass(frozen=True)
class Advice:
    """A layout that cures a buffer's conflicts."""

    description: str
    extra_bytes: int
    data: Mapping[str, object]
    summary: str  # the description without its list of immediates
    new_offsets: list[str]  # the whole of that list


@dataclass(frozen=True)
class BufferReport:
    """A region of LDS, with the dwords that all waves and trips seen want from each bank."""

    start: int
    end: int
    unknown_base: bool
    accesses: list[Where]
    ways: int | None
    load: list[int]
    overloaded: list[int]
    advice: list[Advice]
    unpriced: list[Where]  # those of its accesses that `ways` does not cover in full
    unplaced: list[Where]  # the kernel's accesses at unknown addresses, which may reach it


@dataclass(frozen=True)
class ArgumentLimit:
    """The first step at which the offset into a buffer wraps, as the buffer grows."""

    name: str
    offset: int  # in the arguments
    limit: int | None  # in bytes; None if a 24-bit factor decides
    where: Where
    reason: str


@dataclass(frozen=True)
class KernelReport:
    """One kernel or function. Without timing figures, it has no times or global accesses."""

    name: str
    waves: int | None
    loops: list[LoopReport]
    blocks: list[BlockReport]
    costliest: list[CostlyLine]
    accesses: list[AccessReport]
    maps: list[BankMap]
    buffers: list[BufferReport]
    limits: list[ArgumentLimit]
    demangled: str  # its name in C++, or else as it is
    kind: str  # "kernel", "function", or "unreached" for other code
    occupancy: Occupancy | None  # only a kernel has one
    live_registers: LiveRegisters
    global_accesses: list[GlobalAccess]
    bottleneck: Bottleneck | None
    timeline: TripTimeline | None


@dataclass(frozen=True)
class Omission:
    """Something that the figures leave out, and the lines of the reported file that it concerns."""

    message: str
    lines: list[int] = field(default_factory=list)
    kernel: str | None = None  # the name of the only kernel that it concerns


@dataclass(frozen=True)
class Report:
    """A file's report. It is `complete` if every line was read and the target has timings."""

    path: str
    target: str | None
    complete: bool
    not_estimated: list[Omission]
    included: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    kernels: list[KernelReport] = field(default_factory=list)
    source: list[str] = field(default_factory=list, repr=False)
    memory_latency: int | None = None  # that the times assume

    def as_json(self) -> str:
        """Return everything but the source text."""
        fields = {name: value for name, value in vars(self).items() if name != "source"}
        return json.dumps({"estimate": True, **fields}, default=vars) + "\n"
