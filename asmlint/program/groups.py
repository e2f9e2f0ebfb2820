"""`s_clause` and `s_delay_alu`, which refer to other instructions by counting them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from asmlint.isa.spellings import DELAY
from asmlint.program.code import Code
from asmlint.program.ops import Op
from asmlint.syntax.values import Call, Name, parts

LONGEST_CLAUSE = 64
LONGEST_SKIP = 5
FARTHEST_VALU = 4  # an older result is ready without a delay
_DEPENDENCIES = (
    "NO_DEP",
    *(f"VALU_DEP_{n}" for n in range(1, FARTHEST_VALU + 1)),
    *(f"TRANS32_DEP_{n}" for n in (1, 2, 3)),
    "FMA_ACCUM_CYCLE_1",
    *(f"SALU_CYCLE_{n}" for n in (1, 2, 3)),
)
_SKIPS = ("SAME", "NEXT", *(f"SKIP_{n}" for n in range(1, LONGEST_SKIP)))
_FIELDS = {"instid0": _DEPENDENCIES, "instskip": _SKIPS, "instid1": _DEPENDENCIES}


class DelayAlu(NamedTuple):
    """What the next instruction depends on, and what the one `skip` after that does."""

    first: int = 0
    skip: int = 0
    second: int = 0

    @property
    def text(self) -> str:
        """The instruction."""
        fields = zip(_FIELDS.items(), self if self.second else (self.first, 0, 0), strict=True)
        named = (f"{name}({words[number]})" for (name, words), number in fields if number)
        return f"{DELAY} {' | '.join(named) or 0}"


def delay_of(op: Op) -> DelayAlu | None:
    """Read an `s_delay_alu`."""
    if "delays_alu" not in op.desc.tags or not op.statement.items:
        return None
    if isinstance(number := op.statement.items[0].value, int):
        delay = DelayAlu(number & 15, number >> 4 & 7, number >> 7 & 15)
        known = all(n < len(words) for n, words in zip(delay, _FIELDS.values(), strict=True))
        return delay if known else None
    given = {
        call.name: call.arguments[0].text
        for item in op.statement.items
        for call in parts(item.value)
        if isinstance(call, Call) and call.arguments and isinstance(call.arguments[0], Name)
    }
    return DelayAlu(*(w.index(given[n]) if given.get(n) in w else 0 for n, w in _FIELDS.items()))


def clause_operand(op: Op) -> int | None:
    """Return the operand of an `s_clause`. Its low six bits are one less than the length."""
    value = op.operands.get("simm16") if "starts_clause" in op.desc.tags else None
    return value if isinstance(value, int) else None


def clause_around(code: Code, gap: int) -> range | None:
    """Return the members of the clause that anything put just before an instruction would join."""
    for index in range(gap - 1, max(gap - LONGEST_CLAUSE, 0) - 1, -1):
        if (operand := clause_operand(code.ops[index])) is not None:
            members = range(index + 1, min(index + 2 + operand % LONGEST_CLAUSE, len(code.ops)))
            return members if gap in members else None
    return None


def delays_across(code: Code, gap: int) -> Iterator[tuple[int, DelayAlu]]:
    """Yield each `s_delay_alu` above an instruction that refers to it or to a later one."""
    for index in range(max(gap - 1 - LONGEST_SKIP, 0), gap):
        delay = delay_of(code.ops[index])
        if delay and any(delay) and gap <= index + 1 + (delay.skip if delay.second else 0):
            yield index, delay


def is_counted(code: Code, index: int) -> bool:
    """Say whether taking an instruction away would change what a clause or a delay refers to."""
    return bool(clause_around(code, index)) or any(delays_across(code, index))
