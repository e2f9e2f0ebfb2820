"""`asmlint run`: run a kernel on the CPU, and compare what it gives."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from asmlint.cli import files
from asmlint.cli.options import Options
from asmlint.cli.terminal import TROUBLE, Progress, complain, wants_colour
from asmlint.config import launches, launching
from asmlint.emulator.errors import LaunchError, require_numpy
from asmlint.emulator.faults import group_name
from asmlint.output.formats import FORMATS, Checked
from asmlint.rules.findings import SEVERITIES, Finding, Span
from asmlint.rules.wording import counted

if TYPE_CHECKING:
    from asmlint.emulator.result import RunResult
    from asmlint.emulator.watching import Sample

_FLAGS = (
    "grid",
    "args",
    "workgroups",
    "dynamic_lds",
    "packed",
    "kernel",
    "seed",
    "max_steps",
    "tolerance",
)
_LANES_A_ROW = 8


def run(arguments: argparse.Namespace) -> int:
    """Run each launch. The status is 1 for a finding, a run that did not end, or a difference."""
    try:
        require_numpy()
        command = _RunCommand(arguments)
        failed = sum(command.fails(launch) for launch in _launches(arguments))
    except ImportError as error:
        complain(str(error))
        return TROUBLE
    except LaunchError as error:
        complain(error.message, error.items)
        return TROUBLE
    return int(command.write_findings() or bool(failed))


def _launches(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Yield the launch file's launches with the flags over them, or with a grid only the flags."""
    flags = {name: value for name in _FLAGS if (value := getattr(arguments, name)) is not None}
    path = arguments.launch or ("" if arguments.grid else launches.beside(arguments.path))
    if path and not arguments.launch and not os.path.exists(path):
        raise LaunchError(f"give --grid and the arguments, or keep a launch in {path}")
    for launch in launches.read_launches(path) if path else [{}]:
        launch = launching.located(launch, path)
        if arguments.workgroup_size:  # the linter has it
            launch.pop("workgroup_size", None)
        launch |= flags | {
            "expect": launch["expect"] | dict(arguments.expect),
            "folder": "" if "args" in flags else launch["folder"],
        }
        if "grid" not in launch:
            raise LaunchError(f"{path} gives no `grid`")
        yield launch


class _RunCommand:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments, self._options = arguments, Options(arguments)
        self._format = FORMATS[arguments.output_format]
        self._texts = {
            path: self._read(path) for path in (arguments.path, arguments.against) if path
        }
        self._findings: list[Finding] = []

    def _read(self, path: str) -> str:
        try:
            return files.read(path)
        except OSError as error:
            raise LaunchError(f"cannot read {path}: {error.strerror}") from error

    def _say(self, text: str) -> None:
        print(text, file=sys.stdout if self._format.for_people else sys.stderr)

    def _run(
        self, path: str, launch: dict[str, Any], watch: dict[int, str]
    ) -> tuple[RunResult, list[Any]]:
        bar, name = Progress(1), self._options.name(path)

        def show(done: int, groups: int, instructions: int) -> None:
            bar.show_line(f"{done:,} of {groups:,} workgroups, {instructions:,} wave instructions")

        try:
            linter = self._options.linter(path)
            return launching.run(linter, self._texts[path], name, launch, show, watch)
        finally:
            bar.clear()

    def fails(self, launch: dict[str, Any]) -> bool:
        """Run one launch. Return whether it did not end, or gave other results than it should."""
        arguments = self._arguments
        result, args = self._run(arguments.path, launch, dict(arguments.watch))
        self._findings += result.findings
        for sample in result.samples:
            self._say(_shown(sample))
        outcome = "ran" if result.completed else "stopped after"
        summary = (
            f"{self._options.name(arguments.path)} {outcome} {result.instructions:,} "
            f"wave instructions"
        )
        print(
            f"{summary}: "
            f"{counted(len(result.findings), 'finding') if result.findings else 'no findings'}.",
            file=sys.stderr,
        )
        if not result.completed:
            return True
        for number, path in arguments.save:
            _save(launching.array(args, number), path)
        others = launching.expectations(launch, args)
        if arguments.against:
            old, old_args = self._run(arguments.against, launch, {})
            if not old.completed:
                self._findings += old.findings
                complain(f"{arguments.against} did not run to its end, so nothing was compared")
                return True
            others += (
                (n, args[n], one, arguments.against)
                for n, one in enumerate(old_args)
                if _is_buffer(one)
            )
        differs = sum(self._differs(result, launch.get("tolerance", 0), *other) for other in others)
        if others and not differs:
            print(
                f"The results match {', '.join(dict.fromkeys(other[3] for other in others))}.",
                file=sys.stderr,
            )
        return bool(differs)

    def _differs(
        self, result: RunResult, tolerance: float, number: int, ours: Any, theirs: Any, source: str
    ) -> bool:
        from asmlint.emulator.comparing import first_difference

        if not (found := first_difference(ours, theirs, tolerance)):
            return False
        self._say(found.describe(number, source))
        if store := result.last_store(number, found.offset):
            span, group = store
            self._say(
                f"{span.path}:{span.line}: written by "
                f"`{span.decoded or span.line_text.strip()}` in {group_name(group)}"
            )
        else:
            self._say("no store wrote it")
        return True

    def write_findings(self) -> bool:
        """Print the findings of all launches. Return whether any fails the run."""
        arguments, form = self._arguments, self._format
        firsts: dict[tuple[Span, str], Finding] = {}
        for one in self._findings:
            firsts.setdefault((one.span, one.code), one)
        found = list(firsts.values())
        with form.outlet(sys.stdout) as stream:
            part = form.part(
                Checked(
                    self._texts[arguments.path],
                    found,
                    colour=wants_colour(arguments.color, sys.stdout),
                )
            )
            stream.write(form.opening() + part + form.closing([], bool(part)))
        mildest = SEVERITIES.index(self._options.of(arguments.path).get("fail_on", "warning"))
        return any(SEVERITIES.index(one.severity) >= mildest for one in found)


def _is_buffer(argument: object) -> bool:
    import numpy as np

    return not isinstance(argument, np.generic | bytes)


def _save(array: Any, path: str) -> None:
    import numpy as np

    np.save(path, array)


def _shown(sample: Sample) -> str:
    """Write registers in hexadecimal, with `?` for a digit that has an undefined bit."""
    lines = [f"line {sample.line}, {group_name(sample.workgroup)}, wave {sample.wave}:"]
    for name, words in sample.registers.items():
        pairs = zip(words.tolist(), sample.unwritten[name].tolist(), strict=True)
        texts = [
            "".join(
                digit if unknown == "0" else "?"
                for digit, unknown in zip(f"{word:08x}", f"{mask:08x}", strict=True)
            )
            for word, mask in pairs
        ]
        if len(set(texts)) == 1:
            lines.append(f"  {name} = {texts[0]}" + (" in every lane" if texts[1:] else ""))
        else:
            starts = range(0, len(texts), _LANES_A_ROW)
            lines += (
                f"  {name}[{at:2}] = {' '.join(texts[at : at + _LANES_A_ROW])}" for at in starts
            )
    return "\n".join(lines)
