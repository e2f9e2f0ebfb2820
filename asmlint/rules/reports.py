"""What a rule says of one instruction, before that is traced to a line that can be edited."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from asmlint.isa.counters import Counter
from asmlint.program.places import Place
from asmlint.rules.findings import Finding


@dataclass(frozen=True)
class Need:
    """What must be inserted at a place: wait states, or a wait, a barrier or both."""

    place: Place
    states: int = 0
    counts: Mapping[Counter, int] = field(default_factory=dict)
    barrier: bool = False
    after: Sequence[int] = ()  # the instructions that it must stay below if it is moved up

    @property
    def kind(self) -> tuple[bool, bool, bool]:
        """Needs of one kind at one line can be met together."""
        return self.place.below, self.barrier, bool(self.states)


def strongest(needs: Iterable[Need]) -> Need:
    """Return a need that meets all of these, which are of one kind."""
    result, *others = needs
    for need in others:
        counts = {c: min(count, result.counts.get(c, count)) for c, count in need.counts.items()}
        result = replace(
            result, states=max(result.states, need.states), counts={**result.counts, **counts}
        )
    return result


@dataclass(frozen=True, eq=False)
class Report:
    """A finding that points at the instruction's own line. Its needs, if any, become its fix."""

    index: int
    finding: Finding
    needs: Sequence[Need] = ()
    safe: bool = True
