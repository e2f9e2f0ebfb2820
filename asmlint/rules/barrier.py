"""`barrier/`: LDS accesses of different waves that nothing orders."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from asmlint.analysis.polling import polling_read
from asmlint.isa.counters import LDS, VECTOR_MEMORY, Counter, spell_wait
from asmlint.isa.lds import Use
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related, Severity
from asmlint.rules.locations import instruction_span
from asmlint.rules.reports import Need, Report
from asmlint.rules.rule import Rule, lds_byte

if TYPE_CHECKING:
    from asmlint.analysis.races import MissingBarrier, MissingWait, Race

_SETTINGS = "target=gfx942 workgroup-size=128"
_ADDRESSES = """
      v_lshlrev_b32 v1, 2, v0
      v_xor_b32 v2, 0x100, v1"""

WRITE_READ = Rule(
    "barrier/write-then-read",
    "A wave reads LDS bytes that another writes, with no barrier between",
    "Waves run at their own pace, so the read can come first. The writer must wait for its write, "
    "and then both must pass a barrier. The fix is safe only where every wave is proved to arrive; "
    "a barrier that some wave skips would hang or shift the others.",
    _ADDRESSES
    + """
      ds_write_b32 v1, v0
    + s_waitcnt lgkmcnt(0)
    + s_barrier
      ds_read_b32 v3, v2
      s_waitcnt lgkmcnt(0)
      global_store_dword v1, v3, s[0:1]
    """,
    _SETTINGS,
)
READ_WRITE = Rule(
    "barrier/read-then-overwrite",
    "A wave overwrites LDS bytes that another reads, with no barrier between",
    "A fast wave can replace data that a slow one has yet to read. Shipping kernels often get by "
    "on timing here, so this is a warning. A prefetch that is thrown away is not reported.",
    _ADDRESSES
    + """
      ds_read_b32 v3, v2
      s_waitcnt lgkmcnt(0)
    + s_barrier
      ds_write_b32 v1, v3
    """,
    _SETTINGS,
)
WRITE_WRITE = Rule(
    "barrier/write-then-write",
    "Two waves write the same LDS bytes, with no barrier between",
    "Either value can be the one that stays. Waves that write one address from the same "
    "instruction are taken to write the same data, and are not reported.",
    _ADDRESSES
    + """
      ds_write_b32 v1, v0
    + s_waitcnt lgkmcnt(0)
    + s_barrier
      ds_write_b32 v2, v0
    """,
    _SETTINGS,
)
MISSING_WAIT = Rule(
    "barrier/missing-wait",
    "An LDS access can still be in flight at the barrier that should order it",
    "A barrier lines waves up but drains no counter. An access that its wave has not waited for, "
    "a read too, can be overtaken by another wave's access after the barrier.",
    _ADDRESSES
    + """
      ds_write_b32 v1, v0
    + s_waitcnt lgkmcnt(0)
      s_barrier
      ds_read_b32 v3, v2
      s_waitcnt lgkmcnt(0)
      global_store_dword v1, v3, s[0:1]
    """,
    _SETTINGS,
)
STALE_DMA = Rule(
    "barrier/dma-in-flight",
    "LDS is reused while a DMA from before the barrier can still land in it",
    "Typically a loop's last prefetch is never waited for, and the epilogue then writes its "
    "results to the same bytes. If the load is slow, it lands on top of them.",
    _ADDRESSES
    + """
      v_readfirstlane_b32 s4, v1
      s_mov_b32 m0, s4
      s_nop 0
      global_load_lds_dword v1, s[0:1]
    + s_waitcnt vmcnt(0)
      s_barrier
      ds_write_b32 v2, v0
    """,
    _SETTINGS,
)
RULES = (WRITE_READ, READ_WRITE, WRITE_WRITE, MISSING_WAIT, STALE_DMA)


def check(context: Context) -> Iterator[Report]:
    """Report each missing barrier, and each barrier with a missing wait."""
    from asmlint.analysis.races import MissingWait, find_races

    for kernel in context.program.kernels:
        races = find_races(kernel, context.lds(kernel).epochs)
        for found in races if races and polling_read(kernel) is None else ():
            if isinstance(found, MissingWait):
                yield _missing_wait(context, found)
            else:
                yield _missing_barrier(context, kernel, found)


def _missing_barrier(context: Context, kernel: Kernel, found: MissingBarrier) -> Report:
    race = found.race
    if race.earlier.access.shape.use is Use.READ:
        rule = READ_WRITE
    else:
        rule = WRITE_WRITE if race.later.access.shape.use is Use.WRITE else WRITE_READ
    reason = "with no s_barrier between them"
    if not found.choices:
        reason += "; no place between them is reached by every wave"
    finding = _finding(
        context,
        race,
        rule,
        "error" if rule is WRITE_READ and not race.by_range else "warning",
        reason,
    )
    place = found.site.place
    others = (b for other in context.program.kernels if other is not kernel for b in other.blocks)
    shared = any(block.start <= place.at < block.stop for block in others)
    needs = [Need(place, counts=_wait_before(context, kernel, found), barrier=True)]
    return Report(
        race.later.access.index,
        finding,
        needs if found.choices else [],
        found.proved and not shared,
    )


def _wait_before(context: Context, kernel: Kernel, found: MissingBarrier) -> dict[Counter, int]:
    place = found.site.place
    tracker = context.counters(kernel).before(found.site.block, place.at + place.below)
    counts = {}
    for queue in (VECTOR_MEMORY, LDS):
        if ages := [age for index, age in tracker.ages(queue).items() if index in found.awaited]:
            counts[queue.counter] = min(ages)
    return counts


def _missing_wait(context: Context, found: MissingWait) -> Report:
    earlier, later = found.race.earlier.access, found.race.later.access
    stale = earlier.queue is VECTOR_MEMORY and later.shape.use is Use.WRITE
    reason = (
        "and that can still be in flight at the s_barrier between them; "
        f"it needs `{spell_wait(found.counts)}` first"
    )
    barrier = Related(instruction_span(context.code, found.barrier), "not waited for by here")
    rule = STALE_DMA if stale else MISSING_WAIT
    finding = _finding(context, found.race, rule, "warning", reason, barrier)
    return Report(later.index, finding, [Need(Place(found.barrier), counts=found.counts)])


def _finding(
    context: Context,
    race: Race,
    rule: Rule,
    severity: Severity,
    reason: str,
    *related: Related,
) -> Finding:
    earlier, later = race.earlier, race.later
    first, second = (f"{moment.access.shape.use.value}s" for moment in (earlier, later))
    byte = lds_byte(race.byte, later.access.window) + " for some data" * race.by_range
    kind = "loop-carried" if race.loop_carried else "forward"
    when = "on an earlier trip of the loop" if race.loop_carried else "earlier"
    return Finding(
        instruction_span(context.code, later.access.index),
        rule.code,
        severity,
        f"wave {later.wave}'s {context.mnemonic(later.access.index)} {second} "
        f"{byte}, which wave {earlier.wave}'s {context.mnemonic(earlier.access.index)} "
        f"{first} {when} ({kind}), {reason}",
        (
            Related(
                instruction_span(context.code, earlier.access.index),
                f"wave {earlier.wave} {first} it here",
            ),
            *related,
        ),
        {
            "waves": [earlier.wave, later.wave],
            "byte": race.byte - later.access.window,
            "loop_carried": race.loop_carried,
        },
        label=f"wave {later.wave} {second} it here",
    )
