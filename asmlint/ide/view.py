"""One document as it was read: which instructions and values each of its lines gave."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from asmlint.ide.project import Project
from asmlint.lint.session import LintSession
from asmlint.rules.findings import Span
from asmlint.rules.locations import span_in, statement_bounds
from asmlint.syntax.operands import item_spans
from asmlint.syntax.source import Origin, Source
from asmlint.syntax.statements import Statement, operand_offset
from asmlint.syntax.values import ParseError, Value

Result = TypeVar("Result")


class View:
    """`source` is the document. `root` is the file through which it is checked, often itself."""

    def __init__(self, source: Source, root: str, session: LintSession, project: Project) -> None:
        self.source, self.root, self.project = source, root, project
        self.unit, self.context = session.unit, session.context
        self.code = session.context.code if session.context else None
        self.memory_latency = session.memory_latency
        self._kept: dict[object, Any] = {}

    def kept(self, derive: Callable[[View], Result]) -> Result:
        """Return what a function makes of this version of the document, worked out once."""
        if derive not in self._kept:
            self._kept[derive] = derive(self)
        result: Result = self._kept[derive]
        return result

    @property
    def processor_name(self) -> str | None:
        """The name under which the instruction table has the target."""
        target = self.unit.expected_target() if self.unit else None
        return (target.subtarget or target).name if target else None

    def _by_line(self) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
        own: dict[int, list[int]] = defaultdict(list)
        brought: dict[int, list[int]] = defaultdict(list)
        focus = self.unit and self.unit.focus
        for index, origin in enumerate(self.code.origins if self.code else ()):
            if origin.source is focus:
                own[origin.line].append(index)
            for expansion in origin.expansions() if origin.parent else ():
                if expansion.site.source is focus:
                    brought[expansion.site.line].append(index)
        return dict(own), dict(brought)

    def indices(self, line: int) -> list[int]:
        """Return the instructions that a line itself gives, one for each expansion."""
        return self.kept(View._by_line)[0].get(line, [])

    def brought_in(self, line: int) -> list[int]:
        """Return the instructions of a macro call, repetition or include."""
        return self.kept(View._by_line)[1].get(line, [])

    @property
    def lines_with_code(self) -> list[int]:
        """The lines that give instructions, in order."""
        return sorted(self.kept(View._by_line)[0])

    def statement(self, line: int) -> Span:
        """Return what a line says, without its labels and comment."""
        start, end = statement_bounds(Origin(self.source, line))
        return self.span(line, start, end)

    def span(self, line: int, start: int, end: int) -> Span:
        """Return part of a line, given as offsets from 0."""
        return span_in(self.source, line, start, end)

    def operands(self, line: int) -> list[tuple[Span, list[Value]]]:
        """Return each operand as it is written, with the distinct values that it has."""
        if not (self.code and (indices := self.indices(line))):
            return []
        statements = list(dict.fromkeys(self.code.ops[index].statement for index in indices))
        start, end = statement_bounds(Origin(self.source, line))
        # A macro's parameter then parses as a symbol of the same length.
        text = self.source.code[line - 1][start:end].replace("\\()", "___").replace("\\", "_")
        offset = operand_offset(Statement(text, ""))
        with suppress(ParseError):
            spans = item_spans(text[offset:])
            if all(len(one.items) == len(spans) and not one.size for one in statements):
                return [
                    (
                        self.span(line, start + offset + first, start + offset + last),
                        list(dict.fromkeys(one.items[number].value for one in statements)),
                    )
                    for number, (first, last) in enumerate(spans)
                ]
        return []
