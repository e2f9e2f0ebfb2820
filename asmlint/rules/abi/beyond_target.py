"""A descriptor asks for more than the target has."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from asmlint.isa.abi import launch
from asmlint.isa.subtargets import FROM_CDNA2, GFX125, SIMDS
from asmlint.program.kernels import Kernel
from asmlint.rules.abi.directives import CODE, BadLine, checks_directives
from asmlint.rules.context import Context
from asmlint.rules.rule import Rule

RULE = Rule(
    "abi/beyond-target",
    "The descriptor asks for more LDS or registers than the target has",
    "The assembler accepts any size of LDS, and the launch then fails. That happens when a kernel "
    "is ported from gfx950, with 160 KiB, to gfx942, with 64. A workgroup of a stated size must "
    "also fit: its waves share the VGPRs of four SIMDs.",
    CODE
    + """
    - .amdhsa_group_segment_fixed_size 163840
    + .amdhsa_group_segment_fixed_size 65536
      .end_amdhsa_kernel
    """,
    when_to_ignore="If a later build step rewrites the descriptor.",
)
_ACCUM_GRANULE = 4


@checks_directives(RULE)
def check(context: Context) -> Iterator[BadLine]:
    lines = context.code.unit.descriptor_lines
    for kernel in context.program.kernels:
        for field, message in _faults(kernel, context.target.name):
            if origin := lines.get((kernel.name, field)) or lines.get((kernel.name, "")):
                yield BadLine(origin, f"`{kernel.name}` {message}")


def _faults(kernel: Kernel, target: str) -> Iterator[tuple[str, str]]:
    fields, subtarget = kernel.descriptor, kernel.code.subtarget
    vgprs = subtarget.vgprs * (2 if subtarget.name in FROM_CDNA2 else 1)
    is_gfx125 = subtarget.name in GFX125
    user_sgprs = launch.MOST_USER_SGPRS_GFX125 if is_gfx125 else launch.MOST_USER_SGPRS
    limits = [("group_segment_fixed_size", subtarget.lds_bytes, "bytes of LDS")]
    if fields.get("reserve_vcc", 1):  # or else they may be a disassembler's, and rounded up
        limits += ("next_free_vgpr", vgprs, "VGPRs"), ("next_free_sgpr", subtarget.sgprs, "SGPRs")
    for field, most, what in limits:
        if fields.get(field, 0) > most:
            yield field, f"asks for {fields[field]} {what}, but {target} has {most}"
    if (asked := launch.user_sgprs(fields)) > user_sgprs:
        yield "user_sgpr_count", f"asks for {asked} user SGPRs, but {target} has {user_sgprs}"
    split, total = fields.get("accum_offset"), max(fields.get("next_free_vgpr", 0), 1)
    if split is not None and (split % _ACCUM_GRANULE or not 0 < split <= subtarget.vgprs):
        yield (
            "accum_offset",
            f"starts its AGPRs at {split}, which is no multiple of 4 from 4 to 256",
        )
    elif split is not None and split >= total + _ACCUM_GRANULE and "next_free_vgpr" in fields:
        yield "accum_offset", f"starts its AGPRs at {split}, beyond the {total} that it allocates"
    if kernel.size_is_stated and kernel.workgroup_size and total <= vgprs:
        granule, waves = (
            subtarget.vgpr_granule,
            -(-prod(kernel.workgroup_size) // subtarget.wave_size),
        )
        fit = SIMDS * (subtarget.vgpr_file // (-(-total // granule) * granule))
        if waves > fit:
            yield "next_free_vgpr", f"has {waves} waves, but only {fit} with {total} VGPRs each fit"
