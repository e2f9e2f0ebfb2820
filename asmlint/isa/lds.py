"""What each instruction does to LDS, and how the banks serve it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from asmlint.isa.targets import ALL_CDNA, CDNA1, CDNA2, CDNA3, CDNA4

BANK_BYTES = 4


class Use(Enum):
    """How an access touches memory. Two reads do not race, and nor do two atomics."""

    READ = "read"
    WRITE = "write"
    ATOMIC = "update"


class Shape(NamedTuple):
    """The bytes that one lane touches."""

    use: Use
    width: int
    pair_stride: int = 0  # of read2 and write2: the bytes in one unit of offset0 and offset1
    lane_stride: int = 0  # if not 0, there is no address register: lanes follow M0 this far apart


_TYPE_BYTES = {"8": 1, "16": 2, "32": 4, "64": 8, "96": 12, "128": 16}

DS_SHAPES = {
    **{
        f"ds_read_b{bits}": Shape(Use.READ, _TYPE_BYTES[bits]) for bits in ("32", "64", "96", "128")
    },
    **{f"ds_write_b{bits}": Shape(Use.WRITE, size) for bits, size in _TYPE_BYTES.items()},
    **{f"ds_write_b{bits}_d16_hi": Shape(Use.WRITE, _TYPE_BYTES[bits]) for bits in ("8", "16")},
    **{
        f"ds_read_{sign}{bits}{half}": Shape(Use.READ, _TYPE_BYTES[bits])
        for sign in "ui"
        for bits in ("8", "16")
        for half in ("", "_d16", "_d16_hi")
    },
    **{
        f"ds_{verb}2{far}{suffix}_b{8 * width}": Shape(use, width, width * (64 if far else 1))
        for verb, suffix, use in (
            ("read", "", Use.READ),
            ("write", "", Use.WRITE),
            ("wrxchg", "_rtn", Use.ATOMIC),
        )
        for far in ("", "st64")
        for width in (4, 8)
    },
    **{f"ds_read_b64_tr_b{bits}": Shape(Use.READ, 8) for bits in (4, 8, 16)},
    "ds_read_b96_tr_b6": Shape(Use.READ, 12),
    "ds_read_addtid_b32": Shape(Use.READ, 4, lane_stride=4),
    "ds_write_addtid_b32": Shape(Use.WRITE, 4, lane_stride=4),
}
# Any other DS instruction that stores is an atomic as wide as its data. Permutes and swizzles
# use the LDS unit but no memory.

# LDS DMA, by the end of its mnemonic. A narrow load fills a dword; 12 bytes are
# assumed to lie 16 apart.
DMA_SHAPES = {
    "dwordx3": Shape(Use.WRITE, 12, lane_stride=16),
    "dwordx4": Shape(Use.WRITE, 16, lane_stride=16),
    "store_lds_dword": Shape(Use.READ, 4, lane_stride=4),
    "": Shape(Use.WRITE, 4, lane_stride=4),
}


def _runs(length: int) -> Callable[[int], int]:
    return lambda lane: lane // length


def _interleaved_8(lane: int) -> int:
    """{0-3, 20-23} {4-7, 16-19} {8-11, 28-31} {12-15, 24-27}, and the same from lane 32."""
    return lane >> 5 << 2 | lane >> 2 & 2 | (lane >> 4 ^ lane >> 2) & 1


def _interleaved_16(lane: int) -> int:
    """{0-3, 12-15, 20-27} {4-11, 16-19, 28-31}, and the same from lane 32."""
    return lane >> 5 << 1 | (lane >> 4 ^ lane >> 3 ^ lane >> 2) & 1


@dataclass(frozen=True, eq=False)
class Phases:
    """Which lanes of an access are served together, from how many banks.

    Where several rows apply, the hardware's behaviour is not settled, and only a conflict that
    every one of them shows is reported.
    """

    targets: tuple[str, ...]
    use: Use
    widths: tuple[int, ...]
    phase_of: Callable[[int], int]
    banks: int
    basis: str  # measured, documented or assumed
    evidence: str
    paired: bool | None = None  # only for read2 and write2, or only for others

    def basis_for(self, processor: str, opcode: str) -> str:
        """Return how well this row is known to hold for one instruction on one processor."""
        limits = (BEST_BASIS[name] for name in (processor, opcode) if name in BEST_BASIS)
        return BASIS_ON.get((processor, opcode)) or min((self.basis, *limits), key=BASES.index)


_NARROW = (1, 2, 4)
_TO_CDNA3 = CDNA1 + CDNA2 + CDNA3
_SHARK = "nod-ai/amd-shark-ai, docs/empirical-lds"
_KITTENS = "HazyResearch/HipKittens, phase sweeps"
_ROCKE = "ROCm/rocm-libraries#11094"

# fmt: off
PHASES = (
    Phases(_TO_CDNA3, Use.READ, _NARROW, _runs(32), 32, "measured", _SHARK),
    Phases(_TO_CDNA3, Use.READ, (8,), _runs(16), 32, "measured", _SHARK),
    Phases(_TO_CDNA3, Use.READ, (12,), _interleaved_8, 32, "assumed", "as 16 bytes"),
    Phases(_TO_CDNA3, Use.READ, (16,), _interleaved_8, 32, "measured", _SHARK),
    Phases(CDNA4, Use.READ, _NARROW, _runs(32), 32, "documented", _ROCKE),
    Phases(CDNA4, Use.READ, _NARROW, _runs(64), 64, "documented", _SHARK),
    Phases(CDNA4, Use.READ, (8,), _runs(32), 64, "measured", _KITTENS),
    Phases(CDNA4, Use.READ, (8,), _runs(16), 32, "assumed", "as gfx942", paired=True),
    Phases(CDNA4, Use.READ, (12,), _interleaved_8, 32, "measured", _KITTENS),
    Phases(CDNA4, Use.READ, (16,), _interleaved_16, 64, "measured", _KITTENS),
    Phases(ALL_CDNA, Use.WRITE, _NARROW, _runs(32), 32, "documented", _ROCKE),
    Phases(_TO_CDNA3, Use.WRITE, (8,), _runs(16), 32, "documented", _ROCKE),
    Phases(CDNA4, Use.WRITE, (8,), _runs(16), 32, "measured", _KITTENS),
    Phases(ALL_CDNA, Use.WRITE, (12,), _runs(8), 32, "assumed", "as 16 bytes"),
    Phases(ALL_CDNA, Use.WRITE, (16,), _runs(8), 32, "documented", _ROCKE),
)
# fmt: on

# The measurements are of gfx942. AMD's rocKE gives gfx90a the same groups, and nothing is
# published for gfx908 or for transposing, paired, 8-bit and 16-bit accesses. These lower a basis.
BASES = ("assumed", "documented", "measured")
BEST_BASIS = {
    "gfx908": "assumed",
    "gfx90a": "documented",
    **{
        opcode: "assumed"
        for opcode, shape in DS_SHAPES.items()
        if "_tr_" in opcode or shape.width < 4 or shape.pair_stride
    },
}
# By target and opcode, in place of the opcode's entry above.
BASIS_ON = {("gfx942", "ds_read2_b64"): "documented"}
# Nothing is published for these or for atomics, and no tuned kernels show which row they follow.
UNPRICED_OPCODES = ("ds_read_b96_tr_b6",)

WARNING_WAYS = 4  # two ways cost 1.1 to 1.4 times; each further doubling doubles the time
