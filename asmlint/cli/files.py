"""Read and replace the user's files."""

from __future__ import annotations

import errno
import os
import stat
import sys
from pathlib import Path

from asmlint.binaries import HEAD_BYTES, is_built
from asmlint.host import decode, encode
from asmlint.syntax.inputs.languages import SUFFIXES

STDIN = "-"


def read(path: str) -> str:
    """Return the contents of a file that the user has named, or of standard input."""
    return decode(sys.stdin.buffer.read() if path == STDIN else Path(path).read_bytes())


def head(path: str) -> bytes:
    """Return the first bytes of a regular file. A pipe would lose them, so it has none."""
    try:
        if path == STDIN or not os.path.isfile(path):
            return b""
        with open(path, "rb") as stream:
            return stream.read(HEAD_BYTES)
    except OSError:
        return b""


def is_kernel_file(path: str) -> bool:
    """Say whether a path is that of assembly or of a built file, which no output may replace."""
    return path.lower().endswith(SUFFIXES) or is_built(head(path))


def replace(path: str, text: str, expected: str | None = None, create: bool = False) -> None:
    """Give a file new contents all at once, or raise OSError and leave it as it was."""
    path = os.path.realpath(path)
    before = None if create and not os.path.exists(path) else os.stat(path)
    if before and not stat.S_ISREG(before.st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file")
    # A rename would succeed on a read-only file, and so would root.
    if before and not (before.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError(errno.EACCES, "it is read-only")
    if expected is not None and read(path) != expected:
        raise OSError(errno.EAGAIN, "it changed while it was being checked")
    temporary = os.path.join(os.path.dirname(path), f".asmlint-{os.urandom(8).hex()}")
    try:
        with open(temporary, "xb") as stream:
            if before and hasattr(os, "geteuid") and os.geteuid() == 0:
                os.chown(temporary, before.st_uid, before.st_gid)
            if before:
                os.chmod(temporary, stat.S_IMODE(before.st_mode))
            stream.write(encode(text))
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)
