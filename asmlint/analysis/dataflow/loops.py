"""What the conditions on which a loop ends are computed from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import islice

from asmlint.isa.constants import ONES, signed
from asmlint.isa.registers import members
from asmlint.program.definitions import Definitions
from asmlint.program.graph import Block

_MOST_STEPS = 200  # a longer computation is taken to change


@dataclass
class Inputs:
    """How some values are computed within a loop."""

    steps: list[int] = field(default_factory=list)  # the loop's instructions that take part
    loads: list[int] = field(default_factory=list)  # those that read memory; their inputs are left
    carried: bool = False  # it may depend on an earlier trip, or on the time

    @property
    def is_invariant(self) -> bool:
        """Whether they are the same on every trip."""
        return not (self.carried or self.loads)


@dataclass
class Loop:
    """One loop, with the loops inside it."""

    chains: Definitions
    head: Block
    blocks: list[Block]

    def __contains__(self, index: int) -> bool:
        return index in self._inside

    @cached_property
    def _inside(self) -> frozenset[int]:
        return frozenset(self.indices())

    @cached_property
    def _members(self) -> frozenset[Block]:
        return frozenset(self.blocks)

    def indices(self) -> Iterator[int]:
        """Yield its instructions."""
        return (index for block in self.blocks for index in range(block.start, block.stop))

    @property
    def exits(self) -> list[Block]:
        """Its blocks that may leave it."""
        return [block for block in self.blocks if self._may_leave(block)]

    def _may_leave(self, block: Block) -> bool:
        runs_off = (
            "conditional" in self.chains.ops[block.stop - 1].desc.tags and not block.fallthrough
        )
        leaves = not self._members.issuperset(block.successors)
        return leaves or runs_off or block.exits_to_unknown

    def step_of(self, cell: int) -> int | None:
        """Return what a trip adds to a register: 0 if nothing writes it, and None if unknown."""
        inside = list(islice(filter(self._inside.__contains__, self.chains.writers(cell)), 2))
        if len(inside) != 1 or inside[0] in self.chains.opaque:
            return None if inside else 0
        op = self.chains.ops[inside[0]]
        numbers = [one for one in op.operands.values() if isinstance(one, int)]
        adds = not op.desc.tags.isdisjoint(("gives_carry", "gives_overflow", "drops_carry"))
        is_plain = adds and "src2" not in op.operands and not op.pair and len(numbers) == 1
        subtracts = "subtracts" in op.desc.tags
        if not (is_plain and op.reads >> cell & 1) or (
            subtracts and op.operands["src1"] != numbers[0]
        ):
            return None
        number = signed(numbers[0] & ONES, 16 if "simm16" in op.operands else 32)
        return -number if subtracts else number

    def inputs(self, readers: Iterable[int], among: int = -1) -> Inputs:
        """Return how the loop computes what some instructions read, of some registers."""
        chains, found, work = self.chains, Inputs(), [(index, among) for index in readers]
        needs: dict[int, set[int]] = defaultdict(set)
        for index, wanted in work:
            for cell in members(chains.ops[index].reads & wanted):
                writers = chains.reaching(index, cell)
                inside = {writer for writer in writers if writer in self}
                # With a choice of writers, the way taken may differ from trip to trip.
                found.carried |= bool(inside) and len(writers) > 1
                needs[index] |= inside
                for writer in inside.difference(found.steps):
                    tags = chains.ops[writer].desc.tags
                    found.steps.append(writer)
                    found.carried |= writer in chains.opaque or "varies_by_wave" in tags
                    if "load" in tags or "reads_lds_direct" in tags:
                        found.loads.append(writer)
                    elif len(work) < _MOST_STEPS:
                        work.append((writer, -1))
        found.carried |= len(work) >= _MOST_STEPS or _has_cycle(needs)
        return found


def _has_cycle(needs: dict[int, set[int]]) -> bool:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError:
        return True
    return False


def loops_of(chains: Definitions) -> list[Loop]:
    """Return a kernel's loops, outermost first."""
    members_of: dict[Block, list[Block]] = defaultdict(list)
    for block in chains.kernel.blocks:
        for head in block.loops:
            members_of[head].append(block)
    return [Loop(chains, head, blocks) for head, blocks in members_of.items()]
