"""Instructions that some processors get wrong whatever comes before them.

The evidence is the feature in LLVM 23's `AMDGPU.td` that makes its code generator avoid the
instruction.
"""

from typing import NamedTuple

from asmlint.isa.selectors import check_selectors
from asmlint.isa.subtargets import ALL_CDNA, CDNA2, GFX125, RDNA1, RDNA3, VEGA


class Erratum(NamedTuple):
    """What goes wrong, in words that follow the instruction's name."""

    targets: tuple[str, ...]
    selector: str
    fault: str
    evidence: str


ERRATA = (
    Erratum(
        RDNA3,
        "v_mad_u64_u32|v_mad_i64_i32 result_is_source",
        "can give a wrong result when its destination overlaps a source; use other registers",
        "mad-intra-fwd-bug",
    ),
    Erratum(
        VEGA + ALL_CDNA,
        "scratch negative_offset scalar_address",
        "page faults with an SGPR address and a negative offset; subtract from the SGPR instead",
        "negative-scratch-offset-bug",
    ),
    Erratum(
        RDNA1,
        "scratch negative_offset unaligned_offset !scalar_address",
        "reaches the wrong address with a negative offset that is no multiple of 4; "
        "subtract from the VGPR instead",
        "negative-unaligned-scratch-offset-bug",
    ),
    Erratum(
        RDNA1,
        "flat has_offset",
        "ignores its offset if the address is global; add it to the address instead",
        "flat-segment-offset-bug",
    ),
    Erratum(RDNA1, "s_inst_prefetch", "can hang the wave; remove it", "inst-fwd-prefetch-bug"),
)
# This one's selector is for the instructions of which the first must not be in an `s_clause`.
FIRST_IN_CLAUSE = Erratum(
    GFX125,
    "vmem",
    "must not be in a clause when it is the kernel's first vector memory instruction; "
    "start the kernel with `global_wb` and `v_nop`",
    "requires-initial-unclause-vmem",
)
# This one goes wrong when src0 is the last VGPR of the last allocated group of so many.
SHIFT_BUG = Erratum(
    CDNA2,
    "wide_shift",
    "gets the amount wrong",
    "LLVM 22 moves the amount to another register",
)
SHIFT_BUG_GRANULE = 8

check_selectors(*(row.selector for row in (*ERRATA, FIRST_IN_CLAUSE, SHIFT_BUG)))
