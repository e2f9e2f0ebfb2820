"""`.S` files: the C preprocessor's output, with each line traced to its source."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import partial

from asmlint.isa.subtargets import Target
from asmlint.syntax.lexer import strip_comment
from asmlint.syntax.source import Expansion, Line, Origin, Source
from asmlint.syntax.unit import Unit, named_target

# A directive, a continued line or a predefined macro.
_NEEDS_IT = re.compile(
    r"^[ \t]*#[ \t]*(?:define|include|if|ifdef|ifndef|elif|else|endif|error)\b"
    r"|\\[ \t]*\r?$|\b__\w+__\b",
    re.MULTILINE,
)
# What clang 22 predefines for every AMDGPU target, apart from the limits of C's types.
_ALWAYS: dict[str, int | str] = {
    **dict.fromkeys(("__AMD__", "__AMDGPU__", "__AMDGCN__", "__ELF__", "__LP64__", "_LP64"), 1),
    **dict.fromkeys(("__HAS_FMAF__", "__HAS_FP64__", "__HAS_LDEXPF__", "__LITTLE_ENDIAN__"), 1),
    **dict.fromkeys(("FP_FAST_FMA", "FP_FAST_FMAF", "__clang__", "__llvm__"), 1),
    "__clang_major__": 22,
    "__clang_minor__": 1,
    "__GNUC__": 4,
    "__PIC__": 2,
    "__pic__": 2,
}


def _predefined(target: Target | None) -> dict[str, int | str]:
    if target is None:
        return _ALWAYS
    return {
        **_ALWAYS,
        f"__{target.name.replace('-', '_')}__": 1,
        f"__GFX{target.version[0]}__": 1,
        "__AMDGCN_CUMODE__": int(target.version[0] < 10),
        "__amdgcn_processor__": f'"{target.name}"',
        "__amdgcn_target_id__": f'"{target}"',
        **(
            {"__amdgcn_feature_xnack__": int(bool(target.xnack))}
            if target.xnack is not None
            else {}
        ),
    }


def preprocessed_lines(unit: Unit) -> Iterator[Line] | None:
    """Return a file's lines after the preprocessor, or None if it has no use for one."""
    main, assumptions = unit.source, unit.assumptions
    if not main.path.endswith(".S"):
        return None
    if not _NEEDS_IT.search(main.text):
        return None
    target = unit.expected_target()
    folders = os.path.dirname(main.path) or ".", *assumptions.include_dirs
    run = partial(assumptions.host.preprocess, main.text, folders)
    output = run({**_predefined(target), **assumptions.defines})
    if target is None and (target := named_target("\n".join(text for _, _, text in output))):
        output = run({**_predefined(target), **assumptions.defines})  # a header names it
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
    unit.included.setdefault(path, source)
    return source
