"""What the rules of this family share: the start of their examples, and the words for a race."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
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
    from asmlint.analysis.lds.races.verdicts import Verdict

SETTINGS = "target=gfx942 workgroup-size=128"
ADDRESSES = """
      v_lshlrev_b32 v1, 2, v0
      v_xor_b32 v2, 0x100, v1"""


def by_range(context: Context, kernel: Kernel, race: Race) -> bool:
    """Say whether two accesses meet only for some of the data that gives their addresses."""
    return not context.verdict(kernel).ranged.isdisjoint(
        (race.earlier.access.index, race.later.access.index)
    )


def with_other_places(verdict: Verdict, found: Sequence[RawFinding]) -> Iterator[RawFinding]:
    """Give each access that races, but has no finding, to the nearest finding of each rule.

    One cure settles many accesses, and which of them is reported depends on the launch that was
    found. A comment or a baseline that names another still accepts the finding.
    """
    places: dict[str, list[int]] = defaultdict(list)
    for one in sorted(found, key=lambda one: one.index):
        places[one.finding.code].append(one.index)
    others = sorted(verdict.racing - {one.race.later.access.index for one in verdict.races})
    nearest: dict[tuple[str, int], list[int]] = defaultdict(list)
    for (code, indices), other in product(places.items(), others):
        at = bisect(indices, other)
        distances = ((abs(index - other), index) for index in indices[max(at - 1, 0) : at + 1])
        nearest[code, min(distances)[1]].append(other)
    for one in found:
        yield replace(one, elsewhere=nearest[one.finding.code, one.index])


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
