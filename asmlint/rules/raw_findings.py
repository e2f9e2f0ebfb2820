"""What a rule says of one instruction, before that is traced to a line that can be edited."""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from asmlint.isa.counters import Counter
from asmlint.program.ops import Op
from asmlint.program.places import Place
from asmlint.rules.findings import Finding
from asmlint.syntax.source import Origin


@dataclass(frozen=True)
class Need:
    """What must be inserted at a place: a hazard's remedy, or a wait, a barrier or both."""

    place: Place
    wait_states: int = 0
    counts: Mapping[Counter, int] = field(default_factory=dict)
    barrier: bool = False
    after: Sequence[int] = ()  # the instructions that it must stay below if it is moved up
    fields: frozenset[str] = frozenset()  # of an `s_waitcnt_depctr`, each to be 0
    instructions: tuple[str, ...] = ()

    @property
    def kind(self) -> tuple[bool, bool, bool]:
        """Needs of one kind at one line can be met together."""
        return (
            self.place.below,
            self.barrier,
            bool(self.wait_states or self.fields or self.instructions),
        )

    def moved_up(self, place: Place, passed: Sequence[Op]) -> Need | None:
        """Return this need as it is above some instructions, none of which is in `after`."""
        counts = dict(self.counts)
        for event in (event for op in passed for event in op.desc.expert_events if event.ordered):
            if counts.get(event.counter) == 0 and not self.after:
                return None
            if counts.get(event.counter):
                counts[event.counter] -= 1
        return replace(self, place=place, counts=counts)


def strongest(needs: Iterable[Need]) -> Need:
    """Return a need that meets all of these, which are of one kind."""
    result, *others = needs
    for need in others:
        counts = {c: min(count, result.counts.get(c, count)) for c, count in need.counts.items()}
        instructions = Tally(result.instructions) | Tally(need.instructions)
        result = replace(
            result,
            wait_states=max(result.wait_states, need.wait_states),
            counts={**result.counts, **counts},
            after=[*result.after, *need.after],
            fields=result.fields | need.fields,
            instructions=tuple(instructions.elements()),
        )
    return result


@dataclass(frozen=True, eq=False)
class RawFinding:
    """A finding that points at the instruction's own line. Its needs, if any, become its fix."""

    index: int
    finding: Finding
    needs: Sequence[Need] = ()
    safe: bool = True
    replacement: str | None = None  # what the fix makes of the instruction; empty to remove it
    elsewhere: Sequence[int] = ()  # instructions at which the same fault could have been reported
    origin: Origin | None = None  # of the directive that it is about, if it is about no instruction
