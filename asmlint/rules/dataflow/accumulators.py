"""An accumulator gets factors of two types, or one of its registers is passed over."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.pointers import copied_cell
from asmlint.isa.registers import VECTOR, members, spell
from asmlint.program.definitions import Definitions, definitions_of, first_cell
from asmlint.program.kernels import Kernel, is_compiled
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

MIXED = Rule(
    "dataflow/mixed-types",
    "One accumulator gets both f16 and bf16 products",
    "The two types have the same size and layout, so a line from a kernel for the other one "
    "assembles and runs. It reads the same bits as other numbers.",
    """
      v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[4:5], 0
      s_nop 7
    - v_mfma_f32_16x16x16_bf16 a[0:3], v[6:7], v[8:9], a[0:3]
    + v_mfma_f32_16x16x16_f16 a[0:3], v[6:7], v[8:9], a[0:3]
    """,
    when_to_ignore="If the sum really has terms of both types.",
)
SKIPPED = Rule(
    "dataflow/skipped-accumulator",
    "One register of an accumulator is copied out twice, and another never",
    "An epilogue's line was copied, and its source was not changed.",
    """
      v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[4:5], 0
      s_nop 7
      v_accvgpr_read_b32 v4, a0
      v_accvgpr_read_b32 v5, a1
    - v_accvgpr_read_b32 v6, a1
    + v_accvgpr_read_b32 v6, a2
      v_accvgpr_read_b32 v7, a3
    """,
    when_to_ignore="If that row of the result is not wanted.",
)


@checks_each_kernel(MIXED)
def check_types(context: Context, kernel: Kernel) -> Iterator[Fault]:
    chains = definitions_of(kernel)
    each = (chains.where(f"multiplies_matrices {tag}") for tag in ("from_f16", "from_bf16"))
    fewer, more = sorted(each, key=len)
    for index in fewer:
        terms = (*_earlier_terms(chains, index), *_later_terms(chains, index))
        if (other := next((at for at in terms if at in more), None)) is not None:
            message = f"{context.mnemonic(index)} adds to the same sum as {context.naming(other)}"
            yield Fault(index, 0, message, related=[(other, "the other type")])


def _earlier_terms(chains: Definitions, index: int) -> list[int]:
    cell = first_cell(chains.ops[index], "src2")
    return [] if cell is None else sorted(chains.reaching(index, cell))


def _later_terms(chains: Definitions, index: int) -> list[int]:
    cell = first_cell(chains.ops[index], "vdst") or 0
    uses = chains.fate(index, cell).uses
    return [at for at in uses if first_cell(chains.ops[at], "src2") == cell]


@checks_each_kernel(SKIPPED)
def check_copies(context: Context, kernel: Kernel) -> Iterator[Fault]:
    chains, first = definitions_of(kernel), dict[object, int]()
    for index in () if is_compiled(kernel) else chains.where("reads_accumulator"):
        op = chains.ops[index]
        if (cell := copied_cell(op, first_cell(op, "vdst") or 0)) is None:
            continue
        earlier = first.setdefault((chains.blocks_at(index)[0], cell), index)
        if earlier == index or chains.writer_in(cell, earlier, index) is not None:
            continue
        for product in filter(chains.is_plain, sorted(chains.reaching(index, cell))):
            if (skipped := _never_taken(chains, product)).bit_count() == 1:
                message = (
                    f"{context.mnemonic(index)} copies {spell(1 << cell)} a second time, "
                    f"while nothing takes {spell(skipped)} from {context.naming(product)}"
                )
                yield Fault(index, 1 << cell, message, related=[(earlier, "the first time")])
                break


def _never_taken(chains: Definitions, product: int) -> int:
    """Return the registers of a matrix result that only further matrix instructions read."""

    def is_product(index: int) -> bool:
        return "multiplies_matrices" in chains.ops[index].desc.tags

    cells = members(chains.ops[product].writes & VECTOR) if is_product(product) else ()
    return sum(1 << cell for cell in cells if all(map(is_product, chains.fate(product, cell).uses)))
