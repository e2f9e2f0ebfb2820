"""One instruction's access to a memory, and the copying that it takes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from asmlint.emulator.values.value import UNSIGNED, Array, Exact, Value

# What is copied at a time. A complex number only stands for its 16 bytes.
_UNITS: dict[int, np.dtype[Any]] = {**UNSIGNED, 16: np.dtype(np.complex128)}


class Access(NamedTuple):
    """Each lane of `lanes`, or of all if that is None, touches `size` bytes."""

    addresses: Array  # of int64
    size: int
    lanes: Array | None
    exact: Exact | None = None
    coherent: bool = False  # it goes past the caches, as the accesses to a flag do
    has_lanes: bool = True  # it is not a scalar instruction's


# Given the old contents of some places and which of the lanes have them, return the new contents.
Update = Callable[[Array, Array], Array]


class Memory(Protocol):
    """Data has a fourth axis of words, or of one byte or half."""

    def load(self, access: Access) -> Value:
        """Return the data. A lane that is off or out of bounds may get anything."""

    def store(self, access: Access, data: Value) -> None:
        """Write data."""

    def update(self, access: Access, update: Update, returns: bool) -> Value:
        """Carry out an atomic, lane after lane, and return what each lane found."""


def alignment(offsets: Array, size: int) -> int:
    """Return the largest power of two, up to 16, that divides a size and all offsets."""
    bits = int(np.bitwise_or.reduce(offsets, axis=None)) | size | 16
    return bits & -bits


def cells(offsets: Array, size: int, unit: int) -> Array:
    """Return the numbers of the units that each access touches, along a further axis."""
    first = (offsets >> unit.bit_length() - 1)[..., None]
    if size == unit:
        return first
    found = np.empty((*offsets.shape, size // unit), np.int64)
    for number in range(size // unit):
        np.add(first[..., 0], number, out=found[..., number])
    return found


def in_units(octets: Array, unit: int) -> Array:
    """View the last axis of some bytes in larger units."""
    return octets[..., : octets.shape[-1] // unit * unit].view(_UNITS[unit])


def as_data(units: Array, size: int) -> Array:
    """View the last axis as words, or as one byte or half."""
    return units.view(UNSIGNED[min(size, 4)])


def run_of(offsets: Array, size: int) -> slice | None:
    """Return the bytes of accesses that follow each other without a gap, if they do."""
    flat = offsets.reshape(-1)
    if not len(flat) or flat[-1] - flat[0] != (len(flat) - 1) * size:
        return None
    return slice(flat[0], flat[-1] + size) if (np.diff(flat) == size).all() else None


def gather(octets: Array, offsets: Array, size: int) -> Array:
    """Read from the last axis of some bytes."""
    if (run := run_of(offsets, size)) and run.stop <= octets.shape[-1]:
        return as_data(
            octets[..., run].reshape(*octets.shape[:-1], *offsets.shape, size).copy(), size
        )
    unit = alignment(offsets, size)
    found = in_units(octets, unit).take(cells(offsets, size, unit), axis=-1, mode="clip")
    return as_data(found, size)


def scatter(octets: Array, offsets: Array, size: int, data: Array) -> None:
    """Write to the last axis of some bytes. Of several lanes with one offset, the last wins."""
    if run := run_of(offsets, size):
        octets[..., run] = np.ascontiguousarray(data).view(np.uint8).reshape(*data.shape[:-2], -1)
        return
    unit = alignment(offsets, size)
    units = np.ascontiguousarray(data).view(_UNITS[unit])
    places = cells(offsets, size, unit)
    if octets.ndim == 1:
        in_units(octets, unit)[places] = units
    else:
        in_units(octets, unit)[:, places] = units


def listed(array: Array, lanes: Array | None, shape: tuple[int, ...]) -> Array:
    """Return the elements of some lanes in order, along one axis in place of three."""
    whole = np.broadcast_to(array, shape + array.shape[3:])
    return (
        whole.reshape(-1, *array.shape[3:])
        if lanes is None
        else whole[np.broadcast_to(lanes, shape)]
    )


def unlisted(elements: Array, lanes: Array | None, shape: tuple[int, ...]) -> Array:
    """Put listed elements back in their lanes, with zeros in the others."""
    if lanes is None:
        return elements.reshape(shape + elements.shape[1:])
    whole = np.zeros(shape + elements.shape[1:], elements.dtype)
    whole[np.broadcast_to(lanes, shape)] = elements
    return whole


def update_in_order(
    octets: Array, offsets: Array, size: int, update: Update, lanes: Array
) -> tuple[Array, bool]:
    """Carry out the atomics of some lanes, listed by number.

    Return what each found, and whether any changed memory.
    """
    found, changed = np.empty((len(offsets), size // 4), np.uint32), False
    order = np.argsort(offsets, kind="stable")
    starts = np.flatnonzero(np.diff(offsets[order], prepend=-1))
    stops = np.append(starts[1:], len(order))
    while len(starts):  # in each round, the next lane of every address has its turn
        chosen = order[starts]
        old = found[chosen] = gather(octets, offsets[chosen], size)
        scatter(octets, offsets[chosen], size, new := update(old, lanes[chosen]))
        changed = changed or bool((new != old).any())
        left = starts + 1 < stops
        starts, stops = starts[left] + 1, stops[left]
    return found, changed
