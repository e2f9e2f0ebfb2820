"""The names by which a service matches a finding in one run with the same in the next."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence

from asmlint.output.identity import identities
from asmlint.rules.findings import Finding


def digest(*parts: object) -> str:
    """Return a hash of some strings and numbers."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def fingerprints(
    text: str, findings: Sequence[Finding], known: Sequence[Finding], name: Callable[[str], str]
) -> list[str]:
    """Return a distinct fingerprint for each finding. `name` gives a path as it is reported.

    Equal findings are numbered from the top. The `known` ones count, so that a baseline changes
    no fingerprint. An identity's context is left out, so that an edit nearby changes none either.
    """
    if not findings:
        return []
    every = [*findings, *known]
    identity = identities(text, every)
    seen: Counter[tuple[str, ...]] = Counter()
    found = {}
    for index in sorted(range(len(every)), key=lambda i: (every[i].span, every[i].message)):
        one = identity[index]
        key = name(every[index].path), one.code, one.text, one.other
        found[index] = digest(*key, seen[key])
        seen[key] += 1
    return [found[index] for index in range(len(findings))]
