"""Write lines out again with symbols replaced by their values."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

from asmlint.isa import instructions
from asmlint.isa.spellings import TAKE_OFF
from asmlint.syntax.operands import item_spans, parse_expression
from asmlint.syntax.statements import Statement, operand_offset
from asmlint.syntax.values import ParseError, Symbols, Value

_WORD = re.compile(r'(?<!\\)"(?:\\.|[^\\"])*"|(?<![\w.$@?])[A-Za-z_.$][\w.$?]*(?![\w.$?]|\s*[\[(])')
_RANGE = re.compile(r"(?<![\w.$])(v|s|a|acc|ttmp)\s*\[([^][:]+)(?::([^][]+))?\]")
_INSTRUCTION = re.compile(r"\t[A-Za-z]")
_REGISTER = re.compile(r"(v|s|a|acc|ttmp)\d+|(vcc|exec)(_lo|_hi)?|m0|scc")


class TranscriptLine(NamedTuple):
    """A line of plain assembly."""

    text: str
    defines: str = ""  # a symbol: the line is kept only if another still names it
    line: int = 0  # of the file itself, through which it came


def with_values(text: str, symbols: Mapping[str, Value]) -> str:
    """Replace each symbol that has a number for its value."""

    def value_of(found: re.Match[str]) -> str:
        value = symbols.get(found[0])
        if not isinstance(value, int) or _REGISTER.fullmatch(found[0]):
            return found[0]
        return str(value) if value >= 0 else f"({value})"

    return _WORD.sub(value_of, text)


def _numbered(found: re.Match[str], symbols: Mapping[str, Value]) -> str:
    try:
        ends = [parse_expression(end, Symbols(symbols)) for end in (found[2], found[3] or found[2])]
    except ParseError:
        return found[0]
    if not all(isinstance(end, int) for end in ends):
        return found[0]
    single = ends[0] == ends[1]
    return f"{found[1]}{ends[0]}" if single else f"{found[1]}[{ends[0]}:{ends[1]}]"


def with_numbered_registers(text: str, symbols: Mapping[str, Value]) -> str:
    """Work out the index of each register."""
    return _RANGE.sub(lambda found: _numbered(found, symbols), text)


def plain_instruction(statement: Statement, symbols: Mapping[str, Value]) -> str:
    """Return an instruction with numbered registers and its constants worked out."""
    offset = operand_offset(statement)
    text = statement.text[offset:]
    spans = item_spans(text) if statement.uses else []
    for (start, end), item in reversed(list(zip(spans, statement.items, strict=False))):
        start = text.index(":", start) + 1 if item.key else start
        if item.word in symbols and item.word in instructions.modifiers_of(statement.mnemonic):
            continue
        if item.word == "off" and statement.mnemonic.startswith(TAKE_OFF):
            continue
        new = with_values(text[start:end], symbols)
        if isinstance(item.value, int) and new != text[start:end]:
            follows = item.value < 0 and not item.key and text[:start].strip()[-1:] not in ("", ",")
            new = f"({item.value})" if follows else str(item.value)
        text = text[:start] + new + text[end:]
    return statement.text[:offset] + with_numbered_registers(text, symbols)


def add_setting(entries: list[TranscriptLine], line: int, setting: str) -> None:
    """Put a comment after the last instruction that a line gave, or else where that line was."""
    first, stop = (bisect_left(entries, at, key=attrgetter("line")) for at in (line, line + 1))
    for at in reversed(range(first, stop)):
        if _INSTRUCTION.match(entries[at].text):
            entries[at] = entries[at]._replace(text=f"{entries[at].text} ; asmlint: {setting}")
            return
    entries.insert(stop, TranscriptLine(f"; asmlint: {setting}", line=line))


def add_kernel_settings(entries: list[TranscriptLine], settings: Mapping[str, str]) -> None:
    """Put a comment above the label of each of some kernels."""
    by_label = {label_line(name): setting for name, setting in settings.items()}
    for at in reversed(range(len(entries))):
        if setting := by_label.get(entries[at].text):
            entries.insert(at, entries[at]._replace(text=f"; asmlint: {setting}"))


def label_line(name: str) -> str:
    """Return the line that defines a label."""
    return f"{name}:" if re.fullmatch(r"[\w.$]+", name) else f'"{name}":'


def join(entries: list[TranscriptLine]) -> str:
    """Return the text, without the definitions of symbols that are no longer named."""
    words = [set(_WORD.findall(entry.text)) for entry in entries]
    by_symbol: dict[str, set[str]] = {}
    for entry, named in zip(entries, words, strict=True):
        by_symbol.setdefault(entry.defines, set()).update(named)
    needed, work = {""}, [""]
    while work:
        new = by_symbol.get(work.pop(), set()) - needed
        needed |= new
        work += new
    return "".join(entry.text + "\n" for entry in entries if entry.defines in needed)
