"""What a check returns. Lines and columns start at 1, and a range ends before `end_column`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning", "hint"]
SEVERITIES: tuple[Severity, ...] = ("hint", "warning", "error")  # the mildest first


@dataclass(frozen=True, order=True)
class Span:
    """A range of text. A column is one character, so a tab counts once."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    line_text: str = field(default="", compare=False, repr=False)  # all of the first line
    decoded: str = field(default="", compare=False, repr=False)  # what its `.long` encodes


@dataclass(frozen=True)
class Related:
    """Another place that takes part in a finding."""

    span: Span
    message: str


@dataclass(frozen=True)
class Edit:
    """Replace a range, which may be empty, with text."""

    span: Span
    text: str
    # If this corrects a numeric branch offset: by how much. Such edits add up.
    shift: int = field(default=0, repr=False)


@dataclass(frozen=True)
class Fix:
    """Edits that cure a finding. An unsafe fix could do harm, and is applied only on request."""

    title: str
    safe: bool
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class BinaryPlace:
    """Where a finding is in a built file. Its lines are those of `asmlint expand`."""

    member: str  # the path within a wheel or an archive, or nothing
    targets: tuple[str, ...]  # all that have it; lines and `address` are those of the first
    kernel: str = ""  # the kernel or device function, demangled
    symbol: str = ""
    address: int | None = None
    context: str = field(default="", repr=False)  # by which a baseline knows it


@dataclass(frozen=True)
class Input:
    """One input of a launch."""

    kind: str  # "argument", "workgroup", "register", "memory", "symbol" or "result"
    name: str
    value: int  # of one dword
    offset: int | None = None  # in the arguments; or for memory, in its buffer
    buffer: int | None = None  # for memory: the offset of the argument that points to it
    span: Span | None = None  # the line that loads or computes it


@dataclass(frozen=True)
class Witness:
    """A launch in which a fault happens. Memory that no input names holds 0."""

    inputs: tuple[Input, ...]
    branches: tuple[Related, ...]  # that the wave ran, each with its way, the latest last
    wave: int
    workgroup_size: int | None = None  # if the kernel states none, and it takes several waves


@dataclass(frozen=True)
class Finding:
    """One fault, or one thing that could not be checked."""

    span: Span
    code: str
    severity: Severity
    message: str
    related: tuple[Related, ...] = ()
    data: Mapping[str, object] = field(default_factory=dict, hash=False)
    fix: Fix | None = None
    label: str = ""  # a few words to show under the range
    source: Span | None = None  # the line of HIP or Triton, if the compiler recorded it
    binary: BinaryPlace | None = None
    witness: Witness | None = None
    # The text of other lines with the same fault. A baseline's entry for one accepts this finding.
    elsewhere: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @property
    def path(self) -> str:
        """The file."""
        return self.span.path

    @property
    def line(self) -> int:
        """The first line."""
        return self.span.line

    @property
    def suspected(self) -> list[str]:
        """For an unknown answer: the codes that it would have if it were shown."""
        codes = self.data.get("suspected")
        return codes if isinstance(codes, list) else []

    @property
    def family(self) -> str:
        """The part of the code before the slash."""
        return self.code.partition("/")[0]
