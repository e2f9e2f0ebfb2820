"""Read the baseline that a configuration or a flag names."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import lru_cache

from asmlint.config.files import ConfigError
from asmlint.output import baseline
from asmlint.output.baseline import BaselineEntry

_parse = lru_cache(maxsize=2)(baseline.parse)  # an editor asks again after every edit


class Baseline:
    """One baseline file. It knows kernels by their paths from its own folder."""

    def __init__(self, path: str, read: Callable[[str], str], writing: bool = False) -> None:
        """Raise ConfigError if it cannot be used. One that is to be written need not exist."""
        self.path, self._folder = path, os.path.realpath(os.path.dirname(path))
        self._entries: dict[str, list[BaselineEntry]] = {}
        try:
            text = read(path).removeprefix("\ufeff")
            self._entries = dict(_parse(text)) if text or not writing else {}
        except FileNotFoundError:
            if not (writing and os.path.isdir(self._folder)):
                way_out = "make its folder" if writing else "make it with --write-baseline"
                raise ConfigError(f"there is no baseline {path}; {way_out}") from None
        except OSError as error:
            raise ConfigError(f"cannot read the baseline {path}: {error.strerror}") from None
        except ValueError as error:
            raise ConfigError(f"cannot use {path} as a baseline: {error}") from None

    def _key(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(path), self._folder).replace(os.sep, "/")

    def entries(self, path: str) -> list[BaselineEntry]:
        """Return what is accepted in a file."""
        return self._entries.get(self._key(path), [])
