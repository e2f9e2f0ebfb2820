"""One trip of a loop as a list of slots, of which those of each region can be put in any order."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from asmlint.isa.counters import WaitEvent
from asmlint.program.graph import Block
from asmlint.program.ops import Op
from asmlint.schedule.clock import Jump
from asmlint.schedule.graph.accesses import MemoryOrder
from asmlint.schedule.graph.dependencies import order_registers
from asmlint.schedule.graph.needs import Guards, dissolve_waits
from asmlint.schedule.graph.nodes import Node
from asmlint.schedule.pieces import Boundary, Piece
from asmlint.schedule.search.grouping import keep_later_delays_true
from asmlint.schedule.search.regions import LoopPieces


@dataclass(eq=False, slots=True)
class Slot:
    """A piece, an instruction that stays, a jump, or the start or end of a region."""

    steps: Sequence[tuple[int, Op]] = ()
    piece: Piece | None = None
    # The operations that must have ended: indices, and `incoming_key` for those from before.
    needs: dict[WaitEvent, frozenset[int]] = field(default_factory=dict)
    before: set[Slot] = field(default_factory=set)
    after: list[Slot] = field(default_factory=list)
    incoming: dict[WaitEvent, dict[int, int]] | None = None  # at a start: those keys, with ages
    jump: Jump | None = None


def incoming_key(spared: int) -> int:
    """Return the key for all operations from before a region but the youngest so many."""
    return -1 - spared


@dataclass(eq=False)
class Region:
    """Slots that may be reordered. In a trip they lie at `places`, between a start and an end."""

    pieces: Sequence[Piece]
    slots: list[Slot]  # as they are written
    places: range


@dataclass
class Trip:
    """The way round a loop."""

    slots: list[Slot] = field(default_factory=list)  # as they are written
    regions: list[Region] = field(default_factory=list)
    fences: list[Boundary] = field(default_factory=list)


def trip_of(path: Sequence[Block], layout: LoopPieces, memory: MemoryOrder) -> Trip:
    """Return the trip along some blocks. Those of an inner loop or a subroutine do not change."""
    trip, ops = Trip(), layout.code.ops
    jumps = {b.start: Jump(a, b) for a, b in pairwise((path[-1], *path)) if a.stop != b.start}
    cuts = {at: layout.cut(at) if is_own else ([], []) for at, is_own in _stretches(path)}
    every = (piece for regions, _ in cuts.values() for pieces in regions for piece in pieces)
    rewritten = {index for piece in every for index in piece.indices}
    for indices, (regions, fences) in cuts.items():
        if indices.start in jumps:
            trip.slots.append(Slot(jump=jumps[indices.start]))
        trip.fences += fences
        at = indices.start
        for pieces in regions:
            trip.slots += [Slot([(i, ops[i])]) for i in range(at, pieces[0].indices.start)]
            _add_region(trip, pieces, layout, memory, rewritten)
            at = pieces[-1].indices.stop
        trip.slots += [Slot([(i, ops[i])]) for i in range(at, indices.stop)]
    return trip


def _stretches(path: Sequence[Block]) -> Iterator[tuple[range, bool]]:
    """Yield the runs of blocks that follow each other in the text, and whether they may change."""
    runs: list[tuple[range, bool]] = []
    for block in path:
        start, is_own = block.start, block.loops[-1] is path[0] and block.calls == path[0].calls
        if runs and runs[-1][0].stop == start and runs[-1][1] == is_own:
            start = runs.pop()[0].start
        runs.append((range(start, block.stop), is_own))
    yield from runs


def _add_region(
    trip: Trip,
    pieces: Sequence[Piece],
    layout: LoopPieces,
    memory: MemoryOrder,
    rewritten: Container[int],
) -> None:
    every = [Node(piece) for piece in pieces]
    nodes = [node for node in every if not layout.is_dropped(node.piece)]
    if not nodes:
        trip.slots += [Slot([step]) for piece in pieces for step in piece.steps]
        return
    order_registers(nodes, layout.around)
    memory.order(nodes)
    keep_later_delays_true(nodes, pieces[-1].indices.stop, layout.around, rewritten)
    end = Slot(needs=_needs(dissolve_waits(every, layout.around, memory)))
    slots = {node: Slot(node.piece.steps, node.piece, _needs(node.guards)) for node in nodes}
    for node, slot in slots.items():
        slot.before = {slots[earlier] for earlier in node.before if earlier is not node}
        for earlier in slot.before:
            earlier.after.append(slot)
    keys: dict[WaitEvent, set[int]] = {}
    for slot in (*slots.values(), end):
        for event, needed in slot.needs.items():
            keys.setdefault(event, set()).update(key for key in needed if key < 0)
    ages = {event: {key: incoming_key(key) for key in sorted(own)} for event, own in keys.items()}
    start = len(trip.slots) + 1
    trip.regions.append(Region(pieces, list(slots.values()), range(start, start + len(slots))))
    trip.slots += [Slot(incoming=ages), *slots.values(), end]


def _needs(guards: Guards) -> dict[WaitEvent, frozenset[int]]:
    return {
        event: frozenset(issued if spared is None else (*issued, incoming_key(spared)))
        for event, (issued, spared) in guards.items()
    }
