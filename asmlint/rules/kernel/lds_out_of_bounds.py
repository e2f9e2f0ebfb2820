"""An LDS access goes past the declared size."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import DESCRIPTOR, ONE_WAVE, Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "kernel/lds-out-of-bounds",
    "An LDS access goes past the declared size",
    "The hardware drops such a write, and such a read gives 0. A declared size of 0 is taken to "
    "mean that LDS is given at launch, and the processor's own size is then the limit. So "
    "it is for what a compiled kernel keeps wholly above its declared size, which is how "
    "`extern __shared__` is laid out.",
    """
      k: v_lshlrev_b32 v1, 2, v0
    - ds_write_b32 v1, v0 offset:4
    + ds_write_b32 v1, v0
      s_endpgm"""
    + DESCRIPTOR,
    ONE_WAVE,
    when_to_ignore="If the kernel discards lanes that way on purpose, or is given more LDS at "
    "launch and its metadata does not say so.",
)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    from asmlint.analysis.lds.fixed_points import lds_limit

    limit, most = partial(lds_limit, kernel), context.code.subtarget.lds_bytes
    placed = context.lds(kernel).accesses
    found = placed.items() if kernel.workgroup_size else ()
    beyond = {
        i: a for i, accesses in found for a in accesses if a.certain and a.end > limit(a.start)
    }
    if ends := {index: access.end for index, access in beyond.items()}:
        size = limit(beyond[index := min(ends)].start)
        declares = size < most or size == kernel.descriptor.get("group_segment_fixed_size")
        owner = "the kernel declares" if declares else f"{context.target.name} has"
        message = (
            f"{context.mnemonic(index)} reaches LDS byte {ends[index] - 1}, "
            f"but {owner} {size} bytes"
        )
        if len(ends) > 1:
            message += (
                f"; {len(ends)} accesses go past that, as far as byte {max(ends.values()) - 1}"
            )
        address = context.code.ops[index].registers(placed[index][0].shape.address)
        yield Fault(index, address, message)
