"""The findings that come of reading a file: faulty lines, and what keeps it from being checked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from asmlint.isa.subtargets import parse_target, runs_code_for
from asmlint.lint.attribution import relocated, repeated
from asmlint.rules.coverage import reading as coverage
from asmlint.rules.findings import Finding, Related, Severity, Span
from asmlint.rules.locations import line_span, statement_span
from asmlint.syntax.inputs.languages import other_language
from asmlint.syntax.inputs.text_bundles import TextEntry, device_entries
from asmlint.syntax.source import Problem, Source
from asmlint.syntax.unit import Assumptions, Unit


def whole_file(path: str, code: str, message: str) -> Finding:
    """Return a finding about all of a file."""
    return Finding(Span(path, 1, 1, 1, 1), code, _severity(code), message)


def _severity(code: str) -> Severity:
    if code.startswith("syntax/"):
        return "error"
    unchecked = any(code == rule.code for rule in coverage.WHOLE_FILE)
    return "warning" if unchecked else "hint"


def source_of(text: str, path: str) -> Source | Finding:
    """Return the assembly in a file, or the reason why there is none."""
    if device_entries(text):
        message = "this is a bundle of assembly for several targets, which only `asmlint check`, "
        message += "`expand` and `report` read; compile for one, with --cuda-device-only"
        return whole_file(path, coverage.OTHER_LANGUAGE.code, message)
    if "\0" in text:
        return whole_file(path, "syntax/not-text", _not_text(text))
    source = Source(text, path)
    if language := other_language(source):
        message = f"this was skipped, because it seems to be {language}"
        finding = whole_file(path, coverage.OTHER_LANGUAGE.code, message)
        return replace(finding, severity="hint")
    return source


def entries_of(text: str, path: str, variants: Sequence[Assumptions]) -> list[str] | Finding:
    """Return the texts of a bundle that `--target` picks. Any other text is its only entry."""
    entries, wanted = device_entries(text), [one.target for one in variants if one.target]

    def is_picked(entry: TextEntry) -> bool:
        with suppress(ValueError):
            return not wanted or any(runs_code_for(t, parse_target(entry.target)) for t in wanted)
        return False

    if picked := [entry.text for entry in entries if is_picked(entry)] if entries else [text]:
        return picked
    message = f"this was not checked: {none_for_target(entry.target for entry in entries)}"
    return whole_file(path, coverage.NO_CODE.code, message)


def none_for_target(present: Iterable[str]) -> str:
    """Say that a file has code only for targets that were not asked for."""
    return f"--target picks none of its targets, which are {', '.join(present)}"


def _not_text(text: str) -> str:
    if 3 * text.count("\0") > len(text) and "\0" * 4 not in text:
        return "this file is binary or UTF-16, so nothing was checked; save it as UTF-8 text"
    return (
        "this is a binary file, so nothing was checked; "
        "if it is a built file, give it to `asmlint check`, `expand` or `report`"
    )


def obstacle_to(unit: Unit) -> tuple[str, str] | None:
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
    if unit.target.subtarget is None:
        return coverage.UNSUPPORTED_TARGET.code, (
            f"nothing was checked, because there are no rules for {unit.target.name}; "
            "the targets from gfx900 to gfx1154 and from gfx1200 to gfx1251 are checked"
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
