"""The words of a line that name something, and the part that each plays."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import Literal, NamedTuple

from asmlint.ide.index import DirectiveBlock, Index
from asmlint.isa import instructions, registers
from asmlint.isa.spellings import BUFFER_PREFIXES, TAKE_OFF
from asmlint.syntax.lexer import NAME, WORD, LineParts, Token, split_line
from asmlint.syntax.operands import split_pieces

Role = Literal[
    "definition",  # of a label or a symbol
    "use",  # of one
    "macro",  # a macro's name, where it is defined
    "head",  # a macro's name where it is called, or a mnemonic or directive
    "argument",  # of a macro, which can make anything of it
    "keyword",  # the `name=` of an argument
    "declaration",  # of a parameter
    "parameter",  # after a backslash
    "function",  # before a parenthesis
]

READ_ONLY_REGISTERS = (
    "vccz",
    "execz",
    "lds_direct",
    "src_pops_exiting_wave_id",
    *(f"src_{space}_{end}" for space in ("shared", "private") for end in ("base", "limit")),
)
_NUMBERED = re.compile(r"(?:v|s|acc|a|ttmp)\d+(?:\.[lh])?")
_SPECIAL = frozenset(
    (
        *registers.NAMED,
        *(f"{name}{half}" for name in ("tba", "tma") for half in ("", "_lo", "_hi")),
        *(name.removeprefix("src_") for name in READ_ONLY_REGISTERS),
        *registers.PER_WAVE_SOURCES,
        "null",
        "pc",
    )
)
_TOKEN = re.compile(rf""""((?:\\.|[^\\"])*)"|'(?:\\.|[^\\'])'|@[\w@]*|({WORD})|[][()]""")
_PARAMETER = re.compile(r"\\([\w.$]+)")
_NEXT = re.compile(r"\s*(==|.?)")
_NUMERIC_USE = re.compile(r"\d+[bf]")
_PREPROCESSOR = re.compile(r"\s*#\s*(?:define|undef|if|ifdef|ifndef|elif)\b")
_ASSUME = re.compile(r"asmlint:.*?\bassume\b([^;]*?)(?:\*/|;|//|$)", re.IGNORECASE)
_METADATA = re.compile(
    rf"""(?<![\w.])(\.name|\.symbol|Name|SymbolName)\s*:\s*["']?({WORD})(?:@kd)?["']?\s*(?:[,}}]|$)"""
)
# Directives whose operands are text, or words of their own.
_TEXTUAL = re.compile(
    r"\.(?:ascii|asciz|string|base64|include|incbin|error|warning|print|abort|file|ident|loc"
    r"|(?:push)?section|amdgcn_target|amd_amdgpu_isa|if(?:eq|ne)s|irpc|version|cfi_sections)"
)
_JOINING = ",:+-*/%&^~!<>="


class Word(NamedTuple):
    """A name, or a word that is pasted together from parameters."""

    token: Token
    role: Role


def is_register(name: str) -> bool:
    """Say whether an operand with this text is a register."""
    return name.removeprefix("src_") in _SPECIAL or bool(_NUMBERED.fullmatch(name))


def is_flag(name: str, mnemonic: str, before: str) -> bool:
    """Say whether a word after some operands is a keyword, even if a symbol has that name."""
    last = before.rstrip()[-1:]
    if name != "off":
        return last not in _JOINING and name in instructions.modifiers_of(mnemonic)
    is_offset = mnemonic.startswith(BUFFER_PREFIXES) and len(split_pieces(before)) > 2
    return last in "," and mnemonic.startswith(TAKE_OFF) and not is_offset


def words_of(index: Index, line: int, macros: Container[str]) -> list[Word]:
    """Return a line's words. Those in comments and strings are none, apart from parameters."""
    parts = split_line(index.code[line - 1])
    found = [
        Word(Token(match[1], match.start(1)), "parameter")
        for match in _PARAMETER.finditer(parts.text)
    ]
    if metadata := index.innermost(line, "metadata"):
        return found + list(_kernel_names(index, metadata, line))
    if index.preprocessed and (directive := _PREPROCESSOR.match(index.code[line - 1])):
        found += _operands(index.code[line - 1].partition("//")[0], directive.end(), "use")
    elif index.innermost(line, "header") and parts.assigns:
        found += _operands(parts.text, parts.rest, "use")
    else:
        found += _statement(index, line, parts, macros)
    if assume := _ASSUME.search(index.lines[line - 1], len(parts.text.rstrip())):
        found += _operands(index.lines[line - 1][: assume.end(1)], assume.start(1), "use", "assume")
    return found


def _statement(index: Index, line: int, parts: LineParts, macros: Container[str]) -> Iterator[Word]:
    text, labels, _, head, assigns, rest = parts
    directive = head.text.lower()
    yield from (Word(label, "definition") for label in labels)
    if head.text:
        yield Word(head, "definition" if assigns else "head")
    if assigns:
        yield from _operands(text, rest, "use")
    elif head.text in macros or "\\" in head.text:
        yield from _operands(text, rest, "argument")
    elif directive in (".macro", ".irp", ".irpc"):
        yield from _opening(index, line, parts)
    elif directive == ".purgem":
        yield from (Word(word.token, "head") for word in _operands(text, rest, "use"))
    elif not directive.startswith("."):
        yield from _operands(text, rest, "use", directive)
    elif not _TEXTUAL.fullmatch(directive):
        yield from _operands(text, rest, "use")


def _opening(index: Index, line: int, parts: LineParts) -> Iterator[Word]:
    block = next((block for block in index.blocks if block.first == line), None)
    if block is None or not block.name:
        return
    name = Token(block.name, parts.text.index(block.name, parts.rest))
    yield from (Word(parameter.name, "declaration") for parameter in block.parameters)
    if block.kind == "macro":
        yield Word(name, "macro")
        for parameter in block.parameters:
            end = parameter.name.start + len(parameter.written)
            yield from _operands(parts.text[:end], end - len(parameter.default), "argument")
    elif parts.head.text.lower() == ".irp":
        yield from _operands(parts.text, name.end, "argument")


def _operands(text: str, start: int, usual: Role, mnemonic: str = "") -> Iterator[Word]:
    brackets: list[str] = []  # "v" for that of a register's index
    file_end = -1
    for found in _TOKEN.finditer(text, start):
        if found[0] in "[(":
            brackets.append("v" if found[0] == "[" and found.start() == file_end else found[0])
        elif found[0] in "])":
            del brackets[-1:]
        elif found[1] and usual == "use":  # a name may be quoted
            yield Word(Token(found[1], found.start(1)), usual)
        elif word := found[2]:
            after = _NEXT.match(text, found.end())
            assert after
            token = Token(word, found.start())
            if after[1] == "[" and word in registers.FILES:
                file_end = after.start(1)
            elif "\\" in word or _NUMERIC_USE.fullmatch(word):
                yield Word(token, usual)
            elif NAME.fullmatch(word):
                before = text[start : token.start]
                if role := _role(before, word, after[0], brackets, usual, mnemonic):
                    yield Word(token, role)


def _role(
    before: str, name: str, following: str, brackets: list[str], usual: Role, mnemonic: str
) -> Role | None:
    after = following.strip()
    if after == "(" and (usual == "use" or following == "("):
        return "function"
    if after == "=" and usual == "argument":
        return "keyword"
    if "v" in brackets or not (mnemonic or usual == "argument"):
        return usual
    if is_register(name) or (after == ":" and not brackets):
        return None
    return None if not brackets and is_flag(name, mnemonic, before) else usual


def _kernel_names(index: Index, metadata: DirectiveBlock, line: int) -> Iterator[Word]:
    """Arguments have a `.name` too. A kernel's stands level with its `.symbol`, or beside it."""
    for found in _METADATA.finditer(split_line(index.code[line - 1]).text):
        if found[1] in (".symbol", "SymbolName") or any(
            other[1] in (".symbol", "SymbolName")
            and other[2].removesuffix(".kd") == found[2]
            and (number == line or other.start() == found.start())
            for number in range(metadata.first + 1, metadata.last + 1)
            if found[2] in index.code[number - 1]
            for other in _METADATA.finditer(split_line(index.code[number - 1]).text)
        ):
            yield Word(Token(found[2], found.start(2)), "use")
