"""Files that are assembled together, and the names that they define."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from asmlint.ide.index import DefinitionKind, DirectiveBlock, Index, index_of
from asmlint.ide.view import View
from asmlint.ide.words import Word, words_of
from asmlint.rules.findings import Span
from asmlint.syntax.directives.macros import split_arguments
from asmlint.syntax.lexer import NAME, Token, split_line
from asmlint.syntax.values import ParseError


class Defined(NamedTuple):
    """One definition of a name."""

    kind: DefinitionKind
    file: Index
    line: int
    name: Token

    @property
    def span(self) -> Span:
        """Where the name stands."""
        return self.file.span(self.line, self.name)


class Argument(NamedTuple):
    """What one call gives to one parameter."""

    file: Index
    line: int
    text: str


class Scope:
    """A document, the file that it is checked through or some others, and all that they include."""

    def __init__(self, view: View, roots: Iterable[str] = ()) -> None:
        self.view = view
        self.roots = list(dict.fromkeys((view.root, *roots)))
        self.home = index_of(view.source)
        files = {s.path: s for root in self.roots for s in view.project.reachable(root)}
        files[view.source.path] = view.source
        self.files = [index_of(source) for source in files.values()]
        self.macros: dict[str, list[tuple[Index, DirectiveBlock]]] = defaultdict(list)
        for index in self.files:
            for block in index.blocks:
                if block.kind == "macro" and block.name:
                    self.macros[block.name].append((index, block))
        self._arguments: dict[DirectiveBlock, dict[str, list[Argument]]] = {}

    def words(self, index: Index, line: int) -> list[Word]:
        """Return the words of a line."""
        return words_of(index, line, self.macros)

    @cached_property
    def alternate(self) -> bool:
        """Whether `.altmacro` is used, under which a parameter needs no backslash."""
        return any(".altmacro" in index.heads for index in self.files)

    @cached_property
    def symbols(self) -> dict[str, list[Defined]]:
        """The definitions of labels and symbols, also by macros that are given their names."""
        found: dict[str, list[Defined]] = defaultdict(list)
        work: list[tuple[DefinitionKind, Index, int, str]] = []
        for index in self.files:
            for kind, name, line in index.definitions:
                if kind != "macro" and "\\" in name.text:
                    work.append((kind, index, line, name.text))
                elif kind != "macro" and name.text != "." and not name.text.isdigit():
                    found[name.text].append(Defined(kind, index, line, name))
        followed: set[tuple[DirectiveBlock, str]] = set()
        while work:
            kind, index, line, text = work.pop()
            parameter = text.removeprefix("\\").removesuffix("\\()")
            block = owner(index, line, parameter)
            if block is None or (block, parameter) in followed:
                continue
            followed.add((block, parameter))
            for caller, at, given in self.arguments(index, block).get(parameter, ()):
                if given.startswith("\\"):
                    work.append((kind, caller, at, given))
                elif NAME.fullmatch(given):
                    for word in self.words(caller, at):
                        if word.role == "argument" and word.token.text == given:
                            found[given].append(Defined(kind, caller, at, word.token))
                            break
        return dict(found)

    def arguments(self, index: Index, block: DirectiveBlock) -> dict[str, list[Argument]]:
        """Return all that is given to each parameter of a macro or `.irp`, in any branch."""
        if block not in self._arguments:
            given = self._arguments[block] = defaultdict(list)
            for name, argument in self._given(index, block):
                given[name].append(argument)
        return self._arguments[block]

    def _given(self, index: Index, block: DirectiveBlock) -> Iterator[tuple[str, Argument]]:
        names = [parameter.name.text for parameter in block.parameters]
        if block.kind != "macro":
            values = [value for _, value in _split(index, block.first)[1:]]
            if split_line(index.code[block.first - 1]).head.text.lower() == ".irpc":
                values = list("".join(values))
            yield from ((names[0], Argument(index, block.first, value)) for value in values)
            return
        for name, _, default in block.parameters:
            if default:
                yield name.text, Argument(index, block.first, default)
        for caller in self.files:
            for line in caller.heads.get(block.name, ()):
                for position, (keyword, value) in zip(names, _split(caller, line), strict=False):
                    yield keyword or position, Argument(caller, line, value)


def owner(index: Index, line: int, parameter: str) -> DirectiveBlock | None:
    """Return the block whose parameter a line names. The outermost is substituted first."""
    return next((block for block in index.around(line) if block.takes(parameter)), None)


def _split(index: Index, line: int) -> list[tuple[str, str]]:
    parts = split_line(index.code[line - 1])
    with suppress(ParseError):
        given = split_arguments(parts.text[parts.rest :].rstrip(), (), None)
        return [(keyword, value or "") for keyword, value in given]
    return []
