"""What the sanitizers saw, before it is traced to a line."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from asmlint.rules.findings import Severity
from asmlint.rules.rule import Rule

if TYPE_CHECKING:
    from asmlint.emulator.values.value import Array

GroupId = tuple[int, ...]


class Worker(NamedTuple):
    """A wave of a batch, or one of its lanes."""

    group: int  # its place in the batch
    group_id: GroupId
    wave: int
    lane: int | None

    def __str__(self) -> str:
        lane = "" if self.lane is None else f", lane {self.lane}"
        return f"{group_name(self.group_id)}, wave {self.wave}{lane}"

    def element_of(self, array: Array) -> Array:
        """Return what it has in an array, any of whose first three axes may be shared."""
        place = (self.group, self.wave, self.lane or 0)
        element: Array = array[
            tuple(min(at, n - 1) for at, n in zip(place, array.shape, strict=False))
        ]
        return element

    def number_in(self, array: Array) -> int:
        """Return its number in an array of three axes."""
        return int(self.element_of(array))


def group_name(group_id: GroupId) -> str:
    """Name a workgroup."""
    return f"workgroup {group_id if len(group_id) > 1 else group_id[0]}"


@dataclass(frozen=True)
class Fault:
    """The first time that an instruction broke a rule. The message goes on from its mnemonic."""

    rule: Rule
    index: int
    message: str
    worker: Worker
    values: Mapping[str, object] = field(default_factory=dict)
    related: Sequence[tuple[int, str]] = ()  # other instructions, each with what it did
    severity: Severity = "error"
    registers: int = 0  # of the operand to point at
