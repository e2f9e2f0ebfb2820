"""The operands that the instruction or macro at a cursor takes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from asmlint.ide.completion import spellings
from asmlint.ide.completion.typed import typed_before
from asmlint.ide.index import DirectiveBlock, Index
from asmlint.ide.scope import Scope
from asmlint.ide.view import View
from asmlint.isa.instructions import Form, Slot
from asmlint.syntax.directives.macros import split_arguments
from asmlint.syntax.operands import parse_piece, split_pieces
from asmlint.syntax.values import ParseError, Register, Symbols

_FILES = {"v": "VGPR", "a": "AGPR", "s": "SGPR"}
_OTHERS = {
    "vcc": "vcc",
    "inline": "inline constant",
    "literal": "literal",
    "imm": "number",
    "label": "label",
    "off": "off",
    "word": "keyword",
}
_COMMENT = re.compile(r"\s*(?:;+|//+)\s?(.*)")


class Operand(NamedTuple):
    """One operand or parameter, by its place in the signature's label."""

    start: int
    end: int
    description: str


class Signature(NamedTuple):
    """One way to write a statement. All of its text is plain."""

    label: str
    description: str
    operands: list[Operand]
    active: int | None  # the operand at the cursor


class Signatures(NamedTuple):
    """The ways to write a statement, and the one that fits best."""

    signatures: list[Signature]
    best: int


def signatures_at(view: View, line: int, column: int) -> Signatures | None:
    """Return the signatures of the statement whose operands a cursor is in."""
    typed = typed_before(view.source, line, column)
    if typed is None or typed.in_head or typed.parts.assigns:
        return None
    head = typed.parts.head.text
    if macros := Scope(view).macros.get(head):
        found = [_of_macro(index, block, typed.operands) for index, block in macros]
        return Signatures(
            found, next((n for n, one in enumerate(found) if one.active is not None), 0)
        )
    if not (forms := spellings.forms(view.processor_name, head)):
        return None
    pieces = split_pieces(typed.operands)
    chosen = [view.code.ops[index].form for index in view.indices(line)] if view.code else []
    given = _registers(view, pieces)
    best = min(forms, key=lambda f: (f not in chosen, _misfits(f, given), bool(f.requires)))
    by_form = {form: form_signature(head, form, len(pieces) - 1) for form in forms}
    found = list(
        {(one.label, one.description, *one.operands): one for one in by_form.values()}.values()
    )
    return Signatures(found, found.index(by_form[best]))


def _signature(
    head: str, operands: Sequence[tuple[str, str]], description: str, active: int | None
) -> Signature:
    label, placed = head, list[Operand]()
    for text, said in operands:
        label += ", " if placed else " "
        placed.append(Operand(len(label), len(label) + len(text), said))
        label += text
    return Signature(label, description, placed, active if active in range(len(placed)) else None)


def _registers(view: View, pieces: list[str]) -> list[Register | None]:
    found: list[Register | None] = [None] * len(pieces)
    for position, token in enumerate(pieces):
        with suppress(ParseError):
            lookup = Symbols(view.unit.symbols if view.unit else {})
            items = parse_piece(token.strip(), lookup) if token.strip() else []
            if items and isinstance(items[0].value, Register):
                found[position] = items[0].value
    return found


def _misfits(form: Form, given: list[Register | None]) -> int:
    """Count the operands so far that a form has no place for."""
    wrong = max(len(given) - len(form.slots), 0)
    for slot, register in zip(form.slots, given, strict=False):
        if register and register.name not in slot.accepts:
            wide_enough = not slot.widths or register.count in slot.widths
            wrong += not (register.file in slot.accepts and wide_enough)
    return wrong


def form_signature(mnemonic: str, form: Form, position: int | None = None) -> Signature:
    """Return one form of an instruction, with the operand at a position active."""
    notes = [f"{form.encoding} encoding"] if form.encoding else []
    if form.requires:
        notes.append(f"needs {' or '.join(sorted(form.requires))}")
    if form.modifiers:
        notes.append(f"modifiers: {' '.join(sorted(form.modifiers))}")
    operands = [(f"[{s.name}]" if s.optional else s.name, _describe(s)) for s in form.slots]
    return _signature(mnemonic, operands, "; ".join(notes), position)


def _describe(slot: Slot) -> str:
    files = " or ".join(noun for kind, noun in _FILES.items() if kind in slot.accepts)
    if files and slot.widths != (1,):
        files += (
            f" ({' or '.join(map(str, slot.widths))} dwords)" if slot.widths else " (lane mask)"
        )
    kinds = filter(None, (files, *(noun for kind, noun in _OTHERS.items() if kind in slot.accepts)))
    uses = (("read", slot.reads), ("written", slot.writes))
    access = " and ".join(word for word, holds in uses if holds) if files else ""
    return "; ".join(filter(None, (", ".join(kinds), access)))


def _of_macro(index: Index, block: DirectiveBlock, text: str) -> Signature:
    names = [parameter.name.text for parameter in block.parameters]
    try:
        # The letter stands for the argument that a trailing blank or comma begins.
        given = split_arguments(text + "x", (), None)
        keyword, position = given[-1][0], len(given) - 1
    except ParseError:
        keyword, position = "", len(split_pieces(text)) - 1
    if keyword:
        position = names.index(keyword) if keyword in names else len(names)
    elif names and block.parameters[-1].written.endswith("vararg"):
        position = min(position, len(names) - 1)
    operands = [(parameter.written, "") for parameter in block.parameters]
    return _signature(block.name, operands, _comment_above(index, block.first), position)


def _comment_above(index: Index, line: int) -> str:
    said: list[str] = []
    while (line := line - 1) and (found := _COMMENT.match(index.lines[line - 1])):
        said.append(found[1].rstrip())
    return "\n".join(reversed(said))
