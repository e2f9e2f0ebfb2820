"""Settings given as text: `; asmlint: target=gfx942 workgroup-size=256`."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import dropwhile, takewhile

from asmlint.isa.targets import MAX_WORKGROUP_SIZE, parse_target
from asmlint.syntax.operands import parse_expression, parse_piece
from asmlint.syntax.source import Origin, Problem
from asmlint.syntax.unit import Unit, WorkgroupSize
from asmlint.syntax.values import Name, ParseError, Register, Symbols

SUPPRESSING = ("ignore", "ignore-file", "disable", "enable")
MARKS = ("stream", "after", "no-alias", "end-streams", "lock", "unlock")  # for the scheduler
LOCKS = ("branch", "m0", "vcc", "scc")  # in the order in which they may be nested
STREAM_NAME = re.compile(r"\w[\w.-]*")


def parse_workgroup_size(text: str) -> WorkgroupSize:
    """Read `X`, `X,Y` or `X,Y,Z`. Raise ValueError for anything else."""
    if re.fullmatch(r"\s*[0-9]{1,9}\s*(,\s*[0-9]{1,9}\s*){0,2}", text):
        x, y, z = [*map(int, text.split(",")), 1, 1][:3]
        if 1 <= math.prod((x, y, z)) <= MAX_WORKGROUP_SIZE:
            return x, y, z
    raise ValueError(
        f"invalid workgroup size {text!r}; give X or X,Y,Z "
        f"with 1 to {MAX_WORKGROUP_SIZE} work-items in all"
    )


def parse_wave_size(given: int | str) -> int:
    """Read 32 or 64. Raise ValueError for anything else."""
    if str(given) not in ("32", "64"):
        raise ValueError(f"invalid wave size {given!r}; give 32 or 64")
    return int(given)


def parse_defines(defines: Mapping[str, int | str]) -> dict[str, int]:
    """Read the values of `-D` symbols. Raise ValueError for one that is not a number."""
    values: dict[str, int] = {}
    for name, given in defines.items():
        value: object = None
        with suppress(ParseError):
            value = parse_expression(str(given), lambda used: values.get(used, Name(used)))
        if not (isinstance(value, int) and re.fullmatch(r"[A-Za-z_.$][\w.$]*", name)):
            raise ValueError(f"invalid definition {name}={given}; give NAME=NUMBER")
        values[name] = value
    return values


def _complain(unit: Unit, line: int, error: Exception) -> None:
    unit.problems.append(Problem("syntax/invalid-setting", str(error), Origin(unit.source, line)))


def read_settings(unit: Unit) -> None:
    """Fill in from a file's comments the settings that the caller did not give."""
    for line, _, words in unit.source.remarks:
        for setting in takewhile(lambda word: word != "assume", map(str.lower, words)):
            try:
                _apply(unit, *setting.partition("=")[::2])
            except ValueError as error:
                _complain(unit, line, error)


def read_assumed(unit: Unit) -> None:
    """Record the `assume s4=128` comments. They may use the symbols of the whole file."""
    for line, _, words in unit.source.remarks:
        given = list(dropwhile(lambda word: word.lower() != "assume", words))
        for pair in ",".join(given[1:]).split(",") if given else ():
            try:
                name, _, number = pair.partition("=")
                items = parse_piece(name, Symbols(unit.symbols)) if name and number else []
                register = items[0].value if items else None
                value = parse_expression(number, Symbols(unit.symbols)) if items else None
                if not (
                    isinstance(register, Register)
                    and register.count == 1
                    and isinstance(value, int)
                ):
                    raise ParseError("expected one register and a number, as in `assume s4=128`")
                unit.assumed.append((line, register.first, value))
            except ParseError as error:
                _complain(unit, line, error)


def _apply(unit: Unit, key: str, value: str) -> None:
    if key == "target":
        target = parse_target(value)
        unit.target = unit.target or target
    elif key == "workgroup-size":
        size = parse_workgroup_size(value)
        unit.workgroup_size = unit.workgroup_size or size
    elif key == "wave-size":
        lanes = parse_wave_size(value)
        unit.wave_size = unit.wave_size or lanes
    elif key in MARKS:
        _check_mark(key, value)
    elif key not in SUPPRESSING:
        known = "=, ".join(
            ("target", "workgroup-size", "wave-size", *SUPPRESSING, "stream", "lock")
        )
        raise ValueError(f"unknown setting `{key}`; use {known}= or assume")


def _check_mark(key: str, value: str) -> None:
    if key in ("stream", "after"):
        names = value.split(",") if key == "after" else [value]
        if not all(STREAM_NAME.fullmatch(name) for name in names):
            raise ValueError(f"`{key}` needs the name of a stream, as in `{key}=loads`")
    elif key == "lock" or (key == "unlock" and value):
        if value not in LOCKS:
            raise ValueError(f"`{key}` takes one of {', '.join(LOCKS)}, as in `{key}=vcc`")
    elif value:
        raise ValueError(f"`{key}` takes no value")
