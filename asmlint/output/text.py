"""Findings and rules as text for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Iterator

from asmlint.output import witnesses
from asmlint.output.buffers import buffer_remarks, by_buffer
from asmlint.output.patterns import patterns
from asmlint.output.places import kernel_name, presented
from asmlint.rules.findings import Finding, Span
from asmlint.rules.rule import Rule
from asmlint.rules.wording import printable, some

_WIDEST_LINE = 200
_TAB = 4
_MOST_NAMES = 5  # of the kernels that repeat a finding
_STYLES = {
    "error": "1;31",
    "warning": "1;33",
    "hint": "1;36",
    "place": "1",
    "margin": "34",
    "related": "1;34",
    "fix": "1;32",
}

_Paint = Callable[[str, str], str]  # given a style and some text


def _plain(style: str, text: str) -> str:
    return text


def _coloured(style: str, text: str) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"


def _heading(finding: Finding, paint: _Paint) -> str:
    finding = presented(finding)
    place = paint("place", printable(f"{finding.path}:{finding.line}:{finding.span.column}:"))
    kind = paint(finding.severity, f"{finding.severity}[{finding.code}]")
    return f"{place} {kind} {printable(finding.message)}"


def concise(findings: Iterable[Finding], colour: bool = False) -> str:
    """Return one line for each finding."""
    paint = _coloured if colour else _plain
    return "".join(_heading(finding, paint) + "\n" for finding in findings)


def full(findings: Iterable[Finding], colour: bool = False) -> str:
    """Return each finding with the lines that it concerns, and a repeated pattern once."""
    paint = _coloured if colour else _plain
    groups = patterns(by_buffer(findings))
    return "".join(line + "\n" for group in groups for line in _full(paint, *group))


def _full(paint: _Paint, finding: Finding, *repeats: Finding) -> Iterator[str]:
    yield _heading(finding, paint)
    marks = [
        (finding.span, "^", finding.label),
        *((r.span, "-", r.message) for r in finding.related),
    ]
    marks.sort(key=lambda mark: (mark[0].path != finding.path, mark[0]))
    path, shown = finding.path, 0
    if finding.binary and finding.source:
        marks.insert(0, (finding.source, "^", ""))
        path = finding.source.path
    for span, stroke, label in marks:
        if not span.line_text:
            continue  # it concerns a whole file, or one that was not read
        if span.path != path:
            path, shown = span.path, 0
            built = finding.binary and path == finding.path and finding.binary.targets
            yield printable(f"   in {path}{f', as built for {built[0]}' if built else ''}:")
        text, underline = _excerpt(span.line_text, span, stroke)
        margin = f"{span.line:>5} |"
        if span.line != shown:
            yield f"{paint('margin', margin)} {text}"
        if span.decoded:
            yield f"{paint('margin', '='.rjust(len(margin)))} {printable(span.decoded)}"
            underline = stroke * len(span.decoded)
        style = finding.severity if stroke == "^" else "related"
        remark = paint(style, f"{underline} {printable(label)}".rstrip())
        yield f"{paint('margin', '|'.rjust(len(margin)))} {remark}"
        shown = span.line
    for remark in (*witnesses.remarks(finding), *buffer_remarks(finding)):
        yield from textwrap.wrap(
            printable(remark), 100, initial_indent="   ", subsequent_indent="     "
        )
    if finding.fix:
        kind = paint("fix", "fix:") if finding.fix.safe else paint("warning", "unsafe fix:")
        yield f"   {kind} {printable(finding.fix.title)}"
    if finding.binary and finding.source:
        sources = (one for one in finding.related if one.span.path != finding.path)
        yield from (printable(f"   {r.span.path}:{r.span.line}: {r.message}") for r in sources)
    if repeats:
        remark = printable(f"{1 + len(repeats)} times in all; also {_repeats(finding, repeats)}")
        yield from textwrap.wrap(remark, 100, initial_indent="   ", subsequent_indent="     ")
    yield ""


def _repeats(finding: Finding, repeats: Iterable[Finding]) -> str:
    names = dict.fromkeys(kernel_name(one.binary) for one in (finding, *repeats) if one.binary)
    if others := list(names)[1:]:
        return "in " + some((f"`{name}`" for name in others), _MOST_NAMES)
    return "on lines " + ", ".join(str(repeat.line) for repeat in repeats)


def _excerpt(line: str, span: Span, stroke: str) -> tuple[str, str]:
    start, end = (
        len(line[: column - 1].expandtabs(_TAB)) for column in (span.column, span.end_column)
    )
    skipped = max(start - _WIDEST_LINE // 2, 0)
    text = printable(line).expandtabs(_TAB)[skipped : skipped + _WIDEST_LINE].rstrip()
    return text, " " * (start - skipped) + stroke * max(min(end, skipped + len(text)) - start, 1)


def rule_list(rules: Iterable[Rule]) -> str:
    """Return a line for each rule."""
    listed = list(rules)
    width = max(len(rule.code) for rule in listed)
    return "".join(f"{rule.code:<{width}}  {rule.summary}\n" for rule in listed)


def rule_page(rule: Rule) -> str:
    """Explain one rule."""
    parts = [f"{rule.code}: {rule.summary}\n", _paragraph(rule.why)]
    for caption, snippet in rule.captioned:
        parts += f"{caption}\n", textwrap.indent(snippet, "    ")
    parts.append(_paragraph(f"When to ignore it: {rule.when_to_ignore}"))
    return "\n".join(parts)


def _paragraph(words: str) -> str:
    return textwrap.fill(words, 88, break_on_hyphens=False) + "\n"
