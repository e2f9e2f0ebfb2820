"""The processors that are checked, and how a target is named."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cache

from asmlint.isa import counter_sets
from asmlint.isa.counters import CounterSet
from asmlint.isa.spellings import nop

# Table rows name their targets by these. A generic target has the rows of all that it stands for.
VEGA = ("gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c", "gfx9-generic")
CDNA1 = ("gfx908",)
CDNA2 = ("gfx90a",)
CDNA3 = ("gfx942", "gfx9-4-generic")
CDNA4 = ("gfx950", "gfx9-4-generic")
FROM_CDNA3 = CDNA3 + CDNA4
FROM_CDNA2 = CDNA2 + FROM_CDNA3
ALL_CDNA = CDNA1 + FROM_CDNA2
RDNA1 = ("gfx1010", "gfx1011", "gfx1012", "gfx1013", "gfx10-1-generic")
RDNA2 = (*(f"gfx103{n}" for n in range(7)), "gfx10-3-generic")
RDNA3 = ("gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx11-generic")
RDNA35 = ("gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx11-generic")
RDNA4 = ("gfx1200", "gfx1201", "gfx12-generic")
GFX125 = ("gfx1250", "gfx1251")


@dataclass(frozen=True, eq=False)
class Subtarget:
    """What the analyses need to know of one processor. Figures are those of LLVM 22."""

    name: str
    lds_bytes: int = 64 << 10  # the most that one workgroup can have
    counters: CounterSet = counter_sets.GFX9
    barrier: tuple[str, ...] = ("s_barrier",)  # the instructions that make one
    aligned_vectors: bool = False  # a VGPR or AGPR range must start at an even register
    packed_ids: bool = False  # v0 holds the work-item's x, y and z, ten bits each
    drains_at_barrier: bool = False  # LLVM empties every counter before s_barrier
    wave_size: int = 64
    wave_sizes: tuple[int, ...] = (64,)
    sgprs: int = 102
    vgprs: int = 256
    vgpr_granule: int = 8  # of the allocation, in the default wave size
    vgpr_file: int = 256  # the VGPRs that a SIMD shares out among waves of that size
    generation: int = 9
    wide_literals: bool = False  # a 64-bit operand can have a 64-bit literal
    wide_duals: bool = False  # a pair that does not fit 8 bytes has a longer encoding
    scalar_sources: int = 1  # the SGPRs and literals that one VALU instruction can read
    keeps_halves: bool = False  # every 16-bit result leaves the rest of its register as it was
    permute_reach: int = 64  # ds_bpermute_b32 stays within groups of so many lanes
    wave_id_bit: int | None = None  # where in ttmp8 a wave finds its number in the workgroup
    longest_nop: int = 16  # s_nop ignores the higher bits of its operand

    def nops(self, wait_states: int) -> list[str]:
        """Write the fewest nops that are worth so many wait states."""
        longest = self.longest_nop
        return [nop(min(left, longest)) for left in range(wait_states, 0, -longest)]

    @cache  # noqa: B019 (processors last as long as the program)
    def in_waves_of(self, size: int | None) -> Subtarget:
        """Return this processor as it runs waves of one of its sizes."""
        other = size != self.wave_size and size in self.wave_sizes
        if not (size and other):
            return self
        granule, file = (n * self.wave_size // size for n in (self.vgpr_granule, self.vgpr_file))
        return replace(self, wave_size=size, vgpr_granule=granule, vgpr_file=file)


_GFX9 = Subtarget("", drains_at_barrier=True, vgpr_granule=4)
_CDNA = Subtarget("", aligned_vectors=True, packed_ids=True, vgpr_file=512)
_GFX10 = Subtarget(
    "",
    counters=counter_sets.GFX10,
    wave_size=32,
    wave_sizes=(32, 64),
    sgprs=106,
    vgpr_file=1024,
    generation=10,
    keeps_halves=True,
    permute_reach=32,
    scalar_sources=2,
)
_GFX11 = replace(
    _GFX10, counters=counter_sets.GFX11, packed_ids=True, vgpr_granule=16, generation=11
)
_GFX12 = replace(
    _GFX11,
    generation=12,
    permute_reach=64,
    wave_id_bit=25,
    longest_nop=128,
    vgpr_granule=24,
    vgpr_file=1536,
    counters=counter_sets.GFX12,
    barrier=("s_barrier_signal -1", "s_barrier_wait -1"),
)
_GFX125 = replace(
    _GFX12,
    counters=counter_sets.GFX125,
    lds_bytes=320 << 10,
    aligned_vectors=True,
    wave_sizes=(32,),
    vgprs=1024,
    vgpr_file=1024,
    wide_literals=True,
    wide_duals=True,
    vgpr_granule=16,
)
SUBTARGETS = {
    name: replace(subtarget, name=name)
    for names, subtarget in (
        (VEGA + CDNA1, _GFX9),
        (CDNA2 + CDNA3, _CDNA),
        (("gfx950",), replace(_CDNA, lds_bytes=160 << 10)),
        (RDNA1, _GFX10),
        (RDNA2, replace(_GFX10, vgpr_granule=16)),
        (RDNA3 + RDNA35, _GFX11),
        (("gfx1100", "gfx1101", "gfx1151"), replace(_GFX11, vgpr_granule=24, vgpr_file=1536)),
        (RDNA4, _GFX12),
        (GFX125, _GFX125),
    )
    for name in names
}
# For a short list: one of each generation.
USUAL = (
    "gfx906",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1030",
    "gfx1100",
    "gfx1201",
    "gfx1250",
)
# Names that LLVM 22 lacks, and the processor that each is checked as. LLVM 23 gives gfx1154 the
# features of gfx1153, and calls gfx12-5-generic functionally equivalent to gfx1250.
ALIASES = {
    "gfx940": "gfx942",
    "gfx941": "gfx942",
    "gfx1154": "gfx1153",
    "gfx12-5-generic": "gfx1250",
}
# The processors whose target id may set each feature.
WITH = {
    "xnack": VEGA + ALL_CDNA + RDNA1 + GFX125,
    "sramecc": ("gfx906", *ALL_CDNA, *GFX125),
}
MAX_WORKGROUP_SIZE = 1024
SIMDS = 4  # the most over which the waves of one workgroup are spread


@dataclass(frozen=True)
class Target:
    """A processor as the user named it, with its XNACK setting if one was given."""

    name: str
    xnack: bool | None = None

    def __str__(self) -> str:
        return self.name + {None: "", True: ":xnack+", False: ":xnack-"}[self.xnack]

    @property
    def version(self) -> tuple[int, int, int]:
        """The major number, minor number and stepping."""
        if self.name.endswith("generic"):
            major, minor = [*map(int, re.findall(r"\d+", self.name)), 0][:2]
            return major, minor, 0
        return int(self.name[3:-2]), int(self.name[-2]), int(self.name[-1], 16)

    @property
    def subtarget(self) -> Subtarget | None:
        """The processor's facts, or None for one that is too old or too new to be checked."""
        return SUBTARGETS.get(ALIASES.get(self.name, self.name))


_TARGET_ID = re.compile(r"(?:.*-)?(gfx[0-9a-f-]+(?:generic)?)((?::\w+[+-]|\+[\w-]+)*)")

# Processors from before gfx900, and any name in the families that still gain members.
_UNCHECKED = re.compile(r"gfx(?:[678]\d\d|(?:9[5-9]|1[1-9]\d)[0-9a-f]|1[1-9](?:-\d)?-generic)")


def parse_target(text: str) -> Target:
    """Read `gfx942`, `gfx942:xnack+` or a whole triple. Raise ValueError for anything else."""
    found = _TARGET_ID.fullmatch(text.strip().lower())
    if not found or not _exists(found[1]):
        raise ValueError(
            f"unknown target {text!r}; give one such as {', '.join(USUAL)}, "
            "optionally with :xnack+ or :xnack-"
        )
    name, features = found.groups()
    if unknown := set(re.findall(r":(\w+)", features)) - WITH.keys():
        raise ValueError(f"unknown target feature {min(unknown)!r}; use xnack or sramecc")
    if ":xnack-" in features:
        return Target(name, xnack=False)
    return Target(name, xnack=True if "xnack" in features else None)


def _exists(name: str) -> bool:
    return name in SUBTARGETS or name in ALIASES or bool(_UNCHECKED.fullmatch(name))


# The generic target whose code each processor can run. From LLVM's AMDGPU usage guide.
_GENERICS = {
    name: family[-1]
    for family in (VEGA, CDNA3, CDNA4, RDNA1, RDNA2, RDNA3, RDNA35, RDNA4)
    for name in family
    if family[-1].endswith("generic")
} | dict.fromkeys(GFX125, "gfx12-5-generic")


def runs_code_for(machine: Target, built_for: Target) -> bool:
    """Say whether code that was built for a target is meant for another."""
    name = ALIASES.get(machine.name, machine.name)
    names_agree = built_for.name in (machine.name, name, _GENERICS.get(name))
    return names_agree and {machine.xnack, built_for.xnack} != {True, False}
