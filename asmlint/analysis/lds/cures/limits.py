"""Whether a buffer's instructions can follow another layout, and what each must do to follow it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cache

from asmlint.analysis.lds.accesses import Access, Pattern
from asmlint.analysis.lds.banks import misalignment
from asmlint.analysis.lds.cures.layouts import BufferLayout
from asmlint.program.code import Code
from asmlint.program.decoding.lds_shapes import offsets_of

_LARGEST_OFFSET, _LARGEST_PAIR_OFFSET, _FAR = 0xFFFF, 0xFF, 64


class AddressChange(Enum):
    """What an instruction needs, besides the formula being applied to its address register."""

    NEW_OFFSET = "new_offset"
    OWN_ADDRESS = "own_address"  # no immediate gives the right address in every lane
    OTHER_PAIR = "other_pair"  # to or from the st64 form
    SPLIT = "split"  # no read2 or write2 reaches both addresses
    NEW_M0 = "new_m0"
    GLOBAL_ORDER = "global_order"  # DMA lanes keep their places, and trade global addresses


class Limits:
    """The accesses of one buffer, by what limits them."""

    def __init__(self, accesses: Iterable[Access], code: Code) -> None:
        self._code = code
        self._fixed: dict[int, list[Access]] = defaultdict(list)  # their lanes follow M0
        self._free: dict[int, list[Access]] = defaultdict(list)
        self._misaligned: list[Access] = []
        for access in accesses:
            (self._fixed if access.shape.lane_stride else self._free)[access.index].append(access)
            if misalignment(access):
                self._misaligned.append(access)
        self._lanes = cache(_active)

    def allow(self, placement: BufferLayout) -> bool:
        """Say whether every lane's bytes stay together, and lanes that follow M0 still can."""
        if any(found[0].shape.tile for found in self._free.values()):
            return False  # a tensor descriptor lays these bytes out
        for access in self._misaligned:
            lanes, last = self._lanes(access.pattern), access.shape.width - 1
            for start in _starts(access):
                ends = placement.move_all(start, (at + last for at in lanes))
                if ends != [at + last for at in placement.move_all(start, lanes)]:
                    return False
        return all(self._of_fixed(index, placement)[0] for index in self._fixed)

    def splits(self, placement: BufferLayout) -> bool:
        """Say whether any read2 or write2 would have to become two instructions."""
        pairs = (index for index, found in self._free.items() if found[0].shape.pair_stride)
        return any(
            change is AddressChange.SPLIT for _, change, _ in self._of_free(pairs, placement)
        )

    def changes(
        self, placement: BufferLayout
    ) -> tuple[dict[AddressChange, list[int]], dict[int, tuple[str, str]]]:
        """Return the instructions that need each change, and the old and new immediates."""
        fixed = [(index, self._of_fixed(index, placement)[1], "") for index in self._fixed]
        found: dict[AddressChange, list[int]] = defaultdict(list)
        offsets = {}
        for index, change, text in (*fixed, *self._of_free(self._free, placement)):
            if change:
                found[change].append(index)
            if text:
                offsets[index] = self._old_offsets(index), text
        return {
            change: sorted(found[change]) for change in AddressChange if change in found
        }, offsets

    def _old_offsets(self, index: int) -> str:
        shape = self._free[index][0].shape
        return _written(offsets_of(self._code.ops[index], shape) or (0,), shape.pair_stride)

    def _of_fixed(self, index: int, placement: BufferLayout) -> tuple[bool, AddressChange | None]:
        """Return whether an instruction can follow, and how."""
        change = None
        for access in self._fixed[index]:
            lanes, start = self._lanes(access.pattern), _starts(access)[0]
            moved = placement.move_all(start, lanes)
            lowest = min(moved)
            wanted = [lowest + at for at in lanes]
            if moved == wanted:
                change = change or (AddressChange.NEW_M0 if lowest != start else None)
            elif sorted(moved) == wanted and "lds_dma" in self._code.ops[index].desc.tags:
                change = AddressChange.GLOBAL_ORDER
            else:
                return False, None
        return True, change

    def _of_free(
        self, indices: Iterable[int], placement: BufferLayout
    ) -> Iterator[tuple[int, AddressChange | None, str]]:
        @cache
        def moved(pattern: Pattern, start: int) -> list[int]:
            return placement.move_all(start, self._lanes(pattern))

        def distance(spans: Iterable[tuple[Pattern, int, int]]) -> int | None:
            """Return how far apart two addresses become, if that is the same for every lane."""
            found: set[int] = set()
            for pattern, first, second in spans:
                ends = zip(moved(pattern, first), moved(pattern, second), strict=True)
                found.update([to - at for at, to in ends])
                if len(found) > 1:
                    return None
            return found.pop()

        for index in indices:
            accesses = self._free[index]
            shape = accesses[0].shape
            old = offsets_of(self._code.ops[index], shape)
            assert old is not None
            places = [(access.pattern, _starts(access)) for access in accesses]
            if unit := shape.pair_stride:
                gap = distance((pattern, at[0], at[1]) for pattern, at in places)
                other = shape.width * _FAR if unit == shape.width else shape.width
                if gap is None or not _encodable(abs(gap), unit):
                    reaches = gap is not None and _encodable(abs(gap), other)
                    yield index, AddressChange.OTHER_PAIR if reaches else AddressChange.SPLIT, ""
                    continue
            # The immediate may hold the start of the buffer, and the register count from there.
            origin = placement.old_starts[0]
            below = any(starts[0] - old[0] < origin for _, starts in places)
            held = origin if below and origin <= min(old) else 0
            steps = [
                distance((pattern, at[n] - offset + held, at[n]) for pattern, at in places)
                for n, offset in enumerate(old)
            ]
            new = tuple(held + step for step in steps if step is not None)
            if len(new) < len(old) or not all(_encodable(offset, unit) for offset in new):
                yield index, AddressChange.OWN_ADDRESS, ""
            elif new != old:
                yield index, AddressChange.NEW_OFFSET, _written(new, unit)
            else:
                yield index, None, ""


def _written(offsets: tuple[int, ...], pair_stride: int) -> str:
    if pair_stride:
        return " ".join(f"offset{n}:{offset // pair_stride}" for n, offset in enumerate(offsets))
    return f"offset:{offsets[0]}"


def _encodable(offset: int, pair_stride: int) -> bool:
    if pair_stride:
        return offset % pair_stride == 0 and 0 <= offset <= _LARGEST_PAIR_OFFSET * pair_stride
    return 0 <= offset <= _LARGEST_OFFSET


def _starts(access: Access) -> list[int]:
    return [start - access.window for start in access.starts]


def _active(pattern: Pattern) -> list[int]:
    return sorted({address for address in pattern.addresses if address is not None})
