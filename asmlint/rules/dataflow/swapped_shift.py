"""The operands of a reversed shift are in the forward order."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.isa.registers import VECTOR
from asmlint.program.definitions import definitions_of, first_cell
from asmlint.program.kernels import Kernel, is_compiled
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "dataflow/swapped-shift",
    "The operands of a reversed shift are in the forward order",
    "`v_lshlrev_b32` and `v_lshrrev_b32` take the amount first, unlike the scalar shifts. Here a "
    "number that looks like an amount is shifted by a VGPR, and the result is added to or "
    "multiplied, as an offset is and a mask is not. A shifted 1 is left alone.",
    """
    - v_lshlrev_b32 v1, v0, 4
    + v_lshlrev_b32 v1, 4, v0
      v_add_u32 v1, s4, v1
    """,
    when_to_ignore="If a power of two is what the offset needs.",
)
_AMOUNTS = range(2, 32)
_AS_NUMBER = frozenset(("drops_carry", "gives_carry", "low_product"))


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    chains, shifts = definitions_of(kernel), kernel.ops_where("reversed_shift")
    swapped = (op for op in shifts if op.operands.get("src1") in _AMOUNTS)
    for index in () if is_compiled(kernel) else chains.places(swapped):
        op = chains.ops[index]
        uses = (chains.ops[at] for at in chains.direct_uses(index, first_cell(op, "vdst") or 0))
        if op.registers("src0") & VECTOR and any(
            use.desc.tags & _AS_NUMBER or use.registers("vaddr addr") & op.writes for use in uses
        ):
            message = (
                f"{context.mnemonic(index)} shifts the number {op.operands['src1']} by a register; "
                "its amount comes first"
            )
            yield Fault(index, op.registers("src0"), message)
