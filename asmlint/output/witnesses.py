"""The words for a finding's witness: the launch in which it happens, and its branches."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.isa.constants import signed
from asmlint.rules.findings import Finding, Input, Related, Witness

_MOST_INPUTS, _MOST_BRANCHES = 8, 12  # in text; JSON and SARIF have them all
_SMALL = 1 << 20


def assignment(given: Input) -> str:
    """Write an input with its value."""
    value = signed(given.value)
    return f"{given.name} = {value if abs(value) < _SMALL else hex(given.value)}"


def launch(witness: Witness, most: int | None = _MOST_INPUTS) -> str:
    """Say with which inputs it happens. If there are many, those that are 0 or 1 are left out."""
    inputs = list(witness.inputs)
    if most is not None and len(inputs) > most:
        kept = sorted(inputs, key=lambda one: one.value <= 1)[:most]
        inputs = [one for one in inputs if one in kept]
    parts = list(map(assignment, inputs))
    if left := len(witness.inputs) - len(inputs):
        parts.append(f"and {left} more that `--output-format json` lists")
    if witness.workgroup_size:
        parts.insert(0, f"{witness.workgroup_size} work-items")
    return f"with {', '.join(parts)}" if parts else ""


def steps(witness: Witness) -> list[Related]:
    """Return the branches in order, each in words that stand alone."""
    return [Related(one.span, f"wave {witness.wave}: {one.message}") for one in witness.branches]


def related(finding: Finding) -> list[Related]:
    """Return a witness as places that an editor can step through."""
    if not (witness := finding.witness):
        return []
    inputs = [Related(finding.span, f"it happens {words}")] if (words := launch(witness)) else []
    return inputs + steps(witness)


def remarks(finding: Finding) -> Iterator[str]:
    """Yield a line for the inputs, and one for the last branches before the finding."""
    if not (witness := finding.witness):
        return
    if words := launch(witness):
        yield f"it happens {words}"
    ways = []
    for span, way in ((one.span, one.message) for one in witness.branches[-_MOST_BRANCHES:]):
        ways.append(f"{'line ' if span.path == finding.path else f'{span.path}:'}{span.line} {way}")
    if earlier := len(witness.branches) - len(ways):
        ways.insert(0, f"{earlier} earlier ones")
    if ways:
        yield f"wave {witness.wave}'s branches: {', '.join(ways)}"
