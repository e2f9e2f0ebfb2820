"""A kernel's first instruction is not aligned."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.isa.abi.launch import KERNEL_ALIGNMENT
from asmlint.rules.abi.directives import BadLine, checks_directives
from asmlint.rules.context import Context
from asmlint.rules.rule import Rule
from asmlint.syntax.unit import Label, Padding

RULE = Rule(
    "abi/entry-alignment",
    "A kernel's entry is not aligned to 256 bytes",
    "The hardware keeps only the upper bits of the entry's address, so the waves start up to 252 "
    "bytes too early. The assembler does not check it. A file with no alignment at all and no "
    "complete metadata is taken for an excerpt.",
    """
    - .p2align 2
    + .p2align 8
      k: s_endpgm
      .amdhsa_kernel k
      .amdhsa_next_free_sgpr 8
      .amdhsa_next_free_vgpr 8
      .amdhsa_accum_offset 8
      .end_amdhsa_kernel
    """,
    when_to_ignore="If a linker script aligns the section, and the kernel comes first in it.",
)


@checks_directives(RULE)
def check(context: Context) -> Iterator[BadLine]:
    code, unit = context.code, context.code.unit
    whole = any("kernarg_segment_size" in one.numbers for one in unit.metadata.values())
    for section in unit.sections.values() if not unit.incomplete else ():
        marks = [mark for _, mark in section.marks]
        widest = max((one.boundary for one in marks if isinstance(one, Padding)), default=0)
        for name, origin in (one for one in marks if isinstance(one, Label) and (widest or whole)):
            if (name, "") not in unit.descriptor_lines or name not in code.labels:
                continue
            advice = "put `.p2align 8` above it"
            if widest < KERNEL_ALIGNMENT:
                message = f"nothing aligns `{name}` to {KERNEL_ALIGNMENT} bytes"
                yield BadLine(origin, f"{message}; {advice}", "warning")
            elif beyond := (code.address_of(name) or 0) % KERNEL_ALIGNMENT:
                message = f"`{name}` starts {beyond} bytes past a multiple of {KERNEL_ALIGNMENT}"
                yield BadLine(origin, f"{message}; {advice}")
