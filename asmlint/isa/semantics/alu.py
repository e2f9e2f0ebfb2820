"""The functions of unsigned 32-bit numbers that instructions are made of."""

import operator
from collections.abc import Callable
from functools import cache

ONES = 0xFFFFFFFF
Function = Callable[..., int]


def signed(value: int, bits: int = 32) -> int:
    """Read the low bits of a number as two's complement."""
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def copy(a: int) -> int:
    """Return the input."""
    return a


def add(a: int, b: int) -> int:
    """Add, wrapping round."""
    return a + b & ONES


def add_saturating(a: int, b: int) -> int:
    """Add signed numbers, stopping at the least and the greatest."""
    return max(-(1 << 31), min(signed(a) + signed(b), (1 << 31) - 1)) & ONES


def subtract(a: int, b: int) -> int:
    """Subtract, wrapping round."""
    return a - b & ONES


def multiply(a: int, b: int) -> int:
    """Multiply, keeping the lower half."""
    return a * b & ONES


def multiply_high(a: int, b: int) -> int:
    """Multiply, keeping the upper half."""
    return a * b >> 32


def select(condition: int, if_set: int, if_clear: int) -> int:
    """Choose one of two values."""
    return if_set if condition else if_clear


def nonzero(*halves: int) -> int:
    """Say whether any bit is set."""
    return int(any(halves))


def shift_left(a: int, by: int) -> int:
    """Shift left by the low five bits of an amount."""
    return a << (by & 31) & ONES


def shift_right(a: int, by: int) -> int:
    """Shift right, filling with zeros."""
    return a >> (by & 31)


def shift_signed(a: int, by: int) -> int:
    """Shift right, filling with the sign."""
    return signed(a) >> (by & 31) & ONES


def field(a: int, offset: int, width: int) -> int:
    """Extract some bits."""
    return a >> (offset & 31) & (1 << min(width, 32)) - 1


def signed_field(a: int, offset: int, width: int) -> int:
    """Extract some bits, and extend their sign."""
    return signed(signed(a) >> (offset & 31), min(width, 32)) & ONES if width else 0


def lowest_set(a: int) -> int:
    """Return the place of the lowest set bit, or -1."""
    return (a & -a).bit_length() - 1 & ONES


def reverse(a: int) -> int:
    """Reverse the bits."""
    return int(f"{a:032b}"[::-1], 2)


def permute_bytes(high: int, low: int, selectors: int) -> int:
    """Pick four bytes out of eight."""
    source = (high << 32 | low).to_bytes(8, "little")
    choices = [*source, *(0xFF * (source[at] >> 7) for at in (1, 3, 5, 7)), 0]
    chosen = (choices[s] if s < 13 else 0xFF for s in selectors.to_bytes(4, "little"))
    return int.from_bytes(bytes(chosen), "little")


def truth_table(a: int, b: int, c: int, table: int) -> int:
    """Look each three bits up in a table."""
    result = 0
    for row in range(8):
        if table >> row & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result & ONES


def unsigned_24(a: int, b: int, c: int = 0) -> int:
    """Multiply the low 24 bits, and add."""
    return (a & 0xFFFFFF) * (b & 0xFFFFFF) + c & ONES


def signed_24(a: int, b: int, c: int = 0) -> int:
    """Multiply the low 24 bits as signed numbers, and add."""
    return signed(a, 24) * signed(b, 24) + c & ONES


def carry(*terms: int) -> int:
    """Say whether a sum overflows."""
    return sum(terms) >> 32 & 1


def borrow(a: int, b: int, c: int = 0) -> int:
    """Say whether a difference underflows."""
    return int(b + c > a)


def least_signed(*numbers: int) -> int:
    """Return the least, as signed numbers."""
    return min(numbers, key=signed)


def greatest_signed(*numbers: int) -> int:
    """Return the greatest, as signed numbers."""
    return max(numbers, key=signed)


# The functions that `extract` and `insert` have made.
EXTRACTS: set[Function] = set()
MERGES: set[Function] = set()


@cache
def extract(offset: int, width: int) -> Function:
    """Return the function that reads a part of a register."""

    def function(value: int) -> int:
        return value >> offset & (1 << width) - 1

    EXTRACTS.add(function)
    return function


@cache
def insert(offset: int, width: int) -> Function:
    """Return the function that writes a part of a register, given what the rest is to be."""
    part = (1 << width) - 1 << offset

    def function(value: int, rest: int) -> int:
        return value << offset & part | rest & ~part

    MERGES.add(function)
    return function


# These work on each bit alone, so they also apply to lane masks that are known only in part.
# Their results are cut to width by the caller.
BITWISE: dict[str, Function] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "andn1": lambda a, b: ~a & b,
    "orn1": lambda a, b: ~a | b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "not": operator.invert,
}

RELATIONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lg": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def comparison(relation: str, kind: str) -> Function:
    """Return the function for a relation such as `lt` on a type such as `i32`."""
    compare, bits = RELATIONS[relation], int(kind[1:])
    flip, kept = (kind[0] == "i") << bits - 1, (1 << bits) - 1
    if bits == 64:
        return lambda a, ah, b, bh: int(compare((ah << 32 | a) ^ flip, (bh << 32 | b) ^ flip))
    return lambda a, b: int(compare(a & kept ^ flip, b & kept ^ flip))


# A conditional branch is taken when this register is, or is not, zero.
BRANCHES = {
    "s_cbranch_scc0": ("scc", False),
    "s_cbranch_scc1": ("scc", True),
    "s_cbranch_vccz": ("vcc", False),
    "s_cbranch_vccnz": ("vcc", True),
    "s_cbranch_execz": ("exec", False),
    "s_cbranch_execnz": ("exec", True),
}
