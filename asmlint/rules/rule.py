"""A rule's documentation."""

from dataclasses import dataclass
from textwrap import dedent


@dataclass(frozen=True)
class Rule:
    """What `asmlint rule` shows.

    In `example`, a line that starts with `-` is only in the faulty version, and one that starts
    with `+` is only in the repaired one. The tests run both. `setups` has a few words for
    each version on what else it takes, such as a flag or a missing program.
    """

    code: str
    summary: str
    why: str
    example: str = ""
    settings: str = "target=gfx942"
    when_to_ignore: str = ""
    setups: tuple[str, str] = ("", "")

    def _version(self, kept: str) -> str:
        lines = dedent(self.example).strip("\n").splitlines()
        marked = any(line.startswith(("-", "+")) for line in lines)
        chosen = [line[2:] for line in lines if line[0] in (" ", kept)] if marked else lines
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

    @property
    def captioned(self) -> list[tuple[str, str]]:
        """The faulty and the repaired snippet, each after its caption."""
        versions = zip(
            ("Faulty", "Repaired"), self.setups, (self.faulty, self.repaired), strict=True
        )
        return [
            (f"{name}, {how}:" if how else f"{name}:", text) for name, how, text in versions if text
        ]
