"""What each instruction does to LDS, and how the banks serve it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from asmlint.isa.subtargets import (
    ALL_CDNA,
    CDNA1,
    CDNA2,
    CDNA3,
    CDNA4,
    GFX125,
    RDNA1,
    RDNA2,
    RDNA3,
    RDNA4,
    RDNA35,
    VEGA,
    Subtarget,
)

BANK_BYTES = 4


class Use(Enum):
    """How an access touches memory. Two reads do not race, and nor do two atomics."""

    READ = "read"
    WRITE = "write"
    ATOMIC = "update"

    __hash__ = object.__hash__  # an enum's own is slow, and these are keys in inner loops


class Shape(NamedTuple):
    """The bytes that one lane touches."""

    use: Use
    width: int
    pair_stride: int = 0  # of read2 and write2: the bytes in one unit of offset0 and offset1
    lane_stride: int = 0  # if not 0, there is no address register: lanes follow M0 this far apart
    address: str = "addr"  # otherwise, the operand that holds the address
    dma: bool = False  # it moves data between LDS and memory, out of order with DS instructions
    tile: bool = False  # a tensor descriptor gives the bytes, and lanes play no part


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
    "ds_read_b128_tr_b16": Shape(Use.READ, 16),
    "ds_read_addtid_b32": Shape(Use.READ, 4, lane_stride=4),
    "ds_write_addtid_b32": Shape(Use.WRITE, 4, lane_stride=4),
}
# Any other DS instruction that stores is an atomic as wide as its data. Permutes and swizzles
# use the LDS unit but no memory, and these work on registers of the GDS or on a barrier.
NO_SHAPE = "gds|gws|ds_add_gs_reg_rtn|ds_sub_gs_reg_rtn|ds_atomic_async_barrier_arrive_b64"

# LDS DMA, by the end of its mnemonic. A narrow load fills a dword; 12 bytes are
# assumed to lie 16 apart.
DMA_SHAPES = {
    "dwordx3": Shape(Use.WRITE, 12, lane_stride=16, dma=True),
    "dwordx4": Shape(Use.WRITE, 16, lane_stride=16, dma=True),
    "store_lds_dword": Shape(Use.READ, 4, lane_stride=4, dma=True),
    # The offset of these is added to the LDS address too (ROCm/rocm-systems#10199).
    **{
        f"async_{way}_lds_b{bits}": Shape(use, bits // 8, address=address, dma=True)
        for way, use, address in (("to", Use.WRITE, "vdst"), ("from", Use.READ, "vdata"))
        for bits in (8, 32, 64, 128)
    },
    "tensor_load_to_lds": Shape(Use.WRITE, 1, address="vaddr0", dma=True, tile=True),
    "tensor_store_from_lds": Shape(Use.READ, 1, address="vaddr0", dma=True, tile=True),
    "": Shape(Use.WRITE, 4, lane_stride=4, dma=True),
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

    def basis_for(self, subtarget: Subtarget, opcode: str) -> str:
        """Return how well this row is known to hold for one instruction on one processor."""
        name = subtarget.name
        limits = [BEST_BASIS[key] for key in (name, opcode) if key in BEST_BASIS]
        if subtarget.wave_size != subtarget.wave_sizes[0]:
            limits.append("assumed")
        return BASIS_ON.get((name, opcode)) or min((self.basis, *limits), key=BASES.index)


_NARROW = (1, 2, 4)
_TO_CDNA3 = VEGA + CDNA1 + CDNA2 + CDNA3
_GFX9 = VEGA + ALL_CDNA
_TO_RDNA3 = RDNA1 + RDNA2 + RDNA3 + RDNA35
_RDNA = _TO_RDNA3 + RDNA4
_SHARK = "nod-ai/amd-shark-ai, docs/empirical-lds"
_KITTENS = "HazyResearch/HipKittens, phase sweeps"
_ROCKE = "ROCm/rocm-libraries#11094"
_TRITON = "triton-lang/triton#11365"
_WIDER = "RDNA 4's order, on the 64 banks of llvm/llvm-project#219063"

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
    Phases(_GFX9, Use.WRITE, _NARROW, _runs(32), 32, "documented", _ROCKE),
    Phases(_TO_CDNA3, Use.WRITE, (8,), _runs(16), 32, "documented", _ROCKE),
    Phases(CDNA4, Use.WRITE, (8,), _runs(16), 32, "measured", _KITTENS),
    Phases(_GFX9, Use.WRITE, (12,), _runs(8), 32, "assumed", "as 16 bytes"),
    Phases(_GFX9, Use.WRITE, (16,), _runs(8), 32, "documented", _ROCKE),
    Phases(_RDNA, Use.READ, _NARROW, _runs(32), 32, "measured", _SHARK),
    Phases(_RDNA, Use.READ, (8,), _runs(16), 32, "measured", _SHARK),
    Phases(_TO_RDNA3, Use.READ, (12,), _interleaved_8, 32, "assumed", "as 16 bytes"),
    Phases(_TO_RDNA3, Use.READ, (16,), _interleaved_8, 32, "measured", _SHARK),
    Phases(RDNA4, Use.READ, (12,), _runs(8), 32, "documented", _TRITON),
    Phases(RDNA4, Use.READ, (16,), _runs(8), 32, "measured", _SHARK),
    Phases(_RDNA, Use.WRITE, _NARROW, _runs(32), 32, "assumed", "as gfx942"),
    Phases(_RDNA, Use.WRITE, (8,), _runs(16), 32, "assumed", "as gfx942"),
    Phases(_RDNA, Use.WRITE, (12, 16), _runs(8), 32, "assumed", "as gfx942"),
    # Whether twice the banks serve twice the lanes is not known, so there is a row for each.
    *(
        Phases(GFX125, use, widths, _runs(lanes), 64, "assumed", _WIDER)
        for use in (Use.READ, Use.WRITE)
        for widths, choices in ((_NARROW, (32,)), ((8,), (32, 16)), ((12, 16), (16, 8)))
        for lanes in choices
    ),
)
# fmt: on

# The measurements are of gfx942, gfx950, and gfx1100 and gfx1201 in waves of 32. AMD's rocKE gives
# gfx90a the groups of gfx942. Nothing is published for the other generations, or for transposing,
# paired, 8-bit and 16-bit accesses. These lower a basis.
BASES = ("assumed", "documented", "measured")
BEST_BASIS = {
    **dict.fromkeys(VEGA + CDNA1 + RDNA1 + RDNA2 + RDNA35, "assumed"),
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
# Tuned kernels bear out the assumed rows of these targets. Elsewhere such a row gives only hints.
ASSUMPTIONS_HOLD_ON = ALL_CDNA
