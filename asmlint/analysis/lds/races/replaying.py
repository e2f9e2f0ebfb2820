"""Record one launch wave by wave, so that what it shows can be explained and cured."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from asmlint.analysis.lds.accesses import Access, Site
from asmlint.analysis.lds.barriers import Role, role_of
from asmlint.analysis.lds.races.activities import (
    Activity,
    Carried,
    ReplayedInterval,
    Route,
    Segment,
    Signal,
)
from asmlint.analysis.lds.races.gathering import Intervals
from asmlint.analysis.lds.races.intervals import Interval
from asmlint.analysis.lds.races.named_barriers import Membership
from asmlint.analysis.lds.races.precedence import Precedence, Tally, UnmatchedError
from asmlint.analysis.lds.races.visits import Visit, Visits
from asmlint.analysis.values.domain.threads import Vector
from asmlint.analysis.values.execution.interpreter import Outcome
from asmlint.analysis.values.execution.runs import Captured, Run
from asmlint.analysis.values.execution.states import State
from asmlint.analysis.values.solver.models import Model
from asmlint.analysis.values.witness import Witness
from asmlint.isa.registers import M0_INDEX
from asmlint.program.graph import Block
from asmlint.program.places import Place


class Divergence(NamedTuple):
    """A barrier that one wave waits at when another has ended."""

    waits: int
    ended: int
    still_looping: bool  # the two met before, and the one that waits is in a loop
    unmet: frozenset[int]  # barriers that only the ended wave passed
    leaves_lds_alone: bool  # the one that ended did nothing to LDS after they parted
    witness: Witness


class Unpaired(NamedTuple):
    """Half of a split barrier that a wave runs without the other."""

    wave: int
    again: int | None  # the next signal, if that comes before any wait
    witness: Witness


@dataclass
class _Wave:
    trail: list[Block] = field(default_factory=list)  # every block that it has entered
    barriers: Counter[int] = field(default_factory=Counter)  # how often it has passed each
    membership: Membership = field(default_factory=Membership)
    # Since the last barrier:
    carried: Carried = ()
    runs: list[Run] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    signalled: int | None = None
    first: int = 0  # the place in `trail`


class Replay(Intervals):
    """Follows the interpreter with a model for its inputs."""

    def __init__(
        self,
        visits: Visits,
        model: Model,
        waves: int,
        agreeing: Container[int],
        judge: Callable[[Interval, ReplayedInterval], None],
    ) -> None:
        """Waves are taken to write the same with the instructions in `agreeing`."""
        super().__init__(visits, wasted_reads=True)
        self._model, self._agreeing, self._judge = model, agreeing, judge
        self._waves = [_Wave() for _ in range(waves)]
        self._segments: dict[tuple[Visit, int], Segment] = {}
        self._signals: dict[int, Segment] = {}
        self._activities: dict[object, Activity] = {}
        self._tally, self._agreed = Tally(), set[Access]()
        self.divergences: dict[int, Divergence] = {}  # by barrier
        self.unpaired: dict[int, Unpaired] = {}
        self._open = False

    def opened(self, states: list[State], previous: list[Any]) -> Interval:
        self._open = True
        return super().opened(states, previous)

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        visit = self.visits.visit(run, state, captured)
        for placed in visit.placed:
            if placed.touch.site.at in self._agreeing:
                placed.touch.agrees = True
        super().passed(run, state, captured)
        role = role_of(self._ops[run.stop - 1]) if run.after else None
        for number in self._values.threads.waves_in(state.guard.may):
            wave = self._waves[number]
            wave.trail += [] if run.rank else [run.block]
            wave.first = wave.first if wave.runs else len(wave.trail) - 1
            wave.runs.append(run)
            if visit.timetable.entries:
                wave.segments.append(self._segment(visit, number))
            if role is Role.SIGNAL:
                wave.segments.append(self._signal(run.stop - 1))
                wave.signalled = run.stop - 1
            elif role is Role.OTHER:
                self._meet(run, captured, number)

    def _segment(self, visit: Visit, wave: int) -> Segment:
        if (visit, wave) not in self._segments:
            self._values.budget.spend(len(visit.placed))
            accesses = {one.position: one.touch.accesses[wave] for one in visit.placed}
            agreeing = (one.touch.accesses[wave] for one in visit.placed if one.touch.agrees)
            self._agreed.update(filter(None, agreeing))
            entries = enumerate(visit.timetable.entries)
            events = (
                (accesses.get(n) or one.queue) if isinstance(one, Site) else one
                for n, one in entries
            )
            self._segments[visit, wave] = Segment(tuple(events))
        return self._segments[visit, wave]

    def _signal(self, at: int) -> Segment:
        """Return the same segment on each trip, so that equal trips are worked out once."""
        return self._signals.setdefault(at, Segment((Signal(at),)))

    def _meet(self, run: Run, captured: Captured, number: int) -> None:
        place, wave = Place(run.stop - 1), self._waves[number]
        m0 = run.value(captured, place, M0_INDEX) if place in run.places else 0
        assert isinstance(m0, int | Vector)
        own = self._values.threads.lanes(m0, number)[0]
        if event := wave.membership.event(place.at, self._ops[place.at], own):
            wave.segments.append(Segment((event,)))
        else:
            self.unfollowed.add(place.at)

    def witness(self, wave: int, blocks: int | None = None, read: int | None = None) -> Witness:
        """Describe how a wave got to where it is, or through its first blocks."""
        trail = self._waves[wave].trail[:blocks]
        count = len(self._model.read) if read is None else read
        return self.visits.exploration.witness(self._model, count, wave, trail, len(self._waves))

    def finish(self) -> None:
        """Judge the interval in which the replay was cut off. What it has so far did happen."""
        if self._open:
            self._judge(self.found[-1], self._replayed({}, complete=False))

    def closed(self, outcome: Outcome) -> None:
        super().closed(outcome)
        waves_in = self._values.threads.waves_in
        waiting = {
            n: at
            for at, states in outcome.waiting.items()
            for s in states
            for n in waves_in(s.guard.may)
        }
        ended = {
            number: state.last for state in outcome.ended for number in waves_in(state.guard.may)
        }
        for number, barrier in waiting.items():
            self._waves[number].barriers[barrier] += 1
        self._open = False
        if self.found[-1].divergences:
            self._note_divergence(waiting, ended)
        replayed = self._replayed(waiting, complete=True)
        self._pair_halves(replayed, waiting, ended)
        self._judge(self.found[-1], replayed)

    def _note_divergence(self, waiting: dict[int, int], ended: dict[int, Block | None]) -> None:
        """A wave that leaves by an exit of its own is no fault: barriers count only live waves."""
        for at, (there, gone) in self.found[-1].divergences:
            waits, number = (self._values.threads.waves_in(one.may)[0] for one in (there, gone))
            other, wave = self._waves[waits], self._waves[number]
            extra = (one for one, times in other.barriers.items() if times > wave.barriers[one])
            unmet = frozenset(wave.barriers.keys() - other.barriers.keys())
            looping = bool(wave.barriers and other.trail[-1].loops)
            shared = 0
            for mine, theirs in zip(wave.runs, other.runs, strict=False):
                if mine is not theirs:
                    break
                shared += 1
            idle = not any(self._timetables[run].sites for run in wave.runs[shared:])
            found = Divergence(waits, number, looping, unmet, idle, self.witness(number))
            self.divergences.setdefault(next(extra, at), found)

    def _replayed(self, waiting: dict[int, int], complete: bool) -> ReplayedInterval:
        activities, routes, firsts = {}, {}, {}
        for number, wave in enumerate(self._waves):
            if not (wave.runs or wave.carried):
                continue
            key = wave.carried, tuple(wave.segments), waiting.get(number, wave.signalled)
            if key not in self._activities:
                self._activities[key] = Activity(*key)
            activities[number], firsts[number] = self._activities[key], wave.first
            blocks = tuple(wave.trail[wave.first :] if wave.runs else wave.trail[-1:])
            stop = waiting.get(number, wave.runs[-1].stop if wave.runs else blocks[-1].stop)
            routes[number] = Route(blocks, wave.runs[0].start if wave.runs else stop, stop)
            # A wave that signals and ends can leave accesses for the next interval to meet.
            wave.carried, wave.runs, wave.segments, wave.signalled = (
                activities[number].left,
                [],
                [],
                None,
            )
        read = len(self._model.read)
        replayed = ReplayedInterval(
            activities,
            routes,
            self._agreed,
            self.visits.exploration.shortcuts,
            lambda n, block: self.witness(n, firsts[n] + block + 1, read),
        )
        stops = {number: activity.stops for number, activity in activities.items()}
        if any(stops.values()):
            try:
                self._tally.add(stops)
                replayed.precedence = Precedence(stops)
            except UnmatchedError as error:
                self.unfollowed.update([error.at] * complete)
                replayed.activities = {}
        return replayed

    def _pair_halves(
        self, replayed: ReplayedInterval, waiting: dict[int, int], ended: dict[int, Block | None]
    ) -> None:
        """Note a wait with no signal, and a signal that no wait follows."""
        for number, activity in replayed.activities.items() if self.found[-1].unpaired else ():
            signals, barrier = activity.signals, waiting.get(number)
            if len(signals) > 1:
                self.unpaired[signals[0]] = Unpaired(number, signals[1], self.witness(number))
            elif signals and not waiting and ended.get(number):
                self.unpaired.setdefault(signals[0], Unpaired(number, None, self.witness(number)))
            elif not signals and barrier is not None and role_of(self._ops[barrier]) is Role.WAIT:
                self.unpaired.setdefault(barrier, Unpaired(number, None, self.witness(number)))
