"""The settings that a configuration file or an editor can give, and their validation."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from asmlint import Linter
from asmlint.config.layers import RUN_KEYS
from asmlint.rules.findings import SEVERITIES
from asmlint.syntax.vocabulary import did_you_mean


class Key(NamedTuple):
    """One setting."""

    keyword: str  # in a layer
    types: tuple[type, ...]
    item_type: type | None  # if a list will do as well
    expected: str


_DEEPEST = 8  # levels of lists and tables; no setting needs more than four
_LONGEST_QUOTE = 80
_CODES = (str,), str, "a list of codes or families"
KEYS = {
    "target": Key("default_target", (str,), str, 'a string such as "gfx942", or a list of them'),
    "workgroup-size": Key(
        "default_workgroup_size", (int, str), int, 'a size such as 256, "16,16" or [16, 16]'
    ),
    "workgroup-sizes": Key("workgroup_sizes", (dict,), None, "a table of kernel names"),
    "wave-size": Key("default_wave_size", (int,), None, "32 or 64"),
    "include-paths": Key("include_dirs", (), str, "a list of folders"),
    "defines": Key("defines", (dict,), dict, "a table of symbols, or a list of such tables"),
    "select": Key("select", *_CODES),
    "extend-select": Key("extend_select", *_CODES),
    "ignore": Key("ignore", *_CODES),
    "pedantic": Key("pedantic", (bool,), None, "true or false"),
    "memory-latency": Key("memory_latency", (int,), None, "a number of cycles"),
    "severity": Key("severities", (dict,), None, "a table of codes or families"),
    "fail-on": Key("fail_on", (str,), None, f"one of {', '.join(SEVERITIES)}"),
    "baseline": Key("baseline", (str,), None, "the path of a file"),
}


def unknown(name: str, known: Iterable[str]) -> ValueError:
    """Return the error for a name that is no setting."""
    names = list(known)
    return ValueError(
        f"there is no such setting{did_you_mean(name, names) or '; use ' + ', '.join(names)}"
    )


def typed(key: Key, value: object) -> Any:
    """Return a value if it has the right type, or else raise ValueError."""
    if _is_deeper(value, _DEEPEST):
        raise ValueError(f"it is nested too deeply; it must be {key.expected}")
    if isinstance(value, list):
        fits = key.item_type is not None and all(type(item) is key.item_type for item in value)
    else:
        fits = type(value) in key.types
    if not fits or (key.keyword == "fail_on" and value not in SEVERITIES):
        raise ValueError(f"it must be {key.expected}, not {_quoted(value)}")
    if any(
        "\0" in text
        for text in (value if isinstance(value, list) else [value])
        if isinstance(text, str)
    ):
        raise ValueError(f"{_quoted(value)} has a NUL character in it")
    return value


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(one, levels - 1) for one in inner)


def _quoted(value: object) -> str:
    text = json.dumps(value, default=str)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def validated(key: Key, given: object) -> dict[str, Any]:
    """Return a layer with one setting in it, or raise ValueError."""
    value = typed(key, given)
    if key.expected == _CODES[2] and isinstance(value, str):
        value = value.split(",")
    layer = {key.keyword: value}
    if key.keyword not in RUN_KEYS:
        # An empty `select` is judged once the layers that may extend it are known.
        Linter(**{"extend_select": "all", **layer})
    return layer
