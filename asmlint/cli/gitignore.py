"""Apply `.gitignore` files as git does."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from asmlint.config.patterns import Patterns


def rules_above(folder: str) -> list[Patterns]:
    """Return those up to the top of the repository, unless they ignore this very folder."""
    rules: list[Patterns] = []
    start = Path(os.path.abspath(folder))
    for parent in (start, *start.parents):
        rules += rules_in(str(parent)) if parent != start else ()
        if os.path.exists(parent / ".git"):
            return [] if is_ignored(rules, folder, True) else rules
    return []


def rules_in(folder: str) -> list[Patterns]:
    """Return those of a folder's own `.gitignore`."""
    valid = []
    with suppress(OSError):
        for line in (
            Path(folder, ".gitignore").read_text("utf-8-sig", "surrogateescape").split("\n")
        ):
            with suppress(ValueError):  # git skips such a line too
                Patterns(folder, [line])
                valid.append(line)
    return [Patterns(folder, valid)] if valid else []


def is_ignored(rules: list[Patterns], path: str, is_folder: bool = False) -> bool:
    """The nearest `.gitignore` that has a word on a path decides."""
    verdicts = (patterns.match(path, is_folder) for patterns in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
