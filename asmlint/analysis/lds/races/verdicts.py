"""Settle each suspect of a kernel: refute it, show it in a replay, or say that it is unknown."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from math import inf

from asmlint.analysis.lds.accesses import WINDOW
from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.lds.equal_data import overlaps_itself
from asmlint.analysis.lds.fixed_points import FixedPoints
from asmlint.analysis.lds.polling import polling_read
from asmlint.analysis.lds.races.activities import ReplayedInterval
from asmlint.analysis.lds.races.contests import Contest, Contests
from asmlint.analysis.lds.races.dma import ShownOverlap, own_overlaps
from asmlint.analysis.lds.races.intervals import Interval
from asmlint.analysis.lds.races.repairs import MissingBarrier, MissingWait, find_races
from asmlint.analysis.lds.races.replaying import Divergence, Replay, Unpaired
from asmlint.analysis.lds.races.suspects import Doubt, Fault, Suspect, suspects_in
from asmlint.analysis.lds.races.visits import Visits
from asmlint.analysis.lds.sizes import fewest_waves
from asmlint.analysis.lds.touches import Touch
from asmlint.analysis.values.domain.budget import ExhaustedError
from asmlint.analysis.values.domain.terms import Origin, Parts, Sum, TermKind
from asmlint.analysis.values.exploration import FEW, LARGE, SMALL
from asmlint.analysis.values.solver.models import Model
from asmlint.analysis.values.solver.searching import Goal
from asmlint.isa.lds import Use

_SPARE_TRIPS = 4
_MOST_FAILURES = 6  # of attempts to show something, for each precision


@dataclass
class Verdict:
    """What was shown of a kernel, and what is unknown. Everything else is proved not to happen."""

    races: list[MissingBarrier | MissingWait] = field(default_factory=list)
    overlaps: list[ShownOverlap] = field(default_factory=list)
    divergences: dict[int, Divergence] = field(default_factory=dict)  # by barrier
    unpaired: dict[int, Unpaired] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    unfollowed: set[int] = field(default_factory=set)
    beside_calls: set[int] = field(default_factory=set)  # accesses that unknown code may meet
    ranged: set[int] = field(default_factory=set)  # the accesses that meet only for some data
    racing: set[int] = field(default_factory=set)  # all that are shown to race, or may
    complete: bool = False
    checked: set[int] = field(default_factory=set)  # the accesses that are proved safe or reported


class Judge:
    """Works out the verdict on one kernel."""

    def __init__(self, points: FixedPoints) -> None:
        self._points, self._kernel = points, points.kernel
        self._verdict = Verdict()
        self._steered: set[int] = set()
        self._shown: dict[Fault, set[int]] = defaultdict(set)
        self._replayed: dict[object, ReplayedInterval] = {}
        self._ordered_by_name: set[int] = set()  # shown to clash, but named barriers may order them
        self._tried: set[object] = set()  # the launches that have shown all that they can
        self._given_up: set[object] = set()  # those that have, up to some trip of a loop
        self._failures = 0
        self._is_hasty = self._was_hasty = False  # the first failure ends, or ended, the search
        self._waves = 1  # that a replay runs
        self._replays: tuple[LdsBehaviour, Visits, set[int]] | None = None

    def run(self) -> Verdict:
        """Return the verdict."""
        points, verdict = self._points, self._verdict
        if not (points.behaviour.intervals and points.is_run):
            return verdict
        # What the first precision does not show at once, the second most often proves away. So the
        # first gets a long search only if the second leaves something open too.
        self._is_hasty = points.can_prune()
        left = self._try_to_settle()
        if self._was_hasty:
            first, visits, self._is_hasty = points.latest, points.visits, False
            is_refined, left = points.refine(), self._try_to_settle()
            if is_refined and points.visits is visits and not self._is_settled(left):
                visits.exploration.renew_searches()
                with suppress(ExhaustedError):
                    self._settle(first)
                points.visits.exploration.refill()
                self._waves = fewest_waves(self._kernel, points.latest)
        self._is_hasty = False
        while not self._is_settled(left) and points.refine():
            left = self._try_to_settle()
        self._conclude(points.latest, left)
        points.close()
        return verdict

    def _try_to_settle(self) -> list[Suspect]:
        """Return the suspects that are left of the latest fixed point."""
        points, verdict = self._points, self._verdict
        try:
            left, verdict.complete = self._settle(points.latest), points.latest.complete
        except ExhaustedError:
            left, verdict.complete = [], False
        points.visits.exploration.refill()
        return left

    def _is_settled(self, left: list[Suspect]) -> bool:
        return self._verdict.complete and not any(map(self._can_gain, left))

    def _can_gain(self, suspect: Suspect) -> bool:
        """Say whether more precision could settle a suspect that is open."""
        unfollowed = self._verdict.unfollowed or polling_read(self._kernel) is not None
        if unfollowed or not self._open(suspect):
            return False
        contest = suspect.source
        touches = contest.touches if isinstance(contest, Contest) else ()
        if any(t.origins & Origin.DATA or (t.origins and not t.bounded) for t in touches):
            return False  # the addresses are as open as the inputs that give them
        exploration = self._points.visits.exploration
        return self._has_its_waves(suspect) or not suspect.is_plainly_possible(exploration)

    def _has_its_waves(self, suspect: Suspect) -> bool:
        """Say whether every launch has the waves that a suspect takes."""
        return suspect.safe_waves(self._points.visits.exploration.values) < self._waves

    def _open(self, suspect: Suspect) -> list[int]:
        return [index for index in suspect.indices if index not in self._shown[suspect.fault]]

    def _suspects(self, behaviour: LdsBehaviour) -> list[Suspect]:
        values = self._points.visits.exploration.values
        contests, found = Contests(values, behaviour.waves), dict[object, Suspect]()
        for interval in behaviour.intervals:
            self._points.visits.exploration.refill()
            for suspect in suspects_in(values, interval, contests, behaviour.waves):
                found.setdefault((suspect.source, *suspect.conditions, *suspect.indices), suspect)
        return list(found.values())

    def _settle(self, behaviour: LdsBehaviour) -> list[Suspect]:
        """Return the suspects that are not refuted, or not yet needed to be."""
        points, suspects = self._points, self._suspects(behaviour)
        self._waves = fewest_waves(self._kernel, behaviour)
        has_tried = points.with_data or points.unfollowed_data
        if behaviour.complete and not has_tried and (twins := self._twins(suspects)):
            points.follow_data(twins)
            behaviour, suspects = points.latest, self._suspects(points.latest)
            self._waves = fewest_waves(self._kernel, behaviour)
        self._verdict.unfollowed |= behaviour.unfollowed
        self._steered = self._steered_by_own_stores(suspects)
        self._failures, left, exploration = 0, [], points.visits.exploration
        doubted: dict[tuple[Fault, int], int] = {}  # each with the waves that are safe
        for suspect in suspects:
            exploration.refill()
            places = [(suspect.fault, index) for index in self._open(suspect)]
            safe = suspect.safe_waves(exploration.values) if places else 0
            # A suspect that can only repeat a doubt is not worth refuting.
            repeats = all(doubted.get(place, inf) <= safe for place in places)
            if not places or (repeats and safe >= self._waves):
                continue
            if (repeats and self._failures >= _MOST_FAILURES) or not suspect.is_refuted(
                exploration
            ):
                self._show(behaviour, suspect)
                left.append(suspect)
                if self._was_hasty and self._is_hasty:
                    return left
                doubted.update({place: min(safe, doubted.get(place, safe)) for place in places})
        if self._failures >= _MOST_FAILURES:  # the suspects that were not tried may be plain to see
            for default in (FEW, LARGE):
                model = points.visits.exploration.first_model(default)
                self._replay(behaviour, model, Fault.RACE, -1)
        return left

    def _steered_by_own_stores(self, suspects: list[Suspect]) -> set[int]:
        """Return the accesses that race only for some results of atomics or of reloads.

        A model cannot choose those, as with the ticket that elects one wave.
        """
        exploration, steered, others = self._points.visits.exploration, set[int](), set[int]()
        decided = exploration.runs.slice.lowerer.flow.decided_by_kernel if suspects else ()
        for suspect in (one for one in suspects if decided and one.fault is Fault.RACE):
            inputs = exploration.unknowns((), suspect.conditions)
            is_steered = any(one.at in decided for one in inputs)
            (steered if is_steered else others).update(suspect.indices)
        return steered - others

    def _twins(self, suspects: list[Suspect]) -> frozenset[int]:
        """Return the writes whose data is worth following."""
        exploration, found = self._points.visits.exploration, dict[int, list[Suspect]]()
        for suspect in suspects:
            for touch in suspect.source.touches if isinstance(suspect.source, Contest) else ():
                if touch.site.shape.use is Use.WRITE and self._may_agree(touch):
                    found.setdefault(touch.site.at, []).append(suspect)

        def stays(suspect: Suspect) -> bool:
            """No data settles it, and no smaller workgroup has a race."""
            assert isinstance(suspect.source, Contest)
            alone = suspect.source.party is suspect.source.other
            first = suspect.safe_waves(exploration.values) == self._waves
            return not alone and first and not suspect.is_refuted(exploration)

        if found and not any(map(self._has_its_waves, suspects)):  # so there will be no replay
            return frozenset(at for at, own in found.items() if not any(map(stays, own)))
        return frozenset(found)

    def _may_agree(self, touch: Touch) -> bool:
        """Say whether a write meets itself, and following its data may prove that harmless."""
        loaded = touch.site.at in self._points.visits.exploration.runs.slice.lowerer.flow.on_data
        placed = touch.base == touch.shared_base
        return touch.is_resolved and (placed or not loaded) and overlaps_itself(touch)

    def _show(self, behaviour: LdsBehaviour, suspect: Suspect) -> None:
        exploration = self._points.visits.exploration
        if self._verdict.unfollowed or not self._has_its_waves(suspect):
            return  # what the waves do, or how many there are, is not known well enough
        if suspect.fault is not Fault.OWN_DMA and polling_read(self._kernel) is not None:
            return
        hidden = self._for_replays(behaviour)[0].windows
        for index in suspect.indices:
            if self._failures >= _MOST_FAILURES:
                return
            if index in self._shown[suspect.fault] or hidden.get(index, 0) is None:
                continue
            every = list(suspect.goals(exploration.values, index))
            for goals, default in (*product(every, [SMALL]), *product(every[-1:], [LARGE])):
                if model := exploration.find_model(goals, default):
                    self._replay(behaviour, model, suspect.fault, index)
                if index in self._shown[suspect.fault]:
                    self._show_later_trips(behaviour, suspect, goals, index)
                    break
                if self._is_hasty and behaviour.complete and self._can_gain(suspect):
                    self._was_hasty = True
                    return
            else:
                self._failures += 1
                return

    def _show_later_trips(
        self, behaviour: LdsBehaviour, suspect: Suspect, goals: list[Goal], index: int
    ) -> None:
        """The trips of a loop with no barrier are one suspect, though they may need two cures."""
        kernel, exploration = self._kernel, self._points.visits.exploration
        loops = {block.loops[-1] for block in kernel.blocks_at(index) if block.loops}
        holders = (
            b for at in exploration.runs.slice.question.barriers for b in kernel.blocks_at(at)
        )
        if suspect.fault is not Fault.RACE or not loops or any(loops & {*b.loops} for b in holders):
            return
        if model := exploration.find_model(goals, FEW):
            self._replay(behaviour, model, suspect.fault, index)

    def _for_replays(self, behaviour: LdsBehaviour) -> tuple[Visits, set[int]]:
        """Return what makes a replay's touches, and the writes whose data it cannot tell apart.

        A model's numbers are arbitrary. Where nothing bounds an address, they could make it meet
        anything, so such an access is left out, or kept with those from the same base.
        """
        if not (self._replays and self._replays[0] is behaviour):
            points, bases = self._points, dict[Parts, int]()
            windows: dict[int, int | None] = {}
            agreeing = set(points.unfollowed_data)
            for index, touches in behaviour.touches.items():
                each = {self._window(touch, bases) for touch in touches}
                is_shown = len(each) == 1 and index not in self._steered
                windows[index] = each.pop() if is_shown else None
                words = (word for touch in touches for word in touch.data if isinstance(word, Sum))
                if any(touch.origins & Origin.DATA for touch in touches):
                    self._verdict.ranged.add(index)
                if index in self._verdict.ranged or any(
                    word.origins & Origin.UNFOLLOWED for word in words
                ):
                    agreeing.add(index)
            if not behaviour.complete:
                agreeing.update(set(behaviour.instructions) - points.with_data)
                windows |= dict.fromkeys(self._unseen_from_data(behaviour))
            visits = Visits(points.visits.exploration, points.timetables, points.with_data)
            visits.windows = windows
            self._replays = behaviour, visits, agreeing
        return self._replays[1:]

    def _unseen_from_data(self, behaviour: LdsBehaviour) -> Iterator[int]:
        """Yield the accesses that the budget did not reach, if data may give their addresses."""
        on_data = self._points.visits.exploration.runs.slice.lowerer.flow.on_data
        for index in set(behaviour.instructions).difference(behaviour.touches):
            if self._kernel.code.ops[index].registers("addr") & on_data.get(index, 0):
                yield index

    def _window(self, touch: Touch, bases: dict[Parts, int]) -> int | None:
        if touch.oversized and self._waves > 1:
            return None
        if not touch.origins:
            return 0
        by_base_alone = not any(one and one.pattern.ranged for one in touch.accesses)
        if touch.bounded and not touch.origins & Origin.UNFOLLOWED:
            return 0 if by_base_alone or touch.origins & Origin.DATA else None
        if by_base_alone and touch.shared_base and not touch.born:
            return bases.setdefault(touch.base, (len(bases) + 1) * WINDOW)
        return None

    def _replay(self, behaviour: LdsBehaviour, model: Model, fault: Fault, index: int) -> None:
        exploration, waves = self._points.visits.exploration, self._waves
        if (inputs := model.inputs) in self._tried:
            return
        loop, last_trip = self._loop_around(index), self._last_trip(behaviour, model)
        if (attempt := (inputs, frozenset(loop), last_trip)) in self._given_up:
            return
        contests, is_given_up = Contests(exploration.values, waves), False

        def judge(interval: Interval, replayed: ReplayedInterval) -> None:
            if self._note(
                replayed, list(suspects_in(exploration.values, interval, contests, waves))
            ):
                self._replayed.setdefault(tuple(replayed.activities.values()), replayed)
            if index in self._shown[fault]:
                exploration.wind_down()
            elif interval.trip > last_trip and loop.issuperset(interval.barriers):
                nonlocal is_given_up
                is_given_up, exploration.values.budget.left = True, 0

        replay = Replay(
            self._for_replays(behaviour)[0], model, waves, self._for_replays(behaviour)[1], judge
        )
        if exploration.replay(replay, model, waves) or not (
            is_given_up or index in self._shown[fault]
        ):
            self._tried.add(inputs)
        elif is_given_up:
            self._given_up.add(attempt)
        replay.finish()
        exploration.refill()
        verdict = self._verdict
        verdict.divergences = replay.divergences | verdict.divergences
        verdict.unpaired = replay.unpaired | verdict.unpaired
        verdict.unfollowed |= replay.unfollowed

    def _loop_around(self, index: int) -> set[int]:
        """Return the barriers of the outermost loop that an instruction is in."""
        kernel, question = self._kernel, self._points.visits.exploration.runs.slice.question
        heads = {head for block in kernel.blocks_at(index) for head in block.loops[:1]}
        body = [block for block in kernel.blocks if not heads.isdisjoint(block.loops[:1])]
        return question.barriers.intersection(at for b in body for at in range(b.start, b.stop))

    def _last_trip(self, behaviour: LdsBehaviour, model: Model) -> int:
        """Return a trip well past the one that a model was made for. Later ones only cost time."""
        counts = (
            n for term, n in model.results.items() if getattr(term, "kind", 0) is TermKind.TRIPS
        )
        proved = max(interval.trip for interval in behaviour.intervals)
        return _SPARE_TRIPS + (proved + 1) * (1 + max(counts, default=0))

    def _note(self, replayed: ReplayedInterval, happened: list[Suspect]) -> bool:
        """Note what an interval of a replay shows, and say whether any of it is new."""
        new = False
        for one in happened if replayed.activities else ():
            by_name = one.fault is Fault.RACE and replayed.precedence
            known = self._ordered_by_name if by_name else self._shown[one.fault]
            new |= bool(by_name) or one.fault in (Fault.RACE, Fault.OWN_DMA)
            known.update(one.indices)
            if one.fault is Fault.RACE and not by_name:
                replayed.racing.update(one.indices)
        return new

    def _conclude(self, behaviour: LdsBehaviour, left: list[Suspect]) -> None:
        verdict, exploration = self._verdict, self._points.visits.exploration
        replayed = list(self._replayed.values())
        if verdict.unfollowed:
            self._shown[Fault.RACE] = self._shown[Fault.OWN_DMA] = set()
        elif replayed:
            verdict.races = find_races(self._kernel, replayed)
            verdict.overlaps = own_overlaps(self._kernel, replayed)
            exact = all(
                t.is_exact and not (t.lanes and t.lanes.atom)
                for ts in behaviour.touches.values()
                for t in ts
            )
            if verdict.races or (exploration.is_the_only_path and exact and self._tried):
                self._shown[Fault.RACE] |= self._ordered_by_name
        unchecked: set[int] = behaviour.unresolved - behaviour.from_data
        doubted: dict[Fault, set[int]] = defaultdict(set)
        for suspect in sorted(left, key=lambda one: one.safe_waves(exploration.values)):
            if indices := [i for i in self._open(suspect) if i not in doubted[suspect.fault]]:
                doubted[suspect.fault].update(indices)
                verdict.doubts.append(suspect.doubt(exploration, indices))
        verdict.racing = self._shown[Fault.RACE] | doubted[Fault.RACE]
        for interval in (interval for interval in behaviour.intervals if interval.calls):
            verdict.beside_calls.update(touch.site.at for touch in interval.touches())
        if verdict.complete:
            unchecked |= verdict.beside_calls | doubted[Fault.RACE] | doubted[Fault.OWN_DMA]
            verdict.checked = set(behaviour.instructions) - unchecked
