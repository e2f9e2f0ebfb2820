"""The editor's settings, and the linter that they make for each file."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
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


_HINTS, _HINT_KINDS = "inlayHints", ("registers", "conflicts", "waits")


class Options:
    """The settings that are valid. `complain` is told of each of the others, once."""

    def __init__(self, complain: Callable[[str], None]) -> None:
        self.folders: list[str] = []  # of the workspace
        self.hints = dict.fromkeys(_HINT_KINDS, True)
        self._complain = complain
        self._initial: dict[str, object] = {}
        self._keywords: dict[str, Any] = {}
        self._complaints: list[str] = []

    def initialize(self, given: object) -> None:
        """Take the settings that hold until later ones override them."""
        given = given.get(SECTION, given) if isinstance(given, dict) else given
        self._initial = self._as_settings(given)
        self._apply(self._initial)

    def change(self, given: object) -> bool:
        """Take an editor's whole configuration, and say whether it has a section for asmlint."""
        if not (isinstance(given, dict) and SECTION in given):
            return False
        self._apply(self._initial | self._as_settings(given[SECTION]))
        return True

    def include_dirs(self, path: str) -> list[str]:
        """Return where a file's includes are looked for, as if it were checked from its folder."""
        holders = (folder for folder in self.folders if path.startswith(os.path.join(folder, "")))
        base = max(holders, key=len, default=self.folders[0] if self.folders else None)
        named = map(os.path.expanduser, self._keywords.get("include_dirs", ()))
        dirs = [os.path.join(base or os.path.dirname(path), folder) for folder in named]
        return [base, *dirs] if base else dirs

    def linter_for(self, path: str, read: Callable[[str], str]) -> Linter:
        """Return the linter for a file."""
        keywords: dict[str, Any] = self._keywords | {"include_dirs": self.include_dirs(path)}
        return Linter(**keywords, read_file=read)

    def _as_settings(self, given: object) -> dict[str, object]:
        if isinstance(given, dict):
            return given
        if not _is_unset(given):
            self._complain(f"asmlint ignores its settings: they must be an object, not {given!r}")
        return {}

    def _apply(self, settings: dict[str, object]) -> None:
        keywords: dict[str, Any] = {}
        hints, complaints = dict.fromkeys(_HINT_KINDS, True), []
        for name, value in settings.items():
            try:
                if name == _HINTS and not _is_unset(value):
                    hints |= _switches(value)
                elif not _is_unset(value):
                    keywords |= _validated(name, value)
            except ValueError as error:
                complaints.append(f"asmlint ignores the setting `{name}`: {error}")
        for complaint in complaints:
            if complaint not in self._complaints:
                self._complain(complaint)
        self._keywords, self.hints, self._complaints = keywords, hints, complaints


def _is_unset(value: object) -> bool:
    """Tell whether a value is one of those that editors send for a setting left blank."""
    return value in (None, "", [], {})


def _switches(value: object) -> dict[str, bool]:
    given = {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else None
    if given is None or not all(k in _HINT_KINDS and type(v) is bool for k, v in given.items()):
        raise ValueError(f"it must be an object with true or false for {', '.join(_HINT_KINDS)}")
    return given


def _validated(name: str, value: object) -> dict[str, Any]:
    if not (option := _OPTIONS.get(name)):
        raise ValueError(f"there is no such setting; use {', '.join((*_OPTIONS, _HINTS))}")
    if not option.accepts(value):
        raise ValueError(f"it must be {option.expected}, not {json.dumps(value)}")
    keyword: dict[str, Any] = {option.keyword: value}
    Linter(**keyword)
    return keyword
