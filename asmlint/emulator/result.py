"""What a run gives back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from asmlint.rules.findings import Finding, Span

if TYPE_CHECKING:
    from asmlint.emulator.faults import GroupId
    from asmlint.emulator.watching import Sample


@dataclass(frozen=True)
class RunResult:
    """What a run found. Arrays and buffers among its arguments have been changed in place."""

    completed: bool  # every wave ran to its end
    instructions: int  # of all waves
    findings: list[Finding]
    samples: list[Sample] = field(default_factory=list)  # of the registers that were watched
    _last_store: Callable[[int, int], tuple[Span, GroupId] | None] | None = field(
        default=None, repr=False, compare=False
    )

    def last_store(self, argument: int, offset: int) -> tuple[Span, GroupId] | None:
        """Return the instruction and the workgroup that last wrote a byte of a buffer, if any."""
        return self._last_store(argument, offset) if self._last_store else None
