"""`perf/`: nops, waits and barriers that nothing needs. Off unless selected."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from asmlint.analysis.hazards.hazard_rules import ROWS, rules_for
from asmlint.isa.counters import wait_instructions
from asmlint.isa.hazards.pipeline import CLAUSE_GRADES
from asmlint.isa.hazards.rows import CHAINED
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related
from asmlint.rules.locations import instruction_span
from asmlint.rules.perf_docs import BARRIER, NOP, WAIT
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Rule
from asmlint.rules.wording import counted

if TYPE_CHECKING:
    from asmlint.analysis.hazards.redundant_nops import RedundantNops
    from asmlint.analysis.waitcnt.redundant_waits import WeakerWait


_STILL_A_STATE = "; its place is still needed as a wait state"


def check(context: Context) -> Iterator[RawFinding]:
    """Report what can go. Any of the fixes can be applied together."""
    reports = _surplus(context)
    return _ending_no_chain(context, reports) if context.code.subtarget.name in CHAINED else reports


def _ending_no_chain(context: Context, reports: Iterable[RawFinding]) -> Iterator[RawFinding]:
    from asmlint.analysis.hazards.redundant_remedies import RedundantRemedies
    from asmlint.analysis.redundancy import whole_lines

    by_index = {report.index: report for report in reports}
    changes = [
        {index: str(by_index[index].finding.data["replacement"]) for index in line}
        for line in whole_lines(context.code, by_index)
    ]
    return (by_index[index] for index in RedundantRemedies(context.program).harmless(changes))


def _surplus(context: Context) -> Iterator[RawFinding]:
    from asmlint.analysis.hazards.redundant_nops import RedundantNops
    from asmlint.analysis.lds.redundant_barriers import Ordering, redundant_barriers
    from asmlint.analysis.redundancy import occurrences, whole_lines
    from asmlint.analysis.waitcnt.redundant_waits import weaker_waits
    from asmlint.program.pins import Pins

    @cache
    def ordering(kernel: Kernel) -> Ordering:
        return Ordering(kernel, context.lds(kernel))

    program, enabled, pedantic = context.program, context.enabled, context.pedantic
    barriers = redundant_barriers(program, ordering) if BARRIER.code in enabled else {}
    waits = weaker_waits(program, ordering, pedantic) if WAIT.code in enabled else {}
    nops = occurrences(program, "s_nop") if NOP.code in enabled else {}
    prologues = Pins(program).prologues if nops else ()  # their nops pad up to the preload entry
    nops = {i: at for i, at in nops.items() if not any(i in prologue for prologue in prologues)}
    # A wait or barrier is a wait state too, so one that is needed as that becomes a nop.
    dropped = [*barriers, *(index for index, wait in waits.items() if not wait.counts)]
    rules = rules_for(context.code.subtarget, pedantic, frozenset(row.code for row in ROWS))
    grade = CLAUSE_GRADES.get(context.target.xnack)
    clauses = grade is not None and (bool(grade) or pedantic)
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
    if breach := redundant.tightest(index):
        second, needed = breach.path[-1][1], counted(breach.demand.needed, "wait state")
        related = [
            Related(instruction_span(context.code, breach.first), "the hazard starts here"),
            Related(instruction_span(context.code, second), f"this needs {needed} after it"),
        ]
    shorter = f"s_nop {left - 1}"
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
        new = "s_nop 0" * pads
        why = "ends nothing that a use needs here" if wait.released else "has nothing to wait for"
        message = f"`{old}` {why}{_STILL_A_STATE * pads}"
    return _report(context, index, WAIT, message, new, caution=wait.caution, fixable=fixable)


def _barrier(context: Context, index: int, safe: bool, pads: bool) -> RawFinding:
    message = f"no two waves would clash in LDS without this s_barrier{_STILL_A_STATE * pads}"
    caution = "" if safe else "it may be ordering a store or atomic"
    return _report(context, index, BARRIER, message, "s_nop 0" * pads, caution=caution)
