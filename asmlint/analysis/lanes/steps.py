"""Compile a block of the slice into functions that advance a wave."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from asmlint.analysis.barriers import Role, role_of
from asmlint.analysis.lanes.accesses import Accesses, Event, Segment, Signal, offsets_of, shape_of
from asmlint.analysis.lanes.lowering import CONDITION
from asmlint.analysis.lanes.named_barriers import meeting_at
from asmlint.analysis.lanes.slicing import Kept, Slice, address_cell
from asmlint.analysis.lanes.tiles import descriptor_cells, read_fields, tile_of
from asmlint.analysis.lanes.values import Value, Values
from asmlint.analysis.lanes.wave import Wave, decide
from asmlint.isa import alu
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
        self.unfollowed: set[int] = set()  # the barrier operations that could not be followed
        dma = {queue for op in used if "lds_dma" in op.kind.tags for queue in op.kind.queues}
        self._queues = {
            kernel.code.processor.counters.lds,
            *(q for q in dma if not q.holds_sources),
        }
        self._events = {op: events for op in used if (events := self._events_of(op))}
        self._roles = {op: role for op in used if (role := role_of(op))}

    def _events_of(self, op: Op) -> list[_Site | Queue | Op]:
        queues = [queue for queue in op.kind.queues if queue in self._queues]
        if queues and (shape := shape_of(op)):
            return [_Site(0, shape, queues[0], offsets_of(op, shape), address_cell(op))]
        return [op] if op.waits else [*queues]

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
            op = self._ops[index]
            for event in self._events.get(op, ()):
                if not isinstance(event, _Site):
                    run.append(event)
                elif event.shape.tile:
                    flush()
                    steps.append(self._transfer(index, event.shape, event.queue))
                else:
                    run.append(_Site(index, *event[1:]))
                    cells.update((event.cell, EXEC_LO, EXEC_LO + 1))
            if op in self._roles:
                flush()
                steps.append(self._barrier(index, self._roles[op]))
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

    def _transfer(self, index: int, shape: Shape, queue: Queue) -> Step:
        """Record a tensor load or store."""
        cells = descriptor_cells(self._ops[index])
        segments: dict[Event, Segment] = {}

        def step(wave: Wave) -> None:
            fields = read_fields(self._values, cells, wave.registers)
            tile, start = tile_of(fields, shape.use), fields["address"]
            if tile and tile.size and fields["arrives"] != 0:
                self.unfollowed.add(index)
            event = self._accesses.make_tile(index, shape, queue, tile, start, wave.guessing)
            wave.segments.append(segments.setdefault(event, Segment((event,))))

        return step

    def _barrier(self, index: int, role: Role) -> Step:
        op, signalling = self._ops[index], Segment((Signal(index),))
        segments: dict[Event, Segment] = {}

        def signal(wave: Wave) -> None:
            wave.segments.append(signalling)
            wave.signalled = index

        def meet(wave: Wave) -> None:
            if role is Role.OTHER and (event := meeting_at(index, op, wave)):
                wave.segments.append(segments.setdefault(event, Segment((event,))))
            else:
                self.unfollowed.add(index)

        if role in (Role.WHOLE, Role.WAIT):
            return lambda _: index
        return signal if role is Role.SIGNAL else meet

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


def _decide_branch(wave: Wave) -> None:
    wave.registers[CONDITION] = decide(wave, wave.registers[CONDITION])
