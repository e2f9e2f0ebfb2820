"""The names by which a service matches a finding in one run with the same in the next."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from asmlint.output.identity import identities

if TYPE_CHECKING:
    from asmlint.output.formats import Checked


def digest(*parts: object) -> str:
    """Return a hash of some strings and numbers."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def fingerprints(checked: Checked, name: Callable[[str], str]) -> list[str]:
    """Return a distinct fingerprint for each finding. `name` gives a path as it is reported.

    Equal findings are numbered from the top. The `known` ones count, so that a baseline changes
    no fingerprint. An identity's context is left out, so that an edit nearby changes none either.
    """
    if not (findings := checked.findings):
        return []
    every = [*findings, *checked.known]
    identity = identities(checked.text, every)
    seen = Counter[object]() if checked.seen is None else checked.seen
    found = {}
    for index in sorted(range(len(every)), key=lambda i: (every[i].span, every[i].message)):
        one = identity[index]
        key = [name(every[index].path), one.code, one.text, one.other]
        key += (place.member, place.symbol) if (place := every[index].binary) else ()
        found[index] = digest(*key, seen[tuple(key)])
        seen[tuple(key)] += 1
    return [found[index] for index in range(len(findings))]
