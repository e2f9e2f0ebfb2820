"""The text of a small, whole kernel for a target, to start from."""

from __future__ import annotations

import os
import re

from asmlint.ide.words import is_register
from asmlint.isa.abi import descriptors
from asmlint.isa.abi.launch import reserved_sgprs
from asmlint.isa.subtargets import ALIASES, Subtarget, Target

_REGISTERS, _WORKGROUP_SIZE, _ARGUMENT_BYTES = 32, 256, 8
_TEXT = """\
    .amdgcn_target "amdgcn-amd-amdhsa--{target}"
    .text
    .globl {name}
    .p2align 8
    .type {name},@function

; Each work-item stores its number in `out`.
{name}:
{body}
    s_endpgm
.L{name}_end:
    .size {name}, .L{name}_end - {name}

    .rodata
    .p2align 6
    .amdhsa_kernel {name}
{fields}
    .end_amdhsa_kernel

    .amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: "{name}"
    .symbol: {name}.kd
    .kernarg_segment_size: {argument_bytes}
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: {wave_size}
    .vgpr_count: {registers}
    .sgpr_count: {sgpr_count}
    .max_flat_workgroup_size: {size}
    .reqd_workgroup_size: [{size}, 1, 1]
    .args:
      - {{ .name: out, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }}
...
    .end_amdgpu_metadata
"""


def name_for(path: str) -> str:
    """Return the name of a file's kernel: that of the file, if a label can have it."""
    stem = re.sub(r"\W", "_", os.path.basename(path).partition(".")[0], flags=re.ASCII)
    usable = os.path.isabs(path) and stem[:1].isalpha() and not is_register(stem)
    return stem if usable else "kernel"


def new_kernel(target: Target, name: str) -> str:
    """Return a kernel with its descriptor and metadata. The target must be one that is checked."""
    subtarget = target.subtarget
    assert subtarget
    fields = _fields(subtarget)
    return _TEXT.format(
        target=Target(ALIASES.get(target.name, target.name), target.xnack),
        name=name,
        body="\n".join(
            f"    {code:<40}; {remark}" if remark else f"    {code}"
            for code, remark in _body(subtarget)
        ),
        fields="\n".join(f"        .amdhsa_{field} {value}" for field, value in fields.items()),
        argument_bytes=_ARGUMENT_BYTES,
        wave_size=subtarget.wave_size,
        registers=_REGISTERS,
        sgpr_count=_REGISTERS + (reserved_sgprs(fields) if subtarget.generation == 9 else 2),
        size=_WORKGROUP_SIZE,
    )


def _fields(subtarget: Subtarget) -> dict[str, int]:
    fields = {
        "group_segment_fixed_size": 0,
        "kernarg_size": _ARGUMENT_BYTES,
        "user_sgpr_kernarg_segment_ptr": 1,
        "system_sgpr_workgroup_id_x": 1,
        "next_free_vgpr": _REGISTERS,
        "next_free_sgpr": _REGISTERS,
    }
    optional = {"accum_offset": _REGISTERS, descriptors.WAVE32.name: 1}
    present = {field.name for field in descriptors.FIELDS if field.on(subtarget)}
    return fields | {name: value for name, value in optional.items() if name in present}


def _body(subtarget: Subtarget) -> list[tuple[str, str]]:
    load, store = ("b64", "b32") if subtarget.generation >= 11 else ("dwordx2", "dword")
    is_gfx12 = subtarget.generation >= 12
    return [
        (f"s_load_{load} s[4:5], s[0:1], 0", "out"),
        (
            f"v_lshl_add_u32 v1, {'ttmp9' if is_gfx12 else 's2'}, 8, v0",
            "256 * workgroup + work-item",
        ),
        ("v_lshlrev_b32 v2, 2, v1", "its offset in bytes"),
        ("s_wait_kmcnt 0" if is_gfx12 else "s_waitcnt lgkmcnt(0)", ""),
        (f"global_store_{store} v2, v1, s[4:5]", ""),
    ]
