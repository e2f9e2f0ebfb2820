"""The wait that was probably meant to cover an operation, and the count that it should have."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from asmlint.isa.counters import Counter, WaitEvent
from asmlint.program.graph import Block
from asmlint.program.jumps import TRANSFERS
from asmlint.program.ops import Op


class Outstanding(NamedTuple):
    """An operation in flight at a use, with the count of the weakest wait there that ends it."""

    at: int
    event: WaitEvent
    weakest: int


class WeakWait(NamedTuple):
    """A wait that every path from an operation to its use passes, and that does not end it."""

    at: int
    counter: Counter
    written: int
    needed: int
    cures: bool  # with that count, the use needs no other wait on this counter


def weak_wait(
    ops: list[Op], block: Block, use: int, pending: Sequence[Outstanding]
) -> WeakWait | None:
    """Return the last such wait for the first of the operations that a use is too early for."""
    lead, counter = pending[0], pending[0].event.counter
    onwards = range(lead.at + 1, use)
    straight = next((at for at in onwards if ops[at].desc.tags & TRANSFERS), use)
    before_use = range(use - 1, block.start - 1, -1)
    for index in (*before_use, *range(straight - 1, lead.at, -1)):
        if (written := (ops[index].waits or {}).get(counter)) is None:
            continue
        counts = [
            _count_at(ops, block, use, index, one)
            for one in pending
            if one.event.counter is counter
        ]
        known = [count for count in counts if count is not None]
        if counts[0] is not None and min(known) < written:
            return WeakWait(index, counter, written, min(known), known == counts)
    return None


def _count_at(ops: list[Op], block: Block, use: int, wait: int, one: Outstanding) -> int | None:
    """Return the count with which a wait ends an operation, if no path can avoid that wait."""
    if block.start <= wait < use and not wait < one.at < use:
        return max(one.weakest - _joining(one.event, ops[wait:use]), 0)
    between = ops[one.at + 1 : wait]
    if one.at < wait and not any(op.desc.tags & TRANSFERS for op in between):
        return min(_joining(one.event, between), one.weakest)
    return None


def _joining(event: WaitEvent, ops: Iterable[Op]) -> int:
    """Count the operations that make the older ones of a wait event older."""
    return sum(op.desc.expert_events.count(event) for op in ops) if event.ordered else 0
