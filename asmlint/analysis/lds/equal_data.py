"""Whether waves that write one address from one instruction write the same data there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.touches import Touch
from asmlint.analysis.values.domain.agreement import Agreement
from asmlint.analysis.values.domain.terms import split
from asmlint.analysis.values.domain.values import Values
from asmlint.isa.lds import Shape
from asmlint.isa.registers import EXEC, M0, members
from asmlint.program.ops import Op


def data_cells(op: Op, shape: Shape) -> tuple[int, ...]:
    """Return the registers that decide what is written: for a DMA, those of its source address."""
    if not shape.dma:
        return tuple(cell for name in ("data0", "data1") for cell in members(op.registers(name)))
    own = 0 if shape.tile else M0 if shape.lane_stride else op.registers(shape.address)
    return tuple(members(op.reads & ~EXEC & ~own | op.registers("vaddr")))


def overlaps_itself(touch: Touch) -> bool:
    """Say whether two waves of a touch may share a byte."""
    seen = 0
    for access in filter(None, touch.accesses if touch.shared_base else touch.reach):
        if seen & (own := access.bytes):
            return True
        seen |= own
    return False


def is_proved_equal(values: Values, agreement: Agreement, touch: Touch) -> bool:
    """Say whether the order of the waves cannot matter to what a write leaves in LDS."""
    shape, uniform = touch.site.shape, not any(map(agreement.of, touch.data))
    aligned = all(times % shape.width == 0 for _, times in split(touch.address)[1])
    if uniform and not (shape.pair_stride or shape.tile) and aligned and _in_step(touch):
        return True  # all lanes write one value, so it does not matter where
    if touch.base != touch.shared_base or any(one and one.pattern.ranged for one in touch.accesses):
        return False
    if touch.site.shape.tile:
        return _tiles_agree(values, agreement, touch)
    written: dict[int, dict[int, list[Hashable]]] = defaultdict(lambda: defaultdict(list))
    for wave, access in enumerate(touch.accesses):
        for address, what in _elements(values, agreement, touch, wave, access) if access else ():
            written[address][wave].append(what)
    all_on = touch.lanes is not None and touch.lanes.atom is None
    for by_wave in (one for one in written.values() if len(one) > 1):
        alike = len({what for each in by_wave.values() for what in each}) == 1
        if not (alike or (all_on and len(set(map(tuple, by_wave.values()))) == 1)):
            return False
    return _in_step(touch)


def _in_step(touch: Touch) -> bool:
    """Say whether elements that overlap at all overlap whole."""
    starts = sorted(
        {
            start + address
            for access in filter(None, touch.accesses)
            for start in access.starts
            for address in access.pattern.addresses
            if address is not None
        }
    )
    width = touch.site.shape.width
    if touch.is_exact or touch.base == split(touch.address)[1] == touch.shared_base:
        return all(after - before >= width for before, after in pairwise(starts))
    return len({start % width for start in starts}) <= 1


def _signatures(
    values: Values, agreement: Agreement, touch: Touch, wave: int
) -> list[list[Hashable]]:
    """Return for each word, and each lane, something that is equal only if the data is."""
    found: list[list[Hashable]] = []
    for word in touch.data:
        offset, parts = split(word)
        classes = values.threads.lanes(agreement.of(values.terms.sum(0, parts)), wave)
        numbers = values.threads.lanes(offset, wave)
        found.append([(parts, *pair) for pair in zip(numbers, classes, strict=True)])
    return found


def _elements(
    values: Values, agreement: Agreement, touch: Touch, wave: int, access: Access
) -> Iterator[tuple[int, Hashable]]:
    words = _signatures(values, agreement, touch, wave)
    each = len(words) // len(access.starts)
    for number, start in enumerate(access.starts):
        own = words[number * each : number * each + each]
        for lane, address in enumerate(access.pattern.addresses):
            if address is not None:
                yield start + address, tuple(word[lane] for word in own)


def _tiles_agree(values: Values, agreement: Agreement, touch: Touch) -> bool:
    """Tiles agree if waves whose bytes meet have the same descriptor."""
    by_descriptor: dict[Hashable, int] = defaultdict(int)
    for wave, access in enumerate(touch.accesses):
        if access:
            words = tuple(word[0] for word in _signatures(values, agreement, touch, wave))
            by_descriptor[words] |= access.bytes
    seen = 0
    for touched in by_descriptor.values():
        if seen & touched:
            return False
        seen |= touched
    return True
