"""What one instruction does to LDS in all the waves that run it together."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from math import gcd
from operator import and_, or_

from asmlint.analysis.lds.accesses import (
    EXACT,
    WINDOW,
    Access,
    Accesses,
    Site,
    Spread,
    share_a_byte,
)
from asmlint.analysis.lds.tiles import Tile
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.terms import (
    Origin,
    Parts,
    Plain,
    Sum,
    Term,
    TermKind,
    bounds_of,
    split,
)
from asmlint.analysis.values.domain.threads import BY_LANE, Known
from asmlint.analysis.values.domain.values import Values
from asmlint.isa.constants import signed

_WINDOWS = 3  # that reports keep apart; races are judged by the bases themselves
_WIDEST_SPREAD = 1 << 24  # an address with a wider range can be anything
PerWave = tuple[Access | None, ...]


@dataclass(eq=False, slots=True)
class Touch:
    """Each wave's access. An address is known numbers, plus a base, plus a strided interval."""

    site: Site
    accesses: PerWave  # from the base, if there is one
    reach: PerWave  # every byte that they may be at, whatever the base is
    dwords_by_wave: tuple[int, ...]  # one bit for each dword of those
    dwords: int  # the same for all the waves together
    base: Parts = ()  # the terms that all the lanes of a wave share
    bounded: bool = True  # something limits `reach`
    origins: int = 0  # of the address
    oversized: bool = False  # it is a tile whose size may be anything up to all of LDS
    # For a write: whether waves that write one address write the same there. None if not asked.
    agrees: bool | None = None
    # How it first came about. A search for a witness starts from these; a proof does not use them.
    address: Plain = 0
    lanes: Condition | None = None
    data: Sequence[Plain] = field(default=(), repr=False)

    @property
    def born(self) -> int:
        """The number of the newest symbol in the base."""
        return max((term.born for term, _ in self.base), default=0)

    @property
    def shared_base(self) -> Parts:
        """The base, if it is the same in all waves."""
        return () if any(term.varies for term, _ in self.base) else self.base

    @property
    def is_exact(self) -> bool:
        """Whether the text gives every address."""
        return not isinstance(self.address, Sum)

    @property
    def is_resolved(self) -> bool:
        """Whether its lanes' addresses are known relative to each other, or at least bounded."""
        varying = any(term.varies & BY_LANE for term, _ in split(self.address)[1])
        return self.bounded or not (varying or (self.site.shape.tile and not self.base))


def waves_that_meet_themselves(one: Touch, other: Touch) -> list[int]:
    """Return the waves whose own accesses in two touches may share a byte."""
    if not any(map(and_, one.dwords_by_wave, other.dwords_by_wave)):
        return []
    each = (touch.accesses if one.base == other.base else touch.reach for touch in (one, other))
    return [wave for wave, meets in enumerate(map(share_a_byte, *each)) if meets]


class Touches:
    """Makes the touches of one exploration. Equal ones are one object."""

    def __init__(self, values: Values, lds_bytes: int) -> None:
        self._values, self._threads, self._lds_bytes = values, values.threads, lds_bytes
        self.accesses = Accesses(values.threads.wave_size, lds_bytes)
        self._from_base = Accesses(values.threads.wave_size, lds_bytes, from_base=True)
        self._made: dict[Hashable, Touch] = {}
        self._windows: dict[Parts, int] = {}
        self._dwords: dict[Hashable, tuple[tuple[int, ...], int]] = {}

    def make(
        self,
        site: Site,
        address: Plain,
        lanes: Condition,
        context: Condition,
        extents: Sequence[int | Tile],
        data: Sequence[Plain] = (),
        window: int = 0,
    ) -> Touch:
        """Return a touch. Each wave's extent is its lanes or its tile, and `context` holds."""
        offset, parts = split(address)
        base = tuple(part for part in parts if not part[0].varies & BY_LANE) if parts else ()
        rest = self._spread([part for part in parts if part not in base], offset, context)
        whole = self._spread(parts, offset, context) if base else rest
        if base and self._strays(offset, rest, whole):
            base, rest = (), whole
        key = site.at, address, whole, tuple(extents), tuple(data), window
        found = self._made.get(key)
        if found is None:
            self._values.budget.spend(self._threads.waves)
            rows = self._threads.rows(offset)
            if base:
                window = self._windows.setdefault(
                    base, (len(self._windows) % _WINDOWS + 1) * WINDOW
                )
            maker = self._from_base if base else self.accesses
            reach = accesses = tuple(_each(maker, site, rows, extents, rest, window))
            if base:
                reach = tuple(_each(self.accesses, site, rows, extents, whole, 0))
            origins = address.origins if isinstance(address, Sum) else 0
            found = Touch(
                site, accesses, reach, *self._dwords_of(reach), base, not whole.wraps, origins
            )
            tiles = (one for one in extents if isinstance(one, Tile) and not one.exact)
            found.oversized = any(one.size > self._lds_bytes for one in tiles)
            found.address, found.lanes, found.data = address, lanes, data
            self._made[key] = found
        return found

    def _dwords_of(self, reach: PerWave) -> tuple[tuple[int, ...], int]:
        """These numbers are long, so touches with the same addresses share them."""
        key = tuple([(one.pattern, one.starts) if one else None for one in reach])
        if key not in self._dwords:
            each = tuple([one.footprint if one else 0 for one in reach])
            self._dwords[key] = each, reduce(or_, each)
        return self._dwords[key]

    def anywhere(self, site: Site, waves: Sequence[int], lanes: Condition) -> Touch:
        """Return an instruction's touch, if nothing is known but that some waves run it."""
        terms = self._values.terms
        address = terms.term(TermKind.COMPUTED, None, varies=BY_LANE, origins=Origin.UNFOLLOWED)
        extents = [int(wave in waves) for wave in range(self._threads.waves)]
        return self.make(site, address, lanes, lanes, extents)

    def without_base(self, touch: Touch) -> Touch:
        """Return a touch as it is seen from where its base and its data have no meaning."""
        key = touch.reach, touch.agrees
        if key not in self._made:
            self._made[key] = replace(touch, accesses=touch.reach, base=(), data=())
        return self._made[key]

    def _strays(self, offset: Known, rest: Spread, whole: Spread) -> bool:
        """Say whether a lane that may reach LDS is too far from its base to be counted from it."""
        if bounds_of(offset).high < self._lds_bytes and not rest.size:
            return False
        waves = range(self._threads.waves)
        numbers = {number for wave in waves for number in self._threads.lanes(offset, wave)}
        near, reaches = self._from_base.first, self.accesses.first
        return any(near(n, rest) is None and reaches(n, whole) is not None for n in numbers)

    def _spread(
        self, parts: Sequence[tuple[Term, int]], start: Known, context: Condition
    ) -> Spread:
        """Return the values that some terms can add up to.

        An address that a loop takes out of LDS is taken not to come back by wrapping round.
        """
        if not parts:
            return EXACT
        low = high = step = 0
        for term, coefficient in parts:
            factor, bounds = (
                signed(coefficient),
                self._values.comparisons.bounds_given(((term, 1),), context),
            )
            least, most = -(-bounds.low // bounds.step) * bounds.step, bounds.high
            if term.kind is TermKind.TRIPS:
                way = 4 * self._lds_bytes + _way_to_lds(start, parts, factor)
                most = min(most, least + way // abs(factor) + 1)
            ends = factor * least, factor * (most - most % bounds.step)
            low, high = low + min(ends), high + max(ends)
            step = gcd(step, abs(factor) * bounds.step)
        if high - low < _WIDEST_SPREAD:
            return Spread(low, high - low, step)
        return Spread(0, 1 << 31, min(step & -step, 1 << 16), wraps=True)


def _way_to_lds(start: Known, parts: Sequence[tuple[Term, int]], step: int) -> int:
    """Return how far a loop may have to move an address before that comes into LDS."""
    low, high, _ = bounds_of(start)
    others = sum(
        abs(signed(c)) * term.bounds.high for term, c in parts if term.kind != TermKind.TRIPS
    )
    if step < 0:
        return others + high
    below = max(-signed(low), -signed(high))
    return others + below * (0 < below < _WIDEST_SPREAD)


def _each(
    accesses: Accesses,
    site: Site,
    rows: Sequence[int | tuple[int, ...]],
    extents: Sequence[int | Tile],
    spread: Spread,
    window: int,
) -> Iterator[Access | None]:
    for row, extent in zip(rows, extents, strict=True):
        placed = accesses.place(row, extent, site.shape, spread) if extent else None
        yield accesses.make(site, *placed, window) if placed else None
