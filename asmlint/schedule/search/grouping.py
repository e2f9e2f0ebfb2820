"""Write `s_clause` and `s_delay_alu` for a region's new order."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from asmlint.isa import spellings
from asmlint.isa.registers import EXEC
from asmlint.program.code import Code
from asmlint.program.groups import (
    FARTHEST_VALU,
    LONGEST_CLAUSE,
    LONGEST_SKIP,
    DelayAlu,
    clause_around,
    clause_operand,
    delay_of,
)
from asmlint.program.ops import Op
from asmlint.schedule.graph.nodes import Node
from asmlint.schedule.hazards import HazardModel
from asmlint.schedule.rewriting import ScheduledPiece
from asmlint.schedule.surroundings import Surroundings

_FARTHEST_TRANS = 3
_TRANS, _SALU = FARTHEST_VALU, 9  # as `DelayAlu` numbers its dependencies


def with_clauses(
    entries: Sequence[ScheduledPiece], code: Code, hazards: HazardModel
) -> list[ScheduledPiece]:
    """Start a clause wherever members of one old clause still follow each other."""

    def clause_of(entry: ScheduledPiece) -> range | None:
        is_member = entry.piece and entry.ops and entry.ops[0].desc.wait_events
        return clause_around(code, entry.piece.indices.start) if entry.piece and is_member else None

    result: list[ScheduledPiece] = []
    for old, group in groupby(entries, clause_of):
        members = list(group)
        ops = [op for entry in members for op in entry.ops]
        is_whole = old and all(one.piece and one.piece.indices[-1] in old for one in members)
        if old and is_whole and len(ops) > 1 and _are_independent(ops):
            flags = (clause_operand(code.ops[old.start - 1]) or 0) & -LONGEST_CLAUSE
            head = hazards.decode(f"{spellings.CLAUSE} {flags | len(ops) - 1:#x}")
            result.append(ScheduledPiece(None, [head]))
        result += members
    return result


def _are_independent(ops: Sequence[Op]) -> bool:
    written = 0
    for op in ops:
        if op.reads & written:
            return False
        written |= op.writes
    return True


def keep_later_delays_true(
    nodes: Sequence[Node], stop: int, around: Surroundings, rewritten: Container[int]
) -> None:
    """Keep the last VALU instructions of a region last, if a delay after it counts back to them."""
    for is_slow in (False, True):
        depth = max(_depth(way, is_slow, around, rewritten) for way in around.ways(stop, True))
        counted = [n for n in nodes if any(_is_counted(op, is_slow) for op in n.piece.ops)]
        for at in range(max(len(counted) - depth, 0), len(counted)):
            counted[at].before.update(counted[:at])


def _is_counted(op: Op, is_slow: bool) -> bool:
    return "valu" in op.desc.tags and ("trans" in op.desc.tags) == is_slow


def _depth(
    way: Sequence[int], is_slow: bool, around: Surroundings, rewritten: Container[int]
) -> int:
    """Return how many instructions from before a way its delays count."""
    ops, depth = [around.ops[index] for index in way], 0
    base, farthest = (_TRANS, _FARTHEST_TRANS) if is_slow else (0, FARTHEST_VALU)
    for at, index in enumerate(way):
        if index not in rewritten and (delay := delay_of(ops[at])):
            for dependency, user in ((delay.first, at + 1), (delay.second, at + 1 + delay.skip)):
                if 0 < dependency - base <= farthest:
                    passed = sum(_is_counted(op, is_slow) for op in ops[:user])
                    depth = max(depth, dependency - base - passed)
    return depth


def with_delays(entries: Sequence[ScheduledPiece], hazards: HazardModel) -> list[ScheduledPiece]:
    """Put a delay above each instruction that uses a fresh ALU result, two to one where it can."""
    ops = [op for entry in entries for op in entry.ops]
    starts, position = {}, 0  # a delay cannot go inside a macro
    for number, entry in enumerate(entries):
        if entry.ops:
            starts[position] = number
        position += len(entry.ops)
    delays: dict[int, DelayAlu] = {}
    last = None
    for at, dependency in _dependencies(ops):
        if last is not None and not delays[last].second and at - last <= LONGEST_SKIP:
            delays[last] = DelayAlu(delays[last].first, at - last, dependency)
        elif at in starts:
            delays[at], last = DelayAlu(dependency), at
    result = list(entries)
    for at in sorted(delays, reverse=True):
        result.insert(starts[at], ScheduledPiece(None, [hazards.decode(delays[at].text)]))
    return result


def _dependencies(ops: Sequence[Op]) -> Iterator[tuple[int, int]]:
    """Yield each VALU instruction that would stall for a result, with what it waits for."""
    valus: list[int] = []  # what the latest wrote, or 0 once that has been waited for
    slow: list[int] = []
    scalar = 0
    for at, op in enumerate(ops):
        tags = op.desc.tags
        if "valu" in tags:
            reads = op.reads & ~EXEC
            if "multiplies_matrices" in tags:  # an accumulator is forwarded
                reads &= ~op.writes
            if distance := _settle(slow, reads, _FARTHEST_TRANS):
                yield at, _TRANS + distance
            elif distance := _settle(valus, reads, FARTHEST_VALU):
                yield at, distance
            elif scalar & reads:
                yield at, _SALU
            (slow if "trans" in tags else valus).append(op.writes)
        elif not tags.isdisjoint(("vmem", "ds")):  # these wait for all VALU results
            valus, slow = [], []
        scalar = op.writes if "salu" in tags else 0


def _settle(results: list[int], reads: int, farthest: int) -> int:
    """Return how far back the latest result that is read lies, and drop it and all older ones."""
    for distance, writes in enumerate(reversed(results[-farthest:]), 1):
        if writes & reads:
            del results[: len(results) - distance + 1]
            return distance
    return 0
