"""Find the first element in which two versions of a buffer differ."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from asmlint.emulator.memory.buffers import Buffer
from asmlint.emulator.values.value import Array
from asmlint.rules.wording import counted


class Difference(NamedTuple):
    """The first element that differs."""

    element: str  # its index, as in `[3, 17]`
    offset: int  # of its first byte that differs
    ours: object
    theirs: object
    elements: int  # how many differ

    def describe(self, argument: int, source: str) -> str:
        """Say what differs in an argument, given where the other version is from."""
        text = f"argument {argument}{self.element} is {self.ours}, but {self.theirs} in {source}"
        return f"{text}; {counted(self.elements, 'element')} in all"


def first_difference(
    ours: Array | Buffer, theirs: Array | Buffer, tolerance: float = 0
) -> Difference | None:
    """Compare bit for bit. With a tolerance, floats may be off by that times their size, or 1."""
    if isinstance(ours, Buffer) and isinstance(theirs, Buffer):
        pages = sorted({*ours.touched(), *theirs.touched()}, key=lambda page: page.start)
        pairs = (
            (
                [np.frombuffer(one.read(p.start, len(p)), np.uint8) for one in (ours, theirs)],
                p.start,
            )
            for p in pages
        )
        found = [
            (one, start) for pair, start in pairs if (one := first_difference(pair[0], pair[1]))
        ]
        if not found:
            return None
        first, start = found[0]
        offset = start + first.offset
        return Difference(
            f" byte {offset}",
            offset,
            first.ours,
            first.theirs,
            sum(one.elements for one, _ in found),
        )
    assert isinstance(ours, np.ndarray) and isinstance(theirs, np.ndarray)
    return _in_arrays(ours, theirs, tolerance)


def _in_arrays(ours: Array, theirs: Array, tolerance: float) -> Difference | None:
    one, other = (np.ascontiguousarray(array).reshape(-1) for array in (ours, theirs))
    octets = (one.view(np.uint8) != other.view(np.uint8)).reshape(-1, one.itemsize)
    differs = np.asarray(octets.any(axis=1))
    if tolerance and one.dtype.kind == "f":
        differs &= ~np.isclose(one, other, tolerance, tolerance, equal_nan=True)
    if not differs.any():
        return None
    at = int(differs.argmax())
    index = [int(number) for number in np.unravel_index(at, ours.shape)]
    offset = sum(n * stride for n, stride in zip(index, ours.strides, strict=True)) + int(
        octets[at].argmax()
    )
    return Difference(str(index), offset, one[at], other[at], int(differs.sum()))
