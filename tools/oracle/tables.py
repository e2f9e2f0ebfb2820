"""LLVM's opcode descriptions, read as plain data from its static libraries."""

import functools
import re
import struct
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from .llvm import MAJOR, OracleError, run


def _archive_member(archive: Path, name: str) -> bytes:
    """Return one object file out of a GNU `ar` archive."""
    try:
        data = archive.read_bytes()
    except OSError as exc:
        raise OracleError(f"{exc}: install llvm-{MAJOR}-dev") from None
    position, long_names = 8, b""
    while position < len(data):
        title = data[position : position + 16].rstrip()
        size = int(data[position + 48 : position + 58])
        body = data[position + 60 : position + 60 + size]
        if title == b"//":
            long_names = body
        elif title[1:].isdigit() and long_names.startswith(f"{name}/".encode(), int(title[1:])):
            return body
        position += 60 + size + size % 2
    raise OracleError(f"{archive} has no member {name}")


def _c_string(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode()


def _elf_symbols(elf: bytes, *wanted: str) -> list[bytes]:
    """Return the contents of the named data symbols of an ELF64 object file."""
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    (count,) = struct.unpack_from("<H", elf, 0x3C)
    sections = [struct.unpack_from("<4xI16xQQI", elf, table + 64 * i) for i in range(count)]
    _, start, size, link = next(section for section in sections if section[0] == 2)
    found: dict[str, bytes] = {}
    for name, index, value, length in struct.iter_unpack("<I2xHQQ", elf[start : start + size]):
        symbol = _c_string(elf, sections[link][1] + name)
        if symbol in wanted:
            begin = sections[index][1] + value
            found[symbol] = elf[begin : begin + length]
    if missing := set(wanted) - set(found):
        raise OracleError(f"LLVM's static libraries lack {sorted(missing)}")
    return [found[symbol] for symbol in wanted]


@dataclass(frozen=True)
class Opcode:
    """The part of an MCInstrDesc that is needed to write MIR."""

    name: str
    ties: tuple[int | None, ...]  # per explicit operand: the result it must share a register with
    def_count: int
    implicit_defs: tuple[str, ...]
    implicit_uses: tuple[str, ...]
    may_load: bool
    may_store: bool


class Tables:
    """Opcode descriptions, and the way back from encoded opcodes to pseudo opcodes."""

    _DESC = struct.Struct("<HHBBHBBHH2xQQ")
    _OPERAND = struct.Struct("<4xH")
    _REGISTER = struct.Struct("<I20x")

    def __init__(self) -> None:
        libdir = Path(run("llvm-config", "--libdir").strip())
        self._descs, names, name_offsets, registers, register_names = _elf_symbols(
            _archive_member(libdir / "libLLVMAMDGPUDesc.a", "AMDGPUMCTargetDesc.cpp.o"),
            "_ZN4llvm11AMDGPUDescsE",
            "_ZN4llvm19AMDGPUInstrNameDataE",
            "_ZN4llvm22AMDGPUInstrNameIndicesE",
            "_ZN4llvm13AMDGPURegDescE",
            "_ZN4llvm16AMDGPURegStringsE",
        )
        (encodings,) = _elf_symbols(
            _archive_member(libdir / "libLLVMAMDGPUUtils.a", "AMDGPUBaseInfo.cpp.o"),
            "_ZZN4llvm6AMDGPU14getMCOpcodeGenEtNS0_9SubtargetEE5Table",
        )
        self._names = [_c_string(names, at) for (at,) in struct.iter_unpack("<I", name_offsets)]
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._registers = [
            _c_string(register_names, at) for (at,) in self._REGISTER.iter_unpack(registers)
        ]
        # Each row is a pseudo opcode followed by its encoded opcode in every family.
        cells = [cell for (cell,) in struct.iter_unpack("<H", encodings)]
        width = next(
            w for w in range(2, 40) if len(cells) % w == 0 and cells[::w] == sorted(set(cells[::w]))
        )
        self._pseudos: dict[int, list[int]] = defaultdict(list)
        for row in range(0, len(cells), width):
            for real in set(cells[row + 1 : row + width]):
                self._pseudos[real].append(cells[row])

    def describe(self, number: int) -> Opcode:
        """Decode one descriptor; the array is stored last opcode first."""
        total = len(self._names)
        own, operands, defs, _, _, uses, writes, first, at, flags, _ = self._DESC.unpack_from(
            self._descs, (total - 1 - number) * self._DESC.size
        )
        if own != number:
            raise OracleError("unexpected MCInstrDesc layout in LLVM's static libraries")
        extras = total * self._DESC.size  # operand and implicit register lists follow the array
        start = extras + first * self._OPERAND.size
        infos = self._OPERAND.iter_unpack(
            self._descs[start : start + operands * self._OPERAND.size]
        )
        ids = struct.unpack_from(f"<{uses + writes}H", self._descs, extras + 2 * at)
        implicit = tuple(mir_register(self._registers[i]) for i in ids)
        return Opcode(
            name=self._names[number],
            ties=tuple(info >> 4 & 15 if info & 1 else None for (info,) in infos),
            def_count=defs,
            implicit_defs=implicit[uses:],
            implicit_uses=implicit[:uses],
            may_load=bool(flags >> 19 & 1),
            may_store=bool(flags >> 20 & 1),
        )

    def pseudo(self, real: str) -> Opcode:
        """Return the opcode that the code generator uses for an encoded one."""
        names = [self._names[number] for number in self._pseudos.get(self._numbers[real], [])]
        if real.startswith(("V_DUAL_", "IMAGE_")):  # these have no pseudo form
            names = [real]
        if not names:  # a few encodings are missing from the table: drop the family suffix
            stem = re.sub(r"(_vi|_gfx\d+[a-z]?)+$", "", real)
            names = [n for n in (stem, stem + "_e64") if n != real and n in self._numbers]
        if not names:
            raise OracleError(f"{real} has no code generator opcode")
        name = min(names, key=len)
        if name.startswith("DS_") and name + "_gfx9" in self._numbers:
            name += "_gfx9"  # from gfx9 on, LDS accesses do not read m0
        if (free := name.replace("twoaddr", "threeaddr")) in self._numbers:
            name = free  # a WMMA's C need not be its destination
        return self.describe(self._numbers[name])


@functools.cache
def tables() -> Tables:
    """Return the tables, read once."""
    return Tables()


def mir_register(name: str) -> str:
    """Spell one of the assembler's registers as MIR does."""
    return "$" + re.sub(r"_(vi|ci|gfx9plus|gfxpre11|gfx11plus)(?=_|$)", "", name.lower())
