"""What the waves of a compute unit share, and so how many fit.

The vector registers of a SIMD, and their granule, are in `Subtarget`.
"""

from __future__ import annotations

from typing import NamedTuple

from asmlint.isa.subtargets import (
    CDNA1,
    CDNA2,
    CDNA3,
    GFX125,
    RDNA1,
    RDNA2,
    RDNA3,
    RDNA4,
    RDNA35,
    SIMDS,
    VEGA,
)

WGP_MODE = "workgroup_processor_mode"  # the descriptor's field; it is on unless it is turned off
ACCUM_GRANULE = 4  # where one file holds both, the AGPRs start at a multiple of this


class Capacity(NamedTuple):
    """The resources of the unit that holds a workgroup: a compute unit, or an RDNA pair of them."""

    targets: tuple[str, ...]
    slots: int  # waves, on each SIMD
    lds_bytes: int
    lds_granule: int
    evidence: str
    simds: int = SIMDS
    barriers: int = 16  # each workgroup of several waves takes one
    sgpr_steps: tuple[tuple[int, int], ...] = ()  # above so many SGPRs, only so many waves
    one_vector_file: bool = False  # AGPRs come out of the same registers as VGPRs
    paired: bool = False  # it is a workgroup processor, of which a workgroup in CU mode has half

    def in_cu_mode(self) -> Capacity:
        """Return what one compute unit has of it."""
        if not self.paired:
            return self
        return self._replace(
            lds_bytes=self.lds_bytes // 2,
            simds=self.simds // 2,
            barriers=self.barriers // 2,
            paired=False,
        )


_GFX9_SGPRS = ((80, 9), (88, 8), (100, 7))
_LLVM = "the rest: the occupancy that llc 22 prints as registers, LDS and workgroup size vary"
_CDNA = Capacity(
    CDNA2 + CDNA3,
    8,
    64 << 10,
    512,
    f"the granule: CDNA2 and CDNA3 guides; {_LLVM}",
    sgpr_steps=_GFX9_SGPRS,
    one_vector_file=True,
)
_RDNA = Capacity(
    RDNA2 + RDNA3 + RDNA35 + RDNA4,
    16,
    128 << 10,
    1024,
    f"the granule: RDNA2, RDNA3, RDNA3.5 and RDNA4 guides; {_LLVM}",
    barriers=32,
    paired=True,
)
ROWS = (
    Capacity(
        VEGA + CDNA1,
        10,
        64 << 10,
        512,
        f"the granule: Vega and CDNA1 guides; {_LLVM}",
        sgpr_steps=_GFX9_SGPRS,
    ),
    _CDNA,
    _CDNA._replace(
        targets=("gfx950",),
        lds_bytes=160 << 10,
        lds_granule=1280,
        evidence=f"the granule: CDNA4 guide; {_LLVM}",
    ),
    _RDNA._replace(
        targets=RDNA1, slots=20, lds_granule=512, evidence=f"the granule: RDNA1 guide; {_LLVM}"
    ),
    _RDNA,
    Capacity(GFX125, 16, 320 << 10, 2048, f"the granule: CDNA5 guide; {_LLVM}"),
)
CAPACITIES = {name: row for row in ROWS for name in row.targets}
