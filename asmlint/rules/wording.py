"""Phrases that messages share."""

import re
from collections.abc import Iterable

_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """Replace what a terminal would obey rather than show, one character for one."""
    return _UNPRINTABLE.sub("\ufffd", text)


def some(names: Iterable[str], most: int) -> str:
    """List the first few distinct names, and count the rest."""
    distinct = list(dict.fromkeys(names))
    shown, rest = ", ".join(distinct[:most]), len(distinct) - most
    return f"{shown} and {rest} more" if rest > 0 else shown


def lds_byte(byte: int, window: int) -> str:
    """Name a byte of LDS, which in a window of its own is counted from an unknown base."""
    return f"LDS byte {byte - window}" + (" past an unknown base" if window else "")


def lds_range(start: int, end: int, unknown_base: bool) -> str:
    """Say where a buffer is in LDS."""
    return f"bytes {start}-{end - 1}" + " past an unknown base" * unknown_base


def in_bytes(size: int) -> str:
    """Write a size in the largest unit that divides it, such as `4 GiB`."""
    units = (("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10), ("bytes", 0))
    return next(f"{size >> bits} {unit}" for unit, bits in units if size % (1 << bits) == 0)


def counted(number: int, noun: str) -> str:
    """Write `1 wait state` or `2 wait states`."""
    return f"{number} {noun}{'es' * noun.endswith('s') or 's'}" if number != 1 else f"1 {noun}"
