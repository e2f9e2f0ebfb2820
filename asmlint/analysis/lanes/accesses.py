"""LDS accesses with the address of each lane."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

from asmlint.analysis.lanes.values import WAVE, Exec, Value, Values
from asmlint.isa.alu import signed
from asmlint.isa.counters import Queue
from asmlint.isa.lds import DMA_SHAPES, DS_SHAPES, Shape, Use
from asmlint.program.ops import Kind, Op

_LARGEST_OFFSET = 255 * 8 * 64


@cache
def _shape_of_kind(kind: Kind, data_dwords: int) -> Shape | None:
    if "lds_dma" in kind.tags:
        return next(shape for end, shape in DMA_SHAPES.items() if kind.opcode.endswith(end))
    if "ds" not in kind.tags or not kind.tags.isdisjoint(("gds", "gws")):
        return None
    atomic = Shape(Use.ATOMIC, 4 * max(data_dwords, 1)) if "store" in kind.tags else None
    return DS_SHAPES.get(kind.opcode, atomic)


def shape_of(op: Op) -> Shape | None:
    """Return what each lane of an instruction does to LDS, if anything."""
    if op.form is None or op.kind.tags.isdisjoint(("ds", "lds_dma")):
        return None
    return _shape_of_kind(op.kind, op.registers("data0").bit_count())


def offsets_of(op: Op, shape: Shape) -> tuple[int, ...] | None:
    """Return the bytes that an instruction adds to each address, or None if they are unknown."""
    names = ("offset0", "offset1") if shape.pair_stride else ("offset",)
    numbers = [number for name in names if (number := op.number(name)) is not None]
    scale = shape.pair_stride or 1
    return tuple(number * scale for number in numbers) if len(numbers) == len(names) else None


@dataclass(eq=False, slots=True)
class Pattern:
    """Lane addresses relative to the lowest. An idle lane has None."""

    addresses: tuple[int | None, ...]
    width: int
    bytes: int  # one bit for each byte that is touched
    dwords: tuple[int, int]  # likewise: if it starts on a dword, and at most if it does not


@dataclass(eq=False, slots=True)
class Access:
    """An instruction with one set of addresses. read2 and write2 have two starts."""

    index: int
    shape: Shape
    queue: Queue
    pattern: Pattern
    starts: tuple[int, ...]
    low: int  # `dwords` has a bit for each dword that is touched, counting from this one
    dwords: int

    @property
    def footprint(self) -> int:
        """One bit for each dword of LDS that is touched."""
        return self.dwords << self.low

    @property
    def bytes(self) -> int:
        """One bit for each byte of LDS that is touched."""
        result = 0
        for start in self.starts:
            result |= _shifted(self.pattern.bytes, start)
        return (
            result & (1 << 4 * (self.low + self.dwords.bit_length())) - 1
        )  # less what is out of range


# What a wave does that bears on LDS: an access, another operation in a queue, or an s_waitcnt.
Event: TypeAlias = "Access | Queue | Op"


@dataclass(eq=False, slots=True)
class Segment:
    """Consecutive events. A loop's trips share one where their addresses are the same."""

    events: tuple[Event, ...]


def _shifted(bits: int, by: int) -> int:
    return bits << by if by >= 0 else bits >> -by


class Accesses:
    """Makes the accesses of one kernel, and keeps what became of each instruction."""

    def __init__(self, values: Values, lds_bytes: int) -> None:
        self.resolved: dict[int, list[Access]] = {}
        self.unresolved: set[int] = set()
        self._values, self._lds_bytes = values, lds_bytes
        self._placed: dict[tuple[Value, int, int, int], tuple[Pattern, int] | None] = {}
        self._patterns: dict[tuple[tuple[int | None, ...], int], Pattern] = {}
        self._made: dict[tuple[int, Pattern, int], Access] = {}

    def make(
        self,
        index: int,
        shape: Shape,
        queue: Queue,
        offsets: tuple[int, ...] | None,
        base: Value,
        mask: Exec,
    ) -> Access | Queue:
        """Return the access that these lanes make; or just its queue, if it is unknown or idle."""
        shift = 0
        if shape.lane_stride and isinstance(base, int):
            base, shift = 0, base % (1 << (self._lds_bytes - 1).bit_length())
        key = base, mask.likely, shape.width, shape.lane_stride
        if key not in self._placed:
            self._placed[key] = self._place(*key)
        lanes_unknown = mask.may and not mask.likely
        if (placed := self._placed[key]) is None or offsets is None or lanes_unknown:
            self.unresolved.add(index)
            return queue
        pattern, lowest = placed
        lowest += shift
        known = self.resolved.setdefault(index, [])
        if not pattern.bytes:
            return queue
        access = self._made.get((index, pattern, lowest))
        if access is None:
            starts = tuple([lowest + offset for offset in offsets])
            low, dwords = max(min(starts) >> 2, 0), 0
            for start in starts:
                dwords |= _shifted(pattern.dwords[start % 4 > 0], (start >> 2) - low)
            if low + dwords.bit_length() > self._lds_bytes // 4:
                dwords &= (1 << max(self._lds_bytes // 4 - low, 0)) - 1
            access = Access(index, shape, queue, pattern, starts, low, dwords)
            known.append(self._made.setdefault((index, pattern, lowest), access))
        return access

    def _place(
        self, base: Value, lanes: int, width: int, stride: int
    ) -> tuple[Pattern, int] | None:
        addresses: list[int | None] = [None] * WAVE
        for lane, address in enumerate(self._values.items(base)):
            if lanes >> lane & 1:
                if not isinstance(address, int):
                    return None
                # The hardware drops what is out of range, and kernels mask lanes that way.
                if -_LARGEST_OFFSET <= (address := signed(address)) < self._lds_bytes:
                    addresses[lane] = address + lane * stride
        lowest = min((address for address in addresses if address is not None), default=0)
        relative = tuple([None if address is None else address - lowest for address in addresses])
        if (relative, width) not in self._patterns:
            self._patterns[relative, width] = _pattern(relative, width)
        return self._patterns[relative, width], lowest


def _pattern(addresses: tuple[int | None, ...], width: int) -> Pattern:
    touched = dwords = 0
    for address in {address for address in addresses if address is not None}:
        touched |= (1 << width) - 1 << address
        dwords |= (1 << (address % 4 + width + 3) // 4) - 1 << address // 4
    return Pattern(addresses, width, touched, (dwords, dwords | dwords << 1))
