"""The hazard recognizer: given instructions in the order they run, it says which come too soon.

This is the one place that decides it, for every generation. `search.py` runs it over a kernel's
control-flow graph, and the scheduler runs it over the order that it is trying.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from asmlint.analysis.hazards.matching import EVERYTHING, touched, whole
from asmlint.analysis.hazards.tracks import HazardRules, Track
from asmlint.isa.hazards.rows import Grade, Hazard, Instr
from asmlint.isa.selectors import matches
from asmlint.program.decoding.rare_tags import all_tags
from asmlint.program.ops import Op

UNSEEN = -1  # the index of a link in code that cannot be seen, or of the kernel's start


class Violation(NamedTuple):
    """A row that an instruction breaks, on one path."""

    row: Hazard
    trail: tuple[int, ...]  # the indices of the producer and of any links after it
    registers: int  # that they share
    passed: int  # the wait states, or counted instructions, that have elapsed
    needed: int
    added: int = 0  # the second register, if the row has one
    leaves: bool = False  # the consumer is in code that cannot be seen

    @property
    def missing(self) -> int:
        """What the last gap lacks."""
        return self.needed - self.passed

    @property
    def grade(self) -> Grade:
        """The row's grade. What rests on unseen code is at most a warning."""
        is_assumed = self.leaves or UNSEEN in self.trail
        return min(self.row.grade, Grade.WARNING) if is_assumed else self.row.grade


@dataclass(slots=True)
class OpenWindow:
    """A hazard window that is still open.

    On a shared track it is one recent producer. On any other it is a set of registers at risk.
    """

    registers: int
    since: int  # what the track's clock read when it opened
    reach: int  # the count at which it ends
    at: int = field(compare=False)  # the latest instruction that added to it
    producer: Op | None = None  # on a shared track
    second_since: int = 0
    added: int = 0
    # How its registers came to be at risk. This is read only for a finding.
    own: int = field(default=-1, compare=False)  # those that `at` put at risk
    cause: OpenWindow | None = field(default=None, compare=False)  # on the previous track
    older: tuple[OpenWindow, ...] = field(default=(), compare=False)

    @property
    def key(self) -> tuple[int, ...]:
        """Gaps with the same key end together, and are kept as one."""
        return self.since, self.second_since, self.added, self.at if self.producer else UNSEEN

    def trail(self, register: int) -> tuple[int, ...]:
        """Return the links that put a register at risk."""
        one = self
        while not one.own & register:
            one = next(older for older in one.older if older.registers & register)
        if (cause := one.cause) is None:
            return (one.at,)
        return *cause.trail(_lowest(cause.registers & register or cause.registers)), one.at

    def merged(self, other: OpenWindow) -> OpenWindow:
        """Return one gap for two with the same key. This one's history comes first."""
        if not other.registers & ~self.registers:
            return self
        return replace(self, registers=self.registers | other.registers, own=0, older=(self, other))


def _lowest(bits: int) -> int:
    return bits & -bits


# The open gaps at one place, with every clock at 0.
OpenGaps = dict[Track, dict[tuple[int, ...], OpenWindow]]


def join(one: OpenGaps, other: OpenGaps) -> OpenGaps:
    """Return the gaps that are open where two paths meet."""
    joined = dict(one)
    for track, theirs in other.items():
        if (ours := joined.setdefault(track, theirs)) is not theirs:
            both = {
                key: ours[key].merged(gap) if key in ours else gap for key, gap in theirs.items()
            }
            joined[track] = ours | both
    return joined


class HazardRecognizer:
    """The open gaps at one place of a path."""

    def __init__(
        self, rules: HazardRules, state: OpenGaps, followed: Container[Track] | None = None
    ) -> None:
        """Only the tracks in `followed` are opened, if it is given."""
        self._rules, self._followed = rules, rules.tracks if followed is None else followed
        self._clocks = [0] * len(rules.clocks)
        self._open = {track: list(gaps.values()) for track, gaps in state.items()}

    def state(self) -> OpenGaps:
        """Return the open gaps, from which another recognizer can go on."""
        state: OpenGaps = {}
        for track in self._open:
            now, second_now = self._clocks[track.clock], self._clocks[track.second_clock]
            gaps = self._still_open(track)
            if now or second_now:
                gaps = [
                    replace(gap, since=gap.since - now, second_since=gap.second_since - second_now)
                    for gap in gaps
                ]
            if gaps:
                state[track] = {gap.key: gap for gap in gaps}
        return state

    def violations(self, op: Op) -> list[Violation]:
        """Return the rows that an instruction would break if it came next."""
        found: list[Violation] = []
        for track, registers in self._rules[op].consumes:
            now = self._clocks[track.clock]
            for gap in self._open.get(track, ()):
                if (passed := now - gap.since) >= gap.reach or not gap.registers & registers:
                    continue
                if gap.producer is None:
                    found += self._completed(track, gap, registers, op)
                    continue
                for row, needed, shared in self._rules.demands(track, gap.producer, op):
                    if passed < needed and passed < (needed := _lowered(row, needed, op)):
                        found.append(Violation(row, (gap.at,), shared, passed, needed))
        if len(found) > 1:
            found.sort(key=lambda one: self._rules.rows.index(one.row))
        return found

    def left_to_unseen_code(self, op: Op) -> Iterator[Violation]:
        """Yield the rows that the code which a call or a jump leads to may break."""
        for track, gaps in self._open.items():
            for gap in gaps if track.is_last and track.rows[0].crosses_calls else ():
                found = self._completed(track, gap, EVERYTHING, op)
                yield from (one._replace(leaves=True) for one in found)

    def assume_producer(self, track: Track) -> None:
        """Open a track's gap for every register, as if its producer had run unseen."""
        reach = track.gap.limit.after(0) if track.gap.limit else 1
        self._add(track, self._new(track, EVERYTHING, reach, UNSEEN))

    def issue(self, index: int, op: Op) -> None:
        """Let an instruction run. It does not count in a gap that it opens."""
        effect = self._rules[op]
        opens, roles = effect.opens, effect.roles
        linked = self._link(index, opens) if self._rules.has_remedies else ()
        if roles.ends or roles.narrows:
            self._end_gaps(op)
        for clock in roles.ticks:
            self._clocks[clock] += op.wait_states
        for track, registers, reach in opens:
            if track.link is None:
                now, recent = self._clocks[track.clock], self._open.setdefault(track, [])
                while recent and now - recent[0].since >= recent[0].reach:
                    del recent[0]
                recent.append(OpenWindow(registers, now, reach, index, op))
        for track, registers, reach, cause, passed in linked:
            gap = self._new(track, registers, reach, index, cause)
            gap.since -= passed
            self._add(track, gap)

    def pass_over(self, op: Op) -> None:
        """Let an instruction that a fix would insert count in the gaps, and open none."""
        self._end_gaps(op)
        for clock in self._rules[op].roles.ticks:
            self._clocks[clock] += op.wait_states

    def _link(
        self, index: int, opens: list[tuple[Track, int, int]]
    ) -> list[tuple[Track, int, int, OpenWindow | None, int]]:
        """Return the gaps that an instruction opens on tracks that are not shared.

        Each has its track, registers and reach, the gap that leads to it, and its count so far.
        """
        linked: list[tuple[Track, int, int, OpenWindow | None, int]] = []
        for track, registers, reach in opens:
            if track.link is None or track not in self._followed:
                continue
            if (previous := track.previous) is None:
                if track.gap.may_be_none:
                    self._add(track, self._new(track, registers, reach, index))
                else:
                    linked.append((track, registers, reach, None, 0))
                continue
            for cause in self._still_open(previous):
                passed = self._clocks[previous.clock] - cause.since if track.gap.continues else 0
                if previous.gap.adds:
                    shared, cause = cause.registers & ~registers, replace(cause, added=registers)
                else:
                    shared = cause.registers & registers
                if shared:
                    linked.append((track, shared, reach, cause, passed))
        return linked

    def _new(
        self, track: Track, registers: int, reach: int, index: int, cause: OpenWindow | None = None
    ) -> OpenWindow:
        registers = track.widened(registers)
        now, second_now = self._clocks[track.clock], self._clocks[track.second_clock]
        added = cause.added if cause else 0
        return OpenWindow(registers, now, reach, index, None, second_now, added, registers, cause)

    def _add(self, track: Track, gap: OpenWindow) -> None:
        gaps = self._open[track] = self._still_open(track)
        for number, old in enumerate(gaps):
            if (old.since, old.second_since, old.added) == (gap.since, gap.second_since, gap.added):
                if old.registers & ~gap.registers:
                    gap.registers, gap.older = gap.registers | old.registers, (old,)
                gaps[number] = gap
                return
        gaps.append(gap)

    def _still_open(self, track: Track) -> list[OpenWindow]:
        return [gap for gap in self._open.get(track, ()) if self._is_open(track, gap)]

    def _is_open(self, track: Track, gap: OpenWindow) -> bool:
        limit = track.gap.second_limit
        if limit and self._clocks[track.second_clock] - gap.second_since >= limit.after(0):
            return False
        return self._clocks[track.clock] - gap.since < gap.reach

    def _end_gaps(self, op: Op) -> None:
        roles, by_halves = self._rules[op].roles, self._rules.by_halves
        ended = [track for track in roles.ends if track in self._open]
        narrowed = [track for track in roles.narrows if track in self._open]
        for track in narrowed:
            link, previous = track.gap.settled_by, track.previous
            if link and previous and matches(link.selector, all_tags(op)):
                used = touched(op, link, by_halves)
                if any(gap.registers & used for gap in self._still_open(previous)):
                    ended.append(track)
        for track in ended:
            self._open.pop(track, None)
        for track in narrowed:
            if track.gap.forgotten_by and matches(track.gap.forgotten_by, all_tags(op)):
                self._forget(track, track.widened(touched(op, Instr("", "writes"), by_halves)))

    def _forget(self, track: Track, gone: int) -> None:
        kept: dict[tuple[int, ...], OpenWindow] = {}
        for gap in self._still_open(track):
            if gap.registers & ~gone and (not gap.added or gap.added & ~gone):
                if (gap.registers | gap.added) & gone:
                    left, added = gap.registers & ~gone, gap.added & ~gone
                    gap = replace(gap, registers=left, added=added, own=0, older=(gap,))
                kept[gap.key] = kept[gap.key].merged(gap) if gap.key in kept else gap
        self._open.pop(track, None)
        if kept:
            self._open[track] = list(kept.values())

    def _completed(self, track: Track, gap: OpenWindow, registers: int, op: Op) -> list[Violation]:
        """Return the violation, if any, of a track that has one row."""
        (row,), passed = track.rows, self._clocks[track.clock] - gap.since
        needed = _lowered(row, gap.reach, op)
        if (gap.added and not gap.added & registers) or passed >= needed:
            return []
        if not self._is_open(track, gap):
            return []
        shared = gap.registers & registers
        named = whole(shared) if row.producer.operands else 0
        trail = gap.trail(_lowest(shared))
        return [Violation(row, trail, named, passed, needed, whole(gap.added & registers))]


def _lowered(row: Hazard, needed: int, consumer: Op) -> int:
    """Return what is needed before a consumer that may wait by a modifier of its own."""
    if row.remedy and row.remedy.modifier and row.remedy.fills:
        return min(needed, consumer.number(row.remedy.modifier) or 0)
    return needed
