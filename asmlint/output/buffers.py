"""Join the bank conflicts of one LDS buffer, which have one cause and one cure."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from asmlint.rules.findings import SEVERITIES, Finding
from asmlint.rules.wording import counted, some

_LINES_SHOWN = 12


def by_buffer(findings: Iterable[Finding]) -> list[Finding]:
    """Return findings in order, with the worst conflict of each buffer standing for all of them."""
    groups: dict[Hashable, list[Finding]] = {}
    for number, finding in enumerate(findings):
        buffer, place = finding.data.get("buffer"), finding.binary
        kernel = place and (place.member, place.targets, place.symbol)
        key = (finding.path, kernel, buffer["id"]) if isinstance(buffer, dict) else number
        groups.setdefault(key, []).append(finding)
    return [_joined(group) if "buffer" in group[0].data else group[0] for group in groups.values()]


def _number(finding: Finding, name: str) -> int:
    number = finding.data.get(name, 1)
    return number if isinstance(number, int) else 1


def _joined(group: list[Finding]) -> Finding:
    worst = max(group, key=lambda one: (SEVERITIES.index(one.severity), _number(one, "ways")))
    total = {
        "accesses": sum(_number(one, "count") for one in group),
        "cycles": sum(_number(one, "count") * _number(one, "extra_cycles") for one in group),
        "others": [one.line for one in group if one is not worst],
    }
    return replace(worst, data={**worst.data, "total": total})


def buffer_remarks(finding: Finding) -> Iterator[str]:
    """Yield what a finding that stands for a buffer says of it."""
    buffer, total = finding.data.get("buffer"), finding.data.get("total")
    if isinstance(buffer, dict) and isinstance(total, dict):
        others = some(map(str, total["others"]), _LINES_SHOWN)
        yield (
            f"the buffer at {buffer['name']} has conflicts in "
            f"{counted(total['accesses'], 'access')}, which cost "
            f"{counted(total['cycles'], 'extra cycle')} in all"
            + f"; also on {'lines' if ',' in others else 'line'} {others}"
            * bool(others)
        )
        yield f"cure: {buffer['cure']}" if buffer["cure"] else "no padding or swizzle was found"
