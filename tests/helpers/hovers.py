"""The hover at a cursor, which is written `¦`."""

from cursors import at_cursor

from asmlint.ide.hover.cards import hover


def said(snippet, files=None, workgroup_size=64, **options):
    card = hover(*at_cursor(snippet, files, workgroup_size=workgroup_size, **options))
    return card and card.text
