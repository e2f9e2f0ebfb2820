"""Register numbering. A set of registers is an integer with one bit for each."""

from collections.abc import Iterator

from asmlint.isa.selectors import check_selectors

# Scalar registers keep their hardware numbers.
FLAT_SCRATCH_LO, XNACK_MASK_LO, VCC_LO, TTMP0, M0_INDEX, EXEC_LO = 102, 104, 106, 108, 124, 126
SCC_INDEX = 128
SCRATCH_INDEX = 129  # stands for the whole of a wave's private memory
HWREG0 = 192  # what s_getreg and s_setreg name, by id
VGPR0, AGPR0 = 256, 1280  # gfx1250 has 1,024 VGPRs, of which an operand can name 256


def span(first: int, count: int) -> int:
    """Return the set of `count` registers that starts at `first`."""
    return ((1 << count) - 1) << first


VCC, EXEC = span(VCC_LO, 2), span(EXEC_LO, 2)
M0, SCC, SCRATCH = 1 << M0_INDEX, 1 << SCC_INDEX, 1 << SCRATCH_INDEX
SCALAR = span(0, 128)
SGPRS = span(0, M0_INDEX) & ~VCC  # the trap handler's included
HWREGS = span(HWREG0, 64)
VGPRS, AGPRS = span(VGPR0, AGPR0 - VGPR0), span(AGPR0, 256)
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

# The instruction table says which of these sorts each operand can be.
SPECIAL_SORTS = {
    **{name: name for name in ("null", "m0", "exec", "vcc", "lds_direct")},
    **dict.fromkeys(("scc", "vccz", "execz", "pops_exiting_wave_id"), "flag"),
    **dict.fromkeys(("shared_base", "shared_limit", "private_base", "private_limit"), "aperture"),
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
    "SCHED_MODE": 26,
}
# The further names of gfx10 to gfx1250, from llvm-mc 22.
HWREG_IDS |= {
    "STATE_PRIV": 4,
    "PERF_SNAPSHOT_DATA": 10,
    "PERF_SNAPSHOT_PC_LO": 11,
    "PERF_SNAPSHOT_PC_HI": 12,
    "PERF_SNAPSHOT_DATA1": 15,
    "PERF_SNAPSHOT_DATA2": 16,
    "EXCP_FLAG_PRIV": 17,
    "EXCP_FLAG_USER": 18,
    "TRAP_CTRL": 19,
    "FLAT_SCR_LO": 20,
    "FLAT_SCR_HI": 21,
    "SCRATCH_BASE_LO": 20,
    "SCRATCH_BASE_HI": 21,
    "XNACK_MASK": 22,
    "HW_ID1": 23,
    "HW_ID2": 24,
    "POPS_PACKER": 25,
    "IB_STS2": 28,
    "SHADER_CYCLES": 29,
    "SHADER_CYCLES_LO": 29,
    "SHADER_CYCLES_HI": 30,
    "DVGPR_ALLOC_LO": 31,
    "DVGPR_ALLOC_HI": 32,
    "XNACK_STATE_PRIV": 33,
}
# These read the same in every wave of a workgroup, for as long as it runs. From the ISA guides.
UNIFORM_HWREGS = sum(1 << HWREG0 + HWREG_IDS[name] for name in ("LDS_ALLOC", "IB_STS2", "XCC_ID"))

VGPR_WINDOW = 256
# Which operands the four fields of s_set_vgpr_msb apply to, lowest first, by the first selector
# that fits. From LLVM 22's AMDGPULowerVGPREncoding. An accumulator that is also the destination
# is not written out, and goes with it.
WINDOW_FIELDS = (
    ("v_fmamk_f32|v_fmamk_f16|v_fmamk_f64", ("src0", "", "src1", "vdst")),
    ("valu", ("src0", "src1", "src2", "vdst")),
    ("ds", ("addr", "data0", "data1", "vdst")),
    ("flat|global|scratch", ("vaddr", "vdata", "", "vdst")),
    ("mubuf|mtbuf", ("vaddr", "", "", "vdata")),
)
check_selectors(*(selector for selector, _ in WINDOW_FIELDS))
VSKIP_BIT = 28  # of MODE


def members(bits: int) -> Iterator[int]:
    """Yield the indices of the set bits, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def _spell_run(first: int, count: int) -> str:
    for name, place in NAMED.items():
        if place == (first, count) and first >= VCC_LO:  # from gfx10 on, the lower are SGPRs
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


# Read-only sources that differ between waves.
PER_WAVE_SOURCES = ("pops_exiting_wave_id", "flat_scratch_base_lo", "flat_scratch_base_hi")
