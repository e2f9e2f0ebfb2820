"""The editor's settings, and the linter that they make for each file."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from asmlint import Linter
from asmlint.config.baselines import Baseline
from asmlint.config.files import Config, ConfigError, Configs
from asmlint.config.keys import KEYS, unknown, validated
from asmlint.config.layers import RUN_KEYS, stacked
from asmlint.host import encode, read_include

SECTION = "asmlint"
_KEYS = {
    "target": KEYS["target"],
    "workgroupSize": KEYS["workgroup-size"],
    "waveSize": KEYS["wave-size"],
    "select": KEYS["select"],
    "ignore": KEYS["ignore"],
    "includePaths": KEYS["include-paths"],
    "defines": KEYS["defines"],
    "pedantic": KEYS["pedantic"],
}
_ACCEPTED, _LOOKS = "acceptedFindings", ("hint", "hide", "show")
_HINTS = "inlayHints"
_HINT_KINDS = {"registers": True, "conflicts": True, "waits": True, "liveRegisters": False}


class EditorSettings:
    """The settings that are valid. `complain` is told of each of the others, once."""

    def __init__(self, complain: Callable[[str], None]) -> None:
        self.folders: list[str] = []  # of the workspace
        self.accepted = _LOOKS[0]  # how the findings that a baseline accepts are shown
        self.hints = dict(_HINT_KINDS)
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
        """Return where a file's includes are looked for."""
        with suppress(ConfigError):
            return list(self._options(path, _config_of(path, read_include))["include_dirs"])
        return []

    def linter_for(self, path: str, read: Callable[[str], str]) -> Linter:
        """Return a file's linter, or raise ConfigError. `read` reads its configuration too."""
        config = _config_of(path, read)
        return config.linter(path, {**self._options(path, config), "read_file": read})

    def baseline_for(self, path: str, read: Callable[[str], str]) -> Baseline | None:
        """Return the baseline that a file's configuration names, or raise ConfigError."""
        name = _config_of(path, read).options_for(path).get("baseline")
        return Baseline(name, read) if name else None

    def _options(self, path: str, config: Config) -> dict[str, Any]:
        """Lay the project's configuration over the editor's settings."""
        holders = (folder for folder in self.folders if _holds(folder, path))
        base = max(holders, key=len, default=self.folders[0] if self.folders else None)
        named = map(os.path.expanduser, self._keywords.get("include_dirs", ()))
        own = {"include_dirs": [os.path.join(base or os.path.dirname(path), one) for one in named]}
        # The workspace folder stands for the folder that the command line would be run in.
        first = {"include_dirs": [base] if base else []}
        options = stacked(self._keywords | own, config.options_for(path), first)
        return {key: value for key, value in options.items() if key not in RUN_KEYS}

    def _as_settings(self, given: object) -> dict[str, object]:
        if isinstance(given, dict):
            return given
        if not _is_unset(given):
            self._complain(f"asmlint ignores its settings: they must be an object, not {given!r}")
        return {}

    def _apply(self, settings: dict[str, object]) -> None:
        keywords: dict[str, Any] = {}
        self.accepted = _LOOKS[0]
        hints, complaints = dict(_HINT_KINDS), []
        for name, value in settings.items():
            try:
                if name == _HINTS and not _is_unset(value):
                    hints |= _switches(value)
                elif name == _ACCEPTED and not _is_unset(value):
                    self.accepted = _look(value)
                elif name not in (*_KEYS, _HINTS, _ACCEPTED):
                    raise unknown(name, (*_KEYS, _HINTS, _ACCEPTED))
                elif not _is_unset(value):
                    keywords |= validated(_KEYS[name], value)
            except ValueError as error:
                complaints.append(f"asmlint ignores the setting `{name}`: {error}")
        for complaint in complaints:
            if complaint not in self._complaints:
                self._complain(complaint)
        self._keywords, self.hints, self._complaints = keywords, hints, complaints


def _holds(folder: str, path: str) -> bool:
    return os.path.normcase(path).startswith(os.path.normcase(os.path.join(folder, "")))


def _look(value: object) -> str:
    if value not in _LOOKS:
        raise ValueError(f"it must be one of {', '.join(_LOOKS)}")
    return str(value)


def _config_of(path: str, read: Callable[[str], str]) -> Config:
    return Configs(lambda name: encode(read(name))).above(path) if os.path.isabs(path) else Config()


def _is_unset(value: object) -> bool:
    """Tell whether a value is one of those that editors send for a setting left blank."""
    return value in (None, "", [], {})


def _switches(value: object) -> dict[str, bool]:
    given = {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else None
    if given is None or not all(k in _HINT_KINDS and type(v) is bool for k, v in given.items()):
        raise ValueError(f"it must be an object with true or false for {', '.join(_HINT_KINDS)}")
    return given
