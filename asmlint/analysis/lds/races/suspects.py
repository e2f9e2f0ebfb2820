"""What a fixed point leaves open, and how each such *suspect* could be refuted or shown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.races.contests import Clash, Contest, Contests, records_of
from asmlint.analysis.lds.races.intervals import Interval, Misstep, Overlap
from asmlint.analysis.lds.touches import Touch
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.terms import Origin, Plain, Sum
from asmlint.analysis.values.domain.values import Values
from asmlint.analysis.values.exploration import Exploration
from asmlint.analysis.values.solver.searching import Goal
from asmlint.analysis.values.witness import Given
from asmlint.isa.constants import ONES

_PAIRS_REFUTED = 32  # of waves, one by one, if a proof for any two fails
_PAIRS_TRIED = 4  # in search of a witness


class Fault(Enum):
    """What is suspected."""

    RACE = auto()
    OWN_DMA = auto()
    DIVERGENCE = auto()
    UNPAIRED = auto()


class Doubt(NamedTuple):
    """A suspect that was neither refuted nor shown."""

    fault: Fault
    indices: list[int]  # the instructions that it leaves unchecked
    other: int | None  # what the first may meet
    waves: tuple[int, ...]
    safe_waves: int  # it cannot happen in a workgroup of so many
    inputs: list[Given]  # that it depends on


@dataclass(eq=False)
class Suspect:
    """Something that may happen if one thread meets a condition, or two threads one each."""

    fault: Fault
    indices: list[int]
    conditions: Sequence[Condition]
    source: Contest | Overlap | Misstep

    def is_plainly_possible(self, exploration: Exploration) -> bool:
        """Say whether its conditions hold in an ordinary launch, for some data."""
        values, each = exploration.values, self._for_some_data(exploration.values)
        if not isinstance(self.source, Contest):
            return exploration.plainly_hold(each)
        pairs = self.source.wave_pairs[:_PAIRS_TRIED]
        return any(exploration.plainly_hold(_among(values, each, [pair])) for pair in pairs)

    def _for_some_data(self, values: Values) -> list[Condition]:
        """Leave out the tests of a wave's own data, which say nothing of any other wave."""
        return [
            values.conditions.forget(one, lambda a: bool(a.varies and a.origins & Origin.DATA))
            for one in self.conditions
        ]

    def is_refuted(self, exploration: Exploration) -> bool:
        """Say whether it is proved not to happen."""
        if not any(one.atom for one in self.conditions) or self.is_plainly_possible(exploration):
            return False
        values, refutes, contest = exploration.values, exploration.refuter.refutes, self.source
        each = self._for_some_data(values)
        if not isinstance(contest, Contest):
            return refutes(*each)

        def among(pairs: Sequence[tuple[int, int]]) -> bool:
            return refutes(*_among(values, each, pairs), private=contest.private)

        pairs = contest.wave_pairs
        return among(pairs) or (
            1 < len(pairs) <= _PAIRS_REFUTED and all(among([one]) for one in pairs)
        )

    def goals(self, values: Values, index: int) -> Iterator[list[Goal]]:
        """Yield conditions on threads under which one of its instructions may show it."""
        if isinstance(contest := self.source, Contest):
            for clash in islice(contest.clashes(self._touch(contest, index)), _PAIRS_TRIED):
                yield from self._of_clash(values, clash)
        elif isinstance(overlap := self.source, Overlap):
            for wave in values.threads.waves_in(overlap.condition.may)[:2]:
                threads = _in_waves(values, overlap.condition, [wave]).may
                goal = Goal(overlap.condition, _first(threads))
                if overlap.touch.lanes and overlap.touch.lanes.atom:
                    yield [goal, Goal(overlap.touch.lanes, goal.thread)]
                yield [goal]
        else:
            each = [values.threads.waves_in(one.may) for one in self.conditions]
            for ends in dict.fromkeys(
                tuple(w[n] for w, n in zip(each, at, strict=False)) for at in ((0, -1), (-1, 0))
            ):
                if len(set(ends)) == len(ends):
                    yield [
                        Goal(c, w * values.threads.wave_size)
                        for c, w in zip(self.conditions, ends, strict=True)
                    ]

    def _touch(self, contest: Contest, index: int) -> Touch:
        return next(touch for touch in contest.touches if touch.site.at == index)

    def _of_clash(self, values: Values, clash: Clash) -> Iterator[list[Goal]]:
        plain, extra = [], []
        for side in (0, 1):
            touch, access, condition = (
                clash.touches[side],
                clash.accesses[side],
                self.conditions[side],
            )
            lanes = values.threads.by_wave(condition.may)[clash.waves[side]]
            thread = clash.waves[side] * values.threads.wave_size + _lane_at(
                access, clash.byte, lanes
            )
            plain.append(Goal(condition, thread))
            if touch.lanes and touch.lanes.atom and not touch.lanes.born:
                extra.append(Goal(touch.lanes, thread))
            if isinstance(touch.address, Sum) and not access.window:
                distance = values.terms.subtract(
                    clash.byte - touch.site.offsets[0] & ONES, touch.address
                )
                extra.append(
                    Goal(values.comparisons.below(distance, touch.site.shape.width), thread)
                )
            word = next((word for word in touch.data if isinstance(word, Sum)), None)
            if word and clash.touches[0] is clash.touches[1]:
                extra.append(Goal(values.comparisons.equal(word, side), thread))
        if extra:
            yield plain + extra
        yield plain

    def safe_waves(self, values: Values) -> int:
        """Return the size of the largest workgroup that lacks one of the waves which it takes."""
        if isinstance(self.source, Contest):
            return max(self.source.wave_pairs[0])
        firsts = (values.threads.waves_in(one.may)[0] for one in self.conditions)
        return max(len(self.conditions) - 1, *firsts)

    def doubt(self, exploration: Exploration, indices: list[int]) -> Doubt:
        """Describe it for the instructions that nothing has settled."""
        addresses: list[Plain] = []
        other, waves = None, tuple[int, ...]()
        if isinstance(contest := self.source, Contest):
            if clash := next(contest.clashes(self._touch(contest, indices[0])), None):
                addresses = [touch.address for touch in clash.touches]
                addresses += clash.touches[0].data if clash.touches[0] is clash.touches[1] else ()
                other, waves = clash.touches[1].site.at, clash.waves
        elif isinstance(overlap := self.source, Overlap):
            addresses, other = [overlap.touch.address, overlap.dma.address], overlap.dma.site.at
        inputs = exploration.unknowns(addresses, self.conditions)
        return Doubt(self.fault, indices, other, waves, self.safe_waves(exploration.values), inputs)


def _first(bits: int) -> int:
    return max((bits & -bits).bit_length() - 1, 0)


def _in_waves(values: Values, condition: Condition, waves: Iterable[int]) -> Condition:
    return values.conditions.both(
        condition, values.conditions.leaf(values.threads.of_waves(set(waves)))
    )


def _among(
    values: Values, conditions: Sequence[Condition], pairs: Sequence[tuple[int, int]]
) -> list[Condition]:
    sides = zip(conditions, zip(*pairs, strict=True), strict=True)
    return [_in_waves(values, condition, waves) for condition, waves in sides]


def _lane_at(access: Access, byte: int, lanes: int) -> int:
    """Return a lane that is on, and if addresses are known one that touches a byte."""
    for lane, address in enumerate(access.pattern.addresses):
        if address is None or not lanes >> lane & 1:
            continue
        if any(0 <= byte - start - address < access.shape.width for start in access.starts):
            return lane
    return _first(lanes)


def suspects_in(
    values: Values, interval: Interval, contests: Contests, waves: int
) -> Iterator[Suspect]:
    """Yield the suspects of one interval, among the first waves of a workgroup."""
    for contest in contests.of(interval):
        indices = sorted({touch.site.at for touch in contest.touches})
        yield Suspect(
            Fault.RACE, indices, (contest.party.condition, contest.other.condition), contest
        )
    yield from _overlaps_in(values, interval, waves)
    for fault, missteps in (
        (Fault.DIVERGENCE, interval.divergences),
        (Fault.UNPAIRED, interval.unpaired),
    ):
        for misstep in missteps if waves > 1 or fault is Fault.UNPAIRED else ():
            each = [_in_waves(values, one, range(waves)) for one in misstep.conditions]
            if values.conditions.false not in each:
                yield Suspect(fault, [misstep.at], each, misstep)


def _overlaps_in(values: Values, interval: Interval, waves: int) -> Iterable[Suspect]:
    """Return one suspect for all the accesses that may meet a DMA under the same condition."""
    conditions, used = values.conditions, dict[int, Condition]()
    wanted = {overlap.touch.site.at for overlap in interval.overlaps}
    for batch, guard, _ in records_of(interval) if wanted else ():
        for at in wanted.intersection(touch.site.at for touch, _ in batch.touches):
            used[at] = conditions.either(used.get(at, guard), guard)
    first_waves = conditions.leaf(values.threads.of_waves(range(waves)))
    found: dict[tuple[int, Condition], Suspect] = {}
    for touch, dma, when in interval.overlaps:
        # In a loop, the result may be used on another trip than the one that the symbols are of.
        use = used.get(touch.site.at, conditions.false)
        use = conditions.leaf(use.may) if use.born or when.born else use
        when = conditions.both(conditions.both(when, first_waves), use)
        if when is not conditions.false:
            if (key := (dma.site.at, when)) not in found:
                found[key] = Suspect(Fault.OWN_DMA, [], (when,), Overlap(touch, dma, when))
            found[key].indices.append(touch.site.at)
    return found.values()
