"""The processors that are checked, and how a target is named."""

import re
from dataclasses import dataclass

from asmlint.isa import instructions


@dataclass(frozen=True, eq=False)
class Processor:
    """What the analyses need to know of one processor. Figures are those of LLVM 22."""

    name: str
    lds_bytes: int  # the most that one workgroup can have
    aligned_vectors: bool = True  # a VGPR or AGPR range must start at an even register
    packed_ids: bool = True  # v0 holds the work-item's x, y and z, ten bits each
    drains_at_barrier: bool = False  # LLVM empties every counter before s_barrier
    wave_size: int = 64
    sgprs: int = 102
    vgpr_granule: int = 8
    longest_nop: int = 16  # s_nop reads only the low four bits of its operand


PROCESSORS = {
    processor.name: processor
    for processor in (
        Processor(
            "gfx908",
            64 << 10,
            aligned_vectors=False,
            packed_ids=False,
            drains_at_barrier=True,
            vgpr_granule=4,
        ),
        Processor("gfx90a", 64 << 10),
        Processor("gfx942", 64 << 10),
        Processor("gfx950", 160 << 10),
    )
}
ALIASES = {"gfx940": "gfx942", "gfx941": "gfx942"}
MAX_WORKGROUP_SIZE = 1024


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
    def processor(self) -> Processor | None:
        """The processor's facts, or None for one that exists but is not checked."""
        return PROCESSORS.get(ALIASES.get(self.name, self.name))


_TARGET_ID = re.compile(r"(?:.*-)?(gfx[0-9a-f-]+(?:generic)?)((?::\w+[+-]|\+[\w-]+)*)")


def parse_target(text: str) -> Target:
    """Read `gfx942`, `gfx942:xnack+` or a whole triple. Raise ValueError for anything else."""
    found = _TARGET_ID.fullmatch(text.strip().lower())
    if not found or not _exists(found[1]):
        raise ValueError(
            f"unknown target {text!r}; the checked ones are {', '.join(PROCESSORS)}, "
            "optionally with :xnack+ or :xnack-"
        )
    name, features = found.groups()
    if unknown := set(re.findall(r":(\w+)", features)) - {"xnack", "sramecc"}:
        raise ValueError(f"unknown target feature {min(unknown)!r}; use xnack or sramecc")
    if ":xnack-" in features:
        return Target(name, xnack=False)
    return Target(name, xnack=True if "xnack" in features else None)


def _exists(name: str) -> bool:
    before_the_table = re.fullmatch(r"gfx[678]\d\d", name)
    return bool(before_the_table) or name in ALIASES or name in instructions.processors()
