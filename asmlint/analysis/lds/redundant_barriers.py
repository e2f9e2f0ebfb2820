"""What each barrier keeps apart, and which barriers keep nothing apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property

from asmlint.analysis.lanes.accesses import Access
from asmlint.analysis.lanes.behaviour import LdsBehaviour
from asmlint.analysis.lanes.epochs import Epoch
from asmlint.analysis.lds.barriers import role_of
from asmlint.analysis.lds.polling import polling_read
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
_Links = dict[Epoch, list[tuple[int, Epoch]]]


def _footprints(accesses: Iterable[tuple[int, Access]]) -> Footprints:
    found: Footprints = defaultdict(int)
    for wave, access in accesses:
        found[wave, access.shape.use] |= access.footprint
    return found


def _joined(epochs: Iterable[Epoch]) -> Footprints:
    found: Footprints = defaultdict(int)
    for epoch in epochs:
        for wave, activity in epoch.activities.items():
            for use, dwords in activity.footprints.items():
                found[wave, use] |= dwords
    return found


def _clash(one: Footprints, other: Footprints, same_wave: bool = False) -> bool:
    return any(
        dwords & other_dwords
        for (wave, use), dwords in one.items()
        for (other_wave, other_use), other_dwords in other.items()
        if (wave == other_wave) == same_wave and (use is not other_use or use is Use.WRITE)
    )


def _accesses(epochs: Iterable[Epoch]) -> set[tuple[int, Access]]:
    return {
        (wave, access)
        for epoch in epochs
        for wave, activity in epoch.activities.items()
        for access in (*activity.accesses, *(entry.access for entry in activity.carried))
    }


def _merged(epochs: Iterable[Epoch], links: _Links, removed: Collection[int]) -> set[Epoch]:
    found = set(epochs)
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
        if seen.flat or seen.unresolved or seen.cut_short or seen.unfollowed:
            return False
        if walls_of(kernel):
            return False
        reached = all(index in seen.accesses for index in seen.instructions)
        return not seen.instructions or (reached and kernel.workgroup_size is not None)

    @cached_property
    def _in_step(self) -> bool:
        ops = self._kernel.code.ops
        skippable = (op for b in divergent_blocks(self._kernel) for op in ops[b.start : b.stop])
        return not any(map(role_of, skippable))

    @cached_property
    def _by_instruction(self) -> dict[int, list[tuple[int, Access]]]:
        found: dict[int, list[tuple[int, Access]]] = defaultdict(list)
        for wave, access in _accesses(self._behaviour.epochs):
            found[access.index].append((wave, access))
        return found

    @cached_property
    def _touched(self) -> Mapping[int, Footprints]:
        return {index: _footprints(found) for index, found in self._by_instruction.items()}

    @cached_property
    def _moving(self) -> set[int]:
        """The instructions whose addresses change from one time to the next."""
        found = self._by_instruction.items()
        return {index for index, pairs in found if len(pairs) > len({wave for wave, _ in pairs})}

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
            self._after[barrier] = _joined(_merged(following, self._next, self.removed))
        return _clash(self._touched.get(access, {}), self._after[barrier])

    def can_lose(self, barrier: int, in_loop: bool, others: Collection[int]) -> bool:
        """Say whether no two waves would clash without a barrier, if some others go with it."""
        if not (self._resolved and self._in_step) or self.polls:
            return False
        if not self._behaviour.instructions:
            return True
        if not (crossings := self._behaviour.crossings.get(barrier)):
            return False
        removed = {barrier, *others, *self.removed}

        def sides(pairs: Collection[tuple[Epoch, Epoch]]) -> tuple[set[Epoch], set[Epoch]]:
            return (
                _merged((before for before, _ in pairs), self._previous, removed),
                _merged((after for _, after in pairs), self._next, removed),
            )

        # The search does not try every way in with every way out, so all are taken to combine.
        # Only addresses that move round a loop are paired as they were seen.
        before, after = sides(crossings)
        if not _clash(_joined(before), _joined(after)):
            return True
        seen = (sides([pair]) for pair in crossings)
        if not in_loop or any(_clash(_joined(one), _joined(other)) for one, other in seen):
            return False
        early, late = _accesses(before), _accesses(after)
        fixed = (_footprints(p for p in s if p[1].index not in self._moving) for s in (early, late))
        return not _clash(next(fixed), next(fixed))


def redundant_barriers(program: Program, ordering: Callable[[Kernel], Ordering]) -> dict[int, bool]:
    """Return the barriers that can all go, each with whether it cannot be ordering other memory.

    Split barriers are not judged.
    """
    holders = occurrences(program, "whole_barrier")
    found: dict[int, bool] = {}
    for line in whole_lines(program.code, sorted(holders)):
        places = [(kernel, block, index) for index in line for kernel, block in holders[index]]
        if all(ordering(k).can_lose(index, bool(block.loops), line) for k, block, index in places):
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
