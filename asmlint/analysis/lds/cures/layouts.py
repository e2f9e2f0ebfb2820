"""Row paddings and XOR swizzles: one-to-one maps of the bytes of a buffer."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias


@dataclass(frozen=True)
class RowPadding:
    """`pad` unused bytes after every `pitch`."""

    pitch: int
    pad: int

    @property
    def period(self) -> int:
        """A distance after which the map repeats itself."""
        return self.pitch

    def move(self, offset: int) -> int:
        """Return where a byte goes."""
        return offset + offset // self.pitch * self.pad

    def growth(self, size: int) -> int:
        """Return how many bytes a buffer grows by."""
        return -(-size // self.pitch) * self.pad

    @property
    def formula(self) -> str:
        """The new place of byte `a`. Division rounds down."""
        return f"a + {self.pad}*(a/{self.pitch})"


class XorSwizzle(NamedTuple):
    """XOR the number of a `chunk`-byte column with that of its row, modulo `rows`.

    `rows * chunk` is a power of two that divides `pitch`, so a byte stays in its row.
    """

    pitch: int
    rows: int
    chunk: int


@dataclass(frozen=True)
class Swizzle:
    """XOR swizzles, all of the old address. If there are several, each pitch is a power of two.

    Each bit is then changed only by higher ones, so the map can be undone from the top down.
    """

    xor_swizzles: tuple[XorSwizzle, ...]
    removed: RowPadding | None = None  # taken out first; its pitch is a power of two

    @property
    def period(self) -> int:
        """A distance after which the map repeats itself."""
        period = max(xor_swizzle.pitch * xor_swizzle.rows for xor_swizzle in self.xor_swizzles)
        return self.removed.move(max(period, self.removed.pitch)) if self.removed else period

    def move(self, offset: int) -> int:
        """Return where a byte goes."""
        if removed := self.removed:
            offset -= offset // (removed.pitch + removed.pad) * removed.pad
        moved = offset
        for pitch, rows, chunk in self.xor_swizzles:
            moved ^= offset // pitch % rows * chunk
        return moved

    def growth(self, size: int) -> int:
        """Return the bytes that complete the last run of columns."""
        packed = size
        if removed := self.removed:
            packed -= size // (removed.pitch + removed.pad) * removed.pad
        return max(packed - size + -packed % max(t.rows * t.chunk for t in self.xor_swizzles), 0)

    @property
    def formula(self) -> str:
        """The new place of byte `a`. Division rounds down."""
        name, packing = "a", ""
        if removed := self.removed:
            name, packing = "b", f", where b = a - {removed.pad}*(a/{removed.pitch + removed.pad})"
        terms = (f" ^ ({t.chunk}*({name}/{t.pitch}%{t.rows}))" for t in self.xor_swizzles)
        return name + "".join(terms) + packing


Layout: TypeAlias = RowPadding | Swizzle


def paddings(pitches: Iterable[int], grain: int, span: int) -> Iterator[RowPadding]:
    """Yield the paddings that keep alignment to `grain`, for banks that span so many bytes."""
    for pitch in pitches:
        for pad in range(grain, min(span, pitch + 1), grain):
            yield RowPadding(pitch, pad)


def xor_swizzles(pitches: Iterable[int], grain: int, span: int) -> Iterator[XorSwizzle]:
    """Yield the XOR swizzles that keep `grain` bytes together and change only the bank."""
    for pitch in pitches:
        bits = range(grain.bit_length() - 1, min(span, pitch & -pitch).bit_length())
        for low in bits:
            for high in range(low + 1, bits.stop):
                yield XorSwizzle(pitch, 1 << high - low, 1 << low)


class BufferLayout:
    """A layout, applied to each part of a buffer. A part moves up by what those below it grow."""

    def __init__(self, layout: Layout, parts: list[tuple[int, int]]) -> None:
        self.layout, self.parts = layout, parts
        self.old_starts = [start for start, _ in parts]
        self.new_starts: list[int] = []
        self.extra_bytes = 0
        for start, end in parts:
            self.new_starts.append(start + self.extra_bytes)
            self.extra_bytes += layout.growth(end - start)

    def move_all(self, start: int, offsets: Iterable[int]) -> list[int]:
        """Return where some bytes go, given by how far they are past an address in their part."""
        part = part_of(self.old_starts, start)
        old, new, move = start - self.old_starts[part], self.new_starts[part], self.layout.move
        return [new + move(old + offset) for offset in offsets]

    def apply(self, address: int) -> int:
        """Return where a byte goes. One outside the buffer is returned as it is."""
        inside = any(start <= address < end for start, end in self.parts)
        return self.move_all(address, (0,))[0] if inside else address


def part_of(starts: list[int], address: int) -> int:
    """Return the number of the last part that starts at or below an address, or else 0."""
    return max(bisect_right(starts, address) - 1, 0)
