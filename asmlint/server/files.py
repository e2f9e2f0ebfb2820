"""The editor's open buffers, and the disk behind them."""

from __future__ import annotations

import errno
import os
import re
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate

from pygls.uris import to_fs_path

from asmlint.host import read_include
from asmlint.syntax.cancellation import checkpoint
from asmlint.syntax.inputs.languages import SUFFIXES
from asmlint.syntax.source import Source

_ANY_SOURCE = (*SUFFIXES, ".inc", ".h", ".i", ".macro", ".macros", ".mac")
_SKIPPED_FOLDERS = ("node_modules", "site-packages")
# A pattern that begins with a plain word is found many times faster than one that ignores case.
_NAMED, _NAMED_LOUDLY = (
    re.compile(word + r'[ \t]*["<]([^">\r\n]+)') for word in ("nclude", "NCLUDE")
)
_MOST_ENTRIES = 200_000  # looked at in one search of the workspace
_SEARCH_HOLDS_SECONDS = 2

Stamp = tuple[int, int] | None  # of a file on disk, or None if there is none


def identity(path: str) -> str:
    """Return the name that every spelling of a file shares."""
    if not os.path.isabs(path):
        return path
    with suppress(OSError, ValueError):
        path = os.path.normcase(os.path.realpath(path))
        # On macOS only the disk can tell whether case and the encoding of accents matter.
        if (plain := folded(path)) != path and os.path.samefile(plain, path):
            return plain
    return path


def folded(name: str) -> str:
    """Return a name without what a file system may ignore in it."""
    return unicodedata.normalize("NFC", name).lower()


def stamp_of(path: str) -> Stamp:
    """Return something that changes whenever a file does."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return max(status.st_mtime_ns, status.st_ctime_ns), status.st_size
    return None


@dataclass(frozen=True, eq=False)
class Document:
    """One version of an open file."""

    uri: str
    version: int
    text: str

    @cached_property
    def path(self) -> str:
        """The name that its findings carry. A buffer that has no file goes by its URI."""
        return to_fs_path(self.uri) or self.uri

    @cached_property
    def source(self) -> Source:
        """Its lines."""
        return Source(self.text, self.path)

    @cached_property
    def included_names(self) -> frozenset[str]:
        """The folded base names of the files that it includes."""
        return _included_names(self.text)


def _included_names(text: str) -> frozenset[str]:
    """Return at least the base names that a text includes. This runs on whole workspaces."""
    names = _NAMED.findall(text) + _NAMED_LOUDLY.findall(text)
    return frozenset(folded(os.path.basename(name)) for name in names)


@dataclass(frozen=True)
class _OnDisk:
    """One version of a file. The editor is given a spelling that it used, never the identity."""

    identity: str
    stamp: Stamp
    path: str = field(compare=False)


@lru_cache(maxsize=64)
def _from_disk(file: _OnDisk) -> Source | None:
    with suppress(OSError, ValueError):
        return Source(read_include(file.path), file.path)
    return None


class IncludeIndex:
    """Which files on disk include a name. Only files that have changed are read again."""

    def __init__(self) -> None:
        self._names: dict[str, tuple[Stamp, frozenset[str]]] = {}
        self._searched: dict[tuple[str, bool], tuple[float, list[str]]] = {}

    def forget_searches(self) -> None:
        """Have the next question look at the disk again."""
        self._searched = {}

    def including(self, name: str, folder: str, deep: bool) -> list[str]:
        """Return the files in a folder, or anywhere below it, that include a base name."""
        when, paths = self._searched.get((folder, deep), (0.0, None))
        if paths is None or time.monotonic() - when > _SEARCH_HOLDS_SECONDS:
            paths = [path for path in _sources_in(folder, deep) if self._refresh(path)]
            self._searched[folder, deep] = time.monotonic(), paths
        return [path for path in paths if name in self._names[path][1]]

    def _refresh(self, path: str) -> frozenset[str]:
        checkpoint()
        stamp = stamp_of(path)
        if path not in self._names or self._names[path][0] != stamp:
            try:
                self._names[path] = stamp, _included_names(read_include(path))
            except OSError:
                self._names[path] = stamp, frozenset()
        return self._names[path][1]


def _sources_in(folder: str, deep: bool) -> Iterator[str]:
    seen = 0
    for parent, folders, names in os.walk(folder):
        seen += len(names) + len(folders)
        wanted = (f for f in folders if not f.startswith(".") and f not in _SKIPPED_FOLDERS)
        folders[:] = sorted(wanted) if deep and seen < _MOST_ENTRIES else ()
        yield from (
            os.path.join(parent, n) for n in sorted(names) if n.lower().endswith(_ANY_SOURCE)
        )


def _distance(folder: str, other: str) -> int:
    return len({*_way_to(folder)} ^ {*_way_to(other)})


def _way_to(folder: str) -> Iterator[str]:
    return accumulate(os.path.normcase(folder).split(os.sep), lambda way, name: f"{way}/{name}")


class Files:
    """The files as they are at one moment. It remembers what was read for a check."""

    def __init__(
        self,
        documents: Iterable[Document],
        folders: Sequence[str] = (),
        index: IncludeIndex | None = None,
        include_dirs: Callable[[str], Sequence[str]] = lambda _: (),
    ) -> None:
        # Two URIs can have one path, as in a diff view. The last one wins.
        self._documents = {identity(document.path): document for document in documents}
        self._folders, self._index = folders, index or IncludeIndex()
        self.include_dirs = include_dirs
        self.dependencies: dict[str, Stamp] = {}  # by identity, those that are missing too
        self._given: dict[str, Source | None] = {}

    def document(self, path: str) -> Document | None:
        """Return a file's open buffer."""
        return self._documents.get(identity(path))

    def watch(self, path: str) -> None:
        """Have the check repeated when a file changes, appears or goes."""
        if os.path.isabs(path):
            self.dependencies[identity(path)] = stamp_of(path)

    def read(self, path: str) -> str:
        """Return the text of an included file, or raise OSError."""
        if not os.path.isabs(path):  # the server's own folder means nothing to the user
            raise FileNotFoundError(errno.ENOENT, "it is not found", path)
        self.watch(path)
        document = self.document(path)
        return document.text if document else read_include(path)

    def source(self, path: str) -> Source | None:
        """Return a file, if it can be read: the same object for as long as its text is."""
        if path not in self._given:
            self._given[path] = self._look_up(path)
        return self._given[path]

    def _look_up(self, path: str) -> Source | None:
        if document := self.document(path):
            return document.source
        file = _OnDisk(identity(path), stamp_of(path), path) if os.path.isabs(path) else None
        return _from_disk(file) if file else None

    def still_holds(self, later: Files) -> bool:
        """Say whether each file that was asked for has the same text at a later moment."""
        return all(
            (was and was.text) == (now and now.text)
            for path, was in self._given.copy().items()
            for now in [later.source(path)]
        )

    def naming(self, path: str) -> list[str]:
        """Return the files that include one of the same base name: open ones, then the nearest."""
        if not os.path.isabs(path):
            return []
        name, own = folded(os.path.basename(path)), os.path.dirname(path)
        places = [(own, False), (os.path.dirname(own), False), *((f, True) for f in self._folders)]
        on_disk = {identity(p): p for place in places for p in self._index.including(name, *place)}
        nearest = sorted(
            (other for key, other in on_disk.items() if key not in self._documents),
            key=lambda other: (_distance(os.path.dirname(other), own), other),
        )
        return [d.path for d in self._documents.values() if name in d.included_names] + nearest
