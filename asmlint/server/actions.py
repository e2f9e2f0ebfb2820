"""Code actions, and the commands that change or show a whole document."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lsprotocol import types

from asmlint import Edit, Finding
from asmlint.assist import comments
from asmlint.assist.shifting import edits_between
from asmlint.isa.targets import PROCESSORS, parse_target
from asmlint.output.text import concise
from asmlint.rules import coverage_docs
from asmlint.server.diagnostics import diagnostic
from asmlint.server.features import Feature, RefusedError, Request
from asmlint.syntax.source import Source

QUICK_FIX, FIX_ALL = "quickfix", "source.fixAll.asmlint"


def _wants(params: types.CodeActionParams, kind: str) -> bool:
    asked = [getattr(one, "value", one) for one in params.context.only or ()]
    return not asked or any(f"{kind}.".startswith(f"{one}.") or not one for one in asked)


def _selected(request: Request, selection: types.Range) -> list[Finding]:
    first, last = selection.start.line + 1, selection.end.line + 1
    return [one for one in request.findings if one.line <= last and first <= one.span.end_line]


def _needs_all(request: Request, params: types.CodeActionParams) -> bool:
    """A fix that is known is offered at once. An empty answer must wait until it is true."""
    found = _selected(request, params.range) if _wants(params, QUICK_FIX) else []
    return not found or any(finding.code in request.snapshot.pending for finding in found)


def _code_actions(request: Request, params: types.CodeActionParams) -> list[types.CodeAction]:
    found = _selected(request, params.range) if _wants(params, QUICK_FIX) else []
    actions = [action for finding in found for action in _cures(request, finding)]
    for finding in {(one.line, one.code): one for one in found}.values():
        if edit := comments.suppress(request.view.source, finding):
            actions.append(
                _quick(request, finding, f"Suppress {finding.code} on this line", [edit])
            )
    if _wants(params, FIX_ALL) and any(one.fix and one.fix.safe for one in request.findings):
        data = {"uri": request.snapshot.document.uri}
        action = types.CodeAction("Fix all that asmlint safely can", FIX_ALL, data=data)
        text = request.capabilities.text_document
        lazy = text and text.code_action and text.code_action.resolve_support
        # It takes several checks, which is too much for every move of the cursor.
        if params.context.only:
            actions.append(_fix_all(request, action))
        elif lazy and "edit" in lazy.properties:
            actions.append(action)
    return actions


def _cures(request: Request, finding: Finding) -> Iterator[types.CodeAction]:
    if fix := finding.fix:
        title = fix.title[:1].upper() + fix.title[1:] if fix.safe else f"Unsafe: {fix.title}"
        yield _quick(request, finding, title, fix.edits, fix.safe)
    for name in PROCESSORS if finding.code == coverage_docs.NO_TARGET.code else ():
        yield _quick(request, finding, f"Set the target to {name}", [_targeting(request, name)])


def _quick(
    request: Request, finding: Finding, title: str, edits: Sequence[Edit], preferred: bool = False
) -> types.CodeAction:
    return types.CodeAction(
        title=title,
        kind=types.CodeActionKind.QuickFix,
        diagnostics=[diagnostic(finding, request.locator)],
        is_preferred=preferred,
        edit=request.workspace_edit(edits),
    )


def _fix_all(request: Request, action: types.CodeAction) -> types.CodeAction:
    if action.kind == FIX_ALL and action.edit is None:
        old = request.view.source
        new = Source(request.snapshot.fix().text, old.path)
        action.edit = request.workspace_edit(edits_between(old, new))
    return action


def _targeting(request: Request, name: str) -> Edit:
    view = request.view
    return comments.set_target(view.project.source(view.root) or view.source, name)


def _set_target(request: Request, arguments: Sequence[object]) -> types.WorkspaceEdit:
    name = "".join(map(str, arguments[:1])).strip()
    try:
        parse_target(name)
    except ValueError as error:
        raise RefusedError(str(error)) from None
    return request.workspace_edit([_targeting(request, name[name.lower().rindex("gfx") :])])


def _expand(request: Request, _: object) -> dict[str, object]:
    expanded = request.snapshot.expand()
    return {"text": expanded.text, "problems": concise(expanded.findings).splitlines()}


FEATURES = (
    Feature(
        types.TEXT_DOCUMENT_CODE_ACTION,
        _code_actions,
        types.CodeActionOptions(code_action_kinds=[QUICK_FIX, FIX_ALL], resolve_provider=True),
        _needs_all,
    ),
)
RESOLVE = Feature(types.CODE_ACTION_RESOLVE, _fix_all)
COMMANDS = (
    Feature("asmlint.server.expand", _expand),
    Feature("asmlint.server.setTarget", _set_target),
)
