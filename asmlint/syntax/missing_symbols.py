"""Ask for all the symbols that a build gives with `-D` at once, and not one in each run."""

from __future__ import annotations

import re
from collections.abc import Iterable

from asmlint.syntax.lexer import strip_comment
from asmlint.syntax.unit import Unit

_DEFINITION = re.compile(r"\.(?:set|equ|equiv)\s+([\w.$]+)|([\w.$]+)\s*(?:=(?!=)|:)", re.IGNORECASE)


def list_missing_symbols(unit: Unit, undefined: Iterable[str]) -> None:
    """Add the others to the first problem about a missing symbol.

    After a gap those are not reported by themselves, since the skipped code may define them.
    """
    codes = {problem.code: problem for problem in reversed(unit.problems)}
    if "syntax/include" in codes or not (first := codes.get("syntax/undefined-symbol")):
        return
    lines = (line for source in (unit.source, *unit.included.values()) for line in source.code)
    defined = {a or b for line in lines for a, b in _DEFINITION.findall(strip_comment(line))}
    others = [
        name for name in undefined if name not in defined and f"`{name}`" not in first.message
    ]
    if others:
        message = f"{first.message}; also missing: {' '.join(f'-D {n}=VALUE' for n in others)}"
        unit.problems[:] = (
            one._replace(message=message) if one.message == first.message else one
            for one in unit.problems
        )
