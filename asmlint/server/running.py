"""The lens of a kernel that has a launch file, and the command that runs it on the CPU."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lsprotocol import types

from asmlint import Finding
from asmlint.config import launches, launching
from asmlint.config.files import ConfigError
from asmlint.emulator.errors import LaunchError, require_numpy
from asmlint.emulator.result import RunResult
from asmlint.ide.inspection.kernel_lines import kernel_lines
from asmlint.ide.view import View
from asmlint.rules.wording import counted
from asmlint.server.diagnostics import diagnostic
from asmlint.server.features import Feature, RefusedError, Request, argument
from asmlint.syntax.cancellation import checkpoint

_RUN, _WRONG_RESULT = "asmlint.server.run", "wrong-result"

Launch = dict[str, Any]


class Ran(NamedTuple):
    """What came of a kernel's launches."""

    kernel: str
    diagnostics: list[types.Diagnostic]
    message: types.ShowMessageParams


def _by_kernel(view: View) -> dict[str, list[Launch]]:
    """Sort the launches by their kernels. One that names none exactly goes to the first."""
    path, names = launches.beside(view.root), [one.kernel.name for one in view.kept(kernel_lines)]
    found: dict[str, list[Launch]] = defaultdict(list)
    for launch in launches.read_launches(path):
        if "grid" not in launch:
            raise ConfigError(f"{path} gives no `grid`")
        name = launch["kernel"] if launch.get("kernel") in names else "".join(names[:1])
        found[name].append(launching.located(launch, path))
    return found


def _has_launch_file(view: View) -> bool:
    is_own = view.root == view.source.path and os.path.isabs(view.root)
    return is_own and os.path.isfile(launches.beside(view.root))


def lenses(request: Request) -> Iterator[types.CodeLens]:
    """Yield a lens above each kernel that the launch file runs."""
    view = request.view
    kernels = view.kept(kernel_lines) if _has_launch_file(view) else []
    try:
        counts = {name: len(own) for name, own in _by_kernel(view).items()} if kernels else {}
    except ConfigError:  # a click then says what is wrong
        counts = {kernels[0].kernel.name: 1}
    for kernel, first, _ in kernels:
        if count := counts.get(kernel.name):
            title = "Run on the CPU" if count == 1 else f"Run {count} launches on the CPU"
            yield types.CodeLens(
                request.locator.range(view.span(first, 0, 0)),
                types.Command(title, _RUN, arguments=[request.snapshot.document.uri, kernel.name]),
            )


def _run(request: Request, arguments: Sequence[object]) -> Ran:
    view = request.view
    if not _has_launch_file(view):
        name = os.path.basename(launches.beside(view.root))
        raise RefusedError(
            f"there is nothing to run; open the kernel's file, with {name} beside it"
        )
    every = _by_kernel(view)
    kernel = argument(arguments, 0, str, "a kernel's name") if arguments else next(iter(every))
    if kernel not in every:
        raise RefusedError(f"the launch file has no launch of {kernel}")
    try:
        require_numpy()
        outcomes = [_launch(request, launch) for launch in every[kernel]]
    except (ImportError, LaunchError) as fault:
        raise RefusedError(str(fault)) from None
    found = list({(f.span, f.code): f for _, own in reversed(outcomes) for f in own}.values())
    completed = all(result.completed for result, _ in outcomes)
    count = sum(result.instructions for result, _ in outcomes)
    summary = (
        f"{kernel or 'The kernel'} {'ran' if completed else 'stopped after'} {count:,} wave "
        f"instructions on the CPU: {counted(len(found), 'finding') if found else 'no findings'}."
    )
    if completed and not found and any(launch["expect"] for launch in every[kernel]):
        summary += " The results are as expected."
    shown = {(one.span, one.code) for one in request.findings}
    new = [diagnostic(one, request.locator) for one in found if (one.span, one.code) not in shown]
    kind = types.MessageType.Info if completed and not found else types.MessageType.Warning
    return Ran(kernel, new, types.ShowMessageParams(kind, summary))


def _launch(request: Request, launch: Launch) -> tuple[RunResult, list[Finding]]:
    from asmlint.emulator.comparing import first_difference

    snapshot, view = request.snapshot, request.view
    linter = snapshot.linter_for(view.root, snapshot.files.read)
    text = snapshot.document.text
    result, args = launching.run(linter, text, view.root, launch, lambda *_: checkpoint(), {})
    found = list(result.findings)
    for number, ours, theirs, path in (
        launching.expectations(launch, args) if result.completed else ()
    ):
        if difference := first_difference(ours, theirs, launch.get("tolerance", 0)):
            message = difference.describe(number, os.path.basename(path))
            store = result.last_store(number, difference.offset)
            if store and store[0].path == view.root:
                found.append(Finding(store[0], _WRONG_RESULT, "error", message))
            else:
                message += "; no store in this file wrote it"
                found.append(Finding(view.span(1, 0, 0), _WRONG_RESULT, "error", message))
    return result, found


COMMANDS = (Feature(_RUN, _run, edits=True),)
