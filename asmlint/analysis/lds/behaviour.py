"""What a kernel may do to LDS, for any inputs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from asmlint.analysis.lds.accesses import Access

if TYPE_CHECKING:
    from asmlint.analysis.lds.races.intervals import Interval
    from asmlint.analysis.lds.unwritten import UnwrittenRead
from asmlint.analysis.lds.touches import PerWave, Touch


@dataclass
class LdsBehaviour:
    """A fixed point of the interpreter. Unless it was cut short, nothing else can happen."""

    instructions: list[int]  # all that access LDS
    writes: bool  # whether any of them does more than read
    flat: list[int]  # flat accesses, if the kernel makes flat addresses of LDS
    # By instruction. With no workgroup size, only those of the first wave that makes each.
    accesses: dict[int, list[Access]] = field(default_factory=dict)
    touches: dict[int, list[Touch]] = field(default_factory=dict)
    unresolved: set[int] = field(default_factory=set)  # on some path, nothing bounds their lanes
    from_data: set[int] = field(default_factory=set)  # those of them whose addresses data gives
    intervals: list[Interval] = field(default_factory=list)
    complete: bool = False  # so an instruction that has no touch never runs
    cut_short: bool = False
    unfollowed: set[int] = field(default_factory=set)  # they order waves in a way that is unknown
    unwritten: list[UnwrittenRead] = field(default_factory=list)
    waves: int = 1  # that the intervals are about

    @cached_property
    def placed(self) -> set[int]:
        """The instructions that have all their accesses in `accesses`."""
        return set(self.instructions if self.complete else ()) - self.unresolved

    @cached_property
    def crossings(self) -> dict[int, set[tuple[Interval, Interval]]]:
        """For each barrier, the intervals that can be on its two sides."""
        found: dict[int, set[tuple[Interval, Interval]]] = defaultdict(set)
        for interval in self.intervals:
            for barrier in interval.barriers:
                found[barrier].update((before, interval) for before in interval.previous)
        return dict(found)

    @cached_property
    def _has_one_base(self) -> bool:
        touches = [touch for found in self.touches.values() for touch in found]
        steady = all(touch.base == touch.shared_base and not touch.born for touch in touches)
        return steady and len({touch.base for touch in touches}) == 1

    def comparable(self, touch: Touch) -> PerWave:
        """Return accesses with all of a touch's bytes, that can be compared with any other's."""
        return touch.accesses if self._has_one_base else touch.reach

    def by_wave(self, touches: Iterable[Touch]) -> Iterator[tuple[int, Access]]:
        """Yield each wave with the comparable accesses that it has in some touches."""
        for touch in touches:
            yield from (
                (n, one) for n, one in enumerate(self.comparable(touch)[: self.waves]) if one
            )

    def sequences(self, interval: Interval) -> list[tuple[Access, ...]]:
        """Return for each wave, in order, those of `accesses` that it issues in an interval."""
        touches = [placed.touch for visit in interval.visits for placed in visit.placed]
        each = zip(*(touch.accesses for touch in touches), strict=True)
        return [tuple(one for one in own if one in self._listed) for own in each]

    @cached_property
    def _listed(self) -> set[Access]:
        return {access for found in self.accesses.values() for access in found}
