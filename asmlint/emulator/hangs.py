"""Prove that a loop will not end, from two of its trips.

Only the registers that its branches depend on matter. If two trips take one path, change those
registers only by sums and by products with what does not change, and move them by the same steps,
then every later trip does so too until a comparison comes out differently. When that is can be
worked out.
"""

from __future__ import annotations

from math import gcd, inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from asmlint.emulator.instructions.alu import Alu
from asmlint.emulator.instructions.operands import Step
from asmlint.emulator.values.value import Array, Value
from asmlint.isa.registers import VECTOR, members, spell
from asmlint.isa.semantics.expressions import COMPARISONS, Expression
from asmlint.isa.semantics.rows import SOURCES
from asmlint.program.jumps import TRANSFERS
from asmlint.program.ops import Op

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves

ENDLESS_TRIPS = 1 << 26  # more trips than this are taken for a hang too
_LONGEST_TRIP = 5000  # instructions


class Endless(NamedTuple):
    """A loop that goes on as it is."""

    reason: str  # why it does not end
    polls: bool  # another wave could end it by writing to memory


class _Ran(NamedTuple):
    op: Op
    step: Step
    arrays: list[Array]  # of an ALU instruction's expressions
    lanes: Array | None  # that it ran in
    in_part: bool  # EXEC had some lanes off


class Probe:
    """Records two trips that each end with one backward jump."""

    def __init__(self, waves: Waves) -> None:
        self.jump, self._changes = waves.index, waves.machine.timeline.changes
        self._heads = [waves.registers.copy()]
        self._trips: list[list[_Ran]] = [[]]

    def record(self, waves: Waves, op: Op, step: Step) -> bool:
        """Note an instruction that is about to run. Return False if the trip has grown too long."""
        is_plain = isinstance(step, Alu) and len(step.elements) == 1
        arrays = (
            step.evaluator.arrays([v.array for v in step.inputs(waves)])
            if isinstance(step, Alu) and is_plain
            else []
        )
        lanes = waves.lanes if "valu" in op.desc.tags else waves.active
        self._trips[-1].append(_Ran(op, step, arrays, lanes, waves.lanes is not waves.active))
        return len(self._trips[-1]) < _LONGEST_TRIP

    def end_trip(self, waves: Waves) -> bool:
        """Note that the jump was taken again. Return whether there are two trips now."""
        self._heads.append(waves.registers.copy())
        self._trips.append([])
        return len(self._heads) == 3

    def verdict(self, waves: Waves) -> Endless | None:
        """Return why the loop does not end, or None if that was not proved."""
        first, second = self._trips[:2]
        if [ran.op for ran in first] != [ran.op for ran in second]:
            return None
        wanted, needed = _slice(second)
        varying = 0
        for register in members(wanted):
            a, b, c = (head[waves.machine.launch.place_of(register)] for head in self._heads)
            if waves.chosen(b.array - a.array != c.array - b.array, waves.active).any():
                return None
            varying |= _differ(waves, a, b) << register
        polls = any(
            "load" in ran.op.desc.tags and mask for ran, mask in zip(second, needed, strict=True)
        )
        if polls and waves.machine.timeline.changes != self._changes:
            return None
        trips, stepping = inf, varying
        for earlier, ran, mask in zip(first, second, needed, strict=True):
            if ran.op.desc.tags & TRANSFERS and ran.op.reads & varying:
                return None
            outcome = (
                _follow(waves, earlier, ran, mask, varying)
                if mask and ran.op.reads & varying
                else (0, inf)
            )
            if outcome is None:
                return None
            varying = varying & ~_replaced(ran) | outcome[0]
            trips = min(trips, outcome[1])
        if trips < ENDLESS_TRIPS or varying & wanted & ~stepping:
            return None
        if not stepping:
            return Endless(
                "no wave changes what it waits for"
                if polls
                else "nothing that its branches test changes",
                polls,
            )
        never = (
            "never makes a branch go the other way"
            if trips == inf
            else f"takes {int(trips):,} more trips to end it"
        )
        return Endless(f"{spell(stepping)} changes by a fixed step that {never}", polls)


def _differ(waves: Waves, one: Value, other: Value) -> bool:
    return bool(waves.chosen(one.array != other.array, waves.active).any())


def _replaced(ran: _Ran) -> int:
    return ran.op.replaces & ~VECTOR if ran.in_part else ran.op.replaces


def _slice(trip: list[_Ran]) -> tuple[int, list[int]]:
    """Return the registers that the branches depend on, and those of them that each step writes."""
    wanted = 0
    while True:
        live, needed = wanted, []
        for ran in reversed(trip):
            needed.append(written := ran.op.writes & live)
            if written or ran.op.desc.tags & TRANSFERS:
                live = live & ~_replaced(ran) | ran.op.reads
        if not live & ~wanted:
            return wanted, needed[::-1]
        wanted |= live


def _follow(
    waves: Waves, earlier: _Ran, ran: _Ran, needed: int, varying: int
) -> tuple[int, float] | None:
    """Return the results that step too, and the trips until any other changes; None if unknown."""
    op, step = ran.op, ran.step
    if not (isinstance(step, Alu) and ran.arrays) or op.modifiers:
        return None
    evaluator, trips = step.evaluator, inf
    steps: dict[Expression, bool | None] = {}  # None where it changes in some other way
    for node in evaluator.nodes:
        own = [steps[one] for one in node.arguments]
        if node.operation == "input":
            named = SOURCES.get(str(node.value), "vdst sdst" if node.value == "old" else "")
            is_varying = bool(
                (op.registers(named) if named else op.reads & ~op.registers("sources")) & varying
            )
            steps[node] = (
                is_varying
                if node.type.bits == 32 and node.type.is_integer
                else None
                if is_varying
                else False
            )
        elif None in own or not any(own):
            steps[node] = None if None in own else False
        elif node.operation in COMPARISONS:
            steps[node] = False
        else:
            is_scaled = (
                own.count(True) == 1
                if node.operation == "mul"
                else node.operation == "shl" and not own[1]
            )
            steps[node] = (
                True if is_scaled or node.operation in ("add", "sub", "reinterpret") else None
            )
    stepping = 0
    for name, place in evaluator.results.items():
        root = evaluator.nodes[place]
        vector = op.registers("vdst")
        written = (
            op.writes & ~op.registers("results")
            if name in ("scc", "exec")
            else op.writes & ~vector
            if root.type.bits == 1
            else vector or op.registers("sdst")
        )
        if not written & needed:
            continue
        if steps[root] is None:
            return None
        stepping |= written if steps[root] else 0
        for node in _comparisons(root):
            if any(steps[one] for one in node.arguments):
                sides = [
                    trip.arrays[evaluator.places[one]]
                    for one in node.arguments
                    for trip in (earlier, ran)
                ]
                trips = min(trips, _trips_until_change(waves, node, sides, ran.lanes))
    return stepping, trips


def _comparisons(node: Expression) -> list[Expression]:
    inner = [found for one in node.arguments for found in _comparisons(one)]
    return [*inner, node] if node.operation in COMPARISONS else inner


def _trips_until_change(
    waves: Waves, node: Expression, sides: list[Array], lanes: Array | None
) -> float:
    """Return a number of trips for which a comparison is sure to come out as it did in both."""
    whole = np.broadcast_arrays(*sides)
    type_, soonest = node.arguments[0].type, inf
    for a0, a1, b0, b1 in set(
        zip(*(waves.chosen(side, lanes).tolist() for side in whole), strict=True)
    ):
        if node.operation in ("eq", "ne"):
            gap, step = (a1 - b1) % 2**32, (a1 - a0 - b1 + b0) % 2**32
            common = gcd(step, 2**32)
            if step and gap % common == 0:
                period = 2**32 // common
                soonest = min(soonest, -gap // common * pow(step // common, -1, period) % period)
            continue
        for value, step in ((a1, a1 - a0), (b1, b1 - b0)):  # until it wraps
            if step:
                soonest = min(
                    soonest, ((type_.greatest if step > 0 else type_.least) - value) // step
                )
        gap, step = a1 - b1, a1 - a0 - b1 + b0
        if step and gap * step <= 0:
            soonest = min(soonest, -gap // step)
    return soonest
