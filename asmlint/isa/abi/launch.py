"""What the hardware sets up for a kernel, by descriptor field. From LLVM's AMDGPU usage guide."""

from collections.abc import Mapping

from asmlint.isa.registers import TTMP0
from asmlint.isa.subtargets import FROM_CDNA2, GFX125, RDNA4

WAVE_ID, WAVE_ID_BITS = TTMP0 + 8, 5  # see `Subtarget.wave_id_bit`

# On gfx1250 this has a field for each axis with the workgroup's place in its cluster, and then one
# for each with the last place. From what LLVM 22 makes of `llvm.amdgcn.cluster.workgroup.*`.
CLUSTER_IDS, CLUSTER_ID_BITS = TTMP0 + 6, 4

KERNEL_ALIGNMENT = 256  # bytes, of the first instruction

# Firmware that preloads kernel arguments into SGPRs skips the first bytes of the kernel, which
# load them for older firmware. gfx1250 always preloads, and skips nothing (LLVM's
# `needsKernArgPreloadProlog`).
PRELOAD_LENGTH = "user_sgpr_kernarg_preload_length"
PRELOAD_PROLOG_BYTES = 256
SKIPS_PRELOAD_PROLOG = FROM_CDNA2

# The SGPRs that each setting fills, from s0 on.
USER_SGPRS = {
    "user_sgpr_private_segment_buffer": 4,
    "user_sgpr_dispatch_ptr": 2,
    "user_sgpr_queue_ptr": 2,
    "user_sgpr_kernarg_segment_ptr": 2,
    "user_sgpr_dispatch_id": 2,
    "user_sgpr_flat_scratch_init": 2,
    "user_sgpr_private_segment_size": 1,
    PRELOAD_LENGTH: 1,
}
ARGUMENT_POINTER, DISPATCH_POINTER = "user_sgpr_kernarg_segment_ptr", "user_sgpr_dispatch_ptr"
SIZE_IN_DISPATCH_PACKET = 4  # the offset of the workgroup's size: x, y and z, 16 bits each
SIZE_ARGUMENTS = ("hidden_group_size_", "hidden_remainder_")  # in the metadata, with an axis
# One more for each of these.
WORKGROUP_IDS = tuple(f"system_sgpr_workgroup_id_{axis}" for axis in "xyz")
SYSTEM_SGPRS = ("system_sgpr_workgroup_info", "system_sgpr_private_segment_wavefront_offset")
# These have x in ttmp9, and y and z in the halves of ttmp7 (LLVM's `architected-sgprs`).
IDS_IN_TTMPS = RDNA4 + GFX125
DEFAULTS = {"system_sgpr_workgroup_id_x": 1}

SGPR_GRANULE = 16
RESERVED_SGPRS = 6  # VCC, the XNACK mask and flat scratch, which the assembler may add to the count


def user_sgprs(fields: Mapping[str, int]) -> int:
    """Return how many SGPRs a descriptor has filled before the workgroup's ids."""
    asked = sum(size * fields.get(name, 0) for name, size in USER_SGPRS.items())
    return max(asked, fields.get("user_sgpr_count", 0))


def user_sgpr(fields: Mapping[str, int], wanted: str) -> int | None:
    """Return the first SGPR that one of `USER_SGPRS` fills, if it is turned on."""
    names = list(USER_SGPRS)
    before = sum(USER_SGPRS[name] * fields.get(name, 0) for name in names[: names.index(wanted)])
    return before if fields.get(wanted) else None
