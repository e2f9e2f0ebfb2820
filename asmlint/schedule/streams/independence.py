"""Prove marked streams independent, and work out the locks that let them share SCC, VCC and M0."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from asmlint.isa.registers import M0, SCC, VCC, spell
from asmlint.rules.context import Context
from asmlint.schedule.boundaries import SHARED
from asmlint.schedule.errors import ScheduleError
from asmlint.schedule.graph.dependencies import Lifetime, lifetimes, register_conflicts
from asmlint.schedule.graph.memory import Overlaps
from asmlint.schedule.graph.nodes import Node
from asmlint.schedule.graph.waits import tie_to_waits
from asmlint.schedule.pieces import Boundary, Piece, PieceTable
from asmlint.schedule.streams.marks import EXCLUSIVE, Group

_RESERVES = {"branch": SHARED, "m0": M0, "vcc": VCC, "scc": SCC}


class _Hold(NamedTuple):
    """Registers that a stream needs for itself from one line of code to another."""

    first: int
    last: int
    registers: int
    reason: int  # a line
    is_released: bool = True


def pieces_of(group: Group, layout: PieceTable) -> list[Piece]:
    """Return the pieces of all the streams. Refuse if they are not straight-line code."""
    pieces: list[Piece] = []
    for item in layout.scan(range(group.streams[0].line, group.end + 1), in_stream=True):
        if isinstance(item, Piece) and (not pieces or layout.follows(pieces[-1], item)):
            pieces.append(item)
            continue
        stream = group.streams[_stream_at(group, item.line)]
        reason = item.reason if isinstance(item, Boundary) else "is the target of a jump"
        raise ScheduleError(
            f"line {item.line} {reason}, so it cannot move with the stream `{stream.name}` of "
            f"line {stream.line}; end the streams above it",
            stream.line,
            item.line,
        )
    return pieces


def _stream_at(group: Group, line: int) -> int:
    return bisect_right([stream.line for stream in group.streams], line) - 1


def order_streams(
    group: Group, pieces: Sequence[Piece], layout: PieceTable, context: Context
) -> list[list[Node]]:
    """Return the nodes of each stream, with their locks and all that must come before each."""
    nodes = [Node(piece, _stream_at(group, piece.line)) for piece in pieces]
    lanes = [[node for node in nodes if node.stream == n] for n in range(len(group.streams))]
    values = list(lifetimes(nodes, layout.around))
    _prove_independent(group, nodes, values, layout, context)
    tie_to_waits(nodes, layout.around, layout.around.incoming(pieces[0].indices.start))
    for successive in values:
        _order_ends(successive)
    for number, (stream, lane) in enumerate(zip(group.streams, lanes, strict=True)):
        for node in lane[:1]:
            node.before.update(last for other in stream.after for last in lanes[other][-1:])
        holds = [
            _Hold(value.writer.piece.line, value.nodes[-1].piece.line, value.register, 0)
            for successive in values
            for value in successive
            if value.writer and value.writer.stream == number
        ]
        for kind, first, last in stream.locks:
            if inside := [n for n in lane if first < n.piece.line < (last or group.end)]:
                ends = inside[0].piece.line, inside[-1].piece.line
                holds.append(_Hold(*ends, _RESERVES[kind], first, last is not None))
                for node in inside[:-1] if kind in EXCLUSIVE else ():
                    node.glued = True
        _reserve(lane, holds)
    return lanes


def _prove_independent(
    group: Group,
    nodes: Sequence[Node],
    values: Sequence[Sequence[Lifetime]],
    layout: PieceTable,
    context: Context,
) -> None:
    def are_merged(earlier: Node, later: Node) -> bool:
        return earlier.stream not in (later.stream, *group.streams[later.stream].after)

    def refusal(earlier: Node, later: Node, does: str, did: str, cure: str) -> ScheduleError:
        first, second = (group.streams[node.stream].name for node in (earlier, later))
        return ScheduleError(
            f"line {later.piece.line} of stream `{second}` {does} that line {earlier.piece.line} "
            f"of stream `{first}` {did}; {cure}",
            earlier.piece.line,
            later.piece.line,
        )

    for earlier, later in register_conflicts(nodes):
        if are_merged(earlier, later):
            one, other = earlier.piece, later.piece
            read, rewritten = (
                one.writes & other.reads & ~SHARED,
                one.writes & other.writes & ~SHARED,
            )
            shared = spell(read or rewritten or one.reads & other.writes & ~SHARED)
            cure = f"put both in one stream, or add `after={group.streams[earlier.stream].name}`"
            does = f"{'reads' if read else 'overwrites'} the {shared}"
            raise refusal(earlier, later, does, "writes" if read or rewritten else "reads", cure)
    for value in (value for successive in values for value in successive):
        for reader in value.readers:
            if value.writer and value.writer.stream != reader.stream:
                name = spell(value.writer.piece.writes & reader.piece.reads & SHARED)
                cure = "put both in one stream"
                raise refusal(value.writer, reader, f"reads the {name}", "writes", cure)
    overlaps = Overlaps(context, layout.around)
    accesses = [n for n in nodes if any(op.desc.wait_events for op in n.piece.ops)]
    for earlier, later in combinations(accesses, 2):
        promised = any(group.streams[node.stream].no_alias for node in (earlier, later))
        if are_merged(earlier, later) and not promised:
            for indices in product(earlier.piece.indices, later.piece.indices):
                if memory := overlaps.memory(*indices):
                    cure = "if they never meet, add `no-alias` to the mark of either stream"
                    does = f"may touch bytes of {memory}"
                    raise refusal(earlier, later, does, "touches, and one of them writes", cure)


def _order_ends(values: Sequence[Lifetime]) -> None:
    """Let the value from before the region be read first, and the one that outlives it be last."""
    first, *written = values
    for value in written:
        assert value.writer
        others = [*first.readers]
        if value.outlives:
            others += (node for earlier in written for node in earlier.nodes)
        value.writer.before.update(n for n in others if n.stream != value.writer.stream)


def _reserve(lane: Sequence[Node], holds: Sequence[_Hold]) -> None:
    """Make a stream take all that it needs at once, so that it never waits while it holds any."""
    for hold in _joined(holds):
        inside = [node for node in lane if hold.first <= node.piece.line <= hold.last]
        head = inside[0]
        head.claims, head.lock_line = hold.registers, hold.reason or hold.first
        head.before.update([n for node in inside for n in node.before if n.stream != head.stream])
        inside[-1].releases = hold.is_released


def _joined(holds: Sequence[_Hold]) -> Iterator[_Hold]:
    joined: list[_Hold] = []
    for hold in sorted(holds):
        if joined and hold.first <= joined[-1].last:
            last = joined.pop()
            hold = _Hold(
                last.first,
                max(last.last, hold.last),
                last.registers | hold.registers,
                last.reason or hold.reason,
                last.is_released and hold.is_released,
            )
        joined.append(hold)
    yield from joined
