"""A *visit*: the touches that some waves make in going through one run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from asmlint.analysis.lds import equal_data
from asmlint.analysis.lds.accesses import Site, shapes_in
from asmlint.analysis.lds.barriers import Role, roles_in
from asmlint.analysis.lds.races.timetables import Timetable, Timetables, heeded_in
from asmlint.analysis.lds.tiles import Tile, descriptor_cells, moves_something, read_fields, tile_of
from asmlint.analysis.lds.touches import Touch, Touches
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.terms import Bounds, Plain, Sum, bounds_of, split
from asmlint.analysis.values.domain.values import Cases, Value
from asmlint.analysis.values.execution.runs import Captured, Run
from asmlint.analysis.values.execution.slicing import Question
from asmlint.analysis.values.execution.states import State
from asmlint.analysis.values.exploration import Exploration
from asmlint.isa.lds import Shape
from asmlint.isa.registers import EXEC_LO, M0, M0_INDEX
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.places import Place
from asmlint.syntax.values import Register

_EXEC = (EXEC_LO, EXEC_LO + 1)


def _address_cell(op: Op, shape: Shape) -> int | None:
    if shape.tile:
        return descriptor_cells(op).get("address")
    address = op.operands.get(shape.address)
    return (
        M0_INDEX if shape.lane_stride else address.first if isinstance(address, Register) else None
    )


def _cells_of(op: Op, shape: Shape, with_data: bool) -> tuple[tuple[int, ...], int]:
    """Return the cells that decide what an access does, and as a set the one with its address."""
    cell = _address_cell(op, shape)
    others = descriptor_cells(op).values() if shape.tile else _EXEC
    data = equal_data.data_cells(op, shape) if with_data else ()
    return ((*others, *data), 0) if cell is None else ((cell, *others, *data), 1 << cell)


def lds_question(kernel: Kernel, with_data: frozenset[int] = frozenset()) -> Question:
    """Ask for the addresses of a kernel's LDS accesses, and for the data that some write."""
    ops, shapes, roles = kernel.code.ops, shapes_in(kernel), roles_in(kernel)
    reads, exact = dict[Place, tuple[int, ...]](), dict[Place, int]()
    question = Question(set(), reads, exact, follows_data=bool(with_data), active_lanes=True)
    indices, cells_of = kernel.indices_of([*shapes, *roles]), cache(_cells_of)
    for index in indices:
        op, place = ops[index], Place(index)
        if shape := shapes.get(op):
            reads[place], exact[place] = cells_of(op, shape, index in with_data)
        elif op.reads & M0:
            reads[place], exact[place] = (M0_INDEX,), M0
        if op in roles:
            question.stops.add(index)
        if roles.get(op) in (Role.WHOLE, Role.WAIT):
            question.barriers.add(index)
    wanted, question.heeded = set(indices), heeded_in(kernel)
    question.goals.update(b for b in kernel.blocks if not wanted.isdisjoint(range(b.start, b.stop)))
    return question


class Placed(NamedTuple):
    """A touch in a visit."""

    position: int  # among the entries of the run's timetable
    touch: Touch
    case: Condition  # under which the instruction has these addresses
    lanes: Condition  # the same, for the lanes that are on


@dataclass(eq=False, slots=True)
class Visit:
    """Equal visits are one object."""

    run: Run
    timetable: Timetable
    placed: list[Placed] = field(default_factory=list)
    arrives_in_lds: tuple[int, ...] = ()  # transfers that signal a barrier there
    _dwords: int = 0

    @property
    def dwords(self) -> int:
        """One bit for each dword that some wave may touch."""
        if not self._dwords:
            self._dwords = reduce(or_, (one.touch.dwords for one in self.placed), 0)
        return self._dwords


class Visits:
    """Makes the visits of one exploration."""

    def __init__(
        self, exploration: Exploration, timetables: Timetables, with_data: frozenset[int]
    ) -> None:
        self.exploration, self.timetables, self._with_data = exploration, timetables, with_data
        self._values, self._ops = exploration.values, exploration.kernel.code.ops
        self.touches = Touches(self._values, exploration.kernel.code.subtarget.lds_bytes)
        # For a replay: each instruction's window, or None if it is to be left out.
        self.windows: Mapping[int, int | None] = {}
        self._made: dict[object, Visit] = {}

    def visit(self, run: Run, state: State, captured: Captured) -> Visit:
        """Return what some waves have just done."""
        waves = self._values.conditions.leaf(state.guard.may)
        found = self._made.get((run, captured, waves)) or self._made.get(
            (run, captured, state.guard)
        )
        if found is None:
            exact = not any(type(value) in (Sum, Cases) for group in captured for value in group)
            context = waves if exact else state.guard
            found = Visit(run, self.timetables[run])
            for position, site in found.timetable.sites:
                if (window := self.windows.get(site.at, 0)) is not None:
                    number, cells = run.places[Place(site.at)]
                    registers = _Registers(captured[number], cells)
                    placed = self._touches(found, site, registers, context, window)
                    found.placed += [Placed(position, *one) for one in placed]
            if exact or context is not waves:
                self._made[run, captured, context] = found
        return found

    def _touches(
        self, visit: Visit, site: Site, registers: _Registers, context: Condition, window: int
    ) -> Iterator[tuple[Touch, Condition, Condition]]:
        values, op = self._values, self._ops[site.at]
        conditions, threads = values.conditions, values.threads
        if site.shape.tile:
            on = moves_something(values, self._fields(site, registers, context))
        else:
            on = values.whole_mask(*map(registers.get, _EXEC))
        if (cell := _address_cell(op, site.shape)) is None or not site.offsets:
            site = site._replace(offsets=site.offsets or (0,))
            yield (
                self.touches.anywhere(site, threads.waves_in(context.may), on),
                conditions.true,
                on,
            )
            return
        for case, address in values.cases_of(
            values.within(registers.get(cell), conditions.both(context, on))
        ):
            lanes = conditions.both(case, on)
            if (where := conditions.both(lanes, context)) is conditions.false:
                continue
            extents: Sequence[int | Tile] | None = threads.by_wave(where.may)
            if site.shape.tile:
                extents = self._tiles(visit, site, registers, where)
            if extents is None:
                yield self.touches.anywhere(site, threads.waves_in(where.may), lanes), case, lanes
                continue
            cells = equal_data.data_cells(op, site.shape) if site.at in self._with_data else ()
            data = [values.plain(values.within(registers.get(one), where)) for one in cells]
            touch = self.touches.make(site, address, lanes, where, extents, data, window)
            if data and touch.agrees is None and (agreement := self.exploration.agreement):
                touch.agrees = equal_data.is_proved_equal(values, agreement, touch)
            yield touch, case, lanes

    def _fields(self, site: Site, registers: _Registers, where: Condition) -> dict[str, Value]:
        cells, within = descriptor_cells(self._ops[site.at]).items(), self._values.within
        held = {name: within(registers.get(cell), where) for name, cell in cells}
        return read_fields(self._values, held)

    def _tiles(
        self, visit: Visit, site: Site, registers: _Registers, where: Condition
    ) -> list[int | Tile] | None:
        values, threads = self._values, self._values.threads
        fields = {n: values.plain(v) for n, v in self._fields(site, registers, where).items()}
        tiles: list[int | Tile] = []
        for wave, lanes in enumerate(threads.by_wave(where.may)):
            bounds = {name: self._in_wave(field, wave) for name, field in fields.items()}
            tile = tile_of(bounds, site.shape.use) if lanes else 0
            if tile is None:
                return None
            if tile and bounds["arrives"].high and isinstance(tile, Tile) and tile.size:
                visit.arrives_in_lds += (site.at,)
            tiles.append(tile)
        return tiles

    def _in_wave(self, value: Plain, wave: int) -> Bounds:
        values, (offset, parts) = self._values, split(value)
        low, high, bits = bounds_of(values.terms.sum(values.threads.lanes(offset, wave)[0], parts))
        if parts:
            bits &= values.threads.lanes(values.wave_bits.of(value), wave)[0]
        return Bounds(min(low, bits), min(high, bits), bits)


class _Registers(NamedTuple):
    values: tuple[Value, ...]
    positions: dict[int, int]

    def get(self, cell: int) -> Value:
        return self.values[self.positions[cell]]
