"""A kernel can run off its end."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import DESCRIPTOR, Fault, checks_each_kernel
from asmlint.rules.rule import Rule
from asmlint.syntax.values import Name

RULE = Rule(
    "kernel/missing-endpgm",
    "A kernel can run off its end",
    "The wave goes on into whatever follows. A snippet with no descriptor is not reported.",
    """
      k: s_nop 0
    + s_endpgm"""
    + DESCRIPTOR,
    when_to_ignore="If the kernel is a prologue that is meant to fall into the code placed after "
    "it, or its last conditional branch is always taken.",
)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    code = context.code
    others = {code.labels.get(name) for name in code.unit.descriptors if name != kernel.name}
    ends = {indices.stop for indices in code.sections} | others
    for block in kernel.blocks if kernel.name in code.unit.descriptors else ():
        op = code.ops[block.stop - 1]
        target = op.operands.get("simm16") if "branch" in op.desc.tags else None
        label = target.text if isinstance(target, Name) else None
        to_end = label in code.unit.labels and label not in code.labels
        falls = "conditional" in op.desc.tags or op.desc.tags.isdisjoint(
            ("end", "branch", "indirect")
        )
        if op.form and (to_end or (falls and block.stop in ends)):
            message = f"`{kernel.name}` runs off its end here; it needs an s_endpgm"
            yield Fault(block.stop - 1, 0, message, "error")
