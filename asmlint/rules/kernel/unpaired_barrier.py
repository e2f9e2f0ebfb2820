"""A wave runs one half of a split barrier without the other."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.lds.barriers import CLUSTER, Role, barrier_id, role_of, roles_in
from asmlint.program.definitions import LAUNCH
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "kernel/unpaired-barrier",
    "A wave runs one half of a split barrier without the other",
    "From gfx12 on, a barrier is an s_barrier_signal and then an s_barrier_wait. A wait with no "
    "signal before it never ends. A second signal with no wait between counts the wave twice, and "
    "can let the others go early. A last signal that no wave waits for is a hint. The same holds "
    "for the cluster's barrier, and is reported for a workgroup of one wave too.",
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
    if any(op.form is None for op in kernel.distinct_ops):
        return  # a line that could not be read may be the other half
    roles = roles_in(kernel)
    if Role.SIGNAL in roles.values() or Role.WAIT in roles.values():
        yield from _in_workgroup(context, kernel)
    if cluster := [op for op in roles if barrier_id(op) == CLUSTER]:
        yield from _in_cluster(context, kernel, kernel.indices_of(cluster))


def _in_cluster(context: Context, kernel: Kernel, indices: list[int]) -> Iterator[Fault]:
    """One wave may signal for its whole workgroup, and then the others only wait."""
    from asmlint.analysis.uniformity import divergent_blocks
    from asmlint.analysis.values.routes import routes

    signals = [at for at in indices if "barrier_signal" in context.code.ops[at].desc.tags]
    waits = [at for at in indices if "barrier_wait" in context.code.ops[at].desc.tags]
    found = routes(kernel, signals, signals, waits) if signals else {}
    holders = {block for at in signals for block in kernel.blocks_at(at)}
    if waits and kernel.launched and holders.isdisjoint(divergent_blocks(kernel)):
        found |= routes(kernel, [LAUNCH, *waits], waits, signals)
    for index, (start, witness) in found.items():
        if index in waits:
            message = "a wave waits at the cluster's barrier with no signal before it"
        else:
            message = "a wave signals the cluster's barrier again, with no s_barrier_wait between"
        message += "" if witness else "; that path was neither ruled out nor shown"
        related = (
            [] if start is None or start in (LAUNCH, index) else [(start, "it comes from here")]
        )
        yield Fault(index, 0, message, "warning" if witness else "hint", witness, related)


def _in_workgroup(context: Context, kernel: Kernel) -> Iterator[Fault]:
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
