"""Put the accesses that different waves make in one epoch into program order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.races.epochs import Epoch, Route
from asmlint.program.graph import Block
from asmlint.program.liveness import Run
from asmlint.program.places import Place, Site, Step

# For each loop around an instruction its head and trip, then its block and its own place.
# Waves that run the same code get the same stamps, whatever each has skipped on the way. Waves
# that go from and to different barriers run different code, and there a stamp is just the
# number of instructions that the wave has run.
Stamp = tuple[int, ...]


class WaveAccess(NamedTuple):
    """One wave making one access. One left over from an earlier epoch has an empty stamp."""

    stamp: Stamp
    wave: int
    access: Access
    barriers: tuple[tuple[int, int], ...] = ()  # those it was unfinished at; see `Unfinished`
    segment: int = 0
    repeat: int = 0  # how often the wave has run this instruction in the epoch
    position: int = -1  # among the wave's accesses in the epoch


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
    """The accesses of an epoch that touch some dwords, in order."""

    def __init__(self, epoch: Epoch, dwords: int) -> None:
        routes = epoch.routes.values()
        barriers = {route.stop for route in routes if route.stop < route.blocks[-1].stop}
        same_code = len(barriers) <= 1 and len({route.start for route in routes}) == 1
        self.segments = {wave: _legs(route, same_code) for wave, route in epoch.routes.items()}
        self.epoch, self.precedence = epoch, epoch.precedence
        self.visits: list[WaveAccess] = []
        for wave, activity in epoch.activities.items():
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

    def passes(self, place: Place) -> list[Stamp]:
        """Return the times at which some wave passes a place."""
        return sorted({stamp for wave in self.segments for stamp in self._passes(wave, place)})

    def passed_by_all(self, place: Place) -> bool:
        """Say whether the waves pass a place equally often."""
        return len({len(list(self._passes(wave, place))) for wave in self.segments}) == 1

    def _passes(self, wave: int, place: Place) -> Iterator[Stamp]:
        segments = self.segments[wave]
        for number, segment in enumerate(segments):
            falls = (
                number + 1 < len(segments)
                and segments[number + 1].block is segment.block.fallthrough
            )
            if segment.start <= place.at < segment.stop and (falls or not place.below):
                yield segment.stamp(place.at, 2 if place.below else 0)

    def path_between(self, earlier: WaveAccess, later: WaveAccess) -> list[Step]:
        """Return the later wave's instructions from the time of one access to the other."""
        path: list[Step] = []
        for segment in reversed(self.segments[later.wave][: later.segment + 1]):
            last = segment.stop - 1 if path else later.access.index
            for index in range(last, segment.start - 1, -1):
                path.append((segment.block, index))
                if segment.stamp(index) <= earlier.stamp:
                    return path[::-1]
        if not earlier.stamp:  # it is left over from before the barrier that began the epoch
            first = self.segments[later.wave][0]
            path.append((first.block, first.start - 1))
        return path[::-1]

    def path_after(self, visit: WaveAccess) -> list[Run]:
        """Return a wave's instructions after an access, or if it is left over from the start."""
        segments = self.segments[visit.wave]
        first = segments[visit.segment]
        start = visit.access.index + 1 if visit.stamp else first.start
        later = [
            (segment.block, segment.start, segment.stop)
            for segment in segments[visit.segment + 1 :]
        ]
        return [(first.block, start, first.stop), *later]

    def site_of(self, visit: WaveAccess) -> Site:
        """Return the place just above an access."""
        block = self.segments[visit.wave][visit.segment].block
        return Site(Place(visit.access.index), block, len(block.loops))
