"""What the word at a place names, and every other place that names the same."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from asmlint.ide.index import Definition, DirectiveBlock, Index
from asmlint.ide.scope import Scope, owner
from asmlint.ide.view import View
from asmlint.ide.words import Word
from asmlint.rules.findings import Span
from asmlint.syntax.lexer import Token, split_line


class Named(NamedTuple):
    """Something that has a name. Labels are symbols, as they are to the assembler."""

    kind: Literal["symbol", "macro", "parameter", "numeric"]
    name: str
    identity: DirectiveBlock | Definition | None = None  # of a parameter, or of a numeric label


class Occurrence(NamedTuple):
    """A place that names something."""

    named: Named
    span: Span
    defines: bool = False
    indirect: bool = False  # it is handed to a macro


def occurrence_at(scope: Scope, line: int, column: int) -> Occurrence | None:
    """Return the name that a cursor in the document is in or just after."""
    index, at = scope.home, column - 1
    if not 1 <= line <= len(index.code):
        return None
    words = [
        word
        for word in scope.words(index, line)
        if word.token.start - (word.role == "parameter") <= at <= word.token.end
    ]
    words.sort(key=lambda word: word.token.end == at)
    return next(filter(None, (_resolve(scope, index, line, word) for word in words)), None)


def occurrences(scope: Scope, named: Named, files: list[Index] | None = None) -> list[Occurrence]:
    """Return every place in a scope, or in some of its files, that names something."""
    same = _namesakes(scope, named)
    return sorted(
        (
            found
            for index in ([scope.home] if named.kind == "numeric" else files or scope.files)
            for line in index.lines_with(named.name)
            for word in scope.words(index, line)
            if word.token.text.startswith(named.name)
            and (found := _resolve(scope, index, line, word))
            and found.named in same
        ),
        key=lambda found: found.span,
    )


def widest_scope(view: View, named: Named) -> Scope:
    """Return the scope that takes in each file that shares the name through an included one."""
    scope = Scope(view)
    while named.kind != "numeric":
        paths = {found.span.path for found in occurrences(scope, named)}
        roots = {root for path in paths for root in view.project.roots(path)}
        if roots <= set(scope.roots):
            break
        scope = Scope(view, (*scope.roots, *sorted(roots)))
    return scope


def _namesakes(scope: Scope, named: Named) -> set[Named]:
    """A keyword argument serves each definition of its macro, so it ties their parameters."""
    block = named.identity
    if not (isinstance(block, DirectiveBlock) and block.kind == "macro"):
        return {named}
    by_keyword = any(
        word.role == "keyword" and word.token.text == named.name
        for index in scope.files
        for line in index.heads.get(block.name, ())
        for word in scope.words(index, line)
    )
    others = scope.macros.get(block.name, ()) if by_keyword else ()
    return {named, *(named._replace(identity=other) for _, other in others)}


def _resolve(scope: Scope, index: Index, line: int, word: Word) -> Occurrence | None:
    (text, start), role = word

    def found(named: Named, defines: bool = False) -> Occurrence:
        span = index.span(line, Token(named.name, start))
        return Occurrence(named, span, defines, role == "argument")

    if block := _parameter_of(scope, index, line, word):
        return found(Named("parameter", text, block), role == "declaration")
    if "\\" in text or role in ("parameter", "keyword", "declaration"):
        return None
    if text.isdigit() or (text[:-1].isdigit() and text[-1] in "bf"):
        label = _numeric_label(index, line, word.token)
        named = label and Named("numeric", label.name.text, label)
        return Occurrence(named, index.span(line, word.token), text.isdigit()) if named else None
    definitions = scope.symbols.get(text, ())
    if text in scope.macros and (
        role in ("macro", "head") or (role == "argument" and not definitions)
    ):
        return found(Named("macro", text), role == "macro")
    if role in ("head", "function") and not any(one.kind == "define" for one in definitions):
        return None
    name = text if definitions else text.removesuffix(".kd")
    defines = any(one[1:] == (index, line, word.token) for one in definitions)
    return found(Named("symbol", name), defines) if name not in ("", ".") else None


def _parameter_of(scope: Scope, index: Index, line: int, word: Word) -> DirectiveBlock | None:
    name = word.token.text
    if word.role == "declaration":
        return next(block for block in index.blocks if block.first == line)
    if word.role == "keyword":
        called = scope.macros.get(split_line(index.code[line - 1]).head.text, ())
        return next((block for _, block in called if block.takes(name)), None)
    block = owner(index, line, name)
    if block is None or word.role == "parameter":
        return block
    if not scope.alternate or word.role == "function":
        return None
    # `.altmacro` can be switched off again, so a symbol wins if the body shows that it is one.
    escaped = any(f"\\{name}" in text for text in index.code[block.first : block.last])
    return None if escaped and name in scope.symbols else block


def _numeric_label(index: Index, line: int, token: Token) -> Definition | None:
    """Find what `1:`, `1b` or `1f` stands for, passing over macros that the line is not in."""
    around = (None, *index.around(line))
    candidates: Iterator[Definition] = (
        one
        for one in (reversed(index.definitions) if token.text[-1] == "b" else index.definitions)
        if one.name.text == token.text.rstrip("bf") and index.innermost(one.line, "macro") in around
    )
    here = line, token.start
    if token.text[-1] == "b":
        return next((one for one in candidates if (one.line, one.name.start) < here), None)
    return next((one for one in candidates if (one.line, one.name.start) >= here), None)
