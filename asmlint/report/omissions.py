"""What a report's figures leave out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.lds.cures.places import nearest_line
from asmlint.analysis.timing.memory_costs import KNOWN
from asmlint.analysis.timing.timeline import Timeline
from asmlint.isa.timing import Timing
from asmlint.lint.reading import problem_findings
from asmlint.program.kernels import Kernel
from asmlint.report.data import Omission
from asmlint.rules.findings import Finding
from asmlint.rules.wording import counted
from asmlint.syntax.source import Problem
from asmlint.syntax.unit import Unit

_PROBLEMS_QUOTED = 5
FIXED_BY_WAITING = ("hazard", "waitcnt", "barrier")
# Each follows a count of instructions, or stands beside one.
UNREAD, CALLEE, NO_COST = "not read", "callee not timed", "cost unknown"
UNPRICED, COALESCING, FAULTY = "conflicts unknown", "coalescing assumed", "wait or nop missing"


def assumptions(timing: Timing, memory_latency: int | None) -> list[str]:
    """Return what holds for every figure."""
    latency = (
        f"{timing.memory.latency} cycles; --memory-latency changes that"
        if memory_latency is None
        else f"the {counted(memory_latency, 'cycle')} given as the memory latency"
    )
    return [
        "Cycles are estimates for one wave, worked out from the text. Nothing was run on a GPU.",
        "Unless a figure says otherwise, one workgroup has its compute unit to itself.",
        f"A global access is answered after {latency}.",
        "Estimates are roughest on RDNA, and for a loop that waits for memory. The manual's page "
        "on the timing model gives their error against published traces.",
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


def unfixed(findings: Iterable[Finding]) -> Omission | None:
    """Return the faults that make the code look faster than it can be."""
    faults = (f for f in findings if f.family in FIXED_BY_WAITING and f.severity != "hint")
    if not (lines := [finding.line for finding in faults]):
        return None
    message = (
        f"the nops, waits or barriers that `asmlint check` asks for in "
        f"{counted(len(lines), 'finding')}; the code is timed as it is written"
    )
    return Omission(message, sorted(set(lines)))


class Gap(NamedTuple):
    """Something that the time of some instructions leaves out or assumes."""

    label: str  # stands beside each figure that they are part of
    message: str  # for the list of what was not estimated; empty if that has it already
    indices: list[int]


def gaps_of(
    kernel: Kernel,
    lds: LdsBehaviour,
    timeline: Timeline,
    unpriced: dict[int, str],
    faulty_lines: Container[int],
) -> list[Gap]:
    """Return a kernel's gaps, the gravest first."""
    code = kernel.code
    unknown_code = [
        block.stop - 1
        for block in kernel.blocks
        if block.exits_to_unknown and not kernel.returns_from(block)
    ]
    undecoded = kernel.indices_of(op for op in kernel.ops_where("opaque") if op.size)
    unread = kernel.indices_of(op for op in kernel.distinct_ops if op.problem)
    faulty = [index for index in kernel.indices if nearest_line(code, index) in faulty_lines]
    gaps = [
        Gap(UNREAD, "machine code that was not decoded", undecoded),
        Gap(UNREAD, "", unread),
        Gap(CALLEE, "the code behind a jump or call whose target is not known", unknown_code),
        Gap(NO_COST, "the cost of what has no published timing", timeline.unmodelled),
        Gap(NO_COST, "the LDS time of flat accesses", lds.flat),
    ]
    for reason, indices in _by_reason(unpriced.items()):
        gaps.append(Gap(UNPRICED, f"bank conflicts where {reason}", indices))
    assumed = ((index, one.basis) for index, one in timeline.memory.items() if one.basis != KNOWN)
    for reason, indices in _by_reason(assumed):
        gaps.append(Gap(COALESCING, f"coalescing where {reason}", indices))
    return [gap for gap in (*gaps, Gap(FAULTY, "", faulty)) if gap.indices]


def _by_reason(reasons: Iterable[tuple[int, str]]) -> Iterable[tuple[str, list[int]]]:
    found: dict[str, list[int]] = defaultdict(list)
    for index, reason in reasons:
        if reason:
            found[reason].append(index)
    return found.items()


def labels_by_instruction(gaps: list[Gap]) -> dict[int, str]:
    """Return the gravest gap of each instruction that has one."""
    return {index: gap.label for gap in reversed(gaps) for index in gap.indices}


def kernel_omissions(
    kernel: Kernel, lds: LdsBehaviour, gaps: list[Gap], own: set[int]
) -> Iterator[Omission]:
    """Yield what is not known of some of a kernel's instructions."""
    origins, name = kernel.code.origins, kernel.name
    for gap in gaps:
        if gap.message and (indices := own.intersection(gap.indices)):
            lines = sorted({origins[index].outermost.line for index in indices})
            yield Omission(f"{gap.message} ({counted(len(indices), 'instruction')})", lines, name)
    if own.isdisjoint(lds.instructions):
        return
    if lds.cut_short:
        message = "addresses on some paths, because the search of paths was cut short"
        yield Omission(message, kernel=name)
    if kernel.workgroup_size is None:
        message = (
            "other waves' use of the LDS, because the workgroup size is unknown; "
            "pass --workgroup-size or add a comment such as `; asmlint: workgroup-size=256`"
        )
        yield Omission(message, kernel=name)
