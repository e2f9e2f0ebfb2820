"""What reading a file yields."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from asmlint.isa.targets import Target
from asmlint.syntax.source import Origin, Problem, Source
from asmlint.syntax.statements import Statement
from asmlint.syntax.values import Value

WorkgroupSize = tuple[int, int, int]


@dataclass(frozen=True)
class Assumptions:
    """What the caller says of a file. A default applies only where the file says nothing."""

    target: Target | None = None
    workgroup_size: WorkgroupSize | None = None
    default_target: Target | None = None
    default_workgroup_size: WorkgroupSize | None = None


class Label(NamedTuple):
    """A name for a place in a section."""

    name: str
    origin: Origin


class Alignment(NamedTuple):
    """Padding up to a multiple of `boundary`, unless that takes more than `most` bytes."""

    boundary: int
    most: int | None = None


@dataclass(eq=False)
class Section:
    """The statements of one section, with what stands before each, by position."""

    executable: bool
    statements: list[Statement] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    marks: list[tuple[int, Label | Alignment]] = field(default_factory=list)


@dataclass
class KernelMetadata:
    """What the YAML metadata says of one kernel's workgroups."""

    required_size: WorkgroupSize | None = None
    largest_size: int | None = None


@dataclass(eq=False)
class Unit:
    """A whole file, read."""

    source: Source
    assumptions: Assumptions
    target: Target | None = None
    workgroup_size: WorkgroupSize | None = None  # from the caller or a comment
    sections: dict[str, Section] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    symbols: dict[str, Value] = field(default_factory=dict)
    functions: set[str] = field(default_factory=set)  # labels that code elsewhere may enter
    descriptors: dict[str, dict[str, Value]] = field(default_factory=dict)
    metadata: dict[str, KernelMetadata] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
