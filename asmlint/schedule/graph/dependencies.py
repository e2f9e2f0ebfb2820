"""The order that registers and memory force on the pieces of a region."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from asmlint.isa.registers import members
from asmlint.program.ops import Op
from asmlint.schedule.boundaries import SHARED
from asmlint.schedule.graph.memory import may_alias
from asmlint.schedule.graph.nodes import Node
from asmlint.schedule.graph.waits import tie_to_waits
from asmlint.schedule.surroundings import Incoming, Surroundings


class RegisterDependence(NamedTuple):
    """Two nodes that use the same registers, at least one of them to write."""

    earlier: Node
    later: Node


@dataclass
class Lifetime:
    """One value of one of SCC, VCC's halves and M0."""

    register: int
    writer: Node | None  # None if it comes from before the region
    readers: list[Node] = field(default_factory=list)
    outlives: bool = False  # the code after the region may read it

    @property
    def nodes(self) -> list[Node]:
        """All that use it, in text order."""
        return [self.writer, *self.readers] if self.writer else self.readers


def register_conflicts(nodes: Sequence[Node]) -> Iterator[RegisterDependence]:
    """Yield the nearest conflicts, from which the others follow. SCC, VCC and M0 are left out.

    A write may be partial, by lanes or by bytes, so two writes always conflict.
    """
    writers: dict[int, Node] = {}
    readers: dict[int, list[Node]] = defaultdict(list)
    for node in nodes:
        reads, writes = node.piece.reads & ~SHARED, node.piece.writes & ~SHARED
        earlier: list[Node] = []
        for register in members(reads | writes):
            if register in writers:
                earlier.append(writers[register])
            if writes >> register & 1:
                earlier += readers.pop(register, ())
                writers[register] = node
            else:
                readers[register].append(node)
        yield from (RegisterDependence(other, node) for other in dict.fromkeys(earlier))


def lifetimes(nodes: Sequence[Node], around: Surroundings) -> Iterator[list[Lifetime]]:
    """Yield the successive values of each of SCC, VCC's halves and M0."""
    live = around.live_after(nodes[-1].piece.indices.stop - 1)
    for register in (1 << number for number in members(SHARED)):
        found = [Lifetime(register, None)]
        for node in nodes:
            if node.piece.reads & register:
                found[-1].readers.append(node)
            if node.piece.writes & register:
                found.append(Lifetime(register, node))
        found[-1].outlives = bool(live & register)
        yield found


def order_registers(nodes: Sequence[Node], around: Surroundings) -> None:
    """Give the nodes of unmarked code what their registers put before each."""
    for earlier, later in register_conflicts(nodes):
        later.before.add(earlier)
    for values in lifetimes(nodes, around):
        _order_values(values)


def order_block(nodes: Sequence[Node], around: Surroundings, incoming: Incoming | None) -> None:
    """Give the nodes of unmarked code all that must come before each."""
    order_registers(nodes, around)
    latest: dict[object, tuple[Op, Node]] = {}
    for node in nodes:
        accesses = [op for op in node.piece.ops if op.desc.wait_events]
        for op in accesses:
            # Loads may be volatile, so even they keep their order within a wait event.
            events = set(op.desc.wait_events)
            node.before.update(
                earlier
                for other, earlier in latest.values()
                if may_alias(other, op) or not events.isdisjoint(other.desc.wait_events)
            )
        latest |= {op.desc: (op, node) for op in accesses}
    tie_to_waits(nodes, around, incoming)


def _order_values(values: Sequence[Lifetime]) -> None:
    """Keep the values that are read in their order, and each unread one between the same two."""
    last_read: list[Node] = []
    unread: list[Node] = []
    for value in values:
        is_read = bool(value.readers) or value.outlives
        if writer := value.writer:
            writer.before.update(last_read, unread if is_read else ())
            writer.before.discard(writer)
            unread.append(writer)
            for reader in value.readers:
                reader.before.add(writer)
        if is_read:
            last_read, unread = value.nodes, []
