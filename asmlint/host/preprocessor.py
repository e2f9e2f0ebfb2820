"""The system's C preprocessor."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from asmlint.host import encode, programs
from asmlint.syntax.host import ToolError
from asmlint.syntax.limits import INCLUDE_BYTES

_SECONDS = 4
_MARKER = re.compile(r'# (\d+) "(.*)"[ \d]*')
_INPUT = "<stdin>"


def preprocess(
    text: str, folders: Sequence[str], defines: Mapping[str, int]
) -> list[tuple[str | None, int, str]]:
    """Return the lines that are not blank, each with its file (None for `text`) and number."""
    compilers = (path for name in ("cpp", "clang", "gcc") for path in programs.find(name))
    if (compiler := next(compilers, None)) is None:
        raise ToolError("a .S file needs a C preprocessor; install cpp, gcc or clang")
    flags = [f"-D{name}={value}" for name, value in defines.items()]
    flags += (word for folder in folders for word in ("-I", folder))
    command = [compiler, "-E", "-x", "assembler-with-cpp", "-undef", "-nostdinc", "-w", *flags, "-"]
    try:
        output = programs.run(command, encode(text), _SECONDS, INCLUDE_BYTES // 4)
    except ToolError as error:
        said = str(error)
        line, reason = re.search(rf"{_INPUT}:(\d+)", said), re.search(r"error: (.*)", said)
        message = f"the C preprocessor failed: {reason[1] if reason else said.splitlines()[0]}"
        raise ToolError(message, int(line[1]) if line else 1) from None
    lines: list[tuple[str | None, int, str]] = []
    path, number = _INPUT, 1
    for line_text in output.split("\n"):
        if marker := _MARKER.fullmatch(line_text):
            path, number = re.sub(r"\\(.)", r"\1", marker[2]), int(marker[1])
            continue
        if line_text.strip():
            lines.append((None if path == _INPUT else path, number, line_text))
        number += 1
    return lines
