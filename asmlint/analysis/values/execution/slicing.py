"""Keep only the assignments that a question depends on: its registers, and the branches to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeAlias

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.execution import operations
from asmlint.analysis.values.execution.cells import CONDITION, Assignment, Needs
from asmlint.analysis.values.execution.lowering import Lowerer
from asmlint.isa.registers import EXEC, SCRATCH, VGPR0
from asmlint.program.assumed import assumed_values
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.partial_exec import under_partial_exec
from asmlint.program.places import Place
from asmlint.program.walls import under_indexing


@dataclass
class Question:
    """What is to be found out about a kernel."""

    goals: set[Block]  # waves are followed for as long as they can reach one of these
    reads: Mapping[Place, tuple[int, ...]] = field(default_factory=dict)  # registers, by place
    # Of those, the ones that must stay exact: a loop is unrolled until they repeat.
    exact: Mapping[Place, int] = field(default_factory=dict)
    stops: set[int] = field(default_factory=set)  # the instructions after which a run ends
    barriers: set[int] = field(default_factory=set)  # those of them at which waves line up
    follows_data: bool = False
    one_wave: bool = False  # it is about each wave by itself


class Kept(NamedTuple):
    """An assignment in the slice."""

    at: int
    assignment: Assignment
    masked: bool  # it works on lanes, and EXEC may not be full


class Needed(NamedTuple):
    """The cells that are live at some place, and those of them that must stay exact."""

    live: int = 0
    exact: int = 0


class Stop(NamedTuple):
    """The end of a run within its block."""

    after: int
    needed: Needed


Item: TypeAlias = "Kept | Place | Stop"  # at a place, the question reads its registers


class Slice:
    """What to do in each block from which a goal can be reached."""

    def __init__(self, kernel: Kernel, question: Question) -> None:
        self.question, self._ops = question, kernel.code.ops
        self.lowerer = Lowerer(kernel, question.follows_data)
        self.relevant = leading_to(question.goals)
        self.items: dict[Block, list[Item]] = {}
        self.at_start: dict[Block, Needed] = {}
        cells = self.lowerer.cells
        self._spills = set(filter(self.lowerer.is_spill, kernel.ops_where("scratch|mubuf")))
        self._partial, self._indexed = under_partial_exec(kernel), under_indexing(kernel)
        self._assumed: dict[Place, list[Assignment]] = defaultdict(list)
        for place, cell, value in assumed_values(kernel):
            self._assumed[place].append(Assignment(cell, words.copy, (cells.of_number(value),)))
        self._marked = {place.at for place in (*self._assumed, *question.reads)} | question.stops
        self._marked.update(kernel.indices_of([*self._spills, *cells.spill_ops]))
        self._live = self._exact = 0
        self._out: list[Item] = []
        solve(kernel.blocks, Needed(), self._transfer, _join, backward=True)

    def _transfer(self, block: Block, after: Needed) -> Needed:
        if block not in self.relevant:
            return Needed()
        ops, marked = self._ops, self._marked
        (self._live, self._exact), self._out = after, []
        self._instruction(block.stop - 1, block)
        live = self._live
        for index in range(block.stop - 2, block.start - 1, -1):
            if ops[index].writes & live or index in marked:
                self._instruction(index, None)
                live = self._live
        self.items[block] = self._out[::-1]
        found = self.at_start[block] = Needed(self._live, self._exact)
        return found

    def _instruction(self, index: int, ends: Block | None) -> None:
        op, lowerer = self._ops[index], self.lowerer
        if index in self.question.stops:
            self._out.append(Stop(index, Needed(self._live, self._exact)))
        if index in self._marked:
            self._place(Place(index, below=True))
        spills = op in lowerer.cells.spill_ops or (op in self._spills and self._live & SCRATCH)
        if op.writes & self._live or spills:
            self._keep(index, lowerer.lower(index, self._indexed.get(index, 0)))
        if ends and forks(op, ends) and not self.relevant.isdisjoint(ends.successors):
            self._live |= 1 << CONDITION
            self._keep(index, lowerer.branch_condition(index))
        if index in self._marked:
            self._place(Place(index))

    def _place(self, place: Place) -> None:
        if place in self.question.reads:
            self._out.append(place)
            for cell in self.question.reads[place]:
                self._live |= 1 << cell
            self._exact |= self.question.exact.get(place, 0)
        if place in self._assumed:
            self._keep(place.at, self._assumed[place], by_lanes=False)

    def _keep(self, index: int, assignments: list[Assignment], by_lanes: bool = True) -> None:
        op, live, exact, cells = self._ops[index], self._live, self._exact, self.lowerer.cells
        scalar = "salu" in op.desc.tags or "smem" in op.desc.tags or op in cells.spill_ops
        masked = by_lanes and index in self._partial and not scalar
        for assignment in reversed(assignments):
            destination, _, sources, needs = assignment
            if not live >> destination & 1:
                continue
            on_lanes = masked and needs is Needs.NOTHING
            # A write under a partial EXEC leaves the other lanes as they were.
            if not (on_lanes and destination >= VGPR0):
                live ^= 1 << destination
            if exact >> destination & 1:
                exact ^= 1 << destination
                for source in _numbers(assignment):
                    exact |= 1 << source
            for source in sources:
                live |= 1 << source
            if on_lanes or op in self._spills:
                live |= EXEC
            self._out.append(Kept(index, assignment, on_lanes))
        every = (1 << cells.count) - 1
        self._live, self._exact = live & every, exact & every & ~EXEC


def _numbers(assignment: Assignment) -> Iterable[int]:
    """Return the sources that a result is computed from, as against those that choose it."""
    function = assignment.function
    function = function.func if isinstance(function, partial) else function
    if function in (operations.load, operations.read_lds, operations.spread_bits):
        return ()
    return assignment.sources[function is words.select :]


def _join(one: Needed, other: Needed) -> Needed:
    return Needed(one.live | other.live, one.exact | other.exact)


def forks(op: Op, block: Block) -> bool:
    """Say whether the last instruction of a block chooses where to go."""
    return "conditional" in op.desc.tags or len(block.jumps) > 1


def leading_to(goals: set[Block]) -> set[Block]:
    """Return some blocks, with all from which one of them can be reached."""
    found, work = set(goals), list(goals)
    for block in work:
        work += (before for before in block.predecessors if before not in found)
        found.update(block.predecessors)
    return found
