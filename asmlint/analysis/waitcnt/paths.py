"""Follow suspect loads along a kernel's paths, and prove or show that a use can come too early."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Container, Iterator
from dataclasses import dataclass, field

from asmlint.analysis.lds.polling import polling_read
from asmlint.analysis.values.domain.conditions import Condition, Conditions, atoms_in
from asmlint.analysis.values.execution.interpreter import Observer
from asmlint.analysis.values.execution.runs import Captured, Run
from asmlint.analysis.values.execution.slicing import Question
from asmlint.analysis.values.execution.states import Flight, Pending, State, grouped
from asmlint.analysis.values.exploration import PRECISIONS, Exploration
from asmlint.analysis.values.solver.models import Model
from asmlint.analysis.values.solver.searching import Goal
from asmlint.analysis.values.witness import Given, Witness
from asmlint.analysis.waitcnt.in_flight import KernelScoreboard, Pair
from asmlint.analysis.waitcnt.registers import InFlight
from asmlint.isa.counters import WaitEvent
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel

_MOST_FAILURES = 4  # conditions that no replay has shown, for each precision

_BRANCHES_BEFORE = 3  # a load, that a local proof starts from
_MOST_CHOICES = 24  # atoms of a guard that could have gone either way
_Group = frozenset[Pending]  # each is a load with its event, and then its age


class _Blocks(dict[tuple[Block, _Group], tuple[_Group, frozenset[Pair]]]):
    """What a block makes of some loads in flight, and which uses in it find them so."""

    def __init__(self, counters: KernelScoreboard, loads: Collection[int]) -> None:
        self._counters, self._loads = counters, loads

    def __missing__(self, key: tuple[Block, _Group]) -> tuple[_Group, frozenset[Pair]]:
        events: dict[WaitEvent, dict[int, int]] = defaultdict(dict)
        for (load, event), age in key[1]:
            events[event][load] = age
        state, uses = self._counters.through(key[0], InFlight(events, frozenset()))
        left = (
            ((i, event), age) for event, ages in state.events.items() for i, age in ages.items()
        )
        early = {(use.index, one.at) for use in uses for one in use.awaited if not one.fresh}
        self[key] = frozenset(one for one in left if one[0][0] in self._loads), frozenset(early)
        return self[key]


def _lightened(conditions: Conditions, guard: Condition) -> Condition:
    """Keep only what all the ways to a place have in common, once there are many of them."""
    if guard.depth <= _MOST_CHOICES:
        return guard
    kept = {atom for atom, _ in conditions.literals(guard)}
    if guard.depth - len(kept) <= _MOST_CHOICES:
        return guard
    return conditions.forget(guard, lambda atom: atom not in kept)


@dataclass
class _Uses(Observer):
    """Gathers the conditions under which each use comes too early."""

    exploration: Exploration
    blocks: _Blocks
    early: dict[Pair, dict[Condition, None]] = field(default_factory=lambda: defaultdict(dict))
    _flights: dict[object, Flight] = field(default_factory=dict, init=False)
    _noted: set[tuple[frozenset[Pair], Condition]] = field(default_factory=set, init=False)

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        conditions = self.exploration.values.conditions
        flying = [one for one in state.flight.items() if conditions.meet(one[0], state.guard)]
        for condition, group in flying:
            if early := self.blocks[run.block, group][1]:
                self.found(early, conditions.both(condition, state.guard))
        if not state.flight:
            state.guard = _lightened(conditions, state.guard)
        if (key := (run.block, *flying)) not in self._flights:
            self._flights[key] = self._after(run.block, flying)
        state.flight = self._flights[key]

    def _after(self, block: Block, flying: list[tuple[Condition, _Group]]) -> Flight:
        values, own = self.exploration.values, self.blocks[block, frozenset()][0]
        left = [(one, values.conditions.true) for one in own]
        for condition, group in flying:
            values.budget.spend(len(group))
            left += ((one, condition) for one in self.blocks[block, group][0] - own)
        return grouped(values.conditions, left)

    def found(self, pairs: frozenset[Pair], when: Condition) -> None:
        if (pairs, when) not in self._noted:
            self._noted.add((pairs, when))
            self.exploration.values.budget.spend(len(pairs) // 8)
            for pair in pairs:
                self.note(pair, when)

    def note(self, pair: Pair, when: Condition) -> None:
        self.early[pair][when] = None


@dataclass
class _LocalUses(_Uses):
    """Follows some loads from shortly before they are issued, for as long as they are in flight."""

    approach: Container[Block] = ()

    def is_done(self, state: State, block: Block) -> bool:
        return not state.flight and block not in self.approach


@dataclass
class _Replay(_Uses):
    """Describes how one wave of a launch gets to each use that comes too early."""

    model: Model | None = None
    wave: int = 0
    wanted: Pair = (0, 0)
    trail: list[Block] = field(default_factory=list)
    times: dict[Pair, tuple[int, int]] = field(default_factory=dict)  # blocks run and inputs read

    def _has_wave(self, condition: Condition) -> bool:
        return self.wave in self.exploration.values.threads.waves_in(condition.may)

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        if self._has_wave(state.guard):
            self.trail.append(run.block)
        super().passed(run, state, captured)

    def note(self, pair: Pair, when: Condition) -> None:
        if self.model and pair not in self.times and self._has_wave(when):
            self.times[pair] = len(self.trail), len(self.model.read)
            if pair == self.wanted:
                self.exploration.wind_down()


class PathJudge:
    """Settles the suspects of one kernel, with no more precision than they need.

    It *contains* the pairs of a use and a load that it has proved cannot meet.
    """

    def __init__(self, kernel: Kernel, counters: KernelScoreboard) -> None:
        self._kernel, self._counters = kernel, counters
        self._loads: set[int] = set()  # that are followed
        self._goals: set[Block] = set()
        self._covered: set[int] = set()  # the uses that they are followed to
        self._fixed_points: list[tuple[set[int], set[int], Container[Pair]]] = []
        self._refuted: set[Pair] = set()
        self._open: dict[Pair, dict[Condition, None]] = {}
        self._tried: set[Pair] = set()
        self._failed: set[Condition] = set()
        self._complete = self._is_started = False
        self._locally: set[int] = set()  # the loads that a local proof was tried for
        self.shown: dict[Pair, Witness] = {}

    def __contains__(self, pair: object) -> bool:
        assert isinstance(pair, tuple)
        return pair in self._refuted or any(
            pair[0] in uses and pair[1] in loads and pair not in early
            for uses, loads, early in self._fixed_points
        )

    def settle(self, counters: KernelScoreboard, suspects: set[Pair]) -> bool:
        """Try to refute or to show some suspects. Say whether any of them is now excused."""
        if any(use not in self._covered or load not in self._loads for use, load in suspects):
            self._follow(counters, {use for use, _ in suspects})
        self._prove_locally(suspects)
        if not self._is_started and not any(pair in self for pair in suspects):
            self._is_started = self._prove()
        while not any(pair in self for pair in suspects):
            for pair in sorted(suspects - self._tried):
                self._tried.add(pair)
                if pair not in self.shown:
                    self._settle(pair)
            # One shown load is enough to report a use.
            reported = {use for use, load in suspects if (use, load) in self.shown}
            if any(pair in self for pair in suspects):
                break
            if all(use in reported for use, _ in suspects) or not self._prove():
                return False
        return True

    def _follow(self, counters: KernelScoreboard, uses: set[int]) -> None:
        """Start again, to follow all that may be in flight where some more uses are."""
        blocks = {b for b in self._kernel.blocks if not uses.isdisjoint(range(b.start, b.stop))}
        self._goals = self._goals | blocks
        self._loads = self._loads.union(*map(counters.loads_at, blocks))
        self._exploration = Exploration(self._kernel, Question(self._goals, one_wave=True))
        relevant = self._exploration.runs.slice.relevant
        inside, outside = (
            set[int]().union(
                *(range(b.start, b.stop) for b in self._kernel.blocks if (b in relevant) is way)
            )
            for way in (True, False)
        )
        self._covered, self._open = inside - outside, {}  # a subroutine has a block for each call
        self._blocks, self._precisions = _Blocks(self._counters, self._loads), iter(PRECISIONS)
        self._is_started, self._locally = False, set[int]()
        self._replayed: set[object] = set()  # the launches that have shown all that they can

    def _prove_locally(self, suspects: set[Pair]) -> None:
        """Refute what the few branches before a load, and those after it, rule out alone."""
        exploration, by_blocks = self._exploration, defaultdict[tuple[Block, ...], set[int]](set)
        for load in sorted({load for _, load in suspects} - self._locally):
            by_blocks[tuple(self._kernel.blocks_at(load))].add(load)
            self._locally.add(load)
        for blocks, loads in by_blocks.items():
            early: dict[Pair, dict[Condition, None]] = defaultdict(dict)
            effects = _Blocks(self._counters, loads)
            approaches = (self._approach(block) for block in blocks)
            runs = (
                (_LocalUses(exploration, effects, early, each), each[-1]) for each in approaches
            )
            if all(exploration.prove_from(*run) for run in runs):
                refutes = exploration.refuter.refutes
                left = {pair for pair, ways in early.items() if not all(map(refutes, ways))}
                self._fixed_points.append((self._covered, loads, left))

    def _approach(self, block: Block) -> list[Block]:
        """Return a block with those that must come just before it, the earliest last."""
        found = [block]
        while len(found) <= _BRANCHES_BEFORE and not found[-1].is_entry:
            if len(before := set(found[-1].predecessors)) != 1:
                break
            found += before
        return found

    def _prove(self) -> bool:
        """Run with the next precision that may help, if there is one."""
        exploration = self._exploration
        if self._is_started and not self._complete:
            return False  # a finer one would need even more
        if (precision := next(filter(exploration.is_worth, self._precisions), None)) is None:
            return False
        uses = _Uses(exploration, self._blocks)
        self._complete = exploration.prove(uses, precision)
        self._open = {**({} if self._complete else self._open), **uses.early}
        if self._complete:
            self._fixed_points.append((self._covered, self._loads, set(uses.early)))
        self._tried, self._failed = set(), set()
        return True

    def _settle(self, pair: Pair) -> None:
        refutes = self._exploration.refuter.refutes
        left = [condition for condition in self._open.get(pair, ()) if not refutes(condition)]
        self._open[pair] = dict.fromkeys(left)
        if self._complete and not left:
            self._refuted.add(pair)
        # Where flags in LDS steer the waves, any value that a model gave them would be a guess.
        for condition in left if polling_read(self._kernel) is None else ():
            if condition not in self._failed and len(self._failed) < _MOST_FAILURES:
                if self._show(pair, condition):
                    return
                self._failed.add(condition)

    def _models(self, condition: Condition) -> Iterator[tuple[Model, int]]:
        threads = self._exploration.values.threads
        waves = threads.waves_in(condition.may)
        by_wave = any(atom.varies for atom in atoms_in(condition))
        for wave in dict.fromkeys((*waves[:2], waves[-1]) if by_wave else waves[:1]):
            if model := self._exploration.find_model([Goal(condition, wave * threads.wave_size)]):
                yield model, wave

    def _show(self, pair: Pair, condition: Condition) -> bool:
        exploration = self._exploration
        for model, wave in self._models(condition):
            if (launch := (model.inputs, wave)) in self._replayed:
                continue
            replay = _Replay(exploration, self._blocks, model=model, wave=wave, wanted=pair)
            if exploration.replay(replay, model, wave + 1) or pair not in replay.times:
                self._replayed.add(launch)
            for found, (blocks, read) in replay.times.items():
                if found not in self.shown:
                    trail = replay.trail[:blocks]
                    self.shown[found] = exploration.witness(model, read, wave, trail, wave + 1)
            if pair in self.shown:
                return True
        return False

    def unknowns(self, pair: Pair) -> list[Given]:
        """Return the inputs on which it depends whether a suspect can happen."""
        return self._exploration.unknowns((), self._open.get(pair, ()))
