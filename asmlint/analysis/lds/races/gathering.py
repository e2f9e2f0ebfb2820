"""Gather what waves may do to LDS in each *barrier interval*, with what is still in flight.

An access belongs to the interval in which it is issued, and to each later one that starts before a
wait has ended it. With a split barrier, an interval ends at the wait, and what had not ended by the
signal belongs to the next one too.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

from asmlint.analysis.lds.accesses import Access, Site
from asmlint.analysis.lds.barriers import Role, role_of
from asmlint.analysis.lds.races.intervals import Batch, Interval, Misstep, Overlap, Record
from asmlint.analysis.lds.races.timetables import used_before_barrier
from asmlint.analysis.lds.races.visits import Placed, Visit, Visits
from asmlint.analysis.lds.touches import Touch, waves_that_meet_themselves
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.threads import BY_LANE, Vector
from asmlint.analysis.values.execution.interpreter import Observer, Outcome
from asmlint.analysis.values.execution.runs import Captured, Run
from asmlint.analysis.values.execution.slicing import leading_to
from asmlint.analysis.values.execution.states import Flight, Pending, State, by_operation, grouped
from asmlint.isa.lds import Use
from asmlint.isa.registers import M0_INDEX
from asmlint.program.graph import Block
from asmlint.program.places import Place


# Besides touches, these are in flight.
class Unread(NamedTuple):
    """A read whose result is still in some registers. It counts only once that is used."""

    touch: Touch
    registers: int


class Late(NamedTuple):
    """A touch that had not ended when its wave signalled."""

    touch: Touch


class Signalled(NamedTuple):
    """The wave has given a signal that it has yet to wait for."""

    at: int
    is_signal: bool = True


_NOTHING: Flight = {}
_MOST_EFFECTS = 4096  # that are remembered outside loops, where few are needed again


class _Own(NamedTuple):
    """What a visit does, whatever is in flight before it."""

    counted: Batch  # the touches that count at once
    left: tuple[tuple[Pending, Condition], ...]
    overlaps: tuple[Overlap, ...]


class _Effect(NamedTuple):
    flight: Flight
    counted: Batch | None  # reads from before, whose results the run uses
    overlaps: tuple[Overlap, ...]
    signals_again: tuple[tuple[int, Condition], ...]


class Intervals(Observer):
    """Follows one run of the interpreter."""

    def __init__(self, visits: Visits, wasted_reads: bool) -> None:
        """With `wasted_reads`, a read whose result is thrown away is left out."""
        self.visits, self._wasted_reads = visits, wasted_reads
        self._values, self._ops = visits.exploration.values, visits.exploration.kernel.code.ops
        self._conditions, self._timetables = self._values.conditions, visits.timetables
        self._used_before_barrier = used_before_barrier(visits.exploration.kernel)
        self.found: list[Interval] = []
        self.unfollowed: set[int] = set()  # barrier operations whose operands are unknown
        self._own: dict[Visit, _Own] = {}
        self._batches: dict[object, Batch] = {}
        self._settled: dict[object, tuple[Flight, Batch | None, dict[int, Condition]]] = {}
        self._effects: dict[object, _Effect] = {}
        self._carried: dict[object, tuple[Flight, Batch, tuple[Touch, ...]]] = {}
        self._meetings: dict[tuple[Visit, Touch], list[tuple[Placed, list[int]]]] = {}
        self._leading_to: dict[Block, set[Block]] = {}

    def outdated(self, operation: Any, born: int) -> Any:
        if isinstance(operation, Signalled):
            return operation
        touch = operation if isinstance(operation, Touch) else operation.touch
        if touch.born < born and not touch.data and (touch.is_exact or touch.base):
            return operation
        plain = self.visits.touches.without_base(touch)
        return plain if operation is touch else operation._replace(touch=plain)

    def _batch(self, touches: list[tuple[Touch, Condition]]) -> Batch:
        return self._batches.setdefault(key := tuple(touches), Batch(key))

    def _result(self, touch: Touch) -> int:
        return self._timetables.result_of(touch.site) if self._wasted_reads else 0

    def opened(self, states: list[State], previous: list[Any]) -> Interval:
        if len(self._effects) > _MOST_EFFECTS and not any(state.trips for state in states):
            for memo in (self._effects, self._own, self._settled, self._carried):
                memo.clear()
        barriers = {state.run.start - 1 for state in states if state.run.rank}
        interval = Interval(previous, tuple(barriers))
        interval.trip = max(sum(state.trips[:1]) for state in states)
        self.found.append(interval)
        for state in (state for state in states if state.flight):
            if (key := tuple(state.flight.items())) not in self._carried:
                self._carried[key] = self._carry(state.flight)
            state.flight, batch, touches = self._carried[key]
            interval.records[Record(batch, state.guard)] = None
            interval.carried += touches
        return interval

    def _carry(self, flight: Flight) -> tuple[Flight, Batch, tuple[Touch, ...]]:
        left, counted, touches = list[tuple[Pending, Condition]](), [], []
        for (what, age), condition in by_operation(self._conditions, flight).items():
            touches.append(touch := what.touch if isinstance(what, Late) else what)
            is_used = touch is not what and touch.site.at in self._used_before_barrier
            if not is_used and (registers := self._result(touch)):
                left.append(((Unread(touch, registers), 0), condition))
            else:
                counted.append((touch, condition))
            if touch is what:
                left.append(((what, age), condition))
        return grouped(self._conditions, left), self._batch(counted), tuple(touches)

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        interval, guard = self.found[-1], state.guard
        if run.block.exits_to_unknown and run.stop == run.block.stop > run.start:
            interval.calls += (run.stop - 1,)
        role = role_of(self._ops[run.stop - 1]) if run.after else None
        if role is Role.IN_LDS or (role is Role.OTHER and not self._has_operands(run, captured)):
            self.unfollowed.add(run.stop - 1)
        if not (run.places or state.flight or role is Role.SIGNAL):
            return
        visit = self.visits.visit(run, state, captured)
        private = min([one.born for one in state.inductions]) if state.inductions else 0
        if visit.placed:
            interval.visits.append(visit)
            interval.paths.setdefault(visit, []).extend(() if state.guessing else (guard,))
            self.unfollowed.update(visit.arrives_in_lds)
            interval.records[Record(self._of_visit(visit).counted, guard, private)] = None
        if (effect := self._effects.get(key := (visit, *state.flight.items()))) is None:
            effect = self._effects[key] = self._effect(visit, state.flight, role is Role.SIGNAL)
        state.flight = effect.flight
        if effect.counted:
            interval.records[Record(effect.counted, guard, private)] = None
        both = self._conditions.both
        for touch, dma, condition in effect.overlaps:
            interval.overlaps[Overlap(touch, dma, both(condition, guard))] = None
        for at, when in effect.signals_again:
            interval.unpaired += (Misstep(at, (both(when, guard),)),)

    def _has_operands(self, run: Run, captured: Captured) -> bool:
        place = Place(run.stop - 1)
        m0 = run.value(captured, place, M0_INDEX) if place in run.places else 0
        return isinstance(m0, int | Vector)

    def _of_visit(self, visit: Visit) -> _Own:
        if visit not in self._own:
            counted, left, overlaps = [], list[tuple[Pending, Condition]](), list[Overlap]()
            for placed in visit.placed:
                position, touch, _, lanes = placed
                end, age = visit.timetable.fate_at(position)
                condition = self._in_flight_if(placed)
                if age is not None:
                    left.append(((touch, age), condition))
                if touch.site.shape.dma:
                    overlaps += self._overlaps(visit, touch, condition, position + 1, end)
                registers: int | None = self._result(touch) or None
                if registers:
                    registers = self._timetables.liveness.survivors(
                        touch.site.at + 1, visit.run.stop, registers
                    )
                if registers is None:
                    counted.append((touch, lanes))
                elif registers:
                    left.append(((Unread(touch, registers), 0), condition))
            self._own[visit] = _Own(self._batch(counted), tuple(left), tuple(overlaps))
        return self._own[visit]

    def _in_flight_if(self, placed: Placed) -> Condition:
        """Lanes are left out where they would only make loops take longer to settle."""
        shape = placed.touch.site.shape
        if shape.dma and not shape.lane_stride:
            return placed.lanes
        return self._conditions.true if placed.case.varies & BY_LANE else placed.case

    def _effect(self, visit: Visit, flight: Flight, signals: bool) -> _Effect:
        conditions, run = self._conditions, visit.run
        _, own, own_overlaps = self._of_visit(visit)
        left, overlaps, counted = list(own), list(own_overlaps), []
        open_signals: list[tuple[int, Condition]] = []
        for condition, group in flight.items():
            self._values.budget.spend(len(group))
            for what, age in group:
                if isinstance(what, Touch):
                    end, later = visit.timetable.fate_of(what.site.queue, age)
                    if later is not None:
                        left.append(((what, later), condition))
                    if what.site.shape.dma:
                        overlaps += self._overlaps(visit, what, condition, 0, end)
                elif isinstance(what, Unread):
                    registers = self._timetables.liveness.survivors(
                        run.start, run.stop, what.registers
                    )
                    if registers is None:
                        counted.append((what.touch, condition))
                    elif registers:
                        left.append(((Unread(what.touch, registers), 0), condition))
                else:
                    left.append(((what, 0), condition))
                    open_signals += [(what.at, condition)] if isinstance(what, Signalled) else ()
        for _, condition in open_signals:
            both = (
                (one, conditions.both(condition, self._in_flight_if(one))) for one in visit.placed
            )
            left += [((Late(one.touch), 0), when) for one, when in both]
        if signals:
            left += [((Late(what), 0), when) for (what, _), when in left if isinstance(what, Touch)]
            left.append(((Signalled(run.stop - 1), 0), conditions.true))
        counted.sort(key=lambda pair: pair[0].site.at)
        overlaps.sort(key=lambda one: (one.touch.site.at, one.dma.site.at))
        batch = self._batch(counted) if counted else None
        again = tuple(open_signals) if signals else ()
        return _Effect(grouped(conditions, left) or _NOTHING, batch, tuple(overlaps), again)

    def _overlaps(
        self, visit: Visit, dma: Touch, condition: Condition, start: int, stop: int
    ) -> Iterator[Overlap]:
        conditions = self._conditions
        if (visit, dma) not in self._meetings:
            near = (
                one
                for one in visit.placed
                if dma.dwords & visit.dwords and can_pass(one.touch.site, dma.site)
            )
            each = ((one, waves_that_meet_themselves(one.touch, dma)) for one in near)
            self._meetings[visit, dma] = [(one, waves) for one, waves in each if waves]
        for (position, touch, _, lanes), waves in self._meetings[visit, dma]:
            if start <= position < stop:
                sides = lanes, condition
                when = conditions.both(
                    *(sides if _lane_for_lane(touch, dma) else map(conditions.any_lane, sides))
                )
                when = conditions.both(when, conditions.leaf(self._values.threads.of_waves(waves)))
                if when is not conditions.false:
                    yield Overlap(touch, dma, when)

    def closed(self, outcome: Outcome) -> None:
        interval, conditions = self.found[-1], self._conditions
        waiting = [(at, state) for at, states in outcome.waiting.items() for state in states]
        for at, state in waiting:
            signalled = self._settle(state, state.run.block, state.run.start)
            if role_of(self._ops[at]) is Role.WAIT:
                unsignalled = reduce(conditions.without, signalled.values(), state.guard)
                interval.unpaired += (Misstep(at, (unsignalled,)),)
        for state in outcome.ended:
            last = state.last
            ran_off = last is None or last is state.run.block
            block = last or state.run.block
            signalled = self._settle(state, block, block.stop if ran_off else block.start)
            if signalled:
                self._signal_and_end(state, signalled, [other for _, other in waiting])
            silent = reduce(conditions.without, signalled.values(), state.guard)
            for at, other in waiting if last else ():
                if other.run.block in self._blocks_before(block):
                    interval.divergences += (Misstep(at, (other.guard, silent)),)
        interval.unpaired = tuple(filter(self._may_hold, interval.unpaired))
        interval.divergences = tuple(filter(self._may_hold, interval.divergences))

    def _may_hold(self, misstep: Misstep) -> bool:
        conditions = self._conditions
        each = map(conditions.for_some_thread, misstep.conditions)
        return reduce(conditions.both, each) is not conditions.false

    def _blocks_before(self, block: Block) -> set[Block]:
        if block not in self._leading_to:
            self._leading_to[block] = leading_to({block})
        return self._leading_to[block]

    def _settle(self, state: State, block: Block, index: int) -> dict[int, Condition]:
        """Count the reads whose results may yet be used, and return the signals that are open."""
        if (key := (block, index, *state.flight.items())) not in self._settled:
            self._settled[key] = self._at_rest(state.flight, block, index)
        state.flight, counted, signalled = self._settled[key]
        if counted:
            self.found[-1].records[Record(counted, state.guard)] = None
        return signalled

    def _at_rest(
        self, flight: Flight, block: Block, index: int
    ) -> tuple[Flight, Batch | None, dict[int, Condition]]:
        everything = (what for group in flight.values() for what, _ in group)
        if not any(isinstance(what, Unread | Signalled) for what in everything):
            return flight, None, {}
        left, counted, signalled = [], [], dict[int, Condition]()
        is_abandoned = self._timetables.liveness.is_abandoned
        for (what, age), condition in by_operation(self._conditions, flight).items():
            if isinstance(what, Signalled):
                signalled[what.at] = condition
            elif not isinstance(what, Unread):
                left.append(((what, age), condition))
            elif not is_abandoned(what.touch.site.at, what.registers, block, index):
                counted.append((what.touch, condition))
        counted.sort(key=lambda pair: pair[0].site.at)
        return grouped(self._conditions, left), self._batch(counted) if counted else None, signalled

    def _signal_and_end(
        self, state: State, signalled: dict[int, Condition], waiting: list[State]
    ) -> None:
        interval, conditions = self.found[-1], self._conditions
        late = (
            what.touch
            for group in state.flight.values()
            for what, _ in group
            if isinstance(what, Late)
        )
        touches = [(self.visits.touches.without_base(touch), conditions.true) for touch in late]
        interval.leftovers += (Record(self._batch(touches), conditions.leaf(state.guard.may)),)
        others = (conditions.for_some_thread(other.guard) for other in waiting)
        alone = reduce(conditions.without, others, state.guard)
        for at, condition in signalled.items() if state.last else ():
            interval.unpaired += (Misstep(at, (conditions.both(alone, condition),)),)


def can_pass(access: Site | Access, dma: Site | Access) -> bool:
    """Say whether it matters, and can happen, that an access overtakes its own wave's DMA."""
    same_use = access.shape.use is dma.shape.use
    in_order = access.queue is dma.queue and dma.queue.lands_in_order
    in_order &= same_use or bool(dma.shape.tile)
    return not in_order and not (same_use and dma.shape.use is Use.READ)


def _lane_for_lane(one: Touch, other: Touch) -> bool:
    """Say whether each lane can meet only its own bytes of the other touch."""
    shapes = one.site.shape, other.site.shape
    if not one.is_exact or one.address != other.address or one.site.offsets != other.site.offsets:
        return False
    if shapes[0].width != shapes[1].width or any(
        s.lane_stride or s.tile or s.pair_stride for s in shapes
    ):
        return False
    if not isinstance(one.address, Vector):
        return False
    ordered = (sorted(row) if isinstance(row, tuple) else [row, row] for row in one.address.rows)
    return all(b - a >= shapes[0].width for row in ordered for a, b in pairwise(row))
