"""Try a rename out: read a file before and after it, and compare all but the one name."""

from __future__ import annotations

import errno
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import zip_longest

from asmlint.ide.navigation.names import Named
from asmlint.ide.view import View
from asmlint.ide.words import is_flag
from asmlint.isa.subtargets import Subtarget
from asmlint.program.decoding.decoder import encoded_size
from asmlint.rules.findings import Edit
from asmlint.syntax import values
from asmlint.syntax.host import Decoded, Host
from asmlint.syntax.operands import item_spans
from asmlint.syntax.reader import read
from asmlint.syntax.source import Origin, Source
from asmlint.syntax.statements import Statement, operand_offset
from asmlint.syntax.unit import Label, Unit
from asmlint.syntax.values import Name, Value


class _EditedHost:
    """The project's files with some edits made. Data words are compared without decoding them."""

    def __init__(self, view: View, host: Host, edits: Sequence[Edit]) -> None:
        self._view, self._host = view, host
        self._edits: dict[str, list[Edit]] = defaultdict(list)
        for edit in sorted(edits, key=lambda edit: edit.span, reverse=True):
            self._edits[edit.span.path].append(edit)

    def read(self, path: str) -> str:
        view = self._view
        source = view.source if path == view.source.path else view.project.source(path)
        if source is None:
            raise FileNotFoundError(errno.ENOENT, "there is no such file")
        lines = source.lines.copy()
        for edit in self._edits.get(source.path, ()):
            span, line = edit.span, lines[edit.span.line - 1]
            lines[span.line - 1] = line[: span.column - 1] + edit.text + line[span.end_column - 1 :]
        return "\n".join(lines)

    def preprocess(
        self, text: str, folders: Sequence[str], defines: Mapping[str, int | str]
    ) -> list[tuple[str | None, int, str]]:
        return self._host.preprocess(text, folders, defines)

    def disassemble(self, subtarget: Subtarget, code: bytes) -> list[Decoded]:
        return []

    def demangle(self, symbols: Sequence[str]) -> dict[str, str]:
        return self._host.demangle(symbols)


def first_change(
    view: View, root: str, edits: Sequence[Edit], named: Named, new: str
) -> Origin | None:
    """Return the first line of a program that a rename's edits give another meaning."""
    if view.unit is None or (root != view.source.path and view.project.source(root) is None):
        return None
    if root.endswith(".S") and any(edit.span.path != root for edit in edits):
        return None  # the preprocessor would read the headers on disk, which are not edited yet
    assumptions = view.unit.assumptions
    assumptions = replace(assumptions, default_target=view.unit.expected_target())
    units = []
    for made in (), edits:
        host = _EditedHost(view, assumptions.host, made)
        units.append(
            read(Source(host.read(root), root), replace(assumptions, host=host), encoded_size)
        )
    renamed = {named.name: new} if named.kind == "symbol" else {}
    names = named.name, new
    end = None, Origin(units[0].source, 1)
    for before, after in zip_longest(
        _facts(units[0], renamed, names), _facts(units[1], {}, names), fillvalue=end
    ):
        if before[0] != after[0]:
            return (after if before is end else before)[1]
    if named.kind == "macro" and named.name in units[1].macros:
        return end[1]
    return None


def _facts(
    unit: Unit, renamed: Mapping[str, str], names: Sequence[str]
) -> Iterator[tuple[object, Origin]]:
    """Yield what a unit amounts to, as it would be with some names changed.

    `names` are those that may be a symbol in one place and a modifier in another.
    """
    numbers = {name: f"#{number}" for number, name in enumerate(unit.labels)}

    def spelled(name: str) -> str:
        stem, at, relocation = name.partition("@")
        if stem.endswith(".kd"):
            return spelled(stem.removesuffix(".kd")) + ".kd" + at + relocation
        return numbers.get(stem, renamed.get(stem, stem)) + at + relocation

    def meaning(value: Value) -> Value:
        if isinstance(value, str):
            return spelled(value)
        return values.resolve(value, lambda name: Name(spelled(name)))

    @cache
    def summary(statement: Statement) -> object:
        items: list[object] = [(item.key, meaning(item.value)) for item in statement.items]
        if any(item.word in names for item in statement.items):
            text = statement.text[operand_offset(statement) :]
            for number, (start, _) in enumerate(item_spans(text)):
                word = statement.items[number].word
                if word and is_flag(word, statement.mnemonic, text[:start]):
                    items[number] = word
        return statement.mnemonic, items, statement.size, statement.data, bool(statement.error)

    top = Origin(unit.source, 1)
    for section in unit.sections.values():
        yield from zip(map(summary, section.statements), section.origins, strict=True)
        for position, mark in section.marks:
            if isinstance(mark, Label):
                yield (position, numbers[mark.name]), mark.origin
            else:
                yield (position, mark), top
    for problem in unit.problems:
        yield (problem.code, problem.origin.source.path, problem.origin.line), problem.origin
    symbols = {name: value for name, value in unit.symbols.items() if not name[0].isdigit()}
    yield {spelled(name): meaning(value) for name, value in symbols.items()}, top
    yield (set(map(spelled, unit.functions)), list(map(spelled, unit.metadata))), top
    for name, fields in unit.descriptors.items():
        yield (spelled(name), {field: meaning(value) for field, value in fields.items()}), top
