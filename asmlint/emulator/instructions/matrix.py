"""Carry out MFMA and WMMA instructions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import product
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.instructions.operands import Operands
from asmlint.emulator.values import numbers
from asmlint.emulator.values import value as values
from asmlint.emulator.values.value import UNSIGNED, Array, Value, any_along, derived
from asmlint.isa.semantics import matrix
from asmlint.isa.semantics.matrix import Shape
from asmlint.isa.semantics.types import TYPES, Type
from asmlint.syntax.values import Register

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves


@cache
def _rows(shape: Shape) -> list[int]:
    """Return the rows in the order in which D's registers hold them, which saves moving D."""
    return sorted(range(shape.size), key=lambda row: shape.result_place(0, row, 0)[::-1])


@cache
def _result_order(shape: Shape) -> Array | None:
    """Return which element of the product each item of each lane is, unless they are in order."""
    elements = product(range(shape.blocks), _rows(shape), range(shape.size))
    places = [
        item * shape.subtarget.wave_size + lane
        for lane, item in (shape.result_place(*e) for e in elements)
    ]
    return None if places == sorted(places) else np.argsort(places)


@cache
def _factor_places(shape: Shape, type_: Type, is_a: bool) -> tuple[Array, Array]:
    """Return the lane and the item of each element, by block, row of A or column of B, and k."""
    rows = _rows(shape) if is_a else range(shape.size)
    elements = product(range(shape.blocks), rows, range(shape.depth))
    lanes, items = np.array([shape.factor_place(type_, *element) for element in elements]).T
    if is_a:  # a row comes from the lanes that hold its results
        lanes = lanes + 16 * (lanes % shape.copies)
    return lanes, items


def _widened(codes: Array) -> Array:
    """Return f16 as f32, several times as fast as NumPy's own conversion."""
    if codes.view(np.int16).max() >= 0x7C00 or codes.max() >= 0xFC00:  # an infinity or a NaN
        return codes.view(np.float16).astype(np.float32)
    bits = np.left_shift(codes.view(np.int16), 13, dtype=np.int32)
    bits &= ~0x70000000  # the copies of the sign
    found = bits.view(np.float32)
    found *= 2.0**112  # the difference of the biases
    return found


def _items(words: Array, bits: int) -> Array:
    """Split each lane's registers, along the last axis, into codes of so many bits."""
    words = np.ascontiguousarray(words)
    if bits >= 8:
        return words.view(UNSIGNED[bits // 8])
    each_bit = np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little")
    each_bit = each_bit[..., : each_bit.shape[-1] // bits * bits].reshape(
        *words.shape[:-1], -1, bits
    )
    return np.packbits(each_bit, axis=-1, bitorder="little")[..., 0]


@lru_cache(maxsize=256)
def _runs(places: bytes, run: int) -> Array | None:
    """Return the numbers of the aligned runs that some places are made of, if they are."""
    rows = np.frombuffer(places, np.int64).reshape(-1, run)
    is_whole = (rows == rows[:, :1] // run * run + np.arange(run)).all()
    return rows[:, 0] // run if is_whole else None


def _taken(items: Array, places: Array) -> Array:
    """Take items from the lanes of each wave, eight bytes at a time if they come in such runs."""
    flat = items.reshape(*items.shape[:2], -1)
    if (runs := _runs(places.tobytes(), 8 // items.itemsize)) is not None:
        return flat.view(np.uint64).take(runs, axis=2, mode="wrap").view(items.dtype)
    return flat.take(places, axis=2, mode="wrap")


def _broadcast(shape: Shape, lanes: Array, place: int, control: int, chosen: int) -> Array:
    """Return the lanes that are read under `cbsz` and `abid` for A, or under `blgp` for B.

    One block of A stands for each 2**cbsz neighbours, as in AMD's matrix calculator. The CDNA4
    guide's formula is the same only where that is all the blocks.
    """
    if place:
        turn, size, first = matrix.LANE_GROUPS[control]
        return np.asarray((lanes + turn) % size + first)
    if 1 << control > shape.blocks or chosen >> control:
        raise UnsupportedError("has a `cbsz` or an `abid` beyond its blocks")
    return np.asarray(lanes + shape.size * (chosen - lanes // shape.size % (1 << control)))


class _Factor:
    """A or B, with a row for each row of A or column of B."""

    def __init__(self, operands: Operands, shape: Shape, place: int) -> None:
        self._shape, self._place, tags = shape, place, operands.op.desc.tags
        control = operands.number(("cbsz", "blgp")[place])
        type_ = (
            TYPES[matrix.FORMATS[control]] if shape.chooses_formats else (shape.a, shape.b)[place]
        )
        self._signs = (0, 0)  # whether the even and the odd items are negated
        if type_.kind == "unsigned":
            type_ = TYPES[f"i{type_.bits}"] if operands.flag("neg_lo", place) else type_
        elif type_.bits == 64:
            self._signs = (operands.flag("neg", place) or operands.number("blgp") >> place & 1,) * 2
        elif "wmma" in tags:
            self._signs = operands.flag("neg_lo", place), operands.flag("neg_hi", place)
        self._type, self._words = type_, operands.words(f"src{place}")
        self._lanes, self._items = _factor_places(shape, type_, place == 0)
        if control and not shape.chooses_formats and type_.bits != 64:
            self._lanes = _broadcast(shape, self._lanes, place, control, operands.number("abid"))
        self._key = shape, type_, place, control, operands.number("abid"), self._signs
        name = f"scale_src{place}"
        self._scale = operands.raw(name) if operands.has(name) else None
        self._scale_byte = operands.flag("op_sel", place) + 2 * operands.flag("op_sel_hi", place)
        if isinstance(operands.op.operands.get(name), float):
            raise UnsupportedError("has a float constant for a scale")

    def read(self, waves: Waves) -> Value:
        """Return the numbers by block, row and k. Which are undefined is told only by row."""
        words = self._words(waves)
        value = derived(words[::-1], self._key, lambda: self._decoded(waves, words))
        if not self._scale:
            return value
        scale = values.field(self._scale(waves), 8 * self._scale_byte, 8).moved(
            self._by_element(waves)
        )
        factors = np.where(
            scale.array == 255, np.nan, np.ldexp(1.0, scale.array.astype(np.int32) - 127)
        )
        result = Value(value.array * factors, value.undefined, value.origin)
        if scale.undefined is not None and scale.undefined.any():
            spoilt = any_along(scale.undefined, axis=-1)
            result.undefined = spoilt if value.undefined is None else spoilt | value.undefined
            result.origin = scale.origin
        return result

    def _by_element(self, waves: Waves) -> Callable[[Array], Array]:
        shape = self._shape
        rows = np.array(_rows(shape) if self._place == 0 else range(shape.size))
        lanes = rows[:, None] + shape.size * (np.arange(shape.depth) // matrix.SCALE_BLOCK)
        return lambda array: waves.in_every_lane(array).take(lanes[None], axis=2)

    def _decoded(self, waves: Waves, words: Sequence[Value]) -> Value:
        shape, type_ = self._shape, self._type
        whole = values.stacked(words).moved(waves.in_every_lane)
        if shape.copies > 1 and self._place and whole.undefined is None:
            copies = whole.array.reshape(*whole.array.shape[:2], -1, 16 * len(words))
            if (copies != copies[:, :, :1]).any():
                raise UnsupportedError("has a B that is not the same in each 16 lanes")

        def arranged(array: Array) -> Array:
            items = _items(array, type_.bits)
            found = _taken(items, self._lanes * items.shape[3] + self._items)
            return found.reshape(*found.shape[:2], shape.blocks, shape.size, shape.depth)

        codes = arranged(whole.array)
        if type_.is_integer:
            found = numbers.wrapped(codes, type_).astype(np.float32)  # no sum reaches 2**24
        elif type_.kind == "stored":
            found = numbers.decoded(codes, type_)
        elif type_.bits == 16:
            found = _widened(codes)
        else:
            found = (codes >> shape.drops_bits << shape.drops_bits).view(numbers.dtype_of(type_))
        if any(self._signs):
            found = np.where(
                np.array(self._signs, bool)[self._items % 2].reshape(found.shape[2:]), -found, found
            )
        spoilt = None if whole.undefined is None else any_along(arranged(whole.undefined), axis=-1)
        return Value(found, spoilt, whole.origin)


class MatrixProduct:
    """D = A x B + C in every lane, whatever EXEC is. C and D are handled by item and lane."""

    def __init__(self, operands: Operands, shape: Shape) -> None:
        self._shape, self._operands = shape, operands
        self._factors = [_Factor(operands, shape, place) for place in (0, 1)]
        self._result = operands.registers("vdst")
        is_register = isinstance(operands.op.operands["src2"], Register)
        self._addend = operands.words("src2") if is_register else None
        is_f64, is_float = shape.result.bits == 64, not shape.result.is_integer
        self._negates = is_float and bool(
            operands.flag("neg", 2)
            or operands.flag("neg_lo", 2)
            or (is_f64 and operands.number("blgp") & 4)
        )
        self._absolute = is_float and bool(operands.flag("neg_hi", 2))
        # gfx11 gives a 16-bit item a register of its own, and `op_sel` says which half.
        self._half = operands.flag("op_sel", 2) if shape.subtarget.generation == 11 else None

    def __call__(self, waves: Waves) -> None:
        shape, type_ = self._shape, self._shape.result
        a, b = (factor.read(waves) for factor in self._factors)
        c = self._read_addend(waves)
        total = self._by_item(np.matmul(a.array, b.array.swapaxes(-1, -2)))
        addend = (
            numbers.decoded(c.array, type_)
            if type_.kind == "stored"
            else c.array.view(numbers.dtype_of(type_))
        )
        addend = np.abs(addend) if self._absolute else addend
        if type_.is_integer:
            total = total.astype(np.int64) + addend
            if "clamp" in self._operands.op.modifiers:
                total = np.clip(total, type_.least, type_.greatest)
        else:
            fits = np.broadcast_shapes(total.shape, addend.shape) == total.shape
            into = total if fits and total.dtype == addend.dtype else None  # saves a large array
            total = (np.subtract if self._negates else np.add)(total, addend, out=into)
        if type_.kind == "stored":
            result = Value(numbers.encoded(total, type_))
        else:
            result = Value(numbers.as_bits(total.astype(numbers.dtype_of(type_), copy=False)))
        if origin := next((one.origin for one in (a, b, c) if one.undefined is not None), None):
            clean = np.zeros((1, 1, shape.blocks, shape.size), bool)
            rows, columns = (clean if one.undefined is None else one.undefined for one in (a, b))
            spoilt = self._by_item(rows[..., None] | columns[..., None, :])
            spoilt = spoilt if c.undefined is None else spoilt | (c.undefined != 0)
            result.undefined, result.origin = (
                spoilt * ~np.zeros_like(result.array),
                origin.read(waves.index),
            )
        self._write(waves, result)

    def _by_item(self, elements: Array) -> Array:
        flat, order = elements.reshape(*elements.shape[:2], -1), _result_order(self._shape)
        flat = flat if order is None else flat.take(order, axis=2, mode="wrap")
        return flat.reshape(*flat.shape[:2], -1, self._shape.subtarget.wave_size)

    def _read_addend(self, waves: Waves) -> Value:
        type_ = self._shape.result
        if not self._addend:
            bits = values.constant(self._operands.constant("src2", type_), type_.bits // 8)
            return Value(bits.array[..., None])
        words = self._addend(waves)

        def arranged(array: Array) -> Array:
            items = _items(array, type_.bits)
            items = (
                items[..., self._half :: 2]
                if type_.bits == 16 and self._half is not None
                else items
            )
            return np.swapaxes(items, 2, 3)

        return derived(
            words[::-1], (type_.bits, self._half), lambda: values.stacked(words).moved(arranged)
        )

    def _write(self, waves: Waves, result: Value) -> None:
        bits, count = self._shape.result.bits, result.array.shape[2]
        items = [result.moved(itemgetter(np.s_[:, :, n])) for n in range(count)]
        if bits == 32:
            words = items
            values.remember(words[::-1], (bits, self._half), result)
        elif bits == 64:
            words = [word for item in items for word in values.halved(item)]
        elif self._half is None:
            pairs = zip(items[::2], items[1::2], strict=True)
            words = [values.inserted(values.extended(low, False), high, 16) for low, high in pairs]
        else:
            olds = (waves.registers[number] for number in self._result)
            words = [
                values.inserted(old, item, 16 * self._half)
                for old, item in zip(olds, items, strict=True)
            ]
        waves.write(self._result.start, words)
