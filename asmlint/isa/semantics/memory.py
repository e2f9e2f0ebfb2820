"""What loads, stores and atomics move. From the CDNA3, CDNA4, RDNA3 and RDNA4 guides."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from asmlint.isa.semantics.table import Semantics, build
from asmlint.isa.subtargets import FROM_CDNA2


class Transfer(NamedTuple):
    """What each lane loads or stores."""

    size: int  # in bytes
    signed: bool = False  # a narrow load extends its sign
    half: int | None = None  # of the register, for a `d16` instruction
    pair_unit: int = 0  # of a DS instruction with two offsets: the bytes that each counts in
    transposed_bits: int = 0  # of an element, if the lanes of each row of 16 then trade them


_SIZES = {
    **dict.fromkeys(("byte", "ubyte", "u8", "b8"), Transfer(1)),
    **dict.fromkeys(("sbyte", "i8"), Transfer(1, signed=True)),
    **dict.fromkeys(("short", "ushort", "u16", "b16"), Transfer(2)),
    **dict.fromkeys(("sshort", "i16"), Transfer(2, signed=True)),
    **dict.fromkeys(("dword", "b32"), Transfer(4)),
    **{f"dwordx{n}": Transfer(4 * n) for n in (2, 3, 4, 8, 16)},
    **{f"b{32 * n}": Transfer(4 * n) for n in (2, 3, 4)},
}
_TRANSFER = re.compile(
    r"(?:s|s_buffer|buffer|global|flat|scratch|ds)_(?:load|store|read|write)(?P<pair>2|2st64)?"
    r"(?:_lds|_addtid)?(?:_d16(?:_hi)?)?_(?P<size>[a-z0-9]+)(?:_d16(?:_hi)?|_tr_b(?P<bits>4|6|8|16))?"
)
# With ECC, which these parts always have, a 16-bit load clears the other half (CDNA3 guide, 9.1.6).
D16_CLEARS = FROM_CDNA2
DMA_BASE_MASK = 0x3FFFF  # the bits of M0 that are a DMA's address in LDS
DMA_LANE_BYTES = {1: 4, 2: 4, 4: 4, 12: 16, 16: 16}  # apart in LDS, by size (CDNA4 guide, 9.1.9)


def is_coherent(modifiers: Mapping[str, object]) -> bool:
    """Say whether an access goes past the first caches, as LLVM has atomic loads and stores do."""
    return not {"glc", "sc0", "sc1", "scope"}.isdisjoint(modifiers)


def transfer_of(opcode: str) -> Transfer | None:
    """Return what a load or a store moves, or None for any other opcode."""
    found = _TRANSFER.fullmatch(opcode)
    if not found or found["size"] not in _SIZES:
        return None
    transfer = _SIZES[found["size"]]
    return transfer._replace(
        half=int("_d16_hi" in opcode) if "_d16" in opcode else None,
        pair_unit={None: 0, "2": 1, "2st64": 64}[found["pair"]] * transfer.size,
        transposed_bits=int(found["bits"] or 0),
    )


# What an atomic leaves in memory, where `a` was. `b` is its data, and `c` its second data.
_PAIR_SUM = (
    "halves(T(f32(as_T(u16(a))) + f32(as_T(u16(b)))),"
    " T(f32(as_T(high_half(a))) + f32(as_T(high_half(b)))))"
)
ATOMICS = {
    "add": "a + b",
    "sub": "a - b",
    "rsub": "b - a",
    "and": "a & b",
    "or": "a | b",
    "xor": "a ^ b",
    "mskor": "a & ~b | c",
    "inc": "0 if a >= b else a + 1",
    "dec": "b if (a == 0) | (a > b) else a - 1",
    "cond_sub": "a - b if a >= b else a",
    "pk_add": _PAIR_SUM,
    **dict.fromkeys(("min", "smin", "umin", "min_num"), "min(a, b)"),
    **dict.fromkeys(("max", "smax", "umax", "max_num"), "max(a, b)"),
    **dict.fromkeys(("swap", "wrxchg"), "b"),
    **dict.fromkeys(("csub", "sub_clamp"), "a - min(a, b)"),
    **dict.fromkeys(("cmpswap", "cmpst"), "b if a == c else a"),
}
_COMPARED_FIRST = "c if a == b else a"  # ds_cmpst, before gfx11
_ATOMIC = re.compile(
    r"(?:\w+_atomic|ds)_(?P<name>[a-z_]+?)(?:_rtn)?(?:_(?P<type>b?[biuf]\d\d)|(?P<wide>_x2))?"
)


@cache
def atomic_of(opcode: str, target: str, generation: int) -> Semantics | None:
    """Return what an atomic computes, or None for any other opcode."""
    found = _ATOMIC.fullmatch(opcode)
    if not found or (name := found["name"]) not in ATOMICS:
        return None
    type_ = (
        found["type"] or f"{'i' if name in ('smin', 'smax') else 'u'}{64 if found['wide'] else 32}"
    )
    formula = _COMPARED_FIRST if name == "cmpst" and generation < 11 else ATOMICS[name]
    return build("u32" if name == "pk_add" else "T", formula, target, type_)
