"""The form of a hazard that wait states do not cure. The rows are in `rdna_hazards`.

Such a hazard is a *chain*: two or more instructions that run in order, with nothing in the gaps
between them that ends it. Selectors may use the tags of `program/decoding/operand_facts.py`, and a side's
operands may also be its written "sources" or "results".
"""

from dataclasses import dataclass
from typing import NamedTuple

from asmlint.isa.hazards.rows import Grade, Instr


class Limit(NamedTuple):
    """So many instructions of some kind end a chain. `s_nop N` is N + 1 of them."""

    number: int
    selector: str
    noun: str


class Gap(NamedTuple):
    """What may lie between two links."""

    limits: tuple[Limit, ...] = ()
    ended_by: str = ""  # selector of the instructions that end the chain
    forgotten_by: str = ""  # the same, but only for the registers that they write
    settled_by: Instr | None = None  # ends it if it touches any register of any first link so far
    by_pairs: bool = False  # an SGPR of the earlier link stands for its aligned pair
    may_be_none: bool = False  # one instruction can be both links
    continues: bool = False  # the count of the gap before goes on
    adds: bool = False  # the later link has a register of its own, which the last must share too


class Remedy(NamedTuple):
    """What to put before a chain's last instruction."""

    instruction: str = ""  # `{}` is that instruction's src0
    fills: bool = False  # as often as the last gap's first limit lacks
    fields: tuple[str, ...] = ()  # of `s_waitcnt_depctr`, each to be 0
    # A modifier of the last instruction that does the same. It waits until no more than so many
    # of what the limit counts are unfinished, so it stands in for the limit's number.
    modifier: str = ""


@dataclass(frozen=True, eq=False)
class Chain:
    """The links that name operands must share a register."""

    code: str
    targets: tuple[str, ...]
    links: tuple[Instr, ...]
    gaps: tuple[Gap, ...]
    remedy: Remedy
    grade: Grade
    evidence: str
    wave_size: int | None = None
    from_start: bool = False  # a kernel's start counts as the first link
    crosses_calls: bool = False  # code that cannot be seen may hold the first link, or the last
