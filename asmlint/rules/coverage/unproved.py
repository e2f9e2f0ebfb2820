"""Faults that were suspected, and could be neither ruled out nor shown to happen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from asmlint.analysis.lds.polling import polling_read
from asmlint.program.kernels import Kernel
from asmlint.rules.barrier.missing_barrier import READ_WRITE, WRITE_READ, WRITE_WRITE
from asmlint.rules.barrier.missing_wait import MISSING_WAIT, STALE_DMA
from asmlint.rules.context import Context
from asmlint.rules.coverage.unchecked import unchecked
from asmlint.rules.findings import Related
from asmlint.rules.kernel import divergent_barrier, unpaired_barrier
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Rule, checks, for_each_kernel
from asmlint.rules.waitcnt.lds_dma import DMA
from asmlint.rules.witnesses import line_of, what_would_settle
from asmlint.rules.wording import counted

if TYPE_CHECKING:
    from asmlint.analysis.lds.races.suspects import Doubt

_SUSPECTED = {  # by the name of a `Fault`
    "RACE": tuple(r.code for r in (WRITE_READ, READ_WRITE, WRITE_WRITE, MISSING_WAIT, STALE_DMA)),
    "OWN_DMA": (DMA.code,),
    "DIVERGENCE": (divergent_barrier.RULE.code,),
    "UNPAIRED": (unpaired_barrier.RULE.code,),
}
UNPROVED_ORDER = Rule(
    "coverage/unproved-order",
    "A race or a skipped barrier could be neither ruled out nor shown",
    "Silence means that a fault is proved not to happen, and a barrier/ finding that a launch has "
    "been found in which it does. This is what is left. The message names the values that it "
    "depends on. The rule is on whenever one of those that it stands in for is, and their comments "
    "and baseline entries accept it too.",
    """
    + ; asmlint: assume s4=1024
      v_lshlrev_b32 v1, 2, v0
      v_add_u32 v2, s4, v1
      ds_write_b32 v1, v0
      ds_write_b32 v2, v0
    """,
    "target=gfx942 workgroup-size=128",
    when_to_ignore="If the values that it names keep the waves apart, for reasons that the text "
    "does not show. `asmlint run` checks one launch exactly.",
    stands_in_for=tuple(code for codes in _SUSPECTED.values() for code in codes),
)


@checks(UNPROVED_ORDER)
@for_each_kernel
def check(context: Context, kernel: Kernel) -> Iterator[RawFinding]:
    """Report what is unknown of each sort of fault, once for each kernel."""
    enabled = context.enabled
    wanted = {
        f: codes for f, codes in _SUSPECTED.items() if UNPROVED_ORDER.is_wanted_for(codes, enabled)
    }
    if wanted.keys() <= {"OWN_DMA"} and not context.may_meet_own_dma(kernel):
        return
    verdict = context.verdict(kernel)
    if not verdict.doubts or verdict.unfollowed or polling_read(kernel) is not None:
        return  # other rules of this family say that nothing is known of such a kernel
    for fault, suspected in wanted.items():
        doubts = [doubt for doubt in verdict.doubts if doubt.fault.name == fault]
        needs_size = kernel.workgroup_size is None and fault != "OWN_DMA"
        if doubts and not needs_size:
            yield _finding(context, doubts, suspected)


def _finding(context: Context, doubts: list[Doubt], suspected: tuple[str, ...]) -> RawFinding:
    first = min(doubts, key=lambda doubt: doubt.indices[0])
    indices = sorted({index for doubt in doubts for index in doubt.indices})
    message = f"it is not proved that {claim_of(context, first)}"
    if others := len(set(indices) - {indices[0], first.other}):
        message += f", nor the like of {counted(others, 'other instruction')}"
    found = unchecked(
        context, UNPROVED_ORDER, indices, message + what_would_settle(context.code, first.inputs)
    )
    related = found.finding.related
    if first.other not in (None, indices[0]):
        assert first.other is not None
        other = Related(instruction_span(context.code, first.other), "it may meet this")
        related = other, *(one for one in related if one.span != other.span)
    data = {**found.finding.data, "suspected": list(suspected)}
    return replace(
        found, finding=replace(found.finding, related=related, data=data), elsewhere=indices
    )


def claim_of(context: Context, doubt: Doubt) -> str:
    """Say what would have to be proved of a doubt's first instruction."""
    this, fault = context.mnemonic(doubt.indices[0]), doubt.fault.name
    if fault == "DIVERGENCE":
        return f"every wave reaches this {this} if one does"
    if fault == "UNPAIRED":
        return f"this {this} always has its other half"
    if doubt.other is None:
        return f"this {this} meets no other wave"
    other = f"{context.mnemonic(doubt.other)} on line {line_of(context.code, doubt.other)}"
    if fault == "OWN_DMA":
        return f"this {this} never meets its own wave's {other} in flight"
    first, second = doubt.waves
    if doubt.other == doubt.indices[0]:
        return f"waves {first} and {second} write different bytes here, or the same data"
    return f"wave {first}'s {this} never meets wave {second}'s {other}"
