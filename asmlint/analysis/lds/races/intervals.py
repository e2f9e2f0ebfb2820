"""A *barrier interval*: all that the waves of a workgroup may do between two barriers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import NamedTuple

from asmlint.analysis.lds.races.visits import Visit
from asmlint.analysis.lds.touches import Touch
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.isa.lds import Use


class Overlap(NamedTuple):
    """A touch that may meet a DMA of its own wave."""

    touch: Touch
    dma: Touch
    condition: Condition


class Misstep(NamedTuple):
    """A barrier that waves may not pass together, or a half of one without the other."""

    at: int
    conditions: tuple[Condition, ...]  # for a wave that is there, and for one that ends instead


@dataclass(eq=False, slots=True)
class Batch:
    """Touches that count together, each under its own condition."""

    touches: tuple[tuple[Touch, Condition], ...]
    _footprints: tuple[Sequence[int], Sequence[int]] | None = None

    @property
    def footprints(self) -> tuple[Sequence[int], Sequence[int]]:
        """For each wave, the dwords that it may touch, and those that it may change."""
        if self._footprints is None:
            every = [touch for touch, _ in self.touches]
            changing = [one for one in every if one.site.shape.use is not Use.READ]
            self._footprints = (
                union_by_wave([one.dwords_by_wave for one in every]),
                union_by_wave([one.dwords_by_wave for one in changing]),
            )
        return self._footprints


def union_by_wave(each: Sequence[Sequence[int]]) -> Sequence[int]:
    """Join some sets of dwords, wave by wave. No sets give no waves."""
    each = [one for one in each if one]
    return (
        each[0] if len(each) == 1 else tuple([reduce(or_, own) for own in zip(*each, strict=True)])
    )


class Record(NamedTuple):
    """A batch of some waves. Symbols from `private` on mean something else on other trips."""

    batch: Batch
    guard: Condition
    private: int = 0


@dataclass(eq=False, slots=True)
class Interval:
    """Everything that can happen at once."""

    previous: list[Interval]
    barriers: tuple[int, ...]  # at which it starts
    trip: int = 0  # of the outermost loop around that
    visits: list[Visit] = field(default_factory=list)
    paths: dict[Visit, list[Condition]] = field(default_factory=dict)  # that need no guess
    carried: tuple[Touch, ...] = ()
    records: dict[Record, None] = field(default_factory=dict)  # all but the reads that are wasted
    overlaps: dict[Overlap, None] = field(default_factory=dict)
    divergences: tuple[Misstep, ...] = ()
    unpaired: tuple[Misstep, ...] = ()
    leftovers: tuple[Record, ...] = ()  # of waves that signalled and ended
    calls: tuple[int, ...] = ()  # of unknown code, which may do anything

    def touches(self) -> list[Touch]:
        """Return all that may be going on in it, wasted reads included."""
        left = (
            t for before in self.previous for one in before.leftovers for t, _ in one.batch.touches
        )
        own = (placed.touch for visit in self.visits for placed in visit.placed)
        return list(dict.fromkeys((*left, *self.carried, *own)))
