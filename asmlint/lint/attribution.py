"""Trace findings through macros and includes to the file being checked, once for each cause."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from asmlint.program.kernels import Program
from asmlint.rules.findings import SEVERITIES, Finding, Related
from asmlint.rules.locations import line_span
from asmlint.rules.raw_findings import RawFinding
from asmlint.syntax.source import Expansion, Origin, Source

if TYPE_CHECKING:
    from asmlint.fixes.placement import Placer


def attribute(program: Program, raw_findings: Iterable[RawFinding]) -> Iterator[Finding]:
    """Join the raw findings that one line causes, and give each finding its fix."""
    code = program.code
    unique: dict[tuple[int, str, object], RawFinding] = {}
    for raw in raw_findings:  # code that several kernels share is reported once
        if raw.origin:
            yield relocated(raw.finding, raw.origin, code.unit.focus)
        else:
            unique.setdefault((raw.index, raw.finding.code, raw.finding.label), raw)
    if not unique:
        return
    from asmlint.fixes.placement import Placer

    placer = Placer(program, unique.values())
    by_line: dict[object, list[RawFinding]] = defaultdict(list)
    for raw in unique.values():
        by_line[code.instances(raw.index)[0], raw.finding.code].append(raw)
    for alike in by_line.values():
        groups: dict[tuple[int, int], list[RawFinding]] = defaultdict(list)
        faulty = {raw.index for raw in alike}
        for raw in alike:
            level = _level(program, placer, raw, faulty)
            groups[level, code.instances(raw.index, level)[0]].append(raw)
        for (level, _), group in groups.items():
            worst = max(group, key=_gravity)
            finding = relocated(worst.finding, code.origins[worst.index], code.unit.focus, level)
            times, total = len({r.index for r in group}), len(code.instances(worst.index, level))
            if total > 1:
                finding = repeated(finding, times, total)
            has_fix = worst.needs or worst.replacement is not None
            yield replace(finding, fix=placer.fix(group)) if has_fix else finding


def _gravity(raw: RawFinding) -> tuple[int, int]:
    data = raw.finding.data
    size = data.get("missing", data.get("ways"))
    return SEVERITIES.index(raw.finding.severity), size if isinstance(size, int) else 0


def _level(program: Program, placer: Placer, raw: RawFinding, faulty: set[int]) -> int:
    """Return how many calls out from the instruction's own line the fault lies."""
    code = program.code
    if len(faulty) == len(code.instances(raw.index)):
        return 0
    levels = range(len(code.origins[raw.index].chain()))
    placements = (placer.place(need) for need in raw.needs if need.place.at == raw.index)
    if outer := max((placement.level for placement in placements if placement), default=0):
        return outer
    if len(faulty) > 1:
        return 0
    return next((n for n in levels if len(code.instances(raw.index, n)) == 1), levels[-1])


def _how(expansion: Expansion) -> str:
    if expansion.kind == "macro":
        return f"`{expansion.name}` is called here"
    return "repeated here" if expansion.kind == "repetition" else "included here"


def relocated(finding: Finding, origin: Origin, focus: Source, level: int = 0) -> Finding:
    """Move a finding out to a level, or further if that is in another file, and add its chain."""
    expansions = origin.expansions()
    if not expansions:
        return finding
    chain = origin.chain()
    main = [n for n, step in enumerate(chain) if step.source is focus] or [len(chain) - 1]
    # A repetition's body says more than its `.rept` line.
    telling = [n for n in main if n == 0 or expansions[n - 1].kind != "repetition"] or main
    level = next((n for n in telling if n >= level), telling[-1])
    span = line_span(chain[level]) if level else finding.span
    steps = [Related(finding.span, finding.label or "it expands to this line")]
    steps += (Related(line_span(step.site), _how(step)) for step in expansions)
    related = [step for step in dict.fromkeys(steps) if step.span != span]
    if level:
        inner = expansions[level - 1]
        where = f"in {'macro ' * (inner.kind == 'macro')}`{inner.name}`"
        finding = replace(finding, message=f"{where}: {finding.message}", label="")
    return replace(finding, span=span, related=(*finding.related, *related))


def repeated(finding: Finding, times: int, total: int | None = None) -> Finding:
    """Make a finding say how often it occurs."""
    if total is None:
        remark = f"{times} times"
    else:
        remark = f"in {'all' if times == total else f'{times} of'} {total} expansions"
    return replace(
        finding, message=f"{finding.message} ({remark})", data={**finding.data, "count": times}
    )
