"""Clang's offload bundles, as its documents "Clang Offload Bundler" and "Offloading Design" say."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import zstandard

from asmlint.binaries import BUNDLE
from asmlint.binaries.regions import Allowance, DamageError, Region

_LONGEST_ID = 1024
_MOST_ENTRIES = 4096
# After the magic, the version and the method: the packed size, the unpacked size and a hash.
_COMPRESSED_HEADERS = {1: "<8xI8x", 2: "<8xII8x", 3: "<8xQQ8x"}
_ZLIB, _ZSTD = 0, 1


class BundleEntry(NamedTuple):
    """One image in a bundle."""

    id: str  # such as hipv4-amdgcn-amd-amdhsa--gfx942:xnack-
    region: Region


def _unpack(layout: str, region: Region, offset: int = 0) -> tuple[int, ...]:
    size = struct.calcsize(layout)
    return struct.unpack(layout, region.within(offset, size).read(0, size))


def plain_entries(region: Region) -> tuple[list[BundleEntry], int]:
    """Return the entries of the plain bundle at the start of a region, and the bundle's size."""
    (count,) = _unpack("<Q", region, len(BUNDLE))
    if not 0 < count <= _MOST_ENTRIES:
        raise DamageError(f"its bundle claims {count} entries")
    entries, at, end = [], len(BUNDLE) + 8, 0
    for _ in range(count):
        offset, size, length = _unpack("<QQQ", region, at)
        if not 0 < length <= _LONGEST_ID:
            raise DamageError("an entry of its bundle has no name")
        name = region.read(at + 24, length).decode(errors="replace")
        if size:
            entries.append(BundleEntry(name, region.within(offset, size)))
        at, end = at + 24 + length, max(end, offset + size if size else 0)
    return entries, max(at, end)


@contextmanager
def decompressed(region: Region, allowance: Allowance) -> Iterator[tuple[Region, int]]:
    """Give the contents of the compressed bundle at the start of a region, and the bundle's size.

    Version 1 does not record that size, so its header's stands in.
    """
    version, method = _unpack("<4xHH", region)
    if version not in _COMPRESSED_HEADERS or method not in (_ZLIB, _ZSTD):
        raise DamageError(f"its bundle has version {version} and compression {method}")
    header = struct.calcsize(_COMPRESSED_HEADERS[version])
    *total, size = _unpack(_COMPRESSED_HEADERS[version], region)
    packed = region.within(header, total[0] - header) if total else region.rest(header)
    with allowance.unpacked(_reader(method, packed, size), size, packed) as contents:
        yield contents, total[0] if total else header


def _reader(method: int, packed: Region, size: int) -> Callable[[int], bytes]:
    source = packed.open()
    if method == _ZSTD:
        # Clang's long-distance matching can use a window as large as the bundle.
        frame = zstandard.ZstdDecompressor(max_window_size=1 << 31).stream_reader(source)
        return lambda most: frame.read(min(most, size - frame.tell()))
    inflater = zlib.decompressobj()

    def read(most: int) -> bytes:
        while not inflater.eof and (data := inflater.unconsumed_tail or source.read(most)):
            if plain := inflater.decompress(data, most):
                return plain
        return b"" if inflater.eof else inflater.flush()

    return read


def offload_binary(region: Region) -> tuple[BundleEntry, int]:
    """Return the image in the offload binary at the start of a region, and the binary's size."""
    version, size, entry = _unpack("<4xIQQ", region)
    if version not in (1, 2) or size < 32:
        raise DamageError(f"its offload binary has version {version} and {size} bytes")
    region = region.within(0, size)
    strings, count, offset, length = _unpack("<8xQQQQ", region, entry)
    pairs = (_unpack("<QQ", region, strings + 16 * n) for n in range(min(count, _MOST_ENTRIES)))
    said = {_string(region, key): _string(region, value) for key, value in pairs}
    name = f"{said.get('triple', '')}--{said.get('arch', '')}"
    return BundleEntry(name, region.within(offset, length)), size


def _string(region: Region, offset: int) -> str:
    return region.read(offset, _LONGEST_ID).partition(b"\0")[0].decode(errors="replace")
