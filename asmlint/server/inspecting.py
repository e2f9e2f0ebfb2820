"""Commands that tell about a kernel: its occupancy, its free registers, the way to a finding."""

from __future__ import annotations

from collections.abc import Sequence

from asmlint.ide.inspection.free_registers import NoCodeError, free_registers
from asmlint.ide.inspection.occupancy import occupancies
from asmlint.ide.inspection.paths import steps_to
from asmlint.server.features import Feature, RefusedError, Request, argument


def _occupancy(request: Request, _: object) -> list[dict[str, object]]:
    return [
        {
            "kernel": one.place.kernel.name,
            "firstLine": one.place.first - 1,
            "lastLine": one.place.last - 1,
            "wavesPerSimd": one.waves,
            "mostWavesPerSimd": one.most,
            "explanation": one.explanation,
        }
        for one in request.view.kept(occupancies)
    ]


def _free_registers(request: Request, arguments: Sequence[object]) -> list[dict[str, object]]:
    first, last = (argument(arguments, place, int, "a line") + 1 for place in (0, 1))
    lines = range(max(first, 1), min(last, len(request.view.source.lines)) + 1)
    try:
        return [run._asdict() for run in free_registers(request.view, lines)]
    except NoCodeError as fault:
        raise RefusedError(str(fault)) from None


def _paths(request: Request, arguments: Sequence[object]) -> list[dict[str, object]]:
    line = argument(arguments, 0, int, "a line") + 1
    return [
        {
            "code": finding.code,
            "steps": [
                {
                    "location": request.locator.location(step.span),
                    "message": step.message,
                    "text": step.span.line_text.strip(),
                }
                for step in steps
            ],
        }
        for finding in request.findings
        if finding.line == line and (steps := steps_to(finding))[1:]
    ]


def _always(*_: object) -> bool:
    """The facts of the slower checks are not to be worked out by two threads at once."""
    return True


COMMANDS = (
    Feature("asmlint.server.occupancy", _occupancy, needs_all=_always),
    Feature("asmlint.server.freeRegisters", _free_registers, needs_all=_always),
    Feature("asmlint.server.paths", _paths, needs_all=_always),
)
