"""Find LDS accesses of different waves that nothing orders, and the fewest cures for them.

One access is ordered before another wave's only by a wait for it, then a barrier. Accesses are
judged in program order, each as if the earlier races had been cured.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import Counter as Tally
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from itertools import groupby

from asmlint.analysis.lds.barriers import Role, open_places, role_of
from asmlint.analysis.lds.races.activities import ReplayedInterval
from asmlint.analysis.lds.races.contests import CLASHES
from asmlint.analysis.lds.races.interleaving import Footprints, Interleaving, Stamp, WaveAccess
from asmlint.analysis.lds.races.timetables import used_before_barrier
from asmlint.analysis.uniformity import divergent_places
from asmlint.analysis.values.witness import Witness
from asmlint.isa.counters import Counter
from asmlint.isa.lds import Use
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.liveness import liveness_of
from asmlint.program.places import Place, Site, sites_on
from asmlint.syntax.cancellation import checkpoint

_REPEATS_COMPARED = 4  # of one access, in an interval that named barriers order


@dataclass
class Race:
    """Two accesses that share a byte."""

    earlier: WaveAccess
    later: WaveAccess
    byte: int
    loop_carried: bool
    interval: ReplayedInterval

    @property
    def witness(self) -> Witness:
        """How the later access's wave got to it."""
        return self.interval.witness(self.later.wave, self.later.segment)


class BarrierObstacle(Enum):
    """A reason why a workgroup barrier cannot be inserted."""

    OPEN_BARRIER = auto()
    OTHER_BARRIERS = auto()  # a wave may be waiting at one of them


@dataclass
class MissingBarrier:
    """A race with no barrier in it, and where one would settle it and its neighbours."""

    race: Race
    site: Site
    choices: list[Site]  # the best places that every wave was seen to pass, latest first
    proved: bool  # every wave is sure to pass the site
    between: set[Place]  # every place between the two accesses
    times: list[tuple[Interleaving, Stamp]] = field(default_factory=list)  # of the races it settles
    obstacle: BarrierObstacle | None = None  # why there are no choices, if waves do pass together

    def awaits(self, index: int) -> bool:
        """Say whether an access must end before the barrier."""
        return any(order.clashes_across(index, time) for order, time in self.times)


@dataclass
class MissingWait:
    """A race across a barrier that the earlier access may not have finished by."""

    race: Race
    barrier: int
    counts: dict[Counter, int]


def find_races(
    kernel: Kernel, intervals: list[ReplayedInterval]
) -> list[MissingBarrier | MissingWait]:
    """Return one finding for each barrier or wait that is missing."""
    suspects = [
        Interleaving(interval, dwords) for interval in intervals if (dwords := _contested(interval))
    ]
    for order in suspects:
        if order.precedence:
            order.visits = _without_repeats(order.visits)
    return _RaceSearch(kernel).run(suspects)


def _without_repeats(visits: list[WaveAccess]) -> list[WaveAccess]:
    """Keep the first few times that a wave makes an access, and the last."""
    total, seen = Tally((visit.wave, visit.access) for visit in visits), Tally[object]()
    kept = []
    for visit in visits:
        seen[key := (visit.wave, visit.access)] += 1
        if seen[key] <= _REPEATS_COMPARED or seen[key] == total[key]:
            kept.append(visit)
    return kept


def _contested(interval: ReplayedInterval) -> int:
    """Return the dwords that two waves touch in ways that clash."""
    activities = interval.activities.values()
    if len(activities) < 2 or not any(activity.changes_memory for activity in activities):
        return 0
    if any(len(activity.signals) > 1 for activity in activities):
        return 0  # the cause is a missing s_barrier_wait, which has a finding of its own
    contested, others = 0, dict.fromkeys(Use, 0)
    for activity in activities:
        for use, dwords in activity.footprints.items():
            for clash in CLASHES[use] if dwords else ():
                contested |= dwords & others[clash]
        for use, dwords in activity.footprints.items():
            others[use] |= dwords
    return contested


class _RaceSearch:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.ops = kernel, kernel.code.ops
        self.liveness = liveness_of(kernel)
        self._used_before_barrier = used_before_barrier(kernel)
        self.barriers: dict[Place, MissingBarrier] = {}
        self.waits: dict[int, MissingWait] = {}

    @cached_property
    def divergent(self) -> set[Place]:
        """The places that a wave may skip."""
        return divergent_places(self.kernel)

    def _rank(self, site: Site) -> tuple[bool, int]:
        return site.place in self.divergent, site.depth

    @cached_property
    def waves_in_step(self) -> bool:
        """Whether waves meet at the same barriers, so that one more shifts no pairing."""
        return not any(role_of(self.ops[at]) for at, below in self.divergent if not below)

    @cached_property
    def open_places(self) -> set[Place]:
        """Where a barrier would come between a signal and its wait."""
        return open_places(self.kernel)

    @cached_property
    def has_other_barriers(self) -> bool:
        """Whether waves also wait at named or cluster barriers."""
        return any(role_of(op) is Role.OTHER for op in self.kernel.distinct_ops)

    def run(self, suspects: list[Interleaving]) -> list[MissingBarrier | MissingWait]:
        for order in suspects:
            order.visits = [visit for visit in order.visits if self._is_used(visit, order)]
            for race in self._races(order):
                if race.earlier.barriers:
                    self._add_wait(race)
                else:
                    self._add_barrier(race, order)
        offers = defaultdict(set)  # for each place, the barriers that could go there
        for place, found in self.barriers.items():
            for site in found.choices:
                offers[site.place].add(place)
        for place in sorted(self.barriers, key=lambda place: self.barriers[place].site.depth):
            if place in self.barriers:
                self._share(place, offers, suspects)
        return [*self.barriers.values(), *self.waits.values()]

    def _share(
        self, place: Place, offers: dict[Place, set[Place]], suspects: list[Interleaving]
    ) -> None:
        """Drop a barrier if another, where it is or moved up, settles its races too."""
        found, before = self.barriers[place], self.barriers
        near = {other for between in found.between for other in offers.get(between, ())}
        for other_place in sorted(at for at in near if at != place and at in before):
            other = before[other_place]
            if not (sites := [site for site in other.choices if site.place in found.between]):
                continue
            kept = other if sites[0] == other.site else min(found, other, key=_later_access)
            merged = replace(other, race=kept.race, site=sites[0], choices=sites)
            merged.times, merged.between = found.times + other.times, found.between & other.between
            self.barriers = {at: before[at] for at in before if at not in (place, other_place)}
            self.barriers[merged.site.place] = merged
            if not any(any(self._races(order)) for order in suspects):
                for site in sites:
                    offers[site.place].add(merged.site.place)
                return
            self.barriers = before

    def _races(self, order: Interleaving) -> Iterator[Race]:
        """Yield the races that are left. The caller cures each before it asks for the next."""
        cuts = sorted(time for one in self.barriers.values() for _, time in order.passes(one.site))
        current: list[WaveAccess] = []  # those since the last cut
        touched, position = Footprints(), 0
        while position < len(order.visits):
            checkpoint()
            later = order.visits[position]
            passed = bisect_left(cuts, later.stamp)
            if passed and current and current[0].stamp < cuts[passed - 1]:
                current, touched = [v for v in current if v.stamp > cuts[passed - 1]], Footprints()
                for visit in current:
                    touched.add(visit)
            near = later.stamp and touched.clash(later)
            if near and (race := self._race_with(later, current, order)):
                known = len(self.barriers)
                yield race
                if is_new := len(self.barriers) > known:
                    for _, time in order.passes(next(reversed(self.barriers.values())).site):
                        insort(cuts, time)
                if is_new or race.earlier.barriers:
                    continue
            if not self._waited_for(later):
                current.append(later)
                touched.add(later)
            position += 1

    def _waited_for(self, visit: WaveAccess) -> bool:
        counter = visit.access.queue.counter
        return any(
            barrier in self.waits and self.waits[barrier].counts.get(counter, age + 1) <= age
            for barrier, age in visit.barriers
        )

    def _race_with(
        self, later: WaveAccess, current: list[WaveAccess], order: Interleaving
    ) -> Race | None:
        """Return the race with the latest access that clashes."""
        access, footprint = later.access, later.access.footprint
        for earlier in reversed(current):
            other = earlier.access
            if (
                earlier.wave == later.wave
                or not footprint >> other.low & other.dwords
                or other.shape.use not in CLASHES[access.shape.use]
                or self._waited_for(earlier)
            ):
                continue
            if not (pair := self._unordered(earlier, later, order)):
                continue
            shared = other.bytes & access.bytes
            if other.index == access.index and other in order.interval.agreed:
                for own in (later, *current):
                    twin = own.wave == later.wave and own.access.index == other.index
                    if twin and own.repeat == earlier.repeat:
                        shared &= ~own.access.bytes
            if shared:
                byte = (shared & -shared).bit_length() - 1
                carried = _loop_carried(earlier, later, order, self.kernel.blocks)
                return Race(*pair, byte, carried, order.interval)
        return None

    def _unordered(
        self, earlier: WaveAccess, later: WaveAccess, order: Interleaving
    ) -> tuple[WaveAccess, WaveAccess] | None:
        """Return two accesses, or None if a named barrier orders them.

        One that is still in flight at the signal comes first, with that barrier recorded.
        """
        for one, other in ((earlier, later), (later, earlier)) if order.precedence else ():
            assert order.precedence
            stop = order.precedence.signal_between(
                one.wave, one.position, other.wave, other.position
            )
            if stop and one.access not in stop.in_flight:
                return None
            if stop:
                one = one._replace(barriers=((stop.event.at, stop.in_flight[one.access]),))
                return None if self._waited_for(one) else (one, other)
        return earlier, later

    def _is_used(self, visit: WaveAccess, order: Interleaving) -> bool:
        """A read whose result is thrown away, such as a loop's last prefetch, cannot go wrong."""
        if visit.access.shape.use is not Use.READ or not self.ops[visit.access.index].writes:
            return True
        if not visit.stamp and visit.access.index in self._used_before_barrier:
            return True
        return not self.liveness.is_wasted(visit.access.index, order.path_after(visit))

    def _add_wait(self, race: Race) -> None:
        barrier, age = race.earlier.barriers[-1]
        found = self.waits.setdefault(barrier, MissingWait(race, barrier, {}))
        found.counts[race.earlier.access.queue.counter] = age

    def _add_barrier(self, race: Race, order: Interleaving) -> None:
        sites = [
            site
            for site in sites_on(order.path_between(race.earlier, race.later))
            if not (site.place.below and site.block.jumps and site.block in race.interval.shortcuts)
        ]
        choices: list[Site] = []
        free = [site for site in sites if site.place not in self.open_places]
        obstacle = BarrierObstacle.OPEN_BARRIER if sites and not free else None
        if self.has_other_barriers:
            free, obstacle = [], BarrierObstacle.OTHER_BARRIERS
        for _, equals in groupby(sorted(free, key=self._rank), self._rank):
            if choices := [site for site in equals if order.passed_by_all(site)]:
                break
        site = choices[0] if choices else order.site_of(race.later)
        proved = bool(choices) and not self._rank(site)[0] and self.waves_in_step
        found = MissingBarrier(race, site, choices, proved, {site.place for site in sites})
        found.obstacle, found.times = obstacle, [(order, race.later.stamp)]
        self.barriers.setdefault(site.place, found)


def _later_access(found: MissingBarrier) -> int:
    return found.race.later.access.index


def _loop_carried(
    earlier: WaveAccess, later: WaveAccess, order: Interleaving, blocks: list[Block]
) -> bool:
    if len(earlier.stamp) < 2:  # the stamps do not tell: see whether one loop holds both
        block, index = order.site_of(later).block, earlier.access.index
        others = (
            b for b in blocks if b.start <= index < b.stop and set(b.loops) & set(block.loops)
        )
        return any((block.order, later.access.index) <= (other.order, index) for other in others)
    # Heads and trips alternate in a stamp, so the first difference tells which it is.
    loops = zip(earlier.stamp[:-2], later.stamp[:-2], strict=False)
    return next((at % 2 == 1 for at, (one, other) in enumerate(loops) if one != other), False)
