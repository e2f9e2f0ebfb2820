"""Which memory operations are still in flight at each instruction, and who is too early."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from asmlint.analysis.dataflow import solve
from asmlint.isa.counters import LDS, QUEUES, VECTOR_MEMORY, Counter, Queue
from asmlint.isa.selectors import matches
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Kind, Op
from asmlint.program.places import Place


@cache
def queues_of(kind: Kind) -> tuple[Queue, ...]:
    """Return the queues that an instruction joins."""
    return tuple(queue for queue in QUEUES if matches(queue.selector, kind.tags))


class InFlight(NamedTuple):
    """The state between blocks."""

    # For each queue, its instructions with the fewest younger ones that any path gives them.
    queues: dict[Queue, dict[int, int]]
    fresh: frozenset[int]  # those with no conditional branch since, on some path


class Awaited(NamedTuple):
    """An operation that must end before an instruction can run."""

    at: int
    queue: Queue
    weakest: int  # the count of the weakest wait that ends it
    registers: int
    fresh: bool


@dataclass
class EarlyUse:
    """An instruction that touches registers which a memory operation has not released."""

    block: Block
    index: int
    awaited: list[Awaited]

    @property
    def counts(self) -> dict[Counter, int]:
        """The weakest wait that suffices."""
        counts: dict[Counter, int] = {}
        for one in self.awaited:
            counter = one.queue.counter
            counts[counter] = min(one.weakest, counts.get(counter, one.weakest))
        return counts


_NOTHING = InFlight({}, frozenset())


def _join(one: InFlight, other: InFlight) -> InFlight:
    queues = dict(one.queues)
    for queue, ages in other.queues.items():
        mine = queues.get(queue, {})
        queues[queue] = mine | {i: min(age, mine.get(i, age)) for i, age in ages.items()}
    return InFlight(queues, one.fresh | other.fresh)


class Tracker:
    """Follows the counters through one block."""

    def __init__(self, ops: list[Op], state: InFlight) -> None:
        self.ops = ops
        # An operation's age is its queue's clock less the time at which it joined.
        self.clocks = dict.fromkeys(QUEUES, 0)
        self.joined: dict[Queue, dict[int, int]] = {queue: {} for queue in QUEUES}
        for queue, ages in state.queues.items():
            self.joined[queue] = {index: -age for index, age in ages.items()}
        self.fresh = set(state.fresh)
        self.busy = 0  # at least the registers that are held
        self.wait({})

    def ages(self, queue: Queue) -> dict[int, int]:
        """Return what may be in flight in a queue, each with the number of younger ones."""
        clock, limit = self.clocks[queue], self._capacity(queue)
        return {i: clock - time for i, time in self.joined[queue].items() if clock - time < limit}

    def _capacity(self, queue: Queue) -> int:
        return queue.counter.maximum

    def _held(self, queue: Queue, index: int) -> int:
        op = self.ops[index]
        return op.registers("data0 data1 src0 src1 src2 src3") if queue.holds_sources else op.writes

    def issue(self, index: int, queues: Iterable[Queue]) -> None:
        """Add an operation."""
        for queue in queues:
            self.clocks[queue] += queue.ordered
            self.joined[queue][index] = self.clocks[queue]
            self.busy |= self._held(queue, index)
        self.fresh.add(index)

    def overtake(self, queues: Iterable[Queue]) -> None:
        """Age what is in flight by an operation that is not itself followed."""
        for queue in queues:
            self.clocks[queue] += queue.ordered

    def wait(self, counts: Mapping[Counter, int]) -> None:
        """End what a wait ends."""
        busy = 0
        for queue, joined in self.joined.items():
            if joined:
                oldest = self.clocks[queue] - counts.get(queue.counter, self._capacity(queue))
                joined = self.joined[queue] = {i: t for i, t in joined.items() if t > oldest}
                for index in joined:
                    busy |= self._held(queue, index)
        self.busy = busy

    def must_check(self, op: Op) -> bool:
        """Say whether an instruction needs a look even if it touches no busy register."""
        return False

    def awaited_by(self, op: Op) -> list[Awaited]:
        """Return the operations that must end before an instruction."""
        own, found = queues_of(op.kind), []
        for queue, joined in self.joined.items():
            # Results of one ordered queue land in order, so one may overwrite another.
            in_order = queue.ordered and queue in own
            touched = op.writes if queue.holds_sources else op.reads | op.writes * (not in_order)
            for index, age in self.ages(queue).items() if joined else ():
                # If this one would overflow the counter, it first stalls for the oldest.
                if (shared := self._held(queue, index) & touched) and (
                    age + in_order < queue.counter.maximum
                ):
                    found.append(Awaited(index, queue, age, shared, index in self.fresh))
        return found

    def state(self, branches: bool) -> InFlight:
        """Return the state at the end of the block."""
        queues = {q: ages for q in QUEUES if self.joined[q] and (ages := self.ages(q))}
        fresh = () if branches else (i for ages in queues.values() for i in ages if i in self.fresh)
        return InFlight(queues, frozenset(fresh))


class PedanticTracker(Tracker):
    """Follows the counters as LLVM does.

    It takes no credit for a full counter, trusts no partial wait while a counter has an
    unordered operation, orders LDS reads of one register, and lets no LDS access pass any DMA.
    """

    drains_at_barrier = False

    def _capacity(self, queue: Queue) -> int:
        return 1 << 30

    def ages(self, queue: Queue) -> dict[int, int]:
        weakest = queue.counter.maximum - 1
        return {index: min(age, weakest) for index, age in super().ages(queue).items()}

    def _mixed(self, counter: Counter) -> bool:
        return any(self.joined[q] for q in QUEUES if q.counter is counter and not q.ordered)

    def wait(self, counts: Mapping[Counter, int]) -> None:
        super().wait({c: count for c, count in counts.items() if not (count and self._mixed(c))})

    def must_check(self, op: Op) -> bool:
        return op.kind.opcode == "s_barrier" or "ds" in op.kind.tags

    def awaited_by(self, op: Op) -> list[Awaited]:
        own, found = queues_of(op.kind), []
        drains = self.drains_at_barrier and op.kind.opcode == "s_barrier"
        touches_lds = LDS in own and "addr" in op.operands and "permute" not in op.kind.opcode
        for queue in QUEUES:
            exempt = queue is VECTOR_MEMORY and queue in own
            touched = op.writes if queue.holds_sources else op.reads | op.writes * (not exempt)
            for index, age in self.ages(queue).items():
                shared = self._held(queue, index) & touched
                if shared or drains or (touches_lds and "lds_dma" in self.ops[index].kind.tags):
                    count = 0 if self._mixed(queue.counter) else age
                    found.append(Awaited(index, queue, count, shared, index in self.fresh))
        return found


class Counters:
    """The counters throughout a kernel, as if each early use had been given its wait."""

    def __init__(
        self,
        kernel: Kernel,
        pedantic_after: Counters | None = None,
        excused: Collection[tuple[int, int]] = (),
        as_written: bool = False,
    ) -> None:
        """With `pedantic_after`, find what LLVM would add once those uses are repaired.

        `excused` has pairs of a use and a load that is known not to be in flight there.
        With `as_written`, an early use is not given its wait.
        """
        self._excused, self._as_written = excused, as_written
        self._kernel, self._ops = kernel, kernel.code.ops
        self._pedantic = pedantic_after is not None
        uses = pedantic_after.early_uses() if pedantic_after else []
        self._given = {use.index: use.counts for use in uses}
        self._early: dict[Block, list[EarlyUse]] = {}
        self._inputs = solve(kernel.blocks, _NOTHING, self._transfer, _join)

    def early_uses(self) -> list[EarlyUse]:
        """Return one for each instruction, in text order."""
        merged: dict[int, EarlyUse] = {}
        for uses in self._early.values():
            for use in uses:
                merged.setdefault(
                    use.index, EarlyUse(use.block, use.index, [])
                ).awaited += use.awaited
        return [merged[index] for index in sorted(merged)]

    def cure(self, use: EarlyUse) -> tuple[Place, dict[Counter, int]]:
        """Return the wait for a use: above it, or above a loop that holds none of its loads."""
        loads = {one.at for one in use.awaited}
        holders = [b for b in self._kernel.blocks if any(b.start <= at < b.stop for at in loads)]
        for head in use.block.loops:
            entries = [block for block in head.predecessors if head not in block.loops]
            if len(entries) != 1 or use.block.calls or any(head in b.loops for b in holders):
                continue
            below = head not in entries[0].jumps
            tracker = self.before(entries[0], entries[0].stop - (not below))
            ages = [(one, tracker.ages(one.queue).get(one.at)) for one in use.awaited]
            moved = [one._replace(weakest=age) for one, age in ages if age is not None]
            if len(moved) == len(ages) and not self._pedantic:
                return Place(entries[0].stop - 1, below), replace(use, awaited=moved).counts
        return Place(use.index), use.counts

    def before(self, block: Block, index: int) -> Tracker:
        """Return the counters just before an instruction of a block, or at its end."""
        return self._run(block, self._inputs[block], index, [])

    def at_waits(self, block: Block) -> Iterator[tuple[int, InFlight]]:
        """Yield each `s_waitcnt` of a block, with the state just before it."""
        state, start = self._inputs[block], block.start
        for index in range(block.start, block.stop):
            if self._ops[index].waits:
                state = self._run(replace(block, start=start), state, index, []).state(False)
                start = index
                yield index, state

    def _transfer(self, block: Block, state: InFlight) -> InFlight:
        result, self._early[block] = self.through(block, state)
        return result

    def through(self, block: Block, state: InFlight) -> tuple[InFlight, list[EarlyUse]]:
        """Return what a block makes of a state, and its uses that come too early."""
        early: list[EarlyUse] = []
        tracker = self._run(block, state, block.stop, early)
        if block.leaves:  # compiled functions drain every counter on entry and before returning
            return _NOTHING, early
        return tracker.state(branches="conditional" in self._ops[block.stop - 1].kind.tags), early

    def _run(self, block: Block, state: InFlight, stop: int, early: list[EarlyUse]) -> Tracker:
        ops, pedantic = self._ops, self._pedantic
        tracker = (PedanticTracker if pedantic else Tracker)(ops, state)
        if isinstance(tracker, PedanticTracker):
            tracker.drains_at_barrier = self._kernel.code.processor.drains_at_barrier
        for index in range(block.start, stop):
            op = ops[index]
            if pedantic and index in self._given:
                tracker.wait(self._given[index])
            if (op.reads | op.writes) & tracker.busy or (pedantic and tracker.must_check(op)):
                awaited = tracker.awaited_by(op)
                for one in [
                    one for one in awaited if (index, one.at) in self._excused and not one.fresh
                ]:
                    awaited.remove(one)
                    del tracker.joined[one.queue][one.at]
                if awaited:
                    early.append(EarlyUse(block, index, awaited))
                tracker.wait(early[-1].counts if awaited and not self._as_written else {})
            if op.waits:
                tracker.wait(op.waits)
            elif queues := queues_of(op.kind):
                tracker.issue(index, queues)
        return tracker
