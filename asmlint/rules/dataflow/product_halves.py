"""The halves of a wide product are taken from different widths."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.products import factors
from asmlint.isa.spellings import FULL_PRODUCT
from asmlint.program.definitions import definitions_of
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule
from asmlint.syntax.values import Register

RULE = Rule(
    "dataflow/product-halves",
    "The halves of a 64-bit product take different widths of its factors",
    "A 24-bit multiply drops the top eight bits of each factor. Paired with a 32-bit multiply for "
    "the other half, it gives a number that is no product at all once a factor reaches 2^24, as a "
    "page number or a stride can.",
    """
    - v_mul_u32_u24_e64 v4, s10, v2
    + v_mul_lo_u32 v4, s10, v2
      v_mul_hi_u32 v5, s10, v2
    """,
    when_to_ignore="If both factors are sure to stay below 2^24. The upper half can then have the "
    "faster 24-bit multiply too.",
)
_WIDE_ENCODING = 8  # bytes


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    chains = definitions_of(kernel)
    for narrow, wide, same in (
        ("low_of_24", "high_of_32", "low_of_32"),
        ("high_of_24", "low_of_32", "high_of_32"),
    ):
        if not (kernel.ops_where(narrow) and kernel.ops_where(wide)):
            continue
        partners = {factors(chains, index): index for index in chains.where(wide)}
        whole = {factors(chains, index) for index in chains.where(same)}
        for index in chains.where(f"{narrow} !dual|sdwa"):
            key = factors(chains, index)
            if key in partners and key not in whole and not _fits_24_bits(kernel, index):
                yield _fault(context, index, partners[key])


def _fits_24_bits(kernel: Kernel, index: int) -> bool:
    from asmlint.analysis.values.watching import greatest

    operands = (kernel.code.ops[index].operands.get(name) for name in ("src0", "src1"))
    return all(
        greatest(kernel, index, one.first) < 1 << 24
        for one in operands
        if isinstance(one, Register)
    )


def _fault(context: Context, narrow: int, wide: int) -> Fault:
    op = context.code.ops[narrow]
    message = (
        f"{context.mnemonic(narrow)} takes 24 bits of each factor, "
        f"but {context.naming(wide)} takes all 32 for the other half of the product"
    )
    mnemonic = FULL_PRODUCT.get(op.desc.opcode)
    same_size = op.form is not None and op.size == op.form.size == _WIDE_ENCODING
    operands = op.statement.text[len(op.statement.mnemonic) :]
    text = mnemonic + operands if mnemonic and same_size else None
    return Fault(narrow, 0, message, related=[(wide, "the other half")], replacement=text)
