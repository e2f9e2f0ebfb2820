"""Time, by what it is spent on."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Cycles(NamedTuple):
    """An instruction first stalls, for any of the last six causes, and then issues."""

    issue: int = 0
    nops: int = 0
    matrix: int = 0  # for the matrix unit, or until it lets a VALU in
    lds: int = 0  # for room in the LDS queues, or at a wait for LDS
    memory: int = 0  # likewise, for vector and scalar memory
    delay: int = 0  # between units, for a result, after a taken branch, or for the fetch
    barrier: int = 0
    shared: int = 0  # for a unit that another wave of the SIMD has

    @property
    def total(self) -> int:
        """All of it."""
        return sum(self)

    @property
    def stall(self) -> int:
        """What passes before it issues."""
        return sum(self[MATRIX:])


ISSUE, NOPS, MATRIX, LDS, MEMORY, DELAY, BARRIER, SHARED = range(len(Cycles._fields))


def summed(parts: Iterable[Cycles]) -> Cycles:
    """Add times up, cause by cause."""
    return Cycles(*map(sum, zip(*parts, strict=True)))
