"""Compile a slice into runs: stretches of a block that waves go through without stopping."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.evaluation import apply
from asmlint.analysis.values.domain.values import Cases, Value, Values
from asmlint.analysis.values.execution.cells import Needs
from asmlint.analysis.values.execution.nesting import Position
from asmlint.analysis.values.execution.operations import Frame
from asmlint.analysis.values.execution.slicing import Kept, Needed, Slice, Stop
from asmlint.isa.registers import EXEC_LO, members
from asmlint.program.graph import Block
from asmlint.program.places import Place

# What a run's places read. Places share a tuple for as long as its registers stay as they are.
Captured: TypeAlias = tuple[tuple[Value, ...], ...]

_REMEMBERED = 1024
_NO_RESULTS: Mapping[Any, Value] = {}


class Step(NamedTuple):
    """`registers[destination] = results[read(registers)]`, with `work` to fill in a gap.

    A step with no destination captures what it reads.
    """

    destination: int | None
    read: Callable[[list[Value]], Any]
    results: Mapping[Any, Value]
    work: Callable[[Frame, Any], Value]


@dataclass(eq=False, slots=True)
class Run:
    """Instructions `start` to `stop - 1` of a block."""

    block: Block
    position: Position
    start: int
    stop: int
    rank: int  # among the runs of its block
    live: Sequence[int]  # the cells that matter at its start
    addresses: Sequence[int]  # those of them that must stay exact
    steps: list[Step] = field(default_factory=list)
    places: dict[Place, tuple[int, dict[int, int]]] = field(default_factory=dict)
    after: Run | None = None  # in the same block
    barrier: int | None = None  # if it ends in one

    def value(self, captured: Captured, place: Place, cell: int) -> Value:
        """Return what a register held at one of the question's places."""
        number, columns = self.places[place]
        return captured[number][columns[cell]]

    def execute(self, frame: Frame) -> Captured:
        """Take the frame's state through the steps."""
        registers, captured = frame.state.registers, []
        for destination, read, results, work in self.steps:
            key = read(registers)
            if destination is None:
                captured.append(key)
            elif (value := results.get(key)) is not None:
                registers[destination] = value
            else:
                registers[destination] = work(frame, key)
        return tuple(captured)


class Runs(dict[Block, Run]):
    """Maps each block to its first run. A run that ends in a stop always has another after it."""

    def __init__(self, kept: Slice, values: Values) -> None:
        self.slice, self._values = kept, values
        self._functions: dict[object, _Function] = {}

    def __missing__(self, block: Block) -> Run:
        question = self.slice.question
        run = self[block] = _run(
            block, self.slice.positions[block], block.start, 0, self.slice.at_start[block]
        )
        places: list[Place] = []  # that are yet to be captured
        wanted: dict[int, None] = {}  # the cells that those read
        captures = 0

        def capture() -> None:
            nonlocal captures
            run.places.update(dict.fromkeys(places, _columns(captures, cells := tuple(wanted))))
            if wanted:
                run.steps.append(_capturing(cells))
                captures += 1
            places.clear()
            wanted.clear()

        for item in self.slice.items.pop(block):
            if isinstance(item, Kept):
                if item.assignment.destination in wanted:
                    capture()
                run.steps.append(self._step(item))
            elif isinstance(item, Stop):
                capture()
                run.stop, captures = item.after + 1, 0
                run.barrier = item.after if item.after in question.barriers else None
                run.after = _run(block, run.position, run.stop, run.rank + 1, item.needed)
                run = run.after
            else:
                places.append(item)
                wanted.update(dict.fromkeys(question.reads[item]))
        capture()
        return self[block]

    def _step(self, kept: Kept) -> Step:
        index, (destination, function, sources, needs), masked, keeps_old = kept
        if needs is Needs.FRAME:

            def in_frame(frame: Frame, operands: tuple[Value, ...]) -> Value:
                frame.index = index
                return function(frame, *operands)

            return Step(destination, _tuple_of(sources), _NO_RESULTS, in_frame)
        if function is words.copy and not keeps_old:
            return Step(destination, itemgetter(*sources), _NO_RESULTS, _moved)
        key = function, len(sources), needs, masked, keeps_old
        if key not in self._functions:
            self._functions[key] = _Function(self._values, *key)
        cells = *sources, *(EXEC_LO, EXEC_LO + 1, destination) * keeps_old
        return Step(
            destination, _tuple_of(cells), self._functions[key].results, self._functions[key]
        )


def _run(block: Block, position: Position, start: int, rank: int, needed: Needed) -> Run:
    live, exact = _listed(needed.live), _listed(needed.exact & needed.live)
    return Run(block, position, start, block.stop, rank, live, exact)


@lru_cache(_REMEMBERED)
def _listed(cells: int) -> tuple[int, ...]:
    return tuple(members(cells))


@lru_cache(_REMEMBERED)
def _columns(capture: int, cells: tuple[int, ...]) -> tuple[int, dict[int, int]]:
    return capture, {cell: column for column, cell in enumerate(cells)}


@lru_cache(_REMEMBERED)
def _capturing(cells: tuple[int, ...]) -> Step:
    return Step(None, _tuple_of(cells), _NO_RESULTS, _moved)


def _moved(_: Frame, value: Value) -> Value:
    return value


@lru_cache(_REMEMBERED)
def _tuple_of(cells: tuple[int, ...]) -> Callable[[list[Value]], tuple[Value, ...]]:
    if len(cells) > 1:
        return itemgetter(*cells)
    return (lambda registers: (registers[cells[0]],)) if cells else lambda _: ()


class _Function:
    """Applies a function that depends only on its operands, and remembers what it gave."""

    def __init__(
        self,
        values: Values,
        function: Callable[..., Any],
        arity: int,
        needs: Needs,
        masked: bool,
        keeps_old: bool,
    ) -> None:
        self._values, self._function, self._arity = values, function, arity
        self._needs, self._masked, self._keeps_old = needs, masked, keeps_old
        self.results: dict[Any, Value] = {}  # by the cells that a step reads
        self._by_operands: dict[tuple[Value, ...], Value] = {}

    def __call__(self, frame: Frame, read: tuple[Value, ...]) -> Value:
        values, operands = self._values, read[: self._arity]
        if has_cases := Cases in map(type, operands):
            operands = tuple([frame.seen(one, self._masked) for one in operands])
        result = self._by_operands.get(operands)
        if result is None:
            values.budget.spend(2 + values.threads.waves // 2)
            if self._needs is Needs.VALUES:
                result = self._function(values, *operands)
            else:
                result = apply(values, self._function, *operands)
            self._by_operands[operands] = result
        if self._keeps_old:
            result = values.select(values.whole_mask(read[-3], read[-2]), result, read[-1])
        if not has_cases:
            self.results[read] = result
        return result
