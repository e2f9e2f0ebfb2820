"""LDS bytes that are used while a DMA of the same wave is on its way to or from them."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.waitcnt.weak_waits import Outstanding, weak_wait
from asmlint.isa.lds import Use
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import Need, RawFinding
from asmlint.rules.rule import Rule, checks, for_each_kernel
from asmlint.rules.waitcnt.advice import advice, pointer_to
from asmlint.rules.witnesses import witness_of
from asmlint.rules.wording import lds_byte

DMA = Rule(
    "waitcnt/lds-dma",
    "A wave accesses LDS bytes that its own DMA has yet to write, or to read",
    "A load straight into LDS counts on vmcnt alone, and gfx1250's transfers to and from LDS on "
    "asynccnt or tensorcnt. None is ordered with the wave's DS instructions, and two asynchronous "
    "loads may write LDS in either order. "
    "It is reported only where the addresses are shown to meet. If the DMA meets "
    "other waves' accesses too, a wait alone is no cure, and a barrier/ rule reports it instead.",
    """
      v_lshlrev_b32 v1, 2, v0
      s_mov_b32 m0, 0
      s_nop 0
      global_load_lds_dword v1, s[0:1]
    + s_waitcnt vmcnt(0)
      ds_read_b32 v2, v1
    """,
    "target=gfx942 workgroup-size=64",
    when_to_ignore="If the value read is thrown away, or the DMA brings the bytes that are "
    "already there.",
)


def dma_overlaps(context: Context, kernel: Kernel) -> Iterator[RawFinding]:
    """Report each first use of such bytes."""
    code = context.code
    if not context.may_meet_own_dma(kernel):
        return
    for (access, dma, younger, _), witness in context.verdict(kernel).overlaps:
        done = "read" if dma.shape.use is Use.READ else "written"
        index, shared, counter = access.index, access.bytes & dma.bytes, dma.queue.counter
        byte = (shared & -shared).bit_length() - 1
        pending = [Outstanding(dma.index, dma.queue, younger)]
        weak = weak_wait(code.ops, kernel.blocks_at(index)[0], index, pending)
        finding = Finding(
            instruction_span(code, index),
            DMA.code,
            "warning",
            f"{context.mnemonic(index)} {access.shape.use.value}s "
            f"{lds_byte(byte, access.window)} before the same "
            f"wave's {context.mnemonic(dma.index)} is sure to have {done} it; "
            + advice({counter: younger}, weak),
            (
                Related(instruction_span(code, dma.index), "issued here"),
                *pointer_to(context, weak),
            ),
            {"counts": {counter.name: younger}, "byte": byte - access.window},
            witness=witness_of(code, witness),
        )
        yield RawFinding(index, finding, [Need(Place(index), counts={counter: younger})])


check = checks(DMA)(for_each_kernel(dma_overlaps))
