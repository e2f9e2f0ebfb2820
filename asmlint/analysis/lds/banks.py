"""Price an LDS access by the banks that the lanes of each phase want."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from asmlint.analysis.lds.accesses import Access
from asmlint.isa import lds
from asmlint.isa.lds import BANK_BYTES, PHASES, Phases
from asmlint.isa.subtargets import Subtarget
from asmlint.program.ops import Op

_WIDEST = 16  # bytes of one lane's access


class Conflict(NamedTuple):
    """The cost of an access, with its worst phase's busiest bank."""

    ways: int
    extra_cycles: int
    bank: int
    lanes: tuple[int, ...]  # one for each distinct dword that is wanted from that bank
    phases: Phases


class Misalignment(NamedTuple):
    """A lane whose address is not a multiple of the access's size."""

    lane: int
    address: int
    alignment: int


def unlike(accesses: Iterable[Access]) -> list[Access]:
    """Keep the first of those accesses of one instruction that cost and are aligned the same."""
    first: dict[object, Access] = {}
    for access in accesses:
        first.setdefault((access.pattern, access.window, access.starts[0] % _WIDEST), access)
    return list(first.values())


def misalignment(access: Access) -> Misalignment | None:
    """Return the first misaligned lane. The bank tables do not hold for such an access."""
    alignment = 1 << (access.shape.width - 1).bit_length()
    for start in access.starts:
        lane = _misaligned_lane(access.pattern.addresses, start % alignment, alignment)
        if lane is not None:
            return Misalignment(lane, start + (access.pattern.addresses[lane] or 0), alignment)
    return None


@lru_cache(maxsize=1024)
def _misaligned_lane(addresses: tuple[int | None, ...], start: int, alignment: int) -> int | None:
    off = (lane for lane, at in enumerate(addresses) if at is not None and (start + at) % alignment)
    return next(off, None)


def conflict(access: Access, op: Op, subtarget: Subtarget) -> Conflict | None:
    """Return an aligned access's cost, or None if no table prices it."""
    shape = access.shape
    if shape.lane_stride or shape.dma or op.desc.opcode in lds.UNPRICED_OPCODES:
        return None
    costs = []
    for row in bank_rows(subtarget, shape):
        parts = [
            (_cost(access.pattern.addresses, shape.width, start % BANK_BYTES, row), start)
            for start in dict.fromkeys(access.starts)
        ]
        worst, start = max(parts, key=lambda part: part[0].ways)
        cycles = sum(cost.extra_cycles for cost, _ in parts)
        bank = (worst.bank + start // BANK_BYTES) % row.banks
        costs.append(Conflict(worst.ways, cycles, bank, worst.lanes, row))
    return min(costs, key=lambda cost: cost.ways, default=None)


@lru_cache(maxsize=256)
def bank_rows(subtarget: Subtarget, shape: lds.Shape) -> list[Phases]:
    """Return the rows of the phase table that apply to an access."""
    return [
        row
        for row in PHASES
        if subtarget.name in row.targets
        and row.use is shape.use
        and shape.width in row.widths
        and row.paired in (None, bool(shape.pair_stride))
    ]


def worst_conflict(
    accesses: Iterable[Access], op: Op, subtarget: Subtarget
) -> tuple[Access, Conflict] | None:
    """Return the costliest of an instruction's accesses, among those that a table prices."""
    priced = (
        (access, cost)
        for access in accesses
        if not access.pattern.ranged
        and (access.window or not misalignment(access))
        and (cost := conflict(access, op, subtarget))
    )
    return max(priced, key=lambda pair: pair[1][:2], default=None)


def bank_load(
    addresses: Sequence[int | None], width: int, start: int, row: Phases
) -> dict[tuple[int, int], dict[int, int]]:
    """Return, by phase and bank, each dword that is wanted with the first lane that wants it.

    Lanes that want the same dword are served at once, so it counts only once.
    """
    wanted: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for lane, address in enumerate(addresses):
        if address is not None:
            first = (start + address) // BANK_BYTES
            for dword in range(first, first + max(width // BANK_BYTES, 1)):
                wanted[row.phase_of(lane), dword % row.banks].setdefault(dword, lane)
    return wanted


@lru_cache(maxsize=1024)
def _cost(addresses: tuple[int | None, ...], width: int, start: int, row: Phases) -> Conflict:
    wanted = bank_load(addresses, width, start, row)
    ways: dict[int, int] = {}
    for (phase, _), dwords in wanted.items():
        ways[phase] = max(len(dwords), ways.get(phase, 0))
    (_, bank), dwords = max(wanted.items(), key=lambda item: len(item[1]))
    return Conflict(len(dwords), sum(ways.values()) - len(ways), bank, (*dwords.values(),), row)
