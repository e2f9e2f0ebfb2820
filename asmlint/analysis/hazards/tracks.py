"""Compile the rows of the hazard table into *tracks*, and say what each instruction does to them.

A track is what the recognizer follows: the instructions that are waiting for a gap to end.

Most rows are a producer and a consumer a few instructions apart. All of those whose gaps run alike
share one track, which lists the recent producers, and a row is looked at only when a consumer
shares a register with one of them. Every gfx9 row is on a single such track.

Any other gap can stay open for long, so it has a track of its own. That holds not the instructions
but the set of registers that they have put at risk.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from asmlint.analysis.hazards.matching import Demand, demand_of, touched
from asmlint.isa.hazards import rows_for
from asmlint.isa.hazards.rows import Gap, Grade, Hazard, Instr, Limit
from asmlint.isa.registers import SCALAR
from asmlint.isa.selectors import matches, tags_in
from asmlint.isa.subtargets import Subtarget
from asmlint.isa.tags import RARE_TAGS
from asmlint.program.decoding.rare_tags import all_tags
from asmlint.program.ops import Op
from asmlint.syntax.statements import MEMO_SIZE

_EVEN_SGPRS = SCALAR // 3
_STOPPED_CLOCK = 0  # for a gap with no limit


@dataclass(eq=False)
class Track:
    """One step of some rows: the instructions before `gap` have matched, and the next is awaited.

    Rows that have only a producer and a consumer share one track.
    """

    rows: list[Hazard]
    gap: Gap
    clock: int  # the number of the clock that counts for the gap's limit
    second_clock: int
    link: Instr | None = None  # that opens the gap; None if the track is shared
    previous: Track | None = None
    is_last: bool = True  # the consumer comes next

    def widened(self, registers: int) -> int:
        """Return the registers that a link leaves at risk."""
        if not self.gap.by_pairs:
            return registers
        evens = (registers | registers >> 1) & _EVEN_SGPRS
        return registers | evens | evens << 1


@dataclass(slots=True, eq=False, repr=False)
class Effect:
    """What one instruction does to the tracks. Each is given with a set of registers."""

    consumes: list[tuple[Track, int]]
    opens: list[tuple[Track, int, int]]  # and with the count at which the gap ends
    roles: _Roles


@dataclass(eq=False)
class _Roles:
    """What an instruction's tags make of it, whatever its registers."""

    consumes: dict[Track, list[Hazard]] = field(default_factory=dict)
    opens: dict[Track, list[Hazard]] = field(default_factory=dict)
    # For each track that it opens: the count at which the gap ends, and the operands to watch.
    reach: list[tuple[Track, int, set[str] | None]] = field(default_factory=list)
    ticks: list[int] = field(default_factory=list)  # the clocks that count it
    ends: list[Track] = field(default_factory=list)
    narrows: list[Track] = field(default_factory=list)  # by `forgotten_by` or `settled_by`


def _can_share(row: Hazard) -> bool:
    gap = row.gaps[0]
    is_brief = gap.limit is not None and gap.limit.selector in ("", "valu")
    is_plain = gap == Gap(gap.limit, gap.ended_by)
    return is_brief and is_plain and not (row.then or row.from_start or row.crosses_calls)


class HazardRules(dict[Op, Effect]):
    """The rows that are switched on for one subtarget. It maps instructions to their effects."""

    def __init__(self, subtarget: Subtarget, pedantic: bool, codes: frozenset[str] | None) -> None:
        self.subtarget, self.pedantic = subtarget, pedantic
        self.rows = [
            row
            for row in rows_for(subtarget)
            if (codes is None or row.code in codes) and (pedantic or row.grade > Grade.PEDANTIC)
        ]
        self.has_remedies = any(row.remedy for row in self.rows)
        self.has_padding = not all(row.remedy for row in self.rows)
        self.by_halves = subtarget.generation >= 11
        self.clocks: list[str | None] = [None]  # the selector of what each counts
        self.tracks = self._tracks()
        used = tags_in(link.selector for row in self.rows for link in row.links)
        self._needs_rare_tags = self.has_remedies or not used.isdisjoint(RARE_TAGS)
        self._roles: dict[object, _Roles] = {}
        self._pair_rows: dict[tuple[Track, _Roles, _Roles], list[Hazard]] = {}
        self._demands: dict[tuple[Track, Op, Op], list[Demand]] = {}

    def _tracks(self) -> list[Track]:
        shared: dict[tuple[int, str], Track] = {}
        own: list[Track] = []
        for row in self.rows:
            for number, (link, gap) in enumerate(zip(row.links, row.gaps, strict=False)):
                clocks = self._clock(gap.limit), self._clock(gap.second_limit)
                if _can_share(row):
                    track = shared.setdefault((clocks[0], gap.ended_by), Track([], gap, *clocks))
                    track.rows.append(row)
                else:
                    previous, is_last = own[-1] if number else None, number == len(row.then)
                    own.append(Track([row], gap, *clocks, link, previous, is_last))
        return [*shared.values(), *own]

    def _clock(self, limit: Limit | None) -> int:
        if limit is None:
            return _STOPPED_CLOCK
        if limit.selector not in self.clocks:
            self.clocks.append(limit.selector)
        return self.clocks.index(limit.selector)

    def __missing__(self, op: Op) -> Effect:
        if len(self) > MEMO_SIZE:
            self.clear()
            self._demands.clear()
        tags = all_tags(op) if op.form and self._needs_rare_tags else op.desc.tags
        key = (op.desc, tags) if op.form else None  # all that could not be decoded are alike
        roles = self._roles.get(key) or self._roles.setdefault(key, self._roles_of(op))
        consumes, opens = [], []
        for track, rows in roles.consumes.items():
            if track.link is None:
                # With no registers it gets bit 0, to match a producer that needs none in common.
                consumes.append((track, op.reads | op.writes or 1))
            elif registers := touched(op, rows[0].consumer, self.by_halves):
                consumes.append((track, registers))
        for track, reach, operands in roles.reach:
            if registers := (
                touched(op, track.link, self.by_halves) if track.link else _watched(op, operands)
            ):
                opens.append((track, registers, reach))
        effect = self[op] = Effect(consumes, opens, roles)
        return effect

    def _roles_of(self, op: Op) -> _Roles:
        if op.form is None:  # a bad line may be the remedy, so it causes no second finding
            return _Roles(ends=self.tracks)
        desc, roles = op.desc, _Roles()
        tags = all_tags(op) if self._needs_rare_tags else desc.tags
        roles.ticks = [n for n, one in enumerate(self.clocks) if n and matches(one, tags)]
        for track in self.tracks:
            gap = track.gap
            consumed = [row for row in track.rows if matches(row.consumer.selector, tags)]
            if consumed and track.is_last:
                roles.consumes[track] = consumed
            if track.link and matches(track.link.selector, tags):
                roles.reach.append((track, gap.limit.after(desc.passes) if gap.limit else 1, None))
            elif not track.link and (opened := self.produced_by(op, track.rows)):
                roles.opens[track] = opened
                reach = max(row.needs(desc.passes) for row in opened)
                is_by_register = all(r.producer.operands and r.consumer.operands for r in opened)
                operands = {row.producer.operands for row in opened} if is_by_register else None
                roles.reach.append((track, reach, operands))
            if gap.ended_by and matches(gap.ended_by, tags):
                roles.ends.append(track)
            narrowers = filter(None, (gap.forgotten_by, gap.settled_by and gap.settled_by.selector))
            if any(matches(selector, tags) for selector in narrowers):
                roles.narrows.append(track)
        return roles

    def produced_by(self, op: Op, rows: Iterable[Hazard]) -> list[Hazard]:
        """Return those of some rows in which an instruction like this one can be the producer."""
        tags = all_tags(op) if self._needs_rare_tags else op.desc.tags
        return [
            row
            for row in rows
            if matches(row.producer.selector, tags)
            and row.needs(op.desc.passes)
            and (row.producer.operands != "writes" or row.producer.among & op.desc.may_write)
        ]

    def demands(self, track: Track, producer: Op, consumer: Op) -> list[Demand]:
        """Return what the rows of a shared track ask of two instructions."""
        found = self._demands.get((track, producer, consumer))
        if found is None:
            first, second = self[producer].roles, self[consumer].roles
            if (rows := self._pair_rows.get((track, first, second))) is None:
                rows = [row for row in first.opens[track] if row in second.consumes[track]]
                self._pair_rows[track, first, second] = rows
            asked = [demand_of(row, producer, consumer, self.by_halves) for row in rows]
            found = self._demands[track, producer, consumer] = [one for one in asked if one]
        return found


def _watched(op: Op, operands: set[str] | None) -> int:
    """Return at least the registers through which a consumer can depend on a producer."""
    if operands is None:
        return -1
    registers = 0
    for names in operands:
        for half in op.pair or (op,):
            registers |= half.registers(names)
    return registers


@cache
def rules_for(
    subtarget: Subtarget, pedantic: bool, codes: frozenset[str] | None = None
) -> HazardRules:
    """Return the rules for these settings, shared by every file that has them."""
    return HazardRules(subtarget, pedantic, codes)
