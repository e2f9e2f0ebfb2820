"""Turn operands into values.

A *piece* is the text between two top-level commas. The grammar parses its shape once, and the
tree becomes a function that fills in the holes. A large kernel has tens of thousands of pieces and
a few dozen shapes.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from asmlint.isa import registers
from asmlint.syntax import values
from asmlint.syntax.shapes import (
    HOLE,
    Node,
    ShapeError,
    common_shapes,
    name_hole,
    parse_shape,
    take_holes,
)
from asmlint.syntax.values import Lookup, Name, ParseError, Register, Value

MAX_LENGTH = 10_000


@dataclass(slots=True, eq=False)
class Item:
    """An operand, or a `key:value` modifier. Equal texts share one object."""

    value: Value
    key: str = ""
    word: str = ""  # the text of a bare name, which may be a flag such as `glc`
    late: bool = False  # in `lit()`, or known only further down: it is encoded as a literal


Builder = Callable[[Sequence[str], Lookup], "Value"]
_Text = Callable[[Sequence[str]], str]


class _ItemShape(NamedTuple):
    build: Builder
    key: _Text
    word: _Text
    start: int
    end: int


_NESTING = re.compile(r"""(?<!\\)"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])'|[][(){},]""")
_ENCLOSED_COMMA = re.compile(r"""[("'{]|\[[^]]*[,[]""")
_LIKE_REGISTER = re.compile(r"(v|s|acc|a|ttmp)(\d+)")  # inside an expression it is a symbol
SECOND_HALF = re.compile(r"::\s*(\w*)")  # of a dual instruction
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}


def split_pieces(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    pieces = text.split(",")
    if not (_ENCLOSED_COMMA.search(text)):
        return pieces
    pieces, depth, start = [], 0, 0
    for found in _NESTING.finditer(text):
        if found[0] == "," and depth <= 0:
            pieces.append(text[start : found.start()])
            start = found.end()
        depth += (found[0] in "[({") - (found[0] in "])}")
    return [*pieces, text[start:]]


def parse_piece(piece: str, lookup: Lookup) -> list[Item]:
    """Parse the text between two commas. `lookup` gives the value of each symbol."""
    shapes, holes = _prepare(piece)
    items = [Item(one.build(holes, lookup), one.key(holes), one.word(holes)) for one in shapes]
    if "lit" in piece or "inst_offset" in piece:
        return list(map(_usual, items))
    return items


@lru_cache(maxsize=20_000)
def _prepare(piece: str) -> tuple[tuple[_ItemShape, ...], list[str]]:
    if len(piece) > MAX_LENGTH:
        raise ParseError(f"the operand is longer than {MAX_LENGTH:,} characters")
    shape, holes = take_holes(piece)
    try:
        return _compile(shape), holes
    except ShapeError as error:
        message = str(error) if error.hole is None else f"unexpected {holes[error.hole]!r}"
        raise ParseError(message) from None


def _usual(item: Item) -> Item:
    value = item.value
    item.key = "offset" if item.key == "inst_offset" else item.key
    if isinstance(value, values.Call) and value.name == "lit" and len(value.arguments) == 1:
        return Item(value.arguments[0], item.key, late=True)
    return item


def parse_expression(text: str, lookup: Lookup) -> Value:
    """Parse exactly one expression."""
    text = text.strip()
    piece = f"({text})" if _LIKE_REGISTER.match(text.lstrip("- ")) else text
    items = parse_piece(piece, lookup) if text else []
    if len(items) != 1 or items[0].key:
        raise ParseError(f"expected one expression, not `{text}`")
    return items[0].value


@lru_cache(maxsize=1024)
def item_spans(text: str) -> Sequence[tuple[int, int]]:
    """Return where each item of an operand list starts and ends."""
    spans, offset = [], 0
    for piece in split_pieces(SECOND_HALF.sub(lambda found: ",".ljust(len(found[0])), text)):
        if piece.strip():
            shape, _ = take_holes(piece)
            # Holes are the only text that changed length, so they give the shift.
            shifts = [
                (new.end(), old.end() - new.end())
                for old, new in zip(HOLE.finditer(piece), HOLE.finditer(shape), strict=True)
            ]
            for item in _prepare(piece)[0]:
                start, end = (
                    offset + at + next((by for since, by in reversed(shifts) if since <= at), 0)
                    for at in (item.start, item.end)
                )
                spans.append((start, end))
        offset += len(piece) + 1
    return spans


@lru_cache(maxsize=20_000)
def _compile(shape: str) -> tuple[_ItemShape, ...]:
    indent = len(shape) - len(shape.lstrip(" \t"))
    items = []
    for node, start, end in common_shapes().get(shape.strip(" \t")) or parse_shape(shape[indent:]):
        key = node[1] if node[0] == "modifier" else ""
        word = node[1] if node[0] == "name" else ""
        build = _builder(node[2] if key else node)
        items.append(_ItemShape(build, _text(key), _text(word), indent + start, indent + end))
    return tuple(items)


def _text(token: str) -> _Text:
    """Return what gives a token's text, which may be in a hole."""
    hole = name_hole(token)
    return (lambda _: token) if hole is None else itemgetter(hole)


def _builder(node: Node | str) -> Builder:
    """Turn a parse tree into a function of the shape's holes and the symbol table."""
    if isinstance(node, str):
        return _constant(Name(node))
    inner = [_builder(child) for child in node[1:] if not isinstance(child, str)]
    text = next((child for child in node[1:] if isinstance(child, str)), "")
    name = _text(text)
    match node[0]:
        case "number":
            return lambda numbers, _: _number(numbers[int(text)])
        case "name" if like_register := _LIKE_REGISTER.fullmatch(text):
            file, hole = like_register[1], int(like_register[2])
            return lambda numbers, lookup: lookup(file + numbers[hole])
        case "name":
            return lambda holes, lookup: lookup(name(holes))
        case "character":
            return _constant(ord(_ESCAPES.get(text[2], text[2]) if len(text) > 3 else text[1]))
        case "string":
            return _constant(text[1:-1])
        case "special":
            bare = text.removeprefix("src_")
            return _constant(Register("s", *registers.NAMED.get(bare, (0, 0)), bare))
        case "numbered":
            file = text.rstrip(".lh").rstrip("0123456789")
            hole, half = int(text.rstrip(".lh")[len(file) :]), text.partition(".")[2]
            return lambda numbers, _: _register(file, half, *[_number(numbers[hole], base=10)] * 2)
        case "ranged":
            half = node[-1][1:] if isinstance(node[-1], str) else ""
            return lambda *env: _register(text, half, inner[0](*env), inner[-1](*env))
        case "negated" | "prefix":
            return lambda *env: values.prefix(text or "-", inner[0](*env))
        case "absolute":
            return lambda *env: values.call("abs", (inner[0](*env),))
        case "binary":
            return lambda *env: values.binary(text, inner[0](*env), inner[1](*env))
        case "fields":
            return lambda *env: _hardware_register([build(*env) for build in inner])
        case "call" | "modifier":
            return lambda *env: values.call(name(env[0]), tuple(build(*env) for build in inner))
        case _:
            return lambda *env: _array(tuple(build(*env) for build in inner))


def _constant(value: Value) -> Builder:
    return lambda *_: value


@lru_cache(maxsize=4096)
def _number(text: str, base: int = 0) -> int | float:
    digits = text.lower().rstrip("ul")
    try:
        if "_" in digits:
            raise ValueError
        if "p" in digits:
            return float.fromhex(digits)
        if not digits.startswith("0x") and ("." in digits or "e" in digits):
            return float(digits)
        number = int(digits, base or (8 if digits[0] == "0" and digits.isdigit() else 0))
    except (ValueError, OverflowError):
        raise ParseError(f"`{text[:30]}` is not a valid number") from None
    if number >> 64:
        raise ParseError(f"{text[:30]} does not fit in 64 bits")
    return values.wrap(number)


def _register(prefix: str, half: str, first: Value, last: Value) -> Register:
    if not (isinstance(first, int) and isinstance(last, int)):
        names = (p.text for end in (first, last) for p in values.parts(end) if type(p) is Name)
        if name := next(names, None):
            raise values.UndefinedError(name)
        raise ParseError("a register index must be a whole number")
    file, base, size = registers.FILES[prefix]
    if first > last:
        raise ParseError(f"the range {prefix}[{first}:{last}] runs backwards")
    # A range that starts in one window of VGPRs may end in the next, if the target has one.
    if not 0 <= first < size or last >= size + 32 * (file == "v"):
        raise ParseError(f"there is no register {prefix}{first if first < 0 else last}")
    return Register(file, base + first, last - first + 1, half=half)


def _hardware_register(fields: list[Value]) -> Value:
    """Read `{id: 1, offset: 0, size: 4}` as the `hwreg(...)` that it means; others stay."""
    given = {field.name: field.arguments for field in fields if isinstance(field, values.Call)}
    if given.keys() - {"id", "offset", "size"}:
        return values.Call("fields", tuple(fields))
    defaults = {"id": 0, "offset": 0, "size": 32}
    return values.Call("hwreg", tuple(given.get(key, (n,))[0] for key, n in defaults.items()))


def _array(elements: tuple[Value, ...]) -> Value:
    """Join a list of consecutive registers, as in `[s2,s3]`, into one range."""
    listed = [element for element in elements if isinstance(element, Register)]
    if len(listed) == len(elements) and all(
        (register.file, register.first, register.count) == (listed[0].file, number, 1)
        for number, register in enumerate(listed, listed[0].first)
    ):
        pair = listed[0].name.removesuffix("_lo") if len(listed) == 2 else listed[0].name
        return Register(listed[0].file, listed[0].first, len(listed), pair)
    return elements
