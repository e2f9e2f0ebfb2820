"""What a run does to the counters that LDS accesses are on, whatever its addresses are."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from operator import or_
from typing import TypeAlias

from asmlint.analysis.lds.accesses import Site, shapes_in
from asmlint.analysis.lds.barriers import Role, roles_in
from asmlint.analysis.values.execution.runs import Run
from asmlint.analysis.waitcnt.scoreboard import Scoreboard
from asmlint.isa.counters import WaitEvent
from asmlint.isa.lds import Use
from asmlint.program.dataflow import solve
from asmlint.program.decoding.lds_shapes import offsets_of
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel, once_per_kernel
from asmlint.program.liveness import Liveness, liveness_of
from asmlint.program.ops import Op
from asmlint.program.partial_exec import under_partial_exec
from asmlint.program.walls import walls_of

# An access; another operation on one of their counters; or a wait.
Entry: TypeAlias = "Site | WaitEvent | Op"
# When an operation has ended, by its position among the entries; or else its age after them all.
Fate: TypeAlias = tuple[int, "int | None"]
# Whether a wave may have signalled and not yet waited, and the registers of each unused read.
_Unused: TypeAlias = tuple[bool, dict[int, int]]


class Timetable:
    """The entries of one run."""

    __slots__ = ("_fates", "entries")

    def __init__(self, entries: Sequence[Entry], fates: dict[Hashable, Fate]) -> None:
        """`fates` is filled in on demand, by position or by queue and age."""
        self.entries, self._fates = entries, fates

    @property
    def sites(self) -> list[tuple[int, Site]]:
        """Its own accesses, each after its position."""
        return [(at, entry) for at, entry in enumerate(self.entries) if isinstance(entry, Site)]

    def fate_at(self, position: int) -> Fate:
        """Return that of one of its own accesses."""
        if position not in self._fates:
            self._fates |= self._follow(Scoreboard({}), own=True)
        return self._fates[position]

    def fate_of(self, queue: WaitEvent, age: int) -> Fate:
        """Return that of an operation which is in flight when the run starts."""
        if (key := (queue, age)) not in self._fates:
            self._fates |= self._follow(Scoreboard({queue: {key: age}}), own=False)
        return self._fates[key]

    def _follow(self, scoreboard: Scoreboard[Hashable], own: bool) -> dict[Hashable, Fate]:
        fates: dict[Hashable, Fate] = {}
        for position, entry in enumerate(self.entries):
            if isinstance(entry, Op):
                counts = entry.waits or {}
            else:
                queue = entry.queue if isinstance(entry, Site) else entry
                if own and isinstance(entry, Site):
                    scoreboard.issue(position, (queue,))
                else:
                    scoreboard.overtake((queue,))
                # A wave that would overflow a counter stalls until the oldest has ended.
                is_full = queue.counter.stalls and (
                    not own or scoreboard.clocks[queue] > queue.counter.maximum
                )
                counts = {queue.counter: queue.counter.maximum} if is_full else {}
            for _, ended in scoreboard.retire(counts) if counts else ():
                fates.update(dict.fromkeys(ended, (position, None)))
            if fates and not own:
                break
        for queue, left in scoreboard.issued.items():
            for key in left:
                fates[key] = (
                    len(self.entries),
                    min(scoreboard.age(queue, key), queue.counter.maximum - 1),
                )
        return fates


def _queues_in(kernel: Kernel) -> set[WaitEvent]:
    """Return those that a kernel's LDS accesses can be in."""
    dma = {queue for op in kernel.ops_where("lds_dma") for queue in op.desc.wait_events}
    return {kernel.code.subtarget.counters.lds, *(q for q in dma if not q.holds_sources)}


@once_per_kernel
def heeded_in(kernel: Kernel) -> set[int]:
    """Return the instructions that bear on LDS accesses in flight, or first use a read's result."""
    ops, queues, shapes = kernel.code.ops, _queues_in(kernel), shapes_in(kernel)
    counters = {queue.counter for queue in queues}
    counted = (
        op
        for op in kernel.distinct_ops
        if not (queues.isdisjoint(op.desc.wait_events) and counters.isdisjoint(op.waits or ()))
    )
    found, partial = {*kernel.indices_of(counted), *walls_of(kernel)}, under_partial_exec(kernel)

    def transfer(block: Block, unread: int) -> int:
        for index, op in enumerate(ops[block.start : block.stop], block.start):
            if unread and (op.reads & unread or op.writes & unread):
                found.add(index)
                unread &= ~(op.reads if index in partial else op.reads | op.replaces)
            if op in shapes:
                unread |= op.writes
        return unread

    solve(kernel.blocks, 0, transfer, or_)
    return found


@once_per_kernel
def used_before_barrier(kernel: Kernel) -> set[int]:
    """Return the reads whose result may be first used between a barrier's signal and its wait.

    Such a read can meet an access from after the wait, whatever becomes of its result from then on.
    """
    ops, roles, shapes = kernel.code.ops, roles_in(kernel), shapes_in(kernel)
    found, partial, walls = set[int](), under_partial_exec(kernel), walls_of(kernel)

    def transfer(block: Block, state: _Unused) -> _Unused:
        is_open, unused = state[0], dict(state[1])
        for index, op in enumerate(ops[block.start : block.stop], block.start):
            if (role := roles.get(op)) in (Role.SIGNAL, Role.WAIT):
                is_open = role is Role.SIGNAL
            reads = -1 if index in walls else op.reads
            for read in [read for read, own in unused.items() if own & (reads | op.writes)]:
                if unused[read] & reads:
                    found.update([read] * is_open)
                    del unused[read]
                elif index not in partial:
                    unused[read] &= ~op.replaces
            if op in shapes and op.writes:
                unused[index] = op.writes
        return is_open, {read: own for read, own in unused.items() if own}

    def join(one: _Unused, other: _Unused) -> _Unused:
        either = {read: own | one[1].get(read, 0) for read, own in other[1].items()}
        return one[0] or other[0], one[1] | either

    if Role.SIGNAL in roles.values():
        solve(kernel.blocks, (False, dict[int, int]()), transfer, join)
    return found


class Timetables(dict[Run, Timetable]):
    """Those of one kernel."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._ops = kernel, kernel.code.ops
        self._queues, self._shapes = _queues_in(kernel), shapes_in(kernel)
        self._counted = {op for op in kernel.distinct_ops if op.desc.wait_events or op.waits}
        self._fates: dict[Hashable, dict[Hashable, Fate]] = {}  # shared by runs that count alike

    def __missing__(self, run: Run) -> Timetable:
        entries: list[Entry] = []
        for index, op in enumerate(self._ops[run.start : run.stop], run.start):
            if op in self._counted:
                queues = [queue for queue in op.desc.wait_events if queue in self._queues]
                if queues and (shape := self._shapes.get(op)):
                    entries.append(Site(index, shape, queues[0], offsets_of(op, shape) or ()))
                else:
                    entries += [op] if op.waits else queues
        counting = tuple([(one.queue,) if isinstance(one, Site) else one for one in entries])
        self[run] = Timetable(tuple(entries), self._fates.setdefault(counting, {}))
        return self[run]

    @cached_property
    def liveness(self) -> Liveness:
        """What tells a read whose result is thrown away, which cannot go wrong."""
        return liveness_of(self._kernel)

    def result_of(self, site: Site) -> int:
        """Return the registers into which an access does no more than read."""
        return self._ops[site.at].writes if site.shape.use is Use.READ else 0
