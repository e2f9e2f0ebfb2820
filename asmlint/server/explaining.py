"""Hovers and inlay hints."""

from __future__ import annotations

from lsprotocol import types

from asmlint.ide import inlay
from asmlint.ide.hover.cards import hover, touches_lds
from asmlint.output.markdown import as_plain_text
from asmlint.server.features import Feature, Request


def _hover(request: Request, params: types.HoverParams) -> types.Hover | None:
    if (card := hover(request.view, *request.point(params.position))) is None:
        return None
    content = types.MarkupContent(types.MarkupKind.Markdown, card.text)
    if types.MarkupKind.Markdown not in (
        request.declares("text_document.hover.content_format") or ()
    ):
        content = types.MarkupContent(types.MarkupKind.PlainText, as_plain_text(card.text))
    return types.Hover(content, request.locator.range(card.span))


def _is_on_lds(request: Request, params: types.HoverParams) -> bool:
    return touches_lds(request.view, params.position.line + 1)


def _inlay_hints(request: Request, params: types.InlayHintParams) -> list[types.InlayHint]:
    view, wanted = request.view, request.hints
    lines = range(params.range.start.line + 1, request.point(params.range.end)[0] + 1)
    notes = (
        *(inlay.registers(view, lines) if wanted["registers"] else ()),
        *(inlay.conflicts(view, lines, request.findings) if wanted["conflicts"] else ()),
        *(inlay.waits(view, lines) if wanted["waits"] else ()),
        *(inlay.live(view, lines) if wanted["liveRegisters"] else ()),
    )
    return [
        types.InlayHint(request.locator.range(note.after).end, note.text, padding_left=True)
        for note in sorted(notes, key=lambda note: (note.after.line, note.after.end_column))
    ]


def _will_not_ask_again(request: Request, _: object) -> bool:
    workspace = request.capabilities.workspace
    return not (workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support)


FEATURES = (
    Feature(types.TEXT_DOCUMENT_HOVER, _hover, needs_all=_is_on_lds),
    Feature(types.TEXT_DOCUMENT_INLAY_HINT, _inlay_hints, needs_all=_will_not_ask_again),
)
