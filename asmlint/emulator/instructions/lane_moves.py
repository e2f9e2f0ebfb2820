"""Instructions that move values between lanes, or between a lane and an SGPR."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.instructions.operands import Operands, Step
from asmlint.emulator.values import value as values
from asmlint.emulator.values.value import Array, Value, merged
from asmlint.isa.registers import EXEC_LO
from asmlint.isa.semantics import lane_moves
from asmlint.isa.semantics.types import U32
from asmlint.program.decoding.selects import dpp_sources, swizzle_sources
from asmlint.syntax.values import Register

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves


def from_lanes(value: Value, sources: Array) -> Value:
    """Give each lane what another has."""

    def take(array: Array) -> Array:
        if array.shape[2] == 1:
            return array
        if sources.shape[:2] == (1, 1):
            return np.asarray(array.take(sources[0, 0], axis=2))
        return np.take_along_axis(array, sources.astype(np.intp), axis=2)

    return value.across_lanes(take)


def _is_on(waves: Waves, sources: Array) -> Array:
    return from_lanes(Value(waves.lane_mask(EXEC_LO).array), sources).array


def _or_zero(valid: Array, value: Value) -> Value:
    return value if valid.all() else merged(valid, value, values.ZERO)


class Dpp:
    """How the first source of a DPP instruction comes from other lanes."""

    def __init__(self, operands: Operands) -> None:
        modifiers, size = operands.op.modifiers, operands.launch.subtarget.wave_size
        sources = dpp_sources(operands.op, size)
        lanes = np.arange(size).reshape(1, 1, -1)
        rows, banks = (
            operands.number(n) if n in modifiers else 15 for n in ("row_mask", "bank_mask")
        )
        self._enabled = rows >> lanes // 16 & banks >> lanes // 4 % 4 & 1 != 0
        self._sources = np.array([lane or 0 for lane in sources]).reshape(1, 1, -1)
        self._exists = np.array([lane is not None for lane in sources]).reshape(1, 1, -1)
        # `bound_ctrl:0` is an old spelling of `bound_ctrl:1`.
        self._reads_zero = "bound_ctrl" in modifiers or "dpp8" in modifiers
        self._fetches_inactive = bool(operands.number("fi"))

    def _valid(self, waves: Waves) -> Array:
        return (
            self._exists if self._fetches_inactive else self._exists & _is_on(waves, self._sources)
        )

    def read(self, waves: Waves, value: Value) -> Value:
        """Return the source, with 0 where there is no lane to read."""
        return _or_zero(self._valid(waves), from_lanes(value, self._sources))

    def writing(self, waves: Waves) -> Array | None:
        """Return the lanes that take the result."""
        lanes: Array = self._enabled if self._reads_zero else self._enabled & self._valid(waves)
        return None if lanes.all() else lanes


def _read_lane(operands: Operands) -> Step:
    read, write = operands.raw("src0"), operands.writer("vdst")
    which = operands.raw("src1") if operands.has("src1") else None

    def step(waves: Waves) -> None:
        if which:
            lane = which(waves).array & waves.shape[2] - 1
        else:
            lane = waves.lane_mask(EXEC_LO).array.argmax(axis=2, keepdims=True)
        value = from_lanes(read(waves), lane)
        if value.undefined is not None and not value.undefined.any():
            value = Value(value.array, exact=value.exact)
        write(waves, value, None)

    return step


def _write_lane(operands: Operands) -> Step:
    read, which, first = (
        operands.raw("src0"),
        operands.raw("src1"),
        operands.registers("vdst").start,
    )
    return lambda waves: waves.write(
        first, [read(waves)], waves.lane_numbers == which(waves).array & waves.shape[2] - 1
    )


def _permute(operands: Operands) -> Step:
    function, names = lane_moves.PERMUTES[operands.op.desc.opcode]
    read, write = operands.raw("src0"), operands.writer("vdst")
    selectors = [operands.raw(name) for name in names.split()]
    fetches_inactive, reads_zero = operands.flag("op_sel", 0), operands.flag("op_sel", 1)

    def step(waves: Waves) -> None:
        arrays = (waves.lane_numbers, *(one(waves).array for one in selectors))
        sources = np.asarray(function(*(array.astype(np.int64) for array in arrays)))
        if not selectors:  # between the halves of a wave of 64, whatever EXEC is
            if waves.shape[2] == 64:
                write(waves, from_lanes(read(waves), sources), None)
            return
        valid = _is_on(waves, sources) | bool(fetches_inactive)
        write(
            waves, _or_zero(valid, from_lanes(read(waves), sources)), None if reads_zero else valid
        )

    return step


def _swap(operands: Operands) -> Step:
    bit = lane_moves.SWAPS[operands.op.desc.opcode]
    readers = [operands.raw(name) for name in ("vdst", "src0")]
    writers = [operands.writer(name) for name in ("vdst", "src0")]

    def step(waves: Waves) -> None:
        partners, upper = waves.lane_numbers ^ bit, waves.lane_numbers & bit != 0
        on = waves.lane_mask(EXEC_LO).array
        if (on != _is_on(waves, partners)).any():
            raise UnsupportedError(
                "swaps with a lane that is off, which the guides do not describe"
            )
        first, second = (from_lanes(read(waves), partners) for read in readers)
        writers[0](waves, second, upper)
        writers[1](waves, first, ~upper)

    return step


def _backward(operands: Operands, data: str, sources_of: Callable[[Waves], Array]) -> Step:
    read, write = operands.raw(data), operands.writer("vdst")
    fetches_inactive = "fetches_inactive" in operands.op.desc.tags

    def step(waves: Waves) -> None:
        sources = sources_of(waves)
        valid = _is_on(waves, sources) | fetches_inactive
        write(waves, _or_zero(valid, from_lanes(read(waves), sources)), None)

    return step


def _addressed_lanes(operands: Operands) -> Callable[[Waves], Array]:
    address, offset = operands.raw("addr"), operands.number("offset")
    function: Callable[..., Array] = lane_moves.BY_ADDRESS[operands.launch.subtarget.permute_reach]  # type: ignore[assignment]

    def lanes(waves: Waves) -> Array:
        waves.require_defined(
            address(waves).moved(lambda bits: bits & 0xFC), waves.lanes, "uses a lane's address"
        )
        return waves.in_every_lane(
            function(waves.lane_numbers, address(waves).array + offset) % waves.shape[2]
        )

    return lanes


def _forward(operands: Operands) -> Step:
    targets_of, read, write = (
        _addressed_lanes(operands),
        operands.raw("data0"),
        operands.writer("vdst"),
    )

    def step(waves: Waves) -> None:
        size = waves.shape[2]
        targets = np.where(waves.lane_mask(EXEC_LO).array, targets_of(waves), size)
        sources = np.full((*targets.shape[:2], size + 1), -1)
        np.put_along_axis(
            sources, targets.astype(np.intp), waves.lane_numbers, axis=2
        )  # the last wins
        sources = sources[..., :size]
        write(waves, _or_zero(sources >= 0, from_lanes(read(waves), sources % size)), None)

    return step


def _swizzle(operands: Operands) -> Step:
    if not (found := swizzle_sources(operands.op, operands.launch.subtarget.wave_size)):
        raise UnsupportedError("has the FFT mode, or rotates under a mask")
    sources = np.array([[found]])
    return _backward(operands, "addr", lambda _: sources)


def _packed_move(operands: Operands) -> Step:
    def half(place: int) -> Callable[[Waves], Value]:
        name, upper = f"src{place}", operands.flag("op_sel", place)
        if isinstance(operands.op.operands[name], Register):
            return lambda waves: waves.registers[operands.registers(name)[upper]]
        return lambda waves: values.constant(operands.constant(name, U32) >> 32 * upper)

    halves, first = (half(0), half(1)), operands.registers("vdst").start
    return lambda waves: waves.write_under_exec(first, [read(waves) for read in halves])


# By opcode or tag.
STEPS: dict[str, Callable[[Operands], Step]] = {
    "reads_a_lane": _read_lane,
    "writelane": _write_lane,
    **dict.fromkeys(lane_moves.PERMUTES, _permute),
    **dict.fromkeys(lane_moves.SWAPS, _swap),
    "backward_permute": lambda operands: _backward(operands, "data0", _addressed_lanes(operands)),
    "forward_permute": _forward,
    "swizzle": _swizzle,
    "packed_move": _packed_move,
}
