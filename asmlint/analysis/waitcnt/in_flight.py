"""Which memory operations are still in flight at each instruction, and who is too early."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from asmlint.analysis.waitcnt.expert_mode import expert_instructions
from asmlint.analysis.waitcnt.registers import (
    NOTHING,
    Awaited,
    InFlight,
    LlvmScoreboard,
    RegisterScoreboard,
    join,
)
from asmlint.isa.counters import Counter, WaitEvent
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place

Pair = tuple[int, int]  # a use, and a load that it may have to wait for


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
            counter = one.event.counter
            counts[counter] = min(one.weakest, counts.get(counter, one.weakest))
        return counts


class KernelScoreboard:
    """The counters throughout a kernel, as if each early use had been given its wait."""

    def __init__(
        self,
        kernel: Kernel,
        pedantic_after: KernelScoreboard | None = None,
        excused: Container[Pair] = (),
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
        self._expert = expert_instructions(kernel)
        target = kernel.code.unit.target
        self._replays = self._pedantic or not (target and target.xnack is False)
        self._early: dict[Block, list[EarlyUse]] = {}
        self._resumed: dict[Block, tuple[int, InFlight]] = {}  # where `before` last stopped
        self._inputs = solve(kernel.blocks, NOTHING, self._transfer, join)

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
            scoreboard = self.before(entries[0], entries[0].stop - (not below))
            ages = [(one, scoreboard.ages(one.event).get(one.at)) for one in use.awaited]
            moved = [one._replace(weakest=age) for one, age in ages if age is not None]
            if len(moved) == len(ages) and not self._pedantic:
                return Place(entries[0].stop - 1, below), replace(use, awaited=moved).counts
        return Place(use.index), use.counts

    def before(self, block: Block, index: int) -> RegisterScoreboard:
        """Return the counters just before an instruction of a block, or at its end."""
        start, state = self._resumed.get(block) or (index + 1, NOTHING)
        if start > index:
            start, state = block.start, self._inputs[block]
        scoreboard = self._run(replace(block, start=start), state, index, [])
        self._resumed[block] = index, scoreboard.state(False)
        return scoreboard

    def loads_at(self, block: Block) -> set[int]:
        """Return the operations that may be in flight at the start of a block."""
        return {index for ages in self._inputs[block].events.values() for index in ages}

    def at_waits(self, block: Block) -> Iterator[tuple[int, InFlight]]:
        """Yield each wait of a block, with the state just before it."""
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
        scoreboard = self._run(block, state, block.stop, early)
        if (
            block.exits_to_unknown
        ):  # compiled functions drain every counter on entry and before returning
            return NOTHING, early
        return scoreboard.state(
            branches="conditional" in self._ops[block.stop - 1].desc.tags
        ), early

    def _run(
        self, block: Block, state: InFlight, stop: int, early: list[EarlyUse]
    ) -> RegisterScoreboard:
        ops, pedantic, expert = self._ops, self._pedantic, self._expert
        scoreboard = (LlvmScoreboard if pedantic else RegisterScoreboard)(ops, state)
        scoreboard.subtarget = self._kernel.code.subtarget
        for index in range(block.start, stop):
            op = ops[index]
            desc = op.desc
            if pedantic and index in self._given:
                scoreboard.wait(self._given[index])
            if op.waits:
                scoreboard.wait(op.waits)
            if desc.drains:
                scoreboard.drain(desc)
            if scoreboard.may_await(op):
                self._check(scoreboard, block, index, early)
            if events := desc.expert_events if expert and index in expert else desc.wait_events:
                scoreboard.issue(index, events if self._replays else _without_replay(events))
        return scoreboard

    def _check(
        self, scoreboard: RegisterScoreboard, block: Block, index: int, early: list[EarlyUse]
    ) -> None:
        awaited = []
        for one in scoreboard.awaited_by(self._ops[index]):
            if (index, one.at) in self._excused and not one.fresh:
                del scoreboard.issued[one.event][one.at]
            else:
                awaited.append(one)
        if awaited:
            early.append(EarlyUse(block, index, awaited))
        if awaited and not self._as_written:
            scoreboard.wait(early[-1].counts)


def _without_replay(events: tuple[WaitEvent, ...]) -> tuple[WaitEvent, ...]:
    return tuple(event for event in events if event.only != "xnack")
