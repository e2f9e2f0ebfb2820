"""What the reader needs from the world outside. Everything else in the core is pure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from asmlint.isa.subtargets import Subtarget


class ToolError(Exception):
    """An outside program is missing or has failed. The message says what to do.

    `code` is a `syntax/` rule if the program works and its input is at fault.
    """

    def __init__(self, message: str, line: int = 1, code: str = "coverage/missing-tool") -> None:
        super().__init__(message)
        self.line, self.code = line, code


class Decoded(NamedTuple):
    """One instruction of some machine code. It has no text if it could not be decoded."""

    offset: int
    size: int
    text: str


class SourceLine(NamedTuple):
    """A place in what a compiler was given. Line 0 stands for code of the compiler's own."""

    path: str
    line: int
    column: int


class Host(Protocol):
    """Files and programs."""

    def read(self, path: str) -> str:
        """Return the text of an included file, or raise OSError."""

    def preprocess(
        self, text: str, folders: Sequence[str], defines: Mapping[str, int | str]
    ) -> list[tuple[str | None, int, str]]:
        """Run the C preprocessor. Return each line with its file (None: `text`) and number."""

    def disassemble(self, subtarget: Subtarget, code: bytes) -> list[Decoded]:
        """Cover some machine code with instructions."""

    def demangle(self, symbols: Sequence[str]) -> dict[str, str]:
        """Return what each symbol is called in C++."""
