"""Code actions, and the commands that change or show a whole document."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from lsprotocol import types

from asmlint import Edit, Finding, Span
from asmlint.ide import comments, new_kernel, targets
from asmlint.ide.accepted import accepted_by
from asmlint.ide.cures.constants import constant_cure
from asmlint.ide.shifting import edits_between
from asmlint.ide.wording import lacks_target
from asmlint.isa.subtargets import USUAL, Target, parse_target
from asmlint.output.text import concise
from asmlint.rules.coverage import reading as coverage
from asmlint.rules.lds.banks import BANK_CONFLICT
from asmlint.schedule.filling import Filler, Filling
from asmlint.schedule.verifying import new_findings
from asmlint.server.diagnostics import diagnostic
from asmlint.server.features import Feature, RefusedError, Request, argument
from asmlint.syntax.source import Source

QUICK_FIX, FIX_ALL = "quickfix", "source.fixAll.asmlint"
_FIX_ALL_TITLE = "Fix all that asmlint safely can"
LITERALS = "text_document.code_action.code_action_literal_support"
_APPLY = "asmlint.server.applyAction"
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


def _offered(
    request: Request, params: types.CodeActionParams
) -> list[types.CodeAction] | list[types.Command]:
    """An older client takes only commands, whose edits the server then asks it to make."""
    if request.declares(LITERALS):
        return _code_actions(request, params)
    document, lines = request.snapshot.document, (params.range.start.line, params.range.end.line)
    actions = _code_actions(request, params) if request.declares("workspace.apply_edit") else ()
    return [
        types.Command(
            one.title, _APPLY, arguments=[document.uri, document.version, *lines, one.title]
        )
        for one in actions
    ]


def _apply(request: Request, arguments: Sequence[object]) -> types.WorkspaceEdit | None:
    version, first, last = (argument(arguments, n, int, "a number") for n in range(3))
    title, document = argument(arguments, 3, str, "a title"), request.snapshot.document
    params = types.CodeActionParams(
        types.TextDocumentIdentifier(document.uri),
        types.Range(types.Position(max(first, 0), 0), types.Position(max(last, 0), 0)),
        types.CodeActionContext([], [FIX_ALL if title == _FIX_ALL_TITLE else QUICK_FIX]),
    )
    for action in _code_actions(request, params) if version == document.version else ():
        if action.title == title:
            return _resolve(request, action).edit
    raise RefusedError("the text has changed since this was offered")


def _code_actions(request: Request, params: types.CodeActionParams) -> list[types.CodeAction]:
    found = _selected(request, params.range) if _wants(params, QUICK_FIX) else []
    actions = [action for finding in found for action in _cures(request, finding)]
    actions += _fillings(request, found)
    actions += _paddings(request, found, params.context.trigger_kind)
    for finding in {(one.line, one.code): one for one in found}.values():
        if edit := comments.suppress(request.view.source, finding):
            actions.append(
                _quick(request, finding, f"Suppress {finding.code} on this line", [edit])
            )
    if _wants(params, FIX_ALL) and any(
        one.fix and one.fix.safe and not accepted_by(one) for one in request.findings
    ):
        data = {"uri": request.snapshot.document.uri}
        action = types.CodeAction(_FIX_ALL_TITLE, FIX_ALL, data=data)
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


def _paddings(
    request: Request, found: Sequence[Finding], trigger: types.CodeActionTriggerKind | None
) -> Iterator[types.CodeAction]:
    """It takes several checks, so in a long file the cursor alone does not set that off."""
    snapshot = request.snapshot
    conflict = next((one for one in found if one.code == BANK_CONFLICT.code), None)
    if not (conflict and snapshot.view.code) or snapshot.pending:
        return
    is_short = len(snapshot.view.code.ops) <= _LINTED_AT_ONCE
    if (is_short or trigger != types.CodeActionTriggerKind.Automatic) and (
        cure := constant_cure(request.view, conflict.line, snapshot.findings, snapshot.read)
    ):
        yield _quick(request, conflict, f"Unsafe: {cure.title}", cure.edits)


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
    view = request.view
    with suppress(targets.TargetError):
        for name in USUAL if lacks_target(finding.message) else ():
            edits = targets.set_target(view, name)
            yield _quick(request, finding, f"Set the target to {name}", edits)
    if finding.code == coverage.NO_CODE.code and not view.source.text.strip():
        known = view.unit and view.unit.target
        for target in [known] if known and known.subtarget else map(Target, USUAL):
            title = f"Start a kernel for {target}"
            yield _quick(request, finding, title, [_starting(request, target)])


def _quick(
    request: Request, finding: Finding, title: str, edits: Sequence[Edit], preferred: bool = False
) -> types.CodeAction:
    return types.CodeAction(
        title=title,
        kind=types.CodeActionKind.QuickFix,
        diagnostics=[diagnostic(finding, request.locator, request.accepted)],
        is_preferred=preferred,
        edit=request.workspace_edit(edits),
    )


def _fix_all(request: Request, action: types.CodeAction) -> types.CodeAction:
    if action.kind == FIX_ALL and action.edit is None:
        old = request.view.source
        new = Source(request.snapshot.fix().text, old.path)
        action.edit = request.workspace_edit(edits_between(old, new))
    return action


def _named_target(arguments: Sequence[object]) -> tuple[str, Target]:
    name = argument(arguments, 0, str, "a target").strip().lower()
    try:
        target = parse_target(name)
    except ValueError as error:
        raise RefusedError(str(error)) from None
    return name[name.rindex("gfx") :], target


def _set_target(request: Request, arguments: Sequence[object]) -> types.WorkspaceEdit:
    try:
        return request.workspace_edit(targets.set_target(request.view, _named_target(arguments)[0]))
    except targets.TargetError as error:
        raise RefusedError(str(error)) from None


def _starting(request: Request, target: Target) -> Edit:
    source = request.view.source
    text = new_kernel.new_kernel(target, new_kernel.name_for(source.path))
    whole = Span(source.path, 1, 1, len(source.lines), len(source.lines[-1]) + 1)
    return Edit(whole, text.replace("\n", source.newline))


def _new_kernel(request: Request, arguments: Sequence[object]) -> types.WorkspaceEdit:
    name, target = _named_target(arguments)
    if request.view.source.text.strip():
        raise RefusedError("a new kernel needs an empty file")
    if not target.subtarget:
        raise RefusedError(f"there are no rules for {name}")
    return request.workspace_edit([_starting(request, target)])


def _expand(request: Request, _: object) -> dict[str, object]:
    expanded = request.snapshot.expand()
    return {"text": expanded.text, "problems": concise(expanded.findings).splitlines()}


FEATURES = (
    Feature(
        types.TEXT_DOCUMENT_CODE_ACTION,
        _offered,
        types.CodeActionOptions(code_action_kinds=[QUICK_FIX, FIX_ALL], resolve_provider=True),
        _needs_all,
        edits=True,
    ),
)
RESOLVE = Feature(
    types.CODE_ACTION_RESOLVE,
    _resolve,
    needs_all=lambda _, action: "gap" in action.data,
    edits=True,
)
COMMANDS = (
    Feature("asmlint.server.expand", _expand),
    Feature("asmlint.server.setTarget", _set_target, edits=True),
    Feature("asmlint.server.newKernel", _new_kernel, edits=True),
    Feature(_APPLY, _apply, needs_all=lambda *_: True, edits=True),
)
