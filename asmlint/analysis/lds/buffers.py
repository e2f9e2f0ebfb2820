"""Divide LDS into buffers: regions whose writers and readers must agree on one layout."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.lds.races.intervals import Interval
from asmlint.analysis.lds.reaching_writes import exchanges
from asmlint.isa.lds import BANK_BYTES, Use
from asmlint.program.kernels import Kernel
from asmlint.syntax.cancellation import checkpoint

_WIDEST_PADDING = 64


@dataclass(eq=False)
class Buffer:
    """Bytes from `start` up to `end`. Buffers overlap where memory is used again for other data.

    If `window` is not 0 the base is unknown, and addresses count from it: an access's own
    addresses are `window` higher.
    """

    start: int
    end: int
    window: int
    instructions: list[int]
    parts: list[tuple[int, int]]  # several if other buffers lie between, as in A0 B0 A1 B1
    ceiling: int  # the end of the highest buffer, this one too, that may be in use with it

    def accesses(self, lds: LdsBehaviour) -> list[Access]:
        """Return what every wave and trip was seen to do to it."""
        found = (access for index in self.instructions for access in lds.accesses[index])
        return [access for access in found if access.window == self.window and access.dwords]


@dataclass(eq=False)
class _Group:
    instructions: set[int]
    dwords: int  # one bit for each that is touched
    hull: int  # with those between the lanes of an access
    intervals: set[Interval]
    layouts: set[Hashable]
    registers: set[int]
    uses: set[Use]

    def absorb(self, other: _Group) -> None:
        self.instructions |= other.instructions
        self.dwords |= other.dwords
        self.hull |= other.hull
        self.intervals |= other.intervals
        self.layouts |= other.layouts
        self.registers |= other.registers
        self.uses |= other.uses

    @property
    def one_sided(self) -> bool:
        return self.uses in ({Use.READ}, {Use.WRITE})


def buffers(kernel: Kernel, lds: LdsBehaviour) -> list[Buffer]:
    """Return a kernel's buffers, lowest first. An access that was not recovered is in none."""
    by_window: dict[int, dict[int, list[Access]]] = defaultdict(lambda: defaultdict(list))
    for index, accesses in lds.accesses.items():
        for access in accesses:
            if access.dwords:
                by_window[access.window][index].append(access)
    intervals: dict[int, set[Interval]] = defaultdict(set)
    for interval in lds.intervals:
        for index in {one.touch.site.at for visit in interval.visits for one in visit.placed}:
            intervals[index].add(interval)
    found: list[Buffer] = []
    for window, members in by_window.items():
        owners = {i: _group(kernel, members[i], intervals[i]) for i in sorted(members)}
        for writer, reader in exchanges(lds, window):
            if (kept := owners[writer]) is not (gone := owners[reader]):
                kept.absorb(gone)
                owners.update(dict.fromkeys(gone.instructions, kept))
        groups = _joined(_adopted(list(dict.fromkeys(owners.values()))))
        found += (_buffer(group, groups, window) for group in groups)
    return sorted(found, key=lambda one: (one.window, one.start, one.instructions))


def _group(kernel: Kernel, accesses: list[Access], intervals: set[Interval]) -> _Group:
    index, shape, window = accesses[0].index, accesses[0].shape, accesses[0].window
    dwords = hull = 0
    for access in accesses:
        dwords |= access.footprint >> window // BANK_BYTES
        for start in access.starts:
            low = max(start - window, 0) // BANK_BYTES
            high = -(-(start - window + access.pattern.bytes.bit_length()) // BANK_BYTES)
            hull |= (1 << max(high - low, 0)) - 1 << low
    hull &= (1 << dwords.bit_length()) - 1
    layouts: set[Hashable] = {(shape, access.pattern) for access in accesses}
    registers = {kernel.code.ops[index].registers(shape.address)}
    return _Group({index}, dwords, hull, set(intervals), layouts, registers, {shape.use})


def _adopted(groups: list[_Group]) -> list[_Group]:
    """Give a write that nothing reads, or a read of nothing, to the group that it overlaps most."""
    for orphan in [group for group in groups if group.one_sided]:
        others = [g for g in groups if g is not orphan and g.dwords & orphan.dwords]
        if others and orphan.one_sided:
            claims = [
                (bool(g.layouts & orphan.layouts), (g.dwords & orphan.dwords).bit_count())
                for g in others
            ]
            others[claims.index(max(claims))].absorb(orphan)
            groups.remove(orphan)
    return groups


def _joined(groups: list[_Group]) -> list[_Group]:
    while True:
        checkpoint()
        gone: set[_Group] = set()
        for first, second in combinations(groups, 2):
            if first not in gone and second not in gone and _belong_together(first, second):
                first.absorb(second)
                gone.add(second)
        if not gone:
            return groups
        groups = [group for group in groups if group not in gone]


def _belong_together(first: _Group, second: _Group) -> bool:
    """Say whether two groups that pass each other no data are still one buffer."""
    alike = first.layouts == second.layouts
    if first.dwords & second.dwords:
        return alike  # trips of an unrolled loop; otherwise the memory has a second purpose
    interleaved = first.hull & second.hull and not first.intervals.isdisjoint(second.intervals)
    if interleaved or (alike and first.registers == second.registers):
        return True
    # Slices of one tile that immediates tell apart, even one that is never read.
    orders = (first, second), (second, first)
    alike |= any(one.one_sided and one.layouts <= other.layouts for one, other in orders)
    return alike and bool(first.registers & second.registers) and _touch(first.hull, second.hull)


def _touch(first: int, second: int) -> bool:
    """Say whether no more than a row's padding lies between two sets of dwords."""
    return any(
        max(low - other_high, other_low - high) * BANK_BYTES <= _WIDEST_PADDING
        for low, high in _runs(first)
        for other_low, other_high in _runs(second)
    )


def _buffer(group: _Group, groups: Iterable[_Group], window: int) -> Buffer:
    beside = 0
    for other in groups:
        if not other.dwords & group.dwords:
            beside |= other.dwords
    runs: list[tuple[int, int]] = []
    for low, high in _runs(group.hull):
        if runs and not beside >> runs[-1][1] & (1 << low - runs[-1][1]) - 1:
            low = runs.pop()[0]
        runs.append((low, high))
    parts = [(BANK_BYTES * low, BANK_BYTES * high) for low, high in runs]
    ceiling = BANK_BYTES * (beside | group.hull).bit_length()
    return Buffer(parts[0][0], parts[-1][1], window, sorted(group.instructions), parts, ceiling)


def _runs(bits: int) -> Iterator[tuple[int, int]]:
    """Yield where each run of ones starts and stops."""
    while bits:
        lowest = bits & -bits
        carried = bits + lowest
        yield lowest.bit_length() - 1, (carried & -carried).bit_length() - 1
        bits &= carried
