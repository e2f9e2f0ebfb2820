"""What a report's figures leave out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from asmlint.analysis.lds.banks import worst_conflict
from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.timing.lds_costs import why_unpriced
from asmlint.isa.timing import Timing
from asmlint.lint.reading import problem_findings
from asmlint.program.kernels import Kernel
from asmlint.report.data import Omission
from asmlint.rules.findings import Finding
from asmlint.rules.wording import counted
from asmlint.syntax.source import Problem
from asmlint.syntax.unit import Unit

_PROBLEMS_QUOTED = 5
_FIXED_BY_WAITING = ("hazard", "waitcnt", "barrier")


def assumptions(timing: Timing) -> list[str]:
    """Return what holds for every figure."""
    return [
        "Cycles are estimates for one wave, worked out from the text. Nothing was run on a GPU.",
        timing.lds.evidence,
        "A loop is timed for one trip by its slowest way round, without repeating inner loops. "
        "An LDS access is timed by its worst wave and trip.",
    ]


def unread(unit: Unit, problems: Iterable[Problem]) -> Iterator[Omission]:
    """Yield the lines that could not be read."""
    findings = list(problem_findings(unit, problems))
    for finding in findings[:_PROBLEMS_QUOTED]:
        yield Omission(f"{finding.code}: {finding.message}", [finding.line])
    if rest := findings[_PROBLEMS_QUOTED:]:
        message = f"{counted(len(rest), 'more fault')} in reading; `asmlint check` lists them"
        yield Omission(message, sorted({finding.line for finding in rest}))


def unfixed(findings: Iterable[Finding]) -> Iterator[Omission]:
    """Yield the faults that make the code look faster than it can be."""
    faults = (f for f in findings if f.family in _FIXED_BY_WAITING and f.severity != "hint")
    if lines := [finding.line for finding in faults]:
        message = (
            f"the nops, waits or barriers that `asmlint check` asks for in "
            f"{counted(len(lines), 'finding')}; the code is timed as it is written"
        )
        yield Omission(message, sorted(set(lines)))


def kernel_gaps(kernel: Kernel, lds: LdsBehaviour) -> Iterator[Omission]:
    """Yield what is not known of one kernel."""
    code, ops = kernel.code, kernel.code.ops
    about = f"{kernel.name}: " if kernel.name else ""
    causes: dict[str, list[int]] = defaultdict(list)
    for index in lds.instructions:
        accesses = lds.accesses.get(index, ())
        if not worst_conflict(accesses, ops[index], code.subtarget):
            reason = why_unpriced(ops[index], accesses)
        else:
            reason = "on some path no address was recovered" if index in lds.unresolved else None
        if reason:
            causes[f"bank conflicts where {reason}"].append(index)
    causes["the LDS time of flat accesses"] = lds.flat
    causes["machine code that was not decoded"] = kernel.indices_of(
        op for op in kernel.ops_where("opaque") if op.size
    )
    causes["the code behind a jump or call whose target is not known"] = [
        block.stop - 1
        for block in kernel.blocks
        if block.exits_to_unknown and not kernel.returns_from(block)
    ]
    for what, indices in causes.items():
        if indices:
            lines = sorted({code.origins[index].chain()[-1].line for index in indices})
            yield Omission(f"{about}{what} ({counted(len(set(indices)), 'instruction')})", lines)
    if lds.cut_short:
        yield Omission(f"{about}addresses on some paths, because the search of paths was cut short")
    if lds.instructions and kernel.workgroup_size is None:
        yield Omission(
            f"{about}other waves' use of the LDS, because the workgroup size is unknown; "
            "pass --workgroup-size or add a comment such as `; asmlint: workgroup-size=256`"
        )
