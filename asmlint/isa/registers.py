"""Register numbering. A set of registers is an integer with one bit for each."""

from collections.abc import Iterator

# Scalar registers keep their hardware numbers.
FLAT_SCRATCH_LO, XNACK_MASK_LO, VCC_LO, TTMP0, M0_INDEX, EXEC_LO = 102, 104, 106, 108, 124, 126
SCC_INDEX = 128
SCRATCH_INDEX = 129  # stands for the whole of a wave's private memory
HWREG0 = 192  # what s_getreg and s_setreg name, by id
VGPR0, AGPR0 = 256, 512


def span(first: int, count: int) -> int:
    """Return the set of `count` registers that starts at `first`."""
    return ((1 << count) - 1) << first


VCC, EXEC = span(VCC_LO, 2), span(EXEC_LO, 2)
M0, SCC, SCRATCH = 1 << M0_INDEX, 1 << SCC_INDEX, 1 << SCRATCH_INDEX
SCALAR = span(0, 128)
HWREGS = span(HWREG0, 64)
VGPRS, AGPRS = span(VGPR0, 256), span(AGPR0, 256)
VECTOR = VGPRS | AGPRS

# The prefix that is written -> (class of operand, first index, number of registers).
FILES = {
    "v": ("v", VGPR0, 256),
    "a": ("a", AGPR0, 256),
    "acc": ("a", AGPR0, 256),
    "s": ("s", 0, 106),
    "ttmp": ("s", TTMP0, 16),
}

_PAIRS = {
    "flat_scratch": FLAT_SCRATCH_LO,
    "xnack_mask": XNACK_MASK_LO,
    "vcc": VCC_LO,
    "exec": EXEC_LO,
}

# Name -> (first index, width). Other special names are read-only sources with no index.
NAMED = {
    **{name: (first, 2) for name, first in _PAIRS.items()},
    **{f"{name}_lo": (first, 1) for name, first in _PAIRS.items()},
    **{f"{name}_hi": (first + 1, 1) for name, first in _PAIRS.items()},
    "m0": (M0_INDEX, 1),
    "scc": (SCC_INDEX, 1),
}

HWREG_IDS = {
    "MODE": 1,
    "STATUS": 2,
    "TRAPSTS": 3,
    "HW_ID": 4,
    "GPR_ALLOC": 5,
    "LDS_ALLOC": 6,
    "IB_STS": 7,
    "SH_MEM_BASES": 15,
    "MEM_BASES": 15,
    "TBA_LO": 16,
    "TBA_HI": 17,
    "TMA_LO": 18,
    "TMA_HI": 19,
    "XCC_ID": 20,
    "SQ_PERF_SNAPSHOT_DATA": 21,
    "SQ_PERF_SNAPSHOT_DATA1": 22,
    "SQ_PERF_SNAPSHOT_PC_LO": 23,
    "SQ_PERF_SNAPSHOT_PC_HI": 24,
}
VSKIP_BIT = 28  # of MODE


def members(bits: int) -> Iterator[int]:
    """Yield the indices of the set bits, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def _spell_run(first: int, count: int) -> str:
    for name, place in NAMED.items():
        if place == (first, count):
            return name
    if HWREG0 <= first < VGPR0:
        names = (name for name, number in HWREG_IDS.items() if number == first - HWREG0)
        return next((f"HW_REG_{name}" for name in names), f"hwreg({first - HWREG0})")
    prefix = next(p for p in ("a", "v", "ttmp", "s") if first >= FILES[p][1])
    low = first - FILES[prefix][1]
    return f"{prefix}{low}" if count == 1 else f"{prefix}[{low}:{low + count - 1}]"


def spell(registers: int) -> str:
    """Write a set of registers as the assembler would, such as `v4, v[8:11]`."""
    starts = registers & ~(registers << 1) | registers & (1 << VCC_LO | 1 << AGPR0)
    ends = registers & ~(registers >> 1) | (starts >> 1) & registers
    runs = zip(members(starts), members(ends), strict=True)
    return ", ".join(_spell_run(first, last - first + 1) for first, last in runs)
