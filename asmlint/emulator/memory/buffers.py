"""The buffers that a kernel is given."""

from __future__ import annotations

import numpy as np

from asmlint.emulator.values.overflow import REGION_BITS
from asmlint.emulator.values.value import Array

_PAGE_BITS = 12
_TABLE_BITS = 10  # the pages of one table
_PAGE = 1 << _PAGE_BITS
MOST_BYTES = 1 << REGION_BITS - 1


class Buffer:
    """So many bytes of zeros, which take memory only where they are touched."""

    def __init__(self, nbytes: int) -> None:
        if not 0 <= nbytes <= MOST_BYTES:
            raise ValueError(f"a buffer has 0 to {MOST_BYTES} bytes, not {nbytes}")
        self.nbytes = int(nbytes)
        # Pages are kept in the order in which they were first touched. Table 0 and page 0 are none.
        self._directory = np.zeros((self.nbytes >> _PAGE_BITS + _TABLE_BITS) + 1, np.int64)
        self._tables: Array = np.zeros(1 << _TABLE_BITS, np.int64)
        self._pages = [0]
        self.octets: Array = np.zeros(_PAGE, np.uint8)

    def __repr__(self) -> str:
        return f"Buffer({self.nbytes})"

    def read(self, offset: int, nbytes: int) -> bytes:
        """Return some bytes."""
        pieces = (
            self.octets[at : at + n].tobytes() for at, n in self._pieces(offset, nbytes, False)
        )
        return b"".join(pieces)

    def write(self, offset: int, data: bytes | Array) -> None:
        """Set some bytes."""
        octets = np.frombuffer(data if isinstance(data, bytes) else data.tobytes(), np.uint8)
        for at, count in self._pieces(offset, len(octets), True):
            self.octets[at : at + count], octets = octets[:count], octets[count:]

    def touched(self) -> list[range]:
        """Return the offsets of each page that may hold other than zeros, in order."""
        starts = sorted(page << _PAGE_BITS for page in self._pages[1:])
        return [range(start, min(start + _PAGE, self.nbytes)) for start in starts]

    def _pieces(self, offset: int, nbytes: int, allocate: bool) -> list[tuple[int, int]]:
        if not 0 <= offset <= offset + nbytes <= self.nbytes:
            raise ValueError(f"{nbytes} bytes at offset {offset} are not inside {self!r}")
        starts = np.maximum(np.arange(offset & -_PAGE, offset + nbytes, _PAGE), offset)
        counts = np.diff(starts, append=offset + nbytes)
        return list(zip(self.places(starts, allocate).tolist(), counts.tolist(), strict=True))

    def places(self, offsets: Array, allocate: bool = True) -> Array:
        """Return where some bytes are in `octets`. An aligned unit of 16 is never split."""
        pages = offsets >> _PAGE_BITS
        tables = self._directory[pages >> _TABLE_BITS]
        if allocate and not tables.all():
            new = np.unique((pages >> _TABLE_BITS)[tables == 0])
            self._directory[new] = (len(self._tables) >> _TABLE_BITS) + np.arange(len(new))
            self._tables = grown(self._tables, len(self._tables) + (len(new) << _TABLE_BITS))
            tables = self._directory[pages >> _TABLE_BITS]
        entries = tables << _TABLE_BITS | pages & (1 << _TABLE_BITS) - 1
        if allocate and (missing := self._tables[entries] == 0).any():
            new, first = np.unique(entries[missing], return_index=True)
            self._tables[new] = len(self._pages) + np.arange(len(new))
            self._pages += pages[missing][first].tolist()
            if (needed := len(self._pages) << _PAGE_BITS) > len(self.octets):
                self.octets = grown(self.octets, 2 * needed)
        places: Array = self._tables[entries] << _PAGE_BITS | offsets & _PAGE - 1
        return places


class ArrayBuffer:
    """The memory of a contiguous NumPy array, in the manner of a `Buffer`."""

    def __init__(self, array: Array) -> None:
        self.octets, self.nbytes = array.ravel(order="A").view(np.uint8), array.nbytes

    def places(self, offsets: Array, allocate: bool = True) -> Array:
        """Return where some bytes are in `octets`."""
        return offsets


def grown(array: Array, length: int) -> Array:
    """Return an array with zeros added, unless it is long enough."""
    if len(array) >= length:
        return array
    longer = np.zeros(length, array.dtype)
    longer[: len(array)] = array
    return longer
