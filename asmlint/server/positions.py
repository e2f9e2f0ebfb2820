"""Turn a finding's spans into the editor's positions."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from asmlint import Span
from asmlint.syntax.source import BOM, NEWLINE


@dataclass(frozen=True)
class Document:
    """One version of an open file."""

    uri: str
    version: int
    text: str

    @property
    def path(self) -> str:
        """The name that its findings carry. A buffer that has no file goes by its URI."""
        return to_fs_path(self.uri) or self.uri


class Locator:
    """Locates spans in the open documents, given by path, and in files on disk."""

    def __init__(self, documents: Mapping[str, Document], codec: PositionCodec) -> None:
        self._documents, self._codec = documents, codec
        self._lines: dict[str, list[str]] = {}

    def range(self, span: Span) -> types.Range:
        """Return a span's range, in the encoding agreed with the editor."""
        return types.Range(
            self._position(span.path, span.line, span.column),
            self._position(span.path, span.end_line, span.end_column),
        )

    def location(self, span: Span) -> types.Location:
        """Return a span's file and range."""
        document = self._documents.get(span.path)
        uri = document.uri if document else Path(os.path.abspath(span.path)).as_uri()
        return types.Location(uri, self.range(span))

    def _position(self, path: str, line: int, column: int) -> types.Position:
        if path not in self._lines:
            # pygls would also split at form feeds and Unicode separators, which editors do not.
            self._lines[path] = NEWLINE.split(self._text(path))
        lines = self._lines[path]
        text = lines[line - 1] if line <= len(lines) else ""
        count = column - 1 + (line == 1 and text.startswith(BOM))
        return types.Position(line - 1, self._codec.client_num_units(text[:count].ljust(count)))

    def _text(self, path: str) -> str:
        if document := self._documents.get(path):
            return document.text
        try:
            return Path(path).read_bytes().decode("utf-8-sig", "replace")
        except OSError:
            return ""  # each character then counts as one unit
