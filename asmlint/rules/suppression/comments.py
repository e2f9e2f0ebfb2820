"""Read the comments, apply them, and report those that are unused or unclosed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from asmlint.isa.spellings import INSERTED_BY_FIXES
from asmlint.rules.findings import Edit, Finding, Fix, Span
from asmlint.rules.locations import span_in
from asmlint.rules.rule import Rule
from asmlint.syntax.lexer import split_line
from asmlint.syntax.settings import SUPPRESSING
from asmlint.syntax.source import Origin, Remark, Source

UNUSED = Rule(
    "suppression/unused",
    "A comment suppresses a finding that is not there",
    "It would hide the next fault at that place. It is reported only if its rule is selected and "
    "its lines were checked. The fix is unsafe, because the comment may be needed for another "
    "target or with other symbols.",
    """
    - s_endpgm ; asmlint: ignore=hazard
    + s_endpgm
    """,
    when_to_ignore="If the comment is needed for another target, workgroup size or set of symbols "
    "than this run has.",
)
UNCLOSED = Rule(
    "suppression/unclosed",
    "A `disable` comment has no `enable`",
    "It holds to the end of the file, which is seldom meant. For that, write `ignore-file=`.",
    """
      v_rcp_f32 v1, v0
      ; asmlint: disable=hazard
      v_mov_b32 v2, v1
    + ; asmlint: enable=hazard
    """,
    when_to_ignore="If the rest of the file really is meant, as when generated code is appended "
    "and the part above should still be checked.",
)
_PAGE = 32  # lines; entries are looked up by these, since most cover only one or two
_INVALID = "syntax/invalid-setting"
_CODE = re.compile(r"\s*[A-Za-z_]\w*(?!\w|\s*=)")


@dataclass(eq=False)
class _Entry:
    """One code or family in one comment."""

    remark: Remark
    name: str
    codes: frozenset[str]
    lines: range
    used: bool = False


@dataclass
class _Comments:
    entries: list[_Entry] = field(default_factory=list)
    faults: list[Finding] = field(default_factory=list)

    @cached_property
    def _by_page(self) -> dict[int, list[_Entry]]:
        pages: dict[int, list[_Entry]] = {}
        for entry in self.entries:
            for page in range(entry.lines.start // _PAGE, entry.lines.stop // _PAGE + 1):
                pages.setdefault(page, []).append(entry)
        return pages

    def covering(self, line: int) -> list[_Entry]:
        """Return the entries that hold on a line."""
        return [entry for entry in self._by_page.get(line // _PAGE, ()) if line in entry.lines]


class Suppressions:
    """Applies the comments of a file and of those that it includes."""

    def __init__(self, expand: Callable[[Iterable[str]], frozenset[str]]) -> None:
        self._expand = expand
        self._comments: dict[Source, _Comments] = {}

    def hides(self, code: str, origin: Origin) -> bool:
        """Say whether a comment covers a line, or a call or include that brought it in."""
        entries = [
            entry
            for step in origin.chain()
            for entry in self._of(step.source).covering(step.line)
            if code in entry.codes
        ]
        for entry in entries:
            entry.used = True
        return bool(entries)

    def faults(self, source: Source) -> list[Finding]:
        """Return what is wrong with how a file's comments are written."""
        return self._of(source).faults

    def unused(
        self, source: Source, enabled: frozenset[str], checked: Callable[[], set[int]]
    ) -> Iterator[Finding]:
        """Yield the comments that hid nothing. `checked` gives the lines that yielded code."""
        idle = [e for e in self._of(source).entries if not e.used and e.codes & enabled]
        lines = checked() if idle else set()
        for entry in idle:
            # Code that a conditional left out, or a macro that is never called, may need it.
            left_out = lines.isdisjoint(entry.lines) and any(
                _CODE.match(_statement(source, line)) for line in entry.lines
            )
            if not left_out and entry.codes <= enabled | {UNUSED.code}:
                yield _unused(source, entry)

    def _of(self, source: Source) -> _Comments:
        if source not in self._comments:
            self._comments[source] = self._read(source)
        return self._comments[source]

    def _read(self, source: Source) -> _Comments:
        found, opened = _Comments(), list[_Entry]()
        for remark in source.remarks:
            for key, _, names in (word.lower().partition("=") for word in remark.words):
                for name in names.split(",") if key in SUPPRESSING else ():
                    try:
                        self._add(source, remark, key, name, found, opened)
                    except ValueError as error:
                        span = _name_span(source, remark, name)
                        found.faults.append(Finding(span, _INVALID, "error", str(error)))
        for entry in opened:
            message = f"`disable={entry.name}` holds to the end; add `enable={entry.name}`"
            span = _name_span(source, entry.remark, entry.name)
            found.faults.append(Finding(span, UNCLOSED.code, "warning", message))
        return found

    def _add(
        self,
        source: Source,
        remark: Remark,
        key: str,
        name: str,
        found: _Comments,
        opened: list[_Entry],
    ) -> None:
        if not name:
            raise ValueError(f"`{key}` needs codes or families, as in `{key}=hazard`")
        codes, end = self._expand([name]), len(source.lines) + 1
        if key == "enable":
            if not (closed := [entry for entry in opened if entry.codes <= codes]):
                raise ValueError(f"no `disable={name}` comes before this")
            for entry in closed:
                entry.lines = range(entry.lines.start, remark.line)
                opened.remove(entry)
            return
        start = 1 if key == "ignore-file" else remark.line
        lines = _lines_meant(source, start) if key == "ignore" else range(start, end)
        found.entries.append(_Entry(remark, name, codes, lines))
        if key == "disable":
            opened += found.entries[-1:]


def _statement(source: Source, line: int) -> str:
    return split_line(source.code[line - 1]).statement


def _lines_meant(source: Source, line: int) -> range:
    """Return a comment's own line if it has code, or else those down to the next statement.

    What a fix may have put between the comment and its line does not count as a statement.
    """
    last = line
    if not _statement(source, line).strip():
        while last < len(source.lines) and (
            not (text := _statement(source, last)).strip() or INSERTED_BY_FIXES.match(text)
        ):
            last += 1
    return range(line, last + 1)


def _name_span(source: Source, remark: Remark, name: str) -> Span:
    word = re.compile(rf"(?<![\w/-]){re.escape(name)}(?![\w/-])", re.IGNORECASE)
    found = word.search(remark.found.string, *remark.found.span(1)) if name else None
    return span_in(source, remark.line, *(found or remark.found).span())


def _unused(source: Source, entry: _Entry) -> Finding:
    span = _name_span(source, entry.remark, entry.name)
    edit = _removal(source, entry, span)
    fix = Fix(f"remove the suppression of `{entry.name}`", False, (edit,)) if edit else None
    message = f"there is no `{entry.name}` finding for this comment to suppress"
    return Finding(span, UNUSED.code, "warning", message, fix=fix)


def _removal(source: Source, entry: _Entry, name: Span) -> Edit | None:
    number, found, words = entry.remark
    text = found.string
    if len(words) > 1 or words[0].lower().startswith("disable"):
        return None
    before, after = text[: name.column - 1], text[name.end_column - 1 :]
    if comma := re.search(r"\s*,\s*$", before):
        return Edit(span_in(source, number, comma.start(), name.end_column - 1), "")
    if comma := re.match(r"\s*,\s*", after):
        return Edit(span_in(source, number, len(before), name.end_column - 1 + comma.end()), "")
    if found[0].startswith("/*") or number in source.continued:
        return None
    start, rest = len(text[: found.start()].rstrip()), text[found.end() :]
    if rest:
        return Edit(span_in(source, number, *found.span()), "")
    if start or number == len(source.lines):
        return Edit(span_in(source, number, start, len(text)), "")
    return Edit(Span(source.path, number, 1, number + 1, 1), "")
