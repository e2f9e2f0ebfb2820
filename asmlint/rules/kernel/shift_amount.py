"""A 64-bit shift takes its amount from the last VGPR that the kernel has."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.isa.errata import SHIFT_BUG, SHIFT_BUG_GRANULE
from asmlint.isa.registers import VGPR0, VGPRS, span, spell
from asmlint.isa.selectors import matches
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel, instructions_of
from asmlint.rules.rule import Rule

RULE = Rule(
    "kernel/shift-amount",
    "A 64-bit shift takes its amount from the last VGPR that the kernel has",
    "On gfx90a the result is wrong if the amount is in v7, v15, v23 and so on, and the VGPR after "
    "it is not allocated. Keep the amount in another register, or allocate one more.",
    """
    - v_lshlrev_b64 v[0:1], v7, v[2:3]
    + v_lshlrev_b64 v[0:1], v6, v[2:3]
    """,
    "target=gfx90a",
    when_to_ignore="If the kernel's real allocation is larger than this file shows, as with a "
    "fragment whose descriptor is elsewhere.",
)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    if context.code.subtarget.name not in SHIFT_BUG.targets:
        return
    allocated = span(VGPR0, min(max(kernel.descriptor.get("next_free_vgpr", 0), 0), 512))
    allocated |= kernel.registers
    for index, op in instructions_of(kernel):
        amount = op.registers("src0") & VGPRS if matches(SHIFT_BUG.selector, op.desc.tags) else 0
        if amount and amount.bit_length() % SHIFT_BUG_GRANULE == 0 and not amount << 1 & allocated:
            message = (
                f"{context.mnemonic(index)} takes its amount from {spell(amount)}, and the next "
                f"VGPR is not allocated, which {context.target.name} gets wrong; "
                "use another register"
            )
            yield Fault(index, amount, message)
