"""The output formats. Each is written file by file, so that no run is held in memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any, NamedTuple, TextIO

from asmlint.output import json_format, text
from asmlint.rules.findings import Finding


class Checked(NamedTuple):
    """One file's result."""

    text: str
    findings: Sequence[Finding]  # those to report
    known: Sequence[Finding] = ()  # those that a baseline hides
    colour: bool = False
    # Of a file that comes in several results: how often each finding has been fingerprinted.
    seen: Counter[object] | None = None


class Failure(NamedTuple):
    """Something that could not be done, such as reading a file."""

    message: str
    path: str = ""


class OutputFormat(NamedTuple):
    """The opening, each file's part that is not empty with separators between, and the closing."""

    part: Callable[[Checked], str]
    opening: Callable[[], str] = str
    separator: str = ""
    # Given the failures, and whether there was any part.
    closing: Callable[[Sequence[Failure], bool], str] = lambda failures, started: ""
    for_people: bool = False  # a summary goes to standard error
    # Wraps the stream that all of a run is written to, for what needs to see every file's part.
    outlet: Callable[[TextIO], AbstractContextManager[TextIO]] = nullcontext


def _late(module: str, function: str) -> Callable[..., Any]:
    """Stand for a function whose module is imported only if its format is used."""
    return lambda *given: getattr(import_module(f"{__package__}.{module}"), function)(*given)


FORMATS = {
    "full": OutputFormat(lambda one: text.full(one.findings, one.colour), for_people=True),
    "concise": OutputFormat(lambda one: text.concise(one.findings, one.colour), for_people=True),
    "json": OutputFormat(
        lambda one: ("\n" if one.findings else "") + json_format.render(one.findings),
        lambda: "[",
        ",",
        lambda failures, started: ("\n" if started else "") + "]\n",
    ),
    "sarif": OutputFormat(
        _late("sarif", "part"), _late("sarif", "opening"), ",", _late("sarif", "closing")
    ),
    "github": OutputFormat(
        _late("github", "part"),
        closing=_late("github", "closing"),
        for_people=True,
        outlet=_late("github_limit", "within_limit"),
    ),
    "gitlab": OutputFormat(_late("gitlab", "part"), lambda: "[", ",", _late("gitlab", "closing")),
}
