"""`.S` files: the C preprocessor's output, with each line traced to its source."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from asmlint.syntax.source import Expansion, Line, Origin, Source, strip_comment
from asmlint.syntax.unit import Unit

_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(define|include|if|ifdef|ifndef|error)\b", re.MULTILINE)


def preprocessed_lines(unit: Unit) -> Iterator[Line] | None:
    """Return a file's lines after the preprocessor, or None if it has no use for one."""
    main, assumptions = unit.source, unit.assumptions
    if not (main.path.endswith(".S") and _DIRECTIVE.search(main.text)):
        return None
    target = unit.expected_target()
    defines = {"__AMDGCN__": 1, **({f"__{target.name}__": 1} if target else {})}
    folders = os.path.dirname(main.path) or ".", *assumptions.include_dirs
    output = assumptions.host.preprocess(main.text, folders, defines | dict(assumptions.defines))
    sources: dict[str | None, Source] = {None: main}
    lines, last_of_main = [], 1
    for path, number, text in output:
        if path not in sources:
            sources[path] = _header(unit, os.path.normpath(path or ""), last_of_main)
        source = sources[path]
        number = min(max(number, 1), len(source.lines))
        last_of_main = number if source is main else last_of_main
        # The preprocessor squeezes blanks, so a line that it left alone is read as written.
        written = source.code[number - 1]
        same = strip_comment(written).split() == strip_comment(text).split()
        lines.append(Line(source, number, written if same else text))
    return iter(lines)


def _header(unit: Unit, path: str, after: int) -> Source:
    main = unit.source
    try:
        source = Source(unit.assumptions.host.read(path), path)
    except OSError:  # a `#line` directive can name anything
        source = Source("", path)
    later = enumerate(main.code[after - 1 :], after)
    site = next((number for number, line in later if re.match(r"\s*#\s*include", line)), after)
    source.via = Expansion(Origin(main, site), "include", os.path.basename(path))
    return source
