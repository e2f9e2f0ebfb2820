"""Pins: the stretches of code whose length in bytes something relies on.

`fixes/obstacles.py` applies them to edits.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from struct import iter_unpack
from typing import NamedTuple

from asmlint.isa import effects
from asmlint.isa.abi import launch
from asmlint.program.distances import built_in_stretches
from asmlint.program.kernels import Program
from asmlint.program.places import Place
from asmlint.syntax.unit import Padding

_FAR = 0x7000  # dwords of room, above which a branch is too short for fixes to use them up


class Pin(NamedTuple):
    """The places from `first` to `last`."""

    first: Place
    last: Place
    room: int | None = None  # the dwords that they can gain in all; None if their length is exact


def _between(first: int, last: int) -> Pin:
    return Pin(Place(first, below=True), Place(last))


def across_branch(branch: int, target: int) -> Pin:
    """Return the places that a branch's offset counts. It lands above what is put at its target."""
    if target > branch:
        return Pin(Place(branch, below=True), Place(target - 1, below=True))
    return Pin(Place(target), Place(branch))


class Pins:
    """Finds the pins of one program."""

    def __init__(self, program: Program) -> None:
        self._program, self._code, self._jumps = program, program.code, program.jumps

    def __iter__(self) -> Iterator[Pin]:
        for first, last in self._jumps.rigid | built_in_stretches(self._code, self._jumps):
            yield self.anchored(_between(first, last))
        yield from self._unknown_distances()
        yield from self._kernel_starts()
        yield from map(self._prologue_pin, self.prologues)
        yield from self._long_branches()

    @cached_property
    def _paddings(self) -> list[tuple[int, Padding]]:
        """The alignments that can move an instruction, each with the instruction after it."""
        return [
            (indices.start + position, mark)
            for indices, section in zip(
                self._code.sections, self._code.unit.sections.values(), strict=True
            )
            for position, mark in section.marks
            if isinstance(mark, Padding) and mark.boundary > 4 and position < len(indices)
        ]

    def _section(self, index: int) -> range:
        return next((one for one in self._code.sections if index in one), range(0))

    def _aligned_from(self, index: int, boundary: int) -> Place:
        """Return the first place at which an insertion changes an address modulo a boundary."""
        aligned = (
            at
            for at, padding in self._paddings
            if at <= index and padding.boundary >= boundary and padding.most is None
        )
        return Place(max([self._section(index).start, *aligned]))

    def anchored(self, pin: Pin) -> Pin:
        """Extend a pin with alignment in it upwards, since what goes above changes the padding."""
        first, last = pin.first.at, pin.last.at + pin.last.below
        if not self._code.is_padded_between(first, last):
            return pin
        boundary = max((p.boundary for at, p in self._paddings if first < at <= last), default=0)
        return pin._replace(first=min(pin.first, self._aligned_from(first, boundary)))

    def _unknown_distances(self) -> Iterator[Pin]:
        """Yield each section in which a relative jump may lead anywhere."""
        code, suspects = self._code, list[int]()
        for kernel in self._program.kernels:
            words = (op for op in kernel.ops_where("opaque") if _may_use_pc(op.statement.data))
            relative = kernel.indices_of(kernel.ops_where("adds_to_pc"))
            suspects += kernel.indices_of(words)
            suspects += (index for index in relative if index not in self._jumps.targets)
        for branch, target in self._jumps.numeric.items():
            passed = code.ops[min(branch, target) : max(branch, target)]
            if any(op.form is None and not op.statement.size for op in passed):  # of unknown size
                suspects.append(branch)
        for section in set(map(self._section, suspects)):
            yield Pin(Place(section.start), Place(section.stop - 1))

    def _kernel_starts(self) -> Iterator[Pin]:
        """Yield the code above each kernel that is aligned only because of that code's length."""
        code, boundary = self._code, launch.KERNEL_ALIGNMENT
        for start in (code.labels[name] for name in code.unit.descriptors if name in code.labels):
            if code.addresses[start] % boundary == 0:
                yield Pin(self._aligned_from(start, boundary), Place(start - 1, below=True))

    @cached_property
    def prologues(self) -> list[range]:
        """The instructions that each kernel skips when its arguments are preloaded."""
        code = self._code
        ends = ((i, bisect_left(code.addresses, at)) for i, at in code.preload_addresses.items())
        return [range(start, end) for start, end in ends if end in self._section(start)]

    def _prologue_pin(self, prologue: range) -> Pin:
        """A prologue can grow only into the padding of an alignment that ends it."""
        code, start, last = self._code, prologue.start, prologue[-1]
        pin = Pin(Place(start), Place(last, below=True))
        paddings = [one for one in self._paddings if start < one[0] <= prologue.stop]
        is_elastic = (
            code.addresses[start] % launch.PRELOAD_PROLOG_BYTES == 0
            and all(at == prologue.stop and p.most is None for at, p in paddings)
            and any(p.boundary >= launch.PRELOAD_PROLOG_BYTES for _, p in paddings)
            and all(op.form for op in code.ops[start : prologue.stop])
        )
        if not is_elastic:
            return self.anchored(pin)
        end = code.addresses[last] + code.ops[last].size
        return pin._replace(room=max(code.preload_addresses[start] - end, 0) // 4)

    def _long_branches(self) -> Iterator[Pin]:
        """Yield how far each long branch can still grow, whatever its padding becomes."""
        for branch, (target, offset) in self._jumps.offsets.items():
            padding = self._code.most_padding(min(branch, target), max(branch, target))
            room = 0x7FFF - max(offset, ~offset) - padding // 4
            if room < _FAR:
                yield across_branch(branch, target)._replace(room=max(room, 0))


def _may_use_pc(data: bytes) -> bool:
    return any(effects.may_use_pc(word) for [word] in iter_unpack("<I", data[: len(data) & -4]))
