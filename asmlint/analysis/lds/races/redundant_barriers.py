"""What each barrier keeps apart, and which barriers keep nothing apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.barriers import role_of
from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.lds.polling import polling_read
from asmlint.analysis.lds.races.intervals import Interval
from asmlint.analysis.redundancy import (
    changes_memory,
    is_shared_memory_access,
    occurrences,
    whole_lines,
)
from asmlint.analysis.uniformity import divergent_blocks
from asmlint.isa.lds import Use
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel, Program
from asmlint.program.walls import walls_of

Footprints = dict[tuple[int, Use], int]  # the dwords that each wave touches in each way
_Links = dict[Interval, list[tuple[int, Interval]]]


def _footprints(accesses: Iterable[tuple[int, Access]]) -> Footprints:
    found: Footprints = defaultdict(int)
    for wave, access in accesses:
        found[wave, access.shape.use] |= access.footprint
    return found


def _clash(one: Footprints, other: Footprints, same_wave: bool = False) -> bool:
    """Two atomics do not race, but their order can decide what they return and leave."""
    return any(
        dwords & other_dwords
        for (wave, use), dwords in one.items()
        for (other_wave, other_use), other_dwords in other.items()
        if (wave == other_wave) == same_wave and not (use is other_use is Use.READ)
    )


def _merged(
    intervals: Iterable[Interval], links: _Links, removed: Collection[int]
) -> set[Interval]:
    found = set(intervals)
    work = list(found)
    while work:
        for barrier, other in links[work.pop()]:
            if barrier in removed and other not in found:
                found.add(other)
                work.append(other)
    return found


class Ordering:
    """The order that one kernel's LDS accesses need. In doubt, they need all that they have."""

    def __init__(self, kernel: Kernel, behaviour: LdsBehaviour) -> None:
        self._kernel, self._behaviour = kernel, behaviour
        self.removed: set[int] = set()  # the barriers that are taken to be gone
        self._next: _Links = defaultdict(list)
        self._previous: _Links = defaultdict(list)
        self._of_interval: dict[Interval, Footprints] = {}
        self._after: dict[int, Footprints] = {}
        for barrier, crossings in behaviour.crossings.items():
            for before, after in crossings:
                self._next[before].append((barrier, after))
                self._previous[after].append((barrier, before))

    @cached_property
    def polls(self) -> bool:
        """Whether waves signal through LDS, so that the order of any two accesses may matter."""
        return polling_read(self._kernel) is not None

    @cached_property
    def _resolved(self) -> bool:
        kernel, seen = self._kernel, self._behaviour
        if not kernel.launched or any(block.exits_to_unknown for block in kernel.blocks):
            return False
        if seen.flat or seen.unfollowed or walls_of(kernel):
            return False
        return not seen.instructions or (seen.complete and kernel.workgroup_size is not None)

    @cached_property
    def _in_step(self) -> bool:
        ops = self._kernel.code.ops
        skippable = (op for b in divergent_blocks(self._kernel) for op in ops[b.start : b.stop])
        return not any(map(role_of, skippable))

    @cached_property
    def _touched(self) -> Mapping[int, Footprints]:
        behaviour = self._behaviour
        return {i: _footprints(behaviour.by_wave(own)) for i, own in behaviour.touches.items()}

    def _joined(self, intervals: Iterable[Interval]) -> Footprints:
        found: Footprints = defaultdict(int)
        for interval in intervals:
            if interval not in self._of_interval:
                self._of_interval[interval] = _footprints(
                    self._behaviour.by_wave(interval.touches())
                )
            for key, dwords in self._of_interval[interval].items():
                found[key] |= dwords
        return found

    def may_meet(self, one: int, other: int) -> bool:
        """Say whether two instructions of one wave may clash."""
        touched = self._touched
        return not self._resolved or _clash(touched.get(one, {}), touched.get(other, {}), True)

    def must_end_by(self, access: int, barrier: int) -> bool:
        """Say whether another wave may clash with an access after a barrier."""
        crossings = self._behaviour.crossings.get(barrier)
        if not (crossings and self._resolved and self._in_step):
            return True
        if barrier not in self._after:
            following = (after for _, after in crossings)
            self._after[barrier] = self._joined(_merged(following, self._next, self.removed))
        return _clash(self._touched.get(access, {}), self._after[barrier])

    def can_lose(self, barrier: int, others: Collection[int]) -> bool:
        """Say whether no two waves would clash without a barrier, if some others go with it."""
        if not (self._resolved and self._in_step) or self.polls:
            return False
        if not self._behaviour.instructions:
            return True
        if not (crossings := self._behaviour.crossings.get(barrier)):
            return False
        removed = {barrier, *others, *self.removed}

        for before, after in crossings:
            earlier = self._joined(_merged([before], self._previous, removed))
            if _clash(earlier, self._joined(_merged([after], self._next, removed))):
                return False
        return True


def redundant_barriers(program: Program, ordering: Callable[[Kernel], Ordering]) -> dict[int, bool]:
    """Return the barriers that can all go, each with whether it cannot be ordering other memory.

    Split barriers are not judged.
    """
    holders = occurrences(program, "whole_barrier")
    found: dict[int, bool] = {}
    for line in whole_lines(program.code, sorted(holders)):
        places = [(kernel, block, index) for index in line for kernel, block in holders[index]]
        if all(ordering(k).can_lose(index, line) for k, _, index in places):
            safe = not any(_may_order_memory(*place) for place in places)
            found |= dict.fromkeys(line, safe)
            for kernel, _, index in places:
                ordering(kernel).removed.add(index)
    return found


def _may_order_memory(kernel: Kernel, block: Block, index: int) -> bool:
    """Say whether a store can run on one side of a barrier, and any access on the other."""
    ops = kernel.code.ops
    sides = []
    for forward in (False, True):
        side = set(ops[index : block.stop] if forward else ops[block.start : index])
        seen: set[Block] = set()
        work = [block]
        while work:
            current = work.pop()
            for other in current.successors if forward else current.predecessors:
                if other not in seen:
                    seen.add(other)
                    work.append(other)
                    side.update(ops[other.start : other.stop])
        if any("message" in op.desc.tags for op in side):
            return True
        sides.append([op for op in side if is_shared_memory_access(op)])
    return all(sides) and any(changes_memory(op) for side in sides for op in side)
