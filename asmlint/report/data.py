"""What a report holds. Its JSON has the same names, and every time in it is an estimate."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from asmlint.analysis.lds.bank_maps import BankMap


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


@dataclass(frozen=True)
class BlockReport:
    """One run of a block."""

    where: Where
    label: str
    depth: int  # the loops around it
    time: Time
    matrix_busy: int
    steps: list[InstructionTime]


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


@dataclass(frozen=True)
class CostlyLine:
    """A line that takes more than one issue slot, summed over its expansions in one loop."""

    where: Where
    text: str
    count: int
    place: str  # "hot loop", "loop" or ""
    time: Time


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


@dataclass(frozen=True)
class Advice:
    """A layout that cures a buffer's conflicts."""

    description: str
    extra_bytes: int
    data: Mapping[str, object]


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
    """One kernel or function. Without timing figures, only its LDS parts are filled in."""

    name: str
    waves: int | None
    loops: list[LoopReport]
    blocks: list[BlockReport]
    costliest: list[CostlyLine]
    accesses: list[AccessReport]
    maps: list[BankMap]
    buffers: list[BufferReport]
    limits: list[ArgumentLimit]
    demangled: str = ""  # its name in C++, in a built file


@dataclass(frozen=True)
class Omission:
    """Something that the figures leave out, and the lines of the reported file that it concerns."""

    message: str
    lines: list[int] = field(default_factory=list)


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

    def as_json(self) -> str:
        """Return everything but the source text."""
        fields = {name: value for name, value in vars(self).items() if name != "source"}
        return json.dumps({"estimate": True, **fields}, default=vars) + "\n"
