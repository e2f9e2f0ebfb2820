"""A wave runs one half of a split barrier without the other."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.lds.barriers import Role, role_of
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.kernel.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "kernel/unpaired-barrier",
    "A wave runs one half of a split barrier without the other",
    "From gfx12 on, a barrier is an s_barrier_signal and then an s_barrier_wait. A wait with no "
    "signal before it never ends. A second signal with no wait between counts the wave twice, and "
    "can let the others go early. A last signal that no wave waits for is a hint.",
    """
    + s_barrier_signal -1
      s_barrier_wait -1
      s_endpgm
    """,
    "target=gfx1201 workgroup-size=64",
    when_to_ignore="In a fragment whose other half is in the code around it, or if the kernel is "
    "never launched with the arguments that take that path.",
)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    if not any(role_of(op) in (Role.SIGNAL, Role.WAIT) for op in kernel.distinct_ops):
        return
    if any(op.form is None for op in kernel.distinct_ops):
        return  # a line that could not be read may be the other half
    for index, (wave, again, witness) in context.verdict(kernel).unpaired.items():
        if role_of(context.code.ops[index]) is Role.WAIT:
            message = f"wave {wave} reaches this s_barrier_wait with no s_barrier_signal before it"
            yield Fault(index, 0, f"{message}, so the barrier never completes", "warning", witness)
        elif again is not None:
            line = context.code.origins[again].line
            message = f"wave {wave} signals again on line {line}, with no s_barrier_wait between"
            yield Fault(index, 0, f"{message}; it is counted twice", "warning", witness)
        elif not any(block.exits_to_unknown for block in kernel.blocks):
            message = f"no wave waits for this {context.mnemonic(index)}, so it orders nothing"
            yield Fault(index, 0, message, "hint", witness)
