"""Macro parameters, arguments and substitution, as llvm-mc 22 has them. Macros are text."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from asmlint.syntax.source import Line
from asmlint.syntax.values import ParseError

_TOKEN = re.compile(
    r"""(?P<blank>[ \t]+)|(?P<string>(?<!\\)"(?:\\.|[^\\"])*")|'(?:\\.|[^\\'])'"""
    r"|(?P<operator>==|!=|<=|>=|<>|<<|>>|&&|\|\||[-+~/*=|^&!<>]|\.(?![\w.$]))|[\w.$]+|."
)
_SIMPLE = re.compile(r"[\w.$\[\]:]+(?=,|$)")
_BLANKS = re.compile(r"[ \t]*")
_KEYWORD = re.compile(r"([A-Za-z_.$][\w.$]*)[ \t]*=(?!=)[ \t]*")
_PARAMETER = re.compile(r"([A-Za-z_.$][\w.$]*)[ \t]*(?::[ \t]*(\w+)[ \t]*)?(=[ \t]*)?")
_BRACKETED = re.compile(r"<((?:!.|[^>!])*)>")
_REFERENCE = re.compile(r"\\(@|\+|\(\)|[\w.$]*)")
# LLVM 22 would replace the `vmcnt` of `vmcnt(\vmcnt)` under `.altmacro`, and then refuse the
# line. Older assemblers replace no bare name, and MIOpen is written for them.
_COUNTER = re.compile(r"(?<![\w.$\\])((?:vm|lgkm|exp)cnt)\(")
_ALTERNATE_REFERENCE = re.compile(r"\\(@|\+|\(\))|(\\?)([\w.$]+)(&?)")


class Parameter(NamedTuple):
    """One parameter of a macro."""

    name: str
    default: str = ""
    qualifier: str = ""  # "req" or "vararg"


@dataclass(eq=False)
class Macro:
    """A macro, or the body of a repetition."""

    name: str
    parameters: Sequence[Parameter]
    body: list[Line]
    uses: int = 0  # what `\+` gives
    _templates: dict[bool, list[list[str]]] = field(default_factory=dict)

    def substitute(self, arguments: Mapping[str, str], alternate: bool) -> list[Line]:
        r"""Return the body with arguments filled in. That of `\@` goes by the name `@`."""
        if alternate not in self._templates:
            names = {"@", "+", *(parameter.name for parameter in self.parameters)}
            self._templates[alternate] = [_split(line.text, names, alternate) for line in self.body]
        values = {"@": "\\@", "+": str(self.uses), **arguments}
        self.uses += 1
        lines = []
        for line, template in zip(self.body, self._templates[alternate], strict=True):
            pieces = template.copy()
            pieces[1::2] = [values[name] for name in template[1::2]]
            lines.append(Line(line.source, line.number, "".join(pieces)))
        return lines

    @cached_property
    def needs_older_assembler(self) -> bool:
        """Whether replacing the bare names of its parameters would wreck a wait."""
        counters = {name for line in self.body for name in _COUNTER.findall(line.text)}
        return any(parameter.name in counters for parameter in self.parameters)

    def most_references(self) -> int:
        """Return a bound on how often one line can repeat an argument."""
        return max((len(line.text) for line in self.body), default=0) // 2 + 1


def _split(text: str, names: set[str], alternate: bool) -> list[str]:
    """Cut a line into literal text and the names of parameters, alternately."""
    pieces, done = [""], 0
    for found in (_ALTERNATE_REFERENCE if alternate else _REFERENCE).finditer(text):
        name = found[1] or (found[3] if alternate else "")
        if name in names or name == "()":
            pieces[-1] += text[done : found.start()]
            if name != "()":
                pieces += [name, ""]
            done = found.end()
        elif alternate and found[2] and found[4]:  # an `&` goes even after an unknown name
            pieces[-1] += text[done : found.start(4)]
            done = found.end()
    pieces[-1] += text[done:]
    return pieces


def _skip_blanks(text: str, at: int) -> int:
    found = _BLANKS.match(text, at)
    assert found
    return found.end()


def _argument(text: str, at: int) -> tuple[str | None, int]:
    """Read one argument. A blank ends it, unless it stands next to an operator."""
    if simple := _SIMPLE.match(text, at):
        return simple[0], simple.end()
    tokens: list[str] = []
    depth, after_blank, after_operator = 0, False, False
    while token := _TOKEN.match(text, at):
        kind = token.lastgroup
        if token[0] == "=" and not after_blank:
            raise ParseError("a macro argument cannot hold `=`")
        if depth == 0 and kind == "blank":
            at, after_blank = token.end(), not after_operator
            continue
        if depth == 0 and (token[0] == "," or (after_blank and kind != "operator")):
            break
        depth = max(depth + (token[0] == "(") - (token[0] == ")"), 0)
        tokens.append(token[0][1:-1] if kind == "string" else token[0])
        at, after_blank, after_operator = token.end(), False, kind == "operator"
    if depth:
        raise ParseError("a macro argument has an unclosed parenthesis")
    return "".join(tokens) if tokens else None, at


def parse_parameters(text: str) -> list[Parameter]:
    """Read what follows the name in a `.macro` line."""
    parameters: list[Parameter] = []
    at = 0
    while (at := _skip_blanks(text, at)) < len(text):
        found = _PARAMETER.match(text, at)
        if found is None or found[2] not in (None, "req", "vararg"):
            raise ParseError("expected a parameter: name, name=default, name:req or name:vararg")
        if parameters and parameters[-1].qualifier == "vararg":
            raise ParseError("a vararg parameter must be the last")
        if any(parameter.name == found[1] for parameter in parameters):
            raise ParseError(f"there are two parameters named `{found[1]}`")
        default, at = _argument(text, found.end()) if found[3] else (None, found.end())
        parameters.append(Parameter(found[1], default or "", found[2] or ""))
        at += text.startswith(",", at)
    return parameters


def split_arguments(
    text: str, parameters: Sequence[Parameter], evaluate: Callable[[str], int] | None
) -> list[tuple[str, str | None]]:
    """Return each argument with its keyword, if any. `evaluate` is given under `.altmacro`."""
    arguments: list[tuple[str, str | None]] = []
    at = 0
    while True:
        keyword = _KEYWORD.match(text, at := _skip_blanks(text, at))
        at = keyword.end() if keyword else at
        value: str | None
        if evaluate and text.startswith("%", at):
            expression, at = _argument(text, _skip_blanks(text, at + 1))
            while text.startswith("%", at):  # here it is an operator
                more, at = _argument(text, _skip_blanks(text, at + 1))
                expression = f"{expression}%{more}"
            value = str(evaluate(expression or ""))
        elif evaluate and (bracketed := _BRACKETED.match(text, at)):
            value, at = re.sub("!(.)", r"\1", bracketed[1]), _skip_blanks(text, bracketed.end())
        elif len(arguments) + 1 == len(parameters) and parameters[-1].qualifier == "vararg":
            value, at = text[at:] or None, len(text)
        else:
            value, at = _argument(text, at)
        arguments.append((keyword[1] if keyword else "", value))
        if at >= len(text):
            return arguments
        at += text[at] == ","


def bind(macro: Macro, text: str, evaluate: Callable[[str], int] | None) -> dict[str, str]:
    """Give each parameter of a macro its argument from a call."""
    arguments = split_arguments(text, macro.parameters, evaluate) if text else []
    names = [parameter.name for parameter in macro.parameters]
    if len(arguments) > len(names):
        raise ParseError(f"`{macro.name}` takes at most {len(names)} arguments")
    given: dict[str, str] = {}
    by_keyword = False
    for position, (keyword, value) in enumerate(arguments):
        if by_keyword and not keyword:
            raise ParseError("a positional argument cannot follow one by keyword")
        if keyword and keyword not in names:
            raise ParseError(f"`{macro.name}` has no parameter `{keyword}`")
        by_keyword = bool(keyword)
        if value is not None:
            given[keyword or names[position]] = value
    for name, default, qualifier in macro.parameters:
        if name not in given and qualifier == "req":
            raise ParseError(f"`{macro.name}` needs an argument for `{name}`")
        given.setdefault(name, default)
    return given
