"""Follow what an integer would have been if no 32-bit or 24-bit step had wrapped.

Wrapping is everyday arithmetic, so nothing is reported here. An access is at fault only if its
exact address differs from its real one and lies inside a buffer.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from asmlint.emulator.values.value import Array, Exact, Value
from asmlint.isa.semantics.expressions import Expression

# Buffers start at multiples of 2 to this power, so an address shows which one it is meant for.
REGION_BITS = 40


def region_start(addresses: Array) -> Array:
    """Return the nearest start of a region."""
    start: Array = addresses.view(np.int64) + (1 << REGION_BITS - 1) >> REGION_BITS << REGION_BITS
    return start


def exact_address(pair: Value) -> Exact | None:
    """Return a 64-bit number with what its lower half lost, unless the upper made up for it."""
    if not pair.exact:
        return None
    real = pair.array.view(np.int64)
    exact = np.maximum(real, region_start(real) + pair.exact.numbers)
    exact = np.where(pair.exact.numbers > 0, exact, real)
    return pair.exact._replace(numbers=exact) if (exact != real).any() else None


def _plain(array: Array) -> Array:
    return (array.view(np.int32) if array.dtype == np.uint32 else array).astype(np.int64)


def exact_result(
    node: Expression,
    result: Array,
    arrays: Sequence[Array],
    known: Sequence[Exact | None],
    index: int,
    follows_32_bits: bool,
) -> Exact | None:
    """Return an expression's exact numbers, or None if they are its own or cannot be told."""
    operation, bits = node.operation, node.type.bits
    earlier = next(filter(None, known), None)
    if not node.type.is_integer or bits < 24:
        return None
    if bits == 24:
        if earlier or not (result != arrays[0]).any():
            return earlier
        return Exact(_plain(arrays[0]), index, 24)
    if operation in ("convert", "reinterpret"):
        return earlier
    if not (earlier or (follows_32_bits and bits == 32)):
        return None
    terms = [one.numbers if one else _plain(a) for a, one in zip(arrays, known, strict=True)]
    if operation == "select" and earlier:
        return earlier._replace(numbers=np.where(arrays[0], terms[1], terms[2]))
    if operation == "shl":
        exact = terms[0] << _plain(arrays[1])
    elif operation in ("add", "sub", "mul"):
        exact = {"add": np.add, "sub": np.subtract, "mul": np.multiply}[operation](*terms)
    elif operation == "or" and earlier and not (arrays[0] & arrays[1]).any():
        exact = terms[0] + terms[1]
    else:
        return None
    if not (exact != _plain(result)).any():
        return None
    reached = 32 if exact.max() >> 32 > 0 else 31
    if earlier and (earlier.bits != 31 or reached == 31 or bits == 64):
        return earlier._replace(numbers=exact)
    return Exact(exact, index, reached)
