"""Put the accesses that different waves make in one interval into program order."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.races.activities import ReplayedInterval, Route
from asmlint.analysis.lds.races.contests import CLASHES
from asmlint.isa.lds import Use
from asmlint.program.graph import Block
from asmlint.program.liveness import Run
from asmlint.program.places import Place, Site, Step

# For each loop around an instruction its head and trip, then its block and its own place.
# Waves that run the same code get the same stamps, whatever each has skipped on the way. Waves
# that go from and to different barriers run different code, and there a stamp is just the
# number of instructions that the wave has run.
Stamp = tuple[int, ...]


class WaveAccess(NamedTuple):
    """One wave making one access. One left over from an earlier interval has an empty stamp."""

    stamp: Stamp
    wave: int
    access: Access
    barriers: tuple[tuple[int, int], ...] = ()  # those it was unfinished at; see `Unfinished`
    segment: int = 0
    repeat: int = 0  # how often the wave has run this instruction in the interval
    position: int = -1  # among the wave's accesses in the interval


class Footprints(dict[tuple[int, Use], int]):
    """The bytes that each wave touches in each way."""

    def add(self, visit: WaveAccess) -> None:
        """Include an access."""
        key = visit.wave, visit.access.shape.use
        self[key] = self.get(key, 0) | visit.access.bytes

    def clash(self, visit: WaveAccess) -> bool:
        """Say whether an access meets one of another wave."""
        touched, clashing = visit.access.bytes, CLASHES[visit.access.shape.use]
        others = (bits for (n, use), bits in self.items() if n != visit.wave and use in clashing)
        return any(bits & touched for bits in others)


class PathSegment(NamedTuple):
    """A wave's run through part of a block."""

    block: Block
    start: int
    stop: int
    prefix: Stamp
    origin: int

    def stamp(self, index: int, slot: int = 1) -> Stamp:
        """Return a time. Each instruction has three slots: 0 above it, 1 itself, and 2 below."""
        return (*self.prefix, 3 * (index - self.origin) + slot)


def _legs(route: Route, same_code: bool) -> list[PathSegment]:
    segments: list[PathSegment] = []
    trips: dict[Block, int] = {}
    elapsed = 0
    for number, block in enumerate(route.blocks):
        if number and block.loops and block.loops[-1] is block:
            again = block in route.blocks[number - 1].loops
            trips[block] = trips.get(block, 0) + 1 if again else 0
        loops = [part for head in block.loops for part in (head.order, trips.get(head, 0))]
        start = block.start if number else route.start
        stop = route.stop if number == len(route.blocks) - 1 else block.stop
        clock = ((*loops, block.order), 0) if same_code else ((), start - elapsed)
        segments.append(PathSegment(block, start, stop, *clock))
        elapsed += stop - start
    return segments


class Interleaving:
    """The accesses of an interval that touch some dwords, in order."""

    def __init__(self, interval: ReplayedInterval, dwords: int) -> None:
        routes = interval.routes.values()
        barriers = {route.stop for route in routes if route.stop < route.blocks[-1].stop}
        same_code = len(barriers) <= 1 and len({route.start for route in routes}) == 1
        self.segments = {wave: _legs(route, same_code) for wave, route in interval.routes.items()}
        self.interval, self.precedence = interval, interval.precedence
        self.visits: list[WaveAccess] = []
        for wave, activity in interval.activities.items():
            visits = [
                WaveAccess((), wave, entry.access, entry.barriers) for entry in activity.carried
            ]
            segments, number, last = self.segments[wave], 0, -1
            repeats: Counter[int] = Counter()
            for position, access in enumerate(activity.accesses):
                while (
                    not max(segments[number].start, last + 1)
                    <= access.index
                    < segments[number].stop
                ):
                    number, last = number + 1, -1
                last = access.index
                repeats[last] += 1
                stamp = segments[number].stamp(last)
                visits.append(WaveAccess(stamp, wave, access, (), number, repeats[last], position))
            self.visits += (m for m in visits if dwords >> m.access.low & m.access.dwords)
        self.visits.sort(key=lambda visit: (visit.stamp, visit.wave))

    @cached_property
    def _by_start(self) -> dict[int, list[tuple[int, int]]]:
        """For each block's first instruction, the waves and segments that go through it."""
        found = defaultdict(list)
        for wave, segments in self.segments.items():
            for number, segment in enumerate(segments):
                found[segment.block.start].append((wave, number))
        return found

    def passes(self, site: Site) -> Iterator[tuple[int, Stamp]]:
        """Yield each time that a wave passes a site, with the wave."""
        at, below = site.place
        for wave, number in self._by_start.get(site.block.start, ()):
            segment, *after = self.segments[wave][number : number + 2]
            falls = bool(after) and after[0].block is segment.block.fallthrough
            if segment.start <= at < segment.stop and (falls or not below):
                yield wave, segment.stamp(at, 2 if below else 0)

    def passed_by_all(self, site: Site) -> bool:
        """Say whether the waves pass a site equally often."""
        times = Counter(wave for wave, _ in self.passes(site))
        return len({times[wave] for wave in self.segments}) == 1

    @cached_property
    def _to_come(self) -> list[Footprints]:
        """For each visit, what it and all the later ones touch."""
        found = [Footprints()]
        for visit in reversed(self.visits):
            found.append(Footprints(found[-1]))
            found[-1].add(visit)
        return found[:0:-1]

    @cached_property
    def _by_index(self) -> dict[int, list[WaveAccess]]:
        found = defaultdict(list)
        for visit in self.visits:
            found[visit.access.index].append(visit)
        return found

    def clashes_across(self, index: int, time: Stamp) -> bool:
        """Say whether an instruction runs before some time, and meets an access from then on."""
        rest = self._to_come[bisect_left(self.visits, time, key=lambda visit: visit.stamp)]
        return any(one.stamp < time and rest.clash(one) for one in self._by_index.get(index, ()))

    def path_between(self, earlier: WaveAccess, later: WaveAccess) -> list[Step]:
        """Return the later wave's instructions from the time of one access to the other."""
        path: list[Step] = []
        for number in range(later.segment, -1, -1):
            segment = self.segments[later.wave][number]
            last = segment.stop - 1 if path else later.access.index
            for index in range(last, segment.start - 1, -1):
                path.append((segment.block, index))
                if segment.stamp(index) <= earlier.stamp:
                    return path[::-1]
        if not earlier.stamp:  # it is left over from before the barrier that began the interval
            first = self.segments[later.wave][0]
            path.append((first.block, first.start - 1))
        return path[::-1]

    def path_after(self, visit: WaveAccess) -> Iterator[Run]:
        """Yield a wave's instructions after an access, or if it is left over from the start."""
        segments = self.segments[visit.wave]
        first = segments[visit.segment]
        start = visit.access.index + 1 if visit.stamp else first.start
        yield first.block, start, first.stop
        for number in range(visit.segment + 1, len(segments)):
            yield segments[number][:3]

    def site_of(self, visit: WaveAccess) -> Site:
        """Return the place just above an access."""
        block = self.segments[visit.wave][visit.segment].block
        return Site(Place(visit.access.index), block, len(block.loops))
