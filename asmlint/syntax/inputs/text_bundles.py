"""Clang's offload bundle in its text form, which `-S` writes: one assembly file for each target."""

from __future__ import annotations

import re
from typing import NamedTuple

MARK = "__CLANG_OFFLOAD_BUNDLE____START__"
_ENTRY = re.compile(
    rf"(?ms)^\ufeff?(?:#|;|//) {MARK} (\S+)[ \t\r]*$(.*?)"
    r"(?=^(?:#|;|//) __CLANG_OFFLOAD_BUNDLE____(?:END|START)__ |\Z)"
)


class TextEntry(NamedTuple):
    """One target's assembly, below enough empty lines to keep its line numbers."""

    target: str
    text: str


def device_entries(text: str) -> list[TextEntry]:
    """Return the entries for AMDGPU. There are none in a text that is no bundle."""
    return [
        TextEntry(target[0], "\n" * text.count("\n", 0, entry.start(2)) + entry[2])
        for entry in (_ENTRY.finditer(text) if MARK in text else ())
        if (target := re.search(r"gfx\S+", entry[1]))
    ]
