"""A rule's documentation, and words that messages share."""

from dataclasses import dataclass
from textwrap import dedent


@dataclass(frozen=True)
class Rule:
    """What `asmlint rule` shows.

    In `example`, a line that starts with `-` is only in the faulty version, and one that starts
    with `+` is only in the repaired one. The tests run both.
    """

    code: str
    summary: str
    why: str
    example: str = ""
    settings: str = "target=gfx942"

    def _version(self, kept: str) -> str:
        lines = dedent(self.example).strip("\n").splitlines()
        chosen = (line[2:] for line in lines if line[0] in (" ", kept))
        header = [f"; asmlint: {self.settings}"] if self.settings else []
        return "\n".join((*header, *chosen)) + "\n" if lines else ""

    @property
    def faulty(self) -> str:
        """A snippet that breaks the rule."""
        return self._version("-")

    @property
    def repaired(self) -> str:
        """The same snippet, put right."""
        return self._version("+")


def lds_byte(byte: int, window: int) -> str:
    """Name a byte of LDS, which in a window of its own is counted from an unknown base."""
    return f"LDS byte {byte - window}" + " past an unknown base" * bool(window)


def counted(number: int, noun: str) -> str:
    """Write `1 wait state` or `2 wait states`."""
    return f"{number} {noun}{'es' * noun.endswith('s') or 's'}" if number != 1 else f"1 {noun}"
