"""Lay a kernel's arguments out as the runtime does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from asmlint.emulator.errors import LaunchError
from asmlint.emulator.memory.buffers import Buffer
from asmlint.emulator.memory.global_memory import AddressSpace, Region
from asmlint.rules.wording import counted
from asmlint.syntax.unit import Argument

_POINTER_BYTES = 8
_LARGEST_SEGMENT = 16 << 20  # real ones have a few KiB


def check_segment(size: int) -> None:
    """Raise LaunchError if the arguments would take too many bytes."""
    if size > _LARGEST_SEGMENT:
        raise LaunchError(
            f"the arguments would take {size:,} bytes, and can have {_LARGEST_SEGMENT >> 20} MiB"
        )


def lay_out(
    given: Sequence[object],
    declared: Sequence[Argument] | None,
    packed: bool,
    hidden: Mapping[str, int],
    space: AddressSpace,
) -> tuple[bytes, dict[int, Region]]:
    """Return the argument segment, and the buffers by their places among the arguments."""
    for one in declared or ():
        if min(one.offset, one.size) < 0:
            raise LaunchError("the metadata gives an argument a negative offset or size")
        check_segment(one.offset + one.size)
    explicit = [one for one in declared or () if not one.kind.startswith("hidden_")]
    by_metadata = bool(declared) and not packed
    if by_metadata and len(given) != len(explicit):
        wanted = counted(len(explicit), "argument")
        raise _misfit(f"the kernel takes {wanted}, not {len(given)}", explicit)
    segment, buffers = bytearray(), {}
    for number, value in enumerate(given):
        is_buffer = isinstance(value, Buffer | np.ndarray)
        data = bytes(_POINTER_BYTES) if is_buffer else _bytes_of(number, value, explicit)
        alignment = 1 if isinstance(value, bytes | bytearray) else len(data)
        offset = (
            explicit[number].offset if by_metadata else len(segment) + -len(segment) % alignment
        )
        if by_metadata and len(data) != explicit[number].size:
            what = (
                "a buffer, whose address has 8 bytes" if is_buffer else counted(len(data), "byte")
            )
            size = counted(explicit[number].size, "byte")
            raise _misfit(f"argument {number} has {size}, but was given {what}", explicit)
        if isinstance(value, Buffer | np.ndarray):
            if isinstance(value, np.ndarray) and (value.dtype.hasobject or not value.flags.forc):
                raise LaunchError(
                    f"argument {number} is not a contiguous array of numbers; "
                    f"pass np.ascontiguousarray of it"
                )
            name = next(
                (f" (`{one.name}`)" for one in explicit if one.offset == offset and one.name), ""
            )
            buffers[number] = space.place(f"argument {number}{name}", value)
            data = buffers[number].start.to_bytes(_POINTER_BYTES, "little")
        _put(segment, offset, data)
    end = len(segment)
    for one in declared or ():
        if one.kind.startswith("hidden_") and one.offset >= end:
            _put(
                segment,
                one.offset,
                (hidden.get(one.kind, 0) % (1 << 8 * one.size)).to_bytes(one.size, "little"),
            )
    return bytes(segment), buffers


def _bytes_of(number: int, value: object, explicit: Sequence[Argument]) -> bytes:
    if isinstance(value, np.generic):
        return value.tobytes()
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    raise _misfit(
        f"argument {number} is a {type(value).__name__}, which has no size; "
        f"give a NumPy scalar such as np.int32(1), an array, an asmlint.Buffer or bytes",
        explicit,
    )


def _put(segment: bytearray, offset: int, data: bytes) -> None:
    segment += bytes(max(offset + len(data) - len(segment), 0))
    segment[offset : offset + len(data)] = data


def _misfit(message: str, explicit: Sequence[Argument]) -> LaunchError:
    """Return an error that lists the kernel's arguments."""
    items = [
        f"{number}: {one.name or '(unnamed)'}, {one.kind}, {counted(one.size, 'byte')} "
        f"at offset {one.offset}"
        for number, one in enumerate(explicit)
    ]
    return LaunchError(f"{message}. Its arguments are:" if items else message, items)
