"""Parse an operand's *shape*, which is its text with the numbers and names taken out.

Loading Lark and building its tables takes longer than checking a typical kernel. So the trees
that the grammar gives for the commonest shapes are kept in `grammar/shapes.json`, and Lark is
loaded only for another.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from asmlint.syntax.values import ParseError

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

# A node is its rule's name and then its children, of which tokens are strings. An item is a
# node, and where it starts and ends.
Node = list[Any]
ShapeItem = tuple[Node, int, int]

MAX_NESTING = 200
# The grammar tells registers from names, so whatever could be one stays in the shape.
_LIKE_KEYWORD = (
    r"(?:v|s|acc|a|ttmp|m0|null|scc)(?![\w.$@?])"
    r"|vcc|exec|flat_scratch|xnack_mask|t[bm]a|src_|lds_direct|pops_|shared_|private_"
)
HOLE = re.compile(
    r"""("(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])')"""
    r"|(?<![\w.$@?])(?:(v|s|acc|a|ttmp)(\d+)(?![\w$@?]|\.(?![lh]\b))"
    r"|(0[xX][0-9a-fA-F]*\.?[0-9a-fA-F]*[pP][-+]?\d+|(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?"
    r"|(?!\d+[bf](?!\w)|[123]D)\d[\w.$]*)(?![\w.$])"
    rf"|(?<!\])(?!{_LIKE_KEYWORD})([A-Za-z_.$][\w.$@?]*))"
)
_NAME_HOLE = re.compile(r"n(\d+)")


class ShapeError(ParseError):
    """A shape that the grammar refuses. `hole` is where, if that is a name's hole."""

    def __init__(self, message: str, hole: int | None = None) -> None:
        super().__init__(message)
        self.hole = hole


def take_holes(piece: str) -> tuple[str, list[str]]:
    """Return a piece's shape, in which each hole is numbered, and the text of each hole."""
    taken: list[str] = []

    def hole(found: re.Match[str]) -> str:
        if found[1]:
            return found[1]
        taken.append(found[3] or found[4] or found[5])
        return f"{found[2] or 'n' * bool(found[5])}{len(taken) - 1}"

    return HOLE.sub(hole, piece), taken


def name_hole(token: str) -> int | None:
    """Return the hole that a token stands for, if it is a name's."""
    found = _NAME_HOLE.fullmatch(token)
    return int(found[1]) if found else None


def _read(name: str) -> str:
    (folder,) = import_module("asmlint.grammar").__path__
    with open(os.path.join(folder, name), encoding="utf-8") as stream:
        return stream.read()


@cache
def common_shapes() -> dict[str, Sequence[ShapeItem]]:
    """Return the shapes whose trees are kept."""
    kept: dict[str, Sequence[ShapeItem]] = json.loads(_read("shapes.json"))
    return kept


@cache
def _parser() -> Lark:
    from lark import Lark

    text = _read("operands.lark")
    return Lark(text, parser="lalr", propagate_positions=True, maybe_placeholders=False)


def parse_shape(shape: str) -> Sequence[ShapeItem]:
    """Return a shape's items as the grammar gives them, or raise ParseError."""
    from lark import Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

    try:
        nodes = (node for node in _parser().parse(shape).children if isinstance(node, Tree))
        return [(_plain(node, 0), node.meta.start_pos, node.meta.end_pos) for node in nodes]
    except RecursionError:
        raise ParseError("the expression is nested too deep") from None
    except UnexpectedCharacters as error:
        raise ParseError(f"unexpected {error.char!r}") from None
    except UnexpectedInput as error:
        if not isinstance(error, UnexpectedToken) or error.token.type == "$END":
            raise ParseError("the operand is not finished") from None
        kind = {"HOLE": "number", "REGISTER": "register"}.get(error.token.type)
        message = f"unexpected {kind or repr(str(error.token))}"
        raise ShapeError(message, name_hole(str(error.token))) from None


def _plain(node: Tree[Token], depth: int) -> Node:
    if depth > MAX_NESTING:
        raise ParseError(f"the expression is nested more than {MAX_NESTING} deep")
    children = (str(c) if isinstance(c, str) else _plain(c, depth + 1) for c in node.children)
    return [str(node.data), *children]
