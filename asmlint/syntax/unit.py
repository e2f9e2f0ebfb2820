"""What reading a file yields."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from asmlint.isa.targets import Processor, Target, parse_target
from asmlint.syntax.host import Host
from asmlint.syntax.macros import Macro
from asmlint.syntax.source import Origin, Problem, Source
from asmlint.syntax.statements import Statement
from asmlint.syntax.transcript import Entry
from asmlint.syntax.values import Value

WorkgroupSize = tuple[int, int, int]
_TARGET_DIRECTIVE = re.compile(r'^\s*\.amdgcn_target\s+"([^"]+)"', re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class Assumptions:
    """What the caller says of a file. A default applies only where the file says nothing."""

    host: Host
    target: Target | None = None
    workgroup_size: WorkgroupSize | None = None
    default_target: Target | None = None
    default_workgroup_size: WorkgroupSize | None = None
    include_dirs: tuple[str, ...] = ()
    defines: Mapping[str, int] = field(default_factory=dict)
    wave_size: int | None = None
    default_wave_size: int | None = None


class Label(NamedTuple):
    """A name for a place in a section."""

    name: str
    origin: Origin


class Padding(NamedTuple):
    """`size` bytes, then more up to a multiple of `boundary` unless that takes over `most`."""

    boundary: int = 1
    most: int | None = None
    size: int = 0


@dataclass(eq=False)
class Section:
    """The statements of one section, with what stands before each, by position."""

    executable: bool
    statements: list[Statement] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    marks: list[tuple[int, Label | Padding]] = field(default_factory=list)
    has_words: bool = False  # data that may be instructions
    name: str = ".text"
    subsection: int = 0  # others than 0 exist only while the file is read


@dataclass
class KernelMetadata:
    """What the YAML metadata says of one kernel."""

    required_size: WorkgroupSize | None = None
    largest_size: int | None = None
    dynamic_lds: bool = False  # it is given more LDS at launch


@dataclass(eq=False)
class Unit:
    """A whole file, read."""

    source: Source
    assumptions: Assumptions
    target: Target | None = None
    workgroup_size: WorkgroupSize | None = None  # from the caller or a comment
    wave_size: int | None = None  # from a comment
    declared_wave_size: int | None = None  # by the metadata or an old descriptor
    sections: dict[str, Section] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    symbols: dict[str, Value] = field(default_factory=dict)
    functions: set[str] = field(default_factory=set)  # labels that code elsewhere may enter
    descriptors: dict[str, dict[str, Value]] = field(default_factory=dict)
    metadata: dict[str, KernelMetadata] = field(default_factory=dict)
    macros: dict[str, Macro] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    assumed: list[tuple[int, int, int]] = field(default_factory=list)  # line, register, value
    transcript: list[Entry] | None = None
    halted: bool = False  # reading was given up
    incomplete: bool = False  # some code was skipped, with whatever it would have defined
    undecoded_because: str = ""
    included: dict[str, Source] = field(default_factory=dict)  # by path
    assignments: list[tuple[str, Value, Origin]] = field(default_factory=list)
    focus: Source = field(init=False)  # where findings and fixes go: `source`, or a file in it

    def __post_init__(self) -> None:
        self.focus = self.source

    @property
    def processor(self) -> Processor | None:
        """The target's facts, in the wave size that is given, or else the assembler's default."""
        declared = (fields.get("wavefront_size32") for fields in self.descriptors.values())
        size = next((32 if one else 64 for one in declared if isinstance(one, int)), None)
        size = self.assumptions.wave_size or self.wave_size or size or self.declared_wave_size
        size = size or self.assumptions.default_wave_size
        processor = self.target.processor if self.target else None
        return processor.in_waves_of(size) if processor else None

    def expected_target(self) -> Target | None:
        """Return the target, even if the directive that names it has not been read yet."""
        return self.target or self._named_target or self.assumptions.default_target

    @cached_property
    def _named_target(self) -> Target | None:
        return named_target("\n".join(self.source.code))


def named_target(text: str) -> Target | None:
    """Return the target of a text's first `.amdgcn_target` directive."""
    if found := _TARGET_DIRECTIVE.search(text):
        with suppress(ValueError):
            return parse_target(found[1])
    return None
