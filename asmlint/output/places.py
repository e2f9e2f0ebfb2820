"""Show a finding in a built file at its source line, with its kernel and its targets."""

from __future__ import annotations

from dataclasses import replace

from asmlint.lint.kernel_names import without_parameters
from asmlint.rules.findings import BinaryPlace, Finding

_LONGEST_NAME = 300


def kernel_name(place: BinaryPlace) -> str:
    """Return a kernel's name for a message. Template libraries make names of many pages."""
    name = place.kernel if len(place.kernel) <= _LONGEST_NAME else without_parameters(place.kernel)
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}...{name[-half:]}"


def presented(finding: Finding) -> Finding:
    """Return a finding as a reader needs it who has the source, but not the disassembly."""
    if not (place := finding.binary):
        return finding
    file = "/".join(filter(None, (finding.path if finding.source else "", place.member)))
    parts = (
        place.kernel and f"in `{kernel_name(place)}`",
        place.targets and f"for {', '.join(place.targets)}",
        file and f"in {file}",
    )
    remark = ", ".join(part for part in parts if part)
    return replace(
        finding,
        span=finding.source or finding.span,
        message=f"{finding.message} [{remark}]" if remark else finding.message,
        related=tuple(
            one for one in finding.related if not finding.source or one.span.path != finding.path
        ),
    )
