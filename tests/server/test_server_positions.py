"""Spans in files other than the one being linted."""

import pytest
from pygls.workspace import PositionCodec

from asmlint import Span
from asmlint.server.files import Document, Files
from asmlint.server.positions import Locator


def locate(path, documents=()):
    locator = Locator(Files(documents), PositionCodec("utf-16"))
    location = locator.location(Span(str(path), 1, 3, 1, 5))
    return location.uri, location.range.start.character, location.range.end.character


@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_a_closed_file_is_read_as_an_editor_would_show_it(tmp_path, bom):
    path = tmp_path / "two words.inc"
    path.write_text(bom + "🙂 v1\n", encoding="utf-8")
    assert locate(path) == (path.as_uri(), 3, 5)


def test_an_open_buffer_wins_over_the_disk(tmp_path):
    path = tmp_path / "macros.inc"
    path.write_text("  v1\n")
    assert locate(path, [Document(path.as_uri(), 1, "🙂🙂v1\n")]) == (path.as_uri(), 4, 6)


def test_a_file_that_has_gone_keeps_its_columns(tmp_path):
    assert locate(tmp_path / "gone.inc") == ((tmp_path / "gone.inc").as_uri(), 2, 4)
