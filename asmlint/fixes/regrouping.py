"""Keep `s_clause` and `s_delay_alu` true when instructions are inserted near them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from asmlint.isa import spellings
from asmlint.program.groups import (
    FARTHEST_VALU,
    LONGEST_CLAUSE,
    LONGEST_SKIP,
    DelayAlu,
    clause_around,
    clause_operand,
    delay_of,
    delays_across,
)
from asmlint.program.jumps import TRANSFERS
from asmlint.program.kernels import Program
from asmlint.program.ops import Op
from asmlint.program.places import Place
from asmlint.rules.raw_findings import Need

# These apply to the next instruction, so what that one needs goes above them.
_HEADS = frozenset(("starts_clause", "delays_alu", "scale_prefix"))


class Regrouping(NamedTuple):
    """What must change along with an insertion."""

    rewrites: dict[int, str]  # an empty text takes the instruction away
    added: tuple[str, ...]  # to insert too, below the rest


class Groups:
    """Knows the clauses, delays and scale prefixes of one program."""

    def __init__(self, program: Program) -> None:
        self._program, self._code, self._ops = program, program.code, program.code.ops

    @cached_property
    def exist(self) -> bool:
        """Whether there are any."""
        return any(op.desc.tags & _HEADS for op in set(self._ops))

    @cached_property
    def _entries(self) -> set[int]:
        """Compilers put labels for debug information anywhere, and nothing jumps to those."""
        labelled = {at for name, at in self._code.labels.items() if not name.startswith(".Ltmp")}
        return labelled.union(
            self._code.preload_entries.values(), *self._program.jumps.targets.values()
        )

    def lifted(self, need: Need, whole_clause: bool) -> Need:
        """Move a need above the prefix, delay or clause before it, or above all of its clause."""
        at = start = need.place.at
        if need.place.below:
            return need
        members = clause_around(self._code, at)
        if whole_clause and members and need.after and not need.barrier:
            is_entered = not self._entries.isdisjoint(range(members.start, at + 1))
            if not is_entered and not any(members.start <= one < at for one in need.after):
                start = members.start
        while start and start not in self._entries and self._ops[start - 1].desc.tags & _HEADS:
            start -= 1
        return need.moved_up(Place(start), self._ops[start:at]) or need

    def around(self, gap: int, instructions: Sequence[str]) -> Regrouping | None:
        """Return what keeps every group true if instructions go just before another."""
        rewrites, restart = self._split_clause(gap)
        across = list(delays_across(self._code, gap))
        if rewrites is None or any(index + 1 == gap for index, _ in across):
            return None
        delays = dict(
            self._aged(gap, sum(text.startswith(spellings.VECTOR_PREFIX) for text in instructions))
        )
        added = []
        for index, delay in across:
            delay = delays.get(index, delay)
            rewrites |= {
                at: spellings.nop() for at, text in rewrites.items() if not text and at > index
            }
            skip = delay.skip + len(instructions) + len(restart)
            if skip <= LONGEST_SKIP and len(across) == 1:
                delays[index] = delay._replace(skip=skip)
                continue
            delays[index] = DelayAlu(delay.first)
            left = index + 1 + delay.skip - gap + len(restart)
            added.append(DelayAlu(0, left, delay.second) if left else DelayAlu(delay.second))
        if len(added) > 1 or any(delay.skip > LONGEST_SKIP for delay in added):
            return None
        changed = {i: new.text for i, new in delays.items() if new != delay_of(self._ops[i])}
        return Regrouping(rewrites | changed, (*(d.text for d in added if any(d)), *restart))

    def _split_clause(self, gap: int) -> tuple[dict[int, str] | None, list[str]]:
        """Return the clause's new text, and the head of its second part. One member is none."""
        if not (members := clause_around(self._code, gap)):
            return {}, []
        if gap == members.start:
            return None, []
        head = members.start - 1
        flags = (clause_operand(self._ops[head]) or 0) & -LONGEST_CLAUSE

        def clause(length: int) -> str:
            return f"{spellings.CLAUSE} {flags | length - 1:#x}" if length > 1 else ""

        rest = "" if "salu" in self._ops[gap].desc.tags else clause(members.stop - gap)
        return {head: clause(gap - members.start)}, [rest] if rest else []

    def _aged(self, gap: int, valus: int) -> Iterator[tuple[int, DelayAlu]]:
        """Yield the delays that count VALU instructions back across a gap that gains some."""
        if not valus:
            return
        passed = {}  # for each instruction from the gap on, the VALU instructions since it
        count = 0
        for index in range(gap, len(self._ops)):
            passed[index] = count
            op = self._ops[index]
            count += _counts_as_valu(op)
            if count >= FARTHEST_VALU or (
                op.desc.tags & TRANSFERS and "conditional" not in op.desc.tags
            ):
                break

        def aged(dependency: int, user: int) -> int:
            if passed.get(user, FARTHEST_VALU) < dependency <= FARTHEST_VALU:
                return dependency + valus if dependency + valus <= FARTHEST_VALU else 0
            return dependency

        for index in range(max(gap - 1 - LONGEST_SKIP, 0), gap + len(passed)):
            if delay := delay_of(self._ops[index]):
                first, skip, second = delay
                yield index, DelayAlu(aged(first, index + 1), skip, aged(second, index + 1 + skip))


def _counts_as_valu(op: Op) -> bool:
    """Transcendental instructions have a count of their own, which gfx1250's WMMA shares."""
    return "valu" in op.desc.tags and op.desc.tags.isdisjoint(("trans", "xdl", *_HEADS))
