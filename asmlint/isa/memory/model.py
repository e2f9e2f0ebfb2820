"""What makes one workgroup's stores visible to another, on each target.

Each row is what LLVM 22 emits for a release store and an acquire load at agent scope, which is
the sequence in the memory model of its AMDGPU usage guide.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from asmlint.isa.subtargets import (
    CDNA1,
    CDNA2,
    FROM_CDNA3,
    GFX125,
    RDNA1,
    RDNA2,
    RDNA3,
    RDNA4,
    RDNA35,
    VEGA,
)

_DEVICE, _WIDER = "scope:SCOPE_DEV", "scope:SCOPE_SYS"


class MemoryModel(NamedTuple):
    """Modifiers and instructions, as they are written."""

    targets: tuple[str, ...]
    vector_load: tuple[str, ...]  # with these, a load does not stop at a cache of its own
    scalar_load: tuple[str, ...]
    invalidate: tuple[str, ...]  # after these, no load does
    write_back: tuple[str, ...] = ()  # what a store needs, besides a wait, to reach others
    through: tuple[str, ...] = ()  # a store with these needs no write-back

    def load(self, is_scalar: bool) -> tuple[str, ...]:
        """Return the modifiers that a load needs to see other workgroups' stores."""
        return self.scalar_load if is_scalar else self.vector_load


_RDNA_INVALIDATE = ("buffer_gl1_inv", "buffer_gl0_inv")
MEMORY_MODELS = (
    MemoryModel(VEGA + CDNA1 + CDNA2, ("glc",), ("glc",), ("buffer_wbinvl1_vol",)),
    # Each XCD has an L2 cache of its own.
    MemoryModel(
        FROM_CDNA3, ("sc1",), ("glc",), ("buffer_inv sc1",), ("buffer_wbl2 sc1",), ("sc1",)
    ),
    MemoryModel(RDNA1 + RDNA2, ("glc", "dlc"), ("glc", "dlc"), _RDNA_INVALIDATE),
    MemoryModel(RDNA3 + RDNA35, ("glc",), ("glc",), _RDNA_INVALIDATE),
    MemoryModel(RDNA4, (_DEVICE,), (_DEVICE,), (f"global_inv {_DEVICE}",)),
    MemoryModel(
        GFX125,
        (_DEVICE,),
        (_DEVICE,),
        (f"global_inv {_DEVICE}",),
        (f"global_wb {_DEVICE}",),
        (_DEVICE,),
    ),
)


def memory_model(subtarget: str) -> MemoryModel:
    """Return a processor's row."""
    return next(row for row in MEMORY_MODELS if subtarget in row.targets)


def lacking(wanted: tuple[str, ...], modifiers: Mapping[str, object]) -> list[str]:
    """Return those of some modifiers that an instruction does not have, nor a stronger one."""
    scope = f"scope:{getattr(modifiers.get('scope'), 'text', '')}".upper()
    has_scope = scope in (_DEVICE.upper(), _WIDER.upper())
    return [one for one in wanted if not (has_scope if one == _DEVICE else one in modifiers)]
