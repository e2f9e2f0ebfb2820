"""The blocks and definitions of one file as it is written, with no condition or macro run."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from asmlint.rules.findings import Span
from asmlint.syntax.directives import blocks, conditions
from asmlint.syntax.lexer import NAME, SETTERS, WORD, LineParts, Token, split_line
from asmlint.syntax.source import Source

BlockKind = Literal["macro", "repetition", "arm", "descriptor", "header", "metadata"]
DefinitionKind = Literal["label", "symbol", "macro", "define"]

REPEATS = frozenset((".rept", ".rep", ".irp", ".irpc"))
_OPENS: dict[str, BlockKind] = {
    **dict.fromkeys(blocks.ENDS, "metadata"),
    **dict.fromkeys(REPEATS, "repetition"),
    **dict.fromkeys(conditions.DIRECTIVES - {".endif"}, "arm"),
    ".amdhsa_kernel": "descriptor",
    ".amd_kernel_code_t": "header",
    ".macro": "macro",
}
_CLOSES: dict[str, BlockKind] = {
    **{end: _OPENS[start] for start, end in blocks.ENDS.items()},
    **dict.fromkeys((".endm", ".endmacro"), "macro"),
    **dict.fromkeys((".else", ".elseif", ".endif"), "arm"),
    ".endr": "repetition",
}
_EXPORTS = frozenset((".globl", ".global", ".type", ".amdhsa_kernel", ".amdgpu_hsa_kernel"))
_PREPROCESSED = (".S", ".h", ".hpp")
_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)")
_SUBJECT = re.compile(rf'\s*(?:({WORD})|"([^"]+)")')
_PARAMETER = re.compile(
    r"""[\s,]*([A-Za-z_.$][\w.$]*)(?:\s*:\s*\w*)?"""
    r"""(?:\s*=\s*((?:"[^"]*"|\([^)]*\)|\s*[-+*/|&^<>]\s*|[^\s,])*))?"""
)


class ParameterDefinition(NamedTuple):
    """A parameter of a macro or an `.irp`."""

    name: Token
    written: str  # with its qualifier and default
    default: str


@dataclass(eq=False)
class DirectiveBlock:
    """Lines from an opening directive to the one that closes it, or to the end of the file."""

    kind: BlockKind
    first: int
    last: int
    name: str = ""
    parameters: list[ParameterDefinition] = field(default_factory=list)
    closed: bool = False

    def takes(self, name: str) -> bool:
        """Say whether it has a parameter."""
        return any(parameter.name.text == name for parameter in self.parameters)


class Definition(NamedTuple):
    """A place that defines a name. In a macro, the name may be made of parameters."""

    kind: DefinitionKind
    name: Token
    line: int


class Index:
    """What one pass over a file finds. It does not refer to its `Source`, so both can be freed."""

    def __init__(self, source: Source) -> None:
        self.path, self.lines, self.code = source.path, source.lines, source.code
        self.preprocessed = source.path.endswith(_PREPROCESSED)
        self.blocks: list[DirectiveBlock] = []  # in the order in which they open
        self.definitions: list[Definition] = []
        self.heads: dict[str, list[int]] = defaultdict(list)  # the lines that start with a word
        self.functions: set[str] = set()
        self._open: tuple[DirectiveBlock, ...] = ()
        self._around: list[tuple[DirectiveBlock, ...]] = []
        for number, line in enumerate(self.code, 1):
            self._around.append(self._open)
            self._read(number, line)

    def around(self, line: int) -> tuple[DirectiveBlock, ...]:
        """Return the blocks that are open where a line starts, the outermost first."""
        return self._around[line - 1]

    def innermost(self, line: int, kind: BlockKind) -> DirectiveBlock | None:
        """Return the nearest block of a kind around a line."""
        return next((block for block in reversed(self.around(line)) if block.kind == kind), None)

    def lines_with(self, text: str) -> Iterator[int]:
        """Yield the numbers of the lines that hold a text anywhere."""
        return (number for number, line in enumerate(self.lines, 1) if text in line)

    def span(self, line: int, token: Token) -> Span:
        """Return the place of a piece of a line."""
        return Span(self.path, line, token.start + 1, line, token.end + 1)

    def _read(self, number: int, line: str) -> None:
        parts = split_line(line)
        head = parts.head.text
        if self._open and self._open[-1].kind in ("metadata", "header"):
            if head.lower() in _CLOSES:
                self._directive(number, head.lower(), parts)
            return
        for label in parts.labels:
            self.definitions.append(Definition("label", label, number))
            if parts.text[label.start - 1 : label.start] == "<":
                self.functions.add(label.text)
        if parts.assigns:
            self.definitions.append(Definition("symbol", parts.head, number))
        elif head:
            self.heads[head].append(number)
            if head[0] == ".":
                self._directive(number, head.lower(), parts)
        elif self.preprocessed and (found := _DEFINE.match(line)):
            self.definitions.append(Definition("define", Token(found[1], found.start(1)), number))

    def _directive(self, number: int, directive: str, parts: LineParts) -> None:
        if directive in _CLOSES:
            self._close(_CLOSES[directive], number)
        found = _SUBJECT.match(parts.text, parts.rest)
        group = (found and found.lastindex) or 0
        subject = Token(found[group], found.start(group)) if found else Token("", parts.rest)
        if directive in _OPENS:
            block = DirectiveBlock(_OPENS[directive], number, len(self.code), subject.text)
            if directive == ".macro":
                block.parameters = list(_parameters(parts.text, subject.end))
            elif directive.startswith(".irp") and NAME.fullmatch(subject.text):
                block.parameters = [ParameterDefinition(subject, subject.text, "")]
            self.blocks.append(block)
            self._open += (block,)
        if not subject.text:
            return
        if directive == ".macro":
            self.definitions.append(Definition("macro", subject, number))
        elif directive in SETTERS or directive in (".comm", ".lcomm", ".amdgpu_lds"):
            self.definitions.append(Definition("symbol", subject, number))
        elif directive in _EXPORTS and "object" not in parts.text[subject.end :].lower():
            self.functions.add(subject.text)

    def _close(self, kind: BlockKind, number: int) -> None:
        for depth, block in reversed(list(enumerate(self._open))):
            if block.kind == kind:
                for inner in self._open[depth:]:
                    inner.last = number
                block.closed, self._open = True, self._open[:depth]
                return
            if block.kind == "macro":  # nothing in its body closes what is outside
                return


def _parameters(text: str, at: int) -> Iterator[ParameterDefinition]:
    while found := _PARAMETER.match(text, at):
        name, at = Token(found[1], found.start(1)), found.end()
        yield ParameterDefinition(name, text[name.start : at].rstrip(), found[2] or "")


_indices: WeakKeyDictionary[Source, Index] = WeakKeyDictionary()


def index_of(source: Source) -> Index:
    """Return a file's index, which is kept for as long as its text is."""
    if (index := _indices.get(source)) is None:
        index = _indices[source] = Index(source)
    return index
