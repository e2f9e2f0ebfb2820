"""Reads of LDS bytes that no wave can have written, and writes that none can read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, NamedTuple

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.races.intervals import Interval
from asmlint.analysis.lds.races.visits import Visit
from asmlint.analysis.lds.touches import Touch
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.isa.lds import Use
from asmlint.program.dataflow import propagate

if TYPE_CHECKING:
    from asmlint.analysis.lds.behaviour import LdsBehaviour


class UnwrittenRead(NamedTuple):
    """An access that is not proved impossible."""

    access: Access
    wave: int
    bytes: int  # that no wave has written
    is_shown: bool  # there are inputs that lead to it


def _bytes(touch: Touch) -> int:
    return reduce(or_, (access.bytes for access in touch.reach if access), 0)


def unwritten_reads(
    lds: LdsBehaviour, waves: int, runs: Callable[[list[Condition], Condition], bool | None]
) -> list[UnwrittenRead]:
    """Return one such access for each instruction: the first that is shown, or else the first.

    Every write that may happen counts, in the read's own barrier interval or in any before it.
    `runs` is given the paths to a read and the condition on its lanes. Its None is for unknown.
    """
    changes: dict[Touch, int] = {
        touch: _bytes(touch)
        for touches in lds.touches.values()
        for touch in touches
        if touch.site.shape.use is not Use.READ
    }
    written = _written_by_end(lds.intervals, changes)
    covered: dict[Visit, int] = {}  # the bytes with which each was found to lack none
    found: dict[int, UnwrittenRead] = {}
    for interval in lds.intervals:
        there = written[interval]
        for visit, paths in interval.paths.items():
            if visit in covered and covered[visit] & there == covered[visit]:
                continue
            covered[visit] = there
            for _, touch, _, lanes in visit.placed:
                known = found.get(touch.site.at)
                if (
                    (known and known.is_shown)
                    or touch.site.shape.use is Use.WRITE
                    or not touch.is_exact
                ):
                    continue
                for wave, access in enumerate(touch.accesses[:waves]):
                    if access and access.certain and (unset := (access.bytes | there) ^ there):
                        covered.pop(visit, None)
                        if is_shown := runs(paths, lanes):
                            found[access.index] = UnwrittenRead(access, wave, unset, True)
                        elif is_shown is None:
                            found.setdefault(
                                access.index, UnwrittenRead(access, wave, unset, False)
                            )
                        break
    return list(found.values())


def unread_writes(lds: LdsBehaviour) -> Iterator[tuple[int, int, int]]:
    """Yield each write that leaves bytes which no read may touch: those, and all that it writes."""
    touches = [touch for own in lds.touches.values() for touch in own]
    read = reduce(or_, (_bytes(one) for one in touches if one.site.shape.use is not Use.WRITE), 0)
    for index, accesses in lds.accesses.items() if read else ():
        # A DMA brings a whole wave's worth, however little is wanted.
        if accesses and accesses[0].shape.use is Use.WRITE and not accesses[0].shape.dma:
            written = reduce(or_, (one.bytes for one in accesses if one.certain), 0)
            if written & ~read:
                yield index, written & ~read, written


def _written_by_end(intervals: list[Interval], changes: dict[Touch, int]) -> dict[Interval, int]:
    numbers = {interval: number for number, interval in enumerate(intervals)}
    later: dict[int, list[int]] = defaultdict(list)
    for interval, number in numbers.items():
        for before in interval.previous:
            later[numbers[before]].append(number)
    own = {
        number: reduce(
            or_, (changes.get(one.touch, 0) for v in set(interval.visits) for one in v.placed), 0
        )
        for interval, number in numbers.items()
    }
    found = propagate(own, lambda number, held: [(after, held) for after in later[number]], or_)
    return {interval: found[number] for interval, number in numbers.items()}
