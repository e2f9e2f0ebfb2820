"""A piece as the scheduler sees it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from asmlint.isa.counters import WaitEvent
from asmlint.program.ops import Op
from asmlint.schedule.pieces import Piece


class WaitRequirement(NamedTuple):
    """The operations of one wait event that a wait must still end after reordering."""

    issued: list[int]  # instructions of the region
    spared: int | None  # of those issued before the region, it may leave so many, or all


@dataclass(eq=False)
class Node:
    """A piece, with what limits its place."""

    piece: Piece
    stream: int = 0
    before: set[Node] = field(default_factory=set)
    guards: dict[WaitEvent, WaitRequirement] = field(default_factory=dict)
    slow: bool = False  # it waits for an operation of the region whose time is not estimated
    claims: int = 0  # the registers that it reserves for its stream
    lock_line: int = 0  # the line that is the reason for that
    releases: bool = False
    glued: bool = False  # the next of its stream must follow at once

    @property
    def op(self) -> Op:
        """Its first instruction."""
        return self.piece.ops[0]
