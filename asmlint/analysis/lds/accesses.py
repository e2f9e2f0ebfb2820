"""LDS accesses with the address of each lane."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from asmlint.analysis.lds.tiles import Tile
from asmlint.analysis.values.domain.threads import Row
from asmlint.isa.constants import ONES, signed
from asmlint.isa.counters import WaitEvent
from asmlint.isa.lds import Shape
from asmlint.program.decoding.lds_shapes import shape_of
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op

_LARGEST_OFFSET = 255 * 8 * 64
_ANY_BIT = str.maketrans("123456789abcdef", "1" * 15)  # a hex digit of bytes is one dword
WINDOW = 1 << 19  # addresses from an unknown base get a stretch of their own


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
    certain: bool = False  # it happens as shown, with no guess at a lane mask or a trip count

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
        touched, starts = self.pattern.bytes, self.starts
        result = _shifted(touched, starts[0])
        if starts[1:]:
            result |= _shifted(touched, starts[1])
        in_range = 4 * (self.low + self.dwords.bit_length())
        return result & (1 << in_range) - 1 if result.bit_length() > in_range else result


def share_a_byte(one: Access | None, other: Access | None) -> bool:
    """Say whether two accesses meet."""
    if not (one and other and _shifted(one.dwords, one.low - other.low) & other.dwords):
        return False
    apart = (first - second for first in one.starts for second in other.starts)
    return any(_shifted(one.pattern.bytes, by) & other.pattern.bytes for by in apart)


class Spread(NamedTuple):
    """A strided interval that is added to each address: `low + n * step`, up to `low + size`."""

    low: int = 0
    size: int = 0
    step: int = 0
    wraps: bool = False  # it is unbounded, so only an address's remainder by `step` is known


EXACT = Spread()


class Site(NamedTuple):
    """An instruction that accesses LDS."""

    at: int
    shape: Shape
    queue: WaitEvent
    offsets: tuple[int, ...]


def _shifted(bits: int, by: int) -> int:
    return bits << by if by >= 0 else bits >> -by


class Accesses:
    """Makes the accesses of one kernel. Equal ones are one object."""

    def __init__(self, wave_size: int, lds_bytes: int, from_base: bool = False) -> None:
        """Addresses that count from an unknown base may be further from 0, as that can be too."""
        self._wave_size, self._from_base = wave_size, from_base
        self._lds_bytes = 2 * lds_bytes + _LARGEST_OFFSET if from_base else lds_bytes
        self._placed: dict[tuple[Row, int | Tile, Shape, Spread], tuple[Pattern, int]] = {}
        self._patterns: dict[Hashable, Pattern] = {}
        self._made: dict[tuple[Pattern, int], dict[int, Access]] = defaultdict(dict)
        self._starts: dict[tuple[int, ...], tuple[int, ...]] = {}

    def place(
        self, addresses: Row, lanes: int | Tile, shape: Shape, spread: Spread
    ) -> tuple[Pattern, int]:
        """Return the pattern of some lanes of one wave, or of a tile, and its lowest address."""
        shift = 0
        is_known = not (spread.size or self._from_base)
        if shape.lane_stride and isinstance(addresses, int) and is_known:
            addresses, shift = 0, addresses % (1 << (self._lds_bytes - 1).bit_length())
        key = addresses, lanes, shape, spread
        found = self._placed.get(key)
        if found is None:
            found = self._placed[key] = self._place(*key)
        return (found[0], found[1] + shift) if shift else found

    def _place(
        self, row: Row, lanes: int | Tile, shape: Shape, spread: Spread
    ) -> tuple[Pattern, int]:
        numbers = (row,) * self._wave_size if isinstance(row, int) else row
        on = 1 if isinstance(lanes, Tile) else lanes
        plain = spread is EXACT and not shape.lane_stride and max(numbers) < self._lds_bytes
        relative: tuple[int | None, ...]
        if plain and on == (1 << self._wave_size) - 1:
            lowest = min(numbers)
            relative = tuple([one - lowest for one in numbers])
        else:
            addresses = [
                self.first(number + lane * shape.lane_stride, spread) if on >> lane & 1 else None
                for lane, number in enumerate(numbers[: 1 if isinstance(lanes, Tile) else None])
            ]
            lowest = min((one for one in addresses if one is not None), default=0)
            relative = tuple([None if one is None else one - lowest for one in addresses])
        size = min(spread.size, self._lds_bytes + _LARGEST_OFFSET)
        key = relative, lanes if isinstance(lanes, Tile) else shape.width, size, spread.step
        if key not in self._patterns:
            if isinstance(lanes, Tile) and relative[0] is not None:
                self._patterns[key] = _tile_pattern(lanes, self._lds_bytes, size, spread.step)
            else:
                self._patterns[key] = _pattern(relative, shape.width, size, spread.step)
        return self._patterns[key], lowest

    def first(self, number: int, spread: Spread) -> int | None:
        """Return a lane's lowest address that can matter.

        The hardware drops what is out of range, and kernels turn lanes off that way.
        """
        first = signed(number + spread.low & ONES)
        if spread.wraps or (spread.size and first < -_LARGEST_OFFSET <= first + spread.size):
            return (first + _LARGEST_OFFSET) % spread.step - _LARGEST_OFFSET
        return first if -_LARGEST_OFFSET <= first < self._lds_bytes else None

    def make(self, site: Site, pattern: Pattern, lowest: int, window: int = 0) -> Access | None:
        """Return an instruction's access with a pattern, or None if no lane takes part."""
        if not pattern.bytes:
            return None
        lowest += window
        access = (alike := self._made[pattern, lowest]).get(site.at)
        if access is None:
            index, shape, queue, offsets = site
            starts: tuple[int, ...] = (lowest + offsets[0],)
            low, dwords = starts[0] >> 2, pattern.dwords[starts[0] % 4 > 0]
            if low < 0 or len(offsets) > 1:
                starts = tuple([lowest + offset for offset in offsets])
                low, dwords = max(min(starts) >> 2, 0), 0
                for start in starts:
                    dwords |= _shifted(pattern.dwords[start % 4 > 0], (start >> 2) - low)
            if low + dwords.bit_length() > (end := (window + self._lds_bytes) // 4):
                dwords &= (1 << max(end - low, 0)) - 1
            starts = self._starts.setdefault(starts, starts)
            access = Access(index, shape, queue, pattern, starts, low, dwords, window)
            alike[index] = access
        return access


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


def _tile_pattern(tile: Tile, lds_bytes: int, spread: int, step: int) -> Pattern:
    whole, rest = divmod(tile.size, tile.run)
    whole = min(whole, lds_bytes // tile.pitch + 1)
    touched = (
        _repeated((1 << min(tile.run, lds_bytes)) - 1, tile.pitch, (whole - 1) * tile.pitch)
        if whole
        else 0
    )
    touched |= (1 << min(rest, lds_bytes)) - 1 << whole * tile.pitch
    touched = _repeated(touched, step, spread) if spread else touched
    dwords = int(f"{touched:x}".translate(_ANY_BIT), 2)
    return Pattern((0,), 1, touched, (dwords, dwords | dwords << 1), bool(spread))


def _repeated(bits: int, step: int, spread: int) -> int:
    """Return some bits shifted by every multiple of a step up to a spread."""
    done = 0
    while by := min(done + step, (spread - done) // step * step):
        bits |= bits << by
        done += by
    return bits
