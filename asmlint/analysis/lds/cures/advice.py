"""A cure for a buffer's bank conflicts, and how it is put into words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.lds.buffers import Buffer
from asmlint.analysis.lds.cures.layouts import BufferLayout, Layout, RowPadding
from asmlint.analysis.lds.cures.limits import AddressChange
from asmlint.analysis.lds.cures.places import line_of, lines, nearest_line
from asmlint.analysis.lds.cures.room import Room
from asmlint.program.code import Code
from asmlint.program.kernels import Kernel

_MOST_OFFSETS, _OFFSETS_SHOWN = 6, 3  # a list that is longer than the first is cut to the second
_CHANGES = {
    AddressChange.NEW_OFFSET: "Change the immediates of {}{offsets}.",
    AddressChange.OWN_ADDRESS: (
        "The `offset` immediates of {} stop working: add each to its address register before the "
        "formula."
    ),
    AddressChange.OTHER_PAIR: (
        "Switch {} between the plain and the st64 form, and rebase the address register, to reach "
        "the second address."
    ),
    AddressChange.SPLIT: (
        "Split {} into single accesses: no read2 or write2 reaches both addresses."
    ),
    AddressChange.NEW_M0: "For {}, put the start address (M0 plus the offset) through the formula.",
    AddressChange.GLOBAL_ORDER: (
        "The lanes of LDS DMA cannot move, so for {} give each lane the global address of the data "
        "that the formula sends to its place."
    ),
}


@dataclass(frozen=True, eq=False)
class Cure:
    """Another layout for one buffer. Cycles are summed over instructions, each at its worst."""

    placement: BufferLayout
    cycles_before: int
    left: dict[int, int]  # the instructions that would still conflict, with their extra cycles
    changes: dict[AddressChange, list[int]]
    # The old and new immediates, for an address register that follows the formula.
    offsets: dict[int, tuple[str, str]]
    both_groupings: bool  # there is no conflict under any published grouping of the lanes
    lds_needed: int
    crowded: bool  # another buffer lies above this one's start
    caveats: tuple[str, ...]
    code: Code
    room: Room

    @property
    def layout(self) -> Layout:
        """The padding or swizzle."""
        return self.placement.layout

    @property
    def extra_bytes(self) -> int:
        """How much the buffer grows."""
        return self.placement.extra_bytes

    @property
    def cycles_left(self) -> int:
        """The extra cycles that remain: 0 for a full cure."""
        return sum(self.left.values())

    @property
    def fits(self) -> bool:
        """Whether the processor has room for it."""
        return not self.extra_bytes or self.lds_needed <= self.code.subtarget.lds_bytes

    def apply(self, address: int) -> int:
        """Return where a byte of the buffer goes. Any other address is returned as it is."""
        return self.placement.apply(address)

    @property
    def description(self) -> str:
        """What to change, what that gains, and what it rests on."""
        return " ".join((self.advice, *self.caveats))

    @property
    def advice(self) -> str:
        """The description, less the caveats that all of a buffer's cures share."""
        every = self.new_offsets
        shown = every if len(every) <= _MOST_OFFSETS else every[:_OFFSETS_SHOWN]
        rest = len(every) - len(shown)
        more = [f"`asmlint report` lists the other {rest}"] if rest else []
        return self._advice(f": {'; '.join((*shown, *more))}")

    @property
    def summary(self) -> str:
        """The description for those who list `new_offsets` themselves."""
        return " ".join((self._advice(""), *self.caveats))

    @property
    def new_offsets(self) -> list[str]:
        """Each immediate that changes, in words."""
        code = self.code
        return list(
            dict.fromkeys(
                f"`{old}` becomes `{new}` at {line_of(code, code.origins[index])}"
                for index, (old, new) in sorted(self.offsets.items())
            )
        )

    def _advice(self, offsets: str) -> str:
        edits = (
            _CHANGES[kind].format(lines(self.code, indices), offsets=offsets)
            for kind, indices in self.changes.items()
        )
        return " ".join((self._action(), *self._outcome(), *edits))

    def as_data(self) -> dict[str, Any]:
        """Return it as JSON can hold it."""
        layout, placement = self.layout, self.placement
        needed = self.lds_needed if self.extra_bytes else 0
        shape: dict[str, Any] = (
            {"kind": "padding", "row_bytes": layout.pitch, "pad_bytes": layout.pad}
            if isinstance(layout, RowPadding)
            else {
                "kind": "swizzle",
                "twists": [xor_swizzle._asdict() for xor_swizzle in layout.xor_swizzles],
                "padding_removed": layout.removed.pad if layout.removed else 0,
            }
        )
        return shape | {
            "description": self.description,
            "formula": layout.formula,
            "parts": [
                {"start": start, "end": end, "new_start": new}
                for (start, end), new in zip(placement.parts, placement.new_starts, strict=True)
            ],
            "extra_bytes": self.extra_bytes,
            "fits": self.fits,
            "group_segment_fixed_size": self.room.new_declared(needed) if self.fits else None,
            "waves_per_simd": dict(zip(("before", "after"), self.room.waves(needed), strict=True)),
            "extra_cycles_before": self.cycles_before,
            "extra_cycles_after": self.cycles_left,
            "lines_left": _numbers(self.code, self.left),
            "both_groupings": self.both_groupings,
            "changes": {kind.value: _numbers(self.code, at) for kind, at in self.changes.items()},
            "offsets": self._offsets_as_data(),
            "caveats": list(self.caveats),
        }

    def _offsets_as_data(self) -> list[dict[str, Any]]:
        code, keys = self.code, ("line", "text", "old_text", "path", "own_line")
        rows = (
            (nearest_line(code, index), new, old, origin.source.path, origin.line)
            for index, (old, new) in sorted(self.offsets.items())
            for origin in (code.origins[index],)
        )
        return [dict(zip(keys, row, strict=True)) for row in dict.fromkeys(rows)]

    def _action(self) -> str:
        layout, old, new = self.layout, self.placement.old_starts, self.placement.new_starts
        if isinstance(layout, RowPadding):
            text = f"Pad each row of {layout.pitch} bytes to {layout.pitch + layout.pad}"
        elif layout.removed:
            pitch, pad = layout.removed.pitch, layout.removed.pad
            text = f"Shorten each row of {pitch + pad} bytes to {pitch}, and swizzle it"
        elif len(layout.xor_swizzles) == 1:
            pitch, rows, chunk = layout.xor_swizzles[0]
            text = f"In rows of {pitch} bytes, XOR the {chunk}-byte column with `row%{rows}`"
        else:
            text = "Swizzle the address"
        text += f": byte `a` moves to `{layout.formula}`"
        if len(old) > 1:
            text += f", counting from the start of each part ({', '.join(map(str, old))})"
            if new != old:
                text += f"; the parts move to {', '.join(map(str, new))}"
        elif old[0]:
            text += f", counting from {old[0]}"
        return f"{text}."

    def _outcome(self) -> Iterator[str]:
        price = f"{self.extra_bytes} more bytes of LDS" if self.extra_bytes else "no more LDS"
        if self.left:
            yield (
                f"That takes {price}, and lowers the extra cycles from {self.cycles_before} to "
                f"{self.cycles_left}; conflicts are left at {lines(self.code, self.left)}."
            )
        else:
            yield f"That takes {price}, and removes every conflict that was seen in this buffer."
            if not self.both_groupings:
                yield "Under another published grouping of the lanes, some would be left."
        if self.extra_bytes and self.fits and self.crowded:
            yield "Move what lies above it up to make room."
        if self.extra_bytes and self.fits:
            yield from self.room.sentences(self.lds_needed)
        if not self.fits:
            subtarget = self.code.subtarget
            yield (
                f"It does not fit: the kernel would need {self.lds_needed} bytes, and "
                f"{subtarget.name} has {subtarget.lds_bytes}."
            )


def caveats(buffer: Buffer, kernel: Kernel, lds: LdsBehaviour, unpriced: set[int]) -> Iterator[str]:
    """Yield a sentence for each thing that advice on a buffer could not take into account."""
    code = kernel.code
    unseen = {*lds.instructions, *lds.flat} - lds.accesses.keys() | lds.unresolved
    if unseen:
        yield (
            f"The addresses of {lines(code, unseen)} were not recovered; any that reach this "
            "buffer must change too, and may then conflict."
        )
    elsewhere = [
        index
        for index, found in lds.accesses.items()
        if any(access.window != buffer.window for access in found)
    ]
    if buffer.window:
        yield "Addresses count from an unknown base, which is taken to be aligned."
    if elsewhere:
        yield f"The addresses of {lines(code, elsewhere)} have another base, and may reach it too."
    if unpriced:
        yield f"The conflicts of {lines(code, unpriced)} are not worked out, before or after."
    if lds.cut_short:
        yield "Not every path was followed."
    if not kernel.workgroup_size:
        yield "The workgroup size is unknown, so only the first wave was followed."


def _numbers(code: Code, indices: Iterable[int]) -> list[int]:
    return sorted({nearest_line(code, index) for index in indices})
