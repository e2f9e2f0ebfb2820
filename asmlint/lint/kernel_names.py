"""Pick kernels by name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from asmlint.syntax.host import Host

_UNNAMED_NAMESPACE = "(anonymous namespace)::"


def without_parameters(name: str) -> str:
    """Return `ns::gemm<64>` for `void ns::gemm<64>(float*, int)`."""
    name, depth = name.replace(_UNNAMED_NAMESPACE, "").removeprefix("void "), 0
    for bracket in re.finditer(r"[<>(]", name):
        depth += {"<": 1, ">": -1}.get(bracket[0], 0)
        if bracket[0] == "(" and not depth:
            return name[: bracket.start()]
    return name


def _spellings(symbol: str, demangled: str) -> set[str]:
    short = without_parameters(demangled)
    template = short.partition("<")[0]
    return {symbol, demangled, short, template, template.rpartition("::")[2]}


def last_patterns(symbols: Sequence[str], patterns: Sequence[str], host: Host) -> dict[str, str]:
    """Return the last pattern that names each symbol: as it is, or by some of its C++ name."""
    found = {}
    for symbol, demangled in host.demangle(symbols).items():
        names = _spellings(symbol, demangled)
        for pattern in patterns:
            if any(name == pattern or fnmatchcase(name, pattern) for name in names):
                found[symbol] = pattern
    return found


def picked(symbols: Sequence[str], patterns: Sequence[str], host: Host) -> set[str]:
    """Return the symbols that some pattern names."""
    return set(last_patterns(symbols, patterns, host))


def none_picked(patterns: Sequence[str]) -> str:
    """Say that no kernel has any of some names."""
    return f"no kernel in it is called {' or '.join(patterns)}; `*` stands for any characters"
