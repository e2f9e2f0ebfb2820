"""Go to a definition, and find references."""

from __future__ import annotations

from asmlint.ide.navigation.names import occurrence_at, occurrences, widest_scope
from asmlint.ide.navigation.pasting import Pastes
from asmlint.ide.scope import Scope
from asmlint.ide.view import View
from asmlint.rules.findings import Span


def definitions(view: View, line: int, column: int) -> list[Span]:
    """Return each place that defines the name at a cursor, or the file that is included there."""
    for span, _, path in view.project.includes(view.source):
        if path and span.line == line and span.column <= column <= span.end_column:
            return [Span(path, 1, 1, 1, 1)]
    scope = Scope(view)
    if (here := occurrence_at(scope, line, column)) is None:
        return []
    kind, name, _ = here.named
    if kind == "symbol":
        spans = sorted({one.span for one in scope.symbols.get(name, ())})
    else:
        spans = [found.span for found in occurrences(scope, here.named) if found.defines]
    if spans or kind != "symbol":
        return spans
    pasted = [word for word in Pastes(scope).making(name, certainly=False) if word.defines]
    if view.unit and (label := view.unit.labels.get(name)):
        pasted = [word for word in pasted if word.line == label.origin.line]
    return [word.span for word in pasted]


def references(view: View, line: int, column: int, with_definitions: bool = True) -> list[Span]:
    """Return each place that names what a cursor is on, in every file that shares the name."""
    if (here := occurrence_at(Scope(view), line, column)) is None:
        return []
    scope = widest_scope(view, here.named)
    found = [(one.span, one.defines) for one in occurrences(scope, here.named)]
    if here.named.kind in ("symbol", "macro"):
        pasted = Pastes(scope).making(here.named.name, certainly=True)
        found += [(word.span, word.defines) for word in pasted]
    return sorted(span for span, defines in found if with_definitions or not defines)
