"""Turn an editor's settings into a linter."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from asmlint import Linter

SECTION = "asmlint"


class _Option(NamedTuple):
    keyword: str  # of Linter
    types: tuple[type, ...]
    item_type: type | None  # if a list will do as well
    expected: str

    def accepts(self, value: object) -> bool:
        if isinstance(value, list):
            return all(type(item) is self.item_type for item in value)
        return type(value) in self.types


_OPTIONS = {
    "target": _Option("default_target", (str,), None, 'a string such as "gfx942"'),
    "workgroupSize": _Option(
        "default_workgroup_size", (int, str), int, 'a size such as 256, "16,16" or [16, 16]'
    ),
    "select": _Option("select", (str,), str, "a list of codes or families"),
    "ignore": _Option("ignore", (str,), str, "a list of codes or families"),
    "includePaths": _Option("include_dirs", (), str, "a list of folders"),
    "defines": _Option("defines", (dict,), None, 'an object such as {"TILE": 64}'),
    "pedantic": _Option("pedantic", (bool,), None, "true or false"),
}


def is_unset(value: object) -> bool:
    """Tell whether a value is one of those that editors send for a setting left blank."""
    return value in (None, "", [], {})


def make_linter(settings: Mapping[str, object]) -> tuple[Linter, list[str]]:
    """Return a linter with the settings that are valid, and a message for each of the others."""
    keywords: dict[str, Any] = {}
    complaints = []
    for name, value in settings.items():
        if is_unset(value):
            continue
        try:
            keywords |= _validated(name, value)
        except ValueError as error:
            complaints.append(f"asmlint ignores the setting `{name}`: {error}")
    return Linter(**keywords), complaints


def _validated(name: str, value: object) -> dict[str, Any]:
    if not (option := _OPTIONS.get(name)):
        raise ValueError(f"there is no such setting; use {', '.join(_OPTIONS)}")
    if not option.accepts(value):
        raise ValueError(f"it must be {option.expected}, not {json.dumps(value)}")
    keyword: dict[str, Any] = {option.keyword: value}
    Linter(**keyword)
    return keyword
