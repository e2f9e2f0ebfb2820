"""Take some waves from one barrier to the next, along every path at once.

All waves run in step, as the lanes of a wave do. A branch parts them into two states, each with
its condition, and states that come to the same place are merged again.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from heapq import heappop, heappush
from itertools import chain, takewhile
from operator import eq
from typing import Any

from asmlint.analysis.values.domain.conditions import Condition, atoms_in
from asmlint.analysis.values.domain.evaluation import apply
from asmlint.analysis.values.domain.threads import BY_THREAD, BY_WAVE
from asmlint.analysis.values.domain.values import Values
from asmlint.analysis.values.domain.words import equal
from asmlint.analysis.values.execution.cells import CONDITION
from asmlint.analysis.values.execution.inputs import Inputs
from asmlint.analysis.values.execution.loops import Loop, LoopRules
from asmlint.analysis.values.execution.operations import Frame, unknown
from asmlint.analysis.values.execution.runs import Captured, Run, Runs
from asmlint.analysis.values.execution.slicing import forks
from asmlint.analysis.values.execution.states import Stamp, State, address_key, merge
from asmlint.isa.registers import EXEC_LO, VGPR0
from asmlint.isa.semantics.scalar import BRANCHES
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel

MOST_APART = 64  # states at one place that are kept apart because their addresses differ
_LONG_GUARD = 64  # tests; in a shorter one, those that follow from it keep merged guards simple


class Observer:
    """Gathers the answer to a question while waves are run."""

    def opened(self, states: list[State], previous: list[Any]) -> Any:
        """Start a barrier interval, and return what stands for it. `previous` may yet grow."""

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        """Note that some waves have gone through a run, and update what they have in flight."""

    def is_done(self, state: State, block: Block) -> bool:
        """Say whether nothing more can be learned from waves that are about to enter a block."""
        return False

    def closed(self, outcome: Outcome) -> None:
        """End a barrier interval."""

    def outdated(self, operation: Any, born: int) -> Any:
        """Restate an operation in flight so that it does without the symbols from one on."""
        return operation


@dataclass
class Outcome:
    """Where waves got to."""

    waiting: dict[int, list[State]] = field(default_factory=dict)  # by barrier; each is past it
    ended: list[State] = field(default_factory=list)
    excluded: list[Condition] = field(default_factory=list)  # no launch needs these to hold


@dataclass
class Interpreter:
    """Runs one slice of one kernel. With no rules for loops, they are simply unrolled."""

    kernel: Kernel
    values: Values
    runs: Runs
    inputs: Inputs
    observer: Observer
    rules: LoopRules | None = None
    refutes: Callable[[Condition], bool] | None = None  # a closer look than intervals give
    rough_flights: bool = False  # where paths join, forget on which of them something is in flight
    forked: bool = False  # some branch has depended on an input

    def advance(self, starts: Iterable[State]) -> Outcome:
        """Run some waves until all have reached a barrier or ended."""
        pending: dict[Stamp, list[State]] = {}
        order: list[Stamp] = []
        loops: dict[Hashable, Loop] = {}
        leavers: dict[Hashable, State] = {}  # that left each loop on its latest trip
        outcome = Outcome()

        def put(state: State) -> None:
            if (stamp := state.stamp) not in pending:
                heappush(order, stamp)
            pending.setdefault(stamp, []).append(state)

        for state in starts:
            put(state)
        while order:
            for state in self._merged(pending.pop(heappop(order))):
                if self.rules and not state.run.rank and state.run.position.is_head:
                    key = state.run, state.trips[:-1]
                    if key not in loops:
                        loops[key] = Loop(self.rules, state.run, in_step=False)
                    leaver = leavers.pop(state.run.position.loops, None)
                    if not (going := self._next_trip(loops[key], state, leaver, outcome)):
                        continue
                    state = going
                around = state.run.position.loops
                for follower in self._through_block(state, outcome):
                    put(follower)
                    if around and follower.run.position.loops == around[:-1]:
                        leavers[around] = follower
        for barrier, states in outcome.waiting.items():
            by_call: dict[Run, list[State]] = {}  # each call of a subroutine returns elsewhere
            for state in states:
                by_call.setdefault(state.run, []).append(state)
            merged = (self._merged(own, at_barrier=True) for own in by_call.values())
            outcome.waiting[barrier] = list(chain.from_iterable(merged))
        self._exclude(outcome)
        return outcome

    def _exclude(self, outcome: Outcome) -> None:
        """Keep waves from seeming to go on alone, just where others were dropped."""
        conditions = self.values.conditions
        if any(state.guard.varies for states in outcome.waiting.values() for state in states):
            for states in outcome.waiting.values():
                for state in states:
                    state.guard = reduce(conditions.without, outcome.excluded, state.guard)
                states[:] = [state for state in states if state.guard is not conditions.false]

    def _next_trip(
        self, loop: Loop, state: State, leaver: State | None, outcome: Outcome
    ) -> State | None:
        if state.trips[-1] and self.is_refuted(state.guard):
            self._rule_out(state.guard, outcome)
            return None
        going, hypothesis = loop.arrive([state], state.trips[-1])
        if not going and hypothesis and not (hypothesis.divergent or hypothesis.weakened):
            # The hypothesis stands for the last trip too, so its symbols can be those of that trip.
            outcome.excluded.append(self.values.conditions.for_some_thread(state.guard))
        elif not going and leaver and state.trips[-1] and not self.refutes:
            # These waves leave too, on some trip. Forgetting why keeps them with the others.
            leaver.guard = self.values.conditions.either(leaver.guard, state.guard)
        return going[0] if going else None

    def _rule_out(self, guard: Condition, outcome: Outcome) -> None:
        if not any(atom.varies for atom in atoms_in(guard)):
            outcome.excluded.append(self.values.conditions.for_some_thread(guard))

    def _merged(self, states: list[State], at_barrier: bool = False) -> list[State]:
        """Merge states, but for those that cannot both occur and have different addresses."""
        if len(states) == 1:
            return states
        # Paths of the same waves go first, so that what all the waves share comes out the same.
        alike: dict[int, list[State]] = {}
        for state in states:
            alike.setdefault(state.guard.may, []).append(state)
        if 1 < len(alike) < len(states):
            states = [state for each in alike.values() for state in self._merged(each, at_barrier)]
        conditions, kept = self.values.conditions, list[tuple[Hashable, State]]()
        for state in states:
            key, where = address_key(self.values, state), conditions.for_some_thread(state.guard)
            for other_key, other in kept:
                if (
                    at_barrier
                    and state.trips != other.trips
                    and not state.guard.may & other.guard.may
                ):
                    continue  # they play different parts, as in ping-pong code
                together = conditions.meet(where, conditions.for_some_thread(other.guard))
                if key == other_key or together or len(kept) >= MOST_APART:
                    self.merge([other], [state])
                    break
            else:
                kept.append((key, state))
        return [state for _, state in kept]

    def merge(self, groups: Sequence[State], others: Sequence[State]) -> None:
        """Make some states stand for as many others too."""
        conditions, coin = self.values.conditions, None
        for one, other in zip(groups, others, strict=True):
            if (shared := conditions.both(one.guard, other.guard)) is not conditions.false:
                # A hypothesis has forgotten how it was reached, so something unknown must choose.
                by_wave = any(atom.varies for atom in atoms_in(shared))
                coin = coin or self.values.truth(self.inputs.moment(BY_WAVE * by_wave))
                one.guard = conditions.without(one.guard, conditions.both(shared, coin))
                other.guard = conditions.without(other.guard, one.guard)
            merge(self.values, one, other, self.rough_flights)

    def _through_block(self, state: State, outcome: Outcome) -> Iterator[State]:
        frame = Frame(self.values, self.inputs, state)
        while True:
            run = state.run
            self.values.budget.spend(4 + len(run.steps))
            self.observer.passed(run, state, run.execute(frame))
            if run.after is None:
                break
            state.run = run.after
            if run.barrier is not None:
                state.inductions = ()
                outcome.waiting.setdefault(run.barrier, []).append(state)
                return
        ways = self._ways(frame, run.block, outcome)
        for number, (guard, block) in enumerate(ways, 1):
            follower = state if number == len(ways) else state.copy()
            follower.guard = guard
            if block is None or block not in self.runs.slice.relevant:
                follower.last = None if run.block.exits_to_unknown else block or run.block
                outcome.ended.append(follower)
            elif not self.observer.is_done(follower, block):
                yield self._enter(follower, run.block, block)

    def _ways(
        self, frame: Frame, block: Block, outcome: Outcome
    ) -> list[tuple[Condition, Block | None]]:
        """Return where waves go at the end of a block, with the condition for each way."""
        values, conditions, code = self.values, self.values.conditions, self.kernel.code
        op, guard = code.ops[block.stop - 1], frame.state.guard
        if shortcut := self.runs.slice.shortcuts.get(block):
            return [(guard, shortcut)]
        first = block.jumps[0] if block.jumps else None
        if not forks(op, block) or not block.successors:
            return [(guard, first or block.fallthrough)]
        if self.runs.slice.relevant.isdisjoint(block.successors):
            return [(guard, after) for after in block.successors]  # the test is not in the slice
        tested = frame.seen(frame.state.registers[CONDITION])
        if "conditional" in op.desc.tags:
            jumps_if_set = BRANCHES.get(op.desc.opcode, ("", True))[1]
            taken, otherwise = (first, block.fallthrough)[:: 1 if jumps_if_set else -1]
            tests = [(values.truth(tested), taken)]
        else:
            *named, otherwise = block.jumps
            hits = (apply(values, equal, tested, code.addresses[one.start]) for one in named)
            tests = list(zip(map(values.truth, hits), named, strict=True))
        ways = []
        for test, target in [*tests, (conditions.true, otherwise)]:
            test = conditions.any_lane(test)
            if guard.depth > _LONG_GUARD:  # a test that follows from it would only add length
                test = values.comparisons.decided(test, guard)
            ways.append((conditions.both(guard, test), target))
            guard = conditions.without(guard, test)
            self.forked |= test.atom is not None
        ways = [way for way in ways if way[0] is not conditions.false]
        if len(ways) > 1 and (test := tests[0][0]).atom:
            for way in [way for way in ways if not values.comparisons.is_possible(way[0], test)]:
                ways.remove(way)
                self._rule_out(way[0], outcome)
        return ways

    def is_refuted(self, guard: Condition) -> bool:
        """Say whether a closer look, if this run takes them, proves that no wave meets a guard."""
        return bool(self.refutes and self.refutes(guard))

    def _enter(self, state: State, source: Block, block: Block) -> State:
        before, state.run = state.run.position.loops, self.runs[block]
        loops, _, is_head = state.run.position
        if before or loops:
            kept = sum(1 for _ in takewhile(bool, map(eq, before, loops)))
            trips = [*state.trips[:kept], *[0] * (len(loops) - kept)]
            state.crossed *= state.crossed <= kept
            if is_head and kept == len(loops):
                trips[-1] += 1
                state.crossed = state.crossed or kept
                # A loop is there to go round, so its second trip is no guess.
                state.guessing |= trips[-1] > 1 and state.guard.atom is not None
            elif is_head:  # the first trip's first barrier is where the next is compared with it
                state.crossed = state.crossed or len(loops)
            state.trips = tuple(trips)
            if state.inductions:
                state.inductions = tuple(one for one in state.inductions if one.depth <= kept)
        if source.exits_to_unknown:  # a call, which may leave anything in any register but EXEC
            frame = Frame(self.values, self.inputs, state, source.stop - 1)
            for cell in state.run.live:
                if cell not in (EXEC_LO, EXEC_LO + 1):
                    state.registers[cell] = unknown(
                        cell, BY_THREAD if cell >= VGPR0 else BY_WAVE, frame
                    )
        return state
