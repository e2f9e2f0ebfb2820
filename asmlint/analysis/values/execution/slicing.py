"""Keep only the assignments that a question depends on: its registers, and the branches to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeAlias

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.values import Value
from asmlint.analysis.values.execution import operations
from asmlint.analysis.values.execution.cells import (
    CONDITION,
    FIRST_SPILL,
    TEMPORARIES,
    Assignment,
    Needs,
)
from asmlint.analysis.values.execution.lane_sets import (
    ALL_LANES,
    Stretch,
    stretches_of,
    whatever_flag,
)
from asmlint.analysis.values.execution.lowering import Lowerer
from asmlint.analysis.values.execution.nesting import positions
from asmlint.isa.registers import EXEC, EXEC_LO, SCRATCH, VGPR0
from asmlint.program.assumed import assumed_values
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.partial_exec import under_partial_exec
from asmlint.program.places import Place
from asmlint.program.walls import under_indexing

_PER_LANE = range(TEMPORARIES.start, FIRST_SPILL)
_LANE_BY_LANE = operations.load, operations.read_lds, operations.derived_in_lanes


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
    active_lanes: bool = False  # what `reads` hold in lanes that are off does not matter
    # If it is given, a block outside the goals is left out unless it has one of these instructions
    # or an assignment. So is a branch that only chooses between such blocks.
    heeded: Set[int] | None = None


class Kept(NamedTuple):
    """An assignment in the slice."""

    at: int
    assignment: Assignment
    masked: bool  # it works on lanes, and EXEC may not be full
    keeps_old: bool  # and what it leaves in the lanes that are off is needed


class Needed(NamedTuple):
    """The cells that are live at some place, and those of them that must stay exact."""

    live: int = 0
    exact: int = 0
    lanes: Mapping[int, int] = {}  # for those that are live only in some; see `lane_sets.py`
    next_blocks: frozenset[Block] = frozenset()  # the first that are not left out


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
        self.shortcuts: dict[Block, Block] = {}  # where waves go from a block, with no test
        self.positions = positions(kernel.blocks)
        cells = self.lowerer.cells
        self._spills = set(filter(self.lowerer.is_spill, kernel.ops_where("scratch|mubuf")))
        self._partial, self._indexed = under_partial_exec(kernel), under_indexing(kernel)
        self._assumed: dict[Place, list[Assignment]] = defaultdict(list)
        for place, cell, value in assumed_values(kernel):
            self._assumed[place].append(Assignment(cell, words.copy, (cells.of_number(value),)))
        self._marked = {place.at for place in (*self._assumed, *question.reads)} | question.stops
        self._marked.update(kernel.indices_of([*self._spills, *cells.spill_ops]))
        self._stretches, self._cell_count = stretches_of(kernel), cells.count
        self._live = self._exact = 0
        self._lanes: dict[int, int] = {}
        self._on = ALL_LANES
        self._out: list[Item] = []
        solve(kernel.blocks, Needed(), self._transfer, _join, backward=True)

    def _transfer(self, block: Block, after: Needed) -> Needed:
        if block not in self.relevant:
            return Needed(next_blocks=frozenset((block,)))
        self._live, self._exact, self._lanes = after.live, after.exact, dict(after.lanes)
        self._out, following = [], self._leads_only_to(block, after.next_blocks)
        tests = not following and forks(self._ops[block.stop - 1], block)
        tested_at = block.stop - 1 if tests and self.relevant.intersection(block.successors) else -1
        for stretch in reversed(self._stretches[block]):
            self._stretch(stretch, tested_at)
        self.items[block] = self._out[::-1]
        if not (following and not self._out and self._can_be_left_out(block, following)):
            following = block
        found = Needed(self._live, self._exact, self._lanes, frozenset((following,)))
        self.at_start[block] = found
        return found

    def _leads_only_to(self, block: Block, next_blocks: frozenset[Block]) -> Block | None:
        """Note and return the one block that matters next, whichever way a block is left."""
        self.shortcuts.pop(block, None)
        runs_off = "conditional" in self._ops[block.stop - 1].desc.tags and not (
            block.fallthrough and block.jumps
        )
        may_leave = runs_off or block.exits_to_unknown
        if len(next_blocks) == 1 and self.question.heeded is not None and not may_leave:
            (self.shortcuts[block],) = next_blocks
        return self.shortcuts.get(block)

    def _can_be_left_out(self, block: Block, following: Block) -> bool:
        own, heeded = self.positions[block], self.question.heeded
        is_head = own.is_head or block in block.loops  # which differ if a loop has side entries
        if heeded is None or is_head or block.exits_to_unknown or block in self.question.goals:
            return False
        stays = own.loops == self.positions[following].loops and block.loops == following.loops
        is_idle = heeded.isdisjoint(range(block.start, block.stop))
        return is_idle and stays and following in self.relevant

    def _stretch(self, stretch: Stretch, tested_at: int) -> None:
        (start, stop, self._on, flag, saved_in, restored_from), last = stretch, stretch.stop - 1
        if restored_from is not None:
            self._copy_mask(last, EXEC_LO, restored_from)
        if start < stop:
            self._instruction(last, last == tested_at)
        if saved_in is not None:
            self._copy_mask(last, saved_in, EXEC_LO)
        ops, marked, live = self._ops, self._marked, self._live
        for index in range(last - 1, start - 1, -1):
            if ops[index].writes & live or index in marked:
                self._instruction(index, False)
                live = self._live
        if flag is not None:
            each = ((cell, whatever_flag(own, flag)) for cell, own in self._lanes.items())
            self._lanes = {cell: own for cell, own in each if own != ALL_LANES}

    def _copy_mask(self, index: int, to: int, source: int) -> None:
        copies = [Assignment(to + n, words.copy, (source + n,)) for n in self.lowerer.mask_halves]
        self._keep(index, copies, by_lanes=False)

    def _instruction(self, index: int, is_tested: bool) -> None:
        op, lowerer = self._ops[index], self.lowerer
        if is_marked := index in self._marked:
            if index in self.question.stops:
                self._out.append(Stop(index, Needed(self._live, self._exact)))
            self._place(Place(index, below=True))
        spills = op in lowerer.cells.spill_ops or (op in self._spills and self._live & SCRATCH)
        if op.writes & self._live or spills:
            self._keep(index, lowerer.lower(index, self._indexed.get(index, 0)))
        if is_tested:
            self._live |= 1 << CONDITION
            self._keep(index, lowerer.branch_condition(index))
        if is_marked:
            self._place(Place(index))

    def _place(self, place: Place) -> None:
        if place in self.question.reads:
            self._out.append(place)
            is_on = self.question.active_lanes and not place.below
            self._need(self.question.reads[place], self._on if is_on else ALL_LANES)
            self._exact |= self.question.exact.get(place, 0)
        if place in self._assumed:
            self._keep(place.at, self._assumed[place], by_lanes=False)

    def _need(self, cells: Iterable[int], lanes: int) -> None:
        """Make some cells live. Those that have a value for each lane are so only in some."""
        live, partly = self._live, self._lanes
        for cell in cells:
            if not live >> cell & 1:
                if cell < self._cell_count:  # the rest are constants
                    live |= 1 << cell
                    if lanes != ALL_LANES and cell in _PER_LANE:
                        partly[cell] = lanes
            elif cell in partly and (more := partly.pop(cell) | lanes) != ALL_LANES:
                partly[cell] = more
        self._live = live

    def _keep(self, index: int, assignments: list[Assignment], by_lanes: bool = True) -> None:
        op, tags = self._ops[index], self._ops[index].desc.tags
        scalar = "salu" in tags or "smem" in tags or op in self.lowerer.cells.spill_ops
        masked = by_lanes and index in self._partial and not scalar
        for assignment in reversed(assignments):
            destination, function, sources, needs = assignment
            if not self._live >> destination & 1:
                continue
            on_lanes, others = masked and needs is Needs.NOTHING, 0
            lanes = self._lanes.get(destination, ALL_LANES)
            if on_lanes and destination >= VGPR0:  # it leaves the lanes that are off as they were
                lanes, others = lanes & self._on, lanes & ~self._on
                if not lanes:
                    continue
            if others:
                self._lanes[destination] = others
            else:
                self._live ^= 1 << destination
                self._lanes.pop(destination, None)
            if self._exact >> destination & 1:
                self._exact ^= 1 << destination
                for source in _numbers(assignment):
                    self._exact |= (source < self._cell_count) << source & ~EXEC
            if needs is not Needs.NOTHING:
                lanes = self._read_for(function, lanes)
            self._need(sources, lanes)
            if on_lanes or op in self._spills:
                self._live |= EXEC
            self._out.append(Kept(index, assignment, on_lanes, bool(others)))

    def _read_for(self, function: Callable[..., Value], lanes: int) -> int:
        """Return the lanes of its sources that an operation needs, for some of its result."""
        if not isinstance(function, partial):
            return ALL_LANES
        if function.func is operations.gather_bits:
            return self._on
        by_itself = function.func is operations.derived and not function.args[1]
        return lanes if by_itself or function.func in _LANE_BY_LANE else ALL_LANES


def _numbers(assignment: Assignment) -> Iterable[int]:
    """Return the sources that a result is computed from, as against those that choose it."""
    function = assignment.function
    function = function.func if isinstance(function, partial) else function
    if function in (operations.load, operations.read_lds, operations.spread_bits):
        return ()
    return assignment.sources[function is words.select :]


def _join(one: Needed, other: Needed) -> Needed:
    lanes = {}
    for cell in one.lanes.keys() | other.lanes.keys():
        first, second = (n.lanes.get(cell, ALL_LANES * (n.live >> cell & 1)) for n in (one, other))
        if first | second != ALL_LANES:
            lanes[cell] = first | second
    next_blocks = one.next_blocks | other.next_blocks
    return Needed(one.live | other.live, one.exact | other.exact, lanes, next_blocks)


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
