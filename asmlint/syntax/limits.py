"""Bounds on what a file can make the reader do. docs/reference/source-language.md explains them."""

from asmlint.syntax.source import Origin

MACRO_DEPTH = 20  # llvm-mc's own
INCLUDE_DEPTH = 40
NESTING = 80  # macros, repetitions and includes together
LINE_LENGTH = 100_000  # after substitution
INCLUDE_BYTES = 64 << 20
STATEMENTS = 500_000  # that expansion produces
MANY_PASSES = 10_000
STATEMENTS_OF_MANY_PASSES = 50_000  # each may bring a finding, which costs more than reading it
FILL_BYTES = 4096  # of one `.fill` that is decoded
# An expanded line costs 1 if it has been seen before, and more if it has to be parsed.
WORK = 2_000_000
WORK_PER_SOURCE_LINE = 100  # added for each line of each file
WORK_TO_PARSE = 8
WORK_TO_EXPAND = 20
CHARACTERS_PER_WORK = 8
SIZES_PER_WORK = 4  # of the instructions between two labels whose distance is needed


class HaltError(Exception):
    """Reading cannot go on, and the file stays unchecked."""

    def __init__(self, code: str, message: str, origin: Origin) -> None:
        super().__init__(f"{message}; nothing in this file was checked")
        self.code, self.origin = code, origin


def too_much(what: str, origin: Origin) -> HaltError:
    """Return the error for a limit that is ours and not the assembler's."""
    return HaltError("coverage/limit", what, origin)
