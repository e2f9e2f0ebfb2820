"""An instruction is written in a way that this processor gets wrong."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.errata import errata_in
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "kernel/erratum",
    "An instruction is written in a way that this processor gets wrong",
    "The assembler takes it, but LLVM's code generator avoids it because of a known hardware bug: "
    "a 64-bit multiply-add whose result overlaps a source on gfx110x, negative scratch offsets on "
    "gfx9 and gfx101x, a flat offset or `s_inst_prefetch` on gfx101x, and on gfx125x a clause "
    "that starts with the kernel's first vector memory instruction.",
    """
    - v_mad_u64_u32 v[0:1], null, v0, v2, v[4:5]
    + v_mad_u64_u32 v[6:7], null, v0, v2, v[4:5]
    """,
    "target=gfx1100",
    when_to_ignore="If the condition in the message cannot arise, such as a flat address that is "
    "never global.",
)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    for index, erratum in errata_in(kernel):
        message = f"on {context.target.name}, {context.mnemonic(index)} {erratum.fault}"
        yield Fault(index, 0, f"{message} (LLVM's {erratum.evidence})")
