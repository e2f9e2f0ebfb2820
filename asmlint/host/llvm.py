"""Decode machine code with llvm-objdump, and read a code object's notes with llvm-readelf."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from functools import lru_cache

from asmlint.host import programs
from asmlint.syntax.host import Decoded, ToolError
from asmlint.syntax.source import without_comments

_SECONDS = 120
_INSTRUCTION = re.compile(r"^\t([^.\n].*?)\s*// ([0-9A-F]+):((?: [0-9A-F]{8})+)", re.MULTILINE)
_DAMAGE = re.compile(r"error: '(?:-|<stdin>)': (?!can't find target)(?:.*corrupt: )?(.*)")
_EM_AMDGPU = 224
_ANY_AMDGCN = 0x2C  # gfx900: it makes the file one for the architecture, and --mcpu overrides it


def _run(tool: str, flags: list[str], elf: bytes, processor: str = "") -> str:
    """Run the first installed copy of a tool that knows the processor."""
    reason = "it is not on PATH or in ROCm"
    for path in programs.find(tool):
        try:
            if not processor or _knows(path, processor):
                return programs.run([path, *flags, "-"], elf, _SECONDS)
            reason = f"none of those installed knows {processor}"
        except ToolError as error:
            if damage := _DAMAGE.search(str(error)):
                message = f"it is truncated or corrupt ({damage[1]}); build or copy it again"
                raise ToolError(message, code="syntax/not-text") from None
            reason = str(error).splitlines()[0]
    raise ToolError(f"decoding it needs {tool} ({reason}); install LLVM 22 or ROCm")


@lru_cache(maxsize=32)
def _knows(objdump: str, processor: str) -> bool:
    """An objdump that lacks a processor only warns, and then decodes as if for another."""
    command = [objdump, "-d", f"--mcpu={processor}", "-"]
    said = programs.run(command, _elf_around(bytes.fromhex("000080bf")), _SECONDS, with_errors=True)
    return "s_nop" in said and "not a recognized processor" not in said


def _elf_around(code: bytes) -> bytes:
    """Return a relocatable file whose only content is a text section."""
    names = b"\0.text\0.shstrtab\0"
    body = (code + names).ljust(-(-(len(code) + len(names)) // 8) * 8, b"\0")
    section = struct.Struct("<IIQQQQIIQQ")
    header = struct.pack(
        "<4sBBBBB7xHHIQQQIHHHHHH",
        *(b"\x7fELF", 2, 1, 1, 64, 2),  # 64 bits, little-endian, the HSA ABI
        *(1, _EM_AMDGPU, 1, 0, 0, 64 + len(body), _ANY_AMDGCN),
        *(64, 0, 0, section.size, 3, 2),
    )
    text = section.pack(1, 1, 6, 0, 64, len(code), 0, 0, 4, 0)
    strings = section.pack(7, 3, 0, 0, 64 + len(code), len(names), 0, 0, 1, 0)
    return header + body + bytes(section.size) + text + strings


@lru_cache(maxsize=4)
def disassemble(processor: str, wave_size: int, code: bytes) -> list[Decoded]:
    """Return the instructions in some machine code."""
    flags = ["-d", "-z", f"--mcpu={processor}", f"--mattr=+wavefrontsize{wave_size}"]
    listing = _run("llvm-objdump", flags, _elf_around(code), processor)
    return [
        Decoded(int(address, 16), 4 * len(words.split()), without_comments(text))
        for text, address, words in _INSTRUCTION.findall(listing)
    ]


def list_object(elf: bytes) -> str:
    """Return a code object as assembly, with its labels, descriptors and metadata."""
    notes = _run("llvm-readelf", ["--file-header", "--notes"], elf)
    if not (flags := re.search(r"Flags:.*?(gfx[\w-]+)(.*)", notes)):
        raise ToolError("its processor is not one that llvm-readelf knows; install LLVM 22 or ROCm")
    processor, xnack = flags[1], re.search(r"xnack[+-]", flags[2])
    shown = ["-d", "-z", "--symbolize-operands", "--no-leading-addr"]
    if size := re.search(r"\.wavefront_size: *(32|64)", notes):
        shown.append(f"--mattr=+wavefrontsize{size[1]}")
    listing = _run("llvm-objdump", shown, elf, processor)
    data = _run("llvm-objdump", ["-D", "--section=.rodata"], elf, processor)
    blocks = re.findall(r"(?ms)^\.amdhsa_kernel (\S+)$(.*?)^\.end_amdhsa_kernel", data)
    lines = [
        f'\t.amdgcn_target "amdgcn-amd-amdhsa--{processor}{":" + xnack[0] if xnack else ""}"',
        f"\t.amdhsa_code_object_version {elf[8] + 2}",
        "\t.text",
        *_code(listing, {name for name, _ in blocks}),
        "\t.rodata",
        *(f"\t.p2align 6\n.amdhsa_kernel {name}{body}.end_amdhsa_kernel" for name, body in blocks),
    ]
    if metadata := re.search(r"(?ms)^ *(---$.*?^\.\.\.)$", notes):
        lines += "\t.amdgpu_metadata", metadata[1], "\t.end_amdgpu_metadata"
    return "\n".join(lines) + "\n"


def _code(listing: str, kernels: set[str]) -> Iterator[str]:
    for line in listing.splitlines():
        if label := re.fullmatch(r"<(.+)>:", line):
            if (name := label[1]) in kernels:
                yield from (f"\t.globl {name}", "\t.p2align 8", f"\t.type {name},@function")
            yield f"{name}:" if re.fullmatch(r"[\w.$]+", name) else f'"{name}":'
        elif line.startswith("\t"):
            yield without_comments(line)
