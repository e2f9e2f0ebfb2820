"""A change to a file as a unified diff."""

from __future__ import annotations

import os
import re

from asmlint.rules.wording import printable

_ESCAPES = {'"': r"\"", "\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}


def difference(path: str, before: str, after: str) -> str:
    """Return a unified diff that `patch -p0` and `git apply -p0` can apply."""
    import difflib

    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    name = _header_name(path)
    return "".join(
        line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"
        for line in difflib.unified_diff(old, new, name, name)
    )


def _header_name(path: str) -> str:
    """Quote a name as GNU diff does, if it could end the header or drive a terminal."""
    escaped = "".join(map(_escaped, path))
    return path if escaped == path and " " not in path else f'"{escaped}"'


def _escaped(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if printable(character) == character:
        return character
    return "".join(f"\\{byte:03o}" for byte in os.fsencode(character))
