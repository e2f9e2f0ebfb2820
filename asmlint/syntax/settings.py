"""Settings given as text: `; asmlint: target=gfx942 workgroup-size=256`."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile

from asmlint.isa.subtargets import MAX_WORKGROUP_SIZE, Target, parse_target
from asmlint.syntax.operands import parse_expression
from asmlint.syntax.source import Origin, Problem
from asmlint.syntax.unit import Unit, WorkgroupSize
from asmlint.syntax.values import Name, ParseError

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


@dataclass
class CommentSettings:
    """The values that a file's comments give, each with its line."""

    targets: list[tuple[int, Target]] = field(default_factory=list)
    workgroup_sizes: list[tuple[int, WorkgroupSize]] = field(default_factory=list)
    wave_sizes: list[tuple[int, int]] = field(default_factory=list)


def complain(unit: Unit, line: int, message: str) -> None:
    """Record a faulty `; asmlint:` comment."""
    unit.problems.append(Problem("syntax/invalid-setting", message, Origin(unit.source, line)))


def read_settings(unit: Unit) -> CommentSettings:
    """Read a file's comments, and take the target from them unless the caller gave one."""
    given = CommentSettings()
    for line, _, words in unit.source.remarks:
        for setting in takewhile(lambda word: word != "assume", map(str.lower, words)):
            try:
                _note(given, line, *setting.partition("=")[::2])
            except ValueError as error:
                complain(unit, line, str(error))
    if given.targets:
        unit.target = unit.target or given.targets[0][1]
    return given


def _note(given: CommentSettings, line: int, key: str, value: str) -> None:
    if key == "target":
        given.targets.append((line, parse_target(value)))
    elif key == "workgroup-size":
        given.workgroup_sizes.append((line, parse_workgroup_size(value)))
    elif key == "wave-size":
        given.wave_sizes.append((line, parse_wave_size(value)))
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
