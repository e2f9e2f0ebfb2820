"""LLVM's assembler, instruction printer and opcode descriptors, called in this process."""

from __future__ import annotations

import ctypes
import functools
import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

_COMPONENTS = ("amdgpuasmparser", "amdgpudesc", "amdgpuinfo", "amdgpuutils")


def llvm_config(*arguments: str) -> list[str]:
    """Return the words that llvm-config-22 prints."""
    return subprocess.check_output(["llvm-config-22", *arguments], text=True).split()


def build(library: Path) -> None:
    """Compile bridge.cpp. The link is static because libLLVM hides the AMDGPU helpers."""
    source = Path(__file__).with_suffix(".cpp")
    compile_flags = ["-shared", "-fPIC", "-O1", *llvm_config("--cxxflags")]
    link_flags = llvm_config("--link-static", "--ldflags", "--libs", *_COMPONENTS)
    link_flags += ["-Wl,--gc-sections,--exclude-libs=ALL", "-l:libz.so.1", "-l:libzstd.so.1"]
    subprocess.run(["g++", *compile_flags, source, "-o", library, *link_flags], check=True)


class Operand(NamedTuple):
    """One operand of a descriptor. Negative `register_class` and `tied_to` mean none."""

    name_id: int
    register_class: int
    type_id: int
    tied_to: int


@dataclass(frozen=True)
class Descriptor:
    """An MCInstrDesc, with the scheduling latency and matrix class of its opcode."""

    operands: tuple[Operand, ...]
    results: int
    uses: list[str]
    defs: list[str]
    size: int
    flags: int
    target_flags: int
    latency: int
    dgemm: bool
    xdl: bool


@dataclass(frozen=True)
class RegisterClass:
    """A register class; `members` maps names such as VGPR0_VGPR1 to register numbers."""

    name: str
    bits: int
    members: dict[str, int]


class Assembler:
    """LLVM set up for one processor and one feature string."""

    def __init__(self, library: Path, processor: str, features: str = "") -> None:
        self.processor = processor
        self._library = ctypes.CDLL(str(library))
        self._library.open_session.restype = ctypes.c_void_p
        session = self._library.open_session(processor.encode(), features.encode())
        self._session = ctypes.c_void_p(session)
        self.describe = functools.cache(self._describe)
        self.register_class = functools.cache(self._register_class)

    def _ask(self, name: str, *arguments: object) -> Any:
        function = getattr(self._library, name)
        function.restype = ctypes.c_char_p
        return json.loads(function(self._session, *arguments))

    def _describe(self, opcode: int) -> Descriptor:
        fields = self._ask("describe", opcode)
        fields["operands"] = tuple(Operand(*operand) for operand in fields["operands"])
        return Descriptor(**fields)

    def _register_class(self, number: int) -> RegisterClass:
        return RegisterClass(**self._ask("register_class", number))

    def predicates(self) -> int:
        """Return the assembler predicates that hold, as a bit set."""
        return sum(1 << bit for bit in self._ask("predicates"))

    def opcode_names(self) -> list[str]:
        """Return the name of every opcode, by number."""
        return list(self._ask("opcode_names"))

    def print(self, opcode: int, registers: Sequence[int]) -> str:
        """Spell an instruction. A register number of 0 stands for the immediate 0."""
        values = (ctypes.c_int * len(registers))(*registers)
        return str(self._ask("print", opcode, values)).strip()

    def resolve_alias(self, mnemonic: str) -> str:
        """Return the mnemonic that the assembler looks up in place of this one."""
        return str(self._ask("resolve_alias", mnemonic.encode())).strip("'")

    def assemble(self, text: str) -> int:
        """Return the opcode of a line that starts with a mnemonic, or -1 if it is refused."""
        return int(self._library.assemble(self._session, text.encode()))

    def last_error(self) -> str:
        """Return why the last line was refused."""
        return str(self._ask("last_error"))

    def last_operands(self) -> list[str | int | None]:
        """Return the last accepted line's operands: register names, numbers, None for symbols."""
        return list(self._ask("last_operands"))

    def last_size(self) -> int:
        """Return the length in bytes of the last accepted line's encoding."""
        return int(self._library.last_size(self._session))
