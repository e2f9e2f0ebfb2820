"""Work out which memory an instruction reaches, and where."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.instructions.operands import Operands, Reader, fixed
from asmlint.emulator.memory.access import Access, Memory
from asmlint.emulator.memory.global_memory import PRIVATE, SHARED
from asmlint.emulator.values import value as values
from asmlint.emulator.values.overflow import exact_address
from asmlint.emulator.values.value import Array, Exact, Value
from asmlint.emulator.waves import both
from asmlint.isa.registers import M0_INDEX
from asmlint.isa.semantics.memory import is_coherent
from asmlint.isa.semantics.types import U64

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves

# The parts of an access. Each has its memory, and the first of the data's words that it is for.
Parts = list[tuple[Memory, Access, int]]
Locator = Callable[["Waves"], Parts]
_ADDRESS = "uses an address"


def _wide(value: Value) -> Array:
    return value.array.view(np.int64) if value.array.itemsize == 8 else value.array.astype(np.int64)


def _sum(
    waves: Waves, lanes: Array | None, terms: Sequence[Value], offset: int
) -> tuple[Array, Exact | None]:
    """Add a 64-bit base and unsigned offsets, and say what the sum would be had none wrapped."""
    total: Array = np.full((1, 1, 1), offset)
    lost: Array | None = None
    cause = None
    for term in sorted(terms, key=lambda term: term.array.size):
        waves.require_defined(term, lanes, _ADDRESS)
        total = total + _wide(term)
        if exact := exact_address(term) if term.array.itemsize == 8 else term.exact:
            own = np.where(exact.numbers < 0, 0, exact.numbers - _wide(term))
            if own.any():
                lost, cause = own if lost is None else lost + own, cause or exact
    return total, cause._replace(numbers=total + lost) if cause and lost is not None else None


def _present(operands: Operands, *names: str) -> list[Reader]:
    """Return readers of the operands that are there. A pair of registers has 64 bits."""
    found = []
    for name in filter(operands.has, names):
        is_pair = getattr(operands.op.operands[name], "count", 1) == 2
        found.append(operands.raw(name, U64) if is_pair else operands.raw(name))
    return found


def global_locator(operands: Operands, size: int) -> Locator:
    """For a global or flat instruction."""
    terms, offset = _present(operands, "vaddr", "saddr"), operands.number("offset")
    is_flat, coherent = "flat" in operands.op.desc.tags, is_coherent(operands.op.modifiers)
    if "adds_lane" in operands.op.desc.tags:
        terms.append(lambda waves: Value(4 * waves.lane_numbers))

    def locate(waves: Waves) -> Parts:
        lanes = waves.lanes
        addresses, exact = _sum(waves, lanes, [read(waves) for read in terms], offset)
        parts: Parts = []
        for start, memory in ((SHARED, waves.lds), (PRIVATE, waves.scratch)) if is_flat else ():
            inside = addresses >> 32 == start >> 32
            if waves.chosen(inside, lanes).all():
                return [*parts, (memory, Access(addresses & 0xFFFFFFFF, size, lanes), 0)]
            if waves.chosen(inside, lanes).any():
                parts.append((memory, Access(addresses & 0xFFFFFFFF, size, both(lanes, inside)), 0))
                lanes = both(lanes, ~inside)
        return [*parts, (waves.memory, Access(addresses, size, lanes, exact, coherent), 0)]

    return locate


def scratch_locator(operands: Operands, size: int) -> Locator:
    """For a scratch instruction."""
    terms, offset = _present(operands, "vaddr", "saddr"), operands.number("offset")

    def locate(waves: Waves) -> Parts:
        addresses = _sum(waves, waves.lanes, [read(waves) for read in terms], offset)[0]
        return [
            (
                waves.scratch,
                Access(addresses.astype(np.int32).astype(np.int64), size, waves.lanes),
                0,
            )
        ]

    return locate


def lds_locator(operands: Operands, size: int, pair_unit: int) -> Locator:
    """For a DS instruction."""
    if "gds" in operands.op.modifiers:
        raise UnsupportedError("uses GDS")
    offsets = (
        [operands.number(f"offset{n}") * pair_unit for n in (0, 1)]
        if pair_unit
        else [operands.number("offset")]
    )

    def by_lane(waves: Waves) -> Value:
        base = waves.registers[M0_INDEX].moved(lambda bits: bits & 0xFFFF)
        return Value(base.array + 4 * waves.lane_numbers, base.undefined, base.origin)

    read = operands.raw("addr") if operands.has("addr") else by_lane

    def locate(waves: Waves) -> Parts:
        base, lanes = read(waves), waves.lanes
        waves.require_defined(base, lanes, _ADDRESS)
        return [
            (
                waves.lds,
                Access((base.array + offset).astype(np.int64), size, lanes),
                number * size // 4,
            )
            for number, offset in enumerate(offsets)
        ]

    return locate


class _Descriptor:
    """The fields of a buffer resource. From the CDNA4 guide (9.1.8) and the RDNA3 guide (9.6)."""

    def __init__(self, waves: Waves, words: Sequence[Value]) -> None:
        used = (words[0], words[1], words[2], words[3].moved(lambda bits: bits & 0x30E00000))
        for word in used:
            waves.require_defined(word, waves.lanes, "uses a buffer descriptor")
        high, flags = _wide(words[1]), _wide(words[3])
        self.base = values.joined(words[0], words[1].moved(lambda bits: bits & 0xFFFF))
        self.stride, self.records, self.size = high >> 16 & 0x3FFF, _wide(words[2]), words[2]
        is_cdna = waves.machine.launch.subtarget.generation < 10
        self.swizzles = bool(waves.chosen(high >> 30 + is_cdna != 0, waves.active).any())
        self.adds_lane, self.check = flags >> 23 & 1, None if is_cdna else flags >> 28 & 3


def buffer_locator(operands: Operands, size: int) -> Locator:
    """For a buffer instruction. Lanes, and words of them, that are out of range are left out."""
    modifiers, offset = operands.op.modifiers, operands.number("offset")
    resource, scalar = operands.words("srsrc"), operands.raw("soffset")
    vector = operands.words("vaddr") if operands.has("vaddr") else lambda _: []
    has_index, has_offset, coherent = (
        "idxen" in modifiers,
        "offen" in modifiers,
        is_coherent(modifiers),
    )
    piece = size if "atomic" in operands.op.desc.tags else min(size, 4)

    def locate(waves: Waves) -> Parts:
        lanes, words, shift = waves.lanes, vector(waves), scalar(waves)
        descriptor, own = (
            _Descriptor(waves, resource(waves)),
            words[-1] if has_offset else values.ZERO,
        )
        inner = (own.array + offset).astype(np.int64)
        if (waves.chosen(descriptor.base.array, waves.active) >> 32 == PRIVATE >> 32).all():
            # The scalar offset counts the bytes of the whole wave.
            waves.require_defined(own, lanes, _ADDRESS)
            start = (_wide(descriptor.base) - PRIVATE + _wide(shift)) // waves.shape[2]
            return [(waves.scratch, Access(start + inner, size, lanes), 0)]
        if descriptor.swizzles:
            raise UnsupportedError("has a swizzled buffer that is not the scratch memory")
        index = _wide(words[0]) if has_index else np.zeros((1, 1, 1), np.int64)
        if has_index:
            waves.require_defined(words[0], lanes, _ADDRESS)
        room = _room(descriptor, index, _wide(shift), has_index) - inner
        if descriptor.adds_lane.any():
            index = index + descriptor.adds_lane * waves.lane_numbers
        terms = (
            descriptor.base,
            shift,
            Value(inner.view(np.uint64).astype(np.uint32), own.undefined, own.origin),
        )
        if own.exact:
            terms[2].exact = own.exact._replace(numbers=own.exact.numbers + offset)
        addresses, exact = _sum(waves, lanes, terms, 0)
        if has_index or descriptor.adds_lane.any():
            addresses = addresses + index * descriptor.stride
            exact = exact and exact._replace(numbers=exact.numbers + index * descriptor.stride)
        whole = Access(addresses, size, lanes, exact, coherent)
        if (room >= size).all():
            return [(waves.memory, whole, 0)]
        _check_dropped(waves, whole._replace(lanes=both(lanes, room < piece)), descriptor, inner)
        if not ((room >= piece) & (room < size)).any():
            return [(waves.memory, whole._replace(lanes=both(lanes, room >= size)), 0)]
        return [
            (
                waves.memory,
                Access(addresses + at, piece, both(lanes, room >= at + piece), None, coherent),
                at // 4,
            )
            for at in range(0, size, piece)
        ]

    return locate


def _room(descriptor: _Descriptor, index: Array, shift: Array, has_index: bool) -> Array:
    """Return the offset at which each lane's range ends.

    The RDNA3 guide (9.4.1) takes the scalar offset from a raw buffer's size, and the CDNA guides do
    not mention it. AITER's gfx950 attention kernel is in bounds only if it is taken, so here it
    always is.
    """
    endless, raw = 1 << 33, descriptor.records - shift
    by_index = np.where(index < descriptor.records, endless, 0)
    if descriptor.check is None:
        unchecked = (descriptor.adds_lane != 0) & (not has_index)
        return np.where(
            unchecked,
            endless,
            np.where(descriptor.stride != 0, by_index, raw) if has_index else raw,
        )
    choices = (
        np.minimum(by_index, descriptor.stride),
        by_index,
        (descriptor.records != 0) * endless,
        raw,
    )
    chosen: Array = np.choose(descriptor.check, choices)
    return chosen


def _check_dropped(waves: Waves, dropped: Access, descriptor: _Descriptor, inner: Array) -> None:
    """Report lanes that are out of range only because an offset or the size has wrapped."""
    if dropped.exact:
        waves.memory.check_wrap(dropped, dropped.exact, "would reach")
    if not (size := descriptor.size.exact):
        return
    space = waves.machine.launch.space
    lost = both(
        (size.numbers > descriptor.records)
        & (inner < size.numbers)
        & space.holds(dropped.addresses),
        dropped.lanes,
    )
    if lost is not None and lost.any():
        worker = waves.first_in(lost)
        where, figures = space.describe(worker.number_in(dropped.addresses))
        records, meant = worker.number_in(descriptor.records), worker.number_in(size.numbers)
        outcome = f"has a range of {records} bytes in place of {meant}, and drops {where}"
        waves.memory.report_wrap(size, worker, outcome, figures | {"meant": meant})


def scalar_locator(operands: Operands, size: int) -> Locator:
    """For a scalar load, store or atomic."""
    words, shifts = operands.words("sbase"), _present(operands, "soffset")
    offset = (
        operands.constant("offset", U64._replace(kind="signed"))
        if operands.has("offset")
        else operands.number("offset")
    )
    coherent, has_range = is_coherent(operands.op.modifiers), len(operands.registers("sbase")) == 4
    shift = shifts[0] if shifts else fixed(values.ZERO)

    def locate(waves: Waves) -> Parts:
        given, lanes = words(waves), waves.active
        descriptor = _Descriptor(waves, given) if has_range else None
        base = descriptor.base if descriptor else values.joined(*given)
        addresses, exact = _sum(waves, lanes, (base, shift(waves)), offset)
        low = min(size, 4) - 1  # these bits of the address are ignored
        exact = exact and exact._replace(numbers=exact.numbers & ~low)
        whole = Access(addresses & ~low, size, lanes, exact, coherent, has_lanes=False)
        if not descriptor:
            return [(waves.memory, whole, 0)]
        room = descriptor.records * np.maximum(descriptor.stride, 1) - _wide(shift(waves)) - offset
        return [
            (
                waves.memory,
                Access(
                    whole.addresses + at,
                    min(size, 4),
                    both(lanes, room > at),
                    None,
                    coherent,
                    False,
                ),
                at // 4,
            )
            for at in range(0, size, 4)
        ]

    return locate
