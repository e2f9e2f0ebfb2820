"""The wait scoreboard with the registers that each operation holds: who must wait for what."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from asmlint.analysis.waitcnt.scoreboard import Scoreboard
from asmlint.isa.counters import Counter, WaitEvent
from asmlint.isa.selectors import matches
from asmlint.isa.subtargets import Subtarget
from asmlint.program.ops import InstructionDesc, Op

_VMEM_TYPES = frozenset(("flat", "sampler", "bvh"))  # results land in order only within a type


class InFlight(NamedTuple):
    """The state between blocks."""

    # For each event, its instructions with the fewest younger ones that any path gives them.
    events: dict[WaitEvent, dict[int, int]]
    fresh: frozenset[int]  # those with no conditional branch since, on some path


class Awaited(NamedTuple):
    """An operation that must end before an instruction can run."""

    at: int
    event: WaitEvent
    weakest: int  # the count of the weakest wait that ends it
    registers: int
    fresh: bool


_RETURN_ADDRESS = 3 << 30  # s[30:31]
_LEFT_TO_CALLER = ("store", "asynchronous", "asynchronous store", "tensor")
NOTHING = InFlight({}, frozenset())


def join(one: InFlight, other: InFlight) -> InFlight:
    """Return what is in flight where two paths meet."""
    events = dict(one.events)
    for event, ages in other.events.items():
        mine = events.get(event, {})
        events[event] = mine | {i: min(age, mine.get(i, age)) for i, age in ages.items()}
    return InFlight(events, one.fresh | other.fresh)


@lru_cache(4096)
def _held(event: WaitEvent, op: Op) -> int:
    if event.hold_nothing and matches(event.hold_nothing, op.desc.tags):
        return 0
    if event.holds == "writes":
        return op.writes & event.among
    return op.registers(event.holds) & event.among


class RegisterScoreboard(Scoreboard[int]):
    """The counters at one place in a block. An operation is known by its instruction's index."""

    def __init__(self, ops: list[Op], state: InFlight) -> None:
        super().__init__(state.events)
        self.ops = ops
        self.subtarget: Subtarget | None = None
        self.fresh = set(state.fresh)
        self._by_event: dict[WaitEvent, int] = {}  # at least the registers that each holds
        self._results = self._sources = 0  # the same, by what they are held as
        self._recount()

    def ages(self, event: WaitEvent, among: Iterable[int] | None = None) -> dict[int, int]:
        """Return what may be in flight for an event, each with the number of younger ones."""
        clock, most, issued = self.clocks[event], event.counter.maximum, self.issued[event]
        issued = issued if among is None else {index: issued[index] for index in among}
        if self._retires_when_full(event):
            return {i: clock - time for i, time in issued.items() if clock - time < most}
        # The weakest wait ends all that is older, so beyond that only registers matter.
        return {
            i: min(clock - time, most - 1)
            for i, time in issued.items()
            if clock - time < most or self._matters(event, self.ops[i])
        }

    def _retires_when_full(self, event: WaitEvent) -> bool:
        """Say whether an operation has ended once the counter is full of younger ones."""
        return event.counter.stalls

    def _matters(self, event: WaitEvent, op: Op) -> bool:
        return bool(_held(event, op)) or not op.desc.tags.isdisjoint(("lds_dma", "ds"))

    def issue(self, key: int, events: Iterable[WaitEvent]) -> None:
        for event in events:
            self._hold(event, _held(event, self.ops[key]))
        super().issue(key, events)
        self.fresh.add(key)

    def wait(self, counts: Mapping[Counter, int]) -> None:
        """End what a wait ends, also on the counters that an operation leaves first."""
        retired = self.retire(counts)
        ended = {index for event, own in retired if not event.holds_sources for index in own}
        for event, issued in self.issued.items() if ended else ():
            if self._ends_first(event) and (gone := ended.intersection(issued)):
                last = max(issued[i] for i in gone) if event.ordered else None
                self.issued[event] = {
                    i: t for i, t in issued.items() if i not in gone and (last is None or t > last)
                }
        self._recount()

    def _ends_first(self, event: WaitEvent) -> bool:
        return event.ends_first

    def drain(self, desc: InstructionDesc) -> None:
        """End all operations of the events that an instruction waits for by itself."""
        for event in desc.drains:
            self.issued[event] = {}

    def _recount(self) -> None:
        self._by_event, self._results, self._sources, ops = {}, 0, 0, self.ops
        for event, issued in self.issued.items():
            busy = 0
            for index in issued:
                busy |= _held(event, ops[index]) if event.holds_sources else ops[index].writes
            self._hold(event, busy)

    def _hold(self, event: WaitEvent, registers: int) -> None:
        self._by_event[event] = self._by_event.get(event, 0) | registers
        if event.holds_sources:
            self._sources |= registers
        else:
            self._results |= registers

    @property
    def busy(self) -> int:
        """At least the registers that are held."""
        return self._results | self._sources

    def may_await(self, op: Op) -> bool:
        """Say False if an instruction is sure to need no wait. That is quick."""
        return bool((op.reads | op.writes) & self._results or op.writes & self._sources)

    def awaited_by(self, op: Op) -> list[Awaited]:
        """Return the operations that an instruction needs a wait for. This decides a missing wait.

        It also carries out the waits that the hardware does by itself for that instruction.
        """
        found, ops = [], self.ops
        unasked: dict[Counter, int] = {}
        for event, issued in self.issued.items():
            touched = op.writes if event.holds_sources else op.reads | op.writes
            if not (issued and touched & self._by_event.get(event, 0)):
                continue
            if not ((is_user := matches(event.users, op.desc.tags)) or event.others_wait):
                continue
            if event.holds_sources:
                near = [i for i in issued if (ops[i].reads | ops[i].writes) & touched]
            else:
                near = [i for i in issued if ops[i].writes & touched]
            # If this one would overflow the counter, it first stalls for the oldest.
            pushes = (
                near
                and event.ordered
                and event in op.desc.wait_events
                and self._retires_when_full(event)
            )
            for index, age in self.ages(event, near).items() if near else ():
                held = _held(event, ops[index])
                if not held & touched or age + bool(pushes) >= event.counter.maximum:
                    continue
                if not is_user:
                    unasked[event.counter] = min(age, unasked.get(event.counter, age))
                elif shared := held & self._in_the_way(event, ops[index], op):
                    found.append(Awaited(index, event, age, shared, index in self.fresh))
        if unasked:
            self.wait(unasked)
        return found

    def _in_the_way(self, event: WaitEvent, earlier: Op, op: Op) -> int:
        """Return the registers of `op` that conflict if `earlier` still holds them."""
        if event.holds_sources:
            return op.writes
        apart = earlier.low_half & op.high_half | earlier.high_half & op.low_half
        return op.reads & ~apart | op.writes & ~self._may_overwrite(event, earlier, op, apart)

    def _may_overwrite(self, event: WaitEvent, earlier: Op, op: Op, apart: int) -> int:
        """Return the registers that an instruction may write while a load into them is in flight.

        A 16-bit load can undo a write of the other half, unless a load of its own sort makes it
        (llvm-project#157795, #165587 and #194477).
        """
        alike = earlier.desc.tags & _VMEM_TYPES == op.desc.tags & _VMEM_TYPES
        if not alike or event not in op.desc.wait_events or "flat" in op.desc.tags:
            return 0
        return op.writes if event.lands_in_order else apart

    def state(self, branches: bool) -> InFlight:
        """Return the state at the end of the block."""
        events = {
            event: ages
            for event, issued in self.issued.items()
            if issued and (ages := self.ages(event))
        }
        fresh = () if branches else (i for ages in events.values() for i in ages if i in self.fresh)
        return InFlight(events, frozenset(fresh))


def _returns(op: Op) -> bool:
    """Say whether an instruction is a compiled function's return."""
    return "sets_pc" in op.desc.tags and op.reads == _RETURN_ADDRESS


class LlvmScoreboard(RegisterScoreboard):
    """Follows the counters as LLVM does.

    It takes no credit for a full counter, trusts no partial wait while a counter has an
    unordered operation, orders LDS reads of one register, and lets no LDS access pass any DMA.
    It seldom assumes that a completed operation has released its sources. From gfx10 on it waits
    for pending results before a return.
    """

    def _retires_when_full(self, event: WaitEvent) -> bool:
        return False

    def _matters(self, event: WaitEvent, op: Op) -> bool:
        return True

    def _mixed(self, counter: Counter) -> bool:
        return any(
            pending and event.counter is counter and not event.ordered
            for event, pending in self.issued.items()
        )

    def wait(self, counts: Mapping[Counter, int]) -> None:
        super().wait({c: count for c, count in counts.items() if not (count and self._mixed(c))})

    def _ends_first(self, event: WaitEvent) -> bool:
        if not event.ends_first or event.only == "expert":
            return False
        return not (
            event.ordered
            and any(pending and event.name == "store" for event, pending in self.issued.items())
        )

    def drain(self, desc: InstructionDesc) -> None:
        if "branch" not in desc.tags:
            super().drain(desc)

    def may_await(self, op: Op) -> bool:
        drains = "whole_barrier" in op.desc.tags or "ds" in op.desc.tags or _returns(op)
        return drains or super().may_await(op)

    def _may_overwrite(self, event: WaitEvent, earlier: Op, op: Op, apart: int) -> int:
        return 0 if "ds" in op.desc.tags else super()._may_overwrite(event, earlier, op, 0)

    def awaited_by(self, op: Op) -> list[Awaited]:
        assert self.subtarget
        found = {(one.at, one.event): one for one in super().awaited_by(op)}
        drains = self.subtarget.drains_at_barrier and "whole_barrier" in op.desc.tags
        counters = self.subtarget.counters
        in_lds = counters.lds in op.desc.wait_events and "addr" in op.operands
        returns = self.subtarget.generation >= 10 and _returns(op)
        for event in list(self.issued) if drains or in_lds or returns else ():
            is_due = returns and not event.only and event.name not in _LEFT_TO_CALLER
            for index, age in self.ages(event).items():
                is_dma = event is counters.memory and "lds_dma" in self.ops[index].desc.tags
                is_result = is_due and "counted_invalidate" not in self.ops[index].desc.tags
                if drains or is_result or (in_lds and is_dma and "lds_permute" not in op.desc.tags):
                    found.setdefault(
                        (index, event), Awaited(index, event, age, 0, index in self.fresh)
                    )
        return [
            one._replace(weakest=0) if self._mixed(one.event.counter) else one
            for one in found.values()
        ]
