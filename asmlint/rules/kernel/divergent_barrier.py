"""Only some waves reach a barrier."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "kernel/divergent-barrier",
    "Only some waves reach a barrier",
    "The others pair their next barrier with it, or go on unordered. Waves that make up the count "
    "later, as in ping-pong code, and waves that leave by an exit of their own are not reported. "
    "Waves that leave a loop on different trips and then end get a hint: a barrier counts only "
    "live waves, and shipping convolutions rely on that. So do waves that the inputs leave with no "
    "more to do in LDS, as at the edge of a matrix.",
    """
      v_readfirstlane_b32 s4, v0
      s_cmp_eq_u32 s4, 0
    + s_barrier
      s_cbranch_scc0 done
    - s_barrier
      done: s_endpgm
    """,
    "target=gfx942 workgroup-size=128",
    when_to_ignore="If the waves that skip the barrier touch no shared data afterwards and end "
    "without meeting another, or if the kernel is never launched with enough waves to differ. In "
    "that case, give the real workgroup size.",
)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    for index, found in context.verdict(kernel).divergences.items():
        start = (
            f"wave {found.waits} waits at this {context.mnemonic(index)}, but wave {found.ended}"
        )
        after_loop = (b for b in kernel.blocks if not b.loops and b.start > index)
        meets_later = any(b.start <= at < b.stop for b in after_loop for at in found.unmet)
        if found.still_looping and not meets_later:
            message = f"{start} leaves the loop sooner; that works only because it then ends"
            yield Fault(index, 0, message, "hint", found.witness)
        elif found.leaves_lds_alone and found.witness.inputs and not found.unmet:
            message = f"{start} ends without it for some inputs; a barrier counts only live waves"
            yield Fault(index, 0, message, "hint", found.witness)
        else:
            yield Fault(index, 0, f"{start} goes past without it", "warning", found.witness)
