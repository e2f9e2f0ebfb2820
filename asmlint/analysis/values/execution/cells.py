"""The cells of a state's register list, and the assignments that change them."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from functools import reduce
from operator import or_
from typing import NamedTuple

from asmlint.analysis.values.domain.values import Value
from asmlint.isa import registers
from asmlint.isa.constants import ONES
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.syntax.values import Register

# A register's cell has its number. These are no registers.
CONDITION = 130  # what a branch tests
DISCARDED = 131  # and the next: what is written to `null`
SAVED_EXECS = range(133, 143, 2)  # pairs, in which a slice keeps an EXEC that is to come back
TEMPORARIES = range(143, registers.VGPR0)
FIRST_SPILL = registers.AGPR0 + 256  # spilled SGPRs, and then constants


class Needs(Enum):
    """What a step's function takes before its sources."""

    NOTHING = auto()  # it is a function of words
    VALUES = auto()
    FRAME = auto()


class Assignment(NamedTuple):
    """`destination = function(*sources)`, where each is a cell."""

    destination: int
    function: Callable[..., Value]
    sources: tuple[int, ...]
    needs: Needs = Needs.NOTHING


class Cells:
    """Numbers the cells of one kernel that are not registers.

    A VGPR that only ever has SGPRs spilled to its lanes gets a cell for each lane, so that an
    analysis follows just the lanes that it needs.
    """

    def __init__(self, kernel: Kernel) -> None:
        self.constants: dict[int, int] = {}
        self._spills: dict[tuple[int, int], int] = {}
        self.spill_ops: dict[Op, int] = {}  # each that writes or reads such a lane, with its cell
        moves = {op: _lane_of(op) for op in kernel.ops_where("writelane|readlane")}
        if any(moves.values()):
            others = (op.reads | op.writes for op in kernel.distinct_ops if not moves.get(op))
            in_other_use = reduce(or_, others, 0)
            written = (lane for op, lane in moves.items() if "writelane" in op.desc.tags)
            lanes = {lane for lane in written if lane and not in_other_use >> lane[0] & 1}
            self._spills = {lane: FIRST_SPILL + at for at, lane in enumerate(sorted(lanes))}
            self.spill_ops = {
                op: self._spills[at] for op, at in moves.items() if at in lanes and at
            }
        self.count = FIRST_SPILL + len(self._spills)  # all but the constants

    def of_number(self, number: int) -> int:
        """Return the cell that holds a constant."""
        return self.constants.setdefault(number & ONES, self.count + len(self.constants))


def _lane_of(op: Op) -> tuple[int, int] | None:
    vector = op.operands.get("vdst" if "writelane" in op.desc.tags else "src0")
    lane = op.operands.get("src1")
    return (vector.first, lane) if isinstance(vector, Register) and isinstance(lane, int) else None
