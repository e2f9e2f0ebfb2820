"""The findings that come of reading a file: faulty lines, and what keeps it from being checked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from asmlint.rules import coverage_docs
from asmlint.rules.attribution import relocated, repeated
from asmlint.rules.findings import Finding, Related, Severity, Span
from asmlint.rules.locations import line_span, statement_span
from asmlint.syntax.host import ToolError
from asmlint.syntax.languages import other_language
from asmlint.syntax.source import Problem, Source
from asmlint.syntax.unit import Assumptions, Unit

ELF, _AMDGPU_MACHINE = "\x7fELF", slice(18, 20)


def whole_file(path: str, code: str, message: str) -> Finding:
    """Return a finding about all of a file."""
    return Finding(Span(path, 1, 1, 1, 1), code, _severity(code), message)


def _severity(code: str) -> Severity:
    if code.startswith("syntax/"):
        return "error"
    unchecked = any(code == rule.code for rule in coverage_docs.WHOLE_FILE)
    return "warning" if unchecked and code != coverage_docs.OTHER_LANGUAGE.code else "hint"


def source_of(text: str, path: str, assumptions: Assumptions) -> Source | Finding:
    """Return the assembly in a file, or the reason why there is none."""
    if text.startswith(ELF) and len(text) > 64:
        if text.encode("utf-8", "surrogateescape")[_AMDGPU_MACHINE] != b"\xe0\0":
            message = "this was skipped, as an object file for another architecture"
            return whole_file(path, coverage_docs.OTHER_LANGUAGE.code, message)
        try:
            return Source(assumptions.host.list_object(text), path)
        except ToolError as error:
            message = f"this code object was not checked: {error}"
            return whole_file(path, error.code, message)
    if "\0" in text:
        return whole_file(path, "syntax/not-text", _not_text(text))
    source = Source(text, path)
    if language := other_language(source):
        message = f"this was skipped, because it seems to be {language}"
        return whole_file(path, coverage_docs.OTHER_LANGUAGE.code, message)
    return source


def _not_text(text: str) -> str:
    if text.startswith(("__CLANG_OFFLOAD_BUNDLE__", "CCOB")):
        return "this is an offload bundle; take its code object out with clang-offload-bundler"
    if 3 * text.count("\0") > len(text) and text[2:40].replace("\0", "").split()[:1]:
        return "this file is binary or UTF-16, so nothing was checked; save it as UTF-8 text"
    return "this is a binary file, so nothing was checked; give assembly text or a code object"


def obstacle_to(unit: Unit) -> tuple[str, str] | None:
    """Return the code and message of whatever keeps a whole file from being checked."""
    if not any(section.statements for section in unit.sections.values()):
        what = "has no instructions" if unit.source.text.strip() else "is empty"
        way_out = "check a file that calls its macros" if unit.macros else "is it the right one?"
        return coverage_docs.NO_CODE.code, f"this file {what}, so nothing was checked; {way_out}"
    if unit.target is None:
        return coverage_docs.NO_TARGET.code, (
            "nothing was checked, because no target is named; pass --target gfx942, or add a "
            "comment such as `; asmlint: target=gfx942` or an `.amdgcn_target` directive"
        )
    if unit.target.processor is None:
        return coverage_docs.UNSUPPORTED_TARGET.code, (
            f"nothing was checked, because there are no rules for {unit.target.name}; "
            "gfx900 and all later targets are checked"
        )
    return None


def problem_findings(unit: Unit, problems: Iterable[Problem]) -> Iterator[Finding]:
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
        finding = relocated(finding, origin, unit.focus, int(at_call))
        yield repeated(finding, 1 + len(others)) if others else finding
