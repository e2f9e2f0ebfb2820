"""`perf/`: nops, waits and barriers that nothing needs. Off unless selected."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from asmlint.analysis.hazard_rules import ROWS, rules_for
from asmlint.isa.counters import wait_instructions
from asmlint.isa.hazards import CHAINED
from asmlint.isa.pipeline_hazards import CLAUSE_GRADES
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related
from asmlint.rules.locations import instruction_span
from asmlint.rules.perf_docs import BARRIER, NOP, WAIT
from asmlint.rules.reports import Report
from asmlint.rules.rule import Rule, counted

if TYPE_CHECKING:
    from asmlint.analysis.spare_states import SpareStates
    from asmlint.analysis.spare_waits import WeakerWait


_STILL_A_STATE = "; its place is still needed as a wait state"


def check(context: Context) -> Iterator[Report]:
    """Report what can go. Any of the fixes can be applied together."""
    reports = _surplus(context)
    return _ending_no_chain(context, reports) if context.code.processor.name in CHAINED else reports


def _ending_no_chain(context: Context, reports: Iterable[Report]) -> Iterator[Report]:
    from asmlint.analysis.spare_remedies import SpareRemedies
    from asmlint.analysis.surplus import whole_lines

    by_index = {report.index: report for report in reports}
    changes = [
        {index: str(by_index[index].finding.data["replacement"]) for index in line}
        for line in whole_lines(context.code, by_index)
    ]
    return (by_index[index] for index in SpareRemedies(context.program).harmless(changes))


def _surplus(context: Context) -> Iterator[Report]:
    from asmlint.analysis.spare_barriers import Ordering, needless_barriers
    from asmlint.analysis.spare_states import SpareStates
    from asmlint.analysis.spare_waits import weaker_waits
    from asmlint.analysis.surplus import occurrences, whole_lines

    @cache
    def ordering(kernel: Kernel) -> Ordering:
        return Ordering(kernel, context.lds(kernel))

    program, enabled, pedantic = context.program, context.enabled, context.pedantic
    barriers = needless_barriers(program, ordering) if BARRIER.code in enabled else {}
    waits = weaker_waits(program, ordering, pedantic) if WAIT.code in enabled else {}
    nops = occurrences(program, "s_nop") if NOP.code in enabled else {}
    nops = {i: at for i, at in nops.items() if not context.obstacles.is_in_prologue(i)}  # padding
    # A wait or barrier is a wait state too, so one that is needed as that becomes a nop.
    dropped = [*barriers, *(index for index, wait in waits.items() if not wait.counts)]
    rules = rules_for(context.code.processor, pedantic, frozenset(row.code for row in ROWS))
    grade = CLAUSE_GRADES.get(context.target.xnack)
    clauses = grade is not None and (bool(grade) or pedantic)
    spare = SpareStates(program, rules, clauses, {*nops, *dropped})
    innermost_first = sorted(nops, key=lambda i: (-max(len(b.loops) for _, b in nops[i]), -i))
    for line in whole_lines(context.code, innermost_first):
        if spare.take(line):
            yield from (_nop(context, index, spare) for index in line)
    for line in whole_lines(context.code, dropped):
        spare.take(line)
    for index, wait in waits.items():
        yield _wait(context, index, wait, bool(spare.left.get(index)))
    for index, safe in barriers.items():
        yield _barrier(context, index, safe, bool(spare.left[index]))


def _report(
    context: Context,
    index: int,
    rule: Rule,
    message: str,
    replacement: str,
    *related: Related,
    caution: str = "",
    fixable: bool = True,
) -> Report:
    from asmlint.rules.trimming import trim

    if caution:
        message += f". Check the order of global memory first: {caution}"
    fix = trim(context.obstacles, context.code, index, replacement, safe=not caution)
    finding = Finding(
        instruction_span(context.code, index),
        rule.code,
        "warning",
        message,
        related,
        {"replacement": replacement},
        fix if fixable else None,
    )
    return Report(index, finding)


def _nop(context: Context, index: int, spare: SpareStates) -> Report:
    states, left = context.code.ops[index].states, spare.left[index]
    given = f"s_nop gives {counted(states, 'wait state')}"
    if not left:
        return _report(context, index, NOP, f"{given} that no hazard needs", "")
    related = []
    if breach := spare.tightest(index):
        second, needed = breach.path[-1][1], counted(breach.demand.needed, "wait state")
        related = [
            Related(instruction_span(context.code, breach.first), "the hazard starts here"),
            Related(instruction_span(context.code, second), f"this needs {needed} after it"),
        ]
    shorter = f"s_nop {left - 1}"
    message = f"{given} where {left} would do; `{shorter}` is enough"
    return _report(context, index, NOP, message, shorter, *related)


def _wait(context: Context, index: int, wait: WeakerWait, pads: bool) -> Report:
    from asmlint.rules.tightening import adjustable, with_counts

    op, counters = context.code.ops[index], context.code.processor.counters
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


def _barrier(context: Context, index: int, safe: bool, pads: bool) -> Report:
    message = f"no two waves would clash in LDS without this s_barrier{_STILL_A_STATE * pads}"
    caution = "" if safe else "it may be ordering a store or atomic"
    return _report(context, index, BARRIER, message, "s_nop 0" * pads, caution=caution)
