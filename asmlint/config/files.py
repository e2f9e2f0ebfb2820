"""Find and read `asmlint.toml` and `[tool.asmlint]`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from asmlint import Linter
from asmlint.config.keys import KEYS, Key, typed, unknown, validated
from asmlint.config.layers import Layer, stacked
from asmlint.config.patterns import Patterns

NAMES = (".asmlint.toml", "asmlint.toml", "pyproject.toml")
_PATTERNS = Key("", (), str, 'a list of patterns such as ["gfx942/", "*_old.s"]')
_TABLES = Key("", (), dict, "a list of tables, each under `[[overrides]]`")
_PATH = KEYS["baseline"]
_MOST_BYTES = 16 << 20
_LONGEST_CHAIN = 32  # of files that extend one another


class ConfigError(Exception):
    """A configuration cannot be used. The message names the file and the cause."""


@dataclass(frozen=True)
class Config:
    """What a file says, with those that it extends."""

    layers: tuple[tuple[Patterns | None, Layer], ...] = ()  # each with the files that it is for
    excluded: tuple[Patterns, ...] = ()
    path: str = ""

    def options_for(self, path: str) -> dict[str, Any]:
        """Return the options of one file."""
        return stacked(*(layer for only, layer in self.layers if not only or only.match(path)))

    def linter(self, path: str, keywords: Mapping[str, Any]) -> Linter:
        """Return the linter for a file's options, or raise ConfigError if they do not add up."""
        try:
            return Linter(**keywords)
        except ValueError as error:
            raise ConfigError(f"{self.path}: for {path}, {error}") from None

    def excludes(self, path: str) -> bool:
        """Say whether a file is left out."""
        return any(patterns.match(path) for patterns in self.excluded)


def _read_bytes(path: str) -> bytes:
    with open(path, "rb") as stream:
        return stream.read(_MOST_BYTES + 1)


class Configs:
    """Gives each file the nearest configuration above it."""

    def __init__(self, read: Callable[[str], bytes] = _read_bytes) -> None:
        self._read = read
        self._by_folder: dict[str, Config] = {}

    def above(self, path: str) -> Config:
        """Return the configuration of a file, or raise ConfigError."""
        return self._in(os.path.dirname(os.path.abspath(path)))

    def _in(self, folder: str) -> Config:
        passed = []
        while folder not in self._by_folder:
            found, parent = next(self._candidates(folder), None), os.path.dirname(folder)
            if found or parent == folder:
                self._by_folder[folder] = found or Config()
            else:
                passed.append(folder)
                folder = parent
        self._by_folder |= dict.fromkeys(passed, self._by_folder[folder])
        return self._by_folder[folder]

    def _candidates(self, folder: str) -> Iterator[Config]:
        for path in (os.path.join(folder, name) for name in NAMES):
            try:
                table = self._table(path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                raise ConfigError(f"cannot read {path}: {error.strerror}") from None
            if table is not None:
                yield self._config(path, table, (path,))

    def load(self, path: str, within: tuple[str, ...] = ()) -> Config:
        """Return the configuration in a named file, or raise ConfigError."""
        if (path := os.path.abspath(path)) in within:
            raise ConfigError(f"{path} extends itself")
        if len(within) >= _LONGEST_CHAIN:
            raise ConfigError(f"{within[0]} extends a chain of {_LONGEST_CHAIN} files or more")
        try:
            table = self._table(path)
        except OSError as error:
            raise ConfigError(f"cannot read {path}: {error.strerror}") from None
        if table is None:
            raise ConfigError(f"{path} has no [tool.asmlint] table")
        return self._config(path, table, (*within, path))

    def _table(self, path: str) -> Mapping[str, Any] | None:
        data, shared = self._read(path), os.path.basename(path) == "pyproject.toml"
        if shared and b"asmlint" not in data:
            return None
        table: Any = parse_toml(path, data)
        if shared or table.keys() == {"tool"}:
            table = table["tool"].get("asmlint") if isinstance(table.get("tool"), dict) else None
            if table is None and shared:
                return None
        if not isinstance(table, dict):
            raise ConfigError(f"{path}: `tool.asmlint` must be a table")
        return table

    def _config(self, path: str, table: Mapping[str, Any], within: tuple[str, ...]) -> Config:
        folder, base = os.path.dirname(path), Config()
        section = _Section(path, table, "", ("extend", "exclude", "overrides"))
        if extended := section.take("extend", _PATH):
            base = self.load(os.path.join(folder, extended), within)
        layers: list[tuple[Patterns | None, Layer]] = [(None, section.layer())]
        for number, inner in enumerate(section.take("overrides", _TABLES) or (), 1):
            override = _Section(path, inner, f" in override {number}", ("paths",))
            layer = override.layer()
            if not (patterns := override.patterns("paths")):
                raise ConfigError(f"{path}: override {number} needs `paths`")
            layers.append((patterns, layer))
        excluded = filter(None, (*base.excluded, section.patterns("exclude")))
        return Config((*base.layers, *layers), tuple(excluded), path)


@dataclass(frozen=True)
class _Section:
    """The top of a file, or one override."""

    path: str
    table: Mapping[str, Any]
    where: str
    own_keys: tuple[str, ...]

    def _error(self, name: str, error: ValueError) -> ConfigError:
        return ConfigError(f"{self.path}: `{name}`{self.where}: {error}")

    def take(self, name: str, key: Key) -> Any:
        try:
            return typed(key, self.table[name]) if name in self.table else None
        except ValueError as error:
            raise self._error(name, error) from None

    def patterns(self, name: str) -> Patterns | None:
        try:
            given = self.take(name, _PATTERNS)
            return Patterns(os.path.dirname(self.path), given) if given else None
        except ValueError as error:
            raise self._error(name, error) from None

    def layer(self) -> Layer:
        layer: dict[str, Any] = {}
        for name, value in self.table.items():
            try:
                if name in KEYS:
                    layer |= validated(KEYS[name], value)
                elif name not in self.own_keys:
                    raise unknown(name, (*KEYS, *self.own_keys))
            except ValueError as error:
                raise self._error(name, error) from None
        if "include_dirs" in layer:
            layer["include_dirs"] = [self._beside(one) for one in layer["include_dirs"]]
        if "baseline" in layer:
            layer["baseline"] = self._beside(layer["baseline"])
        return layer

    def _beside(self, name: str) -> str:
        return os.path.normpath(os.path.join(os.path.dirname(self.path), name))


def parse_toml(path: str, data: bytes) -> dict[str, Any]:
    """Return what a TOML file holds. Raise ConfigError if it is not one."""
    if len(data) > _MOST_BYTES:
        raise ConfigError(f"{path} is larger than {_MOST_BYTES >> 20} MiB")
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except ValueError as error:
        raise ConfigError(f"{path} is not valid TOML in UTF-8: {error}") from None
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply") from None
