"""The three rules have one check, so that all of their fixes can be applied together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from asmlint.analysis.hazards.clauses import clause_grade
from asmlint.analysis.hazards.tracks import rules_for
from asmlint.isa import spellings
from asmlint.isa.counters import wait_instructions
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Rule, checks
from asmlint.rules.wording import counted

if TYPE_CHECKING:
    from asmlint.analysis.hazards.redundant_nops import RedundantNops
    from asmlint.analysis.waitcnt.redundant_waits import WeakerWait

NOP = Rule(
    "perf/needless-nop",
    "An s_nop has wait states that no hazard needs",
    "Every path through the nop is held against every hazard, selected or not, and with "
    "--pedantic against LLVM's own rows too. The findings hold together, so all can be fixed at "
    "once. Nothing is said of a nop near a function's entry or return, an unknown call or jump, "
    "or data. One that an s_clause or s_delay_alu counts is reported without a fix.",
    """
      v_add_f32 v1, v0, v0
    - s_nop 4
    + s_nop 1
      v_mov_b32_dpp v2, v1 row_shr:1
      s_endpgm
    """,
    when_to_ignore="If the nop is there for pacing, for alignment, or for a hazard that asmlint "
    "does not know, or if the same text is built for another target. Measure before and after.",
    setups=("with --select perf", ""),
)
WAIT = Rule(
    "perf/strict-wait",
    "An s_waitcnt waits for more than any use needs",
    "With the weaker count, no register is used early and no LDS access loses its order. Where "
    "LDS addresses or the workgroup size are unknown, LDS accesses keep the order that they have. "
    "Global addresses are not followed, so the fix is unsafe if the wait covers a store or atomic, "
    "keeps a load ahead of one, or precedes a barrier, cache operation, message, call or return.",
    """
      global_load_dword v1, v0, s[0:1]
      global_load_dword v2, v0, s[0:1] offset:256
    - s_waitcnt vmcnt(0)
    + s_waitcnt vmcnt(1)
      v_add_f32 v3, v1, v1
      s_waitcnt vmcnt(0)
      v_add_f32 v3, v3, v2
      s_endpgm
    """,
    when_to_ignore="If the wait orders global memory, limits the loads in flight on purpose, or "
    "is outside the hot loop, where a plain 0 is easier to maintain.",
    setups=("with --select perf", ""),
)
BARRIER = Rule(
    "perf/needless-barrier",
    "An s_barrier orders no LDS accesses",
    "Without it, and without the needless barriers above it, no two waves would clash in LDS. It "
    "is reported only if every LDS address of the kernel is known and all waves meet at the same "
    "barriers. The fix is unsafe if a global store or atomic can run on one side of the barrier "
    "and any global access on the other.",
    """
      v_lshlrev_b32 v1, 2, v0
      ds_write_b32 v1, v0
    - s_barrier
      ds_read_b32 v2, v1
      s_waitcnt lgkmcnt(0)
      global_store_dword v1, v2, s[0:1]
      s_endpgm
    """,
    "target=gfx942 workgroup-size=128",
    when_to_ignore="If the barrier orders global memory, keeps waves in step for the sake of "
    "caches or the matrix unit, or is needed with another workgroup size.",
    setups=("with --select perf", ""),
)
_STILL_A_STATE = "; its place is still needed as a wait state"


@checks(NOP, WAIT, BARRIER)
def check(context: Context) -> Iterator[RawFinding]:
    """Report what can go, unless it is some hazard's remedy."""
    found = _redundant(context)
    has_remedies = rules_for(context.code.subtarget, pedantic=True).has_remedies
    return _without_remedies(context, found) if has_remedies else found


def _without_remedies(context: Context, reports: Iterable[RawFinding]) -> Iterator[RawFinding]:
    from asmlint.analysis.hazards.redundant_remedies import RedundantRemedies
    from asmlint.analysis.redundancy import whole_lines

    by_index = {report.index: report for report in reports}
    changes = [
        {index: str(by_index[index].finding.data["replacement"]) for index in line}
        for line in whole_lines(context.code, by_index)
    ]
    return (by_index[index] for index in RedundantRemedies(context.program).harmless(changes))


def _redundant(context: Context) -> Iterator[RawFinding]:
    from asmlint.analysis.hazards.redundant_nops import RedundantNops
    from asmlint.analysis.lds.races.redundant_barriers import Ordering, redundant_barriers
    from asmlint.analysis.redundancy import occurrences, whole_lines
    from asmlint.analysis.waitcnt.redundant_waits import weaker_waits
    from asmlint.program.pins import Pins

    @cache
    def ordering(kernel: Kernel) -> Ordering:
        return Ordering(kernel, context.lds(kernel))

    program, enabled, pedantic = context.program, context.enabled, context.pedantic
    barriers = redundant_barriers(program, ordering) if BARRIER.code in enabled else {}
    waits = weaker_waits(program, ordering, pedantic) if WAIT.code in enabled else {}
    nops = occurrences(program, "nop") if NOP.code in enabled else {}
    prologues = Pins(program).prologues if nops else ()  # their nops pad up to the preload entry
    nops = {i: at for i, at in nops.items() if not any(i in prologue for prologue in prologues)}
    # A wait or barrier is a wait state too, so one that is needed as that becomes a nop.
    dropped = [*barriers, *(index for index, wait in waits.items() if not wait.counts)]
    rules = rules_for(context.code.subtarget, pedantic)
    clauses = clause_grade(context.target, pedantic) is not None
    redundant = RedundantNops(program, rules, clauses, {*nops, *dropped})
    innermost_first = sorted(nops, key=lambda i: (-max(len(b.loops) for _, b in nops[i]), -i))
    for line in whole_lines(context.code, innermost_first):
        if redundant.take(line):
            yield from (_nop(context, index, redundant) for index in line)
    for line in whole_lines(context.code, dropped):
        redundant.take(line)
    for index, wait in waits.items():
        yield _wait(context, index, wait, bool(redundant.left.get(index)))
    for index, safe in barriers.items():
        yield _barrier(context, index, safe, bool(redundant.left[index]))


def _report(
    context: Context,
    index: int,
    rule: Rule,
    message: str,
    replacement: str,
    *related: Related,
    caution: str = "",
    fixable: bool = True,
) -> RawFinding:
    if caution:
        message += f". Check the order of global memory first: {caution}"
    finding = Finding(
        instruction_span(context.code, index),
        rule.code,
        "warning",
        message,
        related,
        {"replacement": replacement},
    )
    return RawFinding(
        index, finding, safe=not caution, replacement=replacement if fixable else None
    )


def _nop(context: Context, index: int, redundant: RedundantNops) -> RawFinding:
    wait_states, left = context.code.ops[index].wait_states, redundant.left[index]
    given = f"s_nop gives {counted(wait_states, 'wait state')}"
    if not left:
        return _report(context, index, NOP, f"{given} that no hazard needs", "")
    related = []
    if short := redundant.tightest(index):
        second, needed = short.path[-1][1], counted(short.violation.needed, "wait state")
        related = [
            Related(instruction_span(context.code, short.producer), "the hazard starts here"),
            Related(instruction_span(context.code, second), f"this needs {needed} after it"),
        ]
    shorter = spellings.nop(left)
    message = f"{given} where {left} would do; `{shorter}` is enough"
    return _report(context, index, NOP, message, shorter, *related)


def _wait(context: Context, index: int, wait: WeakerWait, pads: bool) -> RawFinding:
    from asmlint.program.wait_text import adjustable, with_counts

    op, counters = context.code.ops[index], context.code.subtarget.counters
    # s_wait_idle waits for more than the counters, so nothing is sure to do in its place.
    fixable = bool(adjustable(op, counters))
    old = (fixable and with_counts(op, op.waits or {}, counters)) or op.statement.text
    if wait.counts:
        new = (fixable and with_counts(op, wait.counts, counters)) or ""
        enough = " and ".join(
            f"`{one}`" for one in ([new] if new else wait_instructions(wait.counts))
        )
        message = f"`{old}` is stricter than any use needs; {enough} is enough"
    else:
        new = spellings.nop() if pads else ""
        why = "ends nothing that a use needs here" if wait.released else "has nothing to wait for"
        message = f"`{old}` {why}{_STILL_A_STATE * pads}"
    return _report(context, index, WAIT, message, new, caution=wait.caution, fixable=fixable)


def _barrier(context: Context, index: int, safe: bool, pads: bool) -> RawFinding:
    message = f"no two waves would clash in LDS without this s_barrier{_STILL_A_STATE * pads}"
    caution = "" if safe else "it may be ordering a store or atomic"
    return _report(
        context, index, BARRIER, message, spellings.nop() if pads else "", caution=caution
    )
