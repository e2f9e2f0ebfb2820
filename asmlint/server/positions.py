"""Convert between spans and the editor's positions."""

from __future__ import annotations

import os
from bisect import bisect_left

from lsprotocol import types
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec

from asmlint import Span
from asmlint.server.files import Files
from asmlint.syntax.source import BOM


class Locator:
    """Locates spans in the open documents and in files on disk."""

    def __init__(self, files: Files, codec: PositionCodec) -> None:
        self._files, self._codec = files, codec
        self._texts: dict[str, tuple[list[str], str]] = {}
        self._uris: dict[str, str] = {}

    def range(self, span: Span) -> types.Range:
        """Return a span's range, in the encoding agreed with the editor."""
        return types.Range(
            self._position(span.path, span.line, span.column),
            self._position(span.path, span.end_line, span.end_column),
        )

    def uri(self, path: str) -> str:
        """Return the name that the editor has, or would have, for a file."""
        if path not in self._uris:
            document = self._files.document(path)
            self._uris[path] = (
                document.uri if document else from_fs_path(os.path.abspath(path)) or path
            )
        return self._uris[path]

    def location(self, span: Span) -> types.Location:
        """Return a span's file and range."""
        return types.Location(self.uri(span.path), self.range(span))

    def point(self, path: str, position: types.Position) -> tuple[int, int]:
        """Return the line and column of a position, or of the nearest place that the text has."""
        line = min(position.line + 1, len(self._text(path)[0]))
        columns = range(1, len(self._text(path)[0][line - 1]) + 1)
        return line, 1 + bisect_left(
            columns, position.character, key=lambda at: self._position(path, line, at).character
        )

    def _position(self, path: str, line: int, column: int) -> types.Position:
        lines, mark = self._text(path)
        text = (lines[line - 1] if line <= len(lines) else "")[: column - 1].ljust(column - 1)
        if line == 1:
            text = mark + text
        units = len(text) if text.isascii() else self._codec.client_num_units(text)
        return types.Position(line - 1, units)

    def _text(self, path: str) -> tuple[list[str], str]:
        """Return a file's lines, and its byte order mark if the editor counts one."""
        if path not in self._texts:
            # pygls would also split at form feeds and Unicode separators, which editors do not.
            source, document = self._files.source(path), self._files.document(path)
            marked = bool(document and document.text.startswith(BOM))
            self._texts[path] = source.lines if source else [""], BOM if marked else ""
        return self._texts[path]
