"""Decode machine code with llvm-objdump, and find the next instruction where that fails."""

from __future__ import annotations

import re
import struct
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate

from asmlint.host import programs
from asmlint.isa.encodings import LONGEST_INSTRUCTION, S_NOP, instruction_size, respelt
from asmlint.isa.spellings import NOP
from asmlint.isa.subtargets import Subtarget
from asmlint.syntax.host import Decoded, ToolError

_SECONDS = 600
_INSTRUCTION = re.compile(r"^\t([^.\n].*?)\s*// ([0-9A-F]+):((?: [0-9A-F]{8})+)", re.MULTILINE)
_COMMENT = re.compile(r"\s*/\*.*?\*/")
_NOT_DECODED = re.compile(r"/\*\s*invalid|<invalid|<illegal", re.IGNORECASE)
_EM_AMDGPU = 224
_ANY_AMDGCN = 0x2C  # gfx900: it makes the file one for the architecture, and --mcpu overrides it
_WINDOW = 96  # the bytes that are decoded again after a word that was not understood
_MOST_ROUNDS = 6  # of that; real code is back in step after one or two
_SEPARATOR = S_NOP * (LONGEST_INSTRUCTION // 4)


@lru_cache(maxsize=4)
def disassemble(subtarget: Subtarget, code: bytes) -> list[Decoded]:
    """Cover some machine code with instructions. One that cannot be decoded has no text.

    After such an instruction's first word, objdump takes its other words for instructions, and
    may swallow real ones. So its size is worked out from its format, and decoding starts anew.
    """
    known = {one.offset: one for one in _objdump(subtarget, code)}
    tried: set[int] = set()
    for _ in range(_MOST_ROUNDS):
        doubtful = [
            one.offset
            for one in _walk(subtarget, code, known)
            if one.offset not in tried and (not one.text or "_ld_scale" in one.text)
        ]
        if not doubtful:
            break
        tried.update(doubtful)
        for one in _decode_windows(subtarget, code, doubtful):
            if one.offset not in known or one.size > known[one.offset].size:
                known[one.offset] = one
    return list(_walk(subtarget, code, known))


def _walk(subtarget: Subtarget, code: bytes, known: dict[int, Decoded]) -> Iterator[Decoded]:
    offset = 0
    while offset < len(code):
        if not (one := known.get(offset)):
            size = instruction_size(subtarget, code[offset : offset + 8])
            one = Decoded(offset, min(size, len(code) - offset), "")
        yield one
        offset += one.size


def _decode_windows(subtarget: Subtarget, code: bytes, starts: list[int]) -> Iterator[Decoded]:
    """Decode a stretch from each start, all in one run of objdump."""
    windows = [respelt(subtarget, code[start : start + _WINDOW]) for start in starts]
    places = list(accumulate((len(window) + len(_SEPARATOR) for window in windows), initial=0))
    for one in _objdump(subtarget, _SEPARATOR.join(windows)):
        number = bisect_right(places, one.offset) - 1
        within = one.offset - places[number]
        whole = within + one.size <= len(windows[number])
        if whole and within + LONGEST_INSTRUCTION <= _WINDOW:
            yield one._replace(offset=starts[number] + within)


def _objdump(subtarget: Subtarget, code: bytes) -> Iterable[Decoded]:
    # From gfx11 on, the upper half of a register is only decoded if it is asked for.
    features = f"+wavefrontsize{subtarget.wave_size}" + (
        ",+real-true16" if subtarget.generation > 10 else ""
    )
    flags = "-d", "-z", f"--mcpu={subtarget.name}", f"--mattr={features}"
    try:
        listing = programs.run([_find(subtarget.name), *flags, "-"], _elf_around(code), _SECONDS)
    except ToolError as error:
        reason = str(error).splitlines()[0]
        raise ToolError(
            f"decoding it needs llvm-objdump ({reason}); install LLVM 22 or ROCm"
        ) from None
    return (
        Decoded(int(address, 16), 4 * len(words.split()), _COMMENT.sub("", text))
        for text, address, words in _INSTRUCTION.findall(listing)
        if not _NOT_DECODED.search(text)
    )


def _find(subtarget: str) -> str:
    """Return the first installed objdump that knows a processor."""
    reason = "it is not on PATH or in ROCm"
    for path in programs.find("llvm-objdump"):
        try:
            if _knows(path, subtarget):
                return path
            reason = f"none of those installed knows {subtarget}"
        except ToolError as error:
            reason = str(error)
    raise ToolError(reason)


@lru_cache(maxsize=128)
def _knows(objdump: str, subtarget: str) -> bool:
    """An objdump that lacks a processor only warns, and then decodes as if for another."""
    command = [objdump, "-d", f"--mcpu={subtarget}", "-"]
    said = programs.run(command, _elf_around(S_NOP), _SECONDS, with_errors=True)
    return NOP in said and "not a recognized processor" not in said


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
