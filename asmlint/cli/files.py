"""Find, read and replace the user's files."""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from asmlint.host import decode, encode

SUFFIXES = (".s", ".asm", ".amdgcn")
STDIN = "-"


def files_in(folder: str) -> Iterator[str]:
    """Yield the assembly files below a folder, in order, leaving out hidden folders."""

    def fail(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            path = os.path.normpath(os.path.join(parent, name))
            if name.lower().endswith(SUFFIXES) and os.path.isfile(path):
                yield path


def read(path: str) -> str:
    """Return the contents of a file that the user has named, or of standard input."""
    return decode(sys.stdin.buffer.read() if path == STDIN else Path(path).read_bytes())


def replace(path: str, text: str) -> None:
    """Give a file new contents all at once, or raise OSError and leave it as it was."""
    import tempfile

    path = os.path.realpath(path)
    before = os.stat(path)
    if not stat.S_ISREG(before.st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file")
    # A rename would succeed on a read-only file, and so would root.
    if not (before.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError(errno.EACCES, "it is read-only")
    handle, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".asmlint-")
    try:
        with open(handle, "wb") as stream:
            stream.write(encode(text))
            stream.flush()
            os.fsync(handle)
        os.chmod(temporary, stat.S_IMODE(before.st_mode))
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            os.chown(temporary, before.st_uid, before.st_gid)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise
