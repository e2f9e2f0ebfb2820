"""Texts with a cursor, written `¦`, and places in them, written `«so»`."""

from collections import defaultdict

from snippets import text_of
from views import FOLDER, view_of

from asmlint.syntax.source import Source


def plain(text):
    return text_of(text).translate(dict.fromkeys(map(ord, "¦«»")))


def at_cursor(text, files=None, **options):
    """Return the view of a text, and its cursor's line and column."""
    before = text_of(text).partition("¦")[0].replace("«", "").replace("»", "").split("\n")
    others = {name: plain(other) for name, other in (files or {}).items()}
    return view_of(plain(text), others, **options), len(before), len(before[-1]) + 1


def rewritten(view, changes):
    """Return the files that some spans are in, by name, with each span's text replaced."""
    by_path = defaultdict(list)
    for span, change in changes:
        by_path[span.path].append((span, change))
    texts = {}
    for path, found in by_path.items():
        lines = Source(view.project.source(path).text, path).lines
        for span, change in sorted(found, key=lambda pair: pair[0], reverse=True):
            line, start, end = lines[span.line - 1], span.column - 1, span.end_column - 1
            lines[span.line - 1] = line[:start] + change(line[start:end]) + line[end:]
        texts[path.removeprefix(FOLDER)] = "\n".join(lines)
    return texts


def assert_marked(view, spans, text, files=None):
    """Check that some spans are exactly the marked places."""
    name = view.source.path.removeprefix(FOLDER)
    texts = {**(files or {}), name: text}
    expected = {n: text_of(t).replace("¦", "") for n, t in texts.items() if "«" in t}
    assert rewritten(view, [(span, "«{}»".format) for span in spans]) == expected
