"""The 64 bytes of a kernel descriptor. From "Kernel Descriptor" in LLVM's AMDGPU usage guide."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from asmlint.isa.subtargets import FROM_CDNA2, FROM_CDNA3, GFX125, Subtarget

SIZE = 64
ENTRY_OFFSET = slice(16, 24)  # from the descriptor to the code, signed
_RSRC3, _RSRC1, _RSRC2, _PROPERTIES, _PRELOAD = (8 * byte for byte in (44, 48, 52, 56, 58))

_Has = Callable[[Subtarget], bool]


class DescriptorField(NamedTuple):
    """An `.amdhsa_` directive and its bits. With a `granule`, they count such units, less one."""

    name: str
    first: int
    width: int = 1
    on: _Has = lambda subtarget: True
    granule: int = 0


def _generations(first: int, last: int = 99) -> _Has:
    return lambda subtarget: first <= subtarget.generation <= last


def _among(*names: str) -> _Has:
    return lambda subtarget: subtarget.name in names


def _without(has: _Has) -> _Has:
    return lambda subtarget: not has(subtarget)


def _architected_scratch(subtarget: Subtarget) -> bool:
    return subtarget.generation >= 11 or subtarget.name in FROM_CDNA3


def _older_rdna(subtarget: Subtarget) -> bool:
    return subtarget.generation >= 10 and len(subtarget.wave_sizes) > 1


def _wave_granule(subtarget: Subtarget) -> int:
    """Return the unit in which VGPRs are counted. The hardware may allocate more at a time."""
    if subtarget.generation == 9:
        return 8 if subtarget.name in FROM_CDNA2 else 4
    return 16 if subtarget.vgprs > 256 else 256 // subtarget.wave_size


_SCRATCH_IN_SGPRS = _without(_architected_scratch)
_PRELOADS = _among(*FROM_CDNA2, *GFX125)
WAVE32 = DescriptorField("wavefront_size32", _PROPERTIES + 10, on=_generations(10))
FIELDS = (
    DescriptorField("group_segment_fixed_size", 0, 32),
    DescriptorField("private_segment_fixed_size", 32, 32),
    DescriptorField("kernarg_size", 64, 32),
    DescriptorField("accum_offset", _RSRC3, 6, _among(*FROM_CDNA2), granule=4),
    DescriptorField("tg_split", _RSRC3 + 16, on=_among(*FROM_CDNA2)),
    DescriptorField("named_barrier_count", _RSRC3 + 14, 3, _among(*GFX125)),
    DescriptorField("next_free_sgpr", _RSRC1 + 6, 4, granule=8),
    DescriptorField("float_round_mode_32", _RSRC1 + 12, 2),
    DescriptorField("float_round_mode_16_64", _RSRC1 + 14, 2),
    DescriptorField("float_denorm_mode_32", _RSRC1 + 16, 2),
    DescriptorField("float_denorm_mode_16_64", _RSRC1 + 18, 2),
    DescriptorField("dx10_clamp", _RSRC1 + 21, on=_generations(9, 11)),
    DescriptorField("ieee_mode", _RSRC1 + 23, on=_generations(9, 11)),
    DescriptorField("fp16_overflow", _RSRC1 + 26),
    DescriptorField("workgroup_processor_mode", _RSRC1 + 29, on=_older_rdna),
    DescriptorField("memory_ordered", _RSRC1 + 30, on=_generations(10)),
    DescriptorField("forward_progress", _RSRC1 + 31, on=_generations(10)),
    DescriptorField("enable_private_segment", _RSRC2, on=_architected_scratch),
    DescriptorField("system_sgpr_private_segment_wavefront_offset", _RSRC2, on=_SCRATCH_IN_SGPRS),
    DescriptorField("user_sgpr_count", _RSRC2 + 1, 5, _without(_among(*GFX125))),
    DescriptorField("user_sgpr_count", _RSRC2 + 1, 6, _among(*GFX125)),
    DescriptorField("system_sgpr_workgroup_id_x", _RSRC2 + 7),
    DescriptorField("system_sgpr_workgroup_id_y", _RSRC2 + 8),
    DescriptorField("system_sgpr_workgroup_id_z", _RSRC2 + 9),
    DescriptorField("system_sgpr_workgroup_info", _RSRC2 + 10),
    DescriptorField("system_vgpr_workitem_id", _RSRC2 + 11, 2),
    DescriptorField("user_sgpr_private_segment_buffer", _PROPERTIES, on=_SCRATCH_IN_SGPRS),
    DescriptorField("user_sgpr_dispatch_ptr", _PROPERTIES + 1),
    DescriptorField("user_sgpr_queue_ptr", _PROPERTIES + 2),
    DescriptorField("user_sgpr_kernarg_segment_ptr", _PROPERTIES + 3),
    DescriptorField("user_sgpr_dispatch_id", _PROPERTIES + 4),
    DescriptorField("user_sgpr_flat_scratch_init", _PROPERTIES + 5, on=_SCRATCH_IN_SGPRS),
    DescriptorField("user_sgpr_private_segment_size", _PROPERTIES + 6),
    WAVE32,
    DescriptorField("uses_dynamic_stack", _PROPERTIES + 11),
    DescriptorField("user_sgpr_kernarg_preload_length", _PRELOAD, 7, _PRELOADS),
    DescriptorField("user_sgpr_kernarg_preload_offset", _PRELOAD + 7, 9, _PRELOADS),
)


# The directives that have no row above, and that only some targets take.
_OTHER_DIRECTIVES: dict[str, _Has] = {
    "reserve_flat_scratch": _SCRATCH_IN_SGPRS,
    "shared_vgpr_count": _generations(10, 11),
    "inst_pref_size": _generations(11),
    "round_robin_scheduling": _generations(12),
}


def has_field(subtarget: Subtarget, name: str) -> bool:
    """Say whether a target's assembler takes a directive, given without its `.amdhsa_`."""
    tests = [row.on for row in FIELDS if row.name == name]
    return any(has(subtarget) for has in tests or [_OTHER_DIRECTIVES.get(name, _generations(9))])


def _value(field: DescriptorField, descriptor: bytes) -> int:
    value = int.from_bytes(descriptor, "little") >> field.first & (1 << field.width) - 1
    return (value + 1) * field.granule if field.granule else value


def wave_size(subtarget: Subtarget, descriptor: bytes) -> int:
    """Return the size of the waves that a descriptor launches."""
    if len(subtarget.wave_sizes) == 1:
        return subtarget.wave_size
    return 32 if _value(WAVE32, descriptor) else 64


def directives(subtarget: Subtarget, descriptor: bytes) -> dict[str, int]:
    """Return the `.amdhsa_` directives that a descriptor's bytes stand for."""
    subtarget = subtarget.in_waves_of(wave_size(subtarget, descriptor))
    vgprs = DescriptorField("next_free_vgpr", _RSRC1, 6, granule=_wave_granule(subtarget))
    found = {row.name: _value(row, descriptor) for row in (*FIELDS, vgprs) if row.on(subtarget)}
    # The encoded count of SGPRs has the reserved ones in it.
    found["reserve_vcc"] = 0
    if _SCRATCH_IN_SGPRS(subtarget):
        found["reserve_flat_scratch"] = 0
    return found


def from_old_header(header: bytes) -> bytes:
    """Return the descriptor that says the same as the header of code object version 2."""
    sizes = header[64:68] + header[60:64] + header[72:76]
    return sizes.ljust(48, b"\0") + header[48:58].ljust(16, b"\0")
