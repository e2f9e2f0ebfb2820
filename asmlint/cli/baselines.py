"""The baseline files of one run."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from asmlint.cli import files
from asmlint.config.files import ConfigError
from asmlint.output import baseline
from asmlint.output.baseline import BaselineEntry

DEFAULT_NAME = "asmlint-baseline.json"


class Baseline:
    """One baseline file. It knows kernels by their paths from its own folder."""

    def __init__(self, path: str, writing: bool) -> None:
        self.path, self._folder = path, os.path.realpath(os.path.dirname(path))
        self._entries: dict[str, list[BaselineEntry]] = {}
        try:
            text = Path(path).read_text("utf-8-sig")
            self._entries = baseline.parse(text) if text or not writing else {}
        except FileNotFoundError:
            if not (writing and os.path.isdir(self._folder)):
                way_out = "make its folder" if writing else "make it with --write-baseline"
                raise ConfigError(f"there is no baseline {path}; {way_out}") from None
        except OSError as error:
            raise ConfigError(f"cannot read the baseline {path}: {error.strerror}") from None
        except ValueError as error:
            raise ConfigError(f"cannot use {path} as a baseline: {error}") from None

    def _key(self, path: str) -> str:
        return Path(os.path.relpath(os.path.realpath(path), self._folder)).as_posix()

    def entries(self, path: str) -> list[BaselineEntry]:
        """Return what is accepted in a file."""
        return self._entries.get(self._key(path), [])

    def record(self, path: str, entries: Sequence[BaselineEntry], codes: Collection[str]) -> None:
        """Replace a file's entries, apart from those of rules that were not run."""
        kept = (entry for entry in self.entries(path) if entry.code not in codes)
        self._entries[self._key(path)] = [*kept, *entries]

    def save(self, recorded: Collection[str]) -> int:
        """Write the file without the kernels that are gone, and return its number of entries."""
        fresh = set(map(self._key, recorded))
        kept = {
            name: entries
            for name, entries in self._entries.items()
            if name in fresh or os.path.exists(os.path.join(self._folder, name))
        }
        files.replace(self.path, baseline.render(kept), create=True)
        return sum(map(len, kept.values()))
