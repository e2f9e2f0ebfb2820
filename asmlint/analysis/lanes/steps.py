"""Compile a block of the slice into functions that advance a wave."""

from __future__ import annotations

from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

from asmlint.analysis.lanes import alu
from asmlint.analysis.lanes.accesses import Accesses, Event, Segment, Signal
from asmlint.analysis.lanes.lowering import CONDITION
from asmlint.analysis.lanes.named_barriers import meeting_at
from asmlint.analysis.lanes.slicing import Kept, Slice, address_cell
from asmlint.analysis.lanes.tiles import descriptor_cells, read_fields, tile_of
from asmlint.analysis.lanes.values import Value, Values
from asmlint.analysis.lanes.wave import Wave, decide
from asmlint.analysis.lds.barriers import Role, roles_in
from asmlint.isa.counters import WaitEvent
from asmlint.isa.lds import Shape
from asmlint.isa.registers import EXEC_LO, VGPR0
from asmlint.program.decoding.lds_shapes import offsets_of, shape_of
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op

_Action = Callable[[Wave], "int | None"]


class Step(NamedTuple):
    """`registers[destination] = results[work(registers)]`, or else with no results `work(wave)`.

    The latter returns the index of a barrier if the wave has reached one.
    """

    destination: int
    results: dict[Any, Value] | None
    work: Callable[[Any], Any]


class _Site(NamedTuple):
    """An access whose addresses are still to be filled in."""

    at: int
    shape: Shape
    queue: WaitEvent
    offsets: tuple[int, ...] | None
    cell: int


class Compiler(dict[Block, list[Step]]):
    """Maps each block to its steps."""

    def __init__(self, kernel: Kernel, kept: Slice, values: Values, accesses: Accesses) -> None:
        self._ops, self._slice = kernel.code.ops, kept
        self._values, self._accesses = values, accesses
        self._results: dict[object, _Results] = {}
        self.unfollowed: set[int] = set()  # the barrier operations that could not be followed
        dma = {queue for op in kernel.ops_where("lds_dma") for queue in op.desc.wait_events}
        self._queues = {
            kernel.code.subtarget.counters.lds,
            *(q for q in dma if not q.holds_sources),
        }
        counted = (op for op in kernel.distinct_ops if op.desc.wait_events or op.waits)
        self._events = {op: events for op in counted if (events := self._events_of(op))}
        self._roles = roles_in(kernel)

    def _events_of(self, op: Op) -> list[_Site | WaitEvent | Op]:
        queues = [queue for queue in op.desc.wait_events if queue in self._queues]
        if queues and (shape := shape_of(op)):
            return [_Site(0, shape, queues[0], offsets_of(op, shape), address_cell(op))]
        return [op] if op.waits else [*queues]

    def __missing__(self, block: Block) -> list[Step]:
        steps: list[Step] = []
        kept = self._slice.kept[block]
        # Events are recorded together, as late as the registers that they read allow.
        run: list[_Site | WaitEvent | Op] = []
        cells: set[int] = set()

        def flush() -> None:
            if run:
                steps.append(Step(0, None, self._record(tuple(run), sorted(cells))))
            run.clear()
            cells.clear()

        def assign(key: int) -> None:
            for one in kept[key]:
                if one.assignment.destination in cells:
                    flush()
                steps.append(self._assign(one))

        for index in range(block.start, block.stop):
            if ~index in kept:
                assign(~index)
            op = self._ops[index]
            for event in self._events.get(op, ()):
                if not isinstance(event, _Site):
                    run.append(event)
                elif event.shape.tile:
                    flush()
                    steps.append(Step(0, None, self._transfer(index, event.shape, event.queue)))
                else:
                    run.append(_Site(index, *event[1:]))
                    cells.update((event.cell, EXEC_LO, EXEC_LO + 1))
            if op in self._roles:
                flush()
                steps.append(Step(0, None, self._barrier(index, self._roles[op])))
            if index in kept:
                assign(index)
        flush()
        if "conditional" in self._ops[block.stop - 1].desc.tags:
            steps.append(Step(0, None, _decide_branch))
        self[block] = steps
        return steps

    def _record(self, run: tuple[_Site | WaitEvent | Op, ...], cells: list[int]) -> _Action:
        segments: dict[object, Segment] = {}
        read = itemgetter(*cells) if cells else len
        make, seen_by = self._accesses.make, self._values.seen_by

        def step(wave: Wave) -> None:
            registers = wave.registers
            segment = segments.get(key := read(registers))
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

    def _transfer(self, index: int, shape: Shape, queue: WaitEvent) -> _Action:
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

    def _barrier(self, index: int, role: Role) -> _Action:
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
        if on_wave:

            def with_wave(wave: Wave) -> None:
                registers = wave.registers
                registers[destination] = function(wave, *[registers[cell] for cell in sources])

            return Step(0, None, with_wave)
        keeps_old = masked and destination >= VGPR0
        is_move = function is alu.copy and not keeps_old
        masked &= not is_move and max(destination, *sources) >= CONDITION
        key = None if is_move else function, len(sources), masked, keeps_old
        if key not in self._results:
            self._results[key] = _Results(self._values, *key)
        cells = *sources, *(EXEC_LO, EXEC_LO + 1) * masked, *(destination,) * keeps_old
        return Step(destination, self._results[key], itemgetter(*cells))


class _Results(dict[Any, Value]):
    """What one function has given, by the registers that it read; with no function, a move."""

    def __init__(
        self, values: Values, function: Any, arity: int, masked: bool, keeps_old: bool
    ) -> None:
        self._values, self._function, self._arity = values, function, arity
        self._masked, self._keeps_old = masked, keeps_old

    def __missing__(self, read: Any) -> Value:
        values, arity = self._values, self._arity
        cells: tuple[Value, ...] = read if arity > 1 or self._masked else (read,)
        result = cells[0]
        if self._function:
            mask = values.exec(cells[arity], cells[arity + 1]) if self._masked else values.full
            result = values.apply(self._function, *[values.seen_by(c, mask) for c in cells[:arity]])
            if self._keeps_old:
                result = values.written(result, cells[-1], mask)
        self[read] = result
        return result


def _decide_branch(wave: Wave) -> None:
    wave.registers[CONDITION] = decide(wave, wave.registers[CONDITION])
