"""Search for the padding or swizzle that rids a buffer of its bank conflicts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.banks import Conflict
from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.lds.buffers import Buffer
from asmlint.analysis.lds.cures.advice import Cure, caveats
from asmlint.analysis.lds.cures.costs import LayoutCost, bank_span, cycles_after, grain_of, priced
from asmlint.analysis.lds.cures.layouts import (
    BufferLayout,
    Layout,
    RowPadding,
    Swizzle,
    paddings,
    part_of,
    xor_swizzles,
)
from asmlint.analysis.lds.cures.limits import AddressChange, Limits
from asmlint.analysis.lds.cures.room import Room
from asmlint.isa.lds import BANK_BYTES
from asmlint.program.kernels import Kernel
from asmlint.syntax.cancellation import checkpoint

__all__ = ["Cure", "cures"]

LOOP_WEIGHT = 8  # of an instruction in a loop, against one outside
STRIDES = 4  # the commonest distances between lanes, which are tried as the length of a row
ROWS_AT_ONCE = (1, 2, 4, 8)
MOST_TWISTS, SWIZZLES_EXTENDED = 3, 2
FINALISTS = 6  # of each kind, which are priced in full


def cures(buffer: Buffer, kernel: Kernel, lds: LdsBehaviour) -> list[Cure]:
    """Return other layouts for a buffer, best first; none if it has no conflict or none helps.

    These are the best full cure of each kind. If none of those fits, the best partial cure that
    does comes before them.
    """
    accesses = buffer.accesses(lds)
    costs = priced(accesses, kernel.code)
    if not any(cost.extra_cycles for cost in costs.values()):
        return []
    search = _LayoutSearch(buffer, kernel, lds, accesses, costs)
    kinds = [search.finalists(search.paddings()), search.finalists(search.swizzles())]
    if removed := search.present_padding(accesses):
        kinds[1] += search.finalists(search.swizzles(removed))
    full = [min(whole, key=_rank) for kind in kinds if (whole := [c for c in kind if not c.left])]
    if not any(cure.fits for cure in full):
        partial = [cure for kind in kinds for cure in kind if cure.left and cure.fits]
        full += sorted(partial, key=_rank)[:1]
    return sorted(full, key=_rank)


def _rank(cure: Cure) -> tuple[float, ...]:
    return (
        not cure.fits,
        cure.cycles_left,
        len(cure.changes.get(AddressChange.SPLIT, ())),
        not cure.both_groupings,
        AddressChange.OWN_ADDRESS in cure.changes or AddressChange.OTHER_PAIR in cure.changes,
        *_plainness(cure.layout),
    )


def _plainness(layout: Layout) -> tuple[float, ...]:
    """Order layouts by their terms, then by the memory that they waste."""
    if isinstance(layout, Swizzle):
        return len(layout.xor_swizzles) + bool(layout.removed), 0, layout.period
    return 1, layout.pad / layout.pitch, -layout.pitch


class _LayoutSearch:
    def __init__(
        self,
        buffer: Buffer,
        kernel: Kernel,
        lds: LdsBehaviour,
        accesses: list[Access],
        costs: dict[Access, Conflict],
    ) -> None:
        self.code, self.costs = kernel.code, costs
        self.grain = max(map(grain_of, accesses))
        self.span = bank_span(costs, self.code.subtarget)
        self.parts = [(start - start % self.grain, end) for start, end in buffer.parts]
        self.parts = [(start, end + -end % self.grain) for start, end in self.parts]
        self.size = max(end - start for start, end in self.parts)
        self.pitches = _pitches(accesses, self.grain, self.size)
        self.before: dict[int, int] = {}
        for access, cost in costs.items():
            self.before[access.index] = max(self.before.get(access.index, 0), cost.extra_cycles)
        loops = [range(block.start, block.stop) for block in kernel.blocks if block.loops]
        self.looped = {index for index in self.before if any(index in loop for loop in loops)}
        weights = {index: LOOP_WEIGHT if index in self.looped else 1 for index in self.before}
        origins = [start for start, _ in self.parts]
        self.meter = LayoutCost(costs, origins, weights, self.code.subtarget)
        self.other_meter = LayoutCost(costs, origins, weights, self.code.subtarget, rivals=True)
        self.present = self.meter.cost(RowPadding(self.size, 0))
        self.limits = Limits(accesses, kernel.code)
        unpriced = {a.index for a in accesses if a not in costs and not a.shape.lane_stride}
        self.caveats = tuple(caveats(buffer, kernel, lds, unpriced))
        self.crowded = buffer.ceiling > buffer.parts[0][1]
        self.room = Room.of(kernel, lds)
        self.in_use = _bytes_in_use(buffer, kernel, lds)

    def paddings(self) -> dict[Layout, int]:
        return self._scan(paddings(self.pitches, self.grain, self.span), self.present - 1)

    def present_padding(self, accesses: list[Access]) -> RowPadding | None:
        """Return the padding that rows of a power of two already have, if no access touches it."""
        origins = [start for start, _ in self.parts]
        starts = {(a.pattern, start - a.window) for a in accesses for start in a.starts}
        for pitch in self.pitches:
            used = 1 << pitch.bit_length() - 1
            if used < pitch and all(
                not pattern.ranged and (offset + at) % pitch + pattern.width <= used
                for pattern, start in starts
                for offset in (start - origins[part_of(origins, start)],)
                for at in pattern.addresses
                if at is not None
            ):
                return RowPadding(used, pitch - used)
        return None

    def swizzles(self, removed: RowPadding | None = None) -> dict[Layout, int]:
        """Try each swizzle alone. While conflicts are left, add another to the best so far."""
        every = list(xor_swizzles(self.pitches, self.grain, self.span))
        binary = [xor_swizzle for xor_swizzle in every if xor_swizzle.pitch.bit_count() == 1]
        single = (
            Swizzle((xor_swizzle,), removed) for xor_swizzle in (binary if removed else every)
        )
        found = latest = self._scan(single, self.present - 1)
        for _ in range(MOST_TWISTS - 1):
            if not latest or not (least := min(found.values())):
                break
            seeds = [
                layout.xor_swizzles
                for layout in sorted(latest, key=latest.__getitem__)
                if isinstance(layout, Swizzle) and layout.xor_swizzles[0] in binary
            ]
            longer = (
                Swizzle(tuple(sorted((*seed, xor_swizzle))), removed)
                for seed in seeds[:SWIZZLES_EXTENDED]
                for xor_swizzle in binary
                if xor_swizzle not in seed
            )
            latest = self._scan(dict.fromkeys(longer), least - 1)
            found = found | latest
        return found

    def _scan(self, layouts: Iterable[Layout], bound: int) -> dict[Layout, int]:
        """Return the layouts that cost no more than any before them that has no drawback."""
        found = {}
        for layout in layouts:
            checkpoint()
            if (cost := self.meter.cost(layout, bound)) <= bound:
                placement = BufferLayout(layout, self.parts)
                if self.limits.allow(placement):
                    found[layout] = cost
                    if cost < bound and self._is_easy(placement):
                        bound = cost
        return found

    def _fits(self, placement: BufferLayout) -> bool:
        room = max(self.code.subtarget.lds_bytes - self.in_use, 0)
        return placement.extra_bytes <= room

    def _is_easy(self, placement: BufferLayout) -> bool:
        return self._fits(placement) and not self.limits.splits(placement)

    def finalists(self, found: dict[Layout, int]) -> list[Cure]:
        """Price in full the most promising layouts, and the most promising with no drawback."""

        def promise(placement: BufferLayout) -> tuple[float, ...]:
            layout = placement.layout
            disputed = not found[layout] and self.other_meter.cost(layout, 0) > 0
            return found[layout], disputed, *_plainness(layout)

        ordered = sorted((BufferLayout(layout, self.parts) for layout in found), key=promise)
        chosen = ordered[:FINALISTS]
        for wanted in (self._fits, self._is_easy):
            first = next(filter(wanted, ordered), None)
            chosen += [first] if first and first not in chosen else []
        return [cure for cure in map(self._cure, chosen) if self._helps(cure)]

    def _cure(self, placement: BufferLayout) -> Cure:
        checkpoint()
        changes, offsets = self.limits.changes(placement)
        after = cycles_after(
            self.costs, placement, set(changes.get(AddressChange.SPLIT, ())), self.code
        )
        left = {index: cycles for index, cycles in sorted(after.items()) if cycles}
        return Cure(
            placement,
            sum(self.before.values()),
            left,
            changes,
            offsets,
            not left and not self.other_meter.cost(placement.layout, 0),
            self.in_use + placement.extra_bytes,
            self.crowded,
            self.caveats,
            self.code,
            self.room,
        )

    def _helps(self, cure: Cure) -> bool:
        """Say whether it saves cycles in all, and not at the expense of a loop."""
        in_loops = sum(cure.left.get(index, 0) - self.before[index] for index in self.looped)
        return cure.cycles_left < cure.cycles_before and in_loops <= 0


def _pitches(accesses: list[Access], grain: int, size: int) -> list[int]:
    """Return what the length of a row may be: a power of two, or a distance that is in use."""
    strides: Counter[int] = Counter()
    for pattern in dict.fromkeys(access.pattern for access in accesses):
        addresses = sorted({at for at in pattern.addresses if at is not None})
        strides.update({after - at for at, after in pairwise(addresses)})
        first = next(at for at in pattern.addresses if at is not None)
        lanes = pattern.addresses[pattern.addresses.index(first) :]
        apart = (lanes[1 << bit] for bit in range((len(lanes) - 1).bit_length()))
        strides.update({abs(at - first) for at in apart if at is not None})
    blocks = sorted({access.starts[0] for access in accesses if access.shape.lane_stride})
    strides.update(after - at for at, after in pairwise(blocks))
    uneven = [n for n, _ in strides.most_common() if n.bit_count() > 1 and n % grain == 0]
    # A multiple of another stride is a few of its rows.
    rows = [n for n in uneven if not any(n == m * k for m in uneven for k in ROWS_AT_ONCE[1:])]
    pitches = {stride * count for stride in rows[:STRIDES] for count in ROWS_AT_ONCE}
    pitches |= {1 << bit for bit in range(size.bit_length())}
    return sorted(pitch for pitch in pitches if grain < pitch < size)


def _bytes_in_use(buffer: Buffer, kernel: Kernel, lds: LdsBehaviour) -> int:
    """Return the LDS that the buffer's growth adds to.

    That is the whole allocation, unless all that lies above the buffer's ceiling is known to
    belong to buffers that take turns with it.
    """
    known = [access for found in lds.accesses.values() for access in found if not access.window]
    highest = BANK_BYTES * max((a.low + a.dwords.bit_length() for a in known), default=0)
    if buffer.ceiling < highest and lds.placed == {*lds.instructions, *lds.flat}:
        return buffer.ceiling
    return max(buffer.ceiling, highest, kernel.descriptor.get("group_segment_fixed_size", 0))
