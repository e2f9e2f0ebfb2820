"""The baseline files of one run."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from asmlint.cli import files
from asmlint.config.baselines import Baseline
from asmlint.output import baseline
from asmlint.output.baseline import BaselineEntry

DEFAULT_NAME = "asmlint-baseline.json"


class WritableBaseline(Baseline):
    """A baseline to which a run may add."""

    def __init__(self, path: str, writing: bool) -> None:
        super().__init__(path, lambda name: Path(name).read_text("utf-8"), writing)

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
