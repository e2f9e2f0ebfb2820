"""The form of a row of the hazard table, for every generation.

A hazard is a *producer* and a later *consumer* that share a register, with too little between them.
On gfx9 what must lie between is always a number of wait states:

    Hazard("trans-result", FROM_CDNA3, Instr("trans", "writes"), Instr("valu !trans", "reads"),
           1, ERROR, AGREED)

Later generations count other things, or need a certain wait. Their rows have a `Gap` in place of
the number, and a `Remedy`. A few need further instructions, or *links*, between the two.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import cached_property
from typing import Literal, NamedTuple

from asmlint.isa.instructions import operand_names
from asmlint.isa.selectors import check_selectors
from asmlint.isa.subtargets import SUBTARGETS

_ROLES = frozenset(("reads", "writes", "sources", "results"))


class Grade(IntEnum):
    """How sure it is that breaking a row does harm."""

    PEDANTIC = 0  # LLVM pads, the manuals do not ask
    WARNING = 1  # one authority asks with good reason, or tuned kernels ignore the manual
    ERROR = 2  # the manual and LLVM agree, or hardware failed


class Mitigation(Enum):
    """A reason why a gap that is too short on paper may be long enough. It makes a warning."""

    MATRIX_TIMING = "the matrix unit's own timing may make up the rest"
    SCALAR_STALL = "a scalar instruction in between stalls on a VALU result, which may be enough"


class Instr(NamedTuple):
    """The instructions that can be one link of a hazard, and the registers of them that matter.

    `operands` has operand names such as `src0`, or any of `reads` and `writes` (with the implicit
    registers), `sources` and `results` (without). If it is empty, no register need be shared.
    """

    selector: str
    operands: str = ""
    among: int = -1  # only these registers count


class Limit(NamedTuple):
    """So many instructions of some kind end a gap. `s_nop N` is N + 1 of them."""

    number: int | Mapping[int, int]  # a mapping goes by the passes of the producer
    selector: str = ""
    noun: str = "wait state"

    def after(self, passes: int) -> int:
        """Return the number for a producer of so many passes."""
        return self.number if isinstance(self.number, int) else self.number.get(passes, 0)


class Gap(NamedTuple):
    """What ends the danger after one link of a hazard."""

    limit: Limit | None = None
    ended_by: str = ""  # selector of the instructions that end it at once
    forgotten_by: str = ""  # the same, but only for the registers that they write
    second_limit: Limit | None = None  # whichever is reached first ends it
    settled_by: Instr | None = None  # ends it if it touches a register of any producer so far
    by_pairs: bool = False  # an SGPR of the earlier link stands for its aligned pair
    may_be_none: bool = False  # one instruction can be the links on both sides
    continues: bool = False  # the count of the gap before goes on
    adds: bool = False  # the later link has a register of its own, which the consumer must share


class Remedy(NamedTuple):
    """What to put just before the consumer."""

    instruction: str = ""  # `{}` is the consumer's src0
    fills: bool = False  # as often as the last gap's limit lacks
    fields: tuple[str, ...] = ()  # of `s_waitcnt_depctr`, each to be 0
    # A modifier of the consumer that does the same. It waits until no more than so many of what
    # the limit counts are unfinished, so it stands in for the limit's number.
    modifier: str = ""


@dataclass(frozen=True, eq=False)
class Hazard:
    """One row. `code` names its rule, which is `hazard/CODE`."""

    code: str
    targets: tuple[str, ...]
    producer: Instr
    consumer: Instr
    distance: int | Mapping[int, int] | Gap  # after the producer; numbers are wait states
    grade: Grade
    evidence: str
    remedy: Remedy | None = None  # with none, nops go wherever the fewest will do
    then: tuple[tuple[Instr, Gap], ...] = ()  # the links between, each with the gap after it
    wave_size: int | None = None
    from_start: bool = False  # a kernel's start counts as a producer
    crosses_calls: bool = False  # code that cannot be seen may hold the producer or the consumer
    # For rows of wait states:
    overlap: Literal["any", "exact", "partial"] = "any"
    same_opcode: bool | None = None
    via: str = ""  # selector of an instruction that must lie between the two
    mitigation: Mitigation | None = None

    def __post_init__(self) -> None:
        if isinstance(self.distance, Gap) != (self.remedy is not None):
            raise ValueError(f"{self.code}: a row has a remedy exactly if it has a `Gap`")
        if unknown := set(self.targets) - set(SUBTARGETS):
            raise ValueError(f"{self.code}: there is no target {min(unknown)}")
        roles = {role for link in self.links for role in link.operands.split()}
        if unknown := roles - _ROLES - operand_names():
            raise ValueError(f"{self.code}: no instruction has an operand {min(unknown)}")
        check_selectors(self.via, *(link.selector for link in self.links))
        for gap in self.gaps:
            parts = gap.limit, gap.second_limit, gap.settled_by
            check_selectors(gap.ended_by, gap.forgotten_by, *(p.selector for p in parts if p))

    @cached_property
    def links(self) -> tuple[Instr, ...]:
        """The producer, any links between, and the consumer."""
        return self.producer, *(link for link, _ in self.then), self.consumer

    @cached_property
    def gaps(self) -> tuple[Gap, ...]:
        """The gap after each link but the consumer."""
        first = self.distance if isinstance(self.distance, Gap) else Gap(Limit(self.distance))
        return first, *(gap for _, gap in self.then)

    @cached_property
    def limit(self) -> Limit | None:
        """What is counted just before the consumer."""
        return self.gaps[-1].limit

    def needs(self, passes: int = 0) -> int:
        """Return how much of that is due. A gap with no limit needs its one remedy."""
        return self.limit.after(passes) if self.limit else 1


# Evidence that many rows share. docs/reference/hardware.md says how each source was read.
AGREED = "LLVM 22 and the MI300 or CDNA4 ISA guide agree"
LLVM_ONLY = "LLVM 22 pads it; the ISA guides have no such row"
MANUAL_ONLY = "the MI300 ISA guide asks for it; LLVM 22 does not pad it"
