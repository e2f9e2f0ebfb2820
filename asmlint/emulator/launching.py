"""From a text or a code object, and a request, to the result of its run."""

from __future__ import annotations

import io
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace

from asmlint import binaries
from asmlint.emulator.errors import LaunchError, ambiguous
from asmlint.emulator.faults import Fault, GroupId
from asmlint.emulator.launch import Launch, Request
from asmlint.emulator.machine import Machine, Progress
from asmlint.emulator.result import RunResult
from asmlint.emulator.watching import watch
from asmlint.host import encode
from asmlint.isa.semantics.table import EMULATED
from asmlint.lint import kernel_names, registry
from asmlint.lint.reading import entries_of, whole_file
from asmlint.lint.session import LintSession, Settings
from asmlint.program.code import Code
from asmlint.program.kernels import Kernel
from asmlint.rules.coverage.emulation import NOT_EMULATED
from asmlint.rules.findings import Finding, Related, Span
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import RawFinding


def run_text(
    text: str,
    path: str,
    settings: Settings,
    request: Request,
    watched: Mapping[int, str],
    progress: Progress | None,
) -> RunResult:
    """Run the one kernel that the settings pick. Raise LaunchError for a wrong request."""
    if binaries.is_built_text(text):
        from asmlint.emulator.built import BuiltKernel

        with closing(BuiltKernel(io.BytesIO(encode(text)), path, settings)) as built:
            if built.obstacles:
                return RunResult(False, 0, built.obstacles)
            result = _run_assembly(
                built.listing.text, path, built.settings, request, watched, progress
            )
            return replace(result, findings=built.placed(result.findings))
    entries = entries_of(text, path, [settings.assumptions])
    if isinstance(entries, Finding):
        return RunResult(False, 0, [entries])
    if entries[1:]:
        raise LaunchError("the file has code for several targets, so choose one")
    return _run_assembly(entries[0], path, settings, request, watched, progress)


def _run_assembly(
    text: str,
    path: str,
    settings: Settings,
    request: Request,
    watched: Mapping[int, str],
    progress: Progress | None,
) -> RunResult:
    # What makes a run impossible is reported whatever is selected.
    enabled = (
        settings.enabled & registry.expand(["run"])
        | registry.expand(["syntax"])
        | registry.ALWAYS_SELECTED
    )
    session = LintSession(
        text, path, replace(settings, enabled=enabled | {NOT_EMULATED.code}, others=(), kernels=())
    )
    if (obstacles := session.findings()) or not session.context:
        return RunResult(False, 0, obstacles)
    program = session.context.program
    if (target := program.code.subtarget.name) not in EMULATED:
        message = (
            f"{target} is not emulated, so this was not run; gfx90a, gfx942, gfx950, "
            f"gfx11 and gfx120x are"
        )
        return RunResult(
            False, 0, [replace(whole_file(path, NOT_EMULATED.code, message), severity="warning")]
        )
    launch = Launch(program, _chosen_kernel(program.kernels, settings), request)
    machine = Machine(launch, progress)
    samples = watch(machine, watched)
    completed = machine.run()
    session.add(_raw_finding(launch.code, fault) for fault in machine.faults.values())

    def last_store(argument: int, offset: int) -> tuple[Span, GroupId] | None:
        if not (found := launch.buffers[argument].last_write(offset)):
            return None
        return instruction_span(launch.code, machine.timeline.indices[found[1]]), launch.group_id(
            found[0]
        )

    return RunResult(completed, machine.instructions, session.findings(), samples, last_store)


def _chosen_kernel(every: list[Kernel], settings: Settings) -> Kernel:
    declared = [kernel for kernel in every if kernel.name in kernel.code.unit.kernel_names]
    kernels = declared or [kernel for kernel in every if kernel.launched] or every[:1]
    names = [kernel.name for kernel in kernels]
    if patterns := settings.kernels:
        exact = set(patterns) & set(names)
        picked = exact or kernel_names.picked(names, patterns, settings.assumptions.host)
        if not (kernels := [kernel for kernel in kernels if kernel.name in picked]):
            raise LaunchError(f"no kernel is called {patterns[0]}; the file has {', '.join(names)}")
    if kernels[1:]:
        raise ambiguous([kernel.name for kernel in kernels])
    return kernels[0]


def _raw_finding(code: Code, fault: Fault) -> RawFinding:
    worker, name = fault.worker, code.ops[fault.index].statement.mnemonic
    finding = Finding(
        instruction_span(code, fault.index, fault.registers),
        fault.rule.code,
        fault.severity,
        f"{name} {fault.message}",
        tuple(Related(instruction_span(code, index), text) for index, text in fault.related),
        {
            "workgroup": list(worker.group_id),
            "wave": worker.wave,
            "lane": worker.lane,
            **fault.values,
        },
    )
    return RawFinding(fault.index, finding)
