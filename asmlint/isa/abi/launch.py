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
QUEUE_POINTER = "user_sgpr_queue_ptr"
SIZE_IN_DISPATCH_PACKET = 4  # the offset of the workgroup's size: x, y and z, 16 bits each
RESERVED_IN_DISPATCH_PACKET = 10  # 16 bits that HSA says must be 0; LLVM loads them with the z size
SIZE_ARGUMENTS = ("hidden_group_size_", "hidden_remainder_")  # in the metadata, with an axis
# One more for each of these.
WORKGROUP_IDS = tuple(f"system_sgpr_workgroup_id_{axis}" for axis in "xyz")
SYSTEM_SGPRS = ("system_sgpr_workgroup_info", "system_sgpr_private_segment_wavefront_offset")
# These have x in ttmp9, and y and z in the halves of ttmp7 (LLVM's `architected-sgprs`).
IDS_IN_TTMPS = RDNA4 + GFX125
DEFAULTS = {"system_sgpr_workgroup_id_x": 1}

SGPR_GRANULE = 16
MOST_USER_SGPRS, MOST_USER_SGPRS_GFX125 = 16, 32
DISPATCH_PACKET_BYTES = 64
# The user SGPRs that hold an address.
POINTERS = (
    "user_sgpr_private_segment_buffer",
    DISPATCH_POINTER,
    QUEUE_POINTER,
    ARGUMENT_POINTER,
    "user_sgpr_flat_scratch_init",
)


def reserved_sgprs(fields: Mapping[str, int]) -> int:
    """Return how many the assembler adds to a count of gfx9, for flat scratch, XNACK and VCC.

    From LLVM's `getNumExtraSGPRs`. With flat scratch turned off, XNACK may still take its two.
    """
    if fields.get("reserve_flat_scratch", 1):
        return 6
    return 4 if fields.get("reserve_xnack_mask", 1) else 2 * fields.get("reserve_vcc", 1)


def user_sgprs(fields: Mapping[str, int]) -> int:
    """Return how many SGPRs a descriptor has filled before the workgroup's ids."""
    asked = sum(size * fields.get(name, 0) for name, size in USER_SGPRS.items())
    return max(asked, fields.get("user_sgpr_count", 0))


def preloaded_offset(fields: Mapping[str, int], sgpr: int) -> int | None:
    """Return where in the arguments the dword is that an SGPR holds at launch, if it holds one."""
    first = user_sgpr(fields, PRELOAD_LENGTH)
    if first is None or sgpr - first not in range(fields[PRELOAD_LENGTH]):
        return None
    return 4 * (sgpr - first + fields.get("user_sgpr_kernarg_preload_offset", 0))


def user_sgpr(fields: Mapping[str, int], wanted: str) -> int | None:
    """Return the first SGPR that one of `USER_SGPRS` fills, if it is turned on."""
    names = list(USER_SGPRS)
    before = sum(USER_SGPRS[name] * fields.get(name, 0) for name in names[: names.index(wanted)])
    return before if fields.get(wanted) else None


def settings_by_sgpr(fields: Mapping[str, int]) -> dict[int, str]:
    """Return the setting that fills each SGPR at launch."""
    fields = DEFAULTS | dict(fields)
    user = [
        name
        for name, size in USER_SGPRS.items()
        for _ in range(size * min(fields.get(name, 0), 64))
    ]
    system = (name for name in (*WORKGROUP_IDS, *SYSTEM_SGPRS) if fields.get(name))
    return dict(enumerate(user)) | dict(enumerate(system, user_sgprs(fields)))
