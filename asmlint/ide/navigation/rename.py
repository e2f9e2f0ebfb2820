"""Rename a label, a symbol, a macro or a parameter: wholly, or not at all."""

from __future__ import annotations

import os
import re

from asmlint.ide.completion.spellings import DIRECTIVES, FLAGS
from asmlint.ide.index import Definition, DirectiveBlock, Index
from asmlint.ide.navigation.names import Named, Occurrence, occurrence_at, occurrences, widest_scope
from asmlint.ide.navigation.pasting import Pasted, Pastes
from asmlint.ide.navigation.rename_trial import first_change
from asmlint.ide.scope import Scope
from asmlint.ide.view import View
from asmlint.ide.words import is_register
from asmlint.isa import instructions
from asmlint.rules.findings import Edit, Span
from asmlint.syntax.lexer import NAME

_ASSEMBLERS_OWN = (".amdgcn.", ".kernel.")
# Among operands the assembler takes these for its own, even if a symbol has the name.
_OPERAND_WORDS = re.compile(
    r"off|abs|neg|sext|lit|lit64|(?:HW_REG|MSG|GS_OP|SYSMSG_OP|UC_VERSION)_[A-Z0-9_]+"
)


class RenameError(Exception):
    """A rename that would not be whole, or would change the program. The message says why."""


def prepare(view: View, line: int, column: int) -> tuple[Span, str]:
    """Return the place and the present name of what a cursor would rename."""
    here = _renamable(Scope(view), line, column)
    return here.span, here.named.name


def rename(view: View, line: int, column: int, new: str) -> list[Edit]:
    """Return the edits that rename what a cursor is on, in every file that shares the name."""
    named = _renamable(Scope(view), line, column).named
    if new == named.name:
        return []
    _check_spelling(named, new)
    scope = widest_scope(view, named)
    found = occurrences(scope, named)
    _check_clashes(scope, named, found, new)
    roots = [view.root]
    if named.kind in ("symbol", "macro"):
        pastes = Pastes(scope)
        _check_pastes(pastes, named.name, new)
        # Only reading shows what comes of a computed argument, and it takes time.
        if pastes.making(named.name, certainly=False) or pastes.making(new, certainly=False):
            roots = scope.roots
    edits = [Edit(one.span, new + _direction(scope.home, one, new)) for one in found]
    for root in roots:
        if change := first_change(view, root, edits, named, new):
            raise RenameError(
                f"Renaming `{named.name}` to `{new}` would change what is assembled at "
                f"{_place(change.source.path, change.line)}. A macro may paste one of the names "
                "together, or use it as text."
            )
    return edits


def _place(path: str, line: int) -> str:
    return f"{os.path.basename(path)}:{line}"


def _quote(word: Pasted) -> str:
    return f"`{word.token.text}` at {_place(word.file.path, word.line)}"


def _direction(index: Index, found: Occurrence, new: str) -> str:
    """A use of a numeric label keeps its `b` or `f`."""
    keeps = new.isdigit() and not found.defines
    return index.code[found.span.line - 1][found.span.end_column - 2] if keeps else ""


def _renamable(scope: Scope, line: int, column: int) -> Occurrence:
    if (here := occurrence_at(scope, line, column)) is None:
        raise RenameError("Only a label, a symbol, a macro or a macro's parameter can be renamed.")
    kind, name, _ = here.named
    if kind not in ("symbol", "macro"):
        return here
    _check_pastes(Pastes(scope), name)
    unit = scope.view.unit
    if kind == "symbol" and name.startswith(_ASSEMBLERS_OWN):
        raise RenameError(f"`{name}` belongs to the assembler.")
    if kind == "symbol" and unit and name in unit.assumptions.defines:
        raise RenameError(f"`{name}` is defined by the configuration, which a rename cannot edit.")
    if kind == "symbol" and name not in scope.symbols:
        if unit and (name in unit.labels or name in unit.symbols):
            raise RenameError(f"`{name}` is pasted together by a macro, so it cannot be renamed.")
        raise RenameError(f"`{name}` is not defined in this file or in those that it includes.")
    return here


def _check_pastes(pastes: Pastes, old: str, new: str = "") -> None:
    for word in pastes.making(old, certainly=True):
        raise RenameError(f"`{old}` is pasted together by {_quote(word)}, so it cannot be renamed.")
    for word in pastes.using(old):
        raise RenameError(f"`{old}` becomes part of another name in {_quote(word)}.")
    for word in pastes.making(new, certainly=True) if new else ():
        raise RenameError(f"`{new}` is already made by {_quote(word)}.")


def _check_spelling(named: Named, new: str) -> None:
    if named.kind == "numeric" and re.fullmatch(r"[1-9][0-9]{0,8}|0", new):
        return
    if not NAME.fullmatch(new) or "?" in new:
        raise RenameError(
            f"`{new}` is not a valid name. Use letters, digits, `_`, `.` and `$`, "
            "and do not start with a digit."
        )
    if named.kind != "parameter" and is_register(new):
        raise RenameError(f"`{new}` is the name of a register.")
    if named.kind != "parameter" and (new.lower() in DIRECTIVES or new.startswith(_ASSEMBLERS_OWN)):
        raise RenameError(f"`{new}` belongs to the assembler.")
    if named.kind in ("symbol", "numeric"):
        if new in FLAGS or new.removeprefix("no") in FLAGS:
            raise RenameError(f"`{new}` is a modifier of instructions.")
        if _OPERAND_WORDS.fullmatch(new):
            raise RenameError(f"`{new}` belongs to the assembler.")
    if named.kind == "macro" and instructions.subtargets_with(new.lower()):
        raise RenameError(f"`{new}` is the name of an instruction.")


def _check_clashes(scope: Scope, named: Named, found: list[Occurrence], new: str) -> None:
    if isinstance(named.identity, DirectiveBlock):
        _check_parameter(scope, found, new)
        return
    if isinstance(label := named.identity, Definition):
        if new.isdigit():
            _check_number(scope, label, found, new)
            return
        if any(block.kind in ("macro", "repetition") for block in scope.home.around(label.line)):
            raise RenameError("Each expansion defines this label again, so it must stay a number.")
    taken = occurrences(scope, Named("macro" if named.kind == "macro" else "symbol", new))
    for other in sorted(taken, key=lambda other: not other.defines):
        verb = "defined" if other.defines else "used"
        raise RenameError(
            f"`{new}` is already {verb} at {_place(other.span.path, other.span.line)}."
        )
    if named.kind != "macro" and scope.view.unit and new in scope.view.unit.assumptions.defines:
        raise RenameError(f"`{new}` is already defined by the configuration.")
    if scope.alternate:
        files = {index.path: index for index in scope.files}
        for path, line in ((one.span.path, one.span.line) for one in found):
            if any(block.takes(new) for block in files[path].around(line)):
                raise RenameError(f"`{new}` is a parameter at {_place(path, line)}.")


def _check_parameter(scope: Scope, found: list[Occurrence], new: str) -> None:
    renamed = {one.named.identity for one in found}
    for index in scope.files:
        for block in (block for block in index.blocks if block in renamed):
            for other in index.blocks:
                if other.first <= block.last and block.first <= other.last and other.takes(new):
                    place = _place(index.path, other.first)
                    raise RenameError(f"`{new}` is already a parameter at {place}.")
            for line in range(block.first + 1, block.last + 1):
                for token, role in scope.words(index, line):
                    if token.text == new and (scope.alternate or role == "parameter"):
                        raise RenameError(f"`{new}` is already used at {_place(index.path, line)}.")


def _check_number(scope: Scope, label: Definition, found: list[Occurrence], new: str) -> None:
    """Numbers may repeat, but no use may come to find another label than it did."""
    index = scope.home
    for other in (one for one in index.definitions if one.name.text == new):
        uses = occurrences(scope, Named("numeric", new, other))
        if (
            found[0].span <= index.span(other.line, other.name) <= found[-1].span
            or uses[0].span <= index.span(label.line, label.name) <= uses[-1].span
        ):
            raise RenameError(f"`{new}` is already defined at {_place(index.path, other.line)}.")
