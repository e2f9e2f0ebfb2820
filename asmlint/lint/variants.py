"""Join the findings that one text gives for several targets or sets of symbols."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from asmlint.isa.subtargets import Target
from asmlint.rules.findings import Finding

# These say that something can go, which is true only if no variant needs it.
_OF_SURPLUS = ("perf/", "suppression/unused")


class Variant(NamedTuple):
    """What tells one reading of a text from another."""

    target: Target | None
    defines: Mapping[str, int]


def joined(results: Sequence[tuple[Variant, list[Finding]]]) -> list[Finding]:
    """Return each finding once. One that only some variants have says which."""
    if len(results) == 1:
        return results[0][1]
    variants = [variant for variant, _ in results]
    owners: dict[object, tuple[Finding, list[str]]] = {}
    for variant, findings in results:
        for finding in findings:
            key = finding.span, finding.code, finding.severity, _gist(finding, variant)
            first, labels = owners.get(key, (finding, []))
            owners[key] = _agreed(first, finding), [*labels, _label(variant, variants)]
    found = []
    for finding, labels in owners.values():
        if len(labels) >= len(results):
            found.append(_for_all(finding, variants))
        elif not finding.code.startswith(_OF_SURPLUS):
            message = f"{finding.message} [with {'; '.join(labels)}]"
            data = {**finding.data, "variants": labels}
            found.append(replace(finding, message=message, data=data))
    return sorted(found, key=lambda finding: (finding.span, finding.code))


def _agreed(first: Finding, other: Finding) -> Finding:
    """Keep a fix only as far as another variant with the same finding allows one."""
    if first.fix is None or other.fix is None:
        return replace(first, fix=None)
    return first if other.fix.safe else replace(first, fix=replace(first.fix, safe=False))


def _gist(finding: Finding, variant: Variant) -> str:
    return finding.message.replace(variant.target.name, "") if variant.target else finding.message


def _for_all(finding: Finding, variants: Sequence[Variant]) -> Finding:
    names = list(dict.fromkeys(variant.target.name for variant in variants if variant.target))
    if len(names) < 2 or names[0] not in finding.message:
        return finding
    return replace(finding, message=f"{finding.message} [also with {', '.join(names[1:])}]")


def _label(variant: Variant, every: Sequence[Variant]) -> str:
    parts = [
        f"{name}={value}"
        for name, value in variant.defines.items()
        if any(other.defines.get(name) != value for other in every)
    ]
    if variant.target and any(other.target != variant.target for other in every):
        parts.insert(0, str(variant.target))
    return ", ".join(parts) or "no further symbols"
