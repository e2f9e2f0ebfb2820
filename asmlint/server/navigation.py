"""Definition, references, rename, highlights, the outline, folding and include links."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from lsprotocol import types

from asmlint.ide.navigation import definitions, folding, highlights, outline, rename
from asmlint.server.features import Feature, RefusedError, Request

_ACCESS = {"read": types.DocumentHighlightKind.Read, "write": types.DocumentHighlightKind.Write}
# The protocol's first version has these kinds, so every editor knows them.
_KINDS = {
    "kernel": types.SymbolKind.Function,
    "function": types.SymbolKind.Function,
    "macro": types.SymbolKind.Method,
    "label": types.SymbolKind.Field,
    "symbol": types.SymbolKind.Constant,
}


def _definition(request: Request, params: types.DefinitionParams) -> list[types.Location]:
    spans = definitions.definitions(request.view, *request.point(params.position))
    return list(map(request.locator.location, spans))


def _references(request: Request, params: types.ReferenceParams) -> list[types.Location]:
    line, column = request.point(params.position)
    spans = definitions.references(request.view, line, column, params.context.include_declaration)
    return list(map(request.locator.location, spans))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except rename.RenameError as error:
        raise RefusedError(str(error)) from None


def _prepare_rename(
    request: Request, params: types.PrepareRenameParams
) -> types.PrepareRenamePlaceholder:
    with _refusing():
        span, name = rename.prepare(request.view, *request.point(params.position))
    return types.PrepareRenamePlaceholder(request.locator.range(span), name)


def _rename(request: Request, params: types.RenameParams) -> types.WorkspaceEdit:
    line, column = request.point(params.position)
    with _refusing():
        edits = rename.rename(request.view, line, column, params.new_name.strip())
    return request.workspace_edit(edits)


def _highlights(
    request: Request, params: types.DocumentHighlightParams
) -> list[types.DocumentHighlight]:
    return [
        types.DocumentHighlight(request.locator.range(span), _ACCESS[access])
        for span, access in highlights.highlights(request.view, *request.point(params.position))
    ]


def _symbols(
    request: Request, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    locator, entries = request.locator, outline.outline(request.view)

    def nested(entry: outline.OutlineEntry) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            name=entry.name,
            kind=_KINDS[entry.kind],
            range=locator.range(entry.span),
            selection_range=locator.range(entry.name_span),
            detail=entry.detail or None,
            children=list(map(nested, entry.children)) or None,
        )

    def flat(
        level: list[outline.OutlineEntry], holder: str | None
    ) -> Iterator[types.SymbolInformation]:
        for entry in level:
            yield types.SymbolInformation(
                location=locator.location(entry.span),
                name=entry.name,
                kind=_KINDS[entry.kind],
                container_name=holder,
            )
            yield from flat(entry.children, entry.name)

    client = request.capabilities.text_document
    if (
        client
        and client.document_symbol
        and client.document_symbol.hierarchical_document_symbol_support
    ):
        return list(map(nested, entries))
    return list(flat(entries, None))


def _folds(request: Request, params: types.FoldingRangeParams) -> list[types.FoldingRange]:
    client = request.capabilities.text_document
    limit = client.folding_range.range_limit if client and client.folding_range else None
    longest = sorted(folding.folds(request.view), key=lambda fold: fold.first - fold.last)
    return [
        types.FoldingRange(
            start_line=first - 1,
            end_line=last - 1,
            kind=types.FoldingRangeKind.Comment if comment else None,
        )
        for first, last, comment in sorted(islice(longest, limit))
    ]


def _links(request: Request, params: types.DocumentLinkParams) -> list[types.DocumentLink]:
    view, locator = request.view, request.locator
    return [
        types.DocumentLink(locator.range(span), locator.uri(path))
        for span, _, path in view.project.includes(view.source)
        if path
    ]


FEATURES: tuple[Feature, ...] = (
    Feature(types.TEXT_DOCUMENT_DEFINITION, _definition),
    Feature(types.TEXT_DOCUMENT_REFERENCES, _references),
    Feature(types.TEXT_DOCUMENT_PREPARE_RENAME, _prepare_rename),
    Feature(
        types.TEXT_DOCUMENT_RENAME, _rename, types.RenameOptions(prepare_provider=True), edits=True
    ),
    Feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, _highlights),
    Feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, _symbols),
    Feature(types.TEXT_DOCUMENT_FOLDING_RANGE, _folds),
    Feature(types.TEXT_DOCUMENT_DOCUMENT_LINK, _links, types.DocumentLinkOptions()),
)
