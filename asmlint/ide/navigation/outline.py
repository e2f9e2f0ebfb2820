"""A document's kernels and functions with their labels, its macros and its symbols."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from asmlint.ide.completion.suggestions import parameter_list
from asmlint.ide.index import Definition, Index
from asmlint.ide.scope import Scope
from asmlint.ide.view import View
from asmlint.rules.findings import Span
from asmlint.syntax.lexer import split_line

SymbolKind = Literal["kernel", "function", "label", "macro", "symbol"]

# What follows one of these is no longer the code of the label before it.
_SECTION_CHANGES = (".section", ".rodata", ".data", ".bss", ".size", ".amdgpu_metadata")
_INTRODUCTIONS = frozenset((".globl", ".global", ".protected", ".type", ".p2align", ".text"))


@dataclass
class OutlineEntry:
    """One item of the outline."""

    name: str
    kind: SymbolKind
    detail: str
    name_span: Span
    span: Span
    children: list[OutlineEntry] = field(default_factory=list)


def outline(view: View) -> list[OutlineEntry]:
    """Return the outermost entries. A symbol that is set again is listed where it first is."""
    top: list[OutlineEntry] = []
    holders: list[OutlineEntry] = []
    for entry in entries(Scope(view)):
        while holders and holders[-1].span.end_line < entry.span.end_line:
            holders.pop()
        (holders[-1].children if holders else top).append(entry)
        if entry.kind in ("kernel", "function", "macro"):
            holders.append(entry)
    return top


def entries(scope: Scope) -> list[OutlineEntry]:
    """Return all the entries of a scope's document, in the order of its text."""
    index = scope.home
    found = [*_labels(scope), *_macros(index)]
    for name, places in scope.symbols.items():
        own = (one for one in places if one.file is index)
        first = min(own, key=lambda one: one.line, default=None)
        if first and (first.kind != "label" or first.name not in _labels_on(index, first.line)):
            value = split_line(index.code[first.line - 1]).text[first.name.end :].strip(' \t,="')
            kind: SymbolKind = "label" if first.kind == "label" else "symbol"
            found.append(OutlineEntry(name, kind, value, first.span, first.span))
    return sorted(found, key=lambda entry: entry.span)


def _labels_on(index: Index, line: int) -> list[tuple[str, int]]:
    return list(split_line(index.code[line - 1]).labels)


def _extent(index: Index, name: Span, column: int, last: int) -> Span:
    return Span(index.path, name.line, column, last, len(index.lines[last - 1]) + 1)


def _macros(index: Index) -> Iterator[OutlineEntry]:
    blocks = {block.first: block for block in index.blocks}
    for kind, name, line in index.definitions:
        if kind == "macro":
            block, span = blocks[line], index.span(line, name)
            extent = _extent(
                index, span, split_line(index.code[line - 1]).head.start + 1, block.last
            )
            yield OutlineEntry(name.text, "macro", parameter_list(block), span, extent)


def _labels(scope: Scope) -> Iterator[OutlineEntry]:
    """A label's body reaches to the next label, and a function's to the next function."""
    index, unit = scope.home, scope.view.unit
    kernels = {b.name for file in scope.files for b in file.blocks if b.kind == "descriptor"}
    kernels |= unit.descriptors.keys() if unit else set()
    functions = kernels.union(*(file.functions for file in scope.files))
    stops = [line for word in _SECTION_CHANGES for line in index.heads.get(word, ())]
    marks: list[tuple[int, Definition | None]] = [(line, None) for line in stops]
    marks += [(one.line, one) for one in index.definitions if one.kind == "label"]
    # For each macro, and for the text outside them: the lines that end a label and a function.
    ends: dict[object, tuple[int, int]] = {}
    for line, label in sorted(marks, key=lambda mark: mark[0])[::-1]:
        macro = index.innermost(line, "macro")
        limit = macro.last + (not macro.closed) if macro else len(index.code) + 1
        label_end, function_end = ends.get(macro, (limit, limit))
        name = label.name.text if label else ""
        starts = name in functions
        ends[macro] = line, line if starts or label is None else function_end
        if label:
            span = index.span(line, label.name)
            last = _last_of_body(index, line, function_end if starts else label_end)
            kind: SymbolKind = "kernel" if name in kernels else "function" if starts else "label"
            yield OutlineEntry(
                name,
                kind,
                ("kernel" if kind == "kernel" else ""),
                span,
                _extent(index, span, span.column, last),
            )


def _last_of_body(index: Index, first: int, stop: int) -> int:
    """Leave out the blank lines, comments and directives that introduce what follows."""
    for line in range(stop - 1, first, -1):
        parts = split_line(index.code[line - 1])
        if parts.labels or (parts.text.strip() and parts.head.text not in _INTRODUCTIONS):
            return line
    return first
