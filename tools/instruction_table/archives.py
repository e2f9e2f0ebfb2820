"""Tables that LLVM keeps private, read as plain data from its static libraries."""

from __future__ import annotations

import functools
import struct
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from .bridge import llvm_config

# Layouts of LLVM 22 on a 64-bit little-endian host.
_MATCH_ENTRY = struct.Struct("<HHHH52x")
_FEATURE_BITSET_BYTES = 48
_VARIANTS = 6
_SYMBOL_TABLE = 2


class MatchEntry(NamedTuple):
    """One way to write an opcode; `predicates` is the bit set that a processor must have."""

    mnemonic: str
    opcode: int
    predicates: int


def _symbols(library: str, member: str) -> dict[str, bytes]:
    """Return the contents of each symbol in one object file of a static library."""
    archive = Path(llvm_config("--libdir")[0], library)
    elf = subprocess.check_output(["ar", "p", archive, member])
    (headers,) = struct.unpack_from("<Q", elf, 0x28)
    (count,) = struct.unpack_from("<H", elf, 0x3C)
    sections = [struct.unpack_from("<4xI16xQQI", elf, headers + 64 * i) for i in range(count)]
    _, start, size, link = next(section for section in sections if section[0] == _SYMBOL_TABLE)
    found = {}
    for name, section, value, length in struct.iter_unpack("<I2xHQQ", elf[start : start + size]):
        if 0 < section < count:
            name += sections[link][1]
            value += sections[section][1]
            found[elf[name : elf.index(0, name)].decode()] = elf[value : value + length]
    return found


@functools.cache
def match_entries() -> list[MatchEntry]:
    """Return the assembler's match tables, in the order in which it tries them."""
    symbols = _symbols("libLLVMAMDGPUAsmParser.a", "AMDGPUAsmParser.cpp.o")
    names, bitsets = symbols["_ZL13MnemonicTable"], symbols["_ZL14FeatureBitsets"]
    entries = []
    for variant in range(_VARIANTS):
        for at, opcode, _, index in _MATCH_ENTRY.iter_unpack(symbols[f"_ZL11MatchTable{variant}"]):
            mnemonic = names[at + 1 : at + 1 + names[at]].decode()
            bitset = bitsets[index * _FEATURE_BITSET_BYTES : (index + 1) * _FEATURE_BITSET_BYTES]
            entries.append(MatchEntry(mnemonic, opcode, int.from_bytes(bitset, "little")))
    return entries


@functools.cache
def pseudo_opcodes() -> dict[int, list[int]]:
    """Map each encoded opcode to the code generator's opcodes that are lowered to it."""
    symbols = _symbols("libLLVMAMDGPUUtils.a", "AMDGPUBaseInfo.cpp.o")
    table = symbols["_ZZN4llvm6AMDGPU14getMCOpcodeGenEtNS0_9SubtargetEE5Table"]
    cells = [cell for (cell,) in struct.iter_unpack("<H", table)]
    # A row is a pseudo opcode and then its encoding in each family; rows are sorted.
    width = next(
        w for w in range(2, 40) if len(cells) % w == 0 and cells[::w] == sorted(set(cells[::w]))
    )
    pseudos = defaultdict(list)
    for row in range(0, len(cells), width):
        for encoded in set(cells[row + 1 : row + width]):
            pseudos[encoded].append(cells[row])
    return dict(pseudos)
