"""Parse operands with the Lark grammar, once for each shape.

A *piece* is the text between two top-level commas. Its *shape* is that text with the numbers
taken out. Lark parses a shape once, and the tree becomes a function that fills the numbers in.
A large kernel has tens of thousands of pieces and about a hundred shapes.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib import resources
from typing import NamedTuple

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from asmlint.isa import registers
from asmlint.syntax import values
from asmlint.syntax.values import Lookup, Name, ParseError, Register, Value

MAX_NESTING = 200
MAX_LENGTH = 10_000


class Item(NamedTuple):
    """An operand, or a `key:value` modifier."""

    value: Value
    key: str = ""
    word: str = ""  # the text of a bare name, which may be a flag such as `glc`
    late: bool = False  # in `lit()`, or known only further down: it is encoded as a literal


Builder = Callable[[Sequence[str], Lookup], "Value"]


class _ItemShape(NamedTuple):
    build: Builder
    key: str
    word: str
    start: int
    end: int


_NUMBER = re.compile(
    r"""("(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])')"""
    r"|(?<![\w.$@?])(?:(v|s|acc|a|ttmp)(\d+)(?![\w$@?]|\.(?![lh]\b))"
    r"|(0[xX][0-9a-fA-F]*\.?[0-9a-fA-F]*[pP][-+]?\d+|(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?"
    r"|(?!\d+[bf](?!\w)|[123]D)\d[\w.$]*)(?![\w.$]))"
)
_NESTING = re.compile(r""""(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])'|[][(){},]""")
_ENCLOSED_COMMA = re.compile(r"""[("'{]|\[[^]]*,""")
_LIKE_REGISTER = re.compile(r"(v|s|acc|a|ttmp)(\d+)")  # inside an expression it is a symbol
SECOND_HALF = re.compile(r"::\s*(\w*)")  # of a dual instruction
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}


@cache
def _parser() -> Lark:
    grammar = resources.files("asmlint.grammar").joinpath("operands.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", propagate_positions=True, maybe_placeholders=False)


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


def _take_numbers(piece: str) -> tuple[str, list[str]]:
    numbers: list[str] = []

    def hole(found: re.Match[str]) -> str:
        if found[1]:
            return found[1]
        numbers.append(found[3] or found[4])
        return f"{found[2] or ''}{len(numbers) - 1}"

    return _NUMBER.sub(hole, piece), numbers


def parse_piece(piece: str, lookup: Lookup) -> list[Item]:
    """Parse the text between two commas. `lookup` gives the value of each symbol."""
    shapes, numbers = _prepare(piece)
    items = [Item(item.build(numbers, lookup), item.key, item.word) for item in shapes]
    return list(map(_without_lit, items)) if "lit" in piece else items


@lru_cache(maxsize=20_000)
def _prepare(piece: str) -> tuple[tuple[_ItemShape, ...], list[str]]:
    shape, numbers = _take_numbers(piece)
    return _compile(shape), numbers


def _without_lit(item: Item) -> Item:
    value = item.value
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
            shape, _ = _take_numbers(piece)
            # Numbers are the only text that changed length, so they give the shift.
            shifts = [
                (new.end(), old.end() - new.end())
                for old, new in zip(_NUMBER.finditer(piece), _NUMBER.finditer(shape), strict=True)
            ]
            for item in _compile(shape):
                start, end = (
                    offset + at + next((by for since, by in reversed(shifts) if since <= at), 0)
                    for at in (item.start, item.end)
                )
                spans.append((start, end))
        offset += len(piece) + 1
    return spans


@lru_cache(maxsize=20_000)
def _compile(shape: str) -> tuple[_ItemShape, ...]:
    if len(shape) > MAX_LENGTH:
        raise ParseError(f"the operand is longer than {MAX_LENGTH:,} characters")
    try:
        tree = _parser().parse(shape)
    except RecursionError:
        raise ParseError("the expression is nested too deep") from None
    except UnexpectedInput as error:
        raise ParseError(_explain(error)) from None
    items = []
    for node in _subtrees(tree):
        key = _token(node, 0) if node.data == "modifier" else ""
        key = "offset" if key == "inst_offset" else key
        word = _token(node, 0) if node.data == "name" else ""
        build = _builder(node.children[1] if key else node, 0)
        items.append(_ItemShape(build, key, word, node.meta.start_pos, node.meta.end_pos))
    return tuple(items)


def _explain(error: UnexpectedInput) -> str:
    if isinstance(error, UnexpectedCharacters):
        return f"unexpected {error.char!r}"
    if isinstance(error, UnexpectedToken) and error.token.type != "$END":
        kind = {"HOLE": "number", "REGISTER": "register"}.get(error.token.type)
        return f"unexpected {kind or repr(str(error.token))}"
    return "the operand is not finished"


def _subtrees(node: Tree[Token]) -> list[Tree[Token]]:
    return [child for child in node.children if isinstance(child, Tree)]


def _token(node: Tree[Token], index: int) -> str:
    return str(node.children[index])


def _builder(node: Tree[Token] | Token, depth: int) -> Builder:
    """Turn a parse tree into a function of the shape's numbers and the symbol table."""
    if isinstance(node, Token):
        return _constant(Name(str(node)))
    if depth > MAX_NESTING:
        raise ParseError(f"the expression is nested more than {MAX_NESTING} deep")
    inner = [_builder(child, depth + 1) for child in _subtrees(node)]
    text = next((str(child) for child in node.children if isinstance(child, Token)), "")
    match node.data:
        case "number":
            return lambda numbers, _: _number(numbers[int(text)])
        case "name" if like_register := _LIKE_REGISTER.fullmatch(text):
            file, hole = like_register[1], int(like_register[2])
            return lambda numbers, lookup: lookup(file + numbers[hole])
        case "name":
            return lambda _, lookup: lookup(text)
        case "character":
            return _constant(ord(_ESCAPES.get(text[2], text[2]) if len(text) > 3 else text[1]))
        case "string":
            return _constant(text[1:-1])
        case "special":
            name = text.removeprefix("src_")
            return _constant(Register("s", *registers.NAMED.get(name, (0, 0)), name))
        case "numbered":
            file = text.rstrip(".lh").rstrip("0123456789")
            hole, half = int(text.rstrip(".lh")[len(file) :]), text.partition(".")[2]
            return lambda numbers, _: _register(file, half, *[_number(numbers[hole], base=10)] * 2)
        case "ranged":
            half = _token(node, -1)[1:] if isinstance(node.children[-1], Token) else ""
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
            return lambda *env: values.call(text, tuple(build(*env) for build in inner))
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
    """Read `{id: 1, offset: 0, size: 4}` as the `hwreg(...)` that it means."""
    given = {field.name: field.arguments for field in fields if isinstance(field, values.Call)}
    if "id" not in given or given.keys() - {"id", "offset", "size"}:
        raise ParseError("expected the fields id, offset and size")
    return values.Call("hwreg", given["id"] + given.get("offset", (0,)) + given.get("size", (32,)))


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
