"""What a register holds in every wave of a batch, and what the sanitizers know of it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
T = TypeVar("T")
UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


class Unwritten(NamedTuple):
    """Where some undefined bits come from."""

    what: str  # a register, or LDS or scratch memory
    read_at: int | None = None  # the instruction that first used it

    def read(self, index: int) -> Unwritten:
        """Return this as an instruction passes it on."""
        return self if self.read_at is not None else Unwritten(self.what, index)


class Exact(NamedTuple):
    """What an integer would be if no step had wrapped."""

    numbers: Array  # of int64
    step: int  # the instruction that wrapped
    bits: int  # 24 or 32, or 31 if it only overflowed as a signed number


class Value:
    """An array that is never changed, by workgroup, wave and lane. Any axis may have length 1.

    `undefined` has a bit set for each bit that comes from something unwritten.
    """

    __slots__ = ("_derived", "array", "exact", "origin", "undefined")

    def __init__(
        self,
        array: Array,
        undefined: Array | None = None,
        origin: Unwritten | None = None,
        exact: Exact | None = None,
    ) -> None:
        self.array, self.undefined, self.origin, self.exact = array, undefined, origin, exact
        self._derived: tuple[Hashable, tuple[Value, ...], Any] | None = None

    def moved(self, function: Callable[[Array], Array]) -> Value:
        """Apply a function that only moves, copies or drops bits."""
        undefined = None if self.undefined is None else function(self.undefined)
        return Value(function(self.array), undefined, self.origin)

    def across_lanes(self, function: Callable[[Array], Array]) -> Value:
        """Apply a function that only moves whole elements."""
        value = self.moved(function)
        value.exact = self.exact and self.exact._replace(numbers=function(self.exact.numbers))
        return value

    def viewed(self, dtype: np.dtype[Any]) -> Value:
        """Return the same bits as another type of the same size."""
        if self.array.dtype == dtype:
            return self
        return Value(self.array.view(dtype), self.undefined, self.origin, self.exact)

    def within(self, lanes: Array | None) -> Value:
        """Forget undefined bits if none is in the lanes that matter."""
        if self.undefined is None or lanes is None or ((self.undefined != 0) & lanes).any():
            return self
        return Value(self.array, exact=self.exact)


def remember(values: Sequence[Value], key: Hashable, derived: Any) -> None:
    """Keep another form of some registers, for as long as they hold these values."""
    values[0]._derived = key, tuple(values[1:]), derived


def derived(values: Sequence[Value], key: Hashable, make: Callable[[], T]) -> T:
    """Return another form of some registers, and make it only if it was not remembered."""
    known = values[0]._derived
    if known and known[0] == key and known[1] == tuple(values[1:]):
        found: T = known[2]
        return found
    remember(values, key, made := make())
    return made


def constant(number: int, size: int = 4) -> Value:
    """Return a number that is the same everywhere."""
    return Value(np.full((1, 1, 1), number % (1 << 8 * size), UNSIGNED[size]))


def unwritten(what: str) -> Value:
    """Return a word that nothing has written."""
    return Value(ZERO.array, ONES.array, Unwritten(what))


ZERO, ONES = constant(0), constant(-1)


def combined(function: Callable[..., Array], *values: Value) -> Value:
    """Apply a function that only moves bits to several values."""
    array = function(*(value.array for value in values))
    origin = next((value.origin for value in values if value.undefined is not None), None)
    if origin is None:
        return Value(array)
    masks = (np.zeros_like(v.array) if v.undefined is None else v.undefined for v in values)
    undefined = function(*masks)
    return Value(array, undefined, origin) if undefined.any() else Value(array)


def exact_numbers(value: Value) -> Array:
    """Return a word's exact numbers. Unless a step wrapped, its top bit is taken for a sign."""
    return value.exact.numbers if value.exact else value.array.view(np.int32).astype(np.int64)


def merged(lanes: Array | None, new: Value, old: Value) -> Value:
    """Return a word that is new in some lanes or waves. None stands for all."""
    if lanes is None:
        return new
    value = combined(lambda *both: np.asarray(np.where(lanes, both[0], both[1])), new, old)
    if exact := new.exact or old.exact:
        value.exact = exact._replace(
            numbers=np.where(lanes, exact_numbers(new), exact_numbers(old))
        )
    return value


def field(word: Value, offset: int, bits: int) -> Value:
    """Return a byte or a half of a word."""
    return word.moved(lambda array: (array >> offset).astype(UNSIGNED[bits // 8]))


def extended(part: Value, signed: bool) -> Value:
    """Return a byte or a half as a word."""
    kind = "i" if signed else "u"
    return part.moved(lambda array: array.view(f"{kind}{array.itemsize}").astype(np.uint32))


def inserted(word: Value, part: Value, offset: int) -> Value:
    """Return a word with a byte or a half replaced."""
    kept = ~((1 << 8 * part.array.itemsize) - 1 << offset) & 0xFFFFFFFF
    return combined(lambda old, new: old & kept | new.astype(np.uint32) << offset, word, part)


def stacked(words: Sequence[Value]) -> Value:
    """Return some registers along a fourth axis."""

    def stack(*arrays: Array) -> Array:
        result = np.empty(
            (*np.broadcast_shapes(*(a.shape for a in arrays)), len(arrays)), np.uint32
        )
        for number, array in enumerate(arrays):
            result[..., number] = array
        return result

    if len(words) == 1:
        return words[0].across_lanes(lambda array: array[..., None])
    return derived(words, "stacked", lambda: combined(stack, *words))


def unstacked(whole: Value) -> list[Value]:
    """Return the registers along a fourth axis."""
    if whole.array.shape[-1] == 1:
        return [whole.across_lanes(lambda array: array[..., 0])]
    words = [Value(whole.array[..., number]) for number in range(whole.array.shape[-1])]
    for number, word in enumerate(words if whole.undefined is not None else ()):
        assert whole.undefined is not None
        if (undefined := whole.undefined[..., number]).any():
            word.undefined, word.origin = undefined, whole.origin
    remember(words, "stacked", whole)
    return words


def joined(low: Value, high: Value) -> Value:
    """Return a pair of registers as 64 bits, with the exact numbers of the lower."""
    whole = stacked((low, high)).moved(lambda array: array.view(np.uint64)[..., 0])
    whole.exact = low.exact
    return whole


def halved(whole: Value) -> list[Value]:
    """Return 64 bits as a pair of registers."""
    words = unstacked(whole.moved(lambda array: array[..., None].view(np.uint32)))
    words[0].exact = whole.exact
    return words


def any_along(array: Array, axis: int | tuple[int, ...], keepdims: bool = False) -> Array:
    """Say where anything is set along some axes."""
    return np.asarray(array.any(axis=axis, keepdims=keepdims))
