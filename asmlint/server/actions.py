"""Code actions, and the commands that change or show a whole document."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lsprotocol import types

from asmlint import Edit, Finding
from asmlint.ide import comments
from asmlint.ide.shifting import edits_between
from asmlint.isa.subtargets import USUAL, parse_target
from asmlint.output.text import concise
from asmlint.rules.coverage import reading as coverage
from asmlint.schedule.filling import Filler, Filling
from asmlint.schedule.verifying import new_findings
from asmlint.server.diagnostics import diagnostic
from asmlint.server.features import Feature, RefusedError, Request
from asmlint.syntax.source import Source

QUICK_FIX, FIX_ALL = "quickfix", "source.fixAll.asmlint"
_GAPS_AT_ONCE = 3  # of those in a selection
_LINTED_AT_ONCE = 300  # instructions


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
    actions += _fillings(request, found)
    for finding in {(one.line, one.code): one for one in found}.values():
        if edit := comments.suppress(request.view.source, finding):
            actions.append(
                _quick(request, finding, f"Suppress {finding.code} on this line", [edit])
            )
    if _wants(params, FIX_ALL) and any(one.fix and one.fix.safe for one in request.findings):
        data = {"uri": request.snapshot.document.uri}
        action = types.CodeAction("Fix all that asmlint safely can", FIX_ALL, data=data)
        # It takes several checks, which is too much for every move of the cursor.
        if params.context.only:
            actions.append(_fix_all(request, action))
        elif _resolves_edits(request):
            actions.append(action)
    return actions


def _resolves_edits(request: Request) -> bool:
    text = request.capabilities.text_document
    lazy = text and text.code_action and text.code_action.resolve_support
    return bool(lazy and "edit" in lazy.properties)


def _fillings(request: Request, found: Sequence[Finding]) -> Iterator[types.CodeAction]:
    """Offer to move instructions into gaps. A long file is linted again only once one is chosen."""
    hazards = [finding for finding in found if finding.family == "hazard"][:_GAPS_AT_ONCE]
    if not (hazards and (context := request.snapshot.session.context)):
        return
    # The plain fix is in the same answer, and must not wait for a slow check.
    at_once = len(context.code.ops) <= _LINTED_AT_ONCE and not request.snapshot.pending
    filler = Filler(context)
    for finding in hazards if at_once or _resolves_edits(request) else ():
        if (filling := filler.fill(finding)) is None:
            continue
        action = _quick(request, finding, filling.title, ())
        action.edit = _linted_edit(request, filling) if at_once else None
        document = request.snapshot.document
        action.data = {"uri": document.uri, "version": document.version, "gap": finding.line}
        if action.edit or not at_once:
            yield action


def _linted_edit(request: Request, filling: Filling) -> types.WorkspaceEdit | None:
    snapshot, old = request.snapshot, request.view.source
    if new_findings(snapshot.check(snapshot.document.text), snapshot.check(filling.text)):
        return None
    return request.workspace_edit(edits_between(old, Source(filling.text, old.path)))


def _resolve(request: Request, action: types.CodeAction) -> types.CodeAction:
    data = action.data or {}
    if action.edit or "gap" not in data:
        return _fix_all(request, action)
    context = request.snapshot.session.context
    if not context or data.get("version") != request.snapshot.document.version:
        raise RefusedError("the text has changed since this was offered")
    found = (one for one in request.findings if one.line == data["gap"])
    filling = next(filter(None, map(Filler(context).fill, found)), None)
    action.edit = _linted_edit(request, filling) if filling else None
    if action.edit is None:
        raise RefusedError("moving those instructions would cause a new finding; insert the nop")
    return action


def _cures(request: Request, finding: Finding) -> Iterator[types.CodeAction]:
    if fix := finding.fix:
        title = fix.title[:1].upper() + fix.title[1:] if fix.safe else f"Unsafe: {fix.title}"
        yield _quick(request, finding, title, fix.edits, fix.safe)
    for name in USUAL if finding.code == coverage.NO_TARGET.code else ():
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
RESOLVE = Feature(
    types.CODE_ACTION_RESOLVE, _resolve, needs_all=lambda _, action: "gap" in action.data
)
COMMANDS = (
    Feature("asmlint.server.expand", _expand),
    Feature("asmlint.server.setTarget", _set_target),
)
