"""Group the findings that one unrolled pattern causes."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable

from asmlint.rules.findings import Finding

LEAST_REPEATS = 3
# Numbers that differ between copies: all but those inside a mnemonic, such as `ds_read_b128`.
_NUMBER = re.compile(r"(\b[a-z]+_\w+)|\d+")
# What must agree besides the wording: how bad the fault is.
_MEASURES = ("needed", "ways", "loop_carried")


def patterns(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Return groups of findings in the order of their first. Most groups have one."""
    listed = list(findings)
    alike: dict[Hashable, list[Finding]] = {}
    groups = [alike.setdefault(_pattern(finding), []) for finding in listed]
    for finding, group in zip(listed, groups, strict=True):
        group.append(finding)
    return [
        group if len(group) >= LEAST_REPEATS else [finding]
        for finding, group in zip(listed, groups, strict=True)
        if len(group) < LEAST_REPEATS or group[0] is finding
    ]


def _pattern(finding: Finding) -> Hashable:
    wording = finding.message if finding.family == "syntax" else _NUMBER.sub(r"\1", finding.message)
    measures = tuple(finding.data.get(name) for name in _MEASURES)
    fix = finding.fix and finding.fix.safe
    # One source line is one cause, in however many kernels. Without it, kernels are kept apart.
    source, place = finding.source, finding.binary
    cause = (source.path, source.line) if source else place and place.symbol
    built = place and (place.member, place.targets)
    buffer = about if isinstance(about := finding.data.get("buffer"), dict) else {}
    measures += (buffer.get("name" if source else "id"),)
    return finding.path, finding.code, finding.severity, wording, measures, fix, cause, built
