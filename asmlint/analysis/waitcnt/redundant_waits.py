"""Which counts of `s_waitcnt` can be weakened, all together, with nothing used too early.

Waits are judged in text order, each as if the earlier ones had been weakened. An operation that a
wait would no longer end is followed along every path, to a use of it or to the wait that ends it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from operator import or_

from asmlint.analysis.lds.races.redundant_barriers import Ordering
from asmlint.analysis.redundancy import (
    changes_memory,
    is_shared_memory_access,
    occurrences,
    rewritten,
    whole_lines,
)
from asmlint.analysis.waitcnt.in_flight import KernelScoreboard
from asmlint.analysis.waitcnt.registers import InFlight, RegisterScoreboard
from asmlint.isa.counters import Counter, WaitEvent
from asmlint.program.dataflow import solve
from asmlint.program.decoding.lds_shapes import shape_of
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel, Program
from asmlint.program.ops import InstructionDesc, Op
from asmlint.program.places import Step
from asmlint.program.unseen import open_entries, open_exits
from asmlint.program.walls import walls_in

_COHERENT = frozenset(("glc", "sc0", "sc1", "scc", "dlc", "scope"))

_Flight = dict[tuple[int, WaitEvent], int]  # operations, each with its least age
_Doubts = frozenset[tuple[Counter, bool]]  # counters that may hold more; True if it may be anything


@dataclass
class WeakerWait:
    """What an `s_waitcnt` could be."""

    counts: dict[Counter, int]  # empty if it can go
    caution: str = ""  # why the order of memory operations may be its purpose
    released: set[int] = field(default_factory=set)  # the operations that it would no longer end


@dataclass
class _Fate:
    """What happens while an operation stays in flight."""

    needed: bool = False
    caution: str = ""
    waits: list[tuple[Step, int]] = field(default_factory=list)  # those it reaches, with its age


@cache
def _way_into_lds(op: Op) -> object:
    """Return something that is equal for two LDS accesses which a wave makes in order."""
    return "lds_dma" in op.desc.tags and ("tensor_cnt" in op.desc.tags, changes_memory(op))


def _is_fence(desc: InstructionDesc) -> bool:
    return not desc.tags.isdisjoint(("cache_control", "signal", "call", "indirect"))


def weaker_waits(
    program: Program, ordering: Callable[[Kernel], Ordering], pedantic: bool
) -> dict[int, WeakerWait]:
    """Return the waits that are stricter than they need be."""
    found = _SlackSearch(program, ordering).run()
    while pedantic and (blamed := _missed_by_llvm(program, found)):
        found = {i: one for i, one in found.items() if blamed.isdisjoint(program.code.instances(i))}
    return found


def _missed_by_llvm(program: Program, found: dict[int, WeakerWait]) -> set[int]:
    """Return weakened waits that LLVM's stricter reckoning needs as they were."""
    ops = program.code.ops
    code = rewritten(program.code, {i: replace(ops[i], waits=w.counts) for i, w in found.items()})

    def early(kernel: Kernel) -> set[tuple[int, int]]:
        uses = KernelScoreboard(kernel, pedantic_after=KernelScoreboard(kernel)).early_uses()
        return {(use.index, one.at) for use in uses for one in use.awaited}

    blamed: set[int] = set()
    for kernel in program.kernels:
        own = {i for i in kernel.indices if i in found}
        for use, load in early(replace(kernel, code=code)) - early(kernel) if own else ():
            culprits = {i for i in own if load in found[i].released}
            blamed |= culprits or {i for i in own if load < i < use} or own
    return blamed


class _SlackSearch:
    def __init__(self, program: Program, ordering: Callable[[Kernel], Ordering]) -> None:
        self.code, self.ops, self.ordering = program.code, program.code.ops, ordering
        self.counters = program.code.subtarget.counters
        # s_wait_alu also serves hazards, and has fields that are not followed here.
        self.holders = {
            index: places
            for index, places in occurrences(program, "any_wait").items()
            if self.ops[index].desc.opcode in self.counters.waits
            and "dependency_wait" not in self.ops[index].desc.tags
        }
        self.counts = {index: dict(self.ops[index].waits or {}) for index in self.holders}
        self.flights: dict[Step, _Flight] = {}
        self.doubts: dict[Step, _Doubts] = {}
        self.exits = {block for kernel in program.kernels for block in open_exits(kernel)}
        used = set(self.ops)
        self.walls = walls_in(program)
        self.lds = {op for op in used if shape_of(op)}
        self.stores = set(filter(changes_memory, used))
        self.notable = self.lds | {self.ops[index] for index in self.walls}
        self.notable |= {op for op in used if op.waits or op.desc.wait_events or _is_fence(op.desc)}
        for kernel in program.kernels:
            self._survey(kernel)

    def _survey(self, kernel: Kernel) -> None:
        counters, entries = KernelScoreboard(kernel, as_written=True), open_entries(kernel)
        for block in kernel.blocks:
            for index, state in counters.at_waits(block):
                self.flights[block, index] = {
                    (at, event): age
                    for event, ages in state.events.items()
                    for at, age in ages.items()
                }
        anything = frozenset((counter, True) for counter in self.counters.counters.values())

        def transfer(block: Block, doubts: _Doubts) -> _Doubts:
            if block in entries:
                doubts |= anything
            for index in range(block.start, block.stop):
                if index in self.walls:
                    doubts |= anything
                elif (op := self.ops[index]).waits:
                    self.doubts[block, index] = doubts
                    doubts = frozenset(one for one in doubts if op.waits.get(one[0]) != 0)
                elif "cache_invalidate" in op.desc.tags:
                    doubts |= {(self.counters.memory.counter, False)}
            return doubts

        nothing: _Doubts = frozenset()
        solve(kernel.blocks, nothing, transfer, or_)

    def run(self) -> dict[int, WeakerWait]:
        found: dict[int, WeakerWait] = {}
        for line in whole_lines(self.code, sorted(self.holders)):
            weaker = WeakerWait({})
            for counter in self.counters.counters.values():
                if all(counter in self.counts[index] for index in line):
                    self._weaken(line, counter, weaker)
            if all(self._gains(index, weaker) for index in line):
                cautions = (self._next_fence(b, i) for i in line for _, b in self.holders[i])
                caution = weaker.caution or next(filter(None, cautions), "")
                for index in line:
                    found[index] = WeakerWait(self.counts[index], caution, weaker.released)
        return found

    def _gains(self, index: int, weaker: WeakerWait) -> bool:
        """Say whether a weaker wait is worth reporting.

        A change to an idle expcnt alone is not, since `s_waitcnt 0` always has one.
        """
        old, new = self.ops[index].waits or {}, self.counts[index]
        changed = {counter for counter in old if old[counter] != new.get(counter)}
        return bool(
            {c for c in changed if c.name != "expcnt"} or (changed and (weaker.released or not new))
        )

    def _next_fence(self, block: Block, index: int) -> str:
        following = (self.ops[at] for at in range(index + 1, block.stop))
        op = next((op for op in following if "nop" not in op.desc.tags and op.waits is None), None)
        return f"it precedes {op.statement.mnemonic}" if op and _is_fence(op.desc) else ""

    def _weaken(self, line: list[int], counter: Counter, result: WeakerWait) -> None:
        """Give every expansion of a line the weakest count that suits them all."""
        old = {index: self.counts[index][counter] for index in line}
        places = [(kernel, (block, i)) for i in line for kernel, block in self.holders[i]]
        doubts = {wild for _, step in places for c, wild in self.doubts[step] if c is counter}
        if True in doubts:
            return
        held = [
            (age if event.ordered else 0, kernel, step, at, event)
            for kernel, step in places
            for (at, event), age in self.flights[step].items()
            if event.counter is counter and (event.ordered or not old[step[1]])
        ]
        held.sort(key=lambda one: one[0])
        count, strictest = counter.maximum, max(old.values())
        self._set(line, counter, count)
        for age, kernel, step, at, event in held:
            if age >= count or count <= strictest:
                break
            if any(f.needed for f in self._fates(kernel, step, at, event, age, old[step[1]])):
                count = age
        if count <= strictest:
            for index in line:
                self.counts[index][counter] = old[index]
            return
        self._set(line, counter, count)
        if doubts:
            result.caution = result.caution or "it follows a cache operation"
        for age, kernel, step, at, event in held:
            if age >= count:
                break
            result.released.add(at)
            for fate in self._fates(kernel, step, at, event, age, old[step[1]]):
                result.caution = result.caution or fate.caution
                for wait, later in fate.waits:
                    flight = self.flights[wait]
                    flight[at, event] = min(later, flight.get((at, event), later))

    def _set(self, line: list[int], counter: Counter, count: int) -> None:
        for index in line:
            self.counts[index][counter] = count
            if count == counter.maximum:
                del self.counts[index][counter]

    def _fates(
        self, kernel: Kernel, step: Step, at: int, event: WaitEvent, age: int, old: int
    ) -> Iterator[_Fate]:
        """Follow an operation on from a wait whose count was `old`."""
        yield self._follow(kernel, step, at, event, age, age >= old)
        # Only its least age is known. It may be older on another path, or from an earlier trip.
        if age < old and (step[0].loops or not step[0].start <= at < step[1]):
            yield self._follow(kernel, step, at, event, old, True)

    def _follow(
        self, kernel: Kernel, start: Step, at: int, event: WaitEvent, age: int, ended: bool
    ) -> _Fate:
        """`ended` says that the wait used to end it, so that its order in memory may matter."""
        ops, own, counter = self.ops, self.ops[at], event.counter
        fate = _Fate(caution=self._own_caution(own) if ended else "")
        in_lds = ended and own in self.lds
        if in_lds and self.ordering(kernel).polls:
            return _Fate(needed=True)
        youngest: dict[Block, int] = {}
        work = [(start[0], start[1] + 1, age)]
        while work:
            block, first, age = work.pop()
            scoreboard = RegisterScoreboard(ops, InFlight({event: {at: age}}, frozenset()))
            for index in range(first, block.stop):
                op = ops[index]
                if scoreboard.may_await(op) and scoreboard.awaited_by(op):
                    return _Fate(needed=True)
                if op not in self.notable:
                    continue
                if index in self.walls or (in_lds and self._lds_needs(kernel, at, index)):
                    return _Fate(needed=True)
                if ended and not fate.caution:
                    fate.caution = self._passing_caution(own, op)
                if op.waits:
                    fate.waits += (((block, index), n) for n in scoreboard.ages(event).values())
                    scoreboard.wait(self.counts.get(index, op.waits))
                else:
                    scoreboard.overtake(op.desc.wait_events)
                if not scoreboard.ages(event):
                    break
            for age in scoreboard.ages(event).values():
                if block in self.exits:
                    returns = _is_fence(ops[block.stop - 1].desc)
                    if own.writes or own in self.lds or not returns:
                        return _Fate(needed=True)
                if ended and not block.successors and "lds_dma" in own.desc.tags:
                    fate.caution = fate.caution or "it lets a DMA land before the wave ends"
                for after in block.successors:
                    if age < youngest.get(after, counter.maximum):
                        youngest[after] = age
                        work.append((after, after.start, age))
        return fate

    def _lds_needs(self, kernel: Kernel, at: int, index: int) -> bool:
        own, op = self.ops[at], self.ops[index]
        if not op.desc.tags.isdisjoint(("whole_barrier", "barrier_signal")):
            return self.ordering(kernel).must_end_by(at, index)
        if "flat" in op.desc.tags:
            return "lds_dma" in own.desc.tags
        unordered = op in self.lds and _way_into_lds(own) != _way_into_lds(op)
        return unordered and self.ordering(kernel).may_meet(at, index)

    def _own_caution(self, own: Op) -> str:
        coherent = is_shared_memory_access(own) and not _COHERENT.isdisjoint(own.modifiers)
        matters = own in self.stores or _is_fence(own.desc) or coherent or "exp" in own.desc.tags
        return f"it covers {own.statement.mnemonic}" if matters else ""

    def _passing_caution(self, own: Op, op: Op) -> str:
        if _is_fence(op.desc):
            return f"it precedes {op.statement.mnemonic}"
        flat = "flat" in own.desc.tags or "flat" in op.desc.tags
        if own in self.lds and not is_shared_memory_access(own):
            publishes = "store" in own.desc.tags or "atomic" in op.desc.tags
            clash = (op in self.stores and (publishes or flat)) or (publishes and flat)
        else:
            clash = op in self.stores and is_shared_memory_access(own)
            clash |= flat and op in self.lds and "store" in op.desc.tags
        return f"it orders {own.statement.mnemonic} before {op.statement.mnemonic}" if clash else ""
