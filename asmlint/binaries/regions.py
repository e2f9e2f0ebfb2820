"""Stretches of a file, read only when needed, and the limit on what may be unpacked."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_CHUNK = 1 << 20
_LONGEST_MATCH = 64
_KEPT_IN_MEMORY = 8 << 20
_LEAST_ALLOWANCE = 256 << 20
_USUAL_RATIO = 200  # code for many targets packs to about a thirtieth


class DamageError(Exception):
    """A built file is not what its headers say. The message says how."""


class TooLargeError(Exception):
    """A file unpacks to more than is allowed."""


@dataclass(frozen=True)
class Region:
    """Some bytes of a stream. They stand for the share from `begins` to `ends` of the work."""

    stream: IO[bytes]
    start: int
    size: int
    begins: float = 0.0
    ends: float = 1.0

    @classmethod
    def of(cls, stream: IO[bytes]) -> Region:
        """Return all of a stream."""
        return cls(stream, 0, stream.seek(0, io.SEEK_END))

    def read(self, offset: int, size: int) -> bytes:
        """Return some bytes, or as many of them as there are."""
        if not 0 <= offset < self.size:
            return b""
        self.stream.seek(self.start + offset)
        return self.stream.read(min(size, self.size - offset))

    def within(self, offset: int, size: int) -> Region:
        """Return a part. Raise DamageError if it is not all there."""
        if min(offset, size) < 0 or offset + size > self.size:
            raise DamageError(f"it ends after {self.size} bytes, where {offset + size} are needed")
        shares = (self.share(at / max(self.size, 1)) for at in (offset, offset + size))
        return Region(self.stream, self.start + offset, size, *shares)

    def rest(self, offset: int) -> Region:
        """Return everything from an offset on."""
        return self.within(offset, self.size - offset)

    def share(self, fraction: float) -> float:
        """Return how much of the whole work is done when a fraction of this is."""
        return self.begins + fraction * (self.ends - self.begins)

    def search(self, pattern: re.Pattern[bytes], offset: int) -> int | None:
        """Return where a short pattern is next found."""
        for start in range(offset, self.size, _CHUNK):
            found = pattern.search(self.read(start, _CHUNK + _LONGEST_MATCH))
            if found and found.start() < _CHUNK:
                return start + found.start()
        return None

    def open(self) -> io.BufferedReader:
        """Return it as a file of its own, for a library to read."""
        return io.BufferedReader(_Window(self))


class _Window(io.RawIOBase):
    def __init__(self, region: Region) -> None:
        self._region, self._position = region, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._region.size)[whence])
        return self._position

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer)
        data = self._region.read(self._position, len(view))
        view[: len(data)] = data
        self._position += len(data)
        return len(data)


class Allowance:
    """The bytes that one file may unpack to, at all depths together."""

    def __init__(self, file_size: int, most: int | None) -> None:
        self._most = most or max(_LEAST_ALLOWANCE, _USUAL_RATIO * file_size)
        self._left = self._most

    def expect(self, size: int) -> None:
        """Raise TooLargeError if so much more would not fit."""
        if size > self._left:
            raise TooLargeError(
                f"it unpacks to more than {self._most / 2**20:g} MiB; if you trust it, allow "
                "more with --max-unpacked"
            )

    @contextmanager
    def unpacked(self, read: Callable[[int], bytes], size: int, packed: Region) -> Iterator[Region]:
        """Store what a decompressor gives, which must be the size that was declared."""
        self.expect(size)
        self._left -= size
        with SpooledTemporaryFile(_KEPT_IN_MEMORY) as stream:
            while stream.tell() <= size and (chunk := read(_CHUNK)):
                stream.write(chunk)
            if stream.tell() != size:
                raise DamageError(f"it does not unpack to the {size} bytes that it declares")
            yield replace(packed, stream=stream, start=0, size=size)
