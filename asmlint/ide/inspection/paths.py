"""The way to a finding, as places to step through."""

from __future__ import annotations

from asmlint.ide.wording import reworded
from asmlint.output import witnesses
from asmlint.rules.findings import Finding, Related


def steps_to(finding: Finding) -> list[Related]:
    """Return the inputs, the branches in order, the other instructions, and last the finding."""
    steps = []
    if witness := finding.witness:
        for given in witness.inputs:
            steps += [Related(given.span, witnesses.assignment(given))] if given.span else []
        steps += witnesses.steps(witness)
    steps += finding.related
    launch = witnesses.launch(witness, None) if witness else ""
    message = reworded(finding.message) + (f"; it happens {launch}" if launch else "")
    return [*steps, Related(finding.span, message)]
