"""Turn the paths on a command line into the files to check."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from asmlint.cli.files import STDIN
from asmlint.config.patterns import Patterns
from asmlint.output.formats import Failure
from asmlint.syntax.languages import SUFFIXES


@dataclass
class Found:
    """The files to check, each once and in order, and what went wrong in finding them."""

    paths: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    excluded: int = 0


def discover(
    names: Iterable[str], excludes: Callable[[str], bool], force_exclude: bool, gitignore: bool
) -> Found:
    """Search the folders. A file that is named is checked whatever is excluded, unless forced."""
    found, paths = Found(), dict[str, str]()
    for name in names:
        is_folder = name != STDIN and os.path.isdir(name)
        errors: list[OSError] = []
        inside = list(_files_in(name, gitignore, errors)) if is_folder else [name]
        found.failures += (
            Failure(f"cannot read {error.filename}: {error.strerror}", error.filename)
            for error in errors
        )
        if not (inside or errors):
            unless = ", unless .gitignore hides it" * gitignore
            message = f"there is no {', '.join(SUFFIXES)} file in {name}{unless}"
            found.failures.append(Failure(message, name))
        for path in inside:
            if (is_folder or force_exclude) and excludes(path):
                found.excluded += 1
            else:
                paths.setdefault(os.path.realpath(path), path)
    found.paths = list(paths.values())
    return found


def _files_in(top: str, gitignore: bool, errors: list[OSError]) -> Iterator[str]:
    """Yield the assembly files below a folder, in order, leaving out hidden folders."""
    inherited = {top: _rules_above(top) if gitignore else []}
    for parent, folders, names in os.walk(top, onerror=errors.append):
        rules = inherited.pop(parent)
        if gitignore and ".gitignore" in names:
            rules = [*_rules_in(parent), *rules]
        inner = {name: os.path.join(parent, name) for name in sorted(folders) if name[0] != "."}
        folders[:] = (name for name, path in inner.items() if not _is_ignored(rules, path, True))
        inherited |= {inner[name]: rules for name in folders}
        for name in sorted(names):
            path = os.path.normpath(os.path.join(parent, name))
            if name.lower().endswith(SUFFIXES) and os.path.isfile(path):
                yield from () if _is_ignored(rules, path) else (path,)


def _rules_above(folder: str) -> list[Patterns]:
    """Return those up to the top of the repository, unless they ignore this very folder."""
    rules: list[Patterns] = []
    start = Path(os.path.abspath(folder))
    for parent in (start, *start.parents):
        rules += _rules_in(str(parent)) if parent != start else ()
        if os.path.exists(parent / ".git"):
            return [] if _is_ignored(rules, folder, True) else rules
    return []


def _rules_in(folder: str) -> list[Patterns]:
    valid = []
    with suppress(OSError):
        for line in (
            Path(folder, ".gitignore").read_text("utf-8-sig", "surrogateescape").split("\n")
        ):
            with suppress(ValueError):  # git skips such a line too
                Patterns(folder, [line])
                valid.append(line)
    return [Patterns(folder, valid)] if valid else []


def _is_ignored(rules: list[Patterns], path: str, is_folder: bool = False) -> bool:
    """The nearest `.gitignore` that has a word on a path decides."""
    verdicts = (patterns.match(path, is_folder) for patterns in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
