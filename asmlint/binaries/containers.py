"""Find the code objects in a file, through wheels, archives, host programs and bundles."""

from __future__ import annotations

import re
import struct
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from lzma import LZMAError
from typing import NamedTuple

import arpy
import zstandard
from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.elffile import ELFFile

from asmlint import binaries
from asmlint.binaries import bundles
from asmlint.binaries.regions import Allowance, DamageError, Region, TooLargeError
from asmlint.rules.coverage import reading as coverage

DAMAGED = "syntax/not-text"
_DEEPEST = 4  # a wheel, an archive in it, a library in that and its bundle are three
_OFFLOAD_SECTIONS = (".hip_fatbin", ".llvm.offloading")
# The start of a bundle or a code object. A program may hold a mere magic, to look for it itself.
_EMBEDDED = re.compile(
    rb"__CLANG_OFFLOAD_BUNDLE__[^\0]\0{7}|CCOB[\x01-\x09]\0[\0\x01]\0"
    rb"|\x10\xff\x10\xad[\x01\x02]\0\0\0|\x7fELF\x02\x01\x01..\0{7}[\x01\x03]\0\xe0\0\x01\0\0\0",
    re.DOTALL,
)
_ELF_HEADER = struct.Struct("<40xQ10xHH")
# Device code in forms that are not read, by the names that it ships under.
_PACKED_DEVICE_CODE = re.compile(r"\.(?:(?:co|hsaco)\.(?:gz|xz|zst|zlib|lz4)|aks2|kpack)$")
_LIBRARY_ERRORS = (
    *(DamageError, ELFError, ConstructError, zipfile.BadZipFile, zlib.error, LZMAError),
    *(zstandard.ZstdError, arpy.ArchiveFormatError, arpy.ArchiveAccessError, EOFError),
    # What those libraries raise for a number that is out of range, or a feature that they lack.
    *(ValueError, OverflowError, MemoryError, AssertionError, RuntimeError, struct.error),
)


class Image(NamedTuple):
    """A code object. Its region can be read until the next thing is found."""

    member: str  # its path within wheels and archives, or nothing
    region: Region
    bundled: bool = False  # those up to the next `BundleEnd` were built from the same source


class BundleEnd:
    """All the targets of one source have been given."""


class Unread(NamedTuple):
    """Something that may be device code, and cannot be checked."""

    member: str
    code: str  # of the rule that reports it
    reason: str
    target: str = ""


Found = Image | BundleEnd | Unread


@contextmanager
def as_damage() -> Iterator[None]:
    """Turn whatever a library makes of a damaged file into DamageError."""
    try:
        yield
    except _LIBRARY_ERRORS as error:
        raise DamageError(str(error) or type(error).__name__) from None
    except OSError as error:
        if error.errno:  # the disk's; bz2 raises one with no number
            raise
        raise DamageError(str(error)) from None


def damaged(member: str, error: DamageError) -> Unread:
    """Say that something could not be read."""
    reason = f"the binary is truncated or corrupt ({error}); build or copy it again"
    return Unread(member, DAMAGED, reason)


def contents(region: Region, most_unpacked: int | None) -> Generator[Found]:
    """Yield what is in a built file, in order."""
    try:
        yield from _Unpacker(Allowance(region.size, most_unpacked)).file(region, "", 0)
    except TooLargeError as error:
        yield BundleEnd()
        yield Unread("", DAMAGED, str(error))


class _Unpacker:
    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance

    def file(self, region: Region, member: str, depth: int) -> Iterator[Found]:
        """Look into a whole file or member. Damage to it does not affect its neighbours."""
        try:
            with as_damage():
                yield from self._by_kind(region, member, depth)
        except DamageError as error:
            yield BundleEnd()
            yield damaged(member, error)

    def _by_kind(self, region: Region, member: str, depth: int) -> Iterator[Found]:
        head = region.read(0, binaries.HEAD_BYTES)
        if binaries.is_code_object(head):
            yield Image(member, region)
        elif depth > _DEEPEST:
            yield Unread(member, DAMAGED, "it is packed too deeply; unpack it first")
        elif head.startswith(binaries.ZIP):
            yield from self._wheel(region, member, depth)
        elif head.startswith(binaries.ARCHIVE):
            yield from self._archive(region, member, depth)
        elif head.startswith(binaries.THIN_ARCHIVE):
            reason = "it is a thin archive, which only names its objects; check those"
            yield Unread(member, coverage.OTHER_LANGUAGE.code, reason)
        elif head.startswith(binaries.ELF):
            yield from self._host_elf(region, member)
        elif head.startswith((binaries.BUNDLE, binaries.COMPRESSED_BUNDLE)):
            yield from self._offload_section(region, member)
        else:
            yield from self._embedded(region, member)

    def _wheel(self, region: Region, member: str, depth: int) -> Iterator[Found]:
        with zipfile.ZipFile(region.open()) as wheel:
            for info in wheel.infolist():
                name = _joined(member, info.filename)
                try:
                    with as_damage(), wheel.open(info) as stream:
                        head = stream.read(binaries.HEAD_BYTES)
                        if not binaries.is_built(head):
                            yield from _other_member(name, head)
                            continue
                        stream.seek(0)
                        packed = region.within(info.header_offset, info.compress_size)
                        with self._allowance.unpacked(stream.read, info.file_size, packed) as inner:
                            yield from self.file(inner, name, depth + 1)
                except DamageError as error:
                    yield damaged(name, error)

    def _archive(self, region: Region, member: str, depth: int) -> Iterator[Found]:
        archive = arpy.Archive(fileobj=region.open())
        while header := archive.read_next_header():
            inner = region.within(header.file_offset, header.size)
            if header.type not in (arpy.HEADER_GNU_TABLE, arpy.HEADER_GNU_SYMBOLS):
                name = _joined(member, header.name.decode(errors="replace"))
                if binaries.is_built(head := inner.read(0, binaries.HEAD_BYTES)):
                    yield from self.file(inner, name, depth + 1)
                elif head.startswith(binaries.BITCODE):  # a host object, built with -flto
                    yield _not_machine_code(name, head)
                else:
                    yield from _other_member(name, head)

    def _host_elf(self, region: Region, member: str) -> Iterator[Found]:
        """Read the sections that are meant for device code, and search the rest for it too."""
        spans, bundle = [], []
        for section in ELFFile(region.open()).iter_sections():
            name, offset, size = section.name, section["sh_offset"], section["sh_size"]
            if name in _OFFLOAD_SECTIONS and section["sh_type"] == "SHT_NOBITS":
                reason = "its device code has been moved to another file; check that"
                yield Unread(member, coverage.NO_CODE.code, reason)
            elif name in _OFFLOAD_SECTIONS:
                spans.append((offset, size, True))
            elif name.encode().startswith(binaries.BUNDLE):  # -fgpu-rdc gives each target one
                spans.append((offset, size, False))
                bundle.append(bundles.BundleEntry(name, region.within(offset, size)))
        yield from self._entries(bundle, member)
        at = 0
        for offset, size, has_bundles in sorted(spans):
            yield from self._embedded(region.within(at, max(offset - at, 0)), member)
            if has_bundles:
                yield from self._offload_section(region.within(offset, size), member)
            at = offset + size
        yield from self._embedded(region.rest(at), member)

    def _offload_section(self, region: Region, member: str) -> Iterator[Found]:
        """Read bundles that follow each other, with only zeros between them."""
        at = region.search(re.compile(rb"[^\0]"), 0)
        while at is not None:
            if not _EMBEDDED.match(region.read(at, binaries.HEAD_BYTES)):
                raise DamageError(f"there is no bundle at byte {at} of its device code")
            unsized = region.read(at, 6) == binaries.COMPRESSED_BUNDLE + b"\1\0"
            size = yield from self._one(region.rest(at), member)
            at = region.search(_EMBEDDED if unsized else re.compile(rb"[^\0]"), at + size)

    def _embedded(self, region: Region, member: str) -> Iterator[Found]:
        """Find device code that a program holds as plain data."""
        at = region.search(_EMBEDDED, 0)
        while at is not None:
            try:
                with as_damage():
                    size = yield from self._one(region.rest(at), member)
            except DamageError:
                size = 1  # it only looked like the start of something
            at = region.search(_EMBEDDED, at + size)

    def _one(self, region: Region, member: str) -> Generator[Found, None, int]:
        """Read the bundle or code object at the start of a region, and return its size."""
        head = region.read(0, binaries.HEAD_BYTES)
        if head.startswith(binaries.COMPRESSED_BUNDLE):
            with bundles.decompressed(region, self._allowance) as (inner, size):
                if inner.read(0, len(binaries.BUNDLE)) != binaries.BUNDLE:
                    raise DamageError("what its bundle unpacks to is no bundle of code objects")
                yield from self._entries(bundles.plain_entries(inner)[0], member)
        elif head.startswith(binaries.BUNDLE):
            entries, size = bundles.plain_entries(region)
            yield from self._entries(entries, member)
        elif head.startswith(binaries.OFFLOAD_BINARY):
            entry, size = bundles.offload_binary(region)
            yield from self._entries([entry], member)
        else:
            size = _elf_size(region)
            yield Image(member, region.within(0, size))
        return size

    def _entries(self, entries: list[bundles.BundleEntry], member: str) -> Iterator[Found]:
        for name, region in entries:
            head = region.read(0, binaries.HEAD_BYTES)
            if binaries.is_code_object(head):
                yield Image(member, region, bundled=True)
            elif "amdgcn" in name or "amdgpu" in name or "spirv64-amd" in name:
                target = re.search(r"gfx[\w-]+|$", name)
                yield _not_machine_code(member, head)._replace(target=target[0] if target else "")
        if entries:
            yield BundleEnd()


def _joined(outer: str, inner: str) -> str:
    return f"{outer}/{inner}" if outer else inner


def _elf_size(region: Region) -> int:
    table, entry_size, count = _ELF_HEADER.unpack(region.read(0, _ELF_HEADER.size))
    sections = ELFFile(region.open()).iter_sections()
    ends = (s["sh_offset"] + s["sh_size"] for s in sections if s["sh_type"] != "SHT_NOBITS")
    return int(max(binaries.HEAD_BYTES, table + entry_size * count, *ends))


def _not_machine_code(member: str, head: bytes) -> Unread:
    if head.startswith(binaries.BITCODE):
        reason = "it is LLVM bitcode, which becomes machine code when it is linked; check that"
    elif head.startswith(binaries.SPIRV):
        reason = "it is SPIR-V, which is compiled when it is loaded; build with --offload-arch=gfxN"
    else:
        reason = "its device code is not a code object"
    return Unread(member, coverage.OTHER_LANGUAGE.code, reason)


def _other_member(name: str, head: bytes) -> Iterator[Unread]:
    if _PACKED_DEVICE_CODE.search(name) or (head and name.endswith(binaries.CODE_OBJECT_SUFFIXES)):
        reason = "it is packed in a way that asmlint does not read; unpack it first"
        yield Unread(name, coverage.OTHER_LANGUAGE.code, reason)
