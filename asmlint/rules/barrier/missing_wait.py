"""Races across a barrier, by which the earlier access may not have ended."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from asmlint.isa.counters import spell_wait
from asmlint.isa.lds import Use
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place
from asmlint.rules.barrier.races import ADDRESSES, SETTINGS, race_finding, with_other_places
from asmlint.rules.context import Context
from asmlint.rules.findings import Related
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import Need, RawFinding
from asmlint.rules.rule import Rule, checks

if TYPE_CHECKING:
    from asmlint.analysis.lds.races.repairs import MissingWait

MISSING_WAIT = Rule(
    "barrier/missing-wait",
    "An LDS access can still be in flight at the barrier that should order it",
    "A barrier lines waves up but drains no counter. An access that its wave has not waited for, "
    "a read too, can be overtaken by another wave's access after the barrier.",
    ADDRESSES
    + """
      ds_write_b32 v1, v0
    + s_waitcnt lgkmcnt(0)
      s_barrier
      ds_read_b32 v3, v2
      s_waitcnt lgkmcnt(0)
      global_store_dword v1, v3, s[0:1]
    """,
    SETTINGS,
    when_to_ignore="If the later access does not care which value it meets, or you accept relying "
    "on timing, as some shipping kernels do. Do not rely on it for a DMA, which takes as long as "
    "a global load.",
)
STALE_DMA = Rule(
    "barrier/dma-in-flight",
    "LDS is reused while a DMA from before the barrier can still land in it",
    "Typically a loop's last prefetch is never waited for, and the epilogue then writes its "
    "results to the same bytes. If the load is slow, it lands on top of them.",
    ADDRESSES
    + """
      v_readfirstlane_b32 s4, v1
      s_mov_b32 m0, s4
      s_nop 0
      global_load_lds_dword v1, s[0:1]
    + s_waitcnt vmcnt(0)
      s_barrier
      ds_write_b32 v2, v0
    """,
    SETTINGS,
    when_to_ignore="If the DMA cannot be issued on the last trip, for reasons that the text does "
    "not show, or the reused bytes are never read.",
)


@checks(MISSING_WAIT, STALE_DMA)
def check(context: Context) -> Iterator[RawFinding]:
    """Report each barrier that needs a wait before it."""
    from asmlint.analysis.lds.races.repairs import MissingWait

    for kernel in context.program.kernels:
        own = (one for one in context.verdict(kernel).races if isinstance(one, MissingWait))
        found = [(one.race, _missing_wait(context, kernel, one)) for one in own]
        yield from with_other_places(context, kernel, found)


def _missing_wait(context: Context, kernel: Kernel, found: MissingWait) -> RawFinding:
    earlier, later = found.race.earlier.access, found.race.later.access
    stale = earlier.shape.dma and earlier.shape.use is later.shape.use is Use.WRITE
    reason = (
        f"and that can still be in flight at the {context.mnemonic(found.barrier)} between them; "
        f"it needs `{spell_wait(found.counts)}` first"
    )
    barrier = Related(instruction_span(context.code, found.barrier), "not waited for by here")
    rule = STALE_DMA if stale else MISSING_WAIT
    finding = race_finding(context, kernel, found.race, rule, "warning", reason, barrier)
    return RawFinding(later.index, finding, [Need(Place(found.barrier), counts=found.counts)])
