"""Run the rules on a text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from asmlint.isa.targets import PROCESSORS
from asmlint.program.decode import encoded_size
from asmlint.program.kernels import build_program
from asmlint.rules import coverage, inline_asm
from asmlint.rules.attribution import attribute, relocated, repeated
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related, Severity, Span
from asmlint.rules.locations import line_span, statement_span
from asmlint.rules.registry import CHECKS
from asmlint.syntax import transcript
from asmlint.syntax.host import ToolError
from asmlint.syntax.languages import other_language
from asmlint.syntax.reader import read
from asmlint.syntax.source import Problem, Source
from asmlint.syntax.unit import Assumptions, Unit

_ELF, _AMDGPU_MACHINE = "\x7fELF", slice(18, 20)


@dataclass(frozen=True)
class Settings:
    """The caller's choices, validated."""

    enabled: frozenset[str]
    assumptions: Assumptions
    pedantic: bool = False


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


def check_text(text: str, path: str, settings: Settings) -> list[Finding]:
    """Return the findings in text order."""
    return examine_text(text, path, settings).findings


def examine_text(text: str, path: str, settings: Settings) -> Examined:
    """Return the findings in text order, with what they cover."""
    source = _source(text, path, settings.assumptions)
    findings: Iterable[Finding]
    if isinstance(source, Finding):
        findings = (result := Examined([source])).findings
    else:
        result = _examine(source, settings)
        findings = inline_asm.annotate(source, result.findings)
    chosen = (finding for finding in findings if finding.code in settings.enabled)
    if text.startswith(_ELF):
        chosen = (replace(finding, fix=None) for finding in chosen)
    return replace(result, findings=sorted(chosen, key=lambda one: (one.span, one.code)))


def expand_text(text: str, path: str, assumptions: Assumptions) -> Expanded:
    """Return a text with no macros, conditionals, includes or symbolic registers."""
    source = _source(text, path, assumptions)
    if isinstance(source, Finding):
        return Expanded("", [source])
    if text.startswith(_ELF):
        return Expanded(source.text, [])
    unit = read(source, assumptions, encoded_size, transcribe=True)
    problems = (problem for problem in unit.problems if problem.code != coverage.METADATA.code)
    plain = "" if unit.halted else transcript.join(unit.transcript or [])
    return Expanded(plain, list(_problem_findings(unit, problems)))


def _whole_file(path: str, code: str, message: str) -> Finding:
    return Finding(Span(path, 1, 1, 1, 1), code, _severity(code), message)


def _severity(code: str) -> Severity:
    if code.startswith("syntax/"):
        return "error"
    unchecked = any(code == rule.code for rule in coverage.WHOLE_FILE)
    return "warning" if unchecked and code != coverage.OTHER_LANGUAGE.code else "hint"


def _source(text: str, path: str, assumptions: Assumptions) -> Source | Finding:
    """Return the assembly in a file, or the reason why there is none."""
    if text.startswith(_ELF) and len(text) > 64:
        if text.encode("utf-8", "surrogateescape")[_AMDGPU_MACHINE] != b"\xe0\0":
            message = "this was skipped, as an object file for another architecture"
            return _whole_file(path, coverage.OTHER_LANGUAGE.code, message)
        try:
            return Source(assumptions.host.list_object(text), path)
        except ToolError as error:
            message = f"this code object was not checked: {error}"
            return _whole_file(path, error.code, message)
    if "\0" in text:
        return _whole_file(path, "syntax/not-text", _not_text(text))
    source = Source(text, path)
    if language := other_language(source):
        message = f"this was skipped, because it seems to be {language}"
        return _whole_file(path, coverage.OTHER_LANGUAGE.code, message)
    return source


def _not_text(text: str) -> str:
    if text.startswith(("__CLANG_OFFLOAD_BUNDLE__", "CCOB")):
        return "this is an offload bundle; take its code object out with clang-offload-bundler"
    if 3 * text.count("\0") > len(text) and text[2:40].replace("\0", "").split()[:1]:
        return "this file is binary or UTF-16, so nothing was checked; save it as UTF-8 text"
    return "this is a binary file, so nothing was checked; give assembly text or a code object"


def _examine(source: Source, settings: Settings) -> Examined:
    unit = read(source, settings.assumptions, encoded_size)
    if unit.halted or (obstacle := _obstacle(unit)):
        findings = list(_problem_findings(unit, unit.problems))
        if (
            not unit.halted
            and obstacle
            and not (unit.incomplete and obstacle[0] == coverage.NO_CODE.code)
        ):
            findings.append(_whole_file(source.path, *obstacle))
        return Examined(findings)
    assert unit.target and unit.target.processor
    program = build_program(unit, unit.target.processor)
    findings = list(_problem_findings(unit, (*unit.problems, *program.problems)))
    context = Context(program, unit.target, settings.enabled, settings.pedantic)
    checks = (check for rules, check in CHECKS if any(r.code in settings.enabled for r in rules))
    reports = (report for check in checks for report in check(context))
    findings += attribute(program, (r for r in reports if r.finding.code in settings.enabled))
    return Examined(findings, *context.lds_coverage())


def _obstacle(unit: Unit) -> tuple[str, str] | None:
    """Return the code and message of whatever keeps a whole file from being checked."""
    if not any(section.statements for section in unit.sections.values()):
        what = "has no instructions" if unit.source.text.strip() else "is empty"
        way_out = "check a file that calls its macros" if unit.macros else "is it the right one?"
        return coverage.NO_CODE.code, f"this file {what}, so nothing was checked; {way_out}"
    if unit.target is None:
        return coverage.NO_TARGET.code, (
            "nothing was checked, because no target is named; pass --target gfx942, or add a "
            "comment such as `; asmlint: target=gfx942` or an `.amdgcn_target` directive"
        )
    if unit.target.processor is None:
        return coverage.UNSUPPORTED_TARGET.code, (
            f"nothing was checked, because there are no rules for {unit.target.name}; "
            f"the checked targets are {', '.join(PROCESSORS)}"
        )
    return None


def _problem_findings(unit: Unit, problems: Iterable[Problem]) -> Iterator[Finding]:
    """Report each faulty line once, and each missing symbol once."""
    groups: dict[object, list[Problem]] = defaultdict(list)
    for problem in problems:
        by_symbol = problem.code == "syntax/undefined-symbol"
        groups[problem.code, problem.message if by_symbol else problem.origin[:2]].append(problem)
    for problem, *others in groups.values():
        origin, earlier = problem.origin, problem.earlier
        span = statement_span(origin, *problem.operand) if problem.operand else line_span(origin)
        related = (Related(line_span(earlier), "first defined here"),) if earlier else ()
        finding = Finding(span, problem.code, _severity(problem.code), problem.message, related)
        # If only one call of a macro goes wrong, its arguments are the likely cause.
        macro = unit.macros.get(origin.parent.name) if origin.parent else None
        at_call = macro is not None and macro.uses > 1 and not others and not unit.halted
        finding = relocated(finding, origin, int(at_call))
        yield repeated(finding, 1 + len(others)) if others else finding
