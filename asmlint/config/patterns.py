"""Patterns of paths, as in `.gitignore`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable


class Patterns:
    """Patterns that are relative to a folder. One that is not valid raises ValueError."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        self._prefix = os.path.join(os.path.abspath(folder), "")
        try:
            self._spec = GitIgnoreSpec.from_lines(line.removeprefix("./") for line in lines)
        except re.error as error:  # such as the range `[z-a]`
            raise ValueError(f"invalid pattern: {error.msg}") from None

    def match(self, path: str, is_folder: bool = False) -> bool | None:
        """Return True for a match, False for one that `!` takes back, and None for neither."""
        if not (path := os.path.abspath(path)).startswith(self._prefix):
            return None
        relative = path.removeprefix(self._prefix)
        return self._spec.check_file(relative + "/" if is_folder else relative).include
