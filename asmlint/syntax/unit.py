"""What reading a file yields."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from asmlint.isa.subtargets import Subtarget, Target, parse_target
from asmlint.syntax.directives.macros import Macro
from asmlint.syntax.host import Host
from asmlint.syntax.source import Origin, Problem, Source
from asmlint.syntax.statements import Statement
from asmlint.syntax.transcript import TranscriptLine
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
    disassembled: bool = False  # the text was made from a built file, so nobody can edit it


class Label(NamedTuple):
    """A name for a place in a section."""

    name: str
    origin: Origin


class Padding(NamedTuple):
    """`size` bytes, then more up to a multiple of `boundary` unless that takes over `most`."""

    boundary: int = 1
    most: int | None = None
    size: int = 0


class Data(NamedTuple):
    """A directive that makes bytes outside the code. Only the emulator works them out."""

    directive: str
    text: str  # with the values that symbols had at the time
    octets: bytes = b""  # of `.incbin`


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
    writable: bool = False
    contents: list[Label | Padding | Data] = field(default_factory=list)  # unless it holds code

    @property
    def is_data(self) -> bool:
        """Whether it is loaded beside the code, for kernels to read."""
        return not (self.executable or self.name.startswith(".debug"))


class Stretch(NamedTuple):
    """Some statements of a section, and the processor in the wave size that they are for."""

    start: int
    stop: int
    subtarget: Subtarget
    is_function: bool  # nothing declares its wave size


class Argument(NamedTuple):
    """One of a kernel's arguments."""

    name: str
    kind: str  # its `.value_kind`
    offset: int
    size: int

    @property
    def is_pointer(self) -> bool:
        """Whether it is the address of a buffer in global memory."""
        return self.kind == "global_buffer"

    @property
    def is_padding(self) -> bool:
        """Whether its name says that it only fills a gap."""
        return re.fullmatch(r"_*(?:pad(?:ding)?|p)_?\d*", self.name.lower()) is not None


@dataclass
class KernelMetadata:
    """What the YAML metadata says of one kernel."""

    required_size: WorkgroupSize | None = None
    largest_size: int | None = None
    cluster_size: tuple[int, ...] = ()  # in workgroups along each axis, if it is fixed
    dynamic_lds: bool = False  # it is given more LDS at launch
    arguments: list[Argument] | None = None  # None unless each has its offset and size
    compiled: bool = False  # it has a field that compilers write and people do not
    numbers: dict[str, int] = field(default_factory=dict)  # its numeric fields, without the dot
    # Where it stands: the block's directive and lines, and its place among the kernels there.
    block: tuple[Origin, list[str]] | None = None
    position: int = 0


@dataclass(eq=False)
class Unit:
    """A whole file, read."""

    source: Source
    assumptions: Assumptions
    target: Target | None = None
    workgroup_size: WorkgroupSize | None = None  # from the caller or a comment
    wave_size: int | None = None  # from a comment
    # By kernel: from a later comment, and from the metadata or an old descriptor.
    own_workgroup_sizes: dict[str, WorkgroupSize] = field(default_factory=dict)
    own_wave_sizes: dict[str, int] = field(default_factory=dict)
    declared_wave_sizes: dict[str, int] = field(default_factory=dict)
    skipped_lines: set[int] = field(default_factory=set)  # of `source`, in arms not taken
    sections: dict[str, Section] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    symbols: dict[str, Value] = field(default_factory=dict)
    functions: set[str] = field(default_factory=set)  # labels that code elsewhere may enter
    descriptors: dict[str, dict[str, Value]] = field(default_factory=dict)
    # By kernel and field. The field "" is the line that opens the descriptor.
    descriptor_lines: dict[tuple[str, str], Origin] = field(default_factory=dict)
    metadata: dict[str, KernelMetadata] = field(default_factory=dict)
    macros: dict[str, Macro] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    assumed: list[tuple[int, int, int]] = field(default_factory=list)  # line, register, value
    transcript: list[TranscriptLine] | None = None
    halted: bool = False  # reading was given up
    incomplete: bool = False  # some code was skipped, with whatever it would have defined
    undecoded_because: str = ""
    included: dict[str, Source] = field(default_factory=dict)  # by path
    assignments: list[tuple[str, Value, Origin]] = field(default_factory=list)
    focus: Source = field(init=False)  # where findings and fixes go: `source`, or a file in it

    def __post_init__(self) -> None:
        self.focus = self.source

    @property
    def kernel_names(self) -> set[str]:
        """The names that have a descriptor or metadata."""
        return {*self.descriptors, *self.metadata}

    @property
    def subtarget(self) -> Subtarget | None:
        """The target's facts, in the wave size of code that has none of its own."""
        declared = map(self._declared_wave_size, (*self.descriptors, *self.declared_wave_sizes))
        size = self.assumptions.wave_size or self.wave_size or next(filter(None, declared), None)
        size = size or self.assumptions.default_wave_size
        subtarget = self.target.subtarget if self.target else None
        return subtarget.in_waves_of(size) if subtarget else None

    def _declared_wave_size(self, kernel: str) -> int | None:
        is_32 = self.descriptors.get(kernel, {}).get("wavefront_size32")
        if isinstance(is_32, int):
            return 32 if is_32 else 64
        return self.declared_wave_sizes.get(kernel)

    def stretches(self, section: Section, subtarget: Subtarget) -> list[Stretch]:
        """Split a section at each kernel and function, unless one wave size holds for all of it.

        `subtarget` has the file's wave size. A function is given that of the code above it.
        """
        whole = Stretch(0, len(section.statements), subtarget, is_function=False)
        if self.assumptions.wave_size or len(subtarget.wave_sizes) == 1:
            return [whole]
        sizes = {
            name: self.own_wave_sizes.get(name) or self.wave_size or self._declared_wave_size(name)
            for name in (*self.kernel_names, *self.own_wave_sizes)
        }
        if set(sizes.values()) <= {None, subtarget.wave_size}:
            return [whole]
        found = [whole]
        for position, mark in section.marks:
            if isinstance(mark, Label) and (mark.name in sizes or mark.name in self.functions):
                above = found.pop()
                if mark.name in sizes:
                    own = subtarget.in_waves_of(sizes[mark.name])
                    new = Stretch(position, whole.stop, own, is_function=False)
                else:  # it may be another name for the kernel
                    is_function = above.is_function or above.start < position or above is whole
                    new = Stretch(position, whole.stop, above.subtarget, is_function)
                found += above._replace(stop=position), new
        return [stretch for stretch in found if stretch.start < stretch.stop]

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
