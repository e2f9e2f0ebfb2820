"""Run the rules on a text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

from asmlint.fixes.applying import graded
from asmlint.lint import inline_asm, kernel_names, registry
from asmlint.lint.attribution import attribute
from asmlint.lint.decoded_words import with_instructions
from asmlint.lint.moved import unless_moved
from asmlint.lint.reading import entries_of, obstacle_to, problem_findings, source_of, whole_file
from asmlint.lint.source_lines import LineTable, naming_source, with_source
from asmlint.lint.variants import Variant, joined
from asmlint.program.decoding.decoder import encoded_size
from asmlint.program.kernels import Program, build_program
from asmlint.rules.context import Context
from asmlint.rules.coverage import reading as coverage
from asmlint.rules.findings import Finding, Severity
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Stage
from asmlint.rules.suppression.comments import Suppressions
from asmlint.syntax import transcript
from asmlint.syntax.reader import read
from asmlint.syntax.source import Origin, Problem, Source
from asmlint.syntax.unit import Assumptions, Unit, WorkgroupSize

_STILL_EXPANDS = (coverage.METADATA.code, coverage.COMMENT_OVERRUN.code)


@dataclass(frozen=True)
class Settings:
    """The caller's choices, validated."""

    enabled: frozenset[str]
    assumptions: Assumptions
    pedantic: bool = False
    severities: Mapping[str, Severity] = field(default_factory=dict)
    others: tuple[Assumptions, ...] = ()  # further targets and symbols to check each text with
    kernels: tuple[str, ...] = ()  # patterns for the names of the only kernels to check
    most_unpacked: int | None = None  # bytes, for one built file
    workgroup_sizes: Mapping[str, WorkgroupSize] = field(default_factory=dict)  # by name pattern
    cures: bool = False  # bank conflicts come with their buffer and its cure, which takes time
    memory_latency: int | None = None  # cycles, for estimates, in place of the target's


@dataclass(frozen=True)
class Expanded:
    """Plain assembly. It is complete only if there are no findings."""

    text: str
    findings: list[Finding]


@dataclass(frozen=True)
class Examined:
    """A text's findings, and how many of its LDS instructions had their addresses checked."""

    findings: list[Finding]
    lds_checked: int = 0
    lds_accesses: int = 0
    kernels: int = 0  # of a built file


class LintSession:
    """A text that has been read, and whose rules are run one stage after another.

    With `is_focus`, only the findings in the included file that it picks are kept, and they and
    their fixes are placed in that file.
    """

    fixes_hints = False  # whether the fix of a hint can be safe

    def __init__(
        self,
        text: str,
        path: str,
        settings: Settings,
        is_focus: Callable[[str], bool] | None = None,
    ) -> None:
        self.unit: Unit | None = None
        self.context: Context | None = None  # None if there is no code that can be checked
        self._given, self._settings = (text, path, is_focus), settings
        self.memory_latency = settings.memory_latency
        self._enabled = settings.enabled
        self._suppressions = Suppressions(registry.expand)
        self._stages = list(Stage)
        self._reports: list[RawFinding] = []
        self._of_reading: list[Finding] = []
        source = source_of(text, path)
        if isinstance(source, Finding):
            self._of_reading.append(source)
            return
        self.unit = unit = read(source, settings.assumptions, encoded_size)
        if is_focus:
            unit.focus = next((s for name, s in unit.included.items() if is_focus(name)), source)
        problems = unit.problems
        if not unit.halted and not (obstacle := obstacle_to(unit)):
            assert unit.target and unit.subtarget
            program = build_program(unit, unit.subtarget)
            if settings.kernels:
                self._pick_kernels(program)
            if settings.workgroup_sizes:
                self._size_kernels(program)
            self.context = Context(program, unit.target, settings.enabled, settings.pedantic)
            self.context.cures = settings.cures
            problems = [*problems, *program.problems]
        elif not unit.halted and obstacle:
            if unit.target and not unit.subtarget:  # its assembler may know other directives
                problems = []
            expected = unit.incomplete and obstacle[0] == coverage.NO_CODE.code
            if not expected and self.shows(obstacle[0], Origin(unit.focus, 1)):
                self._of_reading.append(whole_file(unit.focus.path, *obstacle))
        self._of_reading += self._problem_findings(unit, problems)
        self._of_reading += self._suppressions.faults(unit.focus)

    def _pick_kernels(self, program: Program) -> None:
        patterns, names = self._settings.kernels, [kernel.name for kernel in program.kernels]
        picked = kernel_names.picked(names, patterns, self._settings.assumptions.host)
        program.kernels = [kernel for kernel in program.kernels if kernel.name in picked]
        if not picked:
            message = f"this was not checked: {kernel_names.none_picked(patterns)}"
            self._of_reading.append(whole_file(self._given[1], coverage.NO_CODE.code, message))

    def _size_kernels(self, program: Program) -> None:
        sizes, host = self._settings.workgroup_sizes, self._settings.assumptions.host
        unsized = [kernel for kernel in program.kernels if not kernel.size_is_stated]
        patterns = kernel_names.last_patterns([one.name for one in unsized], list(sizes), host)
        for kernel in (kernel for kernel in unsized if kernel.name in patterns):
            kernel.workgroup_size = sizes[patterns[kernel.name]]

    def _problem_findings(self, unit: Unit, problems: Iterable[Problem]) -> Iterator[Finding]:
        for problem in problems if unit.halted and unit.focus is not unit.source else ():
            message = f"{unit.source.path}, which includes this, was not read: {problem.message}"
            yield whole_file(unit.focus.path, problem.code, message)
            return
        yield from problem_findings(unit, (p for p in problems if self.shows(p.code, p.origin)))

    def shows(self, code: str, origin: Origin) -> bool:
        """Say whether a finding is selected, in the file at hand, and not suppressed."""
        assert self.unit
        focus = self.unit.focus
        in_focus = focus is self.unit.source or any(s.source is focus for s in origin.chain())
        return code in self._enabled and in_focus and not self._suppressions.hides(code, origin)

    @property
    def pending(self) -> frozenset[str]:
        """The codes that the stages still to run can give."""
        if not (self.context and self._stages):
            return frozenset()
        left = (registry.codes_of(one) for one in registry.CHECKS if one.stage in self._stages)
        return self._enabled & frozenset(["suppression/unused"]).union(*left)

    def advance(self) -> None:
        """Run the next stage."""
        if context := self.context:
            for check in registry.CHECKS:
                if check.stage is self._stages[0] and registry.codes_of(check) & self._enabled:
                    self.add(check.function(context))
            del self._stages[0]

    def add(self, found: Iterable[RawFinding]) -> None:
        """Keep those of some findings that are selected and not suppressed."""
        assert self.context
        origins, hides, every = self.context.code.origins, self._suppressions.hides, list(found)
        shown = []
        for one in every:
            finding, origin = one.finding, one.origin or origins[one.index]
            accepted = [hides(code, origin) for code in finding.suspected]
            for code, other in product(finding.suspected, one.elsewhere):
                hides(code, origins[other])  # it covers only a part, but it is not unused
            if self.shows(finding.code, origin) and not any(accepted):
                shown.append(one)
        self._reports += unless_moved(shown, every, origins, hides)

    def finish(self) -> list[Finding]:
        """Run every stage that is left, and return the findings of all the variants."""
        results = [(self._variant, self._own_findings())]
        text, path, is_focus = self._given
        for assumptions in self._settings.others:
            session = LintSession(
                text, path, replace(self._settings, assumptions=assumptions), is_focus
            )
            # A target that the text itself names makes several variants one.
            if all(session._variant != variant for variant, _ in results):
                results.append((session._variant, session._own_findings()))
        return joined(results)

    @property
    def _variant(self) -> Variant:
        return Variant(self.unit.target if self.unit else None, self._settings.assumptions.defines)

    def _own_findings(self) -> list[Finding]:
        while self.pending:
            self.advance()
        return self.findings()

    def findings(self) -> list[Finding]:
        """Return the first variant's findings so far, in text order."""
        found: Iterable[Finding] = self._of_reading
        if self.unit and self.context:
            found = [*found, *attribute(self.context.program, self._reports)]
            if not (self.pending or self.unit.incomplete or self._settings.kernels):
                checked = self._enabled - registry.ONLY_WHEN_RUN
                found += self._suppressions.unused(self.unit.focus, checked, self._lines_run)
        if self.unit and found:
            table = LineTable(self.unit.source)
            found = inline_asm.annotate(self.unit.source, table, found)
            found = (naming_source(with_source(one, table.source_of)) for one in found)
        found = (finding for finding in found if finding.code in self._enabled)
        if severities := self._settings.severities:
            found = (replace(f, severity=severities.get(f.code, f.severity)) for f in found)
        if not self.fixes_hints:
            found = map(graded, found)
        return sorted(found, key=lambda finding: (finding.span, finding.code))

    def _lines_run(self) -> set[int]:
        assert self.unit and self.context
        steps: Iterable[Origin] = (s for o in self.context.code.origins for s in o.chain())
        focus: Source = self.unit.focus
        return {step.line for step in steps if step.source is focus}


def examine_text(text: str, path: str, settings: Settings) -> Examined:
    """Return the findings in text order, with what they cover."""
    entries = entries_of(text, path, (settings.assumptions, *settings.others))
    if isinstance(entries, Finding):
        return Examined([entries])
    if entries != [text]:
        settings = _for_own_targets(settings)
    findings, checked, accesses = list[Finding](), 0, 0
    for entry in entries:
        session = LintSession(entry, path, settings)
        findings += session.finish()
        own, every = session.context.lds_coverage() if session.context else (0, 0)
        checked, accesses = checked + own, accesses + every
        if session.context:
            session.context.close()
    return Examined(findings, checked, accesses)


def _for_own_targets(settings: Settings) -> Settings:
    """In a bundle, a target that is given picks entries, and overrides none."""
    return replace(settings, assumptions=replace(settings.assumptions, target=None), others=())


def expand_text(text: str, path: str, assumptions: Assumptions) -> Expanded:
    """Return a text with no macros, conditionals, includes or symbolic registers."""
    entries = entries_of(text, path, [assumptions])
    if isinstance(entries, Finding):
        return Expanded("", [entries])
    parts = [_expand(entry, path, assumptions) for entry in entries]
    return Expanded("".join(one.text for one in parts), [f for one in parts for f in one.findings])


def _expand(text: str, path: str, assumptions: Assumptions) -> Expanded:
    source = source_of(text, path)
    if isinstance(source, Finding):
        return Expanded("", [source])
    unit = read(source, assumptions, encoded_size, transcribe=True)
    problems = (problem for problem in unit.problems if problem.code not in _STILL_EXPANDS)
    plain = "" if unit.halted else transcript.join(unit.transcript or [])
    if plain and any(section.has_words for section in unit.sections.values()):
        plain = with_instructions(plain, replace(assumptions, target=unit.target, defines={}))
    return Expanded(plain, list(problem_findings(unit, problems)))
