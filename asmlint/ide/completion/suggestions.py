"""What can be typed at a cursor. The editor narrows the list by what is typed already."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from asmlint.ide.completion import spellings
from asmlint.ide.completion.trials import Trial, subtarget_of
from asmlint.ide.completion.typed import Typed, typed_before
from asmlint.ide.index import DirectiveBlock, Index
from asmlint.ide.scope import Scope
from asmlint.ide.view import View
from asmlint.ide.words import READ_ONLY_REGISTERS, is_register
from asmlint.isa import registers
from asmlint.isa.counter_sets import GFX9, dependency_fields
from asmlint.isa.instructions import Form
from asmlint.isa.renamed import gfx9_name
from asmlint.isa.spellings import COMBINED_WAIT, DEPENDENCY_WAIT
from asmlint.isa.subtargets import Subtarget
from asmlint.isa.tags import opcode_tags
from asmlint.rules.findings import Span
from asmlint.syntax.operands import split_pieces

SuggestionKind = Literal[
    "instruction",
    "directive",
    "macro",
    "parameter",
    "modifier",
    "value",
    "register",
    "symbol",
    "label",
]

_KEY = re.compile(r"(\w+)\s*:\s*$")
_HWREG = re.compile(r"\bhwreg\(\s*$")
_CONSTANTS = frozenset(("inline", "literal", "imm", "word"))
_ENDS_OPERAND = re.compile(r"[\w\])]\s+$|\S\|\s+$")


class Suggestion(NamedTuple):
    """One thing to type."""

    text: str
    kind: SuggestionKind
    detail: str = ""
    takes_arguments: bool = False  # in parentheses


class Completions(NamedTuple):
    """Suggestions with the likeliest kind first, and the text that one would replace."""

    span: Span
    suggestions: list[Suggestion]


def complete(view: View, line: int, column: int) -> Completions | None:
    """Return what fits at a cursor, or None in a comment.

    Nothing is offered after a whole word, or Enter would swap `v0` for `v_acc0`. So the answer
    holds only until the next letter is typed.
    """
    if (typed := typed_before(view.source, line, column)) is None:
        return None
    scope = Scope(view)
    unique: dict[str, Suggestion] = {}
    for suggestion in _suggestions(scope, line, typed):
        unique.setdefault(suggestion.text, suggestion)
    word = typed.word.text
    if typed.in_head:
        is_whole = bool(spellings.forms(view.processor_name, word))
    else:
        is_whole = is_register(word)
    if is_whole or (word in unique and not unique[word].takes_arguments):
        unique.clear()
    return Completions(scope.home.span(line, typed.word), list(unique.values()))


def _plain(kind: SuggestionKind, names: Iterable[str]) -> Iterator[Suggestion]:
    return (Suggestion(name, kind) for name in names)


def _suggestions(scope: Scope, line: int, typed: Typed) -> Iterator[Suggestion]:
    index, head = scope.home, typed.parts.head.text
    if typed.word.text.startswith("\\"):
        yield from _parameters(index, line)
    elif typed.in_string or typed.word.text[:1].isdigit() or index.innermost(line, "metadata"):
        return
    elif typed.in_head and index.innermost(line, "descriptor"):
        fields = spellings.descriptor_fields(subtarget_of(scope.view))
        yield from _plain("directive", (*fields, ".end_amdhsa_kernel"))
    elif typed.in_head:
        yield from _macros(scope)
        if not head.startswith("."):
            yield from _plain("instruction", spellings.mnemonics(scope.view.processor_name))
        yield from _plain("directive", spellings.OFFERED_DIRECTIVES)
    elif head.lower() == ".purgem":
        yield from _macros(scope)
    elif head in scope.macros and not typed.parts.assigns:
        for _, block in scope.macros[head]:
            yield from (Suggestion(f"{p.name.text}=", "parameter", head) for p in block.parameters)
        yield from _symbols(scope)
        yield from _special_registers(Trial(scope.view, head, (), ""))
    elif not typed.parts.assigns and (forms := spellings.forms(scope.view.processor_name, head)):
        yield from _operands(scope, typed, forms)
    elif head.lower() != ".macro" or "=" in typed.operands:
        yield from _symbols(scope)


def _parameters(index: Index, line: int) -> Iterator[Suggestion]:
    for block in reversed(index.around(line)):
        for parameter in block.parameters:
            yield Suggestion(f"\\{parameter.name.text}", "parameter", parameter.written)


def _macros(scope: Scope) -> Iterator[Suggestion]:
    for name, ((_, block), *_) in scope.macros.items():
        if "\\" not in name:
            yield Suggestion(name, "macro", parameter_list(block))


def parameter_list(block: DirectiveBlock) -> str:
    """Return a macro's parameters as they are declared."""
    return ", ".join(parameter.written for parameter in block.parameters)


def _symbols(scope: Scope) -> list[Suggestion]:
    """Return the symbols, then the labels. Reading adds those that are pasted together."""
    unit = scope.view.unit
    values = unit.symbols if unit else {}
    labels = dict.fromkeys(unit.labels if unit else (), True)
    labels |= {name: found[0].kind == "label" for name, found in scope.symbols.items()}
    found = [
        Suggestion(name, "label")
        if labels.get(name)
        else Suggestion(name, "symbol", _value(scope, name, values.get(name)))
        for name in {**labels, **values}
        if not name[0].isdigit() and not name.startswith(".Lhere")
    ]
    return sorted(found, key=lambda suggestion: suggestion.kind == "label")


def _value(scope: Scope, name: str, value: object) -> str:
    """The unit knows only the last value of a symbol that is set more than once."""
    places = scope.symbols.get(name, ())
    once = len(places) == 1 and not any(
        block.kind != "arm" for block in places[0].file.around(places[0].line)
    )
    return f"= {value}" if once and isinstance(value, int) else ""


def _special_registers(trial: Trial) -> Iterator[Suggestion]:
    names = (*registers.NAMED, *READ_ONLY_REGISTERS)
    return _plain("register", filter(trial.takes_register, names))


def _wait_fields(opcode: str, subtarget: Subtarget | None) -> list[str]:
    if opcode == DEPENDENCY_WAIT:
        fields = dependency_fields(subtarget.name if subtarget else "")
        return [f"depctr_{name}" for name in fields]
    return list(GFX9.counters) if opcode == COMBINED_WAIT else []


def _operands(scope: Scope, typed: Typed, forms: tuple[Form, ...]) -> Iterator[Suggestion]:
    written = typed.parts.text[typed.parts.rest : typed.word.start]
    pieces = split_pieces(written)
    before, position = pieces[-1], len(pieces) - 1
    enclosed = sum(map(before.count, "[(")) > sum(map(before.count, "])"))
    key = None if enclosed else _KEY.search(before)
    if _HWREG.search(before):
        yield from _plain("value", spellings.hardware_registers(scope.view.processor_name))
        return
    if enclosed:
        yield from _symbols(scope)
        return
    trial = Trial(
        scope.view, typed.parts.head.text, forms, written.removesuffix(key[0] if key else "")
    )
    slots = [form.slots[position] for form in trial.forms if position < len(form.slots)]
    accepts = {kind for slot in slots for kind in slot.accepts}
    if key:
        yield from (
            _plain("value", choices) if (choices := trial.values(key[1])) else _symbols(scope)
        )
    elif fields := _wait_fields(gfx9_name(forms[0].opcode), trial.subtarget):
        yield from (Suggestion(n, "modifier", "", True) for n in fields if n not in written)
    elif not slots or _ENDS_OPERAND.search(before):
        for name in trial.modifiers():
            if not re.search(rf"(?<!\S){name}\b", written):
                yield Suggestion(name if name in spellings.FLAGS else f"{name}:", "modifier")
    elif "label" in accepts:
        yield from (one for one in _symbols(scope) if one.kind == "label")
    else:
        if opcode_tags(forms[0].opcode) & {"getreg", "setreg"} and "s" not in accepts:
            yield Suggestion("hwreg", "modifier", "", True)
        if "off" in accepts:
            yield Suggestion("off", "value")
        if accepts & {"s", "vcc"}:
            yield from _special_registers(trial)
        if accepts & _CONSTANTS:
            yield from _symbols(scope)
