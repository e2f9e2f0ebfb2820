"""Stalls that cannot be absent, by which a gap lasts longer than its count of wait states.

A row is a least distance that the issue logic keeps by itself, whatever the data and the other
waves. A delay of memory or of an instruction fetch can be zero, so it is never a row. Nor is a
mere rate: a transcendental takes 8 or 16 cycles, and yet its result has been read too early.
So the rows choose among the figures of `isa/timing/`, which are stated only there.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from asmlint.isa.selectors import check_selectors
from asmlint.isa.subtargets import ALL_CDNA, CDNA3, FROM_CDNA3


@dataclass(frozen=True, eq=False)
class Stall:
    """An instruction like `held` issues no sooner than so long after one like `cause` has ended.

    An MFMA ends with its last pass, which lasts one wait state, and anything else with its slot.
    """

    cause: str
    held: str
    wait_states: int
    reason: str  # for a message
    evidence: str
    only_taken: bool = False  # the cause is a branch, and stalls only where it jumps

    def __post_init__(self) -> None:
        check_selectors(self.cause, self.held)


# No source says that the three kinds share one unit, so only like is sure to hold up like.
_MATRIX_UNIT = tuple(
    Stall(
        kind,
        kind,
        0,
        "an MFMA waits for the passes of the one before",
        "the ISA guides and AMD's matrix instruction calculator give the cycles of each MFMA",
    )
    for kind in ("xdl", "sgemm", "dgemm")
)


@cache
def stalls_for(name: str) -> tuple[Stall, ...]:
    """Return the stalls of a subtarget. A figure that it only borrows from another is none."""
    if name not in FROM_CDNA3:
        return _MATRIX_UNIT if name in ALL_CDNA else ()
    from asmlint.isa.timing import TIMINGS  # only a violation needs it
    from asmlint.isa.timing.rows import TRACES

    timing = TIMINGS.get(name) or TIMINGS[CDNA3[0]]  # the generic target gets the shorter ones
    slot = timing.issue_cycles
    packed = next(delay for delay in timing.delays if delay.consumer == "packed_f32")
    barrier, branch = timing.barrier // slot, timing.taken_branch // slot
    # fmt: off
    return (
        *_MATRIX_UNIT,
        Stall("xdl", packed.consumer, packed.cycles // slot, "packed f32 waits for the matrix unit",
              f"the wait of packed f32 is from {packed.evidence}"),
        Stall("whole_barrier", "", barrier, f"a barrier takes {barrier + 1} wait states",
              f"no barrier takes less in {TRACES}"),
        Stall("branch", "", branch, f"a taken branch takes {branch + 1} wait states",
              f"the time of a taken branch is from {TRACES}", only_taken=True),
    )
    # fmt: on
