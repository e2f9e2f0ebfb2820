"""Compile a block of the slice into functions that advance a wave."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from asmlint.analysis.counters import queues_of
from asmlint.analysis.lanes.accesses import Accesses, Event, Segment, offsets_of, shape_of
from asmlint.analysis.lanes.lowering import CONDITION
from asmlint.analysis.lanes.slicing import Kept, Slice, address_cell
from asmlint.analysis.lanes.values import Value, Values
from asmlint.analysis.lanes.wave import Wave, decide
from asmlint.isa import alu
from asmlint.isa.counter_sets import LDS, VECTOR_MEMORY
from asmlint.isa.counters import Queue
from asmlint.isa.lds import Shape
from asmlint.isa.registers import EXEC_LO, VGPR0
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op

# A step returns the index of a barrier if the wave has reached one.
Step = Callable[[Wave], "int | None"]


class _Site(NamedTuple):
    """An access whose addresses are still to be filled in."""

    at: int
    shape: Shape
    queue: Queue
    offsets: tuple[int, ...] | None
    cell: int


class Compiler(dict[Block, list[Step]]):
    """Maps each block to its steps."""

    def __init__(self, kernel: Kernel, kept: Slice, values: Values, accesses: Accesses) -> None:
        self._ops, self._slice = kernel.code.ops, kept
        self._values, self._accesses = values, accesses
        used = kernel.distinct_ops
        self._queues = [LDS]
        if any("lds_dma" in op.kind.tags for op in used):
            self._queues.append(VECTOR_MEMORY)
        self._events = {op: event for op in used if (event := self._event(op))}

    def _event(self, op: Op) -> _Site | Queue | Op | None:
        queue = next((queue for queue in queues_of(op.kind) if queue in self._queues), None)
        if queue and (shape := shape_of(op)):
            return _Site(0, shape, queue, offsets_of(op, shape), address_cell(op))
        return op if op.waits or op.kind.opcode == "s_barrier" else queue

    def __missing__(self, block: Block) -> list[Step]:
        steps: list[Step] = []
        kept = self._slice.kept[block]
        # Events are recorded together, as late as the registers that they read allow.
        run: list[_Site | Queue | Op] = []
        cells: set[int] = set()

        def flush() -> None:
            if run:
                steps.append(self._record(tuple(run), sorted(cells)))
            run.clear()
            cells.clear()

        def assign(key: int) -> None:
            for one in kept.get(key, ()):
                if one.assignment.destination in cells:
                    flush()
                steps.append(self._assign(one))

        for index in range(block.start, block.stop):
            assign(~index)
            event = self._events.get(self._ops[index])
            if isinstance(event, _Site):
                run.append(_Site(index, *event[1:]))
                cells.update((event.cell, EXEC_LO, EXEC_LO + 1))
            elif isinstance(event, Op) and not event.waits:
                flush()
                steps.append(_arrive(index))
            elif event:
                run.append(event)
            assign(index)
        flush()
        if "conditional" in self._ops[block.stop - 1].kind.tags:
            steps.append(_decide_branch)
        self[block] = steps
        return steps

    def _record(self, run: tuple[_Site | Queue | Op, ...], cells: list[int]) -> Step:
        segments: dict[tuple[Value, ...], Segment] = {}
        make, seen_by = self._accesses.make, self._values.seen_by

        def step(wave: Wave) -> None:
            registers = wave.registers
            key = tuple([registers[cell] for cell in cells])
            segment = segments.get(key)
            if segment is None:
                mask = wave.exec
                events: list[Event] = [
                    make(*event[:4], seen_by(registers[event.cell], mask), mask, wave.guessing)
                    if isinstance(event, _Site)
                    else event
                    for event in run
                ]
                segment = segments[key] = Segment(tuple(events))
            wave.segments.append(segment)

        return step

    def _assign(self, kept: Kept) -> Step:
        (destination, function, sources, on_wave), masked = kept
        values = self._values
        apply, seen_by = values.apply, values.seen_by
        compute: alu.Function = function  # type: ignore[assignment]

        def with_wave(wave: Wave) -> None:
            registers = wave.registers
            registers[destination] = function(wave, *[registers[cell] for cell in sources])

        def on_scalars(wave: Wave) -> None:
            registers = wave.registers
            registers[destination] = apply(compute, *[registers[cell] for cell in sources])

        def on_lanes(wave: Wave) -> None:
            registers, mask = wave.registers, wave.exec if masked else values.full
            result = apply(compute, *[seen_by(registers[cell], mask) for cell in sources])
            if masked and destination >= VGPR0:
                result = values.written(result, registers[destination], mask)
            registers[destination] = result

        def move(wave: Wave) -> None:
            wave.registers[destination] = wave.registers[sources[0]]

        if on_wave:
            return with_wave
        if function is alu.copy and not (masked and destination >= VGPR0):
            return move
        return on_scalars if max(destination, *sources) < CONDITION else on_lanes


def _arrive(index: int) -> Step:
    return lambda _: index


def _decide_branch(wave: Wave) -> None:
    wave.registers[CONDITION] = decide(wave, wave.registers[CONDITION])
