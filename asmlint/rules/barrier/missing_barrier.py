"""Races with no barrier between their accesses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from asmlint.isa.counters import Counter
from asmlint.isa.lds import Use
from asmlint.program.kernels import Kernel
from asmlint.rules.barrier.races import (
    ADDRESSES,
    SETTINGS,
    by_range,
    race_finding,
    with_other_places,
)
from asmlint.rules.context import Context
from asmlint.rules.raw_findings import Need, RawFinding
from asmlint.rules.rule import Rule, checks

if TYPE_CHECKING:
    from asmlint.analysis.lds.races.repairs import MissingBarrier

WRITE_READ = Rule(
    "barrier/write-then-read",
    "A wave reads LDS bytes that another writes, with no barrier between",
    "Waves run at their own pace, so the read can come first. The writer must wait for its write, "
    "and then both must pass a barrier. The fix is safe only where every wave is proved to arrive; "
    "a barrier that some wave skips would hang or shift the others.",
    ADDRESSES
    + """
      ds_write_b32 v1, v0
    + s_waitcnt lgkmcnt(0)
    + s_barrier
      ds_read_b32 v3, v2
      s_waitcnt lgkmcnt(0)
      global_store_dword v1, v3, s[0:1]
    """,
    SETTINGS,
    when_to_ignore="If either value will do, or the two accesses never run in one launch because "
    "of how its arguments are related. Also if an index from data never reaches the other wave's "
    "bytes.",
)
READ_WRITE = Rule(
    "barrier/read-then-overwrite",
    "A wave overwrites LDS bytes that another reads, with no barrier between",
    "A fast wave can replace data that a slow one has yet to read. Shipping kernels often get by "
    "on timing here, so this is a warning. A prefetch that is thrown away is not reported.",
    ADDRESSES
    + """
      ds_read_b32 v3, v2
      s_waitcnt lgkmcnt(0)
    + s_barrier
      ds_write_b32 v1, v3
    """,
    SETTINGS,
    when_to_ignore="If the slow wave's result does not depend on the value, or you accept the "
    "race because much work lies between the two accesses. Timing can change with occupancy and "
    "with the processor.",
)
WRITE_WRITE = Rule(
    "barrier/write-then-write",
    "Two waves write the same LDS bytes, with no barrier between",
    "Either value can be the one that stays. Waves that write one address from the same "
    "instruction are not reported if their data is proved to be equal.",
    ADDRESSES
    + """
      ds_write_b32 v1, v0
    + s_waitcnt lgkmcnt(0)
    + s_barrier
      ds_write_b32 v2, v0
    """,
    SETTINGS,
    when_to_ignore="If both waves write the same value, or the bytes are a dump for unwanted "
    "lanes that nothing reads.",
)


@checks(WRITE_READ, READ_WRITE, WRITE_WRITE)
def check(context: Context) -> Iterator[RawFinding]:
    """Report each missing barrier."""
    from asmlint.analysis.lds.races.repairs import MissingBarrier

    for kernel in context.program.kernels:
        own = (one for one in context.verdict(kernel).races if isinstance(one, MissingBarrier))
        found = [(one.race, _missing_barrier(context, kernel, one)) for one in own]
        yield from with_other_places(context, kernel, found)


def _missing_barrier(context: Context, kernel: Kernel, found: MissingBarrier) -> RawFinding:
    race = found.race
    if race.earlier.access.shape.use is Use.READ:
        rule = READ_WRITE
    else:
        rule = WRITE_WRITE if race.later.access.shape.use is Use.WRITE else WRITE_READ
    reason = _no_barrier(context, found)
    finding = race_finding(
        context,
        kernel,
        race,
        rule,
        "error" if rule is WRITE_READ and not by_range(context, kernel, race) else "warning",
        reason,
    )
    place = found.site.place
    others = (b for other in context.program.kernels if other is not kernel for b in other.blocks)
    shared = any(block.start <= place.at < block.stop for block in others)
    needs = [Need(place, counts=_wait_before(context, kernel, found), barrier=True)]
    return RawFinding(
        race.later.access.index,
        finding,
        needs if found.choices else [],
        found.proved and not shared,
    )


def _no_barrier(context: Context, found: MissingBarrier) -> str:
    from asmlint.analysis.lds.races.repairs import BarrierObstacle

    halves = [text.split()[0] for text in context.code.subtarget.barrier]
    reason = f"with no {' and then '.join(halves)} between them"
    if not found.race.earlier.stamp:
        reason += f"; the earlier access comes after its wave's {halves[0]}"
    if found.obstacle is BarrierObstacle.OPEN_BARRIER:
        reason += f"; this one comes before the {halves[-1]} of a barrier that is open"
    elif not (found.choices or found.obstacle):
        reason += "; no place between them is reached by every wave"
    return reason


def _wait_before(context: Context, kernel: Kernel, found: MissingBarrier) -> dict[Counter, int]:
    place = found.site.place
    scoreboard = context.counters(kernel).before(found.site.block, place.at + place.below)
    counts = {}
    for event in context.code.subtarget.counters.events:
        if not event.holds_sources and (
            ages := [age for index, age in scoreboard.ages(event).items() if found.awaits(index)]
        ):
            counts[event.counter] = min(ages)
    return counts
