"""What the rules of this family share: the start of their examples, and the words for a race."""

from __future__ import annotations

from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product
from operator import or_
from typing import TYPE_CHECKING

from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related, Severity
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Rule
from asmlint.rules.witnesses import witness_of
from asmlint.rules.wording import lds_byte

if TYPE_CHECKING:
    from asmlint.analysis.lds.races.repairs import Race

_MOST_PAIRS = 20_000  # of a finding and an access to either side, which keeps the cost linear
SETTINGS = "target=gfx942 workgroup-size=128"
ADDRESSES = """
      v_lshlrev_b32 v1, 2, v0
      v_xor_b32 v2, 0x100, v1"""


def by_range(context: Context, kernel: Kernel, race: Race) -> bool:
    """Say whether two accesses meet only for some of the data that gives their addresses."""
    return not context.verdict(kernel).ranged.isdisjoint(
        (race.earlier.access.index, race.later.access.index)
    )


def with_other_places(
    context: Context, kernel: Kernel, found: Sequence[tuple[Race, RawFinding]]
) -> Iterator[RawFinding]:
    """Give each finding the other racing accesses at which it could have been reported.

    One cure settles many accesses, and which of them is reported depends on the launch that was
    found. They are those that may meet its earlier access, and those to which it is the nearest
    finding of its rule.
    """
    if not found:
        return
    racing, touches = sorted(context.verdict(kernel).racing), context.lds(kernel).touches
    places: dict[str, list[int]] = defaultdict(list)
    for _, one in found:
        insort(places[one.finding.code], one.index)
    nearest: dict[tuple[str, int], set[int]] = defaultdict(set)
    for (code, indices), other in product(places.items(), racing):
        at = bisect(indices, other)
        distances = ((abs(index - other), index) for index in indices[max(at - 1, 0) : at + 1])
        nearest[code, min(distances)[1]].add(other)
    dwords = {at: reduce(or_, (one.dwords for one in touches.get(at, ())), 0) for at in racing}
    reach = _MOST_PAIRS // len(found)
    for race, one in found:
        at, earlier = bisect(racing, one.index), dwords.get(race.earlier.access.index, 0)
        around = racing[max(at - reach, 0) : at + reach]
        others = nearest[one.finding.code, one.index].union(
            other for other in around if dwords[other] & earlier
        )
        yield replace(one, elsewhere=sorted(others - {one.index}))


def race_finding(
    context: Context,
    kernel: Kernel,
    race: Race,
    rule: Rule,
    severity: Severity,
    reason: str,
    *related: Related,
) -> Finding:
    """Describe a race, at its later access."""
    earlier, later = race.earlier, race.later
    first, second = (f"{visit.access.shape.use.value}s" for visit in (earlier, later))
    byte = lds_byte(race.byte, later.access.window) + " for some data" * by_range(
        context, kernel, race
    )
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
        witness=witness_of(context.code, race.witness),
    )
