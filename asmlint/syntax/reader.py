"""Read a file line by line, as the assembler would. A bad line is one problem; reading goes on."""

from __future__ import annotations

import errno
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count, repeat
from typing import TypeVar

from asmlint.syntax import limits
from asmlint.syntax.builder import Builder, Measure
from asmlint.syntax.cancellation import checkpoint
from asmlint.syntax.directives import blocks, conditions, macros, one_line
from asmlint.syntax.directives.macros import Macro, Parameter
from asmlint.syntax.host import ToolError
from asmlint.syntax.inputs import listings
from asmlint.syntax.inputs.machine_code import decode_words
from asmlint.syntax.inputs.preprocessing import preprocessed_lines
from asmlint.syntax.lexer import split_line, strip_comment
from asmlint.syntax.limits import HaltError, too_much
from asmlint.syntax.missing_symbols import list_missing_symbols
from asmlint.syntax.operands import split_pieces
from asmlint.syntax.placed_settings import place_settings, read_assumed
from asmlint.syntax.settings import read_settings
from asmlint.syntax.source import Expansion, Line, Origin, Source
from asmlint.syntax.statements import Statement
from asmlint.syntax.unit import Assumptions, Data, Unit
from asmlint.syntax.values import ParseError

# Most lines: blank, or an instruction with no label, string, directive or built-in symbol in it.
_PLAIN_LINE = re.compile(
    r"""[ \t]*(([a-z]+_\w+)(?:[ \t]+(?![ \t:])[^;/"'.=:]*(?::\w[^;/"'.=:]*)*)?)?(?:;|//|$)"""
)
_FIRST_WORD = re.compile(r"\s*(\.\w+)")
_REPEATS = frozenset((".rept", ".rep", ".irp", ".irpc"))
_MACRO_ENDS = frozenset((".endm", ".endmacro"))

Lines = Iterator[tuple[Source, int, str]]
_Loaded = TypeVar("_Loaded")


class _EndOfFileError(Exception):
    """`.end` was read."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin


class _ExitError(Exception):
    """`.exitm` was read."""


def read(
    source: Source, assumptions: Assumptions, measure: Measure, transcribe: bool = False
) -> Unit:
    """Read a file. With `transcribe`, also write down the plain assembly that it amounts to."""
    unit = Unit(source, assumptions, assumptions.target, assumptions.workgroup_size)
    unit.transcript = [] if transcribe else None
    given = read_settings(unit)
    reader = _Reader(unit, measure)
    try:
        reader.read_file()
    except HaltError as halt:
        unit.problems.clear()
        reader.complain(halt.code, str(halt), halt.origin)
        unit.halted = True
    else:
        unit.target = unit.target or assumptions.default_target
        reader.finish()
        list_missing_symbols(unit, reader.undefined)
        place_settings(unit, given)
        read_assumed(unit)
        if not transcribe:
            decode_words(unit)
    return unit


def include_candidates(name: str, folders: Iterable[str], beside: Iterable[str]) -> list[str]:
    """Return the paths at which an included file is looked for, in order."""
    places = "", *folders, *map(os.path.dirname, beside)
    return [os.path.normpath(os.path.join(place, name)) for place in places]


def _lines_of(source: Source) -> Lines:
    lines = zip(repeat(source), count(1), source.joined)
    is_listing = "file format elf" in source.text or "Disassembly of section" in source.text
    return listings.without_data(lines) if is_listing else lines


class _Reader(Builder):
    def __init__(self, unit: Unit, measure: Measure) -> None:
        super().__init__(unit, measure)
        self.conditions = conditions.Conditions(self)
        self.skipping = False
        self.alternate = False
        self._is_older = False  # only an assembler that replaces no bare name accepts the text
        self.macros_on = True
        self.calls = 0  # what `\@` gives
        self.copies = 1  # how often the repetitions around this line run it
        self.included = unit.included

    def read_file(self) -> None:
        source = self.unit.source
        top = Origin(source, 1)
        for name, value in self.unit.assumptions.defines.items():
            self.assign(name, value, top)
        try:
            self.run(preprocessed_lines(self.unit) or _lines_of(source), None)
        except ToolError as error:
            raise HaltError(
                error.code, str(error), Origin(source, min(error.line, len(source.code)))
            ) from None
        except _EndOfFileError as end:
            self._check_text(source, None, end.origin.outermost.line)
            return
        self._check_text(source, None, len(source.code))
        for unclosed in self.conditions.open[:1]:
            self.complain("syntax/invalid-directive", "this has no `.endif`", unclosed.origin)

    def _check_text(self, source: Source, parent: Expansion | None, last_read: int) -> None:
        for line in source.unclosed_comments:
            if line <= last_read:
                message = "this comment has no closing `*/`"
                self.complain("syntax/invalid-line", message, Origin(source, line, parent))
        for line, character in source.odd_characters.items():
            if line <= last_read and (parent or line not in self.unit.skipped_lines):
                name = unicodedata.name(character, "control character").lower()
                message = f"the assembler refuses the {name} U+{ord(character):04X} here; remove it"
                self.complain("syntax/invalid-line", message, Origin(source, line, parent))
        for line, last, instructions in source.overruns:
            if line <= last_read:
                message = (
                    f"this comment seems to lack its `*/`: it runs on to that of another comment "
                    f"on line {last}, and hides {instructions} instruction"
                    f"{'s' * (instructions > 1)} from the assembler and from these checks"
                )
                self.complain("coverage/comment-overrun", message, Origin(source, line, parent))

    def run(self, lines: Lines, parent: Expansion | None) -> None:
        unread = self._run(lines, parent)
        while unread:
            unread = self._run(chain(unread, lines), parent)

    def _run(self, lines: Lines, parent: Expansion | None) -> Sequence[Line]:
        """Read to the end, or to an unfinished block. Return the lines that it took too many."""
        known, new = self.known_lines, tuple.__new__
        has_shortcut = parent is None and self.unit.transcript is None
        for source, number, line in lines:
            if self.skipping:
                word = _FIRST_WORD.match(line)
                if not (word and word[1].lower() in conditions.DIRECTIVES):
                    if parent is None and source is self.unit.source:
                        self.unit.skipped_lines.add(number)
                    continue
            origin = new(Origin, (source, number, parent or source.via))
            if statement := known.get(line):
                self.section.statements.append(statement)
                self.section.origins.append(origin)
                continue
            if has_shortcut and not source.via and (plain := _PLAIN_LINE.match(line)):
                if plain[2] is None:
                    continue
                if plain[2] not in self.unit.macros:
                    self.instruction(plain[1].rstrip(), origin, line)
                    continue
            try:
                self._line(line, origin, lines)
            except ParseError as error:
                self.reject(error, origin)
                if isinstance(error, blocks.UnfinishedError) and error.unread:
                    return error.unread
            self.skipping = self.conditions.skipping
        return ()

    def _line(self, line: str, origin: Origin, rest: Lines) -> None:
        work = limits.WORK_TO_PARSE + len(line) // limits.CHARACTERS_PER_WORK
        self._spend(work if origin.parent else 0, origin)
        if self.unit.transcript is not None:
            self.top_line = origin.outermost.line
        parts = split_line(line, substituted=True)
        if (":" in parts.text or "..." in parts.text) and listings.is_banner(parts.text):
            return
        for label in parts.labels:
            self.label(label.text, origin)
            if parts.text[label.start - 1 : label.start] == "<":  # a symbol in a listing
                self.unit.functions.add(label.text)
        if not (text := parts.statement):
            return
        is_alone = not (self.refresh(text, origin) or parts.labels)
        head, operands = parts.head.text, parts.text[parts.rest :].strip()
        if parts.assigns:
            one_line.assign(self, head, operands, origin)
        elif head in self.unit.macros and self.macros_on:
            self._call(self.unit.macros[head], operands, origin)
        elif head.startswith("."):
            self._directive(head.lower(), operands, origin, rest)
        else:
            self.instruction(text, origin, line if head and is_alone else None)

    def _directive(self, directive: str, text: str, origin: Origin, rest: Lines) -> None:
        if directive in conditions.DIRECTIVES:
            with self.skipping_on_error(origin):
                self.conditions.run(directive, text, origin)
        elif directive == ".macro":
            self._define(text, _body(rest, frozenset((".macro",)), _MACRO_ENDS))
        elif directive in _REPEATS:
            body = _body(rest, _REPEATS, frozenset((".endr",)))
            with self.skipping_on_error(origin):
                self._repeat(directive, text, body, origin)
        elif directive == ".include":
            with self.skipping_on_error(origin):
                self._include(text, origin)
        elif directive == ".incbin" and self.section.executable:
            with self.skipping_on_error(origin):
                self._include_bytes(text, origin)
        elif directive in (".altmacro", ".noaltmacro"):
            self.alternate = directive == ".altmacro"
        elif directive in (".macros_on", ".macros_off"):
            self.macros_on = directive == ".macros_on"
            self.known_lines.clear()
        elif directive == ".purgem":
            if self.unit.macros.pop(text, None) is None:
                raise ParseError(f"there is no macro `{text}`")
        elif directive in (".exitm", ".endr", *_MACRO_ENDS):
            if any(step.kind != "include" for step in origin.expansions()):
                raise _ExitError
            raise ParseError(f"this `{directive}` is not in a macro or a repetition")
        elif directive == ".end":
            raise _EndOfFileError(origin)
        elif directive in blocks.OPENERS:
            blocks.read_block(self, directive, text, origin, rest)
        else:
            one_line.run(self, directive, text, origin)

    def _define(self, text: str, body: list[Line]) -> None:
        found = re.fullmatch(r"([\w.$]+)\s*,?(.*)", text)
        if found is None:
            raise ParseError("expected the name of the macro")
        if found[1] in self.unit.macros:
            raise ParseError(f"the macro `{found[1]}` is already defined")
        try:
            self.unit.macros[found[1]] = Macro(found[1], macros.parse_parameters(found[2]), body)
        except ParseError:
            self.unit.incomplete = True
            raise
        self.known_lines.clear()  # it may have the name of an instruction

    def _call(self, macro: Macro, text: str, origin: Origin) -> None:
        expansion = Expansion(origin, "macro", macro.name)
        if expansion.depth - expansion.includes > limits.MACRO_DEPTH:
            message = (
                f"`{macro.name}` is called more than {limits.MACRO_DEPTH} macros deep, "
                "which the assembler refuses, so give its recursion an end"
            )
            raise HaltError("syntax/runaway", message, origin)
        with self.skipping_on_error(origin):
            arguments = macros.bind(macro, text, self.integer if self.alternate else None)
            lines = self._substitute(macro, {**arguments, "@": str(self.calls)}, origin)
            self.calls += 1
            self._enter([lines], expansion)

    def _repeat(self, directive: str, text: str, body: list[Line], origin: Origin) -> None:
        name, values = "", [""]
        if directive.startswith(".irp"):
            if not (found := re.fullmatch(r"([\w.$]+)\s*,\s*(.*)", text)):
                raise ParseError(f"expected `{directive} name, values`")
            given = macros.split_arguments(found[2], (), self.integer if self.alternate else None)
            while given and given[-1][1] is None:
                given.pop()
            name, values = found[1], [value or "" for _, value in given]
            values = list("".join(values)) if directive == ".irpc" else values
            times = len(values)
        elif (times := self.integer(text)) < 0:
            raise ParseError("the count is negative")
        if times * max(len(body), 1) > self.work or times * self.copies > limits.WORK:
            raise too_much(
                f"`{directive}` would repeat its lines {times * self.copies:,} times", origin
            )
        macro = Macro(directive, [Parameter(name)], body)
        if name or any("\\" in line.text for line in body):
            at = {"@": str(self.calls)} if name else {}
            each = values if name else repeat("", times)
            passes = [self._substitute(macro, {name: value, **at}, origin) for value in each]
        else:
            passes = [body] * times
        outer, self.copies = self.copies, self.copies * max(times, 1)
        section, before = self.section, len(self.section.statements)
        try:
            self._enter(passes, Expansion(origin, "repetition", directive))
        finally:
            self.copies = outer
        made = len(section.statements) - before
        if times > limits.MANY_PASSES and made > limits.STATEMENTS_OF_MANY_PASSES:
            raise too_much(f"{times:,} passes of `{directive}` give {made:,} instructions", origin)

    def _substitute(self, macro: Macro, arguments: dict[str, str], origin: Origin) -> list[Line]:
        longest = max(map(len, arguments.values()))
        self._spend(limits.WORK_TO_EXPAND + len(macro.body) * (1 + longest // 64), origin)
        if (
            longest > limits.LINE_LENGTH // 10
            and longest * macro.most_references() > limits.LINE_LENGTH
        ):
            raise too_much(
                f"an argument of `{macro.name}` has grown to {longest:,} characters", origin
            )
        self._is_older |= self.alternate and macro.needs_older_assembler
        return macro.substitute(arguments, self.alternate and not self._is_older)

    def _include(self, text: str, origin: Origin) -> None:
        if not (found := re.fullmatch(r'"([^"]+)"', text)):
            raise ParseError('expected `.include "file"`')
        source = self._find(found[1], origin, self._source_at)
        expansion = Expansion(origin, "include", found[1])
        if expansion.includes > limits.INCLUDE_DEPTH:
            message = f"`{found[1]}` includes itself, or includes nest {limits.INCLUDE_DEPTH} deep"
            raise HaltError("syntax/runaway", message, origin)
        if source in self.included.values():  # a first reading is no expansion
            self._spend(len(source.code), origin)
        else:
            self.work += limits.WORK_PER_SOURCE_LINE * len(source.code)
            self._check_text(source, expansion, len(source.code))
        self.included[source.path] = source
        self.run(_lines_of(source), self._checked(expansion))

    def _include_bytes(self, text: str, origin: Origin) -> None:
        name, *numbers = split_pieces(text)
        if not (found := re.fullmatch(r'"([^"]+)"\s*', name)) or len(numbers) > 2:
            raise ParseError('expected `.incbin "file"`, with an offset and a count if any')
        skip, most = (self.integer(one) if one.strip() else None for one in [*numbers, "", ""][:2])
        contents = self._find(found[1], origin, self.unit.assumptions.host.read)
        data = contents.encode(errors="surrogateescape")[skip:][:most]
        self._spend(len(data), origin)
        self.record(f".incbin {text}")
        if self.section.is_data:
            self.section.contents.append(Data(".incbin", text, data))
        if data:
            self.add(
                Statement(".incbin", ".incbin", opaque=True, size=len(data), data=data), origin
            )
            self.section.has_words = True

    def _source_at(self, path: str) -> Source:
        if path in self.included:
            return self.included[path]
        if "\0" in (text := self.unit.assumptions.host.read(path)):
            raise OSError(errno.EINVAL, "it is not UTF-8 text")
        return Source(text, path)

    def _find(self, name: str, origin: Origin, load: Callable[[str], _Loaded]) -> _Loaded:
        beside = self.unit.source.path, origin.source.path
        for path in include_candidates(name, self.unit.assumptions.include_dirs, beside):
            try:
                return load(path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                raise ParseError(f"cannot include `{path}`: {error.strerror}", "include") from None
        raise ParseError(f"cannot find `{name}`; give its folder with -I", "include")

    def _enter(self, passes: list[list[Line]], expansion: Expansion) -> None:
        checkpoint()
        self._checked(expansion)
        self._spend(sum(map(len, passes)), expansion.site)
        depth = len(self.conditions.open)
        try:
            for lines in passes:
                self.run(iter(lines), expansion)
        except _ExitError:
            del self.conditions.open[depth:]
        if len(self.section.statements) > limits.STATEMENTS:
            raise too_much(f"it expands to over {limits.STATEMENTS:,} instructions", expansion.site)

    def _checked(self, expansion: Expansion) -> Expansion:
        if expansion.depth > limits.NESTING:
            raise too_much(f"repetitions nest more than {limits.NESTING} deep", expansion.site)
        return expansion

    def _spend(self, work: int, origin: Origin) -> None:
        self.work -= work
        if self.work < 0:
            raise too_much("expanding this takes more work than any real kernel does", origin)


def _body(lines: Lines, openers: frozenset[str], closers: frozenset[str]) -> list[Line]:
    """Take the lines up to the directive that closes a definition, without their comments."""
    body: list[Line] = []
    depth = 0
    for source, number, line in lines:
        word = found[1] if (found := _FIRST_WORD.match(line)) else ""
        depth += (word in openers) - (word in closers)  # here alone, case matters
        if depth < 0:
            return body
        if line := strip_comment(line).rstrip():
            body.append(Line(source, number, line))
    raise ParseError(f"this has no `{min(closers)}`, so nothing after it was checked")
