"""What a buffer's bank conflicts would be under another layout."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from asmlint.analysis.lds.accesses import Access, Pattern
from asmlint.analysis.lds.banks import Conflict, bank_rows, conflict, misalignment
from asmlint.analysis.lds.cures.layouts import BufferLayout, Layout, part_of
from asmlint.isa.lds import BANK_BYTES, Phases
from asmlint.isa.subtargets import Subtarget
from asmlint.program.code import Code

_UNIT = 720  # weights are whole numbers, so that equal costs compare equal


def grain_of(access: Access) -> int:
    """Return the bytes that must stay together, and aligned, for each lane of an access."""
    return max(1 << (access.shape.width - 1).bit_length(), BANK_BYTES)


def bank_span(accesses: Iterable[Access], subtarget: Subtarget) -> int:
    """Return the most bytes that the banks hold side by side for any of some priced accesses."""
    shapes = {access.shape for access in accesses}
    return BANK_BYTES * max(row.banks for shape in shapes for row in bank_rows(subtarget, shape))


def priced(accesses: Iterable[Access], code: Code) -> dict[Access, Conflict]:
    """Return the cost of each access for which the bank tables hold."""
    return {
        access: cost
        for access in accesses
        if not (access.pattern.ranged or misalignment(access))
        and (cost := conflict(access, code.ops[access.index], code.subtarget))
    }


def cycles_after(
    accesses: Iterable[Access], placement: BufferLayout, split: Collection[int], code: Code
) -> dict[int, int]:
    """Return each instruction's most extra cycles, from the tables that findings are made from."""
    worst: dict[int, int] = defaultdict(int)
    patterns: dict[tuple[Pattern, int], Pattern] = {}
    for access in accesses:
        shape = access.shape._replace(pair_stride=0) if access.index in split else access.shape
        cycles = 0
        for start in dict.fromkeys(access.starts):
            at = start - access.window
            origin = placement.old_starts[part_of(placement.old_starts, at)]
            key = access.pattern, (at - origin) % placement.layout.period
            if key not in patterns:
                move, lanes = placement.layout.move, access.pattern.addresses
                moved = tuple([None if to is None else move(key[1] + to) for to in lanes])
                patterns[key] = replace(access.pattern, addresses=moved)
            single = replace(access, shape=shape, pattern=patterns[key], starts=(0,))
            cost = conflict(single, code.ops[access.index], code.subtarget)
            cycles += cost.extra_cycles if cost else 0
        worst[access.index] = max(worst[access.index], cycles)
    return worst


class _Phase(NamedTuple):
    """Lanes that are served together."""

    offsets: tuple[int, ...]  # from the lowest
    grain: int
    slots: int  # the grains that the banks hold side by side


class LayoutCost:
    """Extra cycles, weighted, and quick enough to ask of every layout.

    `weights` has one for each instruction, which its waves and trips share. With `rivals`, every
    grouping of the lanes counts: each row of the tables where they disagree, and rocRoller's runs
    of consecutive lanes, which fill half the banks.
    """

    def __init__(
        self,
        costs: dict[Access, Conflict],
        origins: list[int],
        weights: dict[int, int],
        subtarget: Subtarget,
        rivals: bool = False,
    ) -> None:
        shares = Counter(access.index for access in costs)
        self._phases: Counter[tuple[_Phase, int]] = Counter()
        self._by_period: dict[int, list[tuple[list[int], int, int, int]]] = {}
        known: dict[object, list[tuple[_Phase, int]]] = {}
        for access, cost in sorted(costs.items(), key=lambda item: -item[1].ways):
            if (key := (access.pattern, access.shape)) not in known:
                rows = bank_rows(subtarget, access.shape)
                row = rows[0] if cost.extra_cycles else cost.phases
                groupings = [(row, rivals), *((other, False) for other in rows if rivals)]
                known[key] = [phase for way in groupings for phase in _phases(access, *way)]
            weight = -(-_UNIT * weights[access.index] // shares[access.index])
            for start in {start - access.window for start in access.starts}:
                offset = start - origins[part_of(origins, start)]
                for phase, lowest in known[key]:
                    self._phases[phase, offset + lowest] += weight

    def cost(self, layout: Layout, bound: float = math.inf) -> int:
        """Return a layout's cost, or some number above `bound` as soon as it passes that."""
        move, total = layout.move, 0
        for offsets, grain, slots, weight in self._distinct(layout.period):
            wanted = [move(offset) // grain % slots for offset in offsets]
            if len(banks := set(wanted)) < len(wanted):
                total += weight * (max(map(wanted.count, banks)) - 1)
                if total > bound:
                    break
        return total

    def _distinct(self, period: int) -> list[tuple[list[int], int, int, int]]:
        """Return the phases that differ by more than whole periods, the weightiest first."""
        if period not in self._by_period:
            merged: Counter[tuple[_Phase, int]] = Counter()
            for (phase, lowest), weight in self._phases.items():
                merged[phase, lowest % period] += weight
            self._by_period[period] = [
                (_dwords(phase, lowest), phase.grain, phase.slots, weight)
                for (phase, lowest), weight in merged.most_common()
            ]
        return self._by_period[period]


def _phases(access: Access, row: Phases, consecutive: bool) -> list[tuple[_Phase, int]]:
    """Return the phases of an access, each with its lowest address."""
    grain = grain_of(access)
    slots = row.banks * BANK_BYTES // grain
    phase_of: Callable[[int], int] = (
        (lambda lane: 2 * lane // slots) if consecutive else row.phase_of
    )
    wanted: dict[int, set[int]] = defaultdict(set)
    for lane, address in enumerate(access.pattern.addresses):
        if address is not None:
            wanted[phase_of(lane)].add(address)
    ordered = (sorted(addresses) for addresses in wanted.values() if len(addresses) > 1)
    return [(_Phase(tuple(at - one[0] for at in one), grain, slots), one[0]) for one in ordered]


def _dwords(phase: _Phase, lowest: int) -> list[int]:
    """Return the addresses of the dwords that lanes start in. Narrow lanes may share one."""
    return list({(lowest + offset) & -BANK_BYTES for offset in phase.offsets})
