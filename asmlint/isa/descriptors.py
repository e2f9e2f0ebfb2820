"""The 64 bytes of a kernel descriptor. From "Kernel Descriptor" in LLVM's AMDGPU usage guide."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from asmlint.isa.targets import FROM_CDNA2, FROM_CDNA3, GFX125, Processor

SIZE = 64
ENTRY_OFFSET = slice(16, 24)  # from the descriptor to the code, signed
_RSRC3, _RSRC1, _RSRC2, _PROPERTIES, _PRELOAD = (8 * byte for byte in (44, 48, 52, 56, 58))

_Has = Callable[[Processor], bool]


class Field(NamedTuple):
    """An `.amdhsa_` directive and its bits. With a `granule`, they count such units, less one."""

    name: str
    first: int
    width: int = 1
    on: _Has = lambda processor: True
    granule: int = 0


def _generations(first: int, last: int = 99) -> _Has:
    return lambda processor: first <= processor.generation <= last


def _among(*names: str) -> _Has:
    return lambda processor: processor.name in names


def _without(has: _Has) -> _Has:
    return lambda processor: not has(processor)


def _architected_scratch(processor: Processor) -> bool:
    return processor.generation >= 11 or processor.name in FROM_CDNA3


def _older_rdna(processor: Processor) -> bool:
    return processor.generation >= 10 and len(processor.wave_sizes) > 1


def _wave_granule(processor: Processor) -> int:
    """Return the unit in which VGPRs are counted. The hardware may allocate more at a time."""
    if processor.generation == 9:
        return 8 if processor.name in FROM_CDNA2 else 4
    return 16 if processor.vgprs > 256 else 256 // processor.wave_size


_SCRATCH_IN_SGPRS = _without(_architected_scratch)
_PRELOADS = _among(*FROM_CDNA2, *GFX125)
WAVE32 = Field("wavefront_size32", _PROPERTIES + 10, on=_generations(10))
FIELDS = (
    Field("group_segment_fixed_size", 0, 32),
    Field("private_segment_fixed_size", 32, 32),
    Field("kernarg_size", 64, 32),
    Field("accum_offset", _RSRC3, 6, _among(*FROM_CDNA2), granule=4),
    Field("tg_split", _RSRC3 + 16, on=_among(*FROM_CDNA2)),
    Field("named_barrier_count", _RSRC3 + 14, 3, _among(*GFX125)),
    Field("next_free_sgpr", _RSRC1 + 6, 4, granule=8),
    Field("float_round_mode_32", _RSRC1 + 12, 2),
    Field("float_round_mode_16_64", _RSRC1 + 14, 2),
    Field("float_denorm_mode_32", _RSRC1 + 16, 2),
    Field("float_denorm_mode_16_64", _RSRC1 + 18, 2),
    Field("dx10_clamp", _RSRC1 + 21, on=_generations(9, 11)),
    Field("ieee_mode", _RSRC1 + 23, on=_generations(9, 11)),
    Field("fp16_overflow", _RSRC1 + 26),
    Field("workgroup_processor_mode", _RSRC1 + 29, on=_older_rdna),
    Field("memory_ordered", _RSRC1 + 30, on=_generations(10)),
    Field("forward_progress", _RSRC1 + 31, on=_generations(10)),
    Field("enable_private_segment", _RSRC2, on=_architected_scratch),
    Field("system_sgpr_private_segment_wavefront_offset", _RSRC2, on=_SCRATCH_IN_SGPRS),
    Field("user_sgpr_count", _RSRC2 + 1, 5, _without(_among(*GFX125))),
    Field("user_sgpr_count", _RSRC2 + 1, 6, _among(*GFX125)),
    Field("system_sgpr_workgroup_id_x", _RSRC2 + 7),
    Field("system_sgpr_workgroup_id_y", _RSRC2 + 8),
    Field("system_sgpr_workgroup_id_z", _RSRC2 + 9),
    Field("system_sgpr_workgroup_info", _RSRC2 + 10),
    Field("system_vgpr_workitem_id", _RSRC2 + 11, 2),
    Field("user_sgpr_private_segment_buffer", _PROPERTIES, on=_SCRATCH_IN_SGPRS),
    Field("user_sgpr_dispatch_ptr", _PROPERTIES + 1),
    Field("user_sgpr_queue_ptr", _PROPERTIES + 2),
    Field("user_sgpr_kernarg_segment_ptr", _PROPERTIES + 3),
    Field("user_sgpr_dispatch_id", _PROPERTIES + 4),
    Field("user_sgpr_flat_scratch_init", _PROPERTIES + 5, on=_SCRATCH_IN_SGPRS),
    Field("user_sgpr_private_segment_size", _PROPERTIES + 6),
    WAVE32,
    Field("uses_dynamic_stack", _PROPERTIES + 11),
    Field("user_sgpr_kernarg_preload_length", _PRELOAD, 7, _PRELOADS),
    Field("user_sgpr_kernarg_preload_offset", _PRELOAD + 7, 9, _PRELOADS),
)


def _value(field: Field, descriptor: bytes) -> int:
    value = int.from_bytes(descriptor, "little") >> field.first & (1 << field.width) - 1
    return (value + 1) * field.granule if field.granule else value


def wave_size(processor: Processor, descriptor: bytes) -> int:
    """Return the size of the waves that a descriptor launches."""
    if len(processor.wave_sizes) == 1:
        return processor.wave_size
    return 32 if _value(WAVE32, descriptor) else 64


def directives(processor: Processor, descriptor: bytes) -> dict[str, int]:
    """Return the `.amdhsa_` directives that a descriptor's bytes stand for."""
    processor = processor.in_waves_of(wave_size(processor, descriptor))
    vgprs = Field("next_free_vgpr", _RSRC1, 6, granule=_wave_granule(processor))
    found = {row.name: _value(row, descriptor) for row in (*FIELDS, vgprs) if row.on(processor)}
    # The encoded count of SGPRs has the reserved ones in it.
    found["reserve_vcc"] = 0
    if _SCRATCH_IN_SGPRS(processor):
        found["reserve_flat_scratch"] = 0
    return found


def from_old_header(header: bytes) -> bytes:
    """Return the descriptor that says the same as the header of code object version 2."""
    sizes = header[64:68] + header[60:64] + header[72:76]
    return sizes.ljust(48, b"\0") + header[48:58].ljust(16, b"\0")
