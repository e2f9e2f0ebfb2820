"""The types of the values that instructions compute with, and the float formats behind them."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Type(NamedTuple):
    """A type. A `stored` float, such as bf16 or fp8, can only be converted to and from f32."""

    name: str
    kind: Literal["bool", "unsigned", "signed", "float", "stored"]
    bits: int
    fraction_bits: int = 0
    bias: int = 0
    # What the largest exponent means: `ieee` has infinities and NaNs there, `nan` has one NaN with
    # every bit set, `fnuz` has its one NaN in place of -0, and `finite` has neither.
    specials: Literal["ieee", "nan", "fnuz", "finite"] = "ieee"

    @property
    def is_integer(self) -> bool:
        """Whether it is signed or unsigned."""
        return self.kind in ("unsigned", "signed")

    @property
    def least(self) -> int:
        """The least value of an integer type."""
        return -(1 << self.bits - 1) if self.kind == "signed" else 0

    @property
    def greatest(self) -> int:
        """The greatest value of an integer type."""
        return self.least + (1 << self.bits) - 1


TYPES = {
    one.name: one
    for one in (
        Type("bool", "bool", 1),
        *(Type(f"u{bits}", "unsigned", bits) for bits in (4, 8, 16, 24, 32, 64)),
        *(Type(f"i{bits}", "signed", bits) for bits in (4, 8, 16, 24, 32, 64)),
        Type("f16", "float", 16, 10, 15),
        Type("f32", "float", 32, 23, 127),
        Type("f64", "float", 64, 52, 1023),
        Type("bf16", "stored", 16, 7, 127),
        # The OCP formats, from the CDNA4 guide (7.3).
        Type("fp8", "stored", 8, 3, 7, "nan"),
        Type("bf8", "stored", 8, 2, 15),
        Type("fp6", "stored", 6, 3, 1, "finite"),
        Type("bf6", "stored", 6, 2, 3, "finite"),
        Type("fp4", "stored", 4, 1, 1, "finite"),
        # What gfx942 means by fp8 and bf8, from the CDNA3 guide (7.2).
        Type("fp8_fnuz", "stored", 8, 3, 8, "fnuz"),
        Type("bf8_fnuz", "stored", 8, 2, 16, "fnuz"),
    )
}
BOOL, U32, U64 = (TYPES[name] for name in ("bool", "u32", "u64"))
_FNUZ_TARGETS = ("gfx942",)


def type_named(name: str, target: str) -> Type:
    """Return the type that a part of an opcode stands for. Bare bits, as in `b32`, are unsigned."""
    if name in ("fp8", "bf8") and target in _FNUZ_TARGETS:
        return TYPES[f"{name}_fnuz"]
    return TYPES[f"u{name[1:]}" if name[0] == "b" and name[1:].isdigit() else name]
