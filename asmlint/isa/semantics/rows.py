"""The form of a row of the semantics.

    Row("v_add_{f16,f32,f64}", "T", "a + b")

Braces list alternatives. Where those are types, `T` is the one at hand. The signature gives the
types of the sources `a`, `b` and `c`, and after `->` that of the result `d`; a lone type is that of
all. `expressions.py` describes formulas. The other names that one can read or assign are below.
"""

from typing import NamedTuple


class Row(NamedTuple):
    """What some opcodes compute. They go by their gfx9 names, where they have one."""

    opcodes: str
    signature: str
    formula: str
    targets: tuple[str, ...] = ()  # if any are named, it overrides the general row on them


SOURCES = {"a": "src0", "b": "src1", "c": "src2"}
# Name -> its type, where `a` and `d` stand for the types of those.
INPUTS = {
    "k": "a",  # the constant in the instruction
    "old": "d",  # the destination as it was
    "exec": "d",  # for a scalar instruction
    "scc": "bool",
    "vcc": "bool",  # the lane's bit
    "lane": "u32",  # its number
    "table": "u32",  # the `bitop3` modifier
    "a_signed": "bool",  # `neg_lo`, as the integer dot products read it
    "b_signed": "bool",
    "ieee": "bool",  # of MODE
    "saturates": "bool",  # MODE's FP16_OVFL
}
RESULTS = {
    "d": "d",
    "clamped": "d",  # in place of `d`, for an integer instruction with `clamp`
    "carry": "bool",  # the lane's bit of the scalar destination
    "swapped": "a",  # the new value of the first source
    "exec": "d",
    "scc": "bool",
}
