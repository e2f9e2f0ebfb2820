"""Names and source lines for the addresses in a code object, from LLVM's tools."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress

from asmlint.host import encode, programs
from asmlint.syntax.host import SourceLine, ToolError

_SECONDS = 600


def demangle(symbols: Sequence[str]) -> dict[str, str]:
    """Return what each symbol is called in C++. One that cannot be demangled stays as it is."""
    names = {symbol: symbol for symbol in symbols}
    if mangled := [name for name in names if name.startswith("_Z") and name.isprintable()]:
        for path in (*programs.find("llvm-cxxfilt"), *programs.find("c++filt")):
            with suppress(ToolError):
                said = programs.run([path], encode("\n".join(mangled) + "\n"), _SECONDS)
                return names | dict(zip(mangled, said.splitlines(), strict=False))
    return names


def source_lines(path: str, addresses: Sequence[int]) -> dict[int, list[SourceLine]]:
    """Return the line of each address, and then those of the calls that it was inlined into."""
    if not (found := programs.find("llvm-symbolizer")):
        raise ToolError("that needs llvm-symbolizer; install LLVM 22 or ROCm")
    command = [found[0], "--output-style=JSON", "--no-debuginfod", f"--obj={path}"]
    said = programs.run(command, encode("".join(f"{one:#x}\n" for one in addresses)), _SECONDS)
    answers = (json.loads(line) for line in said.split("\n") if line.startswith("{"))
    return {
        int(answer["Address"], 16): [
            SourceLine(frame["FileName"], frame["Line"], frame["Column"])
            for frame in answer["Symbol"]
        ]
        for answer in answers
        if "Symbol" in answer
    }
