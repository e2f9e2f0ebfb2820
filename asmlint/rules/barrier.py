"""`barrier/`: LDS accesses of different waves that nothing orders."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from asmlint.analysis.lds.polling import polling_read
from asmlint.isa.counters import Counter, spell_wait
from asmlint.isa.lds import Use
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place
from asmlint.rules.barrier_docs import MISSING_WAIT, READ_WRITE, STALE_DMA, WRITE_READ, WRITE_WRITE
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related, Severity
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import Need, RawFinding
from asmlint.rules.rule import Rule
from asmlint.rules.wording import lds_byte

if TYPE_CHECKING:
    from asmlint.analysis.lds.races import MissingBarrier, MissingWait, Race


def check(context: Context) -> Iterator[RawFinding]:
    """Report each missing barrier, and each barrier with a missing wait."""
    from asmlint.analysis.lds.races import MissingWait, find_races

    for kernel in context.program.kernels:
        behaviour = context.lds(kernel)
        races = [] if behaviour.unfollowed else find_races(kernel, behaviour.epochs)
        for found in races if races and polling_read(kernel) is None else ():
            if isinstance(found, MissingWait):
                yield _missing_wait(context, found)
            else:
                yield _missing_barrier(context, kernel, found)


def _missing_barrier(context: Context, kernel: Kernel, found: MissingBarrier) -> RawFinding:
    race = found.race
    if race.earlier.access.shape.use is Use.READ:
        rule = READ_WRITE
    else:
        rule = WRITE_WRITE if race.later.access.shape.use is Use.WRITE else WRITE_READ
    reason = _no_barrier(context, found)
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
    return RawFinding(
        race.later.access.index,
        finding,
        needs if found.choices else [],
        found.proved and not shared,
    )


def _no_barrier(context: Context, found: MissingBarrier) -> str:
    from asmlint.analysis.lds.races import BarrierObstacle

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
            ages := [age for index, age in scoreboard.ages(event).items() if index in found.awaited]
        ):
            counts[event.counter] = min(ages)
    return counts


def _missing_wait(context: Context, found: MissingWait) -> RawFinding:
    earlier, later = found.race.earlier.access, found.race.later.access
    stale = earlier.shape.dma and earlier.shape.use is later.shape.use is Use.WRITE
    reason = (
        f"and that can still be in flight at the {context.mnemonic(found.barrier)} between them; "
        f"it needs `{spell_wait(found.counts)}` first"
    )
    barrier = Related(instruction_span(context.code, found.barrier), "not waited for by here")
    rule = STALE_DMA if stale else MISSING_WAIT
    finding = _finding(context, found.race, rule, "warning", reason, barrier)
    return RawFinding(later.index, finding, [Need(Place(found.barrier), counts=found.counts)])


def _finding(
    context: Context,
    race: Race,
    rule: Rule,
    severity: Severity,
    reason: str,
    *related: Related,
) -> Finding:
    earlier, later = race.earlier, race.later
    first, second = (f"{visit.access.shape.use.value}s" for visit in (earlier, later))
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
