"""A rule's documentation, and the function that checks it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from textwrap import dedent
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from asmlint.program.kernels import Kernel
    from asmlint.rules.context import Context
    from asmlint.rules.raw_findings import RawFinding


@dataclass(frozen=True)
class Rule:
    """What `asmlint rule` shows.

    In `example`, a line that starts with `-` is only in the faulty version, and one that starts
    with `+` is only in the repaired one. The tests run both. `when_to_ignore` is a
    sentence or two, which every rule needs. `setups` has a few words for
    each version on what else it takes, such as a flag or a missing program.
    """

    code: str
    summary: str
    why: str
    example: str = ""
    settings: str = "target=gfx942"
    when_to_ignore: str = ""
    setups: tuple[str, str] = ("", "")
    stands_in_for: tuple[str, ...] = ()  # the rules whose unknown answers it reports

    def is_wanted_for(self, codes: Iterable[str], enabled: frozenset[str]) -> bool:
        """Say whether to report an unknown answer of some of those: not if only others are on."""
        return not enabled.isdisjoint(codes) or enabled.isdisjoint(self.stands_in_for)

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


class Stage(IntEnum):
    """When a check runs. An editor shows the findings of each stage as soon as it has them."""

    HAZARDS = 0
    WAITS = 1
    ADDRESSES = 2  # following LDS addresses takes longest


CheckFunction = Callable[["Context"], Iterator["RawFinding"]]


class Check(NamedTuple):
    """A function that finds some rules' faults. It runs if any of them is selected."""

    names: tuple[str, ...]  # codes, or a family
    stage: Stage
    function: CheckFunction


def checks(*rules: Rule | str, stage: Stage = Stage.ADDRESSES) -> Callable[[CheckFunction], Check]:
    """Mark a function in a rule's module as the check of some rules, or of a whole family."""
    names = tuple(rule.code if isinstance(rule, Rule) else rule for rule in rules)
    return lambda function: Check(names, stage, function)


def for_each_kernel(find: Callable[[Context, Kernel], Iterator[RawFinding]]) -> CheckFunction:
    """Make a check of a function that looks at one kernel."""
    return lambda context: (one for k in context.program.kernels for one in find(context, k))
