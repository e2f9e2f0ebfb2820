"""The form of a generation's wait counters. The rows are in `counter_sets`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from asmlint.isa.selectors import check_selectors
from asmlint.isa.spellings import COMBINED_WAIT, DEPENDENCY_WAIT

Fields = tuple[tuple[int, int], ...]  # (lowest bit, width) in an operand, the low part first


@dataclass(frozen=True, eq=False)
class Counter:
    """One counter, and the instruction that waits on it."""

    name: str
    maximum: int  # the count that waits for nothing
    mnemonic: str
    operand: str  # a format; counters that share a mnemonic are written side by side
    stalls: bool = False  # an instruction that would overflow it stalls until an older one ends


def field_of(operand: int, fields: Fields) -> int:
    """Extract a count from a numeric operand."""
    count = 0
    for low, width in reversed(fields):
        count = count << width | operand >> low & (1 << width) - 1
    return count


@dataclass(frozen=True, eq=False)
class WaitEvent:
    """A class of operations on one counter, like LLVM's `WaitEventType`.

    If it is ordered, a wait for N ends every operation that has N younger ones of the same class
    behind it. If not, only a wait for 0 ends anything.
    """

    name: str
    selector: str
    counter: Counter
    ordered: bool
    evidence: str
    holds: str = "writes"  # the registers that stay busy, as for `Op.registers`
    among: int = -1
    hold_nothing: str = ""  # selector of the operations that only count
    users: str = ""  # selector of the instructions that need a wait
    others_wait: bool = False  # any other instruction that overwrites a source stalls as for a wait
    counts_twice: str = ""  # selector
    lands_in_order: bool = False  # so a load may overwrite what another of its sort brings
    drained_by: str = ""  # selector of the instructions that wait for all of it by themselves
    ends_first: bool = False  # an operation that has ended on another counter has ended here too
    only: str = ""  # "expert" if it needs that scheduling mode, "xnack" if XNACK may be on
    rarely_fails: bool = False  # a missing wait is only a warning
    harmless: str = ""  # selector of the operations for which a missing wait is only a hint

    def __post_init__(self) -> None:
        check_selectors(self.selector, self.hold_nothing, self.users, self.counts_twice)
        check_selectors(self.drained_by, self.harmless)

    @cached_property
    def holds_sources(self) -> bool:
        """Whether it is what an operation reads, and not its result, that stays busy."""
        return self.holds != "writes"


@dataclass(frozen=True, eq=False)
class CounterSet:
    """The counters of one generation."""

    events: tuple[WaitEvent, ...]
    # For each opcode that waits: where each count is in its operand. No fields means 0.
    waits: Mapping[str, Mapping[Counter, Fields]]
    lds: WaitEvent  # of DS instructions
    memory: WaitEvent  # of vector loads

    @cached_property
    def counters(self) -> dict[str, Counter]:
        """Each by its name, in the order in which they are written."""
        return {counter.name: counter for found in self.waits.values() for counter in found}


def wait_instructions(counts: Mapping[Counter, int]) -> list[str]:
    """Write the waits for these counts, with their fields in the assembler's order."""
    operands: dict[str, list[str]] = {}
    for counter in sorted(counts, key=lambda counter: (_ORDER.find(counter.name), counter.name)):
        operands.setdefault(counter.mnemonic, []).append(counter.operand.format(counts[counter]))
    return [" ".join((mnemonic, *fields)) for mnemonic, fields in operands.items()]


def dependency_wait(counters: CounterSet, fields: Mapping[str, int]) -> str:
    """Write a wait on some fields of `s_waitcnt_depctr`, by the name that a generation has."""
    mnemonic = (
        counters.counters["va_vdst"].mnemonic if "va_vdst" in counters.counters else DEPENDENCY_WAIT
    )
    return " ".join((mnemonic, *(f"depctr_{name}({fields[name]})" for name in sorted(fields))))


def with_field(operand: int, fields: Fields, count: int) -> int:
    """Return a numeric operand with one count changed."""
    for low, width in fields:
        mask = (1 << width) - 1
        operand, count = operand & ~(mask << low) | (count & mask) << low, count >> width
    return operand


def spell_wait(counts: Mapping[Counter, int]) -> str:
    """Write the waits for these counts on one line. Before gfx10 that is one instruction."""
    return "; ".join(wait_instructions(counts)) or COMBINED_WAIT


_ORDER = "vmcnt expcnt lgkmcnt"
