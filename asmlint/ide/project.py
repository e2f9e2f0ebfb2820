"""The files around a document, and which of them include which."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary

from asmlint.rules.findings import Span
from asmlint.syntax.reader import include_candidates
from asmlint.syntax.source import Source

_INCLUDE = re.compile(r'[ \t]*(?:\.|#[ \t]*)include[ \t]*["<]([^">\r\n]+)[">]', re.IGNORECASE)

_named: WeakKeyDictionary[Source, list[tuple[Span, str]]] = WeakKeyDictionary()


class FileSystem(Protocol):
    """Open buffers, and the disk behind them."""

    def source(self, path: str) -> Source | None:
        """Return a file, if it can be read: the same object for as long as its text is."""

    def naming(self, path: str) -> Iterable[str]:
        """Return the files that include some file of the same base name, the likeliest first."""

    def include_dirs(self, path: str) -> Sequence[str]:
        """Return the folders in which a file's includes are looked for."""


class Include(NamedTuple):
    """A file that another names. `path` is None if it is not found."""

    span: Span
    name: str
    path: str | None


class Project:
    """Follows includes by their text, so also those that a conditional leaves out."""

    def __init__(self, files: FileSystem, root: str) -> None:
        self._files, self._root = files, root
        self.source = files.source

    def includes(self, source: Source, root: str | None = None) -> list[Include]:
        """Return the files that one names, as they are found while `root` is assembled."""
        root = root or self._root
        folders, found = self._files.include_dirs(root), []
        for span, name in _names(source):
            tried = map(self.source, include_candidates(name, folders, (root, source.path)))
            found.append(Include(span, name, next((one.path for one in tried if one), None)))
        return found

    def reachable(self, path: str) -> list[Source]:
        """Return a file and all that it includes, directly or not."""
        found = [source] if (source := self.source(path)) else []
        for source in found:
            for include in self.includes(source, path):
                if (inner := include.path and self.source(include.path)) and inner not in found:
                    found.append(inner)
        return found

    def roots(self, path: str) -> list[str]:
        """Return the files that include one, and that nothing includes in turn."""
        candidates = list(self._files.naming(path))
        for candidate in candidates:
            candidates += (p for p in self._files.naming(candidate) if p not in candidates)
        wanted = self.source(path)
        inside = {one: self.reachable(one)[1:] for one in candidates}
        inside = {one: found for one, found in inside.items() if wanted in found}
        inner = set().union(*inside.values())
        return [one for one in inside if self.source(one) not in inner]


def _names(source: Source) -> list[tuple[Span, str]]:
    if source not in _named:
        lines = source.code if "include" in source.text.lower() else ()
        _named[source] = [
            (Span(source.path, number, found.start(1) + 1, number, found.end(1) + 1), found[1])
            for number, line in enumerate(lines, 1)
            if (found := _INCLUDE.match(line))
        ]
    return _named[source]
