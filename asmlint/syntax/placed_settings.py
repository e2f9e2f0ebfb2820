"""The `; asmlint:` settings whose meaning depends on the line that they stand on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import dropwhile
from typing import TypeVar

from asmlint.isa.subtargets import Target
from asmlint.syntax import transcript
from asmlint.syntax.operands import parse_expression, parse_piece
from asmlint.syntax.settings import CommentSettings, complain
from asmlint.syntax.source import Origin
from asmlint.syntax.transcript import TranscriptLine
from asmlint.syntax.unit import Label, Unit, WorkgroupSize
from asmlint.syntax.values import ParseError, Register, Symbols, Value

_Size = TypeVar("_Size")
_MACRO_EDGE = re.compile(r"\s*\.(?:(macro)|endm|endmacro)\b")


def place_settings(unit: Unit, given: CommentSettings) -> None:
    """Give the file the first size of each kind, and each later one to the kernel below it."""
    _check_targets(unit, given.targets)
    size = _place(unit, "workgroup-size", given.workgroup_sizes, unit.own_workgroup_sizes)
    unit.workgroup_size = unit.workgroup_size or size
    unit.wave_size = _place(unit, "wave-size", given.wave_sizes, unit.own_wave_sizes)
    if unit.transcript is not None:
        _transcribe(unit, unit.transcript, unit.target if given.targets else None, size)


def _transcribe(
    unit: Unit, entries: list[TranscriptLine], target: Target | None, size: WorkgroupSize | None
) -> None:
    """Write down what the comments say of the whole file, and of single kernels."""
    words = (word.lower() for remark in unit.source.remarks for word in remark.words)
    settings = [
        *([f"target={target}"] if target else ()),
        *([_size_setting(size)] if size else ()),
        *([f"wave-size={unit.wave_size}"] if unit.wave_size else ()),
        *(word for word in words if word.startswith("ignore-file=")),
    ]
    if settings:
        transcript.add_setting(entries, 0, " ".join(settings))
    sizes = {name: _size_setting(own) for name, own in unit.own_workgroup_sizes.items()}
    waves = {name: f"wave-size={own}" for name, own in unit.own_wave_sizes.items()}
    transcript.add_kernel_settings(entries, sizes)
    transcript.add_kernel_settings(entries, waves)


def _size_setting(size: WorkgroupSize) -> str:
    return "workgroup-size=" + ",".join(map(str, size)).removesuffix(",1").removesuffix(",1")


def _check_targets(unit: Unit, targets: list[tuple[int, Target]]) -> None:
    for line, target in targets[1:]:
        if target != targets[0][1] and line not in unit.skipped_lines:
            message = (
                f"line {targets[0][0]} has set the target to {targets[0][1]}, and a file has only "
                f"one; to check it for {target} as well, pass --target"
            )
            complain(unit, line, message)


def _place(
    unit: Unit, key: str, given: list[tuple[int, _Size]], own: dict[str, _Size]
) -> _Size | None:
    """Fill in the kernels' own sizes, and return the file's."""
    given = [one for one in given if one[0] not in unit.skipped_lines] or given[:1]
    if not given:
        return None
    (first_line, first), *later = given
    if all(size == first for _, size in later):
        return first
    lines, starts = _lines_with_code(unit), list(_kernel_starts(unit))
    for line, size in later:
        below = _next_code(unit, line, lines)
        names = [name for name, origin in starts if below in _lines_of(unit, origin)]
        if any(own.get(name, size) != size for name in names):
            complain(unit, line, f"a comment above has already set `{key}` for `{names[0]}`")
        elif size != first and (line == first_line or not (names or unit.incomplete)):
            message = (
                f"line {first_line} has set `{key}` for the file; to give one kernel another, put "
                "this just above the kernel, whose label needs a descriptor or `.globl`"
            )
            complain(unit, line, message)
        else:
            own |= dict.fromkeys(names, size)
    return first


def _lines_of(unit: Unit, origin: Origin) -> list[int]:
    """Return the lines of the file itself through which a statement came."""
    return [step.line for step in origin.chain() if step.source is unit.source]


def _origins(unit: Unit) -> Iterator[Origin]:
    return (origin for section in unit.sections.values() for origin in section.origins)


def _lines_with_code(unit: Unit) -> set[int]:
    return {line for origin in _origins(unit) for line in _lines_of(unit, origin)}


def _kernel_starts(unit: Unit) -> Iterator[tuple[str, Origin]]:
    """Yield the name of each kernel, with the origin of its first instruction."""
    names = unit.kernel_names or unit.functions
    for section in unit.sections.values():
        for position, mark in section.marks:
            if isinstance(mark, Label) and mark.name in names and position < len(section.origins):
                yield mark.name, section.origins[position]


def _next_code(unit: Unit, start: int, lines_with_code: set[int]) -> int | None:
    """Return the first line from one on that yields code, passing over macro definitions."""
    depth = 0
    for line in range(start, len(unit.source.code) + 1):
        if edge := _MACRO_EDGE.match(unit.source.code[line - 1]):
            depth += 1 if edge[1] else -1
        elif depth <= 0 and line in lines_with_code:
            return line
    return None


def read_assumed(unit: Unit) -> None:
    """Record the `assume s4=128` comments.

    A symbol has its value of that line. One that has none there yet has its last.
    """
    for line, _, words in unit.source.remarks:
        given = list(dropwhile(lambda word: word.lower() != "assume", words))
        pairs = ",".join(given[1:])
        symbols = _symbols_at(unit, line) if given and unit.assignments else unit.symbols
        for pair in pairs.split(",") if given else ():
            try:
                register, value = _assumption(pair, symbols)
            except ParseError as error:
                complain(unit, line, str(error))
                continue
            unit.assumed.append((line, register, value))
            if unit.transcript is not None:
                name = transcript.with_numbered_registers(pair.partition("=")[0], symbols)
                transcript.add_setting(unit.transcript, line, f"assume {name}={value}")


def _symbols_at(unit: Unit, line: int) -> Mapping[str, Value]:
    """Return the symbols as they are after a line. A macro's line counts at its first call."""
    in_macros = (origin for origin in _origins(unit) if origin.parent)
    calls = (origin.outermost.line for origin in in_macros if line in _lines_of(unit, origin))
    line = min(calls, default=line)
    symbols = dict(unit.symbols)
    for name, value, origin in unit.assignments:
        if origin.outermost.line <= line:
            symbols[name] = value if isinstance(value, int) else unit.symbols.get(name, value)
    return symbols


def _assumption(pair: str, symbols: Mapping[str, Value]) -> tuple[int, int]:
    name, _, number = pair.partition("=")
    items = parse_piece(name, Symbols(symbols)) if name and number else []
    register = items[0].value if items else None
    value = parse_expression(number, Symbols(symbols)) if items else None
    if not (isinstance(register, Register) and register.count == 1 and isinstance(value, int)):
        raise ParseError("expected one register and a number, as in `assume s4=128`")
    return register.first, value
