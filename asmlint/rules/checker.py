"""Run the rules on a text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from asmlint.isa.targets import PROCESSORS
from asmlint.program.kernels import build_program
from asmlint.rules import coverage
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related, Severity, Span
from asmlint.rules.locations import line_span, statement_span
from asmlint.rules.registry import CHECKS
from asmlint.syntax.reader import read
from asmlint.syntax.source import Problem, Source
from asmlint.syntax.unit import Assumptions, Unit


@dataclass(frozen=True)
class Settings:
    """The caller's choices, validated."""

    enabled: frozenset[str]
    assumptions: Assumptions
    pedantic: bool = False


def check_text(text: str, path: str, settings: Settings) -> list[Finding]:
    """Return the findings in text order. Code that several kernels share is reported once."""
    unique: dict[tuple[Span, str], Finding] = {}
    for finding in _findings(text, path, settings):
        if finding.code in settings.enabled:
            unique.setdefault((finding.span, finding.code), finding)
    return [unique[key] for key in sorted(unique)]


def _findings(text: str, path: str, settings: Settings) -> Iterator[Finding]:
    start = Span(path, 1, 1, 1, 1)
    if "\0" in text:
        yield Finding(start, "syntax/not-text", "error", _not_text(text))
        return
    unit = read(Source(text, path), settings.assumptions)
    yield from map(_finding, unit.problems)
    if any(problem.code == coverage.MACRO_SOURCE.code for problem in unit.problems):
        return
    if obstacle := _obstacle(unit):
        yield Finding(start, obstacle[0], "warning", obstacle[1])
        return
    assert unit.target and unit.target.processor
    program = build_program(unit, unit.target.processor)
    yield from map(_finding, program.problems)
    context = Context(program, unit.target, settings.enabled, settings.pedantic)
    for rules, check in CHECKS:
        if any(rule.code in settings.enabled for rule in rules):
            yield from check(context)


def _not_text(text: str) -> str:
    if text.startswith("\x7fELF"):
        return "this is an object file, not assembly; disassemble it with llvm-objdump first"
    if 3 * text.count("\0") > len(text) and text[2:40].replace("\0", "").split()[:1]:
        return "this file is binary or UTF-16, so nothing was checked; save it as UTF-8 text"
    return "this is a binary file, so nothing was checked; give a file of assembly text"


def _obstacle(unit: Unit) -> tuple[str, str] | None:
    """Return the code and message of whatever keeps a whole file from being checked."""
    if not any(section.statements for section in unit.sections.values()):
        what = "has no instructions" if unit.source.text.strip() else "is empty"
        return (
            coverage.NO_CODE.code,
            f"this file {what}, so nothing was checked; is it the right one?",
        )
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


def _finding(problem: Problem) -> Finding:
    origin = problem.origin
    severity: Severity = "error" if problem.code.startswith("syntax/") else "hint"
    if any(problem.code == rule.code for rule in coverage.WHOLE_FILE):
        severity = "warning"
    span = statement_span(origin, *problem.operand) if problem.operand else line_span(origin)
    related = (
        (Related(line_span(problem.earlier), "first defined here"),) if problem.earlier else ()
    )
    return Finding(span, problem.code, severity, problem.message, related)
