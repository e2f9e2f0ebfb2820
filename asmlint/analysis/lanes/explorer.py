"""Follow a kernel's paths, one wave at a time from barrier to barrier.

Paths are never merged. One forks where a condition is unknown, a few times for each edge, and
is dropped a few barriers after the last thing that was new. That finds faults; it proves nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Protocol

from asmlint.analysis.lanes.accesses import Accesses, Segment, shapes_in
from asmlint.analysis.lanes.behaviour import LdsBehaviour, Lopsided, Unpaired
from asmlint.analysis.lanes.epochs import Activity, Carried, Epoch, Route
from asmlint.analysis.lanes.formulas import Inputs
from asmlint.analysis.lanes.goals import Goals, distances
from asmlint.analysis.lanes.launching import distinct_entries, first_registers
from asmlint.analysis.lanes.lowering import CONDITION, Assignment
from asmlint.analysis.lanes.meetings import Precedence, Tally, UnmatchedError
from asmlint.analysis.lanes.slicing import take_slice
from asmlint.analysis.lanes.steps import Compiler
from asmlint.analysis.lanes.values import Term, Values
from asmlint.analysis.lanes.wave import UndecidedError, Wave
from asmlint.analysis.lanes.witness import Witness
from asmlint.analysis.lds.barriers import Role, role_of, roles_in
from asmlint.isa.lds import Use
from asmlint.isa.registers import VGPR0
from asmlint.isa.semantics.scalar import BRANCHES
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.syntax.cancellation import checkpoint

FORKS_IN_LOOP, FORKS_ELSEWHERE = 4, 2  # for each edge
REFUSALS = 12  # an edge for which no inputs were found so often is not tried again
IDLE_BARRIERS = 3
# Further barriers to pass in search of an access or edge that no path has reached. One that
# follows a decision counts four times.
PATIENCE = 600
# A loop that is still going after so many trips has what changes in it made unknown. Registers
# are compared over a period that any double, triple or quadruple buffering divides.
LONG_LOOP, PERIOD = 132, 12
STEPS_PER_INSTRUCTION, LEAST_STEPS = 100, 1_500_000

# A step of a block at which a condition is decided, and the mark of the wave that is there.
_Site = tuple[Block, int, Hashable]


class Probe(Protocol):
    """Something else to follow along each wave's path."""

    goals: set[Block]  # a path is followed for as long as it can reach one of these

    def after(self, block: Block, mark: frozenset[Any]) -> frozenset[Any]:
        """Return a wave's mark at the end of a block. Edges are tried anew for each mark."""


@dataclass(eq=False)
class _Path:
    waves: list[Wave]
    witness: Witness
    choices: dict[Hashable, bool] = field(default_factory=dict)  # for later waves to follow
    arrived: list[int | None] = field(default_factory=list)  # the barrier of each wave so far
    idle: int = 0
    last: tuple[Epoch, set[int]] | None = None  # the last epoch, and the barriers that ended it
    tally: Tally = field(default_factory=Tally)

    def copy(self) -> _Path:
        witness = self.witness.copy()
        waves = [wave.copy(witness.decided) for wave in self.waves]
        choices, arrived = dict(self.choices), list(self.arrived)
        return _Path(waves, witness, choices, arrived, last=self.last, tally=self.tally.copy())


def explore(kernel: Kernel) -> LdsBehaviour:
    """Recover a kernel's LDS accesses. With no workgroup size, only the first wave is run."""
    ops = kernel.code.ops
    touching = shapes_in(kernel)
    holders = {
        block: indices
        for block in kernel.blocks
        if (indices := [i for i in range(block.start, block.stop) if ops[i] in touching])
    }
    aperture = any("shared_base" in op.statement.text for op in kernel.distinct_ops)
    behaviour = LdsBehaviour(
        sorted({index for found in holders.values() for index in found}),
        any(shape.use is not Use.READ for shape in touching.values()),
        [index for index in kernel.indices if "flat" in ops[index].desc.tags] if aperture else [],
    )
    if kernel.launched and (holders or roles_in(kernel)):
        _Explorer(kernel, behaviour, set(holders)).run()
    return behaviour


def search(kernel: Kernel, probe: Probe) -> bool:
    """Take a probe along a kernel's paths, and say whether the search came to its end."""
    behaviour = LdsBehaviour([], writes=False, flat=[])
    _Explorer(kernel, behaviour, set(probe.goals), probe).run()
    return not behaviour.cut_short


def run_with(kernel: Kernel, index: int, after: bool, extra: Assignment) -> None:
    """Follow a kernel's paths for a short while, with one more step before or after an op."""
    holders = set(kernel.blocks_at(index))
    behaviour = LdsBehaviour([], writes=False, flat=[])
    explorer = _Explorer(kernel, behaviour, holders, extra={index if after else ~index: extra})
    explorer.budget //= 8
    explorer.run()


class _Explorer:
    def __init__(
        self,
        kernel: Kernel,
        behaviour: LdsBehaviour,
        holders: set[Block],
        probe: Probe | None = None,
        extra: Mapping[int, Assignment] | None = None,
    ) -> None:
        self.probe = probe
        self.kernel, self.behaviour, self.ops = kernel, behaviour, kernel.code.ops
        # Asynchronous transfers are turned off lane by lane, with an address that is out of range.
        asynchronous = bool(kernel.ops_where("async_cnt"))
        self.values = Values(kernel.code.subtarget.wave_size, masks_by_address=asynchronous)
        self.accesses = Accesses(self.values, kernel.code.subtarget.lds_bytes)
        self.slice = take_slice(kernel, extra or {})
        self.steps = Compiler(kernel, self.slice, self.values, self.accesses)
        self.waiting: list[_Path] = []
        self.taken: Counter[tuple[_Site, bool]] = Counter()
        self.refused: Counter[tuple[_Site, bool]] = Counter()
        self.activities: dict[tuple[Carried, tuple[Segment, ...], int | None], Activity] = {}
        self.picks: dict[tuple[Block, int], Block] = {}
        self.seen: dict[tuple[Activity, ...], Epoch] = {}
        lining_up = set(roles_in(kernel))
        self.splits_barriers = any(role_of(op) is not Role.WHOLE for op in lining_up)
        barriers = {
            b for b in kernel.blocks if not lining_up.isdisjoint(self.ops[b.start : b.stop])
        }
        self.relevant = distances(holders | barriers)  # past these, a wave is as good as ended
        forks = (block for block in self.relevant if len(block.successors) > 1)
        self.goals = Goals(holders, forks, probe.goals if probe else set())
        self.leading_to = cache(lambda block: distances({block}))
        self.patience = PATIENCE
        size = sum(block.stop - block.start for block in kernel.blocks)
        self.budget = max(LEAST_STEPS, STEPS_PER_INSTRUCTION * size) // (4 if probe else 1)

    def run(self) -> None:
        self.waiting += map(self._first_path, distinct_entries(self.kernel))
        while self.waiting and self.budget > 0:
            self._follow(self.waiting.pop())
        self.behaviour.accesses = self.accesses.resolved
        self.behaviour.unresolved = self.accesses.unresolved
        self.behaviour.unfollowed |= self.steps.unfollowed
        self.behaviour.cut_short = self.budget <= 0

    def _first_path(self, entry: Block) -> _Path:
        values, kernel, witness = self.values, self.kernel, Witness()
        ids_known = bool(kernel.workgroup_size or (kernel.one_dimensional and not self.probe))
        waves = []
        for n, cells in enumerate(first_registers(kernel, values, self.slice.constants, ids_known)):
            wave = Wave(values, witness.decided, cells, entry, n, resumed_at=entry.start)
            self._enter(wave, entry, entry)
            waves.append(wave)
        return _Path(waves, witness)

    def _follow(self, path: _Path) -> None:
        while self.budget > 0:
            for wave in path.waves[len(path.arrived) :]:
                path.arrived.append(self._advance(path, wave))
            decided = bool(path.choices)
            self._count_barriers(path)
            self._close_epoch(path)
            live = [wave.block for wave in path.waves if wave.block]
            if not live:
                return
            if path.idle > IDLE_BARRIERS:
                if self.patience <= 0 or not any(map(self.goals.lie_ahead_of, live)):
                    return
                self.patience -= 0 if self.probe else 4 if decided else 1

    def _advance(self, path: _Path, wave: Wave) -> int | None:
        """Run a wave to its next barrier, and return it; or to its end."""
        while (block := wave.block) and self.budget > 0:
            checkpoint()
            steps, position, registers = self.steps[block], wave.position, wave.registers
            try:
                for position in range(wave.position, len(steps)):
                    destination, results, work = steps[position]
                    if results is not None:
                        registers[destination] = results[work(registers)]
                    elif (barrier := work(wave)) is not None:
                        self.budget -= position + 1 - wave.position
                        wave.position = position + 1
                        return int(barrier)
            except UndecidedError as undecided:
                wave.position = position
                self._choose(path, wave, block, undecided.condition)
                continue
            self.budget -= len(steps) + 1 - wave.position
            if self.probe:
                wave.mark = self.probe.after(block, wave.mark)
            if block in self.goals.unreached:
                self.goals.unreached.remove(block)
                self.patience = PATIENCE
            self._enter(wave, block, self._successor(wave, block))
        return None

    def _successor(self, wave: Wave, block: Block) -> Block | None:
        if block.exits_to_unknown:
            return None
        conditional = "conditional" in self.ops[block.stop - 1].desc.tags
        if conditional and not self._jumps(block, bool(wave.registers[CONDITION])):
            return block.fallthrough
        if len(block.jumps) > 1:
            address = wave.registers[CONDITION]
            if isinstance(address, int):
                landing = self.kernel.code.index_at(address)
                return next((after for after in block.jumps if after.start == landing), None)
            key = block, wave.visit(block)  # waves in step go the same way
            if key not in self.picks:
                self.picks[key] = self.goals.nearest(block.jumps)
            return self.picks[key]
        return block.jumps[0] if block.jumps else None if conditional else block.fallthrough

    def _jumps(self, block: Block, condition: bool) -> bool:
        return condition == BRANCHES.get(self.ops[block.stop - 1].desc.opcode, ("", True))[1]

    def _enter(self, wave: Wave, before: Block, block: Block | None) -> None:
        if block and before in self.goals.untaken and self.goals.take(before, block):
            self.patience = PATIENCE
        if block is None or block not in self.relevant:
            wave.block, wave.last = None, None if before.exits_to_unknown else block or before
            return
        wave.block, wave.position = block, 0
        wave.trail.append(block)
        if block.loops and block.loops[-1] is block:
            trip = wave.trips[block] = wave.trips.get(block, 0) + 1 if block in before.loops else 1
            wave.guessing |= trip > 1 and bool(wave.decided)
            if trip >= LONG_LOOP - PERIOD and trip % PERIOD == 0:
                self._forget_changes(wave, block, trip)
            if trip > LONG_LOOP + 2 * PERIOD:  # it waits for something that the text does not show
                wave.block = None

    def _forget_changes(self, wave: Wave, head: Block, trip: int) -> None:
        earlier = wave.snapshots.get(head) if trip >= LONG_LOOP else None
        for cell, value in enumerate(earlier or ()):
            if (now := wave.registers[cell]) != value:
                uniform = cell < VGPR0 or isinstance(now, int | Term)
                wave.registers[cell] = (
                    self.values.root((head, trip, cell, now)) if uniform else None
                )
        wave.snapshots[head] = wave.registers.copy()

    def _choose(self, path: _Path, wave: Wave, block: Block, condition: Term) -> None:
        """Decide a condition, and leave the other way for later if it is worth following."""
        site = self._site(wave, block)
        visit = site[:2], wave.visit(site[:2])
        limit = FORKS_IN_LOOP if block.loops else FORKS_ELSEWHERE
        followed = path.choices.get(visit)
        ways = self._preference(wave, block) if followed is None else [followed, not followed]
        novel = [
            way
            for way in ways
            if followed is None
            and self.taken[site, way] < limit
            and (self.probe or self.refused[site, way] < REFUSALS)
        ]
        options = self._feasible(path, site, condition, novel)
        if options:
            path.idle = 0
        for way in sorted(ways, key=lambda way: self.refused[site, way] >= REFUSALS):
            if not options and way not in novel:
                options = self._feasible(path, site, condition, [way])
        for fork, (way, inputs) in reversed(list(enumerate(options))):
            taker = path.copy() if fork else path
            taker.witness.assume(condition, way, inputs)
            taker.choices.setdefault(visit, way)
            self.taken[site, way] += followed is None
            if fork:
                self.waiting.append(taker)

    def _site(self, wave: Wave, block: Block) -> _Site:
        return block, wave.position, self.probe.after(block, wave.mark) if self.probe else None

    def _feasible(
        self, path: _Path, site: _Site, condition: Term, ways: list[bool]
    ) -> list[tuple[bool, Inputs]]:
        found = [(way, path.witness.find(condition, way)) for way in ways]
        self.budget -= path.witness.effort
        path.witness.effort = 0
        self.refused.update((site, way) for way, inputs in found if inputs is None)
        return [(way, inputs) for way, inputs in found if inputs is not None]

    def _preference(self, wave: Wave, block: Block) -> list[bool]:
        """Order a condition's outcomes: toward what is unreached, out of a long stay in a loop."""
        is_branch = "conditional" in self.ops[block.stop - 1].desc.tags and (
            wave.position == len(self.steps[block]) - 1
        )
        overstayed = any(wave.trips.get(head, 0) > FORKS_IN_LOOP for head in block.loops[-1:])

        def rank(way: bool) -> tuple[float, ...]:
            taken = self.taken[self._site(wave, block), way]
            if not is_branch:
                return (taken,)
            after = next(iter(block.jumps), None) if self._jumps(block, way) else block.fallthrough
            stays = after is not None and overstayed and block.loops[-1] in after.loops
            new = after in self.goals.untaken.get(block, ())
            return stays, not new, after is None or not self.goals.lie_ahead_of(after), taken

        return sorted((False, True), key=rank)

    def _count_barriers(self, path: _Path) -> None:
        """Note a barrier that some waves wait at while another has gone on past it to the end.

        A wave that leaves by an exit of its own is no fault: barriers count only live waves.
        """
        waiting = [(n, barrier) for n, barrier in enumerate(path.arrived) if barrier is not None]
        for number, barrier in waiting:
            passed = path.waves[number].barriers
            passed[barrier] = (passed[barrier] or 0) + 1
        for number, wave in enumerate(path.waves if waiting and self.budget > 0 else ()):
            other = path.waves[waiting[0][0]]
            ended = wave.last if wave.trail and wave.signalled is None else None
            if ended and other.block and other.block in self.leading_to(ended):
                own, others = wave.barriers.whole(), other.barriers.whole()
                extra = (at for at, times in others.items() if times > own.get(at, 0))
                unmet = frozenset(own.keys() - others.keys())
                self.behaviour.lopsided.setdefault(
                    next(extra, waiting[0][1]),
                    Lopsided(
                        waiting[0][0], number, bool(wave.barriers and other.block.loops), unmet
                    ),
                )

    def _close_epoch(self, path: _Path) -> None:
        activities, trails = {}, {}
        for number, (wave, barrier) in enumerate(zip(path.waves, path.arrived, strict=True)):
            if wave.trail:
                key = (
                    wave.carried,
                    tuple(wave.segments),
                    wave.signalled if barrier is None else barrier,
                )
                if (activity := self.activities.get(key)) is None:
                    activity = self.activities[key] = Activity(*key)
                    self.budget -= 2 * len(activity.accesses)
                stop = wave.trail[-1].stop if barrier is None else barrier
                activities[number] = activity
                trails[number] = wave.trail, wave.resumed_at, stop
                wave.carried, wave.segments, wave.resumed_at = activity.left, [], stop + 1
                # A wave that signals and ends can leave accesses for the next epoch to meet.
                wave.trail = wave.trail[-1:] if key[2] is not None else []
                wave.resumed_at -= barrier is None
                wave.signalled = None
        barriers = {barrier for barrier in path.arrived if barrier is not None}
        if self.splits_barriers:
            self._pair_halves(path, activities)
        path.arrived, path.choices, path.idle = [], {}, path.idle + 1
        if (together := tuple(activities.values())) not in self.seen:
            routes = {n: Route(tuple(trail), *ends) for n, (trail, *ends) in trails.items()}
            self.seen[together] = Epoch(activities, routes)
            path.idle = 0
            self.behaviour.epochs.append(self.seen[together])
        epoch = self.seen[together]
        if self.splits_barriers:
            self._order_meetings(path, epoch)
        if path.last:
            for crossed in path.last[1]:
                self.behaviour.crossings.setdefault(crossed, set()).add((path.last[0], epoch))
        path.last = epoch, barriers

    def _pair_halves(self, path: _Path, activities: dict[int, Activity]) -> None:
        """Note a wait with no signal, and a signal that no wait follows."""
        unpaired = self.behaviour.unpaired
        nobody_waits = self.budget > 0 and all(barrier is None for barrier in path.arrived)
        for number, activity in activities.items():
            signals, barrier = activity.signals, path.arrived[number]
            if len(signals) > 1:
                unpaired[signals[0]] = Unpaired(number, signals[1])
            elif signals and nobody_waits and path.waves[number].last:
                unpaired.setdefault(signals[0], Unpaired(number))
            elif not signals and barrier is not None and role_of(self.ops[barrier]) is Role.WAIT:
                unpaired.setdefault(barrier, Unpaired(number))

    def _order_meetings(self, path: _Path, epoch: Epoch) -> None:
        stops = {number: activity.stops for number, activity in epoch.activities.items()}
        if any(stops.values()) and self.budget > 0:
            try:
                path.tally.add(stops)
                epoch.precedence = epoch.precedence or Precedence(stops)
            except UnmatchedError as error:
                self.behaviour.unfollowed.add(error.at)
