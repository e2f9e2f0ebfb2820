"""Turn an order of a trip into rewrites of its regions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from asmlint.isa.counters import Counter, WaitEvent
from asmlint.program.ops import Op
from asmlint.schedule.clock import Jump, Step
from asmlint.schedule.hazards import HazardModel
from asmlint.schedule.pieces import Piece
from asmlint.schedule.rewriting import Rewrite, ScheduledPiece
from asmlint.schedule.search.cursor import Cursor
from asmlint.schedule.search.grouping import with_clauses, with_delays
from asmlint.schedule.search.laps import Lap
from asmlint.schedule.search.regions import LoopPieces
from asmlint.schedule.search.trips import Region, Slot, Trip


def rewrites_of(
    trip: Trip, lap: Lap, layout: LoopPieces, hazards: HazardModel, delays: bool
) -> Iterator[Rewrite]:
    """Yield the regions that differ from what is written."""
    scaffolding = _scaffolding(lap.order, lap.entry)
    for region in trip.regions:
        entries: list[ScheduledPiece] = []
        for place in (*region.places, region.places.stop):
            entries += [ScheduledPiece(None, [op]) for op in scaffolding[place]]
            if piece := lap.order[place].piece:
                entries.append(ScheduledPiece(piece, piece.ops))
        entries = with_clauses(entries, layout.code, hazards)
        if delays:
            entries = with_delays(entries, hazards)
        rewrite = Rewrite(region.pieces, _with_old_lines(entries, region))
        old = [op.statement.text for piece in region.pieces for op in piece.ops]
        if [op.statement.text for op in rewrite.ops] != old:
            yield rewrite


def steps_of(lap: Lap) -> Iterator[Step | Jump]:
    """Yield all that a trip runs."""
    for slot, scaffolding in zip(lap.order, _scaffolding(lap.order, lap.entry), strict=True):
        yield from ((None, op) for op in scaffolding)
        yield from [slot.jump] if slot.jump else slot.steps


def _scaffolding(order: Sequence[Slot], entry: Cursor) -> list[tuple[Op, ...]]:
    """Return the waits and nops above each slot. A wait covers just the uses up to the next."""
    cursor = entry.copy()
    waited = [cursor.run(slot).counts for slot in order]
    covered: dict[Counter, dict[WaitEvent, frozenset[int]]] = {}
    needs: list[dict[WaitEvent, frozenset[int]]] = []
    for slot, counts in zip(reversed(order), reversed(waited), strict=True):
        if slot.incoming is not None:
            covered = {}
        for event, keys in slot.needs.items():
            own = covered.setdefault(event.counter, {})
            own[event] = keys | own.get(event, frozenset())
        needs.append({e: keys for c in counts for e, keys in covered.pop(c, {}).items()})
    cursor, found = entry.copy(), []
    for slot, later in zip(order, reversed(needs), strict=True):
        both = {event: keys | later.get(event, keys) for event, keys in slot.needs.items()}
        found.append(cursor.run(slot, cursor.counts(later | both)).scaffolding)
    return found


def _with_old_lines(entries: Sequence[ScheduledPiece], region: Region) -> list[ScheduledPiece]:
    """Put each dropped line above the piece that it stood above, and use it again if it fits."""
    kept = {slot.piece for slot in region.slots}
    above: dict[Piece | None, list[Piece]] = {}
    dropped: list[Piece] = []
    for written in region.pieces:
        if written in kept:
            above[written], dropped = dropped, []
        else:
            dropped.append(written)
    above[None] = dropped
    result: list[ScheduledPiece] = []
    new: list[Op] = []
    for piece, ops in (*entries, ScheduledPiece(None, [])):
        if piece is None and ops:
            new += ops
            continue
        old, lines = above[piece], []
        for op in new:
            same = next((one for one in old if one.ops[0].desc.opcode == op.desc.opcode), None)
            if same:
                old.remove(same)
            lines.append(ScheduledPiece(same, [op]))
        result += [*(ScheduledPiece(one, []) for one in old), *lines]
        result += [ScheduledPiece(piece, ops)] if piece else []
        new = []
    return result
