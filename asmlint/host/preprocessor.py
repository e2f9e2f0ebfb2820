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
_RENUMBERING = re.compile(
    r'^[ \t]*#[ \t]*(?:line[ \t]+\w+|\d+)(?:[ \t]+".*?"[ \d]*)?', re.MULTILINE
)
_FAULT = re.compile(r":\d+: (?:fatal )?error: (.*)(\n.*#\s*error\b)?")


def preprocess(
    text: str, folders: Sequence[str], defines: Mapping[str, int | str]
) -> list[tuple[str | None, int, str]]:
    """Return the lines that are not blank, each with its file (None for `text`) and number."""
    compilers = (path for name in ("cpp", "clang", "gcc") for path in programs.find(name))
    if (compiler := next(compilers, None)) is None:
        raise ToolError("a .S file needs a C preprocessor; install cpp, gcc or clang")
    flags = [f"-D{name}={value}" for name, value in defines.items()]
    flags += (word for folder in folders for word in ("-I", folder))
    command = [compiler, "-E", "-x", "assembler-with-cpp", "-undef", "-nostdinc", "-w", *flags, "-"]
    text = _RENUMBERING.sub("#//", text)  # findings go by the lines of the file itself
    try:
        output = programs.run(command, encode(text), _SECONDS, INCLUDE_BYTES // 4)
    except ToolError as error:
        raise _explained(str(error)) from None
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


def _explained(said: str) -> ToolError:
    """Tell a fault in the source from a failure of the preprocessor."""
    line = int(place[1]) if (place := re.search(rf"{_INPUT}:(\d+)", said)) else 1
    if not (fault := _FAULT.search(said)):
        return ToolError(f"the C preprocessor failed: {said.splitlines()[0]}", line)
    reason, rule = fault[1], "invalid-directive"
    if fault[2] or reason.startswith("#error"):
        rule = "error"
    elif re.search("No such file|file not found|no include path|Permission denied", reason):
        reason, rule = f"{reason}; give its folder with -I", "include"
    elif "#include nested" in reason:
        rule = "runaway"
    return ToolError(f"the C preprocessor stops here: {reason}", line, f"syntax/{rule}")
