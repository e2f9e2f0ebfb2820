"""The files and programs of the machine that asmlint runs on."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from asmlint.host import journal
from asmlint.isa.subtargets import Subtarget
from asmlint.syntax.host import Decoded
from asmlint.syntax.limits import INCLUDE_BYTES


def decode(data: bytes) -> str:
    """Turn bytes into text that gives the same bytes back, even those that are not UTF-8."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    """Undo `decode`."""
    return text.encode("utf-8", "surrogateescape")


def read_include(path: str) -> str:
    """Read a file that another names."""
    notes = journal.current
    try:
        data = read_regular(path, INCLUDE_BYTES)
    except OSError as error:
        if notes:
            notes.files[path] = str(error)
        raise
    if notes:
        notes.files[path] = journal.digest(data)
    return decode(data)


def fingerprint(path: str) -> str:
    """Return what a journal would now say of a file."""
    with journal.kept_in(journal.Journal()) as notes, suppress(OSError):
        read_include(path)
    return notes.files[path]


def read_regular(path: str, most: int) -> bytes:
    """Read a file, or raise OSError. Devices and pipes could block or never end."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file")
    if status.st_size > most:
        raise OSError(errno.EFBIG, f"it is larger than {most >> 20} MiB")
    with open(path, "rb") as stream:
        return stream.read(status.st_size)


class SystemHost:
    """The reader's `Host`. Programs are looked for only when a file needs one."""

    def __init__(self, read: Callable[[str], str]) -> None:
        self._read = read

    def read(self, path: str) -> str:
        return self._read(path)

    def preprocess(
        self, text: str, folders: Sequence[str], defines: Mapping[str, int | str]
    ) -> list[tuple[str | None, int, str]]:
        from asmlint.host.preprocessor import preprocess

        if journal.current:
            journal.current.is_whole = False
        return preprocess(text, folders, defines)

    def disassemble(self, subtarget: Subtarget, code: bytes) -> list[Decoded]:
        from asmlint.host.disassembler import disassemble

        return disassemble(subtarget, code)

    def demangle(self, symbols: Sequence[str]) -> dict[str, str]:
        from asmlint.host.symbols import demangle

        return demangle(symbols)
