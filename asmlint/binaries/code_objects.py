"""Read a code object: its target, functions, descriptors, metadata and relocations."""

from __future__ import annotations

import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any, NamedTuple

import msgpack
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import NoteSection, Symbol, SymbolTableSection

from asmlint.binaries.regions import DamageError, Region
from asmlint.isa.abi import descriptors
from asmlint.isa.abi.machines import MACHINES
from asmlint.isa.encodings import S_CODE_END, S_NOP
from asmlint.isa.subtargets import Target

_HSA = 64  # the OS ABI
_METADATA_NOTE = 32
_OLD_KERNEL = "STT_LOOS"  # the type of a kernel's symbol in code object version 2
_OLD_HEADER_BYTES = 256
_FILL = (bytes(4), S_CODE_END)
_MOST_PADDING = 256  # bytes: kernels are aligned to that
_SECTION_ADDRESS = 16  # where `sh_addr` is in a section's header
_NOT_A_LABEL = re.compile(r"[vsa]\d+|ttmp\d+|(vcc|exec)(_lo|_hi)?|m0|scc|null|off|\d.*|\.|")


class _RelocationType(NamedTuple):
    suffix: str  # in assembly
    size: int = 4
    shift: int = 0
    relative: bool = False


# From "Relocation Records" in LLVM's AMDGPU usage guide.
_RELOCATIONS = {
    1: _RelocationType("@abs32@lo"),
    2: _RelocationType("@abs32@hi"),
    3: _RelocationType("@abs64", 8),
    4: _RelocationType("@rel32", relative=True),
    5: _RelocationType("@rel64", 8, relative=True),
    6: _RelocationType(""),
    7: _RelocationType("@gotpcrel"),
    8: _RelocationType("@gotpcrel32@lo"),
    9: _RelocationType("@gotpcrel32@hi"),
    10: _RelocationType("@rel32@lo", relative=True),
    11: _RelocationType("@rel32@hi", shift=32, relative=True),
    14: _RelocationType("", 2, relative=True),  # a branch
}
_ABS64, _BRANCH = 3, 14


class Fixup(NamedTuple):
    """A field of an instruction that the linker has yet to fill in."""

    symbol: str
    suffix: str
    addend: int
    address: int | None  # of the symbol, if it is in this object


class DataSection(NamedTuple):
    """A section that is loaded beside the code."""

    name: str
    places: range
    octets: bytes  # none if it is all zeros
    writable: bool
    has_addresses: bool  # which the linker or the loader would fill in


@dataclass
class Function:
    """A kernel, a device function, or code between those that has no symbol."""

    symbol: str
    label: str  # the symbol as assembly can spell it, and unlike any other
    address: int
    size: int
    offset: int  # in the code object
    sized: bool  # its symbol says where it ends
    descriptor: bytes = b""
    labels: dict[int, str] = field(default_factory=dict)  # those inside it, by address


def target_of(region: Region) -> Target:
    """Return the target that a code object's header names."""
    head = region.within(0, 64).read(0, 64)
    flags = int.from_bytes(head[48:52], "little")
    name = MACHINES.get(flags & 0xFF, f"an unknown processor (number {flags & 0xFF:#x})")
    if head[7] == _HSA and head[8] >= 2:
        return Target(name, {0x200: False, 0x300: True}.get(flags & 0x300))
    return Target(name, True if flags & 0x100 else None)


class CodeObject:
    """What a code object's tables say. Its code stays on disk until it is asked for.

    In an object that is not linked, every section starts at 0, so each is given an address here.
    """

    def __init__(self, region: Region) -> None:
        self.region, self.target = region, target_of(region)
        head = region.read(0, 9)
        self.version = head[8] + 2 if head[7] == _HSA else None
        self._elf = elf = ELFFile(region.open())
        self._sections = list(elf.iter_sections())
        if not self._sections:
            raise DamageError("it has no table of sections")
        self._linked = elf["e_type"] != "ET_REL"
        self._bases = self._lay_out()
        self.has_line_tables = any(s.name == ".debug_line" and s["sh_size"] for s in self._sections)
        self.fixups: dict[int, Fixup] = {}
        self.pointers: dict[int, int] = {}  # the address that each slot of the GOT will hold
        self._patches: list[tuple[int, bytes]] = []
        self._labels: set[str] = set()
        self._unfilled: list[int] = []  # the places of the relocations that are not carried out
        self._relocate()
        self.functions = list(self._functions())
        self._starts = [function.address for function in self.functions]
        self._metadata = dict(self._kernel_metadata())

    def _lay_out(self) -> list[int]:
        bases, free = [], 0
        for section in self._sections:
            if section["sh_type"] != "SHT_NOBITS":
                self.region.within(section["sh_offset"], section["sh_size"])
            placed = not self._linked and section["sh_flags"] & SH_FLAGS.SHF_ALLOC
            bases.append(free if placed else section["sh_addr"])
            free += -(-section["sh_size"] // 4096) * 4096 if placed else 0
        return bases

    def _address(self, symbol: Symbol) -> int | None:
        index = symbol["st_shndx"]
        if not isinstance(index, int) or index >= len(self._sections):
            return None
        return int(symbol["st_value"] + (0 if self._linked else self._bases[index]))

    def _offset(self, index: int, address: int) -> int:
        return int(self._sections[index]["sh_offset"] + address - self._bases[index])

    def _relocate(self) -> None:
        """Do what the linker would for code in this object, and note the rest."""
        for table in self._sections:
            if not isinstance(table, RelocationSection) or not table.is_RELA():
                continue
            owner, symbols = (self._elf.get_section(table[key]) for key in ("sh_info", "sh_link"))
            loaded = self._linked or owner["sh_flags"] & SH_FLAGS.SHF_ALLOC
            if not (loaded and isinstance(symbols, SymbolTableSection)):
                continue
            for entry in table.iter_relocations():
                symbol, number = symbols.get_symbol(entry["r_info_sym"]), entry["r_info_type"]
                kind, address = _RELOCATIONS.get(number), self._address(symbol)
                place, addend = entry["r_offset"], entry["r_addend"]
                if self._linked:
                    self._unfilled.append(place)
                    if number == _ABS64 and address is not None:
                        self.pointers[place] = address + addend
                    continue
                place += self._bases[table["sh_info"]]
                if kind and kind.relative and address is not None:
                    value = address + addend - place
                    value = (value - 4) // 4 if number == _BRANCH else value >> kind.shift
                    data = (value % (1 << 8 * kind.size)).to_bytes(kind.size, "little")
                    self._patches.append((self._offset(table["sh_info"], place), data))
                    continue
                self._unfilled.append(place)
                if kind:
                    self.fixups[place] = Fixup(_spelt(symbol.name), kind.suffix, addend, address)
        self._patches.sort()

    def _read(self, offset: int, size: int) -> bytes:
        data = bytearray(self.region.within(offset, size).read(0, size))
        first, last = (bisect_left(self._patches, (at,)) for at in (offset, offset + size))
        for at, patch in self._patches[first:last]:
            data[at - offset : at - offset + len(patch)] = patch
        return bytes(data[:size])

    def _functions(self) -> Iterator[Function]:
        tables = [s for s in self._sections if isinstance(s, SymbolTableSection)]
        fullest = max(tables, key=SymbolTableSection.num_symbols, default=None)
        inside: dict[int, list[_Symbol]] = {}
        kernels: dict[int, tuple[str, bytes]] = {}
        for symbol in fullest.iter_symbols() if fullest else ():
            if (address := self._address(symbol)) is None or not symbol.name:
                continue
            index, kind = symbol["st_shndx"], symbol["st_info"]["type"]
            if symbol.name.endswith(".kd") or kind == _OLD_KERNEL:
                name, entry, descriptor = self._kernel(symbol, self._offset(index, address))
                kernels[address + entry] = name, descriptor
            size = symbol["st_size"]
            if kind == _OLD_KERNEL:
                kind, size = "STT_OBJECT", _OLD_HEADER_BYTES
            inside.setdefault(index, []).append(_Symbol(address, kind, size, symbol.name))
        order = sorted(range(len(self._sections)), key=self._bases.__getitem__)
        for index in order:
            section = self._sections[index]
            if section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR and section["sh_type"] != "SHT_NOBITS":
                yield from self._section_functions(index, inside.get(index, []), kernels)
        if kernels:
            raise DamageError(f"the code of {next(iter(kernels.values()))[0]} is not in it")

    def _kernel(self, symbol: Symbol, offset: int) -> tuple[str, int, bytes]:
        """Return a kernel's name, the distance from its descriptor to its code, and the former."""
        old = not symbol.name.endswith(".kd")
        data = self._read(offset, _OLD_HEADER_BYTES if old else descriptors.SIZE)
        entry = int.from_bytes(data[descriptors.ENTRY_OFFSET], "little", signed=True)
        descriptor = descriptors.from_old_header(data) if old else data
        return symbol.name.removesuffix(".kd"), entry, descriptor

    def _section_functions(
        self, index: int, symbols: list[_Symbol], kernels: dict[int, tuple[str, bytes]]
    ) -> Iterator[Function]:
        """Cut a section at its symbols. One with no size runs to the next, less the padding."""
        start = self._bases[index]
        end = start + self._sections[index]["sh_size"]
        symbols = sorted(one for one in symbols if start <= one.address < end)
        heads = {one.address: one for one in symbols if one.kind in ("STT_OBJECT", "STT_FUNC")}
        for address in (address for address in kernels if start <= address < end):
            size = heads[address].size if address in heads else 0
            heads[address] = _Symbol(address, "STT_FUNC", size, kernels[address][0])
        # Hand-written code need have no symbol at all.
        name = next((one.name for one in symbols if one.address == start), "")
        is_bare = not any(one.kind == "STT_FUNC" for one in heads.values())
        heads.setdefault(start, _Symbol(start, "STT_FUNC", 0, name or ("code" if is_bare else "")))
        ordered = sorted(heads.values())
        places = [one.address for one in symbols]
        for head, limit in zip(ordered, [*(one.address for one in ordered[1:]), end], strict=True):
            stop = min(head.address + head.size, limit) if head.size else limit
            own = [(head.name, head.address, stop)] if head.kind == "STT_FUNC" else []
            rest = stop if own or head.size else head.address  # data may be followed by code
            for name, first, last in (*own, ("", rest, limit)):
                if not (sized := bool(name and head.size)):
                    first, last = self._unpadded(index, first, last, keep_start=bool(name))
                if first < last or (name and first in kernels):
                    label = self._unique(name or f"code_{first:x}", first)
                    offset = self._offset(index, first)
                    function = Function(name, label, first, last - first, offset, sized)
                    function.descriptor = kernels.pop(first, ("", b""))[1]
                    for one in symbols[bisect_left(places, first) : bisect_left(places, last)]:
                        if one.kind == "STT_NOTYPE" and one.name != name:
                            function.labels[one.address] = self._unique(one.name, one.address)
                    yield function

    def _unpadded(self, index: int, first: int, last: int, keep_start: bool) -> tuple[int, int]:
        """Narrow a stretch of code to what is not padding. An instruction may end in zeros."""
        data = self.region.read(self._offset(index, first), last - first)
        start, stop = 0, len(data)
        while not keep_start and data[start : start + 4] in _FILL:
            start += 4
        while stop > start and data[max(stop - 4, 0) : stop] in (*_FILL, S_NOP):
            stop -= 4
        if start < stop <= len(data) - 4 and not _may_end_code(data[stop - 4 : stop]):
            stop += 4
        return first + start, first + max(start, stop)

    def _unique(self, name: str, address: int) -> str:
        label = _spelt(name)
        while label in self._labels:
            label += f".{address:x}"
        self._labels.add(label)
        return label

    def _kernel_metadata(self) -> Iterator[tuple[str, bytes]]:
        """Yield each kernel's metadata still packed, which takes a tenth of the memory."""
        notes = (n for s in self._sections if isinstance(s, NoteSection) for n in s.iter_notes())
        for note in notes:
            if note["n_name"] == "AMDGPU" and str(note["n_type"]) == str(_METADATA_NOTE):
                reader = msgpack.Unpacker(max_buffer_size=0, unicode_errors="replace")
                reader.feed(note["n_descdata"])
                try:
                    for _ in range(reader.read_map_header()):
                        if reader.unpack() != "amdhsa.kernels":
                            reader.skip()
                            continue
                        for _ in range(reader.read_array_header()):
                            kernel = reader.unpack()
                            yield kernel[".symbol"].removesuffix(".kd"), msgpack.packb(kernel)
                except (msgpack.UnpackException, KeyError, TypeError, AttributeError):
                    raise DamageError("its metadata is not that of AMDHSA") from None

    def metadata(self, function: Function) -> dict[str, Any]:
        """Return what the notes say of a kernel."""
        packed = self._metadata.get(function.symbol) if function.descriptor else None
        return dict(msgpack.unpackb(packed)) if packed else {}

    def code(self, function: Function) -> bytes:
        """Return a function's machine code."""
        return self._read(function.offset, function.size)

    @cached_property
    def data_sections(self) -> list[DataSection]:
        """The sections of constants and variables."""
        found = []
        for section, base in zip(self._sections, self._bases, strict=True):
            kind, flags, size = section["sh_type"], section["sh_flags"], section["sh_size"]
            is_data = flags & (SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_EXECINSTR) == SH_FLAGS.SHF_ALLOC
            if is_data and kind in ("SHT_PROGBITS", "SHT_NOBITS"):
                places, writable = range(base, base + size), bool(flags & SH_FLAGS.SHF_WRITE)
                octets = self._read(section["sh_offset"], size) if kind == "SHT_PROGBITS" else b""
                unfilled = any(place in places for place in self._unfilled)
                found.append(DataSection(_spelt(section.name), places, octets, writable, unfilled))
        return found

    def function_at(self, address: int) -> Function | None:
        """Return the function that an address is in."""
        number = bisect_right(self._starts, address) - 1
        function = self.functions[number] if number >= 0 else None
        return function if function and address < function.address + function.size else None

    def run_into(self, function: Function) -> Function | None:
        """Return the code that goes on from a function which does not end in a jump."""
        number = bisect_right(self._starts, function.address)
        after = self.functions[number] if number < len(self.functions) else None
        near = after and 0 <= after.offset - function.offset - function.size < _MOST_PADDING
        return after if after and near and not (function.sized and after.symbol) else None

    def save(self, stream: IO[bytes]) -> None:
        """Write a copy whose sections have the addresses that are used here."""
        for offset in range(0, self.region.size, 1 << 20):
            stream.write(self.region.read(offset, 1 << 20))
        for index, base in enumerate(self._bases):
            stream.seek(self._elf["e_shoff"] + index * self._elf["e_shentsize"] + _SECTION_ADDRESS)
            stream.write(struct.pack("<Q", base))


class _Symbol(NamedTuple):
    address: int
    kind: str
    size: int
    name: str


def _may_end_code(word: bytes) -> bool:
    """Say whether a word is SOPP or SOP1, as `s_endpgm`, a branch and a return are."""
    return len(word) == 4 and word[3] in (0xBE, 0xBF) and word[2] >= 0x80 and word != S_NOP


def _spelt(name: str) -> str:
    """Return a symbol as a label. Nothing in its name may be taken for assembly."""
    label = re.sub(r"[^\w.$]", "_", name, flags=re.ASCII)
    return f"_{label}" if _NOT_A_LABEL.fullmatch(label) else label
