"""Give a finding once, however many targets of a bundle have it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace

from asmlint.rules.findings import Finding

# What differs between targets in the same finding: registers, numbers and mnemonics.
_OF_THE_TARGET = re.compile(r"\b[a-z]+_\w+|\b[a-z]+\[[\d:]+\]|\b\w*\d\w*|\b\w+cnt\b")


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Join the findings of one bundle. Each keeps the lines and words of its first target.

    Findings are the same if they have one rule, kernel and source line. Without line tables their
    wording has to agree. The n-th such finding of one target goes with the n-th of the others.
    """
    seen: Counter[Hashable] = Counter()
    first: dict[Hashable, Finding] = {}
    for finding in findings:
        place = finding.binary
        assert place
        gist = place.member, place.symbol, finding.code, finding.severity, _where(finding)
        seen[gist, place.targets] += 1
        key = gist, seen[gist, place.targets]
        if (earlier := first.setdefault(key, finding)) is not finding and earlier.binary:
            targets = (*earlier.binary.targets, *place.targets)
            first[key] = replace(earlier, binary=replace(earlier.binary, targets=targets))
    return list(first.values())


def _where(finding: Finding) -> Hashable:
    if source := finding.source:
        return source.path, source.line
    return _OF_THE_TARGET.sub("", finding.message) if finding.span.line_text else finding.message
