"""LDS accesses with the address of each lane."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from asmlint.analysis.lanes.loose import Loose
from asmlint.analysis.lanes.tiles import Tile
from asmlint.analysis.lanes.values import Exec, Value, Values
from asmlint.isa.constants import signed
from asmlint.isa.counters import WaitEvent
from asmlint.isa.lds import Shape
from asmlint.program.decoding.lds_shapes import shape_of
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op

_LARGEST_OFFSET = 255 * 8 * 64
_ANY_BIT = str.maketrans("123456789abcdef", "1" * 15)  # a hex digit of bytes is one dword
# Addresses from an unknown base get a stretch of their own, where they meet only each other.
WINDOW, _UNKNOWN_BASES = 1 << 19, 3


def shapes_in(kernel: Kernel) -> dict[Op, Shape]:
    """Return a kernel's instructions that access LDS."""
    return {op: shape for op in kernel.ops_where("ds|lds_dma") if (shape := shape_of(op))}


@dataclass(eq=False, slots=True)
class Pattern:
    """Lane addresses relative to the lowest. An idle lane has None."""

    addresses: tuple[int | None, ...]
    width: int
    bytes: int  # one bit for each byte that is touched
    dwords: tuple[int, int]  # likewise: if it starts on a dword, and at most if it does not
    ranged: bool  # data adds to each address, and the bits are all that it can reach


@dataclass(eq=False, slots=True)
class Access:
    """An instruction with one set of addresses. read2 and write2 have two starts."""

    index: int
    shape: Shape
    queue: WaitEvent
    pattern: Pattern
    starts: tuple[int, ...]
    low: int  # `dwords` has a bit for each dword that is touched, counting from this one
    dwords: int
    window: int
    certain: bool  # it happens as shown, with no guess at a lane mask or a trip count

    @property
    def start(self) -> int:
        """The address of the first byte."""
        touched = self.pattern.bytes
        return min(self.starts) + (touched & -touched).bit_length() - 1

    @property
    def end(self) -> int:
        """The address just past the last byte."""
        return max(self.starts) + self.pattern.bytes.bit_length()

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


class Signal(NamedTuple):
    """The first half of a split workgroup barrier."""

    at: int


class Meeting(NamedTuple):
    """A step of a barrier that only some waves take part in, or one that spans a cluster."""

    at: int
    barrier: int
    phase: int  # how many signals, or waits, the wave has given it before
    signals: bool = False
    waits: bool = False
    members: int = 0  # if not 0, it sets the number of signals that complete the barrier


# What a wave does that bears on LDS. A queue stands for another operation in it, an op for a wait.
Event: TypeAlias = "Access | WaitEvent | Signal | Meeting | Op"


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
        self._placed: dict[tuple[Value, int | Tile, Shape], _Placed | None] = {}
        self._patterns: dict[Hashable, Pattern] = {}
        self._made: dict[tuple[int, Pattern, int], Access] = {}
        self._windows: dict[Value, int] = {0: 0}

    def make(
        self,
        index: int,
        shape: Shape,
        queue: WaitEvent,
        offsets: tuple[int, ...] | None,
        address: Value,
        mask: Exec,
        guessing: bool,
    ) -> Access | WaitEvent:
        """Return the access that these lanes make; or just its queue, if it is unknown or idle."""
        shift = 0
        if shape.lane_stride and isinstance(address, int):
            address, shift = 0, address % (1 << (self._lds_bytes - 1).bit_length())
        key = address, mask.likely, shape
        try:
            placed = self._placed[key]
        except KeyError:
            placed = self._placed[key] = self._place(address, mask.likely, shape)
        lanes_unknown = mask.may and not mask.likely
        if placed is None or offsets is None or lanes_unknown:
            self.unresolved.add(index)
            return queue
        certain = mask.may == mask.must and not guessing
        return self._access(index, shape, queue, offsets, placed, shift, certain)

    def make_tile(
        self,
        index: int,
        shape: Shape,
        queue: WaitEvent,
        tile: Tile | None,
        start: Value,
        guessing: bool,
    ) -> Access | WaitEvent:
        """Return the access of a tensor instruction; or just its queue, as `make` does."""
        if tile and (key := (start, tile, shape)) not in self._placed:
            self._placed[key] = self._place_tile(start if tile.size else 0, tile)
        if not tile or (placed := self._placed[start, tile, shape]) is None:
            self.unresolved.add(index)
            return queue
        return self._access(index, shape, queue, (0,), placed, 0, tile.exact and not guessing)

    def _access(
        self,
        index: int,
        shape: Shape,
        queue: WaitEvent,
        offsets: tuple[int, ...],
        placed: _Placed,
        shift: int,
        certain: bool,
    ) -> Access | WaitEvent:
        pattern, lowest, window, optional = placed
        lowest += shift + window
        known = self.resolved.setdefault(index, [])
        if not pattern.bytes:
            return queue
        access = self._made.get((index, pattern, lowest))
        if access is None:
            starts: tuple[int, ...] = (lowest + offsets[0],)
            low, dwords = starts[0] >> 2, pattern.dwords[starts[0] % 4 > 0]
            if low < 0 or len(offsets) > 1:
                starts = tuple([lowest + offset for offset in offsets])
                low, dwords = max(min(starts) >> 2, 0), 0
                for start in starts:
                    dwords |= _shifted(pattern.dwords[start % 4 > 0], (start >> 2) - low)
            if low + dwords.bit_length() > (end := (window + self._lds_bytes) // 4):
                dwords &= (1 << max(end - low, 0)) - 1
            certain &= not (window or pattern.ranged or optional)
            access = Access(index, shape, queue, pattern, starts, low, dwords, window, certain)
            self._made[index, pattern, lowest] = access
            known.append(access)
        return access

    def _place(self, address: Value, lanes: int, shape: Shape) -> _Placed | None:
        loose = (self._values.loose(address) if lanes else None) or Loose(address)
        if loose.base not in self._windows and len(self._windows) > _UNKNOWN_BASES:
            return None
        addresses: list[int | None] = [None] * self._values.wave_size
        for lane, known in enumerate(self._values.items(loose.known)):
            if lanes >> lane & 1:
                if not isinstance(known, int):
                    return None
                # The hardware drops what is out of range, and kernels mask lanes that way.
                if -_LARGEST_OFFSET <= (known := signed(known)) < self._lds_bytes:
                    addresses[lane] = known + lane * shape.lane_stride
        lowest = min((known for known in addresses if known is not None), default=0)
        relative = tuple([None if known is None else known - lowest for known in addresses])
        key = relative, shape.width, loose.spread, loose.step
        if key not in self._patterns:
            self._patterns[key] = _pattern(*key)
        window = self._windows.setdefault(loose.base, len(self._windows) * WINDOW)
        return _Placed(self._patterns[key], lowest, window, loose.optional)

    def _place_tile(self, start: Value, tile: Tile) -> _Placed | None:
        loose = self._values.loose(start)
        if not (loose and isinstance(loose.known, int)) or tile.size > self._lds_bytes:
            return None
        if loose.base not in self._windows and len(self._windows) > _UNKNOWN_BASES:
            return None
        if not -_LARGEST_OFFSET <= (lowest := signed(loose.known)) < self._lds_bytes:
            return None
        if tile not in self._patterns:
            self._patterns[tile] = _tile_pattern(tile, self._lds_bytes)
        window = self._windows.setdefault(loose.base, len(self._windows) * WINDOW)
        return _Placed(self._patterns[tile], lowest, window)


class _Placed(NamedTuple):
    pattern: Pattern
    lowest: int
    window: int
    optional: bool = False


def _pattern(addresses: tuple[int | None, ...], width: int, spread: int, step: int) -> Pattern:
    touched = dwords = 0
    for address in {address for address in addresses if address is not None}:
        touched |= (1 << width) - 1 << address
        dwords |= (1 << (address % 4 + width + 3) // 4) - 1 << address // 4
    if spread:
        touched = _repeated(touched, step, spread)
        dwords = (
            _repeated(dwords, 1, spread // 4 + 1)
            if step % 4
            else _repeated(dwords, step // 4, spread // 4)
        )
    return Pattern(addresses, width, touched, (dwords, dwords | dwords << 1), bool(spread))


def _tile_pattern(tile: Tile, lds_bytes: int) -> Pattern:
    whole, rest = divmod(tile.size, tile.run)
    whole = min(whole, lds_bytes // tile.pitch + 1)
    touched = _repeated((1 << tile.run) - 1, tile.pitch, (whole - 1) * tile.pitch) if whole else 0
    touched |= (1 << rest) - 1 << whole * tile.pitch
    dwords = int(f"{touched:x}".translate(_ANY_BIT), 2)
    return Pattern((0,), 1, touched, (dwords, dwords | dwords << 1), ranged=False)


def _repeated(bits: int, step: int, spread: int) -> int:
    """Return some bits shifted by every multiple of a step up to a spread."""
    done = 0
    while by := min(done + step, (spread - done) // step * step):
        bits |= bits << by
        done += by
    return bits
