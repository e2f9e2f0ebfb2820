"""Read a file line by line. A bad line becomes one problem, and reading goes on."""

from __future__ import annotations

import re
from collections.abc import Iterator

from asmlint.syntax import directives, vocabulary
from asmlint.syntax.builder import Builder
from asmlint.syntax.metadata import read_metadata
from asmlint.syntax.settings import read_settings
from asmlint.syntax.source import Origin, Source, strip_comment
from asmlint.syntax.unit import Assumptions, Unit
from asmlint.syntax.values import ParseError

LABELS = re.compile(r'\s*([\w.$@]+|"[^"]+")\s*:(?!:)')
_HEAD = re.compile(r"([\w.$]+)\s*(=(?!=))?\s*")
_MACRO_LANGUAGE = re.compile(r"\.(macro|rept|irpc?|if\w*|include|altmacro|error|err)")

Lines = Iterator[tuple[int, str]]


class _StopError(Exception):
    """Nothing after this line is read."""


def read(source: Source, assumptions: Assumptions) -> Unit:
    """Read a file."""
    unit = Unit(source, assumptions, assumptions.target, assumptions.workgroup_size)
    read_settings(unit)
    reader = _Reader(unit)
    try:
        reader.read(source)
    except _StopError:
        pass
    else:
        if source.unclosed_comment:
            origin = Origin(source, source.unclosed_comment)
            reader.complain("syntax/invalid-line", "this comment has no closing `*/`", origin)
    reader.finish()
    unit.target = unit.target or assumptions.default_target
    return unit


class _Reader(Builder):
    def read(self, source: Source) -> None:
        lines = enumerate(source.code, 1)
        known, new = self.known_lines, tuple.__new__
        for number, line in lines:
            origin = new(Origin, (source, number, None))
            if statement := known.get(line):
                self.section.statements.append(statement)
                self.section.origins.append(origin)
                continue
            try:
                self._line(line, origin, lines)
            except ParseError as error:
                self.complain("syntax/invalid-directive", str(error), origin)

    def _line(self, line: str, origin: Origin, rest: Lines) -> None:
        text, alone = strip_comment(line), True
        while ":" in text and (label := LABELS.match(text)):
            self.label(label[1].strip('"'), origin)
            text, alone = text[label.end() :], False
        if not (text := text.strip()):
            return
        head = _HEAD.match(text)
        if head and head[2]:
            self.assign(head[1], self.evaluate(text[head.end() :]), origin)
        elif head and text[0] == ".":
            self._directive(head[1].lower(), text[head.end() :], origin, rest)
        else:
            self.instruction(text, origin, line if alone else None)

    def _directive(self, directive: str, text: str, origin: Origin, rest: Lines) -> None:
        if directive == ".end":
            raise _StopError
        if _MACRO_LANGUAGE.fullmatch(directive):
            message = (
                f"this file was not checked, because `{directive}` is not supported; "
                "check the output of llvm-mc instead"
            )
            self.complain("coverage/macro-source", message, origin)
            raise _StopError
        if directive == ".amdhsa_kernel":
            self._descriptor(text.strip('"'), _block(rest, ".end_amdhsa_kernel"), origin)
        elif directive == ".amdgpu_metadata":
            body = _block(rest, ".end_amdgpu_metadata")
            read_metadata(self.unit, [line for _, line in body], origin)
        elif directive in vocabulary.OPAQUE_BLOCKS:
            _block(rest, vocabulary.OPAQUE_BLOCKS[directive])
        else:
            directives.run(self, directive, text, origin)

    def _descriptor(self, name: str, body: list[tuple[int, str]], origin: Origin) -> None:
        fields = self.unit.descriptors[name] = {}
        for number, line in body:
            if not line.strip():
                continue
            field, value = [*line.split(None, 1), ""][:2]
            try:
                if field not in vocabulary.DESCRIPTOR_FIELDS:
                    hint = vocabulary.did_you_mean(field, vocabulary.DESCRIPTOR_FIELDS)
                    raise ParseError(f"`{field}` is not a field of a kernel descriptor{hint}")
                fields[field.removeprefix(".amdhsa_")] = self.evaluate(value)
            except ParseError as error:
                self.complain("syntax/invalid-directive", str(error), origin._replace(line=number))


def _block(lines: Lines, end: str) -> list[tuple[int, str]]:
    """Take the lines up to a closing directive, without their comments."""
    body: list[tuple[int, str]] = []
    for number, line in lines:
        line = strip_comment(line)
        if line.strip().lower() == end:
            return body
        body.append((number, line))
    raise ParseError(f"this block has no `{end}`, so nothing after it was checked")
