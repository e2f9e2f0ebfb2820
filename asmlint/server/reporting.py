"""Code lenses, and the command that gives the whole report."""

from __future__ import annotations

from lsprotocol import types

from asmlint.ide.loop_times import loop_notes
from asmlint.report import html
from asmlint.report.building import report_of
from asmlint.server import running
from asmlint.server.features import Feature, Request

_SHOW_REPORT = "asmlint.showReport"  # the client's command, since only it can show a page


def _lenses(request: Request, params: types.CodeLensParams) -> list[types.CodeLens]:
    view = request.view
    return [*running.lenses(request)] + [
        types.CodeLens(
            request.locator.range(view.span(note.line, 0, 0)),
            types.Command(note.text, _SHOW_REPORT, arguments=[params.text_document.uri]),
        )
        for note in view.kept(loop_notes)
    ]


def _report(request: Request, _: object) -> dict[str, str]:
    snapshot, path = request.snapshot, request.view.root
    root = snapshot.files.source(path)
    settings = snapshot.linter_for(path, snapshot.files.read).settings
    return {"html": html.render(report_of(root.text if root else "", path, settings))}


# A lens needs the LDS addresses, which the last stage works out.
FEATURES = (Feature(types.TEXT_DOCUMENT_CODE_LENS, _lenses, needs_all=lambda *_: True),)
COMMANDS = (Feature("asmlint.server.report", _report),)
