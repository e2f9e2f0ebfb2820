"""Turn the paths on a command line into the files to check."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from asmlint import binaries
from asmlint.cli import files, gitignore
from asmlint.cli.files import STDIN
from asmlint.output.formats import Failure
from asmlint.syntax.inputs.languages import SUFFIXES

_OF_VERSION_CONTROL = (".git", ".hg", ".svn")
_KERNEL_SUFFIXES = (*SUFFIXES, *binaries.CODE_OBJECT_SUFFIXES)


@dataclass
class Found:
    """The files to check, each once and in order, and what went wrong in finding them."""

    paths: list[str] = field(default_factory=list)
    named: set[str] = field(default_factory=set)  # those that were not found in a folder
    linked: set[str] = field(default_factory=set)  # reached by a link that leaves the folder
    failures: list[Failure] = field(default_factory=list)
    excluded: int = 0
    twins: int = 0  # code objects that Triton's cache also has as assembly
    left_out: list[str] = field(default_factory=list)  # hidden or ignored, and with built files


def discover(
    names: Iterable[str], excludes: Callable[[str], bool], force_exclude: bool, use_gitignore: bool
) -> Found:
    """Search the folders. A file that is named is checked whatever is excluded, unless forced."""
    found, paths = Found(), dict[str, str]()
    for name in names:
        is_folder = name != STDIN and os.path.isdir(name)
        failures = len(found.failures)
        inside = (
            list(_FileSearch(name, use_gitignore, excludes, found).files()) if is_folder else [name]
        )
        if not inside and len(found.failures) == failures:
            unless = ", unless .gitignore hides it" if use_gitignore else ""
            message = (
                f"there is no {', '.join(SUFFIXES)} file in {name}{unless}, and no built file; "
                "HIP and Triton are checked once they are compiled"
            )
            found.failures.append(Failure(message, name))
        for path in inside:
            if (is_folder or force_exclude) and excludes(path):
                found.excluded += 1
            else:
                first = paths.setdefault(os.path.realpath(path), path)
                found.named.update(() if is_folder else (first,))
    found.paths = list(paths.values())
    found.linked -= found.named
    return found


class _FileSearch:
    """The search of one folder. It follows symbolic links, and enters each folder once."""

    def __init__(
        self, top: str, use_gitignore: bool, excludes: Callable[[str], bool], found: Found
    ) -> None:
        self._top, self._use_gitignore, self._excludes = top, use_gitignore, excludes
        self._found, self._real_top = found, os.path.realpath(top)

    def files(self) -> Iterator[str]:
        """Yield the assembly and the built files, in order, leaving out hidden folders."""
        inherited = {self._top: gitignore.rules_above(self._top) if self._use_gitignore else []}
        entered = {self._real_top}
        for parent, folders, names in os.walk(self._top, onerror=self._fail, followlinks=True):
            rules = inherited.pop(parent)
            if self._use_gitignore and ".gitignore" in names:
                rules = [*gitignore.rules_in(parent), *rules]
            inner = {name: os.path.join(parent, name) for name in sorted(folders)}
            folders.clear()
            for name, path in inner.items():
                if name[0] == "." or gitignore.is_ignored(rules, path, True):
                    self._leave_out(path, name not in _OF_VERSION_CONTROL and _has_built(path))
                elif (real := os.path.realpath(path)) not in entered and self._may_enter(
                    path, real
                ):
                    entered.add(real)
                    folders.append(name)
                    inherited[path] = rules
            outside = not Path(os.path.realpath(parent)).is_relative_to(self._real_top)
            for name in sorted(names):
                path = os.path.normpath(os.path.join(parent, name))
                if gitignore.is_ignored(rules, path):
                    self._leave_out(path, _is_built(path))
                elif self._is_wanted(path):
                    if outside:
                        self._found.linked.add(path)
                    yield path

    def _may_enter(self, path: str, real: str) -> bool:
        """A link to a folder above would bring in all its neighbours."""
        return not (os.path.islink(path) and Path(self._real_top).is_relative_to(real))

    def _is_wanted(self, path: str) -> bool:
        stem, suffix = os.path.splitext(path)
        if suffix == ".hsaco" and os.path.isfile(f"{stem}.amdgcn"):
            self._found.twins += 1
            return False
        if path.lower().endswith(_KERNEL_SUFFIXES):
            return os.path.isfile(path) or not os.path.exists(path)  # a dangling link is reported
        if not os.access(path, os.R_OK):
            return binaries.has_built_suffix(path)
        return _is_built(path)

    def _leave_out(self, path: str, has_built: bool) -> None:
        if has_built and not self._excludes(path):
            self._found.left_out.append(os.path.normpath(path))

    def _fail(self, error: OSError) -> None:
        message = f"cannot read {error.filename}: {error.strerror}"
        self._found.failures.append(Failure(message, error.filename))


def _is_built(path: str) -> bool:
    """Documents and Java archives are zip files too, so of those only a wheel counts."""
    head = files.head(path)
    return binaries.is_built(head) and (path.lower().endswith(".whl") or head[:4] != binaries.ZIP)


def _has_built(folder: str) -> bool:
    """Only names are looked at first, because such a folder may be huge."""
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return any(binaries.has_built_suffix(path) and _is_built(path) for path in paths)
