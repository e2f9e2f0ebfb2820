"""One instruction or data directive, parsed once for each distinct text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from asmlint.isa import spellings
from asmlint.isa.registers import AGPR0, NAMED
from asmlint.syntax.operands import SECOND_HALF, Item, parse_piece, split_pieces
from asmlint.syntax.values import Name, ParseError, Register, Symbols, Value

# The symbols that a text used, with the values that they had (None: not defined).
Uses = tuple[tuple[str, "Value | None"], ...]

MEMO_SIZE = 30_000
_A16, _SCC = Register("a", AGPR0 + 16, 1), Register("s", *NAMED["scc"], "scc")
_MNEMONIC = re.compile(r"[\w.$]+")


@dataclass(slots=True, eq=False)
class Statement:
    """What a line says, apart from where it stands. Equal lines share one object."""

    text: str
    mnemonic: str
    items: tuple[Item, ...] = ()
    uses: Uses = ()
    error: ParseError | None = None
    opaque: bool = False  # data, or code that could not be read: what it does is unknown
    # Of data, and of an instruction that was decoded from it:
    size: int = 0
    data: bytes = b""
    starts_line: bool = True
    partner: tuple[str, int] | None = None  # the mnemonic after `::`, and its first item
    disassembled: bool = False  # it is machine code already, whatever an assembler makes of it


SKIPPED = Statement("", "", opaque=True)  # stands for code that could not be read

_statements: dict[str, Statement] = {}
_pieces: dict[str, tuple[list[Item], Uses]] = {}


def _still_hold(uses: Uses, symbols: Mapping[str, Value]) -> bool:
    for name, value in uses:  # noqa: SIM110 (a generator takes three times as long)
        if symbols.get(name) != value:
            return False
    return True


def _parse_piece(piece: str, symbols: Mapping[str, Value]) -> tuple[list[Item], Uses]:
    lookup = Symbols(symbols)
    items = parse_piece(piece.strip(), lookup) if piece.strip() else []
    return items, tuple(lookup.used.items())


def parse_instruction(text: str, symbols: Mapping[str, Value]) -> Statement:
    """Parse a line that has no label, comment or outer blanks. This cannot fail."""
    statement = _statements.get(text)
    if statement and (not statement.uses or _still_hold(statement.uses, symbols)):
        return statement
    head = _MNEMONIC.match(text)
    if head is None:
        return Statement(text, "", error=ParseError(f"a statement cannot begin with {text[0]!r}"))
    if len(_statements) + len(_pieces) > MEMO_SIZE:
        _statements.clear()
        _pieces.clear()
    if "::" in text and (joint := SECOND_HALF.search(text)):
        return _dual(text, text[: joint.start()].rstrip(), text[joint.start(1) :], symbols)
    items: list[Item] = []
    uses: Uses = ()
    pieces = split_pieces(text[head.end() :])
    try:
        if not all(map(str.strip, pieces[:-1])):
            raise ParseError("an operand is missing before a comma")
        for piece in pieces:
            known = _pieces.get(piece)
            if known is None or (known[1] and not _still_hold(known[1], symbols)):
                known = _pieces[piece] = _parse_piece(piece, symbols)
            items += known[0]
            uses += known[1]
    except ParseError as error:
        return Statement(text, head[0].lower(), error=error.with_traceback(None))
    mnemonic = head[0].lower()
    if mnemonic.startswith(spellings.VECTOR_MEMORY_PREFIXES) and ("a16" in text or "scc" in text):
        items[1:] = [_flag_or_register(mnemonic, *pair) for pair in pairwise(items)]
    statement = _statements[text] = Statement(text, mnemonic, tuple(items), uses)
    return statement


def _flag_or_register(mnemonic: str, previous: Item, item: Item) -> Item:
    """Tell two modifiers of memory instructions from the registers that are spelt the same."""
    if item.value == _A16 and mnemonic.startswith(spellings.IMAGE_PREFIX):
        return Item(Name("a16"), word="a16")
    before = previous.value
    follows_descriptor = isinstance(before, Register) and (before.file, before.count) == ("s", 4)
    if item.value == _SCC and not (
        follows_descriptor and mnemonic.startswith(spellings.BUFFER_PREFIXES)
    ):
        return Item(Name("scc"), word="scc")
    return item


def _dual(text: str, first: str, second: str, symbols: Mapping[str, Value]) -> Statement:
    if not second or "::" in second:
        error = ParseError("expected one instruction on each side of `::`")
        return Statement(text, parse_instruction(first, symbols).mnemonic, error=error)
    x, y = (parse_instruction(half, symbols) for half in (first, second))
    items, partner = x.items + y.items, (y.mnemonic, len(x.items))
    both = Statement(text, x.mnemonic, items, x.uses + y.uses, x.error or y.error, partner=partner)
    if not both.error:
        _statements[text] = both
    return both


def operand_offset(statement: Statement) -> int:
    """Return where the operands begin in a statement's text."""
    head = _MNEMONIC.match(statement.text)
    return head.end() if head else len(statement.text)
