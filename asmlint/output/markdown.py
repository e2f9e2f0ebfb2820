"""Markdown. Text from the user's files goes through `code`, `block` or `escaped`."""

from __future__ import annotations

import re

from asmlint.rules.rule import Rule

_RULE = re.compile(r"[|: ]*---[-|: ]*")  # across the page, or under the head of a table
_MARK = re.compile(
    r"\\(?P<escaped>[^\w\s]|_)|(?P<ticks>`+)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
    r"|\*\*|^\*|\*$|^#+ |(?:^| )\|(?: |$)"
)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    """Return a piece of one line as code."""
    boundary, space = _fence(text, 1), (" " if "`" in text else "")
    return f"{boundary}{space}{' '.join(text.split())}{space}{boundary}"


def block(text: str, language: str = "amdgpu") -> str:
    """Return some lines as a block of code."""
    boundary = _fence(text, 3)
    return f"{boundary}{language}\n{text.rstrip()}\n{boundary}"


def escaped(text: str) -> str:
    """Return a line that shows as it is written."""
    return re.sub(r"[\\`*_\[\]<>&|~#!$]", r"\\\g<0>", " ".join(text.split()))


def as_plain_text(text: str) -> str:
    """Return Markdown without its marks, for an editor that would show them."""
    lines, fence = [], ""
    for line in text.split("\n"):
        if fence:
            fence = "" if line == fence else fence
            lines += [line] * bool(fence)
        elif opening := re.fullmatch(r"(`{3,})\w*", line):
            fence = opening[1]
        elif not _RULE.fullmatch(line):
            lines.append(_MARK.sub(_unmarked, line).strip())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def _unmarked(mark: re.Match[str]) -> str:
    return mark["escaped"] or (mark["code"] or "").strip() or "  " * (mark[0].strip() == "|")


def rule_page(rule: Rule, level: int = 1) -> str:
    """Explain one rule."""
    parts = [f"{'#' * level} {rule.code}", f"{rule.summary}.", rule.why]
    for caption, snippet in rule.captioned:
        parts += caption, block(snippet, "asm")
    parts.append(f"**When to ignore it:** {rule.when_to_ignore}")
    return "\n\n".join(parts) + "\n"
