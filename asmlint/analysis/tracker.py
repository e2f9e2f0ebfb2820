"""Follow the wait counters through one block."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from asmlint.isa.counters import Counter, Queue
from asmlint.isa.selectors import matches
from asmlint.isa.targets import Processor
from asmlint.program.ops import Kind, Op

_SORTS = frozenset(("flat", "sampler", "bvh"))  # results land in order only within one of these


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


_RETURN_ADDRESS = 3 << 30  # s[30:31]
_LEFT_TO_CALLER = ("store", "asynchronous", "asynchronous store", "tensor")
NOTHING = InFlight({}, frozenset())


def join(one: InFlight, other: InFlight) -> InFlight:
    """Return what is in flight where two paths meet."""
    queues = dict(one.queues)
    for queue, ages in other.queues.items():
        mine = queues.get(queue, {})
        queues[queue] = mine | {i: min(age, mine.get(i, age)) for i, age in ages.items()}
    return InFlight(queues, one.fresh | other.fresh)


def _held(queue: Queue, op: Op) -> int:
    if queue.hold_nothing and matches(queue.hold_nothing, op.kind.tags):
        return 0
    if queue.holds == "writes":
        return op.writes & queue.among
    return op.registers(queue.holds) & queue.among


class Tracker:
    """The counters at one place in a block."""

    def __init__(self, ops: list[Op], state: InFlight) -> None:
        self.ops = ops
        self.processor: Processor | None = None
        # An operation's age is its queue's clock less the time at which it joined.
        self.clocks: dict[Queue, int] = defaultdict(int)
        self.joined: dict[Queue, dict[int, int]] = defaultdict(dict)
        for queue, ages in state.queues.items():
            self.joined[queue] = {index: -age for index, age in ages.items()}
        self.fresh = set(state.fresh)
        self.busy = 0  # at least the registers that are held
        self._recount()

    def ages(self, queue: Queue) -> dict[int, int]:
        """Return what may be in flight in a queue, each with the number of younger ones."""
        clock, most, joined = self.clocks[queue], queue.counter.maximum, self.joined[queue]
        if self._credits(queue):
            return {i: clock - time for i, time in joined.items() if clock - time < most}
        # The weakest wait ends all that is older, so beyond that only registers matter.
        return {
            i: min(clock - time, most - 1)
            for i, time in joined.items()
            if clock - time < most or self._matters(queue, self.ops[i])
        }

    def _credits(self, queue: Queue) -> bool:
        """Say whether an operation has ended once the counter is full of younger ones."""
        return queue.counter.stalls

    def _matters(self, queue: Queue, op: Op) -> bool:
        return bool(_held(queue, op)) or not op.kind.tags.isdisjoint(("lds_dma", "ds"))

    def issue(self, index: int, queues: Iterable[Queue]) -> None:
        """Add an operation."""
        for queue in queues:
            self.clocks[queue] += queue.ordered
            self.joined[queue][index] = self.clocks[queue]
            self.busy |= _held(queue, self.ops[index])
        self.fresh.add(index)

    def overtake(self, queues: Iterable[Queue]) -> None:
        """Age what is in flight by an operation that is not itself followed."""
        for queue in queues:
            self.clocks[queue] += queue.ordered

    def wait(self, counts: Mapping[Counter, int]) -> None:
        """End what a wait ends."""
        ended: set[int] = set()
        for queue, joined in self.joined.items():
            if joined and queue.counter in counts:
                oldest = self.clocks[queue] - counts[queue.counter]
                self.joined[queue] = left = {i: t for i, t in joined.items() if t > oldest}
                if not queue.holds_sources:
                    ended |= joined.keys() - left.keys()
        for queue, joined in self.joined.items() if ended else ():
            if self._ends_first(queue) and (gone := ended.intersection(joined)):
                last = max(joined[i] for i in gone) if queue.ordered else None
                self.joined[queue] = {
                    i: t for i, t in joined.items() if i not in gone and (last is None or t > last)
                }
        self._recount()

    def _ends_first(self, queue: Queue) -> bool:
        return queue.ends_first

    def drain(self, kind: Kind) -> None:
        """End all of the queues that an instruction waits for by itself."""
        for queue in kind.drains:
            self.joined[queue] = {}

    def _recount(self) -> None:
        busy, ops = 0, self.ops
        for queue, joined in self.joined.items():
            if queue.holds == "writes":
                for index in joined:
                    busy |= ops[index].writes
            else:
                for index in joined:
                    busy |= _held(queue, ops[index])
        self.busy = busy

    def must_check(self, op: Op) -> bool:
        """Say whether an instruction needs a look even if it touches no busy register."""
        return False

    def awaited_by(self, op: Op) -> list[Awaited]:
        """Return the operations that need a wait before an instruction, which may end others."""
        found, busy = [], 0
        unasked: dict[Counter, int] = {}
        for queue, joined in self.joined.items():
            touched = op.writes if queue.holds_sources else op.reads | op.writes
            is_user = bool(joined) and matches(queue.users, op.kind.tags)
            # If this one would overflow the counter, it first stalls for the oldest.
            pushes = queue.ordered and queue in op.kind.queues and self._credits(queue)
            for index, age in self.ages(queue).items() if joined else ():
                busy |= (held := _held(queue, self.ops[index]))
                if not held & touched or age + pushes >= queue.counter.maximum:
                    continue
                if not is_user and queue.others_wait:
                    unasked[queue.counter] = min(age, unasked.get(queue.counter, age))
                elif is_user:
                    shared = held & self._in_the_way(queue, self.ops[index], op)
                    found += [Awaited(index, queue, age, shared, index in self.fresh)] * bool(
                        shared
                    )
        self.busy = busy
        if unasked:
            self.wait(unasked)
        return found

    def _in_the_way(self, queue: Queue, earlier: Op, op: Op) -> int:
        """Return the registers of an instruction that an operation may not be holding."""
        if queue.holds_sources:
            return op.writes
        apart = earlier.low_half & op.high_half | earlier.high_half & op.low_half
        return op.reads & ~apart | op.writes & ~self._may_overwrite(queue, earlier, op, apart)

    def _may_overwrite(self, queue: Queue, earlier: Op, op: Op, apart: int) -> int:
        """Return the registers that an instruction may write while a load into them is in flight.

        A 16-bit load can undo a write of the other half, unless a load of its own sort makes it
        (llvm-project#157795, #165587 and #194477).
        """
        alike = earlier.kind.tags & _SORTS == op.kind.tags & _SORTS
        if not alike or queue not in op.kind.queues or "flat" in op.kind.tags:
            return 0
        return op.writes if queue.lands_in_order else apart

    def state(self, branches: bool) -> InFlight:
        """Return the state at the end of the block."""
        queues = {q: ages for q, joined in self.joined.items() if joined and (ages := self.ages(q))}
        fresh = () if branches else (i for ages in queues.values() for i in ages if i in self.fresh)
        return InFlight(queues, frozenset(fresh))


def _returns(op: Op) -> bool:
    """Say whether an instruction is a compiled function's return."""
    return op.kind.opcode == "s_setpc_b64" and op.reads == _RETURN_ADDRESS


class PedanticTracker(Tracker):
    """Follows the counters as LLVM does.

    It takes no credit for a full counter, trusts no partial wait while a counter has an
    unordered operation, orders LDS reads of one register, and lets no LDS access pass any DMA.
    It seldom takes an operation's end for the end of its reads, and from gfx10 on drains before
    a return.
    """

    def _credits(self, queue: Queue) -> bool:
        return False

    def _matters(self, queue: Queue, op: Op) -> bool:
        return True

    def _mixed(self, counter: Counter) -> bool:
        return any(j and q.counter is counter and not q.ordered for q, j in self.joined.items())

    def wait(self, counts: Mapping[Counter, int]) -> None:
        super().wait({c: count for c, count in counts.items() if not (count and self._mixed(c))})

    def _ends_first(self, queue: Queue) -> bool:
        if not queue.ends_first or queue.only == "expert":
            return False
        return not (queue.ordered and any(j and q.name == "store" for q, j in self.joined.items()))

    def drain(self, kind: Kind) -> None:
        if "branch" not in kind.tags:
            super().drain(kind)

    def must_check(self, op: Op) -> bool:
        return op.kind.opcode == "s_barrier" or "ds" in op.kind.tags or _returns(op)

    def _may_overwrite(self, queue: Queue, earlier: Op, op: Op, apart: int) -> int:
        return 0 if "ds" in op.kind.tags else super()._may_overwrite(queue, earlier, op, 0)

    def awaited_by(self, op: Op) -> list[Awaited]:
        assert self.processor
        found = {(one.at, one.queue): one for one in super().awaited_by(op)}
        drains = self.processor.drains_at_barrier and op.kind.opcode == "s_barrier"
        counters = self.processor.counters
        in_lds = counters.lds in op.kind.queues and "addr" in op.operands
        returns = self.processor.generation >= 10 and _returns(op)
        for queue in list(self.joined) if drains or in_lds or returns else ():
            is_due = returns and not queue.only and queue.name not in _LEFT_TO_CALLER
            for index, age in self.ages(queue).items():
                is_dma = queue is counters.memory and "lds_dma" in self.ops[index].kind.tags
                is_result = is_due and "global_inv" not in self.ops[index].kind.tags
                if drains or is_result or (in_lds and is_dma and "permute" not in op.kind.opcode):
                    found.setdefault(
                        (index, queue), Awaited(index, queue, age, 0, index in self.fresh)
                    )
        return [
            one._replace(weakest=0) if self._mixed(one.queue.counter) else one
            for one in found.values()
        ]
