"""Completion and signature help."""

from __future__ import annotations

from lsprotocol import types

from asmlint.ide.completion import signatures, suggestions
from asmlint.server.features import Feature, Request

_KINDS = {
    "instruction": types.CompletionItemKind.Function,
    "directive": types.CompletionItemKind.Keyword,
    "macro": types.CompletionItemKind.Method,
    "parameter": types.CompletionItemKind.Variable,
    "modifier": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.Enum,
    "register": types.CompletionItemKind.Variable,
    "symbol": types.CompletionItemKind.Value,
    "label": types.CompletionItemKind.Reference,
}


def _complete(request: Request, params: types.CompletionParams) -> types.CompletionList:
    found = suggestions.complete(request.view, *request.point(params.position))
    if found is None:
        return types.CompletionList(is_incomplete=False, items=[])
    client = request.capabilities.text_document
    item = client.completion.completion_item if client and client.completion else None
    place, items = request.locator.range(found.span), []
    kinds = list(dict.fromkeys(suggestion.kind for suggestion in found.suggestions))
    for text, kind, detail, takes_arguments in found.suggestions:
        # Only the assembler's own words take arguments, so a user's `$` is never in a snippet.
        snippet = takes_arguments and item and item.snippet_support
        new_text = f"{text}($1)" if snippet else text + ("(" if takes_arguments else "")
        items.append(
            types.CompletionItem(
                label=text,
                kind=_KINDS[kind],
                detail=detail or None,
                sort_text=f"{kinds.index(kind)}{text}",
                text_edit=types.TextEdit(place, new_text),
                insert_text_format=types.InsertTextFormat.Snippet if snippet else None,
            )
        )
    # The editor must ask again after each letter, since a whole word gets no suggestions.
    return types.CompletionList(is_incomplete=True, items=items)


def _signature_help(
    request: Request, params: types.SignatureHelpParams
) -> types.SignatureHelp | None:
    found = signatures.signatures_at(request.view, *request.point(params.position))
    if found is None:
        return None
    client = request.capabilities.text_document
    information = client and client.signature_help and client.signature_help.signature_information
    parameters = information.parameter_information if information else None
    offsets = bool(parameters and parameters.label_offset_support)
    shown = [_signature(signature, offsets) for signature in found.signatures]
    return types.SignatureHelp(shown, found.best, shown[found.best].active_parameter)


def _signature(signature: signatures.Signature, offsets: bool) -> types.SignatureInformation:
    label, description, operands, active = signature
    offsets = offsets and label.isascii()  # editors differ on the unit of an offset
    return types.SignatureInformation(
        label=label,
        documentation=description or None,
        parameters=[
            types.ParameterInformation((start, end) if offsets else label[start:end], said or None)
            for start, end, said in operands
        ],
        active_parameter=len(operands) if active is None else active,
    )


FEATURES: tuple[Feature, ...] = (
    Feature(
        types.TEXT_DOCUMENT_COMPLETION,
        _complete,
        types.CompletionOptions(trigger_characters=[".", "\\"]),
    ),
    Feature(
        types.TEXT_DOCUMENT_SIGNATURE_HELP,
        _signature_help,
        types.SignatureHelpOptions(trigger_characters=[" ", ","]),
    ),
)
