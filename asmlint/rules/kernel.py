"""`kernel/`: what assembles and then fails, for reasons that no wait cures."""

from collections.abc import Iterator

from asmlint.isa import registers
from asmlint.isa.pipeline_hazards import SHIFT_BUG
from asmlint.isa.selectors import matches
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding
from asmlint.rules.locations import instruction_span
from asmlint.rules.reports import Report
from asmlint.rules.rule import Rule

SHIFT_AMOUNT = Rule(
    "kernel/shift-amount",
    "A 64-bit shift takes its amount from the last VGPR that the kernel has",
    "On gfx90a the result is wrong if the amount is in v7, v15, v23 and so on, and the VGPR after "
    "it is not allocated. Keep the amount in another register, or allocate one more.",
    """
    - v_lshlrev_b64 v[0:1], v7, v[2:3]
    + v_lshlrev_b64 v[0:1], v6, v[2:3]
    """,
    "target=gfx90a",
)
RULES = (SHIFT_AMOUNT,)


def check(context: Context) -> Iterator[Report]:
    """Report each 64-bit shift that the target gets wrong."""
    if context.code.processor.name not in SHIFT_BUG.targets:
        return
    for kernel in context.program.kernels:
        allocated = registers.span(
            registers.VGPR0, min(kernel.descriptor.get("next_free_vgpr", 0), 512)
        )
        for op in kernel.distinct_ops:
            allocated |= op.reads | op.writes
        faulty = {
            op
            for op in kernel.distinct_ops
            if matches(SHIFT_BUG.selector, op.kind.tags)
            and (amount := op.registers("src0") & registers.VGPRS)
            and amount.bit_length() % SHIFT_BUG.granule == 0
            and not amount << 1 & allocated
        }
        for block in kernel.blocks if faulty else ():
            for index in range(block.start, block.stop):
                if context.code.ops[index] in faulty:
                    yield _shift_amount(context, index)


def _shift_amount(context: Context, index: int) -> Report:
    amount = context.code.ops[index].registers("src0")
    message = (
        f"{context.mnemonic(index)} takes its amount from {registers.spell(amount)}, and the next "
        f"VGPR is not allocated, which {context.target.name} gets wrong; use another register"
    )
    span = instruction_span(context.code, index, amount)
    data = {"evidence": SHIFT_BUG.evidence}
    return Report(index, Finding(span, SHIFT_AMOUNT.code, "warning", message, data=data))
