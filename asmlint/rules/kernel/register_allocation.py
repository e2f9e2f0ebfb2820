"""A register lies beyond what the kernel descriptor allocates."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.allocation import excesses
from asmlint.isa.registers import spell
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import DESCRIPTOR, Fault, checks_each_kernel, instructions_of
from asmlint.rules.rule import Rule

RULE = Rule(
    "kernel/register-allocation",
    "A register lies beyond what the kernel descriptor allocates",
    "Such a write is lost and such a read gives another register's value. From gfx90a on, VGPRs "
    "end at accum_offset and AGPRs take the rest. A VGPR that only lands on an unused AGPR is a "
    "hint, since shipping kernels rely on that. The hardware rounds allocations up, and what fits "
    "in that is not reported, but for the highest two SGPRs of gfx9 if the kernel uses VCC, which "
    "is kept there.",
    """
    - k: v_mov_b32 v8, 0
    + k: v_mov_b32 v7, 0
      s_endpgm"""
    + DESCRIPTOR,
    when_to_ignore="The hint, if VGPR names are used for AGPRs on purpose. An error only if a "
    "later build step rewrites the descriptor.",
)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    for beyond, field, allocated, harmless in excesses(kernel):
        users = [at for at, op in instructions_of(kernel) if (op.reads | op.writes) & beyond]
        index, op = users[0], context.code.ops[users[0]]
        message = (
            f"{context.mnemonic(index)} uses {spell((op.reads | op.writes) & beyond)}, but "
            f".amdhsa_{field} {kernel.descriptor[field]} leaves the kernel {allocated} such "
            f"registers; the highest that it uses is {spell(1 << beyond.bit_length() - 1)}"
        )
        others = users[1:] if field == "next_free_sgpr" else ()
        if harmless:
            message += ". They are other names for AGPRs that it does not use, so this works"
        yield Fault(index, beyond, message, "hint" if harmless else "error", elsewhere=others)
