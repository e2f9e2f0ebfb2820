"""Stalls that cannot be absent, by which a gap lasts longer than its count of wait states.

A row is a least distance that the issue logic keeps by itself, whatever the data and the other
waves. A delay of memory or of an instruction fetch can be zero, so it is never a row. Nor is a
mere rate: a transcendental takes 8 or 16 cycles, and yet its result has been read too early.
"""

from __future__ import annotations

from dataclasses import dataclass

from asmlint.isa.selectors import check_selectors
from asmlint.isa.subtargets import ALL_CDNA, CDNA3, CDNA4, FROM_CDNA3

_WAIT_STATE = 4  # cycles, as for each pass of an MFMA


@dataclass(frozen=True, eq=False)
class Stall:
    """An instruction like `held` issues no sooner than `cycles` after one like `cause` has ended.

    An MFMA ends with its last pass, and anything else with its issue slot.
    """

    targets: tuple[str, ...]
    cause: str
    held: str
    cycles: int
    reason: str  # for a message
    evidence: str
    only_taken: bool = False  # the cause is a branch, and stalls only where it jumps

    def __post_init__(self) -> None:
        check_selectors(self.cause, self.held)

    @property
    def wait_states(self) -> int:
        """Its cycles, as whole wait states."""
        return self.cycles // _WAIT_STATE


_MATRIX_UNIT = "an MFMA waits for the passes of the one before"
_PASSES = "the ISA guides and AMD's matrix instruction calculator give the cycles of each MFMA"
_PACKED = "packed f32 waits for the matrix unit"
_TRACES = "AMD's thread traces of MI300 and MI350"

# fmt: off
STALLS = (
    # No source says that the three kinds share one unit, so only like is sure to hold up like.
    *(Stall(ALL_CDNA, kind, kind, 0, _MATRIX_UNIT, _PASSES) for kind in ("xdl", "sgemm", "dgemm")),
    Stall(CDNA3, "xdl", "packed_f32", 8, _PACKED,
          "an MFMA of 16 cycles and one packed instruction were measured to repeat every 28 "
          "(tingqli/pyhip, mfma-valu-coissue.md)"),
    Stall(CDNA4, "xdl", "packed_f32", 12, _PACKED,
          "AMD documents it (ROCm/gfx950-gluon-tutorials, mfma_coissue_scheduling.md)"),
    Stall(FROM_CDNA3, "whole_barrier", "", 4, "a barrier takes two wait states",
          f"none takes under 8 cycles in {_TRACES}"),
    Stall(FROM_CDNA3, "branch", "", 16, "a taken branch takes five wait states",
          f"its target issues 20 cycles after it in {_TRACES}", only_taken=True),
)
# fmt: on
