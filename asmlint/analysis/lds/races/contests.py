"""Compare the footprints of the waves in a barrier interval. What does not clash is proved safe.

Touches that happen under the same condition are compared all at once, so the work grows with their
number and not with the number of pairs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from operator import or_
from typing import NamedTuple

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.races.intervals import Interval, Record, union_by_wave
from asmlint.analysis.lds.touches import PerWave, Touch
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.terms import Parts, Sum
from asmlint.analysis.values.domain.values import Values
from asmlint.isa.lds import Use

_TOUCHES_REMEMBERED = 256
CLASHES = {
    Use.READ: (Use.WRITE, Use.ATOMIC),
    Use.WRITE: tuple(Use),
    Use.ATOMIC: (Use.READ, Use.WRITE),
}


class _Bytes:
    """The bytes that each wave touches in each way."""

    def __init__(self, touches: Iterable[tuple[Use, PerWave]], waves: int) -> None:
        self.own = {use: [0] * waves for use in Use}
        self.rewritten = 0  # by two different touches
        written = 0
        for use, accesses in touches:
            every, own = 0, self.own[use]
            for wave, access in enumerate(accesses[:waves]):
                if access:
                    own[wave] |= (touched := access.bytes)
                    every |= touched
            if use is Use.WRITE:
                self.rewritten |= written & every
                written |= every

    @cached_property
    def others(self) -> dict[Use, list[int]]:
        """For each wave, those of all the others."""
        return {use: _of_others(own) if any(own) else own for use, own in self.own.items()}


def _of_others(own: Sequence[int]) -> list[int]:
    """Return for each wave the bits that any other has."""
    once = twice = 0
    for bits in own:
        once, twice = once | bits, twice | once & bits
    return [twice | once ^ bits for bits in own]


@dataclass(eq=False)
class Party:
    """The touches of an interval that have one condition and one base."""

    condition: Condition
    private: int
    base: Parts
    waves: int
    touches: list[Touch] = field(default_factory=list)
    dwords: int = 0

    def accesses(self, touch: Touch, other: Party) -> PerWave:
        """Return a touch's accesses, as they can be compared with another party's."""
        return touch.accesses if self.base and self.base == other.base else touch.reach

    def bytes(self, other: Party) -> _Bytes:
        """Return its bytes, likewise."""
        return self._from_base if self.base and self.base == other.base else self._anywhere

    @cached_property
    def _from_base(self) -> _Bytes:
        return _Bytes(((one.site.shape.use, one.accesses) for one in self.touches), self.waves)

    @cached_property
    def _anywhere(self) -> _Bytes:
        return _Bytes(((one.site.shape.use, one.reach) for one in self.touches), self.waves)

    def agrees(self, touch: Touch) -> bool:
        """Say whether a write is proved to leave the same, whichever wave is last."""
        varying = (word for word in touch.data if isinstance(word, Sum))
        return bool(touch.agrees) and not any(0 < self.private <= word.born for word in varying)


class Clash(NamedTuple):
    """Two waves whose accesses share a byte."""

    byte: int
    waves: tuple[int, int]
    touches: tuple[Touch, Touch]
    accesses: tuple[Access, Access]


@dataclass(eq=False)
class Contest:
    """Some touches of one party that may meet those of another, or of the same."""

    party: Party
    other: Party
    touches: list[Touch]

    @property
    def private(self) -> int:
        """The first symbol that the two do not share, or 0."""
        return min(filter(None, (self.party.private, self.other.private)), default=0)

    @cached_property
    def wave_pairs(self) -> list[tuple[int, int]]:
        """The waves that may meet, those of the smallest workgroup first."""
        waves = range(self.party.waves)
        each = ((t.site.shape.use, self.party.accesses(t, self.other)) for t in self.touches)
        is_whole = len(self.touches) == len(self.party.touches)
        mine = (self.party.bytes(self.other) if is_whole else _Bytes(each, len(waves))).own
        theirs = self.other.bytes(self.party).own
        found: set[tuple[int, int]] = set()
        for use in (use for use in Use if any(mine[use])):
            own = mine[use]
            clashing = [reduce(or_, (theirs[c][b] for c in CLASHES[use])) for b in waves]
            found.update((a, b) for a in waves for b in waves if a != b and own[a] & clashing[b])
        return sorted(sorted(found), key=max)

    def clashes(self, touch: Touch) -> Iterator[Clash]:
        """Yield an example for each pair of waves in which one of its touches may meet another."""
        clashing = CLASHES[touch.site.shape.use]
        others = [one for one in self.other.touches if one.site.shape.use in clashing]
        others = [one for one in others if not (one is touch and self.party.agrees(touch))]
        for wave, other_wave in self.wave_pairs:
            if access := self.party.accesses(touch, self.other)[wave]:
                touched = access.bytes
                for other in sorted(others, key=lambda one: one is touch):
                    theirs = self.other.accesses(other, self.party)[other_wave]
                    if theirs and (shared := touched & theirs.bytes):
                        byte = (shared & -shared).bit_length() - 1
                        yield Clash(byte, (wave, other_wave), (touch, other), (access, theirs))
                        break


def records_of(interval: Interval) -> list[Record]:
    """Return all that counts in an interval."""
    return [*interval.records, *(one for before in interval.previous for one in before.leftovers)]


class Contests:
    """Finds the contests among the first waves of a workgroup."""

    def __init__(self, values: Values, waves: int) -> None:
        self._values, self._conditions, self._waves = values, values.conditions, waves
        self._contested: dict[frozenset[object], int] = {}
        self._shared_parts: dict[Party, Condition] = {}
        self._known_parties: dict[object, Party] = {}
        self._found: dict[frozenset[Record], list[Contest]] = {}
        # A party's touches are compared with each of the others in turn.
        self._bytes_of = lru_cache(_TOUCHES_REMEMBERED)(
            lambda accesses: [one.bytes if one else 0 for one in accesses[:waves]]
        )

    def of(self, interval: Interval) -> list[Contest]:
        """Return those of an interval. Equal intervals give the same list."""
        records = records_of(interval)
        if (batches := frozenset(one.batch for one in records)) not in self._contested:
            self._contested[batches] = self._shared_dwords(records)
        if not (dwords := self._contested[batches]):
            return []
        if (key := frozenset(records)) not in self._found:
            self._found[key] = list(self._contests(self._parties(records, dwords)))
        return self._found[key]

    def _shared_dwords(self, records: list[Record]) -> int:
        each = [batch.footprints for batch in {one.batch for one in records}]
        if not (changed := union_by_wave([own for _, own in each])[: self._waves]):
            return 0
        touched = union_by_wave([own for own, _ in each])[: self._waves]
        found = 0
        for mine, theirs in zip(changed, _of_others(touched), strict=True):
            found |= mine & theirs
        return found

    def _parties(self, records: list[Record], dwords: int) -> list[Party]:
        conditions = self._conditions
        whens: dict[tuple[Touch, int], Condition] = defaultdict(lambda: conditions.false)
        for batch, guard, private in records:
            for touch, own in batch.touches:
                if touch.dwords & dwords:
                    when = conditions.both(guard, own)
                    whens[touch, private] = conditions.either(whens[touch, private], when)
        parties: dict[object, Party] = {}
        for (touch, private), when in whens.items():
            if when is not conditions.false:
                base = () if 0 < private <= touch.born else touch.shared_base
                party = parties.setdefault(
                    (when, private, base), Party(when, private, base, self._waves)
                )
                party.touches.append(touch)
                party.dwords |= touch.dwords
        return [self._one_of(party) for party in parties.values()]

    def _one_of(self, party: Party) -> Party:
        """Return one object for equal parties, whose bytes are then worked out once."""
        key = party.condition, party.private, party.base, *party.touches
        if key not in self._known_parties:
            self._values.budget.spend(len(party.touches) * self._waves)
            self._known_parties[key] = party
        return self._known_parties[key]

    def _contests(self, parties: list[Party]) -> Iterator[Contest]:
        for party in parties:
            for other in parties:
                self._values.budget.spend()
                if not (party.dwords & other.dwords and self._can_be_together(party, other)):
                    continue
                if touches := [one for one in party.touches if self._meets(one, party, other)]:
                    yield Contest(party, other, touches)

    def _can_be_together(self, *parties: Party) -> bool:
        return self._conditions.meet(*map(self._shared, parties))

    def _shared(self, party: Party) -> Condition:
        """Return what a party's condition says of the things that all waves see alike."""
        if party not in self._shared_parts:
            where = self._conditions.for_some_thread(party.condition)
            if 0 < party.private <= where.born:
                where = self._conditions.forget(where, lambda atom: atom.born >= party.private)
            self._shared_parts[party] = where
        return self._shared_parts[party]

    def _meets(self, touch: Touch, party: Party, other: Party) -> bool:
        if not touch.dwords & other.dwords:
            return False
        self._values.budget.spend(self._waves)
        theirs = other.bytes(party)
        for wave, touched in enumerate(self._bytes_of(party.accesses(touch, other))):
            for use in CLASHES[touch.site.shape.use] if touched else ():
                shared = touched & theirs.others[use][wave]
                if use is Use.WRITE and party is other and party.agrees(touch):
                    shared &= theirs.rewritten
                if shared:
                    return True
        return False
