"""A linter for AMDGPU assembly.

`check` and `fix` work on text, and read no file but those that it includes:

    for finding in asmlint.check(text, target="gfx942"):
        print(finding.line, finding.code, finding.message)
    text = asmlint.fix(text, target="gfx942").text
"""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from asmlint import binaries
from asmlint.emulator.errors import require_numpy
from asmlint.fixes.applying import Choice, FixResult, apply_edits, fix_text
from asmlint.host import SystemHost, decode, encode, read_include
from asmlint.isa.subtargets import Target, parse_target
from asmlint.lint import registry
from asmlint.lint.session import Examined, Expanded, Settings, examine_text, expand_text
from asmlint.rules.findings import (
    BinaryPlace,
    Edit,
    Finding,
    Fix,
    Input,
    Related,
    Severity,
    Span,
    Witness,
)
from asmlint.rules.rule import Rule
from asmlint.syntax.settings import parse_defines, parse_wave_size, parse_workgroup_size
from asmlint.syntax.unit import Assumptions, WorkgroupSize

if TYPE_CHECKING:
    from asmlint.emulator.errors import LaunchError
    from asmlint.emulator.memory.buffers import Buffer
    from asmlint.emulator.result import RunResult
    from asmlint.report.data import Report
    from asmlint.schedule.errors import ScheduleError
    from asmlint.schedule.search.outcome import SearchResult
else:

    def __getattr__(name):
        """Import the scheduler and the emulator only for those who use them."""
        if name not in _LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name == "Buffer":
            require_numpy()
        return getattr(import_module(f"asmlint.{_LATE[name]}"), name)


_LATE = {
    "ScheduleError": "schedule.errors",
    "SearchResult": "schedule.search.outcome",
    "LaunchError": "emulator.errors",
    "RunResult": "emulator.result",
    "Buffer": "emulator.memory.buffers",
}


__version__ = "0.2.0"
__all__ = [
    "RULES",
    "BinaryPlace",
    "Buffer",
    "Edit",
    "Examined",
    "Expanded",
    "Finding",
    "Fix",
    "FixResult",
    "Input",
    "LaunchError",
    "Linter",
    "Related",
    "Rule",
    "RunResult",
    "ScheduleError",
    "SearchResult",
    "Severity",
    "Span",
    "Witness",
    "apply_edits",
    "check",
    "expand",
    "fix",
    "reschedule",
    "run",
    "search_schedule",
]

RULES: Mapping[str, Rule] = MappingProxyType(registry.RULES)

_LONGEST_LATENCY = 1_000_000
_Defines = Mapping[str, int | str]
_AddStreams = Callable[[str], Mapping[str, str] | None]


def _targets(names: str | Sequence[str] | None) -> Sequence[Target | None]:
    listed = [names] if isinstance(names, str) else names or ()
    return [parse_target(name) for name in listed] or [None]


def _names(names: str | Iterable[str]) -> list[str]:
    return [name for name in (names.split(",") if isinstance(names, str) else names) if name]


def _size(size: int | str | Sequence[int]) -> WorkgroupSize:
    return parse_workgroup_size(
        ",".join(map(str, size))
        if isinstance(size, Iterable) and not isinstance(size, str)
        else str(size)
    )


def _latency(cycles: int | None) -> int | None:
    if cycles is not None and not (type(cycles) is int and 0 <= cycles <= _LONGEST_LATENCY):
        raise ValueError(
            f"the memory latency must be from 0 to {_LONGEST_LATENCY} cycles, not {cycles!r}"
        )
    return cycles


def _built(text: str) -> io.BytesIO | None:
    """Return the bytes of a built file that was read as text."""
    return io.BytesIO(encode(text)) if binaries.is_built_text(text) else None


class Linter:
    """Options, validated once, for any number of texts.

    `target`, `workgroup_size` and `wave_size` override what a text says; their `default_` twins
    apply where it says nothing. `select`, `extend_select`, `ignore` and the keys of `severities`
    are codes and families. `include_dirs` and `defines` are the assembler's -I and -defsym. With a
    list of targets or of `defines`, each text is checked for every combination. `read_file` gives
    the text of an included file or raises OSError. A value that is not valid raises ValueError, and
    no text ever does.

    A text may be a built file's bytes, decoded as UTF-8 with `surrogateescape`. There `target`
    picks among the targets inside, and `max_unpacked` is the most bytes that it may unpack to.
    `kernels` are the names of the only kernels to check, in which `*` stands for any characters.
    `workgroup_sizes` gives a size, by such a name, to kernels that state none.
    `memory_latency` is the cycles that estimates give a global access, in place of the target's.

    `settings` is for the front ends in this package, and its contents are not public.
    """

    def __init__(
        self,
        *,
        target: str | Sequence[str] | None = None,
        workgroup_size: int | str | Sequence[int] | None = None,
        select: str | Iterable[str] | None = None,
        extend_select: str | Iterable[str] = (),
        ignore: str | Iterable[str] = (),
        severities: Mapping[str, str] = MappingProxyType({}),
        pedantic: bool = False,
        default_target: str | Sequence[str] | None = None,
        default_workgroup_size: int | str | Sequence[int] | None = None,
        include_dirs: Iterable[str | os.PathLike[str]] = (),
        wave_size: int | None = None,
        default_wave_size: int | None = None,
        defines: _Defines | Sequence[_Defines] = MappingProxyType({}),
        read_file: Callable[[str], str] = read_include,
        kernels: str | Iterable[str] = (),
        max_unpacked: int | None = None,
        workgroup_sizes: Mapping[str, int | str | Sequence[int]] = MappingProxyType({}),
        memory_latency: int | None = None,
    ) -> None:
        common = Assumptions(
            SystemHost(read_file),
            workgroup_size=None if workgroup_size is None else _size(workgroup_size),
            default_workgroup_size=None
            if default_workgroup_size is None
            else _size(default_workgroup_size),
            include_dirs=tuple(os.fspath(folder) for folder in include_dirs),
            wave_size=None if wave_size is None else parse_wave_size(wave_size),
            default_wave_size=None
            if default_wave_size is None
            else parse_wave_size(default_wave_size),
        )
        defaults = _targets(default_target)
        first, *others = (
            replace(common, target=forced, default_target=default, defines=parse_defines(symbols))
            for forced in _targets(target)
            for default in ([None] if forced else defaults)
            for symbols in ([defines] if isinstance(defines, Mapping) else defines or [{}])
        )
        chosen = None if select is None else _names(select)
        self.settings = Settings(
            registry.enabled_codes(chosen, _names(extend_select), _names(ignore)),
            first,
            pedantic,
            registry.severities_by_code(severities),
            tuple(others),
            (kernels,) if isinstance(kernels, str) else tuple(kernels),
            max_unpacked,
            {pattern: _size(size) for pattern, size in workgroup_sizes.items()},
            memory_latency=_latency(memory_latency),
        )

    @property
    def codes(self) -> frozenset[str]:
        """The codes that it reports."""
        return self.settings.enabled

    def check(self, text: str, path: str = "<input>") -> list[Finding]:
        """Return a text's findings, in order. `path` is the name that they carry."""
        return self.examine(text, path).findings

    def examine(self, text: str, path: str = "<input>") -> Examined:
        """Return a text's findings, and the share of its LDS accesses that was checked."""
        if stream := _built(text):
            from asmlint.binaries.checking import examine_built

            return examine_built(stream, path, self.settings)
        return examine_text(text, path, self.settings)

    def fix(
        self,
        text: str,
        path: str = "<input>",
        *,
        unsafe: bool = False,
        choose: Choice | None = None,
    ) -> FixResult:
        """Apply the safe fixes, or all of them, until none is left.

        `choose` is given each version of the text with its findings, and returns those to fix.
        """
        return fix_text(text, partial(self.check, path=path), unsafe, choose)

    def expand(self, text: str, path: str = "<input>") -> Expanded:
        """Return a text with no macros, conditionals, includes or symbolic registers."""
        if stream := _built(text):
            from asmlint.binaries.whole import expand_built

            return expand_built(stream, path, self.settings)
        return expand_text(text, path, self.settings.assumptions)

    def report(self, text: str, path: str = "<input>") -> dict[str, Any]:
        """Return a text's estimated cycles and LDS costs, as in `asmlint report`'s JSON."""
        import json

        report: dict[str, Any] = json.loads(self.estimate(text, path).as_json())
        return report

    def estimate(self, text: str, path: str) -> Report:
        """Return the report for the front ends in this package. Its contents are not public."""
        if stream := _built(text):
            from asmlint.binaries.whole import report_built

            return report_built(stream, path, self.settings)
        from asmlint.report.building import report_of

        return report_of(text, path, self.settings)

    def reschedule(
        self,
        text: str,
        path: str = "<input>",
        *,
        policy: str = "priority",
        seed: int = 0,
        add_streams: _AddStreams | None = None,
    ) -> str:
        """Merge a text's marked streams, or else reorder its blocks. Raise ScheduleError if unsafe.

        `add_streams` is called with the name of each stream as it ends, and may return the names
        and texts of more. Those may use the results of every stream that has ended by then.
        """
        if policy == "search":
            return self.search_schedule(text, path, seed=seed).text
        from asmlint.schedule.driver import schedule_text

        return schedule_text(text, path, self.settings, policy, seed, add_streams)

    def search_schedule(
        self,
        text: str,
        path: str = "<input>",
        *,
        seed: int = 0,
        budget: int | None = None,
        time_limit: float | None = None,
        loops: Iterable[int] = (),
    ) -> SearchResult:
        """Search for the order and the waits that give each hot loop the fewest modelled cycles.

        `budget` is the instructions to run through the model for each loop, and `time_limit` the
        seconds for all. `loops` has a line of each loop to search in place of the hot ones.
        """
        from asmlint.schedule.search.driver import search_text

        return search_text(
            text,
            path,
            self.settings,
            seed=seed,
            budget=budget,
            time_limit=time_limit,
            lines=[*loops],
        )

    def run(
        self,
        source: str | bytes | os.PathLike[str],
        grid: int | Sequence[int],
        args: Sequence[object] = (),
        workgroup_size: int | Sequence[int] | None = None,
        kernel: str | None = None,
        dynamic_lds: int = 0,
        workgroups: Iterable[int | Sequence[int]] | None = None,
        packed: bool = False,
        *,
        path: str = "<input>",
        watch: Mapping[int, str] = MappingProxyType({}),
        max_steps: int = 1_000_000,
        progress: Callable[[int, int, int], None] | None = None,
    ) -> RunResult:
        """Run a kernel on the CPU, with sanitizers. Raise LaunchError if the launch is wrong.

        `source` is text, a code object as bytes, or a path. `grid` counts workgroups, and
        `workgroups` has the ids of the only ones to run. An argument is a NumPy array or a
        `Buffer`, which is changed in place, a NumPy scalar, or bytes. They fill the metadata's
        explicit arguments in order, or with `packed` each comes at its natural alignment.

        `watch` has the registers to record after some lines, as in `{12: "v0, s[4:5]"}`.
        `max_steps` is the most instructions for one wave. `progress` is called now and then with
        the workgroups that are done, their count, and the instructions so far.
        """
        require_numpy()
        from asmlint.emulator.launch import Request
        from asmlint.emulator.launching import run_text

        if isinstance(source, os.PathLike):
            path, source = os.fspath(source), Path(source).read_bytes()
        text = source if isinstance(source, str) else decode(source)
        settings = replace(self.settings, kernels=(kernel,)) if kernel else self.settings
        request = Request(grid, args, workgroup_size, dynamic_lds, workgroups, packed, max_steps)
        return run_text(text, path, settings, request, watch, progress)


def check(text: str, *, path: str = "<input>", **options: Any) -> list[Finding]:
    """Return a text's findings. The options are those of `Linter`."""
    return Linter(**options).check(text, path)


def fix(text: str, *, path: str = "<input>", unsafe: bool = False, **options: Any) -> FixResult:
    """Return a text with its fixes applied. The options are those of `Linter`."""
    return Linter(**options).fix(text, path, unsafe=unsafe)


def expand(text: str, *, path: str = "<input>", **options: Any) -> Expanded:
    """Return a text as plain assembly. The options are those of `Linter`."""
    return Linter(**options).expand(text, path)


def reschedule(
    text: str,
    *,
    path: str = "<input>",
    policy: str = "priority",
    seed: int = 0,
    add_streams: _AddStreams | None = None,
    **options: Any,
) -> str:
    """Return a text with its instructions in a new order. The options are those of `Linter`."""
    linter = Linter(**options)
    return linter.reschedule(text, path, policy=policy, seed=seed, add_streams=add_streams)


def search_schedule(
    text: str,
    *,
    path: str = "<input>",
    seed: int = 0,
    budget: int | None = None,
    time_limit: float | None = None,
    loops: Iterable[int] = (),
    **options: Any,
) -> SearchResult:
    """Return a text with faster loops, and their cycles. The options are those of `Linter`."""
    return Linter(**options).search_schedule(
        text, path, seed=seed, budget=budget, time_limit=time_limit, loops=loops
    )


def run(
    source: str | bytes | os.PathLike[str],
    grid: int | Sequence[int],
    args: Sequence[object] = (),
    workgroup_size: int | Sequence[int] | None = None,
    kernel: str | None = None,
    dynamic_lds: int = 0,
    workgroups: Iterable[int | Sequence[int]] | None = None,
    packed: bool = False,
    target: str | None = None,
    **options: Any,
) -> RunResult:
    """Run a kernel on the CPU. The options are those of `Linter.run` and of `Linter`."""
    own = {
        name: options.pop(name)
        for name in ("path", "watch", "max_steps", "progress")
        if name in options
    }
    launch = grid, args, workgroup_size, kernel, dynamic_lds, workgroups, packed
    return Linter(target=target, **options).run(source, *launch, **own)
